/*
 * rank_table.h
 *	  The places of a dictionary's entries in a collation's order.
 *
 * An entry that has been ranked has its position in the high bits, and ones in the low. A newer one
 * has the position of the ranked entry after it, and in the low bits its own place among the newer.
 */
#ifndef CORE_SCALAR_RANK_TABLE_H
#define CORE_SCALAR_RANK_TABLE_H

#include "core/base/value.h"

typedef struct RankTable
{
	const uint32_t *positions; /* by code */
	const uint32_t *codes;	   /* by position */
	const int64_t *new_ranks;  /* by code, less n_ranked */
	const uint32_t *new_codes; /* in their order */
	const uint32_t *offsets;   /* the dictionary's */
	const uint8_t *bytes;
	uint32_t n_ranked;
	uint32_t n_new;
	uint32_t low_bits; /* they hold more than any place among the new */
} RankTable;

CORE_FN uint64_t
rank_low_mask(const RankTable *table)
{
	return ((uint64_t) 1 << table->low_bits) - 1;
}

/* These replace the value, and are false if it is out of range. */
CORE_FN bool
rank_of_code(const RankTable *table, Value *value)
{
	uint64_t code = (uint64_t) value->i;

	if (code < table->n_ranked)
		value->i =
			(int64_t) ((uint64_t) table->positions[code] << table->low_bits | rank_low_mask(table));
	else if (code - table->n_ranked < table->n_new)
		value->i = table->new_ranks[code - table->n_ranked];
	return code < (uint64_t) table->n_ranked + table->n_new;
}

CORE_FN bool
string_of_rank(const RankTable *table, Value *value)
{
	uint64_t position = (uint64_t) value->i >> table->low_bits;
	uint64_t place = (uint64_t) value->i & rank_low_mask(table);
	bool is_new = place != rank_low_mask(table);

	if (is_new ? place >= table->n_new : position >= table->n_ranked)
		return false;

	uint32_t code = is_new ? table->new_codes[place] : table->codes[position];

	*value = value_string(table->bytes + table->offsets[code],
						  table->offsets[code + 1] - table->offsets[code]);
	return true;
}

#endif /* CORE_SCALAR_RANK_TABLE_H */
