/*
 * steps_topn.h
 *	  The steps that drop the rows which sort after a bound, without keeping their keys.
 */
#ifndef CORE_KERNELS_STEPS_TOPN_H
#define CORE_KERNELS_STEPS_TOPN_H

#include "core/kernels/steps_sort.h"

typedef struct TopnStep
{
	EvaluateStep keys;
	SortKeys sample;	   /* the keys of every stride-th row */
	const uint32_t *bound; /* one of the sample's items */
	uint32_t *kept;		   /* a bitmap of places in the list of rows; it begins empty */
	uint32_t stride;
	bool can_fail; /* so even the keys that decide nothing are evaluated */
} TopnStep;

/* Rows that tie with the bound keep their order. */
CORE_FN void
topn_row(const TopnStep *step, uint64_t i, Row row, bool light)
{
	uint32_t bound = *step->bound;
	int order = 0;

	for (uint32_t k = 0; k < step->sample.count && (order == 0 || step->can_fail); k++)
	{
		Value value = program_run_as(step->keys.programs[k], row, &step->keys.input, light);

		if (order == 0)
			order = key_order(step->sample.keys[k], value, sort_value(&step->sample, bound, k));
	}
	if (order < 0 || (order == 0 && i <= (uint64_t) bound * step->stride))
		atomic_or32(&step->kept[i / 32], 1u << (i % 32));
}

/* This and the next are for each row. */
CORE_FN void
step_topn(const TopnStep *step, uint64_t i)
{
	PbSharedWalks walks;

	topn_row(step, i, row_with_walks(row_to_evaluate(&step->keys, i), &step->keys.input, &walks),
			 false);
}

CORE_FN void
step_topn_light(const TopnStep *step, uint64_t i)
{
	topn_row(step, i, row_to_evaluate(&step->keys, i), true);
}

#endif /* CORE_KERNELS_STEPS_TOPN_H */
