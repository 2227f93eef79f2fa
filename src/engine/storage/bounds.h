/*
 * bounds.h
 *	  What is certain of a set of integers, dictionary codes or numerics.
 */
#ifndef ENGINE_STORAGE_BOUNDS_H
#define ENGINE_STORAGE_BOUNDS_H

#include "core/scalar/decimal.h"

typedef struct Range
{
	int64_t min;
	int64_t max;
} Range;

/* Integers and codes count as numerics of scale 0. */
typedef struct Bounds
{
	Range range; /* of the mantissas; it holds only if bounds_are_integral() */
	uint32_t min_scale;
	uint32_t max_scale; /* if irregular, a guess */
	bool irregular;		/* there may be a NaN, or a mantissa outside the range */
	bool unfit;
} Bounds;

#define EMPTY_RANGE ((Range){INT64_MAX, INT64_MIN})
#define FULL_RANGE ((Range){INT64_MIN, INT64_MAX})
#define NO_VALUES ((Bounds){EMPTY_RANGE, DECIMAL_MAX_SCALE, 0, false, false})

static inline bool
range_is_empty(Range range)
{
	return range.min > range.max;
}

static inline Range
range_union(Range a, Range b)
{
	return (Range){CORE_MIN(a.min, b.min), CORE_MAX(a.max, b.max)};
}

/* How many digits the range's values and NULL need; or the largest number, if that is too few. */
static inline uint64_t
radix_of(Range range)
{
	uint64_t span = range_is_empty(range) ? 0 : (uint64_t) range.max - (uint64_t) range.min;

	return CORE_MIN(span, UINT64_MAX - 2) + 2;
}

static inline Bounds
bounds_of(Range range, uint32_t scale)
{
	return (Bounds){range, scale, scale, false, false};
}

static inline Bounds
bounds_union(Bounds a, Bounds b)
{
	return (Bounds){range_union(a.range, b.range), CORE_MIN(a.min_scale, b.min_scale),
					CORE_MAX(a.max_scale, b.max_scale), a.irregular || b.irregular,
					a.unfit || b.unfit};
}

/* Whether every value has the scale max_scale, and a mantissa in the range. */
static inline bool
bounds_are_integral(Bounds bounds)
{
	return !bounds.irregular && bounds.min_scale >= bounds.max_scale;
}

static inline Bounds
value_bounds(Value value, ValueType type)
{
	Bounds bounds = NO_VALUES;

	if (value.is_null)
		return bounds;
	if (type != VALUE_NUMERIC)
		return bounds_of(type == VALUE_INT ? (Range){value.i, value.i} : FULL_RANGE, 0);
	if (value.form <= DECIMAL_MAX_SCALE)
		bounds = bounds_of((Range){value.i, value.i}, value.form);
	bounds.irregular = value.form > DECIMAL_MAX_SCALE || !decimal_is_narrow(value);
	bounds.unfit = value.form == DECIMAL_UNFIT;
	return bounds;
}

#endif /* ENGINE_STORAGE_BOUNDS_H */
