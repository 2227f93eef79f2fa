/*
 * finish.h
 *	  The last steps of exact aggregates, which may need more digits than the engine has.
 */
#ifndef EXECUTOR_FINISH_H
#define EXECUTOR_FINISH_H

#include "common/numeric_value.h"

/* A sum's PART_SUM_REST and PART_SUM_CARRY. */
typedef struct LongSum
{
	Value rest;
	int64 carry;
} LongSum;

extern Numeric finish_sum(LongSum sum);

/* In both, the count is positive. */
extern Numeric finish_average(LongSum sum, int64 count);

/* NULL for a sample of one. */
extern Numeric finish_variance(LongSum sum, LongSum squares, int64 count, bool sample);

/* The standard deviation, at the scale of the variance. */
extern Numeric finish_root(Numeric variance);

#endif /* EXECUTOR_FINISH_H */
