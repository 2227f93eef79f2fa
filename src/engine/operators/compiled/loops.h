/*
 * loops.h
 *	  The loops over strips that may have a compiled kernel.
 *
 * Each needs a job that is ready. It returns false, with nothing launched, if the back end's own
 * loop must run instead.
 */
#ifndef ENGINE_OPERATORS_COMPILED_LOOPS_H
#define ENGINE_OPERATORS_COMPILED_LOOPS_H

#include "engine/operators/group/measures.h"

extern bool run_compiled_filter(const Rows *rows, uint64_t *kept);

/*
 * Unless the grouping has its kept rows, any pending filter is one for strips, and is tested here.
 */
extern bool run_compiled_grouping(const Rows *rows, const MeasurePlan *plan,
								  const Grouping *grouping);

/*
 * How many of the plan's first results to keep for a pass over strips, so that their words fit a
 * block's shared memory. It is all of them unless further passes would pay.
 */
extern uint32_t count_fitting_results(const Rows *rows, const MeasurePlan *plan, uint32_t n_slots);

#endif /* ENGINE_OPERATORS_COMPILED_LOOPS_H */
