/*
 * steps_join_table.h
 *	  The steps that put one side of a join in a table, and look up the other side's keys.
 *
 * The build side is a list of rows. Of those with equal keys, the first to arrive is their leader,
 * and the table holds its place in the list. Keys are always columns.
 *
 * Most rows of a probe often have no match. A bitmap, far smaller than the table, rejects those.
 */
#ifndef CORE_KERNELS_STEPS_JOIN_TABLE_H
#define CORE_KERNELS_STEPS_JOIN_TABLE_H

#include "core/kernels/steps_columns.h"

#define NO_NUMBER UINT64_MAX
#define HASHED_BITS 16

/* Keys that are integers, codes or scaled numerics are the digits of a number. */
typedef enum JoinLookup
{
	LOOKUP_DIRECT,	/* the number is the slot; it has 32 bits, and the probe has no factors */
	LOOKUP_NUMBERS, /* a hash table of numbers */
	LOOKUP_VALUES	/* a hash table of leaders, whose keys are compared where they lie */
} JoinLookup;

typedef enum JoinSide
{
	SIDE_BUILD,
	SIDE_PROBE
} JoinSide;

typedef struct JoinKey
{
	uint32_t columns[2]; /* by JoinSide, as are the factors */
	uint64_t factors[2]; /* that give numerics one scale */
	uint64_t min;		 /* a value's digit is its distance from this... */
	uint64_t n_digits;	 /* ...if that is less than this; NULL's is this */
	uint32_t type;		 /* ValueType */
	uint32_t nulls_match;
} JoinKey;

typedef struct JoinTable
{
	RowSource sides[2]; /* by JoinSide */
	const JoinKey *keys;
	uint32_t n_keys;
	JoinLookup lookup;
	uint64_t mask; /* a hash table's slots, less 1 */

	/* For each slot; 0 while it is empty. */
	uint64_t *entries; /* a number + 1; or for values, half the hash and then the leader + 1 */
	uint32_t *leaders; /* + 1 */

	uint64_t *present; /* of numbers: a bit for each slot if they are direct, or else HASHED_BITS */

	const uint32_t *ids; /* the build side's list */
	uint32_t *leader_of; /* for each place; NO_ROW if it can match nothing */
	uint32_t *has_duplicates;

	/* What a probe gives. */
	uint8_t *hits;	 /* a bitmap, by id */
	uint32_t *found; /* unless NULL, by id: the leader of each hit... */
	bool finds_ids;	 /* ...or that leader's id */
	uint64_t *met;	 /* unless NULL, a bitmap of the leaders that were found */

	uint64_t *matched; /* a bitmap of build rows, by id */
} JoinTable;

/* False if no row can match this value. The number is then of no use. */
CORE_FN bool
add_digit(const JoinKey *key, JoinSide side, uint64_t *number, uint64_t value, bool is_null)
{
	uint64_t digit = is_null ? key->n_digits : value * key->factors[side] - key->min;

	*number = *number * (key->n_digits + key->nulls_match) + digit;
	return digit < key->n_digits + (key->nulls_match & is_null);
}

CORE_FN uint64_t
hashed_bit(const JoinTable *table, uint64_t number)
{
	return (number * 0x9E3779B97F4A7C15u >> 24) & ((table->mask + 1) * HASHED_BITS - 1);
}

/* The number's slot, which a build row claims if it is new. NO_NUMBER if it has none. */
CORE_FN uint64_t
hashed_number_slot(const JoinTable *table, uint64_t number, JoinSide side)
{
	for (uint64_t slot = hash_mix(0, number) & table->mask;; slot = (slot + 1) & table->mask)
	{
		uint64_t *entry = &table->entries[slot];
		uint64_t seen = side == SIDE_BUILD ? load_shared64(entry) : *entry;

		if (seen == 0 && side == SIDE_PROBE)
			return NO_NUMBER;
		if ((seen == 0 && (seen = compare_swap64(entry, 0, number + 1)) == 0) || seen == number + 1)
			return slot;
	}
}

CORE_FN Value
key_value(const JoinKey *key, JoinSide side, Row row)
{
	return column_value(&row.columns[key->columns[side]], row.index);
}

CORE_FN Row
build_row(const JoinTable *table, uint32_t place)
{
	return source_row(&table->sides[SIDE_BUILD], list_item(table->ids, place));
}

CORE_FN bool
has_keys_of(const JoinTable *table, JoinSide side, Row row, uint32_t leader)
{
	Row other = build_row(table, leader);

	for (const JoinKey *key = table->keys; key < table->keys + table->n_keys; key++)
		if (!value_same(key_value(key, side, row), key_value(key, SIDE_BUILD, other),
						(ValueType) key->type))
			return false;
	return true;
}

