/*
 * decimal_root.h
 *	  Square roots of numerics.
 */
#ifndef CORE_SCALAR_DECIMAL_ROOT_H
#define CORE_SCALAR_DECIMAL_ROOT_H

#include "core/scalar/decimal.h"

typedef struct Product
{
	UWide high;
	uint64_t low;
} Product;

/* Both factors are below 2^96. */
CORE_FN Product
wide_product(UWide a, UWide b)
{
	UWide lowest = (UWide) (uint64_t) a * (uint64_t) b;
	UWide middle = (a >> 64) * (uint64_t) b + (b >> 64) * (uint64_t) a;
	Product product = {((a >> 64) * (b >> 64) << 64) + middle + (lowest >> 64), (uint64_t) lowest};

	return product;
}

/* The root's mantissa is the largest r with (r - 1/2)^2 at most the value's times 10^scale. */
CORE_COLD bool
decimal_root(Value value, Value *result)
{
	Wide unit = 1;

	*result = value;
	if (value.form == DECIMAL_NAN)
		return true;
	if (decimal_mantissa(value) < 0 || !mantissa_raise(&unit, value.form) || !mantissa_fits(unit))
		return false;

	Product most = wide_product(2 * (UWide) decimal_mantissa(value), 2 * (UWide) unit);
	UWide root = 0;

	for (UWide bit = (UWide) 1 << 93; bit != 0; bit >>= 1)
	{
		Product square = wide_product(2 * (root | bit) - 1, 2 * (root | bit) - 1);

		if (square.high < most.high || (square.high == most.high && square.low <= most.low))
			root |= bit;
	}
	*result = value_decimal((Wide) root, value.form);
	return true;
}

/* As sqrt(), which gives about 16 digits, and no fewer decimals than its argument has. */
CORE_FN bool
decimal_sqrt(Value value, Value *result)
{
	uint32_t digit;

	if (value.form != DECIMAL_NAN &&
		!decimal_round(value, CORE_MAX(15 - 2 * leading_digit(value, &digit), (int) value.form),
					   ROUND_HALF_AWAY, &value))
		return false;
	return decimal_root(value, result);
}

#endif /* CORE_SCALAR_DECIMAL_ROOT_H */
