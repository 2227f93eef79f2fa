/*
 * numeric_value.h
 *	  Between PostgreSQL's numeric and the engine's.
 */
#ifndef COMMON_NUMERIC_VALUE_H
#define COMMON_NUMERIC_VALUE_H

#include "utils/numeric.h"

#include "core/scalar/decimal.h"

/* An infinity, or a number that is too long, gives DECIMAL_UNFIT. */
extern Value numeric_to_value(Datum numeric);

/* The same, of what follows a varlena header. It need not be aligned. It may read 10 bytes. */
extern Value numeric_padded_to_value(const char *bytes, uint32 length);

/* The value must not be DECIMAL_UNFIT. */
extern Numeric value_to_numeric(Value value);

/* mantissa / 10^scale, with that display scale. */
extern Numeric scaled_to_numeric(int128 mantissa, uint32 scale);

static inline Numeric
wide_to_numeric(int128 number)
{
	return scaled_to_numeric(number, 0);
}

#endif /* COMMON_NUMERIC_VALUE_H */
