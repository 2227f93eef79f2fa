/*
 * sort.h
 *	  Putting rows in order.
 */
#ifndef ENGINE_OPERATORS_SORT_H
#define ENGINE_OPERATORS_SORT_H

#include "engine/expr/rows.h"

typedef struct Sorted
{
	SortKeys by;			   /* the caller releases its values */
	uint32_t n_partition_keys; /* among those keys, which may be fewer than the terms */
	RowList places;			   /* of each row's keys among the values */
	RowList list;			   /* the rows, by those same places */
} Sorted;

static inline SortKey
sort_key_of(const Query *query, const QueryTerm *term)
{
	return (SortKey){node_type(query, term->node), (term->flags & TERM_DESCENDING) != 0,
					 (term->flags & TERM_NULLS_FIRST) != 0};
}

static inline Pairs
allocate_pairs(Work *work, size_t n)
{
	return (Pairs){.keys = work_allocate(work, n * sizeof(uint64_t)),
				   .values = work_allocate(work, n * sizeof(uint32_t)),
				   .spare_keys = work_allocate(work, n * sizeof(uint64_t)),
				   .spare_values = work_allocate(work, n * sizeof(uint32_t))};
}

/* Lists the first "limit" rows in the order of these terms. Ties keep the order that they had. */
extern Sorted sort_rows(Rows *rows, const QueryTerm *terms, uint32_t n_keys,
						uint32_t n_partition_keys, uint64_t limit);

/* Likewise, but the rows' own list stays as it was. */
extern Sorted sort_places(Rows *rows, const QueryTerm *terms, uint32_t n_keys,
						  uint32_t n_partition_keys, uint64_t limit);

/*
 * sort_words.c: "sorted" comes with its keys, and gets words for them. False if they do not suit.
 */
extern bool sort_by_words(const Rows *rows, const QueryTerm *terms, EvaluateStep keys, RowList list,
						  Sorted *sorted);

#endif /* ENGINE_OPERATORS_SORT_H */
