/*
 * loops.h
 *	  The loops over strips that may have a compiled kernel.
 *
 * Each needs a job that is ready. It returns false, with nothing launched, if the back end's own
 * loop must run instead.
 */
#ifndef ENGINE_OPERATORS_COMPILED_LOOPS_H
#define ENGINE_OPERATORS_COMPILED_LOOPS_H

#include "engine/operators/measures.h"

extern bool run_compiled_filter(const Rows *rows, uint64_t *kept);
extern bool run_compiled_grouping(const Rows *rows, const MeasurePlan *plan,
								  const Grouping *grouping);

#endif /* ENGINE_OPERATORS_COMPILED_LOOPS_H */