/* The row's leader, or NO_ROW. A build row, which has a place, becomes one if there is none. */
CORE_COLD uint32_t
leader_by_values(const JoinTable *table, JoinSide side, Row row, uint32_t place)
{
	uint64_t hash = 0;

	for (const JoinKey *key = table->keys; key < table->keys + table->n_keys; key++)
	{
		Value value = key_value(key, side, row);

		if (value.is_null && !key->nulls_match)
			return NO_ROW;
		hash = value_hash(hash, value, (ValueType) key->type);
	}
	for (uint64_t slot = hash & table->mask;; slot = (slot + 1) & table->mask)
	{
		uint64_t *entry = &table->entries[slot];
		uint64_t seen = load_shared64(entry);

		if (seen == 0 && side == SIDE_PROBE)
			return NO_ROW;
		if (seen == 0 && (seen = compare_swap64(entry, 0, hash >> 32 << 32 | (place + 1))) == 0)
			return place;
		if (seen >> 32 == hash >> 32 && has_keys_of(table, side, row, (uint32_t) seen - 1))
			return (uint32_t) seen - 1;
	}
}

CORE_FN void
note_leader(const JoinTable *table, uint64_t place, uint32_t leader)
{
	table->leader_of[place] = leader;
	if (leader != place && leader != NO_ROW)
		raise_fault(table->has_duplicates, 1);
}

/* This and the next two are for each place. */
CORE_FN void
step_build_numbers(const JoinTable *table, uint64_t place)
{
	Row row = build_row(table, (uint32_t) place);
	uint64_t number = 0;
	bool can_match = true;

	for (const JoinKey *key = table->keys; key < table->keys + table->n_keys; key++)
	{
		const ColumnView *column = &row.columns[key->columns[SIDE_BUILD]];

		can_match &= add_digit(key, SIDE_BUILD, &number, (uint64_t) column_int(column, row.index),
							   column_is_null(column, row.index));
	}

	bool is_direct = table->lookup == LOOKUP_DIRECT;
	uint32_t *leader =
		can_match
			? &table->leaders[is_direct ? number : hashed_number_slot(table, number, SIDE_BUILD)]
			: NULL;
	uint32_t seen = 0;

	if (can_match && (seen = load_shared32(leader)) == 0 &&
		(seen = compare_swap32(leader, 0, (uint32_t) place + 1)) == 0)
	{
		uint64_t bit = is_direct ? number : hashed_bit(table, number);

		atomic_or32((uint32_t *) table->present + bit / 32, 1u << bit % 32);
		seen = (uint32_t) place + 1;
	}
	note_leader(table, place, seen - 1);
}

CORE_FN void
step_build_values(const JoinTable *table, uint64_t place)
{
	Row row = build_row(table, (uint32_t) place);

	note_leader(table, place, leader_by_values(table, SIDE_BUILD, row, (uint32_t) place));
}

/* After a probe that has filled "met". */
CORE_FN void
step_mark_met(const JoinTable *table, uint64_t place)
{
	uint32_t leader = table->leader_of[place];

	if (leader != NO_ROW && bitmap_test(table->met, leader))
		atomic_set_bit(table->matched, list_item(table->ids, place));
}

/* Returns 1 for a hit. */
CORE_FN uint32_t
note_found(const JoinTable *table, uint64_t id, uint32_t leader)
{
	if (leader == NO_ROW)
		return 0;
	if (table->found != NULL)
		table->found[id] = table->finds_ids ? list_item(table->ids, leader) : leader;
	if (table->met != NULL)
		atomic_set_bit(table->met, leader);
	return 1;
}

/* Returns a bit for each of these rows whose number may be in the table. */
CORE_FN uint32_t
number_probe_strip(const JoinTable *table, Row first, uint32_t rows, uint64_t *numbers)
{
	uint32_t present = 0;

	for (uint32_t k = 0; k < table->n_keys; k++)
	{
		const JoinKey key = table->keys[k];
		Strip values = strip_of_column(&first.columns[key.columns[SIDE_PROBE]], first.index);
		uint32_t can_match = 0;

		FOR_STRIP_ROWS (r)
			can_match |= (uint32_t) add_digit(&key, SIDE_PROBE, &numbers[r], values.at[r],
											  !(values.valid >> r & 1))
						 << r;
		rows &= can_match;
	}
	FOR_STRIP_ROWS (r)
	{
		uint64_t bit = hashed_bit(table, numbers[r] & (0 - (uint64_t) (rows >> r & 1)));

		present |= (((const uint32_t *) table->present)[bit / 32] >> bit % 32 & 1) << r;
	}
	return rows & present;
}

