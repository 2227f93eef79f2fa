/*
 * calls.c
 *	  Translating constants, and calls of the functions and operators that the gate lists.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "core/protobuf.h"
#include "functions/protobuf.h"
#include "planner/calls.h"
#include "planner/emit.h"

/* Each element costs a comparison for every row. */
#define MAX_LIST_LENGTH 128

/* The value is NULL unless it is known. "what" names the operand, should it not be constant. */
static ConstantState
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
	return translator->source(translator->source_context, expr, translator->reach, value);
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

/* Applies a function of one or two operands. */
static int
apply(Translator *translator, const GateFunction *function, Oid result_type, int left, int right)
{
	int detail = 0;

	if (translator_failed(translator))
		return NO_NODE;
	if (function->needs & NEEDS_CHARACTERS)
		detail = GetDatabaseEncoding() == PG_UTF8;
	else if (function->op >= EXPR_ADD && function->op <= EXPR_CAST)
		detail = get_typlen(result_type);

	if (function->op == EXPR_LIKE && !emitted_pattern_is_valid(translator, right))
		return REFUSE(translator, "Write a backslash as two.",
					  "the LIKE pattern ends with an escape character");

	int node = emit_binary(translator, function->op, emitted_type(translator, result_type), detail,
						   left, right);

	return function->negated ? emit_not(translator, node) : node;
}

static int
translate_getter(Translator *translator, PbGetter getter, int message, List *args)
{
	ValueType type = pb_getter_type(getter);
	NullableDatum path;
	NullableDatum on_error;
	bool null_on_error = false;

	if (constant_value(translator, lsecond(args), "the protobuf path", &path) == CONSTANT_TRAP ||
		constant_value(translator, lthird(args), "on_error", &on_error) == CONSTANT_TRAP)
		return emit_trap(translator, type);
	if (path.isnull || on_error.isnull)
		return emit_if(translator, emit_is_null(translator, message), emit_null(translator, type),
					   emit_null(translator, type));

	bytea *steps = DatumGetByteaPP(path.value);

	if (!pb_parse_on_error(DatumGetTextPP(on_error.value), &null_on_error))
		return REFUSE(translator, "Use 'error' or 'null'.", "the value of on_error is not valid");
	if (!pb_path_runs((const uint8 *) VARDATA_ANY(steps), VARSIZE_ANY_EXHDR(steps), getter))
		return REFUSE(translator, "Use the getter that fits the field's type.",
					  "the protobuf path is not supported with this getter");

	int steps_node = emit_bytes(translator, PointerGetDatum(steps));

	return emit(translator, (ExprNode){.op = EXPR_PROTOBUF,
									   .type = type,
									   .detail = getter,
									   .args = {message, steps_node, NO_NODE},
									   .number = null_on_error});
}

int
translate_call(Translator *translator, Expr *call, Oid funcid, Oid opno, List *args)
{
	const GateFunction *function =
		gate_function(funcid, opno, exprInputCollation((Node *) call), &translator->refusal);

	if (function == NULL)
		return NO_NODE;

	int left = translate_expr(translator, linitial(args));
	int right = NO_NODE;

	if (function->op == EXPR_PROTOBUF)
		return translate_getter(translator, function->detail, left, args);
	if (function->op == EXPR_LIKE)
	{
		NullableDatum pattern;

		if (constant_value(translator, lsecond(args), "the LIKE pattern", &pattern) ==
			CONSTANT_TRAP)
			return emit_trap(translator, VALUE_INT);
		right = emit_datum(translator, exprType(lsecond(args)), pattern);
	}
	else if (list_length(args) > 1)
		right = translate_expr(translator, lsecond(args));

	if (IsA(call, OpExpr) || IsA(call, FuncExpr))
		return apply(translator, function, exprType((Node *) call), left, right);
	if (function->op != EXPR_EQ)
		return REFUSE(translator, REWRITE_HINT, "operator \"=\" does not test equality");
	if (IsA(call, DistinctExpr))
		return emit_not(translator,
						emit_binary(translator, EXPR_NOT_DISTINCT, VALUE_INT, 0, left, right));
	return emit_if(translator, apply(translator, function, BOOLOID, left, right),
				   emit_null(translator, emitted_type(translator, exprType((Node *) call))), left);
}

/* IN, ANY and ALL become a chain of ORs or ANDs. */
int
translate_list(Translator *translator, ScalarArrayOpExpr *test)
{
	const GateFunction *function =
		gate_function(get_opcode(test->opno), test->opno, test->inputcollid, &translator->refusal);

	if (function == NULL)
		return NO_NODE;

	int left = translate_expr(translator, linitial(test->args));
	NullableDatum list;

	if (constant_value(translator, lsecond(test->args), "the list", &list) == CONSTANT_TRAP)
		return emit_trap(translator, VALUE_INT);

	ArrayType *array = list.isnull ? NULL : DatumGetArrayTypeP(list.value);
	int length = array ? ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) : 0;

	if (length > MAX_LIST_LENGTH)
		return REFUSE(translator, "Join with the list instead.",
					  "the list has more than %d elements", MAX_LIST_LENGTH);
	if (length == 0)
	{
		int result = array ? emit_int(translator, !test->useOr) : emit_null(translator, VALUE_INT);

		/* The left operand may still fail. */
		return emit_if(translator, emit_is_null(translator, left), result, result);
	}

	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	NullableDatum element;
	int chain = NO_NODE;

	while (array_iterate(elements, &element.value, &element.isnull))
	{
		int match = apply(translator, function, BOOLOID, left,
						  emit_datum(translator, ARR_ELEMTYPE(array), element));

		chain = chain == NO_NODE ? match
								 : emit_binary(translator, test->useOr ? EXPR_OR : EXPR_AND,
											   VALUE_INT, 0, chain, match);
	}
	return chain;
}
