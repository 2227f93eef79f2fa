/*
 * steps_rank.h
 *	  The steps that sort a few items at once, by comparing every pair.
 */
#ifndef CORE_KERNELS_STEPS_RANK_H
#define CORE_KERNELS_STEPS_RANK_H

#include "core/kernels/steps_sort.h"

/* The items that one thread compares with its own. */
#define RANK_RIVALS 8

/* Comparing every pair of longer strings could take longer than the radix sort. */
#define RANK_STRING_BYTES 256

typedef struct RankStep
{
	SortKeys by;
	uint32_t n_items;
	uint64_t *counts; /* one for each item, and one more */
	uint32_t *result;
} RankStep;

/* Whether item a sorts no later than item b. */
CORE_FN bool
sorts_by(const SortKeys *by, uint32_t a, uint32_t b)
{
	for (uint32_t k = 0; k < by->count; k++)
	{
		int order = key_order(by->keys[k], sort_value(by, a, k), sort_value(by, b, k));

		if (order != 0)
			return order < 0;
	}
	return a <= b;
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
	uint64_t before = 0;

	for (uint32_t k = 0; k < step->by.count; k++)
	{
		Value value = sort_value(&step->by, i, k);

		if (step->by.keys[k].type == VALUE_STRING && !value.is_null &&
			value.length > RANK_STRING_BYTES)
		{
			atomic_max(&step->counts[step->n_items], 1, SCOPE_GLOBAL);
			return;
		}
	}
	for (uint32_t j = first; j < CORE_MIN(first + RANK_RIVALS, step->n_items); j++)
		before += !sorts_by(&step->by, i, j);
	atomic_add(&step->counts[i], before, SCOPE_GLOBAL);
}

/* For each item. */
CORE_FN void
step_place_ranked(const RankStep *step, uint64_t i)
{
	if (step->counts[step->n_items] == 0)
		step->result[step->counts[i]] = (uint32_t) i;
}

#endif /* CORE_KERNELS_STEPS_RANK_H */
