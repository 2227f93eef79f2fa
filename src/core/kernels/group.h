/*
 * group.h
 *	  Finding each row's group and adding the row to it.
 *
 * A group has a slot in the table. If every key is an integer of known range and the ranges are
 * small, the keys are the digits of the slot's number. Otherwise slots are found by hashing, either
 * that number (core/kernels/steps_packed_keys.h) or the keys themselves. If groups are nearly as
 * many as rows, a group's slot is the id of one of its rows (core/kernels/steps_firsts.h).
 */
#ifndef CORE_KERNELS_GROUP_H
#define CORE_KERNELS_GROUP_H

#include "core/kernels/group_cache.h"
#include "core/kernels/key_table.h"

/* Dictionary codes, and numerics of one scale, are grouped as integers. */
typedef struct GroupKey
{
	const Instruction *code;
	const struct StripInstruction *strip_code;
	int32_t column; /* if the key is a bare column */
	uint64_t radix;
	int64_t min; /* the digit is key - min, or radix - 1 for NULL */
} GroupKey;

typedef enum GroupLoop
{
	LOOP_ROWS,
	LOOP_STRIPS, /* see core/eval/strip.h */
	LOOP_COLUMNS /* likewise, with every key and measure a bare column */
} GroupLoop;

/* At most one in 256 such terms makes a 32-bit sum wrap. */
#define NARROW_TERM (1 << 24)

typedef struct NumberTable
{
	uint64_t *numbers; /* 1 + each slot's, or 0; NULL if there is no such table */
	uint32_t *slots;   /* of the rows, by id */
	uint32_t max_probes;
} NumberTable;

typedef struct Grouping
{
	Input input;
	Accumulators accumulators;
	const GroupKey *keys;
	uint32_t n_keys;
	uint32_t key_types; /* as in a Tuple */
	uint32_t n_slots;
	GroupLoop loop;
	bool second_pass; /* over the groups' rows, for distances from their means */
	bool narrow; /* strips, with only words that are narrow, and no integer term beyond NARROW_TERM
				  */
	bool light;	 /* the row loop runs only light programs */
	bool bare;	 /* only bare ones, its measures are numbers, and "kept" stands for the filter */
	uint32_t n_float_sums;
	uint32_t first_int_sum; /* its word, or NO_WORD */
	NumberTable numbered;
	KeyTable hashed;	   /* the groups' keys, if hashing them */
	bool slots_are_ids;	   /* a group's slot is one of its rows, whose keys are columns */
	uint64_t read_columns; /* a bit for each of the first 64 that strips read */
	const uint64_t *kept;  /* the rows that passed a filter beforehand, by id, or NULL */
} Grouping;

CORE_FN Value
group_evaluate(const Grouping *grouping, const Instruction *code, Row row)
{
	return grouping->light ? program_run_light(code, row, &grouping->input)
						   : program_run(code, row, &grouping->input);
}

/* Here and below, "bare" is the grouping's, as a constant. */
CORE_FN Value
group_term(const Grouping *grouping, const Instruction *code, Row row, bool bare)
{
	return bare ? program_run_bare(code, row, &grouping->input)
				: group_evaluate(grouping, code, row);
}

CORE_FN uint32_t
direct_slot(const Grouping *grouping, Row row, bool bare)
{
	uint32_t slot = 0;

	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		Value value = group_term(grouping, key->code, row, bare);

		slot = (uint32_t) (slot * key->radix +
						   (value.is_null ? key->radix - 1 : (uint64_t) (value.i - key->min)));
	}
	return slot;
}

/* NO_SLOT if the table is too full. */
CORE_FN uint32_t
hashed_slot(const Grouping *grouping, Row row, bool bare)
{
	Value values[QUERY_MAX_KEYS];
	Tuple tuple = {values, grouping->n_keys, grouping->key_types};

	for (uint32_t k = 0; k < grouping->n_keys; k++)
		values[k] = group_term(grouping, grouping->keys[k].code, row, bare);

	uint32_t slot = key_table_place(&grouping->hashed, tuple);

	if (slot == NO_SLOT)
		raise_fault(grouping->input.faults, FAULT_TABLE_FULL);
	return slot;
}

/* One row, on its way into its group. */
typedef struct Arrival
{
	Row row;
	uint32_t id;
	uint32_t slot;
	bool second_pass;
	bool bare;
} Arrival;

