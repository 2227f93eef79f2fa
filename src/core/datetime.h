/*
 * datetime.h
 *	  Functions of one date, time or timestamp.
 *
 * A recipe, which the extension builds for each execution, says which function it is and holds all
 * else that it needs. Recipes are aligned to 8 bytes.
 */
#ifndef CORE_DATETIME_H
#define CORE_DATETIME_H

#include "core/decimal.h"

/* True if these bytes are a recipe that is safe to evaluate and gives this type. */
CORE_FN bool
datetime_recipe_runs(const uint8_t *recipe, uint32_t length, ValueType type)
{
	return false;
}

/* Replaces *value, an integer that is not NULL, by the result, which may be NULL. False on a row
 * error. */
CORE_FN bool
datetime_evaluate(Value *value, const uint8_t *recipe)
{
	return false;
}

/*
 * What is certain of the results for all operands in [min, max]. Kernels index by it, so it must
 * never be too narrow. A numeric result has no more than "scale" decimals.
 */
typedef struct DatetimeBounds
{
	bool known; /* integers, or numerics of exactly that scale whose mantissas, lie in [min, max] */
	uint32_t scale;
	int64_t min;
	int64_t max;
} DatetimeBounds;

CORE_FN DatetimeBounds
datetime_bounds(const uint8_t *recipe, int64_t min, int64_t max)
{
	DatetimeBounds bounds = {false, 6, 0, 0};

	return bounds;
}

#endif /* CORE_DATETIME_H */
