/*
 * strings.c
 *	  Translating lengths and parts of strings.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "core/json/json_values.h"
#include "core/protobuf/pb_framing.h"
#include "translate/calls.h"
#include "translate/comparisons.h"
#include "translate/emit.h"

static bool
is_integer_constant(const Translator *translator, int node, int64 *value)
{
	if (translator_failed(translator) || translator_node(translator, node)->op != EXPR_CONST)
		return false;
	*value = translator_node(translator, node)->number;
	return true;
}

/* Of two values that are far from the ends of a bigint. */
static int
emit_sum(Translator *translator, int left, int right)
{
	int64 a;
	int64 b;

	if (is_integer_constant(translator, left, &a) && is_integer_constant(translator, right, &b))
		return emit_int(translator, a + b);
	return emit_arithmetic(translator, EXPR_ADD, left, right);
}

static bool
may_be_digits(const Translator *translator, int string)
{
	const ExprNode *node = translator_node(translator, string);

	check_stack_depth();
	switch (node->op)
	{
		case EXPR_CAST:
			return true;
		case EXPR_UNFRAME:
			return pb_mode_part(node->detail) == PB_PART_INDEX;
		case EXPR_JSON_GET:
			return node->detail == JSON_AS_TEXT;
		case EXPR_CHANGE_CASE:
		case EXPR_REVERSE:
		case EXPR_TRIM:
			return may_be_digits(translator, node->args[0]);
		case EXPR_COALESCE:
			return may_be_digits(translator, node->args[0]) ||
				   may_be_digits(translator, node->args[1]);
		case EXPR_IF:
			return may_be_digits(translator, node->args[1]) ||
				   may_be_digits(translator, node->args[2]);
		default:
			return false;
	}
}

int
with_bytes(Translator *translator, int string)
{
	if (translator_failed(translator) || !may_be_digits(translator, string))
		return string;
	return emit_binary(translator, EXPR_CONCAT, VALUE_STRING, 0, string,
					   emit_string(translator, "", 0));
}

/* EXPR_SKIP or EXPR_TAKE. */
static int
emit_part(Translator *translator, const GateFunction *function, ExprOp op, int string, int count)
{
	return emit_binary(translator, op, VALUE_STRING, character_detail(function),
					   with_bytes(translator, string), count);
}

static int
emit_length(Translator *translator, const GateFunction *function, int string)
{
	return emit_unary(translator, EXPR_LENGTH, VALUE_INT, character_detail(function), string);
}

/* The length of a char(n) leaves out the padding, as its comparisons do. */
int
translate_length(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);

	return emit_length(translator, call->function,
					   emit_comparable(translator, string, exprType(linitial(call->args)), false));
}

/* A start before the first character uses up some of the length. */
int
translate_substring(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	int start = translate_expr(translator, lsecond(call->args));
	int before = emit_sum(translator, start, emit_int(translator, -1));
	int64 known;

	if (list_length(call->args) > 2)
	{
		int length = translate_expr(translator, lthird(call->args));

		if (!is_integer_constant(translator, length, &known) || known < 0)
			length =
				emit_if(translator, emit_test(translator, EXPR_LT, length, emit_int(translator, 0)),
						emit_failure(translator, VALUE_INT), length);
		string = emit_part(translator, call->function, EXPR_TAKE, string,
						   emit_sum(translator, before, length));
	}
	if (is_integer_constant(translator, before, &known) && known <= 0)
		return string;
	return emit_part(translator, call->function, EXPR_SKIP, string, before);
}

/* One of two translations, by the sign of a count. */
static int
emit_by_sign(Translator *translator, int count, int if_negative, int otherwise)
{
	int64 known;

	if (is_integer_constant(translator, count, &known))
		return known < 0 ? if_negative : otherwise;
	return emit_if(translator, emit_test(translator, EXPR_LT, count, emit_int(translator, 0)),
				   if_negative, otherwise);
}

/* A negative count is of the characters to leave out, here and in right(). */
int
translate_left(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	int count = translate_expr(translator, lsecond(call->args));
	int rest = emit_sum(translator, emit_length(translator, call->function, string), count);

	return emit_part(translator, call->function, EXPR_TAKE, string,
					 emit_by_sign(translator, count, rest, count));
}

int
translate_right(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	int count = translate_expr(translator, lsecond(call->args));
	int rest = emit_arithmetic(translator, EXPR_SUBTRACT,
							   emit_length(translator, call->function, string), count);

	/* PostgreSQL's negation of the least integer wraps around. Here it is a row error. */
	int negated = emit_unary(translator, EXPR_NEGATE, VALUE_INT, sizeof(int32), count);

	return emit_part(translator, call->function, EXPR_SKIP, string,
					 emit_by_sign(translator, count, negated, rest));
}

int
translate_split_part(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	int delimiter = translate_expr(translator, lsecond(call->args));
	int operands = emit_after(translator, delimiter, string);
	Datum field;

	if (!constant_argument(translator, lthird(call->args), "the field's position", VALUE_STRING,
						   &operands, &field))
		return operands;
	if (DatumGetInt32(field) == 0)
		return emit_failure(translator, VALUE_STRING);
	return emit(translator, (ExprNode){.op = EXPR_SPLIT_PART,
									   .type = VALUE_STRING,
									   .args = {with_bytes(translator, string), delimiter, NO_NODE},
									   .number = DatumGetInt32(field)});
}

int
translate_varchar_typmod(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	Datum typmod;
	Datum is_explicit;

	if (!constant_argument(translator, lsecond(call->args), "the length", VALUE_STRING, &string,
						   &typmod) ||
		!constant_argument(translator, lthird(call->args), "the kind of cast", VALUE_STRING,
						   &string, &is_explicit) ||
		DatumGetInt32(typmod) < VARHDRSZ)
		return string;
	if (!DatumGetBool(is_explicit))
		return REFUSE(translator, "Write the cast out.",
					  "an implicit cast to a limited length is not supported");
	return emit_part(translator, call->function, EXPR_TAKE, string,
					 emit_int(translator, DatumGetInt32(typmod) - VARHDRSZ));
}

/* The detail says which ends. */
int
translate_strip(Translator *translator, const SqlCall *call)
{
	int string = with_bytes(translator, translate_operand(translator, call, 0));
	int characters = list_length(call->args) > 1 ? translate_operand(translator, call, 1)
												 : emit_string(translator, " ", 1);

	return emit(translator, (ExprNode){.op = EXPR_STRIP,
									   .type = VALUE_STRING,
									   .detail = character_detail(call->function),
									   .args = {string, characters, NO_NODE},
									   .number = call->function->detail});
}
