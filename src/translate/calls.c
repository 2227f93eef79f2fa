/*
 * calls.c
 *	  Translating constants, and calls of the functions and operators that the gate lists.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "translate/calls.h"
#include "translate/comparisons.h"
#include "translate/datetime/datetime.h"
#include "translate/emit.h"

ConstantState
constant_value(Translator *translator, Expr *expr, const char *what, NullableDatum *value)
{
	*value = (NullableDatum){.isnull = true};
	if (IsA(expr, Const))
	{
		*value = (NullableDatum){((Const *) expr)->constvalue, ((Const *) expr)->constisnull};
		return CONSTANT_KNOWN;
	}
	if (!is_scan_constant(expr))
		(void) REFUSE(translator, "Use a constant or a parameter.", "%s differs from row to row",
					  what);
	if (translator->source == NULL || translator_failed(translator))
		return CONSTANT_UNKNOWN;
	return translator->source(translator, expr, value);
}

int
translate_constant(Translator *translator, Expr *expr)
{
	Oid type = exprType((Node *) expr);
	NullableDatum value;

	if (constant_value(translator, expr, "a constant", &value) == CONSTANT_TRAP)
		return emit_trap(translator, emitted_type(translator, type));
	return emit_datum(translator, type, value);
}

bool
constant_argument(Translator *translator, Expr *expr, const char *what, ValueType type,
				  int *operand, Datum *value)
{
	NullableDatum constant;

	if (constant_value(translator, expr, what, &constant) == CONSTANT_TRAP)
		*operand = emit_trap(translator, type);
	else if (constant.isnull)
		*operand = emit_after(translator, *operand, emit_null(translator, type));
	*value = constant.value;
	return !constant.isnull;
}

int
refuse_cast(Translator *translator, Oid source, Oid target)
{
	return REFUSE(translator, REWRITE_HINT, "the cast from %s to %s is not supported",
				  format_type_be(source), format_type_be(target));
}

int
character_detail(const GateFunction *function)
{
	return (function->needs & NEEDS_CHARACTERS) && GetDatabaseEncoding() == PG_UTF8;
}

int
translate_operand(Translator *translator, const SqlCall *call, int position)
{
	return translate_expr(translator, list_nth(call->args, position));
}

/* A pattern may be tried at each place in a string, and a row cannot be cancelled. */
#define MAX_LIKE_BYTES 256

int
emit_like(Translator *translator, const GateFunction *function, int string, int pattern)
{
	if (!translator_failed(translator) && !emitted_pattern_is_valid(translator, pattern))
		return REFUSE(translator, "Write a backslash as two.",
					  "the LIKE pattern ends with an escape character");
	if (!translator_failed(translator) &&
		translator_node(translator, pattern)->length > MAX_LIKE_BYTES)
		return REFUSE(translator, "Use strpos or starts_with, if that keeps the meaning.",
					  "the LIKE pattern has over %d bytes", MAX_LIKE_BYTES);

	int node =
		emit_binary(translator, EXPR_LIKE, VALUE_INT, character_detail(function), string, pattern);

	return function->negated ? emit_not(translator, node) : node;
}

int
translate_like(Translator *translator, const SqlCall *call)
{
	int string = translate_operand(translator, call, 0);
	Datum pattern;

	if (!constant_argument(translator, lsecond(call->args), "the LIKE pattern", VALUE_INT, &string,
						   &pattern))
		return string;
	return emit_like(translator, call->function, string, emit_bytes(translator, pattern));
}

/* Applies a function that is one operation. */
static int
apply_function(Translator *translator, const GateFunction *function, Oid result_type, int left,
			   int right, int third)
{
	int detail = character_detail(function);

	if (translator_failed(translator))
		return NO_NODE;
	if (expr_has(function->op, EXPR_COMPUTES))
		detail = result_type == NUMERICOID ? (int) sizeof(int64) : get_typlen(result_type);

	int node = emit(translator, (ExprNode){.op = function->op,
										   .type = emitted_type(translator, result_type),
										   .detail = detail,
										   .args = {left, right, third}});

	check_digits(translator, node);
	return translator_failed(translator) ? NO_NODE : node;
}

int
translate_call(Translator *translator, Expr *call, Oid funcid, Oid opno, List *args)
{
	Oid collation = exprInputCollation((Node *) call);
	const GateFunction *function =
		gate_function(funcid, opno, args != NIL ? exprType(linitial(args)) : InvalidOid, collation,
					  &translator->refusal);
	bool is_call = IsA(call, OpExpr) || IsA(call, FuncExpr);

	if (function == NULL)
		return NO_NODE;
	if (!is_call && function->op != EXPR_EQ)
		return REFUSE(translator, REWRITE_HINT,
					  "NULLIF and IS DISTINCT FROM are not supported with this operator");
	if (IsA(call, FuncExpr) && ((FuncExpr *) call)->funcvariadic &&
		function->translate == translate_concat)
		return REFUSE(translator, "List the arguments.",
					  "concat of a VARIADIC array is not supported");
	if (function->translate != NULL)
		return function->translate(translator,
								   &(SqlCall){function, args, collation, exprType((Node *) call)});
	if (args == NIL)
		elog(ERROR, "function %u has an operator of the engine but no operand", funcid);

	int first = translate_expr(translator, linitial(args));
	int left = emit_operand(translator, function, first, exprType(linitial(args)));
	int right = NO_NODE;

	if (list_length(args) > 1)
		right = emit_operand(translator, function, translate_expr(translator, lsecond(args)),
							 exprType(lsecond(args)));
	if (function->mixes_datetimes)
		unify_datetimes(translator, function, &left, &right);

	if (is_call)
		return apply_function(translator, function, exprType((Node *) call), left, right,
							  list_length(args) > 2 ? translate_expr(translator, lthird(args))
													: NO_NODE);
	if (IsA(call, DistinctExpr))
		return emit_not(translator, emit_test(translator, EXPR_NOT_DISTINCT, left, right));
	return emit_if(translator, emit_test(translator, EXPR_EQ, left, right),
				   emit_null(translator, emitted_node_type(translator, first)), first);
}
