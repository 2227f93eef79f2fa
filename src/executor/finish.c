/*
 * finish.c
 *	  The last steps of exact aggregates, which may need more digits than the engine has.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "executor/finish.h"

/* More than the digits before the point in the root of any variance, and two for the half. */
#define ROOT_GUARD_DIGITS 20

static Numeric
multiply(Numeric a, Numeric b)
{
	return numeric_mul_opt_error(a, b, NULL);
}

Numeric
finish_sum(LongSum sum)
{
	Numeric rest = value_to_numeric(sum.rest);

	if (sum.carry == 0)
		return rest;

	Numeric unit = value_to_numeric(value_decimal(DECIMAL_CARRY, sum.rest.form));

	return numeric_add_opt_error(multiply(wide_to_numeric(sum.carry), unit), rest, NULL);
}

Numeric
finish_average(LongSum sum, int64 count)
{
	Value quotient;

	if (sum.carry == 0 &&
		decimal_arithmetic(EXPR_DIVIDE, sum.rest, value_decimal(count, 0), &quotient))
		return value_to_numeric(quotient);
	return numeric_div_opt_error(finish_sum(sum), wide_to_numeric(count), NULL);
}

Numeric
finish_variance(LongSum sum, LongSum squares, int64 count, bool sample)
{
	Numeric total = finish_sum(sum);

	if (sample && count == 1)
		return NULL;
	if (sum.rest.form == DECIMAL_NAN)
		return total;

	Numeric zero = wide_to_numeric(0);
	Numeric spread = numeric_sub_opt_error(multiply(wide_to_numeric(count), finish_sum(squares)),
										   multiply(total, total), NULL);

	if (DatumGetBool(
			DirectFunctionCall2(numeric_eq, NumericGetDatum(spread), NumericGetDatum(zero))))
		return zero;
	return numeric_div_opt_error(spread, wide_to_numeric((int128) count * (count - sample)), NULL);
}

/*
 * sqrt() chooses its own scale, no less than its argument's, and rounding its result again could go
 * wrong. But the root of a number of s decimals differs from a halfway point within 2s decimals and
 * the guard digits, so with that many it cannot.
 */
Numeric
finish_root(Numeric variance)
{
	if (numeric_is_nan(variance))
		return variance;

	Datum scale = DirectFunctionCall1(numeric_scale, NumericGetDatum(variance));
	Datum padded = DirectFunctionCall2(numeric_round, NumericGetDatum(variance),
									   Int32GetDatum(2 * DatumGetInt32(scale) + ROOT_GUARD_DIGITS));

	return DatumGetNumeric(
		DirectFunctionCall2(numeric_round, DirectFunctionCall1(numeric_sqrt, padded), scale));
}
