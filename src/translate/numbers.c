/*
 * numbers.c
 *	  Translating the rounding of numbers, and powers.
 */
#include "postgres.h"

#include "core/base/atomic.h"
#include "core/scalar/decimal.h"
#include "translate/calls.h"
#include "translate/emit.h"

/* Every double from here on is whole. */
#define WHOLE_FLOATS 0x1p52

/* No mantissa has more digits. */
#define MAX_DIGITS 29

static int
emit_round(Translator *translator, int number, int scale, Rounding rounding)
{
	if (scale > DECIMAL_MAX_SCALE || scale < -DECIMAL_MAX_SCALE)
		return REFUSE(translator, "Use a smaller scale.", "the scale is not between -%d and %d",
					  DECIMAL_MAX_SCALE, DECIMAL_MAX_SCALE);
	return emit_binary(translator, EXPR_ROUND, VALUE_NUMERIC, rounding, number,
					   emit_int(translator, scale));
}

/* The nearest integer, less or plus one if that is on the wrong side. */
static int
emit_directed(Translator *translator, int number, int nearest, Rounding rounding)
{
	int overshot = emit_test(translator, rounding == ROUND_DOWN ? EXPR_GT : EXPR_LT,
							 emit_cast(translator, VALUE_FLOAT, nearest), number);

	return emit_arithmetic(translator, rounding == ROUND_DOWN ? EXPR_SUBTRACT : EXPR_ADD, nearest,
						   overshot);
}

int
emit_floor(Translator *translator, int number)
{
	return emit_directed(translator, number, emit_cast(translator, VALUE_INT, number), ROUND_DOWN);
}

/* By way of an integer. That cast, like round() of a float, takes a half to the even side. */
static int
emit_float_round(Translator *translator, int number, Rounding rounding)
{
	int zero = emit_float(translator, 0);
	int whole = emit_cast(translator, VALUE_INT, number);

	if (rounding == ROUND_TOWARD_ZERO)
		whole = emit_if(translator, emit_test(translator, EXPR_LT, number, zero),
						emit_directed(translator, number, whole, ROUND_UP),
						emit_directed(translator, number, whole, ROUND_DOWN));
	else if (rounding != ROUND_HALF_AWAY)
		whole = emit_directed(translator, number, whole, rounding);

	/* A zero keeps the sign of the number. */
	int rounded =
		emit_if(translator, emit_test(translator, EXPR_EQ, whole, emit_int(translator, 0)),
				emit_arithmetic(translator, EXPR_MULTIPLY, number, zero),
				emit_cast(translator, VALUE_FLOAT, whole));
	int size = emit_arithmetic(translator, EXPR_ABS, number, NO_NODE);

	return emit_if(translator,
				   emit_test(translator, EXPR_LT, size, emit_float(translator, WHOLE_FLOATS)),
				   rounded, number);
}

int
translate_round(Translator *translator, const SqlCall *call)
{
	int number = translate_operand(translator, call, 0);
	Datum scale = Int32GetDatum(0);

	if (emitted_node_type(translator, number) == VALUE_FLOAT)
		return emit_float_round(translator, number, call->function->detail);
	if (list_length(call->args) > 1 &&
		!constant_argument(translator, lsecond(call->args), "the scale", VALUE_NUMERIC, &number,
						   &scale))
		return number;
	return emit_round(translator, number, DatumGetInt32(scale), call->function->detail);
}

/* The cast to numeric(p, s), whose typmod holds p above an 11-bit s with a sign. */
int
translate_numeric_typmod(Translator *translator, const SqlCall *call)
{
	int number = translate_operand(translator, call, 0);
	Datum typmod;

	if (!constant_argument(translator, lsecond(call->args), "the precision", VALUE_NUMERIC, &number,
						   &typmod) ||
		DatumGetInt32(typmod) < VARHDRSZ)
		return number;

	int bits = DatumGetInt32(typmod) - VARHDRSZ;
	int scale = ((bits & 0x7FF) ^ 0x400) - 0x400;
	int whole_digits = (bits >> 16) - scale;
	int rounded = emit_round(translator, number, scale, ROUND_HALF_AWAY);
	Wide limit = 1;

	if (whole_digits >= MAX_DIGITS)
		return rounded;
	for (int i = 0; i < whole_digits; i++)
		limit *= 10;

	int size = emit_arithmetic(translator, EXPR_ABS, rounded, NO_NODE);
	int large = emit_test(translator, EXPR_GE, size,
						  emit_decimal(translator, value_decimal(limit, Max(-whole_digits, 0))));
	int is_number = emit_test(translator, EXPR_NE, number,
							  emit_decimal(translator, value_decimal(0, DECIMAL_NAN)));

	return emit_if(translator, emit_test(translator, EXPR_AND, large, is_number),
				   emit_failure(translator, VALUE_NUMERIC), rounded);
}

/* The detail is the count of digits that the cast to numeric keeps. */
int
translate_float_digits(Translator *translator, const SqlCall *call)
{
	return emit_unary(translator, EXPR_FLOAT_DIGITS, VALUE_NUMERIC, call->function->detail,
					  translate_operand(translator, call, 0));
}

static bool
is_whole_float(const Translator *translator, int position)
{
	const ExprNode *node = translator_node(translator, position);

	if (node->op == EXPR_CONST)
		return bits_to_double(node->number) == trunc(bits_to_double(node->number));
	return node->op == EXPR_NULL ||
		   (node->op == EXPR_CAST && emitted_node_type(translator, node->args[0]) == VALUE_INT);
}

/* A power that needs rounding is a row error, and that of nearly any fraction does. */
int
translate_power(Translator *translator, const SqlCall *call)
{
	int base = translate_operand(translator, call, 0);
	int exponent = translate_operand(translator, call, 1);

	if (!translator_failed(translator) &&
		!(is_whole_float(translator, base) && is_whole_float(translator, exponent)))
		return REFUSE(translator, "Multiply instead, or use sqrt.",
					  "a power's base and exponent are not both integers");
	return emit_binary(translator, EXPR_POWER, VALUE_FLOAT, 0, base, exponent);
}

/* Whether the value comes from a numeric division, unrounded, and so has 16 digits or more. */
static bool
is_quotient(const Translator *translator, int position)
{
	if (emitted_node_type(translator, position) != VALUE_NUMERIC)
		return false;

	const ExprNode *node = translator_node(translator, position);

	return node->op == EXPR_DIVIDE ||
		   (node->op != EXPR_ROUND &&
			(is_quotient(translator, node->args[0]) || is_quotient(translator, node->args[1]) ||
			 is_quotient(translator, node->args[2])));
}

void
check_digits(Translator *translator, int node)
{
	if (translator_failed(translator))
		return;

	const ExprNode *result = translator_node(translator, node);

	if (result->op == EXPR_MULTIPLY && is_quotient(translator, result->args[0]) &&
		is_quotient(translator, result->args[1]))
		(void) REFUSE(translator, "Round the quotient or the average first.",
					  "a numeric quotient has too many digits for this operation");
}
