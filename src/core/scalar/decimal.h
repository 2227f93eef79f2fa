/*
 * decimal.h
 *	  PostgreSQL's numeric, for values of up to 28 digits.
 *
 * A numeric Value is a 96-bit integer, in i and length, and a display scale, in form: 1.50 is 150
 * with a scale of 2. Each routine gives PostgreSQL's value and scale, or returns false: on an
 * error, and when the result does not fit.
 */
#ifndef CORE_SCALAR_DECIMAL_H
#define CORE_SCALAR_DECIMAL_H

#include "core/wire/query.h"

typedef __int128 Wide;
typedef unsigned __int128 UWide;

#define DECIMAL_MAX_SCALE 100

/* Forms other than a scale. An infinity or too long a number is unfit: reading it fails. */
#define DECIMAL_NAN 0x100
#define DECIMAL_UNFIT 0x200

/* What one of a long sum's carry stands for: 10^28. */
#define DECIMAL_CARRY ((Wide) 100000000000000 * 100000000000000)

/* 10 to this power times a mantissa fits a Wide. */
#define DECIMAL_STEP 9

CORE_FN UWide
wide_abs(Wide n)
{
	return n < 0 ? 0 - (UWide) n : (UWide) n;
}

CORE_FN bool
mantissa_fits(Wide mantissa)
{
	return wide_abs(mantissa) >> 95 == 0;
}

/* The mantissa must fit. */
CORE_FN Value
value_decimal(Wide mantissa, uint32_t form)
{
	Value value = value_int((int64_t) mantissa);

	value.length = (uint32_t) (mantissa >> 64);
	value.form = (uint16_t) form;
	return value;
}

CORE_FN Wide
decimal_mantissa(Value value)
{
	return (Wide) ((UWide) (Wide) (int32_t) value.length << 64 | (uint64_t) value.i);
}

/* Whether i alone is the mantissa. */
CORE_FN bool
decimal_is_narrow(Value value)
{
	return (int32_t) value.length == value.i >> 63;
}

CORE_FN bool
decimal_is_valid(Value value)
{
	if (value.form == DECIMAL_NAN || value.form == DECIMAL_UNFIT)
		return decimal_mantissa(value) == 0;
	return value.form <= DECIMAL_MAX_SCALE && mantissa_fits(decimal_mantissa(value));
}

CORE_FN bool
decimal_make(Wide mantissa, uint32_t scale, Value *result)
{
	*result = value_decimal(mantissa, scale);
	return mantissa_fits(mantissa) && scale <= DECIMAL_MAX_SCALE;
}

/* For n up to 19. */
CORE_FN uint64_t
power_of_ten(uint32_t n)
{
	return (uint64_t) ((n & 1 ? 10u : 1u) * (n & 2 ? 100u : 1u) * (n & 4 ? 10000u : 1u)) *
		   (n & 8 ? 100000000u : 1u) * (n & 16 ? 10000000000000000u : 1u);
}

/* Appends zeros. False only if the result is too large for a mantissa; true ones may be too. */
CORE_FN bool
mantissa_raise(Wide *mantissa, uint32_t digits)
{
	for (uint32_t step; digits > 0; digits -= step)
	{
		if (!mantissa_fits(*mantissa))
			return false;
		step = CORE_MIN(digits, DECIMAL_STEP);
		*mantissa *= (uint32_t) power_of_ten(step);
	}
	return true;
}

/* Dividing in 128 bits is slow everywhere. */
CORE_COLD UWide
wide_divide(UWide n, UWide divisor)
{
	return (n | divisor) >> 64 == 0 ? (UWide) ((uint64_t) n / (uint64_t) divisor) : n / divisor;
}

/* Drops digits. */
CORE_COLD Wide
mantissa_lower(Wide mantissa, uint32_t digits, Rounding rounding)
{
	UWide n = wide_abs(mantissa);
	bool inexact = false;
	bool half = false;

	for (uint32_t step; digits > 0; digits -= step)
	{
		step = CORE_MIN(digits, 18);

		uint64_t unit = power_of_ten(step);
		UWide quotient = wide_divide(n, unit);
		uint64_t dropped = (uint64_t) (n - quotient * unit);

		inexact |= dropped != 0;
		half = dropped >= unit / 2;
		n = quotient;
	}
	n += rounding == ROUND_HALF_AWAY
			 ? half
			 : inexact && rounding == (mantissa < 0 ? ROUND_DOWN : ROUND_UP);
	return mantissa < 0 ? -(Wide) n : (Wide) n;
}