/* As number_probe_strip(), for numbers that are slots. */
CORE_FN uint32_t
direct_probe_strip(const JoinTable *table, Row first, uint32_t rows, uint32_t *numbers)
{
	uint32_t present = 0;

	for (uint32_t k = 0; k < table->n_keys; k++)
	{
		const JoinKey *key = &table->keys[k];
		uint32_t n_digits = (uint32_t) key->n_digits;
		uint32_t radix = n_digits + key->nulls_match;
		ColumnView column = first.columns[key->columns[SIDE_PROBE]];
		uint32_t can_match = 0;

		column.base = (int64_t) ((uint64_t) column.base - key->min);

		Strip digits = strip_of_column(&column, first.index);

		FOR_STRIP_ROWS (r)
			can_match |= (uint32_t) (digits.at[r] < n_digits) << r;
		can_match &= digits.valid;
		if (key->nulls_match)
		{
			can_match |= ~digits.valid;
			FOR_STRIP_ROWS (r)
				digits.at[r] = (digits.valid >> r & 1) ? digits.at[r] : n_digits;
		}
		FOR_STRIP_ROWS (r)
			numbers[r] = numbers[r] * radix + (uint32_t) digits.at[r];
		rows &= can_match;
	}
	FOR_STRIP_ROWS (r)
	{
		numbers[r] = (rows & (1u << r)) ? numbers[r] : 0;
		present |= (((const uint32_t *) table->present)[numbers[r] / 32] >> numbers[r] % 32 & 1)
				   << r;
	}
	return rows & present;
}

/* This and the next two are for each strip of the probe side's ids. */
CORE_FN void
step_probe_direct(const JoinTable *table, uint64_t strip)
{
	Tile tile = source_tile(&table->sides[SIDE_PROBE], (uint32_t) (strip / TILE_STRIPS));
	uint32_t hits = strip_shown(&tile, strip % TILE_STRIPS);
	StripSlots found = {{0}};

	if (hits != 0)
		hits = direct_probe_strip(table, tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS), hits,
								  found.at);
	table->hits[strip] = (uint8_t) hits;
	if (hits == 0 || (table->found == NULL && table->met == NULL))
		return;

	/* In loops of their own, the eight reads do not wait for one another. */
	FOR_STRIP_ROWS (r)
		if (hits & (1u << r))
			found.at[r] = table->leaders[found.at[r]] - 1;
	if (table->met != NULL)
		FOR_STRIP_ROWS (r)
			if (hits & (1u << r))
				atomic_set_bit(table->met, found.at[r]);
	if (table->found == NULL)
		return;
	if (table->finds_ids && table->ids != NULL)
		FOR_STRIP_ROWS (r)
			if (hits & (1u << r))
				found.at[r] = table->ids[found.at[r]];
	((StripSlots *) table->found)[strip] = found;
}

CORE_FN void
step_probe_numbers(const JoinTable *table, uint64_t strip)
{
	Tile tile = source_tile(&table->sides[SIDE_PROBE], (uint32_t) (strip / TILE_STRIPS));
	uint32_t hits = strip_shown(&tile, strip % TILE_STRIPS);
	uint64_t numbers[STRIP_ROWS] = {0};
	uint32_t leaders[STRIP_ROWS];

	if (hits != 0)
		hits = number_probe_strip(table, tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS), hits,
								  numbers);
	if (hits != 0)
	{
		FOR_STRIP_ROWS (r)
			numbers[r] =
				(hits >> r & 1) ? hashed_number_slot(table, numbers[r], SIDE_PROBE) : NO_NUMBER;
		FOR_STRIP_ROWS (r)
			leaders[r] = numbers[r] == NO_NUMBER ? NO_ROW : table->leaders[numbers[r]] - 1;
		hits = 0;
		FOR_STRIP_ROWS (r)
			hits |= note_found(table, strip * STRIP_ROWS + r, leaders[r]) << r;
	}
	table->hits[strip] = (uint8_t) hits;
}

CORE_FN void
step_probe_values(const JoinTable *table, uint64_t strip)
{
	Tile tile = source_tile(&table->sides[SIDE_PROBE], (uint32_t) (strip / TILE_STRIPS));
	uint32_t hits = 0;

	for (uint32_t shown = strip_shown(&tile, strip % TILE_STRIPS); shown != 0; shown &= shown - 1)
	{
		uint32_t r = lowest_bit(shown);
		Row row = tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS + r);

		hits |= note_found(table, strip * STRIP_ROWS + r,
						   leader_by_values(table, SIDE_PROBE, row, NO_ROW))
				<< r;
	}
	table->hits[strip] = (uint8_t) hits;
}

#endif /* CORE_KERNELS_STEPS_JOIN_TABLE_H */
