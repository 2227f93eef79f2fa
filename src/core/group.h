/*
 * group.h
 *	  Finding each row's group and adding the row to it.
 *
 * A group has a slot in the table. If every key is an integer of known range and the ranges are
 * small, the keys are the digits of the slot's number. Otherwise slots are found by hashing, and
 * keys are always compared, never just their hashes.
 */
#ifndef CORE_GROUP_H
#define CORE_GROUP_H

#include "core/accumulate.h"

/* A hash slot's state: these, or a part of its keys' hash with SLOT_READY set. */
#define SLOT_EMPTY 0u
#define SLOT_CLAIMED 1u
#define SLOT_READY 2u

typedef struct GroupKey
{
	const Instruction *code;
	int32_t column; /* if the key is a bare column of integers or codes */
	ValueType type; /* of what the code gives, so VALUE_INT for dictionary codes */
	int64_t min;	/* without hashing, the digit is key - min, or radix - 1 for NULL */
	uint32_t radix;
	ColumnView dictionary; /* turns codes back into strings, if its offsets are set */
} GroupKey;

typedef struct Grouping
{
	Input input;
	Accumulators accumulators;
	const GroupKey *keys;
	uint32_t n_keys;
	uint32_t n_slots;	  /* a power of two, if hashing */
	uint32_t max_probes;  /* more than this is FAULT_TABLE_FULL */
	uint32_t columnar;	  /* no hashing, and all keys and measures are bare columns */
	uint32_t *states;	  /* NULL unless hashing */
	Value *slot_keys;	  /* [n_slots][n_keys], if hashing */
	const uint64_t *kept; /* if columnar: the rows that passed the filter, by id, or NULL */
} Grouping;

CORE_FN uint32_t
direct_slot(const Grouping *grouping, Row row)
{
	uint32_t slot = 0;

	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		Value value = program_run(key->code, row, grouping->input.faults);

		slot =
			slot * key->radix + (value.is_null ? key->radix - 1 : (uint32_t) (value.i - key->min));
	}
	return slot;
}

CORE_FN bool
slot_has_keys(const Grouping *grouping, uint32_t slot, const Value *values)
{
	const Value *held = grouping->slot_keys + (size_t) slot * grouping->n_keys;

	for (uint32_t k = 0; k < grouping->n_keys; k++)
		if (!value_same(values[k], load_shared_value(&held[k]), grouping->keys[k].type))
			return false;
	return true;
}

/* NO_SLOT if the table is too full. */
CORE_FN uint32_t
hashed_slot(const Grouping *grouping, Row row)
{
	Value values[QUERY_MAX_KEYS];
	uint64_t hash = 0;

	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		values[k] = program_run(grouping->keys[k].code, row, grouping->input.faults);
		hash = value_hash(hash, values[k], grouping->keys[k].type);
	}

	uint32_t ready = (uint32_t) (hash >> 32) | SLOT_READY;

	/* A claimed slot is tried again: its claimer finishes without waiting for anyone. */
	for (uint32_t probe = 0; probe < grouping->max_probes;)
	{
		uint32_t slot = ((uint32_t) hash + probe) & (grouping->n_slots - 1);
		uint32_t *state = &grouping->states[slot];
		uint32_t seen = load_acquire32(state);

		if (seen == SLOT_EMPTY && compare_swap32(state, SLOT_EMPTY, SLOT_CLAIMED) == SLOT_EMPTY)
		{
			for (uint32_t k = 0; k < grouping->n_keys; k++)
				grouping->slot_keys[(size_t) slot * grouping->n_keys + k] = values[k];
			memory_fence();
			compare_swap32(state, SLOT_CLAIMED, ready);
			return slot;
		}
		if (seen == ready && slot_has_keys(grouping, slot, values))
			return slot;
		if (seen & SLOT_READY)
			probe++;
	}
	atomic_or32(grouping->input.faults, FAULT_TABLE_FULL);
	return NO_SLOT;
}

CORE_FN void
accumulate_value(const Grouping *grouping, const Measure *measure, Place place, Value value,
				 uint32_t id, Scope scope)
{
	if (value.is_null)
		accumulate_null(measure, place, scope);
	else if (measure->type == VALUE_STRING)
		accumulate_text(measure, grouping->accumulators.words, place, value, id);
	else
		accumulate_number(measure, place, value, scope, grouping->input.faults);
}

/* The general loop's body: filters, groups and accumulates row i of the tile. */
CORE_FN void
group_row(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t i)
{
	const Accumulators *all = &grouping->accumulators;

	if (!row_passes(&grouping->input, tile, i))
		return;

	Row row = tile_row(tile, i);
	uint32_t slot = grouping->states ? hashed_slot(grouping, row) : direct_slot(grouping, row);

	if (slot == NO_SLOT)
		return;

	uint32_t found = cache_find(cache, slot);

	if (found != NO_SLOT)
		atomic_add(cache_place(cache, found).first, 1, SCOPE_LOCAL);
	else
		atomic_add(table_place(all, slot).first, 1, SCOPE_GLOBAL);
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure *measure = &all->measures[m];
		Value value = program_run(measure->code, row, grouping->input.faults);
		uint32_t id = tile->first_id + i;

		if (found != NO_SLOT)
			accumulate_value(grouping, measure, cache_place(cache, found), value, id, SCOPE_LOCAL);
		else
			accumulate_value(grouping, measure, table_place(all, slot), value, id, SCOPE_GLOBAL);
	}
}

#endif /* CORE_GROUP_H */