CORE_COLD double
partners_distance(const Grouping *grouping, const Measure *measure, Row row, const uint64_t *state)
{
	const Measure *partner = &grouping->accumulators.measures[measure->partner];

	return group_evaluate(grouping, partner->code, row).f - measure_mean(partner, state);
}

/* Of one row, or of a run of rows in one group. */
typedef struct Deviations
{
	double drift;
	double squares;
	double products;
} Deviations;

CORE_FN void
add_deviations(const Measure *measure, Deviations sums, Place place, Scope scope)
{
	atomic_add_float(measure_word(measure, WORD_DRIFT, place), sums.drift, scope);
	atomic_add_float(measure_word(measure, WORD_SQUARES, place), sums.squares, scope);
	if (measure_has(measure, WORD_PRODUCTS))
		atomic_add_float(measure_word(measure, WORD_PRODUCTS, place), sums.products, scope);
}

CORE_FN void
accumulate_deviation(const Grouping *grouping, const Measure *measure, double f, Arrival arrival,
					 Place place, Scope scope)
{
	const uint64_t *state = table_place(&grouping->accumulators, arrival.slot).first;
	double distance = f - measure_mean(measure, state);
	Deviations sums = {distance, distance * distance, 0};

	if (measure_has(measure, WORD_PRODUCTS))
		sums.products = distance * partners_distance(grouping, measure, arrival.row, state);
	add_deviations(measure, sums, place, scope);
}

CORE_FN void
accumulate_value(const Grouping *grouping, const Measure *measure, Value value, Arrival arrival,
				 Place place, Scope scope)
{
	const Accumulators *all = &grouping->accumulators;

	if (arrival.second_pass)
	{
		if (!value.is_null)
			accumulate_deviation(grouping, measure, value.f, arrival, place, scope);
	}
	else if (value.is_null)
		accumulate_null(measure, place, scope);
	else if (arrival.bare || measure->type == VALUE_INT || measure->type == VALUE_FLOAT)
		accumulate_number(measure, place, value, scope, grouping->input.faults);
	else
	{
		if (measure_has(measure, WORD_SUM_FORM))
			accumulate_decimal_sum(measure, place, value, scope, grouping->input.faults);
		accumulate_candidate(measure, all->words, place, value, arrival.id);
	}
}

/* The general loop's body: filters, groups and accumulates row i of the tile. */
CORE_FN void
group_row(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t i,
		  bool bare)
{
	const Accumulators *all = &grouping->accumulators;
	PbSharedWalks walks;
	Row row = tile_row(tile, i);

	if (bare)
		row.walks = pb_shared_forget(&walks);
	else
		row = row_with_walks(row, &grouping->input, &walks);
	if (!tile_shows(tile, i) ||
		(grouping->input.filter != NULL &&
		 !(bare ? bitmap_test(grouping->kept, tile->first_id + i)
				: is_true(group_evaluate(grouping, grouping->input.filter, row)))))
		return;

	uint32_t slot = grouping->numbered.slots  ? grouping->numbered.slots[tile->first_id + i]
					: grouping->hashed.states ? hashed_slot(grouping, row, bare)
											  : direct_slot(grouping, row, bare);
	Arrival arrival = {row, tile->first_id + i, slot, !bare && grouping->second_pass, bare};

	if (slot == NO_SLOT)
		return;

	uint32_t found = group_cache_find(cache, slot);

	if (!arrival.second_pass && found != NO_SLOT)
		atomic_add(group_cache_place(cache, found).first, 1, SCOPE_LOCAL);
	else if (!arrival.second_pass)
		atomic_add(table_place(all, slot).first, 1, SCOPE_GLOBAL);
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure *measure = &all->measures[m];

		if (arrival.second_pass && !measure_has(measure, WORD_DRIFT))
			continue;

		Value value = group_term(grouping, measure->code, row, bare);

		if (found != NO_SLOT)
			accumulate_value(grouping, measure, value, arrival, group_cache_place(cache, found),
							 SCOPE_LOCAL);
		else
			accumulate_value(grouping, measure, value, arrival, table_place(all, slot),
							 SCOPE_GLOBAL);
	}
}

#endif /* CORE_KERNELS_GROUP_H */
