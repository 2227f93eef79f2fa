/*
 * wide_numeric.h
 *	  Integers too wide for a bigint, as numeric.
 */
#ifndef FUNCTIONS_WIDE_NUMERIC_H
#define FUNCTIONS_WIDE_NUMERIC_H

#include "utils/numeric.h"

/* A power of ten that fits in a bigint. */
#define WIDE_NUMERIC_UNIT INT64CONST(1000000000000000000)

static inline Numeric
wide_to_numeric(int128 number)
{
	if (number >= PG_INT64_MIN && number <= PG_INT64_MAX)
		return int64_to_numeric((int64) number);
	return numeric_add_opt_error(numeric_mul_opt_error(wide_to_numeric(number / WIDE_NUMERIC_UNIT),
													   int64_to_numeric(WIDE_NUMERIC_UNIT), NULL),
								 int64_to_numeric((int64) (number % WIDE_NUMERIC_UNIT)), NULL);
}

#endif /* FUNCTIONS_WIDE_NUMERIC_H */
