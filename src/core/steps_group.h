/*
 * steps_group.h
 *	  The steps before and after grouping. The groups end as columns of Values, so that filtering,
 *	  sorting and returning them is the same work as for a table's rows.
 */
#ifndef CORE_STEPS_GROUP_H
#define CORE_STEPS_GROUP_H

#include "core/group.h"

/* One value of each group: an aggregate, or a part of one. */
typedef struct GroupResult
{
	uint32_t measure;
	uint16_t kind; /* AggregateKind */
	uint16_t part; /* AggregatePart */
} GroupResult;

typedef struct GroupStep
{
	Grouping grouping;
	uint64_t *flags; /* of the slots that have a group, and then their running sum */
	const GroupResult *results;
	Value *values; /* [n_keys + n_results][n_groups] */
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

/* For each slot. */
CORE_FN void
step_flag_group(const GroupStep *step, uint64_t slot)
{
	step->flags[slot] = step->grouping.n_keys == 0 ||
						*table_place(&step->grouping.accumulators, (uint32_t) slot).first != 0;
}

CORE_FN Wide
wide_sum(const Measure *measure, const uint64_t *state)
{
	if (measure->sum_high == NO_WORD)
		return (int64_t) state[measure->sum];
	if (measure->sum_top == NO_WORD)
		return (Wide) (int64_t) state[measure->sum_high] * ((Wide) 1 << 32) + state[measure->sum];
	return (Wide) (((UWide) state[measure->sum_top] << 64) +
				   ((UWide) state[measure->sum_high] << 32) + state[measure->sum]);
}

CORE_FN Value
sum_result(const Measure *measure, const uint64_t *state, AggregatePart part)
{
	if (measure->type == VALUE_FLOAT)
		return value_float(bits_to_double(state[measure->sum]));

	Wide sum = wide_sum(measure, state);
	uint32_t form =
		measure->sum_form == NO_WORD ? measure->scale : (uint32_t) state[measure->sum_form];

	if (form == NO_SCALE)
		return value_int((int64_t) (part == PART_SUM_HIGH ? sum >> 64 : sum));
	if (form == DECIMAL_NAN)
		sum = 0;
	else if (form < measure->scale)
		sum = mantissa_lower(sum, measure->scale - form, ROUND_TOWARD_ZERO);

	int64_t carry = mantissa_fits(sum) ? 0 : (int64_t) wide_divide(wide_abs(sum), DECIMAL_CARRY);

	carry = sum < 0 ? -carry : carry;
	return part == PART_SUM_CARRY ? value_int(carry)
								  : value_decimal(sum - carry * DECIMAL_CARRY, form);
}

/* The distances would sum to 0 but for the rounding of the mean, so their sum corrects for that. */
CORE_FN Value
deviations_result(const Measure *measure, const uint64_t *state)
{
	double drift = bits_to_double(state[measure->deviations]);
	double squares = bits_to_double(state[measure->deviations + 1]) -
					 drift * (drift / (double) measure_count(measure, state));

	return value_float(squares <= 0 ? 0 : squares);
}

/* Gives back the type of a numeric that was treated as an integer. */
CORE_FN Value
with_scale(Value value, uint32_t scale)
{
	return scale == NO_SCALE || value.is_null ? value : value_decimal(value.i, scale);
}

CORE_FN Value
group_result(const Accumulators *all, const uint64_t *state, GroupResult result)
{
	if (result.kind == AGGREGATE_COUNT_ROWS)
		return value_int((int64_t) state[0]);

	const Measure *measure = &all->measures[result.measure];

	if (result.kind == AGGREGATE_COUNT)
		return value_int((int64_t) measure_count(measure, state));
	if (measure_count(measure, state) == 0)
		return value_null();
	if (result.kind == AGGREGATE_SUM)
		return sum_result(measure, state, (AggregatePart) result.part);
	if (result.kind == AGGREGATE_DEVIATIONS)
		return deviations_result(measure, state);

	uint32_t word = result.kind == AGGREGATE_MIN ? measure->min : measure->max;
	uint64_t rank = result.kind == AGGREGATE_MIN ? ~state[word] : state[word];

	if (all->words[word].kind != WORD_MAX)
		return all->words[word].candidates[state[word] - 1];
	return with_scale(number_of_rank(rank, (ValueType) measure->type), measure->scale);
}

/* For each slot. */
CORE_FN void
step_finish_group(const GroupStep *step, uint64_t slot)
{
	const Grouping *grouping = &step->grouping;
	uint64_t group = step->flags[slot];

	if (step->flags[slot + 1] == group)
		return;

	uint64_t digits =
		grouping->numbered.numbers != NULL ? grouping->numbered.numbers[slot] - 1 : slot;
	const uint64_t *state = table_place(&grouping->accumulators, (uint32_t) slot).first;

	for (uint32_t k = grouping->n_keys; k-- > 0;)
	{
		const GroupKey *key = &grouping->keys[k];
		Value value;

		if (grouping->hashed.states != NULL)
			value = grouping->hashed.keys[(size_t) slot * grouping->n_keys + k];
		else
		{
			uint64_t digit = k == 0 ? digits : digits % key->radix;

			value =
				digit == key->radix - 1 ? value_null() : value_int((int64_t) (key->min + digit));
			digits = k == 0 ? 0 : digits / key->radix;
		}
		if (key->dictionary.offsets != NULL && !value.is_null)
			value = column_string(&key->dictionary, (uint32_t) value.i);
		step->values[(size_t) k * step->n_groups + group] = with_scale(value, key->scale);
	}
	for (uint32_t r = 0; r < step->n_results; r++)
		step->values[(size_t) (grouping->n_keys + r) * step->n_groups + group] =
			group_result(&grouping->accumulators, state, step->results[r]);
}

#endif /* CORE_STEPS_GROUP_H */
