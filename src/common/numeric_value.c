/*
 * numeric_value.c
 *	  Between PostgreSQL's numeric and the engine's.
 *
 * Loads and results convert millions of values, so this reads and writes the stored form itself.
 * PostgreSQL keeps that form private, but cannot change it without breaking pg_upgrade: a header of
 * one or two 16-bit words, then digits in base 10000 with no zero at either end. The weight is the
 * power of 10000 of the first digit.
 */
#include "postgres.h"

#include "fmgr.h"

#include "common/compat.h"
#include "common/numeric_value.h"

#define BASE 10000
#define BASE_DECIMALS 4

#define KIND_MASK 0xC000
#define KIND_LONG_NEGATIVE 0x4000
#define KIND_SHORT 0x8000
#define KIND_SPECIAL 0xC000 /* NaN if no other bit is set */
#define LONG_SCALE_MASK 0x3FFF
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_SCALE_MAX 0x3F
#define SHORT_WEIGHT_MASK 0x7F /* in two's complement */
#define SHORT_WEIGHT_SIGN 0x40

/* Digits in base 10000: those that a uint64 always holds, and the most in a mantissa of any use. */
#define NARROW_DIGITS 4
#define MAX_DIGITS 11

static inline uint16
word_at(const char *bytes, int position)
{
	uint16 word;

	memcpy(&word, bytes + position * sizeof(word), sizeof(word));
	return word;
}

/* A number less its last decimals, of which there are up to three. Constant divisors are faster. */
static inline uint64
drop_decimals(uint64 digit, uint32 decimals)
{
	return decimals == 2 ? digit / 100 : decimals == 1 ? digit / 10 : digit / 1000;
}

static pg_noinline Value
numeric_bytes_to_value(const char *bytes, uint32 length)
{
	uint16 header = word_at(bytes, 0);
	int n_words = (int) (length / sizeof(uint16));
	int first = 1;
	bool negative = (header & SHORT_NEGATIVE) != 0;
	int scale = header >> SHORT_SCALE_SHIFT & SHORT_SCALE_MAX;
	int weight = ((header & SHORT_WEIGHT_MASK) ^ SHORT_WEIGHT_SIGN) - SHORT_WEIGHT_SIGN;

	if (unlikely((header & KIND_MASK) != KIND_SHORT))
	{
		if ((header & KIND_MASK) == KIND_SPECIAL)
			return value_decimal(0, header == KIND_SPECIAL ? DECIMAL_NAN : DECIMAL_UNFIT);
		negative = (header & KIND_MASK) == KIND_LONG_NEGATIVE;
		scale = header & LONG_SCALE_MASK;
		weight = (int16) word_at(bytes, first++);
		if (scale > DECIMAL_MAX_SCALE)
			return value_decimal(0, DECIMAL_UNFIT);
	}
	if (n_words == first)
		return value_decimal(0, scale);

	/* The zeros that the mantissa has after the last digit; if negative, those that it lacks. */
	int zeros = BASE_DECIMALS * (weight + 1 - (n_words - first)) + scale;
	uint32 last = word_at(bytes, n_words - 1);
	Wide mantissa = 0;

	if (unlikely(n_words - first > MAX_DIGITS - 2 || zeros <= -BASE_DECIMALS))
		return value_decimal(0, DECIMAL_UNFIT);
	for (int i = first; i < n_words - 1; i++)
		mantissa = mantissa * BASE + word_at(bytes, i);
	if (zeros < 0)
		mantissa = mantissa * power_of_ten(BASE_DECIMALS + zeros) + drop_decimals(last, -zeros);
	else
		mantissa = mantissa * BASE + last;
	if (unlikely((zeros > 0 && !mantissa_raise(&mantissa, zeros)) || !mantissa_fits(mantissa)))
		return value_decimal(0, DECIMAL_UNFIT);
	return value_decimal(negative ? -mantissa : mantissa, scale);
}

/*
 * Most numbers have up to four digits, counting the zeros that their scale implies. Those are taken
 * as one word, since a loop over them would be mispredicted.
 */
