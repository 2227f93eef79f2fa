/*
 * numeric_value.c
 *	  Between PostgreSQL's numeric and the engine's.
 *
 * Loads and results convert millions of values, so this reads and writes the stored form itself.
 */
#include "postgres.h"

#include "fmgr.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "core/scalar/stored_numeric.h"

/* Digits in base 10000: those that a uint64 always holds, and the most in a mantissa of any use. */
#define NARROW_DIGITS 4
#define MAX_DIGITS 11

/*
 * Most numbers have up to four digits, counting the zeros that their scale implies. Those are taken
 * as one word, since a loop over them would be mispredicted.
 */
Value
numeric_padded_to_value(const char *bytes, uint32 length)
{
	static const uint64 masks[] = {0, 0xFFFF, 0xFFFFFFFF, 0xFFFFFFFFFFFF, PG_UINT64_MAX};
	uint16 header = stored_word((const uint8 *) bytes, 0);
	uint32 scale = header >> SHORT_SCALE_SHIFT & SHORT_SCALE_MAX;
	int weight = ((header & SHORT_WEIGHT_MASK) ^ SHORT_WEIGHT_SIGN) - SHORT_WEIGHT_SIGN;
	uint32 n_stored = length / sizeof(uint16) - 1;
	uint32 n_digits = weight + 1 + (scale + BASE_DECIMALS - 1) / BASE_DECIMALS;
	int64 sign = -(int64) ((header & SHORT_NEGATIVE) != 0);
	uint64 word;

	if (unlikely((header & STORED_KIND_MASK) != STORED_SHORT || n_digits - 1 >= NARROW_DIGITS ||
				 n_stored > n_digits))
		return stored_numeric_value((const uint8 *) bytes, length);

	memcpy(&word, bytes + sizeof(header), sizeof(word));
	word = (word & masks[n_stored]) << 16 * (NARROW_DIGITS - n_digits);
	word = (word & 0xFFFF0000FFFF) * STORED_BASE + (word >> 16 & 0xFFFF0000FFFF);
	word = (word & 0xFFFFFFFF) * STORED_BASE * STORED_BASE + (word >> 32);
	if (scale % BASE_DECIMALS != 0)
		word = drop_decimals(word, BASE_DECIMALS - scale % BASE_DECIMALS);
	return value_decimal(((int64) word ^ sign) - sign, scale);
}

Value
numeric_to_value(Datum numeric)
{
	struct varlena *plain = PG_DETOAST_DATUM_PACKED(numeric);
	Value value =
		stored_numeric_value((const uint8 *) VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));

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

		for (int i = 0; i < NARROW_DIGITS; i++, lower /= STORED_BASE)
			digits[n_digits++] = lower % STORED_BASE;
		rest /= unit;
	}
	for (uint64 narrow = rest; narrow != 0; narrow /= STORED_BASE)
		digits[n_digits++] = narrow % STORED_BASE;
	while (n_zeros < n_digits && digits[n_zeros] == 0)
		n_zeros++;

	int weight = mantissa == 0 ? 0 : n_digits - 1 - (int) divide_up(scale, BASE_DECIMALS);
	bool is_short = scale <= SHORT_SCALE_MAX;
	uint16 header[] = {(mantissa < 0 ? STORED_LONG_NEGATIVE : 0) | scale, weight};

	if (is_short)
		header[0] = STORED_SHORT | (mantissa < 0 ? SHORT_NEGATIVE : 0) |
					scale << SHORT_SCALE_SHIFT | (weight & SHORT_WEIGHT_MASK);
	return form_numeric(header, is_short ? 1 : 2, digits + n_zeros, n_digits - n_zeros);
}

Numeric
value_to_numeric(Value value)
{
	static const uint16 nan = STORED_SPECIAL;

	if (likely(value.form <= DECIMAL_MAX_SCALE))
		return scaled_to_numeric(decimal_mantissa(value), value.form);
	if (value.form != DECIMAL_NAN)
		elog(ERROR, "the engine returned a numeric that is not valid");
	return form_numeric(&nan, 1, NULL, 0);
}
