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
	uint64_t *flags;
	const uint32_t *slots; /* of the groups */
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
	if (step->grouping.states != NULL)
		step->grouping.states[slot] = SLOT_EMPTY;
}

/* For each slot. */
CORE_FN void
step_flag_group(const GroupStep *step, uint64_t slot)
{
	step->flags[slot] = step->grouping.n_keys == 0 ||
						*table_place(&step->grouping.accumulators, (uint32_t) slot).first != 0;
}

/* An integer sum as high * 2^64 + low, from the sums of upper and lower halves if it has both. */
CORE_FN Value
int_sum_part(const Measure *measure, const uint64_t *state, AggregatePart part)
{
	uint64_t low = state[measure->sum];
	int64_t high = (int64_t) low >> 63;

	if (measure->sum_high != NO_WORD)
	{
		uint64_t upper = state[measure->sum_high];

		low += upper << 32;
		high = ((int64_t) upper >> 32) + (low < state[measure->sum]);
	}
	return value_int(part == PART_SUM_HIGH ? high : (int64_t) low);
}

CORE_FN Value
group_result(const Accumulators *all, const uint64_t *state, GroupResult result)
{
	if (result.kind == AGGREGATE_COUNT_ROWS)
		return value_int((int64_t) state[0]);

	const Measure *measure = &all->measures[result.measure];
	uint64_t count = state[0] - (measure->nulls == NO_WORD ? 0 : state[measure->nulls]);

	if (result.kind == AGGREGATE_COUNT)
		return value_int((int64_t) count);
	if (count == 0)
		return value_null();
	if (result.kind == AGGREGATE_SUM)
		return measure->type == VALUE_INT
				   ? int_sum_part(measure, state, (AggregatePart) result.part)
				   : value_float(bits_to_double(state[measure->sum]));

	uint32_t word = result.kind == AGGREGATE_MIN ? measure->min : measure->max;

	if (measure->type == VALUE_STRING)
		return all->words[word].candidates[state[word] - 1];
	return number_of_rank(result.kind == AGGREGATE_MIN ? ~state[word] : state[word], measure->type);
}

/* For each group. */
CORE_FN void
step_finish_group(const GroupStep *step, uint64_t group)
{
	const Grouping *grouping = &step->grouping;
	uint32_t slot = step->slots[group];
	uint32_t digits = slot;
	const uint64_t *state = table_place(&grouping->accumulators, slot).first;

	for (uint32_t k = grouping->n_keys; k-- > 0;)
	{
		const GroupKey *key = &grouping->keys[k];
		Value value;

		if (grouping->states != NULL)
			value = grouping->slot_keys[(size_t) slot * grouping->n_keys + k];
		else
		{
			uint32_t digit = digits % key->radix;

			value = digit == key->radix - 1 ? value_null() : value_int(key->min + digit);
			digits /= key->radix;
		}
		if (key->dictionary.offsets != NULL && !value.is_null)
			value = column_string(&key->dictionary, (uint32_t) value.i);
		step->values[(size_t) k * step->n_groups + group] = value;
	}
	for (uint32_t r = 0; r < step->n_results; r++)
		step->values[(size_t) (grouping->n_keys + r) * step->n_groups + group] =
			group_result(&grouping->accumulators, state, step->results[r]);
}

#endif /* CORE_STEPS_GROUP_H */
