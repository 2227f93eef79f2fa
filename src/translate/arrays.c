/*
 * arrays.c
 *	  Translating what is done with arrays.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "core/scalar/list.h"
#include "translate/arrays.h"
#include "translate/emit.h"
#include "translate/json.h"

static Oid
element_type(const void *array)
{
	return get_base_element_type(exprType(array));
}

/* The engine's type of the elements. */
static ValueType
gate_list(Translator *translator, const void *array)
{
	if (type_is_list(exprType(array)))
		return cached_type(element_type(array))->value_type;
	(void) REFUSE(translator, REWRITE_HINT, "the elements of type %s cannot be read",
				  format_type_be(exprType(array)));
	return VALUE_INT;
}

/* A search compares elements as they are, so they must need no trimming or other care. */
static ValueType
gate_search(Translator *translator, const void *array, Oid collation)
{
	ValueType type = gate_list(translator, array);
	Oid element = translator_failed(translator) ? InvalidOid : base_type(element_type(array));

	if (element == BPCHAROID || element == INTERVALOID)
		(void) REFUSE(translator, "Unnest the array.", "an array of type %s cannot be searched",
					  format_type_be(exprType(array)));
	if (!translator_failed(translator))
		gate_comparing(element, collation, COMPARES_EQUALITY, &translator->refusal);
	return type;
}

int
emit_plain_list(Translator *translator, int list)
{
	if (translator_failed(translator) || expr_gives_elements(translator_node(translator, list)->op))
		return list;
	return emit_unary(translator, EXPR_LIST_CHECK, VALUE_STRING, 0, list);
}

int
translate_array(Translator *translator, ArrayExpr *array)
{
	static const char null = LIST_NULL;
	ValueType type = gate_list(translator, array);
	int list = NO_NODE;
	ListCell *cell;

	if (array->multidims)
		return REFUSE(translator, REWRITE_HINT, "an array of several dimensions cannot be built");
	foreach (cell, array->elements)
	{
		int element = emit_unary(translator, EXPR_LIST_OF, VALUE_STRING, type,
								 translate_expr(translator, lfirst(cell)));

		element = emit_binary(translator, EXPR_COALESCE, VALUE_STRING, 0, element,
							  emit_string(translator, &null, 1));
		list = list != NO_NODE
				   ? emit_binary(translator, EXPR_CONCAT, VALUE_STRING, 0, list, element)
				   : element;
	}
	return list;
}

/* A raw list names the type of its elements. */
int
translate_array_cast(Translator *translator, ArrayCoerceExpr *cast)
{
	Oid source = exprType((Node *) cast->arg);

	if (!IsA(without_relabeling(cast->elemexpr), CaseTestExpr) || !type_is_list(source) ||
		!type_is_list(cast->resulttype) ||
		cached_type(element_type(cast))->conversion !=
			cached_type(element_type(cast->arg))->conversion ||
		gate_list(translator, cast) != gate_list(translator, cast->arg))
		return refuse_cast(translator, source, cast->resulttype);
	return emit_plain_list(translator, translate_expr(translator, cast->arg));
}

int
translate_subscript(Translator *translator, SubscriptingRef *subscript)
{
	if (list_length(subscript->refupperindexpr) != 1 || subscript->reflowerindexpr != NIL ||
		subscript->refassgnexpr != NULL)
		return REFUSE(translator, "Use one subscript.",
					  "slices and several subscripts of an array are not supported");

	ValueType type = gate_list(translator, subscript->refexpr);
	int list = translate_expr(translator, subscript->refexpr);

	return emit_binary(translator, EXPR_SUBSCRIPT, type, type, list,
					   translate_guarded(translator, linitial(subscript->refupperindexpr)));
}

static int
emit_length(Translator *translator, int list, ValueType type)
{
	return emit_unary(translator, EXPR_LIST_LENGTH, VALUE_INT, type, list);
}

