/*
 * steps_firsts_sorted.h
 *	  The steps that do the work of core/kernels/steps_firsts.h for many rows that seldom repeat.
 *
 * Claims at random places in a large table each miss the cache. So the rows' hashes are first
 * sorted by the part of the table that they fall in. A row takes for its first any row that it
 * meets with the same half hash, and that is checked afterwards, in the rows' own order.
 */
#ifndef CORE_KERNELS_STEPS_FIRSTS_SORTED_H
#define CORE_KERNELS_STEPS_FIRSTS_SORTED_H

#include "core/kernels/steps_columns.h"
#include "core/kernels/steps_firsts.h"

/*
 * A key is a hash, rotated so that these many bits, which lead in choosing its slot, come lowest.
 */
#define PART_BITS 8
#define PART_SHIFT (32 - PART_BITS)

typedef struct __attribute__((aligned(16))) StripKeys
{
	uint64_t at[STRIP_ROWS];
} StripKeys;

typedef struct SortedFirstsStep
{
	FirstsStep table; /* with no digits, and with "firsts" */
	uint64_t *keys;
	uint32_t *ids; /* of each key's row, or NO_ROW */

	/* Of the sample: */
	uint32_t stride;
	uint64_t *counts; /* its rows << 32, and those that repeat another */
} SortedFirstsStep;

/* For each strip of a sample. The table has no outputs. */
CORE_FN void
step_count_repeats(const SortedFirstsStep *step, uint64_t i)
{
	uint64_t strip = i * step->stride;
	uint64_t hashes[STRIP_ROWS] = {0};
	uint32_t taken = take_strip(&step->table, strip, hashes);
	uint32_t n_firsts = count_bits(find_in_table(&step->table, hashes, taken, strip));

	atomic_add(step->counts, (uint64_t) count_bits(taken) << 32 | (count_bits(taken) - n_firsts),
			   SCOPE_GLOBAL);
}

/* For each strip of ids. Every row begins as its own first. */
CORE_FN void
step_hash_strip(const SortedFirstsStep *step, uint64_t strip)
{
	uint64_t hashes[STRIP_ROWS] = {0};
	uint32_t taken = take_strip(&step->table, strip, hashes);
	StripKeys keys;
	StripSlots own;
	StripSlots ids;

	FOR_STRIP_ROWS (r)
	{
		own.at[r] = (uint32_t) strip * STRIP_ROWS + r;
		ids.at[r] = (taken >> r & 1) ? own.at[r] : NO_ROW;
		keys.at[r] = hashes[r] >> PART_SHIFT | hashes[r] << (64 - PART_SHIFT);
	}
	((StripKeys *) step->keys)[strip] = keys;
	((StripSlots *) step->ids)[strip] = ids;
	step->table.firsts[strip] = own;
	if (step->table.is_first != NULL)
		step->table.is_first[strip] = (uint8_t) taken;
}

/* For each key, once they are sorted. The table has room for all. */
CORE_FN void
step_claim_slot(const SortedFirstsStep *step, uint64_t i)
{
	const FirstsStep *table = &step->table;
	uint32_t id = step->ids[i];
	uint64_t hash = step->keys[i] << PART_SHIFT | step->keys[i] >> (64 - PART_SHIFT);

	if (id == NO_ROW)
		return;
	for (uint32_t slot = home_slot(table, hash);; slot = next_slot(table, slot))
	{
		uint64_t seen = compare_swap64(&table->words[slot], 0, hashed_word(hash, id));

		if (seen == 0)
			return;
		if (seen >> 32 == hash >> 32)
		{
			((uint32_t *) table->firsts)[id] = (uint32_t) seen - 1;
			return;
		}
	}
}

/* For a row that has met another's half hash. All that equal it have met the same. */
CORE_COLD uint32_t
find_true_first(const FirstsStep *table, uint32_t id)
{
	uint64_t hashes[STRIP_ROWS] = {0};

	take_strip(table, id / STRIP_ROWS, hashes);

	uint64_t hash = hashes[id % STRIP_ROWS];
	uint64_t seen = place_first(table, hashed_word(hash, id), home_slot(table, hash), 0);

	return seen == 0 ? id : (uint32_t) seen - 1;
}

/* For each strip of ids. */
CORE_FN void
step_check_firsts(const SortedFirstsStep *step, uint64_t strip)
{
	const FirstsStep *table = &step->table;
	uint32_t *firsts = (uint32_t *) table->firsts;
	StripSlots found = table->firsts[strip];
	uint32_t repeats = 0;

	FOR_STRIP_ROWS (r)
		repeats |= (uint32_t) (found.at[r] != strip * STRIP_ROWS + r) << r;
	for (uint32_t left = repeats; left != 0; left &= left - 1)
	{
		uint32_t id = (uint32_t) strip * STRIP_ROWS + lowest_bit(left);

		if (!rows_are_equal(table, id, firsts[id]) &&
			(firsts[id] = find_true_first(table, id)) == id)
			repeats ^= 1u << lowest_bit(left);
	}
	if (table->is_first != NULL && repeats != 0)
		table->is_first[strip] &= (uint8_t) ~repeats;
}

#endif /* CORE_KERNELS_STEPS_FIRSTS_SORTED_H */
