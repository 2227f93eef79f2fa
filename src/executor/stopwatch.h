/*
 * stopwatch.h
 *	  Adding up the time of one part of a node's work, for EXPLAIN.
 */
#ifndef EXECUTOR_STOPWATCH_H
#define EXECUTOR_STOPWATCH_H

#include "portability/instr_time.h"

typedef struct Stopwatch
{
	bool enabled; /* if not, it never reads the clock */
	instr_time started;
	instr_time total;
} Stopwatch;

static inline void
stopwatch_start(Stopwatch *watch)
{
	if (watch->enabled)
		INSTR_TIME_SET_CURRENT(watch->started);
}

static inline void
stopwatch_stop(Stopwatch *watch)
{
	instr_time now;

	if (!watch->enabled)
		return;
	INSTR_TIME_SET_CURRENT(now);
	INSTR_TIME_ACCUM_DIFF(watch->total, now, watch->started);
}

#endif /* EXECUTOR_STOPWATCH_H */
