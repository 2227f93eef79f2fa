/*
 * steps_rank.h
 *	  The steps that compare items whole: to sort a few at once, and to drop those past a bound.
 */
#ifndef CORE_STEPS_RANK_H
#define CORE_STEPS_RANK_H

#include "core/steps_sort.h"

/* The items that one thread compares with its own. */
#define RANK_RIVALS 8

/* Comparing every pair of longer strings could take longer than the radix sort. */
#define RANK_STRING_BYTES 256

typedef struct RankStep
{
	SortKeys by;
	const uint32_t *from; /* every stride-th is an item; they ascend */
	uint32_t stride;
	uint32_t n_items;
	uint64_t *counts; /* one for each item, and one more */
	uint32_t *result;
	const uint32_t *bound;
} RankStep;

/* Whether item a sorts no later than item b. */
CORE_FN bool
sorts_by(const SortKeys *by, uint32_t a, uint32_t b)
{
	for (uint32_t k = 0; k < by->count; k++)
	{
		SortKey key = by->keys[k];
		Value x = sort_value(by, a, k);
		Value y = sort_value(by, b, k);

		if (x.is_null != y.is_null)
			return (bool) x.is_null == (bool) key.nulls_first;

		int order = x.is_null ? 0 : value_compare(x, y, (ValueType) key.type);

		if (order != 0)
			return (order > 0) == (bool) key.descending;
	}
	return a <= b;
}

CORE_FN uint32_t
ranked_item(const RankStep *step, uint64_t i)
{
	return list_item(step->from, i * step->stride);
}

/*
 * For each item and each RANK_RIVALS of the items: counts those that sort before it. The last count
 * is set if a string is too long, and the others are then too low.
 */
CORE_FN void
step_count_before(const RankStep *step, uint64_t thread)
{
	uint32_t i = (uint32_t) thread % step->n_items;
	uint32_t first = (uint32_t) thread / step->n_items * RANK_RIVALS;
	uint32_t item = ranked_item(step, i);
	uint64_t before = 0;

	for (uint32_t k = 0; k < step->by.count; k++)
	{
		Value value = sort_value(&step->by, item, k);

		if (step->by.keys[k].type == VALUE_STRING && !value.is_null &&
			value.length > RANK_STRING_BYTES)
		{
			atomic_max(&step->counts[step->n_items], 1, SCOPE_GLOBAL);
			return;
		}
	}
	for (uint32_t j = first; j < CORE_MIN(first + RANK_RIVALS, step->n_items); j++)
		before += !sorts_by(&step->by, item, ranked_item(step, j));
	atomic_add(&step->counts[i], before, SCOPE_GLOBAL);
}

/* This and the next are for each item. */
CORE_FN void
step_place_ranked(const RankStep *step, uint64_t i)
{
	if (step->counts[step->n_items] == 0)
		step->result[step->counts[i]] = ranked_item(step, i);
}

/* Counts it unless it sorts after the bound. */
CORE_FN void
step_flag_leading(const RankStep *step, uint64_t i)
{
	step->counts[i] = sorts_by(&step->by, list_item(step->from, i), *step->bound);
}

#endif /* CORE_STEPS_RANK_H */