CORE_FN int
decimal_compare(Value a, Value b)
{
	Wide x = decimal_mantissa(a);
	Wide y = decimal_mantissa(b);

	if (a.form == DECIMAL_NAN || b.form == DECIMAL_NAN)
		return (a.form == DECIMAL_NAN) - (b.form == DECIMAL_NAN);
	if (a.form < b.form && !mantissa_raise(&x, b.form - a.form))
		return x < 0 ? -1 : 1;
	if (a.form > b.form && !mantissa_raise(&y, a.form - b.form))
		return y < 0 ? 1 : -1;
	return (x > y) - (x < y);
}

/* For n below 10^38. */
CORE_FN uint32_t
count_digits(UWide n)
{
	uint32_t digits = 0;

	for (UWide power = 1; power <= n; power *= 10)
		digits++;
	return digits;
}

/*
 * An unsigned number in the order of the values, and the same for equal ones: the sign, the place
 * of the first digit, and the digits padded to 29. It is never near either end of its range.
 */
CORE_COLD UWide
decimal_rank(Value value)
{
	const UWide zero = (UWide) 1 << 127;
	Wide mantissa = decimal_mantissa(value);
	UWide magnitude = wide_abs(mantissa);

	if (value.form == DECIMAL_NAN)
		return zero + ((UWide) 200 << 119);
	if (mantissa == 0)
		return zero;

	uint32_t digits = count_digits(magnitude);

	magnitude = magnitude * power_of_ten((29 - digits) / 2) * power_of_ten((30 - digits) / 2);
	magnitude = (UWide) (digits + DECIMAL_MAX_SCALE - value.form) << 119 | magnitude << 22;
	return mantissa < 0 ? zero - magnitude : zero + magnitude;
}

/* The place and the value of the first nonzero digit in base 10000, where PostgreSQL keeps them. */
CORE_FN int
leading_digit(Value value, uint32_t *digit)
{
	UWide n = wide_abs(decimal_mantissa(value));
	uint32_t padding = (4 - value.form % 4) % 4;
	uint32_t after = 0;

	*digit = 0;
	if (n == 0)
		return 0;
	for (n *= power_of_ten(padding); n >= 10000; n = wide_divide(n, 10000))
		after += 4;
	*digit = (uint32_t) n;
	return ((int) after - (int) (value.form + padding)) / 4;
}

/* PostgreSQL gives a quotient at least 16 digits, by an estimate from the leading ones. */
CORE_COLD bool
decimal_divide(Value a, Value b, Value *result)
{
	UWide divisor = wide_abs(decimal_mantissa(b));
	uint32_t digit_a;
	uint32_t digit_b;
	int weight = leading_digit(a, &digit_a) - leading_digit(b, &digit_b);
	int wanted = 16 - 4 * (weight - (digit_a <= digit_b));
	uint32_t scale = (uint32_t) CORE_MAX(wanted, (int) CORE_MAX(a.form, b.form));

	if (divisor == 0)
		return false;

	UWide rest = wide_abs(decimal_mantissa(a));
	UWide quotient = 0;
	uint32_t digits = scale + b.form - a.form;

	/* A dividend of one word has room for so many digits at once, which is usually all. */
	uint32_t step = rest >> 64 == 0 ? CORE_MIN(digits, 18) : 0;

	for (digits -= step;; digits -= step)
	{
		rest *= power_of_ten(step);

		UWide part = wide_divide(rest, divisor);

		quotient = quotient * power_of_ten(step) + part;
		rest -= part * divisor;
		if (!mantissa_fits((Wide) quotient))
			return false;
		if (digits == 0)
			break;
		step = CORE_MIN(digits, DECIMAL_STEP);
	}
	quotient += 2 * rest >= divisor;
	return decimal_make((int32_t) (a.length ^ b.length) < 0 ? -(Wide) quotient : (Wide) quotient,
						scale, result);
}

CORE_FN uint32_t
wide_bits(UWide n)
{
	uint32_t bits = 0;

	for (uint32_t shift = 64; shift > 0; shift /= 2)
	{
		if (n >> shift != 0)
		{
			n >>= shift;
			bits += shift;
		}
	}
	return bits + (uint32_t) n;
}

