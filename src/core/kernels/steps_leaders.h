/*
 * steps_leaders.h
 *	  The steps that drop rows which cannot be among the first N of their partition, without
 *	  sorting.
 *
 * A partition's rows are dealt into N buckets, and each bucket keeps its best first key. N
 * different rows are then at least as good as the worst of those, so a row that is worse ranks
 * after N.
 */
#ifndef CORE_KERNELS_STEPS_LEADERS_H
#define CORE_KERNELS_STEPS_LEADERS_H

#include "core/kernels/steps_sort.h"

typedef struct LeaderStep
{
	EvaluateStep keys; /* the partition's, which are integers, and then the first that orders it */
	int64_t least[QUERY_MAX_KEYS]; /* the partition's keys are digits, as in a GroupKey */
	uint32_t radix[QUERY_MAX_KEYS];
	SortKey order; /* of integers or floats */
	uint32_t n_buckets;
	uint64_t *best; /* [partitions][n_buckets], or 0 if a bucket is empty */
	uint64_t *kept; /* a bitmap of places in the list */
} LeaderStep;

/* Returns the partition's buckets. An earlier row never has less merit. */
CORE_FN uint64_t *
judge_row(const LeaderStep *step, uint64_t i, uint64_t *merit)
{
	const EvaluateStep *keys = &step->keys;
	Row row = row_to_evaluate(keys, i);
	uint64_t partition = 0;

	for (uint32_t k = 0; k < keys->n_programs; k++)
	{
		Value key = program_run_light(keys->programs[k], row, &keys->input);

		if (k + 1 < keys->n_programs)
			partition = partition * step->radix[k] +
						(key.is_null ? step->radix[k] - 1 : (uint64_t) (key.i - step->least[k]));
		else if (key.is_null)
			*merit = step->order.nulls_first ? UINT64_MAX : 0;
		else
			*merit = number_key(key, (ValueType) step->order.type) ^
					 (step->order.descending ? 0 : UINT64_MAX);
	}
	return step->best + partition * step->n_buckets;
}

/* This and the next are for each row of the list. */
CORE_FN void
step_offer_leader(const LeaderStep *step, uint64_t i)
{
	uint64_t merit = 0;
	uint64_t *buckets = judge_row(step, i, &merit);

	atomic_max(&buckets[(uint32_t) (hash_mix(0, i) >> 32) % step->n_buckets], merit, SCOPE_GLOBAL);
}

CORE_FN void
step_keep_leader(const LeaderStep *step, uint64_t i)
{
	uint64_t merit = 0;
	const uint64_t *buckets = judge_row(step, i, &merit);

	for (uint32_t b = 0; b < step->n_buckets; b++)
	{
		if (merit >= buckets[b])
		{
			atomic_set_bit(step->kept, (uint32_t) i);
			return;
		}
	}
}

#endif /* CORE_KERNELS_STEPS_LEADERS_H */
