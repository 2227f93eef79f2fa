/*
 * floats.h
 *	  Functions of floats whose results must be exact.
 */
#ifndef CORE_SCALAR_FLOATS_H
#define CORE_SCALAR_FLOATS_H

#include "core/scalar/decimal.h"

#define MAX_EXPONENT 1024

/* The quotient, with a half going to the even side. */
CORE_FN UWide
divide_to_even(UWide n, UWide divisor)
{
	UWide quotient = wide_divide(n, divisor);
	UWide rest = n - quotient * divisor;

	return quotient + (rest > divisor - rest || (rest == divisor - rest && (quotient & 1)));
}

/* f * 10^scale, rounded. The caller knows that this has about 15 digits or fewer. */
CORE_FN UWide
scaled_float(double f, int scale)
{
	int exponent;
	UWide bits = (uint64_t) ldexp(frexp(f, &exponent), 53);
	UWide divisor = scale < 0 ? power_of_five((uint32_t) -scale) : 1;

	exponent += scale - 53;
	bits *= scale > 0 ? power_of_five((uint32_t) scale) : 1;
	return exponent < 0 ? divide_to_even(bits, divisor << -exponent)
						: divide_to_even(bits << exponent, divisor);
}

/* As the cast to numeric, which prints so many significant digits, less any zeros at the end. */
CORE_COLD bool
float_to_decimal(double f, uint32_t n_digits, Value *result)
{
	double size = fabs(f);

	if (f != f || f == 0)
	{
		*result = value_decimal(0, f == 0 ? 0 : DECIMAL_NAN);
		return true;
	}
	if (!(size >= 1e-15 && size < 1e28))
		return false;

	/* This may be one too large, and is never too small. */
	int scale = (int) n_digits - 1 - (int) floor(ilogb(size) * 0.30102999566398120);
	UWide digits = scaled_float(size, scale);

	if (digits >= power_of_ten(n_digits))
		digits = scaled_float(size, --scale);

	uint64_t kept = (uint64_t) digits;

	for (; scale > 0 && kept % 10 == 0; scale--)
		kept /= 10;

	Wide mantissa = kept;

	return mantissa_raise(&mantissa, (uint32_t) CORE_MAX(-scale, 0)) &&
		   decimal_make(f < 0 ? -mantissa : mantissa, (uint32_t) CORE_MAX(scale, 0), result);
}

/* Libraries round pow() differently, so it is false unless a whole power needs no rounding. */
CORE_COLD bool
float_exact_power(double base, double exponent, double *result)
{
	double power = 1;

	if (exponent != trunc(exponent) || !(fabs(exponent) <= MAX_EXPONENT))
		return false;
	for (int i = 0; i < (int) fabs(exponent); i++)
	{
		double next = power * base;

		if (fma(power, base, -next) != 0 || (base != 0 && !(fabs(next) > 1e-200)))
			return false;
		power = next;
	}
	*result = exponent < 0 ? 1 / power : power;
	return exponent >= 0 || (fabs(power) < 1e200 && fma(*result, power, -1.0) == 0);
}

#endif /* CORE_SCALAR_FLOATS_H */
