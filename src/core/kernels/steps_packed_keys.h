/*
 * steps_packed_keys.h
 *	  Finding the slots of rows whose keys are the digits of a number too large to be a slot.
 *
 * A hash table holds the whole numbers, each in a word that is written once. So a word that matches
 * is right even if it comes from a stale cache, and a group needs no lock.
 */
#ifndef CORE_KERNELS_STEPS_PACKED_KEYS_H
#define CORE_KERNELS_STEPS_PACKED_KEYS_H

#include "core/eval/strip.h"
#include "core/kernels/group.h"

CORE_FN Strip
strip_of_key(const GroupKey *key, Row first, bool computed)
{
	return computed ? strip_run(key->strip_code, first)
					: strip_of_column(&first.columns[key->column], first.index);
}

/* Gives each row the number that has its keys as digits. The numbers come as 0. */
CORE_FN void
strip_numbers(const Grouping *grouping, Row first, uint64_t *numbers)
{
	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		Strip keys = strip_of_key(key, first, key->column == NO_COLUMN);

		FOR_STRIP_ROWS (r)
			numbers[r] = numbers[r] * key->radix +
						 ((keys.valid & (1u << r)) ? keys.at[r] - key->min : key->radix - 1);
	}
}

/* NO_SLOT if the table is too full. */
CORE_FN uint32_t
place_number(const Grouping *grouping, uint64_t number, uint32_t slot)
{
	for (uint32_t probe = 0; probe < grouping->numbered.max_probes; probe++)
	{
		uint64_t *word = &grouping->numbered.numbers[slot];
		uint64_t seen = load_cached64(word);

		if (seen == 0 && (seen = load_shared64(word)) == 0)
			seen = compare_swap64(word, 0, number);
		if (seen == 0 || seen == number)
			return slot;
		slot = (slot + 1) & (grouping->n_slots - 1);
	}
	raise_fault(grouping->input.faults, FAULT_TABLE_FULL);
	return NO_SLOT;
}

/* For each strip. */
CORE_FN void
step_number_strip(const Grouping *grouping, uint64_t strip)
{
	Tile tile = source_tile(&grouping->input.source, (uint32_t) (strip / TILE_STRIPS));
	Row first = tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS);
	uint32_t shown = strip_taken(grouping->kept, &tile, strip % TILE_STRIPS);
	uint64_t numbers[STRIP_ROWS] = {0};
	uint64_t seen[STRIP_ROWS];
	StripSlots slots;

	if (shown == 0 || load_shared32(grouping->input.faults) != 0)
		return;
	strip_numbers(grouping, first, numbers);
	FOR_STRIP_ROWS (r)
	{
		slots.at[r] = (uint32_t) hash_mix(0, ++numbers[r]) & (grouping->n_slots - 1);
		seen[r] = load_cached64(&grouping->numbered.numbers[slots.at[r]]);
	}
	FOR_STRIP_ROWS (r)
	{
		if ((shown & (1u << r)) && seen[r] != numbers[r])
			slots.at[r] = place_number(grouping, numbers[r], slots.at[r]);
		rejoin_lanes();
	}
	((StripSlots *) grouping->numbered.slots)[strip] = slots;
}

#endif /* CORE_KERNELS_STEPS_PACKED_KEYS_H */
