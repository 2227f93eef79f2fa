/*
 * arithmetic.h
 *	  PostgreSQL's arithmetic on integers and floats.
 *
 * Each routine returns false where PostgreSQL would raise an error. "width" is the size in bytes of
 * the SQL result type.
 */
#ifndef CORE_SCALAR_ARITHMETIC_H
#define CORE_SCALAR_ARITHMETIC_H

#include "core/wire/query.h"

CORE_FN bool
int_fits(int64_t i, uint32_t width)
{
	return width == 8 || i == (width == 4 ? (int64_t) (int32_t) i : (int64_t) (int16_t) i);
}

CORE_FN bool
int_multiply(int64_t a, int64_t b, int64_t *result)
{
#ifdef __CUDA_ARCH__
	*result = (int64_t) ((uint64_t) a * (uint64_t) b);
	return __mul64hi(a, b) == *result >> 63;
#else
	return !__builtin_mul_overflow(a, b, result);
#endif
}

/* An operator of one operand ignores b. */
CORE_FN bool
int_arithmetic(ExprOp op, int64_t a, int64_t b, uint32_t width, int64_t *result)
{
	int64_t r;

	if ((op == EXPR_DIVIDE || op == EXPR_MODULO) && b == 0)
		return false;
	if (op == EXPR_NEGATE || (op == EXPR_ABS && a < 0) || (op == EXPR_DIVIDE && b == -1))
	{
		op = EXPR_SUBTRACT;
		b = a;
		a = 0;
	}

	/* The device divides 32-bit numbers several times faster. */
	bool narrow = ((uint64_t) (a | b) >> 32) == 0;

	switch (op)
	{
		case EXPR_ADD:
			r = (int64_t) ((uint64_t) a + (uint64_t) b);
			if (((a ^ r) & (b ^ r)) < 0)
				return false;
			break;
		case EXPR_SUBTRACT:
			r = (int64_t) ((uint64_t) a - (uint64_t) b);
			if (((a ^ b) & (a ^ r)) < 0)
				return false;
			break;
		case EXPR_MULTIPLY:
			if (!int_multiply(a, b, &r))
				return false;
			break;
		case EXPR_DIVIDE:
			r = narrow ? (int64_t) ((uint32_t) a / (uint32_t) b) : a / b;
			break;
		case EXPR_MODULO:
			r = narrow ? (int64_t) ((uint32_t) a % (uint32_t) b) : b == -1 ? 0 : a % b;
			break;
		default:
			r = a;
			break;
	}
	*result = r;
	return int_fits(r, width);
}

/* A double holds any float4 result closely enough that rounding it again does no harm. */
CORE_FN double
float_round(double f, uint32_t width)
{
	return width == 4 ? (double) (float) f : f;
}

CORE_FN bool
float_arithmetic(ExprOp op, double a, double b, uint32_t width, double *result)
{
	double r;

	switch (op)
	{
		case EXPR_ADD:
		case EXPR_SUBTRACT:
			*result = r = float_round(op == EXPR_ADD ? a + b : a - b, width);
			return !isinf(r) || isinf(a) || isinf(b);
		case EXPR_MULTIPLY:
			*result = r = float_round(a * b, width);
			return (!isinf(r) || isinf(a) || isinf(b)) && (r != 0 || a == 0 || b == 0);
		case EXPR_DIVIDE:
			if (b == 0 && a == a)
				return false;
			*result = r = float_round(a / b, width);
			return (!isinf(r) || isinf(a)) && (r != 0 || a == 0 || isinf(b));
		case EXPR_NEGATE:
			*result = -a;
			return true;
		case EXPR_ABS:
			*result = fabs(a);
			return true;
		default:
			*result = r = float_round(a, width);
			return (!isinf(r) || isinf(a)) && (r != 0 || a == 0);
	}
}

CORE_FN double
int_to_float(int64_t i, uint32_t width)
{
	return width == 4 ? (double) (float) i : (double) i;
}

CORE_FN bool
float_to_int(double f, uint32_t width, int64_t *result)
{
	f = rint(f);
	if (!(f >= -0x1p63 && f < 0x1p63))
		return false;
	*result = (int64_t) f;
	return int_fits(*result, width);
}

#endif /* CORE_SCALAR_ARITHMETIC_H */
