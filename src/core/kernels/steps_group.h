/*
 * steps_group.h
 *	  The steps before and after grouping. The groups end as columns like a table's.
 */
#ifndef CORE_KERNELS_STEPS_GROUP_H
#define CORE_KERNELS_STEPS_GROUP_H

#include "core/kernels/group.h"
#include "core/kernels/steps_select.h"

/* One value of each group: an aggregate, or a part of one. */
typedef struct GroupResult
{
	uint32_t measure;
	uint16_t kind; /* AggregateKind */
	uint16_t part; /* AggregatePart */

	/* A sum that one word holds is of factor * the measure + addend, modulo 2^64. */
	uint64_t factor;
	uint64_t addend;
} GroupResult;

#define RUN_SLOTS 8

typedef struct GroupStep
{
	Grouping grouping;
	uint64_t *counts; /* of the groups in each run of slots, and then their running sum */
	uint8_t *taken;	  /* a bit for each slot that has a group */
	uint32_t *slots;  /* of the groups, as a list */
	const GroupResult *results;
	const ColumnView *columns; /* to fill: the keys, then the results. Their bitmaps are clear */
	uint32_t n_keys;		   /* the grouping's, or 0 if an earlier pass has filled them */
	uint32_t n_results;
	uint32_t n_groups;
} GroupStep;

/* For each slot. */
CORE_FN void
step_clear_slot(const GroupStep *step, uint64_t slot)
{
	const Accumulators *all = &step->grouping.accumulators;

	for (uint32_t w = 0; w < all->n_words; w++)
		all->state[slot * all->n_words + w] = word_identity(&all->words[w]);
}

/* This and the next are for each run of slots. */
CORE_FN void
step_count_groups(const GroupStep *step, uint64_t run)
{
	const Grouping *grouping = &step->grouping;
	uint32_t taken = 0;

	CORE_UNROLL
	for (uint32_t i = 0; i < RUN_SLOTS; i++)
	{
		uint32_t slot = (uint32_t) run * RUN_SLOTS + i;

		if (slot < grouping->n_slots)
			taken |= (uint32_t) (grouping->n_keys == 0 ||
								 *table_place(&grouping->accumulators, slot).first != 0)
					 << i;
	}
	step->taken[run] = (uint8_t) taken;
	step->counts[run] = count_bits(taken);
}

CORE_FN void
step_list_groups(const GroupStep *step, uint64_t run)
{
	uint32_t *to = step->slots + step->counts[run];

	for (uint32_t left = step->taken[run]; left != 0; left &= left - 1)
		*to++ = (uint32_t) run * RUN_SLOTS + lowest_bit(left);
}

CORE_FN uint64_t
state_word(const Measure *measure, const uint64_t *state, WordKind kind)
{
	return measure_has(measure, kind) ? state[measure->words[kind]] : 0;
}

CORE_FN Wide
wide_sum(const Measure *measure, const uint64_t *state, GroupResult result)
{
	uint64_t low = state_word(measure, state, WORD_SUM_LOW);
	uint64_t high = state_word(measure, state, WORD_SUM_HIGH);

	if (measure_has(measure, WORD_SUM))
		return (int64_t) (result.factor * state_word(measure, state, WORD_SUM) +
						  result.addend * measure_count(measure, state));
	if (!measure_has(measure, WORD_SUM_TOP))
		return (Wide) (int64_t) high * ((Wide) 1 << 32) + low;
	return (Wide) (((UWide) state_word(measure, state, WORD_SUM_TOP) << 64) + ((UWide) high << 32) +
				   low);
}

CORE_FN Value
sum_result(const Measure *measure, const uint64_t *state, GroupResult result)
{
	AggregatePart part = (AggregatePart) result.part;

	if (measure->type == VALUE_FLOAT)
		return value_float(bits_to_double(state_word(measure, state, WORD_SUM_FLOAT)));

	Wide sum = wide_sum(measure, state, result);
	uint32_t scale = measure->scale == NO_SCALE ? 0 : measure->scale;
	uint32_t form = measure_has(measure, WORD_SUM_FORM)
						? (uint32_t) state_word(measure, state, WORD_SUM_FORM)
						: scale;

	if (part == PART_SUM_HIGH || part == PART_SUM_LOW)
		return value_int((int64_t) (part == PART_SUM_HIGH ? sum >> 64 : sum));
	if (measure_has(measure, WORD_SUM))
		return part == PART_SUM_CARRY ? value_int(0) : value_decimal(sum, scale);
	if (form == DECIMAL_NAN)
		sum = 0;
	else if (form < scale)
		sum = mantissa_lower(sum, scale - form, ROUND_TOWARD_ZERO);

	int64_t carry = mantissa_fits(sum) ? 0 : (int64_t) wide_divide(wide_abs(sum), DECIMAL_CARRY);

	carry = sum < 0 ? -carry : carry;
	if (part == PART_SUM_CARRY)
		return value_int(carry);
	if (part == PART_VALUE && carry != 0)
		return value_decimal(0, DECIMAL_UNFIT);
	return value_decimal(sum - carry * DECIMAL_CARRY, form);
}

