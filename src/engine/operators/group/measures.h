/*
 * measures.h
 *	  Laying out the words that an operator's aggregates need.
 */
#ifndef ENGINE_OPERATORS_GROUP_MEASURES_H
#define ENGINE_OPERATORS_GROUP_MEASURES_H

#include "engine/expr/compile.h"

/* Of one pass over the rows. More words would crowd the groups out of a block's shared memory. */
#define MAX_MEASURES 64

/* The count of rows, and every kind for each measure. */
#define MAX_WORDS (1 + WORD_KIND_COUNT * MAX_MEASURES)

typedef struct MeasurePlan
{
	Measure measures[MAX_MEASURES];
	int32_t nodes[MAX_MEASURES]; /* of each measure */
	Program programs[MAX_MEASURES];
	bool padded[MAX_MEASURES];
	Word words[MAX_WORDS];
	uint32_t first_term; /* of the aggregates that it is for */
	uint32_t n_results;
	GroupResult *results;
	uint32_t n_measures;
	uint32_t n_words;
	bool has_deviations;
	bool narrow; /* every word is */

	/* The grouping's keys, on the host. */
	const GroupKey *keys;
	const QueryTerm *key_terms;
} MeasurePlan;

static inline bool
terms_are_narrow(Range terms)
{
	return terms.min >= -NARROW_TERM && terms.max <= NARROW_TERM;
}

/* For an aggregate that has an argument, of this type. */
extern bool aggregate_is_valid(const QueryTerm *aggregate, ValueType type);

/* The range of a sum of integers, or of mantissas. False if one word may not hold it. */
extern bool find_sum_range(Range terms, uint64_t n_rows, Range *sums);

/*
 * For as many aggregates, of those between these terms, as one pass takes. It sets their facts,
 * among those of all the operator's columns. It lasts until the job ends, and has no programs on
 * the device yet.
 */
extern MeasurePlan *plan_measures(const Rows *rows, const QueryOperator *op, uint32_t first_term,
								  uint32_t end_term, Facts *facts);

#endif /* ENGINE_OPERATORS_GROUP_MEASURES_H */
