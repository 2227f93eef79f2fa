/*
 * steps_trial.h
 *	  The step that is timed on one thread and on the whole device, to compare the two.
 */
#ifndef CORE_KERNELS_STEPS_TRIAL_H
#define CORE_KERNELS_STEPS_TRIAL_H

#include "core/base/portable.h"

typedef struct TrialStep
{
	uint64_t *words;
} TrialStep;

/* As much arithmetic for each byte as a query has. */
CORE_FN void
step_trial(const TrialStep *step, uint64_t i)
{
	uint64_t word = (step->words[i] + i) * 0x9e3779b97f4a7c15u;

	step->words[i] = (word ^ word >> 29) * 0xbf58476d1ce4e5b9u;
}

#endif /* CORE_KERNELS_STEPS_TRIAL_H */
