/*
 * finish.h
 *	  The last steps of exact aggregates, which may need more digits than the engine has.
 */
#ifndef EXECUTOR_FINISH_H
#define EXECUTOR_FINISH_H

#include "numeric_value.h"

/* In both, the count is positive. */
extern Numeric finish_average(Value sum, int64 count);

/* NULL for a sample of one. */
extern Numeric finish_variance(Value sum, Value squares, int64 count, bool sample);

/* The standard deviation, at the scale of the variance. */
extern Numeric finish_root(Numeric variance);

#endif /* EXECUTOR_FINISH_H */
