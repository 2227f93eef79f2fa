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
	if (type == INT8ARRAYOID)
		return emit_key_words(translator, value);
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
apply_function(Translator *translator, const GateFunction *function, Oid result_type, int left,
			   int right, int third)
{
	int detail = character_detail(function);

	if (translator_failed(translator))
		return NO_NODE;
	if (expr_has(function->op, EXPR_COMPUTES))
		detail = result_type == NUMERICOID ? (int) sizeof(int64) : get_typlen(result_type);

	if (function->op == EXPR_LIKE && !emitted_pattern_is_valid(translator, right))
		return REFUSE(translator, "Write a backslash as two.",
					  "the LIKE pattern ends with an escape character");

	int node = emit(translator, (ExprNode){.op = function->op,
										   .type = emitted_type(translator, result_type),
										   .detail = detail,
										   .args = {left, right, third}});

	check_digits(translator, node);
	if (translator_failed(translator))
		return NO_NODE;
	return function->negated ? emit_not(translator, node) : node;
}

int
translate_call(Translator *translator, Expr *call, Oid funcid, Oid opno, List *args)
{
	const GateFunction *function =
		gate_function(funcid, opno, exprInputCollation((Node *) call), &translator->refusal);

	if (function == NULL)
		return NO_NODE;
	if (function->op == EXPR_DATETIME && (IsA(call, OpExpr) || IsA(call, FuncExpr)))
		return translate_datetime(translator, function, args);

	int first = translate_expr(translator, linitial(args));
	int left = emit_operand(translator, function, first, exprType(linitial(args)));
	int right = NO_NODE;
	bool is_call = IsA(call, OpExpr) || IsA(call, FuncExpr);

	if (!is_call && function->op != EXPR_EQ)
		return REFUSE(translator, REWRITE_HINT, "operator \"=\" does not test equality");
	if (translator_failed(translator))
		return NO_NODE;
	if (function->translate != NULL)
		return function->translate(translator, function, first, args);
	if (function->op == EXPR_LIKE)
	{
		Datum pattern;

		if (!constant_argument(translator, lsecond(args), "the LIKE pattern", VALUE_INT, &left,
							   &pattern))
			return left;
		right = emit_bytes(translator, pattern);
	}
	else if (list_length(args) > 1)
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
