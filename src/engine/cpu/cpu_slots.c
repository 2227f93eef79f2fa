/*
 * cpu_slots.c
 *	  The groups and the measures of a vector of rows.
 *
 * A program for rows may fail, so it must not see a row that is not kept. A loop that may have one
 * therefore picks the kept rows out first.
 */
#include "engine/cpu/cpu_slots.h"

/* If no more than one row in so many is kept, picking them out costs less than reading all. */
#define SPARSE_ROWS 4

/* How many rows ahead a hash table's slots are asked for. */
#define PREFETCH_ROWS 16

CORE_FN Value
value_of_row(const GroupedRows *grouped, const Instruction *code, uint32_t r)
{
	Row row = grouped->rows.first;

	row.index += grouped->rows.picks == NULL ? r : grouped->rows.picks[r];
	return group_evaluate(grouped->grouping, code, row);
}

CORE_FN Value
value_of_vector(const Vector *vector, uint32_t r)
{
	Value value = value_int((int64_t) vector->at[r]);

	value.is_null = !bitmap_test(vector->valid, r);
	return value;
}

/* The numbers of a key or a measure, by the quickest of the ways that it has. */
static Vector *
numbers_of(GroupedRows *grouped, const Instruction *code, const StripInstruction *strip_code,
		   int32_t column)
{
	Vector *vector = grouped->stack.vectors;

	if (strip_code != NULL || column != NO_COLUMN)
		return vector_run(&grouped->stack, strip_code, column, &grouped->rows);
	memset(vector->valid, 0xFF, sizeof(vector->valid));
	for (uint32_t r = 0; r < grouped->rows.count; r++)
	{
		Value value = value_of_row(grouped, code, r);

		vector->at[r] = (uint64_t) value.i;
		if (value.is_null)
			vector->valid[r / 64] ^= (uint64_t) 1 << r % 64;
	}
	return vector;
}

/* "first" and the n - 1 tuples after it. False if the table is full. */
CORE_FN bool
place_tuples(KeyTable table, Tuple first, uint32_t n, uint32_t *slots)
{
	uint64_t hashes[VECTOR_ROWS];
	Tuple tuple = first;

	for (uint32_t r = 0; r < n; r++, tuple.values += tuple.length)
		hashes[r] = tuple_hash(tuple);
	tuple = first;
	for (uint32_t ahead = 0; ahead < n + PREFETCH_ROWS; ahead++)
	{
		uint32_t r = ahead - PREFETCH_ROWS;

		if (ahead < n)
		{
			size_t slot = hashes[ahead] & (table.n_slots - 1);

			__builtin_prefetch(&table.states[slot]);
			__builtin_prefetch(&table.keys[slot * tuple.length]);
		}
		if (ahead < PREFETCH_ROWS)
			continue;
		slots[r] = key_table_place_hashed(&table, tuple, hashes[r]);
		if (slots[r] == NO_SLOT)
			return false;
		tuple.values += tuple.length;
	}
	return true;
}

static bool
hashed_slots(GroupedRows *grouped)
{
	const Grouping *grouping = grouped->grouping;
	Value values[VECTOR_ROWS * QUERY_MAX_KEYS];
	Tuple tuple = {values, grouping->n_keys, grouping->key_types};
	uint32_t n = grouped->rows.count;

	for (uint32_t k = 0; k < tuple.length; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		const Vector *numbers = tuple_type(tuple, k) == VALUE_INT
									? numbers_of(grouped, key->code, key->strip_code, key->column)
									: NULL;

		for (uint32_t r = 0; r < n; r++)
			values[r * tuple.length + k] =
				numbers ? value_of_vector(numbers, r) : value_of_row(grouped, key->code, r);
	}

	/* The commonest tuple gets a loop of its own. */
	if (tuple.length == 1 && tuple.types == VALUE_INT
			? place_tuples(grouping->hashed, (Tuple){values, 1, VALUE_INT}, n, grouped->slots)
			: place_tuples(grouping->hashed, tuple, n, grouped->slots))
		return true;
	raise_fault(grouping->input.faults, FAULT_TABLE_FULL);
	return false;
}

CORE_FN void
numbered_slots(GroupedRows *grouped, const uint32_t *found)
{
	const uint16_t *picks = grouped->rows.picks;

	for (uint32_t r = 0; r < grouped->rows.count; r++)
		grouped->slots[r] = found[picks != NULL ? picks[r] : r];
}

VECTORISED static void
direct_slots(GroupedRows *grouped)
{
	const Grouping *grouping = grouped->grouping;
	uint32_t *slots = grouped->slots;
	uint32_t n = grouped->rows.count;

	memset(slots, 0, n * sizeof(uint32_t));
	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		Vector *keys = numbers_of(grouped, key->code, key->strip_code, key->column);
		uint32_t min = (uint32_t) key->min;
		uint32_t radix = key->radix;

		FOR_BITS(n, ~keys->valid[w], keys->at[r] = min + radix - 1);
		FOR_ROWS (r)
			slots[r] = slots[r] * radix + ((uint32_t) keys->at[r] - min);
	}
}

bool
find_slots(GroupedRows *grouped, const Tile *tile, uint32_t i, const uint64_t *kept)
{
	const Grouping *grouping = grouped->grouping;
	bool hashed = grouping->hashed.states != NULL;
	uint32_t count = CORE_MIN(tile->n_rows - i, VECTOR_ROWS);
	uint32_t n_kept = 0;

	kept += i / 64;
	for (uint32_t w = 0; w < VECTOR_WORDS; w++)
		n_kept += count_bits(kept[w]);
	if (n_kept == 0)
		return false;

	grouped->rows = (VectorRows){tile_row(tile, i), count, NULL};
	if (n_kept < count && (hashed || grouping->loop == LOOP_ROWS || n_kept * SPARSE_ROWS <= count))
	{
		uint16_t *pick = grouped->picks;

		FOR_BITS(count, kept[w], *pick++ = r);
		grouped->rows = (VectorRows){tile_row(tile, i), n_kept, grouped->picks};
	}
	if (hashed)
		return hashed_slots(grouped);
	if (grouping->numbered.slots != NULL)
		numbered_slots(grouped, grouping->numbered.slots + tile->first_id + i);
	else
		direct_slots(grouped);
	if (grouped->rows.count > n_kept)
		FOR_BITS(count, ~kept[w], grouped->slots[r] = NO_SLOT);
	return true;
}

const Vector *
find_values(GroupedRows *grouped, uint32_t m)
{
	const Measure *measure = &grouped->grouping->accumulators.measures[m];

	return numbers_of(grouped, measure->code, measure->strip_code, measure->column);
}
