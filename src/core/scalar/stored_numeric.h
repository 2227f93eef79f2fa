/*
 * stored_numeric.h
 *	  PostgreSQL's stored form of a numeric, as tuples and jsonb documents have it.
 *
 * PostgreSQL keeps that form private, but cannot change it without breaking pg_upgrade: a header of
 * one or two 16-bit words, then digits in base 10000 with no zero at either end. The weight is the
 * power of 10000 of the first digit.
 */
#ifndef CORE_SCALAR_STORED_NUMERIC_H
#define CORE_SCALAR_STORED_NUMERIC_H

#include "core/scalar/decimal.h"

#define STORED_BASE 10000
#define BASE_DECIMALS 4

#define STORED_KIND_MASK 0xC000
#define STORED_LONG_NEGATIVE 0x4000
#define STORED_SHORT 0x8000
#define STORED_SPECIAL 0xC000 /* NaN if no other bit is set */
#define LONG_SCALE_MASK 0x3FFF
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_SCALE_MAX 0x3F
#define SHORT_WEIGHT_MASK 0x7F /* in two's complement */
#define SHORT_WEIGHT_SIGN 0x40

/* The most digits in base 10000 that a mantissa may have. */
#define MAX_STORED_DIGITS 9

typedef struct StoredNumeric
{
	const uint8_t *digits;
	int32_t n_digits;
	int32_t weight;
	int32_t scale;
	bool negative;
} StoredNumeric;

CORE_FN uint32_t
stored_word(const uint8_t *bytes, int32_t position)
{
	return bytes[2 * position] | (uint32_t) bytes[2 * position + 1] << 8;
}

/* False for NaN, an infinity, or too few bytes. */
CORE_FN bool
stored_numeric_open(const uint8_t *bytes, uint32_t length, StoredNumeric *number)
{
	uint32_t header = length >= 2 ? stored_word(bytes, 0) : STORED_SPECIAL;
	bool is_short = (header & STORED_KIND_MASK) == STORED_SHORT;
	uint32_t header_bytes = is_short ? 2 : 4;

	if ((header & STORED_KIND_MASK) == STORED_SPECIAL || length < header_bytes)
		return false;
	number->digits = bytes + header_bytes;
	number->n_digits = (int32_t) ((length - header_bytes) / 2);
	number->weight =
		is_short ? (int32_t) ((header & SHORT_WEIGHT_MASK) ^ SHORT_WEIGHT_SIGN) - SHORT_WEIGHT_SIGN
				 : (int16_t) stored_word(bytes, 1);
	number->scale = (int32_t) (is_short ? header >> SHORT_SCALE_SHIFT & SHORT_SCALE_MAX
										: header & LONG_SCALE_MASK);
	number->negative = (header & (is_short ? SHORT_NEGATIVE : STORED_LONG_NEGATIVE)) != 0;
	return true;
}

/* A number less its last decimals, of which there are up to three. Constant divisors are faster. */
CORE_FN uint64_t
drop_decimals(uint64_t digit, uint32_t decimals)
{
	return decimals == 2 ? digit / 100 : decimals == 1 ? digit / 10 : digit / 1000;
}

/* It may be DECIMAL_UNFIT. */
CORE_COLD Value
stored_numeric_value(const uint8_t *bytes, uint32_t length)
{
	StoredNumeric number;

	if (!stored_numeric_open(bytes, length, &number))
		return value_decimal(0, length >= 2 && stored_word(bytes, 0) == STORED_SPECIAL
									? DECIMAL_NAN
									: DECIMAL_UNFIT);

	/* The zeros that the mantissa has after the last digit; if negative, those that it lacks. */
	int32_t zeros =
		BASE_DECIMALS * (number.weight + 1 - CORE_MIN(number.n_digits, MAX_STORED_DIGITS)) +
		number.scale;
	Wide mantissa = 0;

	if (number.scale > DECIMAL_MAX_SCALE || number.n_digits > MAX_STORED_DIGITS ||
		(number.n_digits > 0 && zeros <= -BASE_DECIMALS))
		return value_decimal(0, DECIMAL_UNFIT);
	if (number.n_digits == 0)
		return value_decimal(0, (uint32_t) number.scale);

	uint32_t last = stored_word(number.digits, number.n_digits - 1);

	for (int32_t i = 0; i < number.n_digits - 1; i++)
		mantissa = mantissa * STORED_BASE + stored_word(number.digits, i);
	if (zeros < 0)
		mantissa = mantissa * power_of_ten((uint32_t) (BASE_DECIMALS + zeros)) +
				   drop_decimals(last, (uint32_t) -zeros);
	else
		mantissa = mantissa * STORED_BASE + last;
	if ((zeros > 0 && !mantissa_raise(&mantissa, (uint32_t) zeros)) || !mantissa_fits(mantissa))
		return value_decimal(0, DECIMAL_UNFIT);
	return value_decimal(number.negative ? -mantissa : mantissa, (uint32_t) number.scale);
}

#endif /* CORE_SCALAR_STORED_NUMERIC_H */