/* The distances would sum to 0 but for the rounding of the mean, so their sum corrects for that. */
CORE_FN Value
deviations_result(const Measure *measure, const uint64_t *state)
{
	double drift = bits_to_double(state_word(measure, state, WORD_DRIFT));
	double squares = bits_to_double(state_word(measure, state, WORD_SQUARES)) -
					 drift * (drift / (double) measure_count(measure, state));

	return value_float(squares <= 0 ? 0 : squares);
}

CORE_FN Value
co_deviations_result(const Measure *measure, const Measure *partner, const uint64_t *state)
{
	double drift = bits_to_double(state_word(measure, state, WORD_DRIFT));
	double other = bits_to_double(state_word(partner, state, WORD_DRIFT));

	/* Adding 0 makes -0 positive. */
	return value_float(bits_to_double(state_word(measure, state, WORD_PRODUCTS)) -
					   drift * (other / (double) measure_count(measure, state)) + 0.0);
}

/* A numeric that was treated as an integer stays one: its column has the scale. */
CORE_FN Value
extreme_result(const Accumulators *all, const Measure *measure, const uint64_t *state, bool least)
{
	uint32_t holder = measure->words[least ? WORD_LEAST : WORD_GREATEST];

	if (holder != NO_WORD)
		return all->words[holder].candidates[state[holder] - 1];
	return number_of_rank(least ? ~state_word(measure, state, WORD_MIN)
								: state_word(measure, state, WORD_MAX),
						  (ValueType) measure->type);
}

CORE_FN Value
group_result(const Accumulators *all, const uint64_t *state, GroupResult result)
{
	if (result.kind == AGGREGATE_COUNT_ROWS)
		return value_int((int64_t) state[0]);

	const Measure *measure = &all->measures[result.measure];

	if (result.kind == AGGREGATE_COUNT)
		return value_int((int64_t) measure_count(measure, state));

	/* A percentile is filled in later. */
	if (measure_count(measure, state) == 0 || aggregate_is_percentile((AggregateKind) result.kind))
		return value_null();
	switch ((AggregateKind) result.kind)
	{
		case AGGREGATE_SUM:
			return sum_result(measure, state, result);
		case AGGREGATE_DEVIATIONS:
			return deviations_result(measure, state);
		case AGGREGATE_CO_DEVIATIONS:
			return co_deviations_result(measure, &all->measures[measure->partner], state);
		case AGGREGATE_BIT_AND:
			return value_int((int64_t) ~state_word(measure, state, WORD_ZEROS));
		case AGGREGATE_BIT_OR:
			return value_int((int64_t) state_word(measure, state, WORD_ONES));
		default:
			return extreme_result(all, measure, state, result.kind == AGGREGATE_MIN);
	}
}

CORE_FN void
store_group_value(const ColumnView *column, uint64_t group, Value value)
{
	column_store(column, group, value);
	if (column->valid != NULL && !value.is_null)
		atomic_or32((uint32_t *) column->valid + group / 32, 1u << group % 32);
}

/* For each group. */
CORE_FN void
step_finish_group(const GroupStep *step, uint64_t group)
{
	const Grouping *grouping = &step->grouping;
	uint32_t slot = list_item(step->slots, group);
	Row row = {NULL, 0, NULL};
	uint64_t digits =
		grouping->numbered.numbers != NULL ? grouping->numbered.numbers[slot] - 1 : slot;
	const uint64_t *state = table_place(&grouping->accumulators, slot).first;

	if (grouping->slots_are_ids && step->n_keys > 0)
		row = source_row(&grouping->input.source, slot);
	for (uint32_t k = step->n_keys; k-- > 0;)
	{
		const GroupKey *key = &grouping->keys[k];
		Value value;

		if (row.columns != NULL)
			value =
				column_copy(&row.columns[key->column], row.index, (Layout) step->columns[k].layout);
		else if (grouping->hashed.states != NULL)
			value = grouping->hashed.keys[(size_t) slot * grouping->n_keys + k];
		else
		{
			uint64_t digit = k == 0 ? digits : digits % key->radix;

			value =
				digit == key->radix - 1 ? value_null() : value_int((int64_t) (key->min + digit));
			digits = k == 0 ? 0 : digits / key->radix;
		}
		store_group_value(&step->columns[k], group, value);
	}
	for (uint32_t r = 0; r < step->n_results; r++)
		store_group_value(&step->columns[step->n_keys + r], group,
						  group_result(&grouping->accumulators, state, step->results[r]));
}

#endif /* CORE_KERNELS_STEPS_GROUP_H */