Value
numeric_padded_to_value(const char *bytes, uint32 length)
{
	static const uint64 masks[] = {0, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFFFFFF, PG_UINT64_MAX};
	uint16 header = word_at(bytes, 0);
	uint32 scale = header >> SHORT_SCALE_SHIFT & SHORT_SCALE_MAX;
	int weight = ((header & SHORT_WEIGHT_MASK) ^ SHORT_WEIGHT_SIGN) - SHORT_WEIGHT_SIGN;
	uint32 n_stored = length / sizeof(uint16) - 1;
	uint32 n_digits = weight + 1 + (scale + BASE_DECIMALS - 1) / BASE_DECIMALS;
	int64 sign = -(int64) ((header & SHORT_NEGATIVE) != 0);
	uint64 word;

	if (unlikely((header & KIND_MASK) != KIND_SHORT || n_digits - 1 >= NARROW_DIGITS ||
				 n_stored > n_digits))
		return numeric_bytes_to_value(bytes, length);

	memcpy(&word, bytes + sizeof(header), sizeof(word));
	word = (word & masks[n_stored]) << 16 * (NARROW_DIGITS - n_digits);
	word = (word & 0xFFFF0000FFFF) * BASE + (word >> 16 & 0xFFFF0000FFFF);
	word = (word & 0xFFFFFFFF) * BASE * BASE + (word >> 32);
	if (scale % BASE_DECIMALS != 0)
		word = drop_decimals(word, BASE_DECIMALS - scale % BASE_DECIMALS);
	return value_decimal(((int64) word ^ sign) - sign, scale);
}

Value
numeric_to_value(Datum numeric)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(numeric);
	Value value = numeric_bytes_to_value(VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));

	if (PointerGetDatum(plain) != numeric)
		pfree(plain);
	return value;
}

static inline Numeric
form_numeric(const uint16 *header, int n_header, const uint16 *reversed_digits, int n_digits)
{
	size_t size = VARHDRSZ + (n_header + n_digits) * sizeof(uint16);
	struct varlena *result = palloc(size);
	uint16 *words = (uint16 *) VARDATA(result);

	SET_VARSIZE(result, size);
	for (int i = 0; i < n_header; i++)
		*words++ = header[i];
	while (n_digits > 0)
		*words++ = reversed_digits[--n_digits];
	return (Numeric) result;
}

Numeric
scaled_to_numeric(int128 mantissa, uint32 scale)
{
	UWide rest = wide_abs(mantissa);
	uint16 digits[MAX_DIGITS + NARROW_DIGITS]; /* the last first */
	int n_digits = 0;
	int n_zeros = 0;

	if (scale % BASE_DECIMALS != 0)
	{
		uint32 unit = power_of_ten(scale % BASE_DECIMALS);
		UWide higher = wide_divide(rest, unit);

		digits[n_digits++] =
			(uint32) (rest - higher * unit) * power_of_ten(BASE_DECIMALS - scale % BASE_DECIMALS);
		rest = higher;
	}
	while (unlikely(rest >> 64 != 0))
	{
		uint64 unit = power_of_ten(NARROW_DIGITS * BASE_DECIMALS);
		uint64 lower = rest % unit;

		for (int i = 0; i < NARROW_DIGITS; i++, lower /= BASE)
			digits[n_digits++] = lower % BASE;
		rest /= unit;
	}
	for (uint64 narrow = rest; narrow != 0; narrow /= BASE)
		digits[n_digits++] = narrow % BASE;
	while (n_zeros < n_digits && digits[n_zeros] == 0)
		n_zeros++;

	int weight = mantissa == 0 ? 0 : n_digits - 1 - (int) divide_up(scale, BASE_DECIMALS);
	bool is_short = scale <= SHORT_SCALE_MAX;
	uint16 header[] = {(mantissa < 0 ? KIND_LONG_NEGATIVE : 0) | scale, weight};

	if (is_short)
		header[0] = KIND_SHORT | (mantissa < 0 ? SHORT_NEGATIVE : 0) | scale << SHORT_SCALE_SHIFT |
					(weight & SHORT_WEIGHT_MASK);
	return form_numeric(header, is_short ? 1 : 2, digits + n_zeros, n_digits - n_zeros);
}

Numeric
value_to_numeric(Value value)
{
	static const uint16 nan = KIND_SPECIAL;

	if (likely(value.form <= DECIMAL_MAX_SCALE))
		return scaled_to_numeric(decimal_mantissa(value), value.form);
	if (value.form != DECIMAL_NAN)
		elog(ERROR, "the engine returned a numeric that is not valid");
	return form_numeric(&nan, 1, NULL, 0);
}