int
translate_membership(Translator *translator, const GateFunction *comparison,
					 ScalarArrayOpExpr *test)
{
	if (comparison->op != (test->useOr ? EXPR_EQ : EXPR_NE) || comparison->mixes_datetimes)
		return REFUSE(translator, "Unnest the array, or use = ANY or <> ALL.",
					  "the list differs from row to row");

	ValueType type = gate_search(translator, lsecond(test->args), test->inputcollid);
	int sought = translate_expr(translator, linitial(test->args));
	int list = translate_expr(translator, lsecond(test->args));
	int found = emit_binary(translator, EXPR_LIST_CONTAINS, VALUE_INT, type, list, sought);

	/* Not even a NULL may be in an empty array. */
	if (found != NO_NODE && translator_node(translator, sought)->op != EXPR_CONST)
	{
		int zero = emit_int(translator, 0);
		int is_empty = emit_test(translator, EXPR_EQ, emit_length(translator, list, type), zero);

		found = emit_test(translator, EXPR_COALESCE, found,
						  emit_if(translator, is_empty, zero, emit_null(translator, VALUE_INT)));
	}
	return test->useOr ? found : emit_not(translator, found);
}

int
translate_cardinality(Translator *translator, const SqlCall *call)
{
	ValueType type = gate_list(translator, linitial(call->args));

	return emit_length(translator, translate_operand(translator, call, 0), type);
}

/* An empty array has no dimension. */
int
translate_array_length(Translator *translator, const SqlCall *call)
{
	int length = translate_cardinality(translator, call);
	int none = emit_null(translator, VALUE_INT);
	Datum dimension;

	if (!constant_argument(translator, lsecond(call->args), "the dimension", VALUE_INT, &length,
						   &dimension))
		return length;
	if (DatumGetInt32(dimension) != 1)
		return emit_after(translator, length, none);
	return emit_if(translator, emit_test(translator, EXPR_GT, length, emit_int(translator, 0)),
				   length, none);
}

int
translate_containment(Translator *translator, const SqlCall *call)
{
	ValueType type = gate_search(translator, linitial(call->args), call->collation);
	int first = translate_operand(translator, call, 0);
	int second = translate_operand(translator, call, 1);
	bool swaps = call->function->detail == SECOND_CONTAINS;

	return emit(translator,
				(ExprNode){.op = EXPR_LIST_COVERS,
						   .type = VALUE_INT,
						   .detail = type,
						   .args = {swaps ? second : first, swaps ? first : second, NO_NODE},
						   .number = call->function->detail == ARRAYS_OVERLAP});
}

bool
is_unnest_call(const Expr *expr)
{
	Oid function = IsA(expr, FuncExpr) ? ((const FuncExpr *) expr)->funcid : InvalidOid;

	return function == F_UNNEST_ANYARRAY || function == F_JSONB_ARRAY_ELEMENTS ||
		   function == F_JSONB_ARRAY_ELEMENTS_TEXT;
}

/* COALESCE(array, '{}') has the array's elements. */
static Expr *
without_empty_default(Expr *array)
{
	List *choices = IsA(array, CoalesceExpr) ? ((CoalesceExpr *) array)->args : NIL;
	const Const *last = list_length(choices) == 2 ? lsecond(choices) : NULL;

	if (last != NULL && IsA(last, Const) && !last->constisnull &&
		ARR_NDIM(DatumGetArrayTypeP(last->constvalue)) == 0)
		return linitial(choices);
	return array;
}

int
translate_unnest(Translator *translator, Expr *expr)
{
	const FuncExpr *call = (FuncExpr *) expr;

	if (!is_unnest_call(expr))
		return REFUSE(translator, "Move it to an outer query, above the grouping.",
					  "no set-returning function but unnest and jsonb_array_elements is supported");
	if (call->funcid != F_UNNEST_ANYARRAY)
		return translate_json_elements(translator, call);
	if (type_is_rowtype(call->funcresulttype))
		return REFUSE(translator, NULL, "an array of rows cannot be unnested");

	Expr *array = without_empty_default(linitial(call->args));
	ValueType type = gate_list(translator, array);
	int list = translate_expr(translator, array);

	if (list == NO_NODE || translator_node(translator, list)->op == EXPR_PROTOBUF_LIST)
		return list;
	return emit_unary(translator, EXPR_LIST_ELEMENTS, VALUE_STRING, type, list);
}