/* An operator of one operand ignores b. */
CORE_FN bool
decimal_arithmetic(ExprOp op, Value a, Value b, Value *result)
{
	Wide x = decimal_mantissa(a);
	Wide y = decimal_mantissa(b);
	uint32_t scale = CORE_MAX(a.form, b.form);

	if (op == EXPR_NEGATE || op == EXPR_ABS || op == EXPR_CAST)
	{
		*result = value_decimal(op == EXPR_NEGATE || (op == EXPR_ABS && x < 0) ? -x : x, a.form);
		return true;
	}
	if (scale == DECIMAL_NAN)
	{
		*result = value_decimal(0, DECIMAL_NAN);
		return true;
	}
	if (op == EXPR_DIVIDE)
	{
		/* A copy, so that the caller's value can stay in registers. */
		Value quotient = a;
		bool ok = decimal_divide(a, b, &quotient);

		*result = quotient;
		return ok;
	}
	if (op == EXPR_MULTIPLY)
		return ((decimal_is_narrow(a) && decimal_is_narrow(b)) ||
				wide_bits(wide_abs(x)) + wide_bits(wide_abs(y)) <= 126) &&
			   decimal_make(x * y, a.form + b.form, result);
	if (!mantissa_raise(&x, scale - a.form) || !mantissa_raise(&y, scale - b.form))
		return false;
	if (op != EXPR_MODULO)
		return decimal_make(op == EXPR_ADD ? x + y : x - y, scale, result);
	if (y == 0)
		return false;

	Wide rest = (Wide) (wide_abs(x) - wide_divide(wide_abs(x), wide_abs(y)) * wide_abs(y));

	return decimal_make(x < 0 ? -rest : rest, scale, result);
}

/* A negative scale rounds to tens, hundreds and so on. */
CORE_FN bool
decimal_round(Value value, int64_t scale, Rounding rounding, Value *result)
{
	Wide mantissa = decimal_mantissa(value);
	int64_t kept = CORE_MIN(scale, (int64_t) value.form);

	*result = value;
	if (value.form == DECIMAL_NAN)
		return true;
	if (scale > DECIMAL_MAX_SCALE || scale < -DECIMAL_MAX_SCALE)
		return false;
	if (kept < value.form)
		mantissa = mantissa_lower(mantissa, (uint32_t) (value.form - kept), rounding);
	scale = CORE_MAX(scale, 0);
	return mantissa_raise(&mantissa, (uint32_t) (scale - kept)) &&
		   decimal_make(mantissa, (uint32_t) scale, result);
}

CORE_FN UWide
power_of_five(uint32_t n)
{
	UWide power = 1;

	while (n-- > 0)
		power *= 5;
	return power;
}

/* At a larger scale a real may be subnormal, and 5 to that power too long to divide by. */
#define FLOAT_CAST_SCALE 37

/*
 * The nearest float, as reading the digits would give. It divides by the power of 5 until the
 * quotient has 63 bits, and sets the last of those if anything is left over.
 */
CORE_COLD double
decimal_nearest_float(Value value, uint32_t width)
{
	UWide divisor = power_of_five(value.form);
	UWide rest = wide_abs(decimal_mantissa(value));
	uint64_t quotient = 0;
	int exponent = (int) wide_bits(rest) - (int) wide_bits(divisor);

	if (exponent > 0)
		divisor <<= exponent;
	else
		rest <<= -exponent;
	for (int bit = 0; bit < 63; bit++)
	{
		quotient = quotient << 1 | (rest >= divisor);
		rest = (rest >= divisor ? rest - divisor : rest) << 1;
	}
	quotient |= rest != 0;

	double f = ldexp(width == 4 ? (double) (float) quotient : (double) quotient,
					 exponent - 62 - (int) value.form);

	return decimal_mantissa(value) < 0 ? -f : f;
}

CORE_FN bool
decimal_to_float(Value value, uint32_t width, double *result)
{
	if (value.form == DECIMAL_NAN)
		*result = NAN;
	else if (value.form > FLOAT_CAST_SCALE)
		return false;
	else if (width == 4 || wide_abs(decimal_mantissa(value)) >> 53 != 0 || value.form > 22)
		*result = decimal_nearest_float(value, width);
	else /* Both doubles are exact, so one division rounds rightly. */
		*result = (double) value.i / ((double) power_of_ten(value.form / 2) *
									  (double) power_of_ten((value.form + 1) / 2));
	return true;
}

#endif /* CORE_SCALAR_DECIMAL_H */
