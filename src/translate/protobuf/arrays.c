/*
 * arrays.c
 *	  Translating the arrays that protobuf getters return, and what is done with them.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "cache/registry/columns.h"
#include "common/compat.h"
#include "core/scalar/list.h"
#include "translate/calls.h"
#include "translate/emit.h"
#include "translate/protobuf/arrays.h"

/* Each costs a reading of the list. */
#define MAX_SOUGHT 128

static bool
is_array_getter(Node *node)
{
	if (!IsA(node, FuncExpr) || ((FuncExpr *) node)->funcid < FirstNormalObjectId ||
		!type_is_array(((FuncExpr *) node)->funcresulttype))
		return false;

	const GateFunction *function = supported_function(((FuncExpr *) node)->funcid);

	return function != NULL && function->op == EXPR_PROTOBUF_LIST;
}

bool
contains_array_getter(Node *node, void *context)
{
	return node != NULL &&
		   (is_array_getter(node) || expression_tree_walker(node, contains_array_getter, context));
}

static bool
has_list_operand(Node *node, void *context)
{
	if (node != NULL && (IsA(node, List) || IsA(node, CaseWhen)))
		return expression_tree_walker(node, has_list_operand, context);
	return node != NULL && is_list((Expr *) node);
}

bool
is_list(Expr *expr)
{
	check_stack_depth();
	if (IsA(expr, RelabelType))
		return ((RelabelType *) expr)->resulttype ==
				   exprType((Node *) ((RelabelType *) expr)->arg) &&
			   is_list(((RelabelType *) expr)->arg);
	if (IsA(expr, CoalesceExpr))
		return has_list_operand((Node *) ((CoalesceExpr *) expr)->args, NULL);
	return is_array_getter((Node *) expr) && !is_scan_constant(expr);
}

static Oid
element_type(Expr *array)
{
	return get_base_element_type(exprType((Node *) array));
}

static bool
gate_elements(Translator *translator, Oid type, int needs, Oid collation)
{
	return !type_is_collatable(type) || gate_strings(needs, collation, &translator->refusal);
}

static Value
element_value(const Translator *translator, int node)
{
	const ExprNode *constant = translator_node(translator, node);

	if (constant->op == EXPR_NULL)
		return value_null();
	if (constant->type == VALUE_STRING)
		return value_string((const uint8 *) translator->query.constants.data + constant->number,
							constant->length);
	return (Value){.i = constant->number, .length = constant->length, .form = constant->detail};
}

static int
emit_constant_list(Translator *translator, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	bool fits = ARR_NDIM(array) == 0 || (ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1);
	NullableDatum element;
	StringInfoData list;

	initStringInfo(&list);
	while (fits && array_iterate(elements, &element.value, &element.isnull))
	{
		int node = emit_datum(translator, ARR_ELEMTYPE(array), element);

		if (node == NO_NODE)
			return NO_NODE;

		Value value = element_value(translator, node);
		ValueType type = emitted_node_type(translator, node);

		fits = value.form == 0;
		enlargeStringInfo(&list, (int) list_put(NULL, value, type));
		list.len += (int) list_put((uint8 *) list.data + list.len, value, type);
	}
	if (!fits)
		return REFUSE(translator, REWRITE_HINT,
					  "an array that a protobuf getter could not return is not supported");
	return emit_string(translator, list.data, list.len);
}

static int
refuse_array(Translator *translator)
{
	return REFUSE(translator, "Unnest the array, or use = ANY, @>, && or cardinality.",
				  "this use of an array getter is not supported");
}

/* An array that stands beside a list. */
static int
translate_as_list(Translator *translator, Expr *expr)
{
	NullableDatum value;

	if (is_list(expr))
		return translate_expr(translator, expr);
	if (!is_scan_constant(expr))
		return refuse_array(translator);
	if (constant_value(translator, expr, "the array", &value) == CONSTANT_TRAP)
		return emit_trap(translator, VALUE_STRING);
	if (value.isnull)
		return emit_null(translator, VALUE_STRING);
	return emit_constant_list(translator, DatumGetArrayTypeP(value.value));
}

int
translate_array_getter(Translator *translator, Expr *expr, const char *use)
{
	int list = is_list(expr) ? translate_expr(translator, expr) : NO_NODE;

	if (list == NO_NODE || translator_node(translator, list)->op != EXPR_PROTOBUF_LIST)
		return REFUSE(translator, "Apply it to a protobuf array getter itself.",
					  "%s of this array is not supported", use);
	return list;
}

static int
translate_coalesce(Translator *translator, List *arrays)
{
	int chain = translate_as_list(translator, linitial(arrays));
	Reach reach = translator->reach;
	ListCell *cell;

	translator->reach = REACH_SOME_ROWS;
	for_each_from (cell, arrays, 1)
		chain = emit_binary(translator, EXPR_COALESCE, VALUE_STRING, 0, chain,
							translate_as_list(translator, lfirst(cell)));
	translator->reach = reach;
	return chain;
}

static int
emit_length(Translator *translator, int list)
{
	return emit_unary(translator, EXPR_LIST_LENGTH, VALUE_INT, 0, list);
}

/* An empty array has no dimension. */
static int
translate_array_length(Translator *translator, List *args)
{
	int length =
		emit_length(translator, translate_array_getter(translator, linitial(args), "the length"));
	int none = emit_null(translator, VALUE_INT);
	Datum dimension;

	if (!constant_argument(translator, lsecond(args), "the dimension", VALUE_INT, &length,
						   &dimension))
		return length;
	if (DatumGetInt32(dimension) != 1)
		return emit_after(translator, length, none);
	return emit_if(translator, emit_test(translator, EXPR_GT, length, emit_int(translator, 0)),
				   length, none);
}

/* = ANY and <> ALL. */
static int
translate_membership(Translator *translator, ScalarArrayOpExpr *test)
{
	const GateFunction *function =
		gate_function(get_opcode(test->opno), test->opno, test->inputcollid, &translator->refusal);

	if (function == NULL)
		return NO_NODE;
	if (function->op != (test->useOr ? EXPR_EQ : EXPR_NE) || function->mixes_datetimes)
		return refuse_array(translator);

	int sought = translate_expr(translator, linitial(test->args));
	int list = translate_array_getter(translator, lsecond(test->args), "a search");
	int found = emit_test(translator, EXPR_LIST_CONTAINS, list, sought);

	return test->useOr ? found : emit_not(translator, found);
}

/* Whether the list has all, or any, of a constant's elements. Here a NULL equals nothing. */
static int
translate_containment(Translator *translator, Expr *array, Expr *constant, ExprOp joiner,
					  Oid collation)
{
	NullableDatum element;
	Datum value;
	int chain = NO_NODE;

	if (!gate_elements(translator, element_type(array), NEEDS_EQUALITY, collation))
		return NO_NODE;
	if (!is_scan_constant(constant))
		return refuse_array(translator);

	int list = translate_array_getter(translator, array, "a search");
	int length = emit_length(translator, list);

	if (!constant_argument(translator, constant, "the array", VALUE_INT, &length, &value))
		return length;

	ArrayType *sought = DatumGetArrayTypeP(value);
	ArrayIterator elements = array_create_iterator(sought, 0, NULL);

	if (ArrayGetNItems(ARR_NDIM(sought), ARR_DIMS(sought)) > MAX_SOUGHT)
		return REFUSE(translator, "Unnest the getter, and test its elements with IN.",
					  "the array has more than %d elements", MAX_SOUGHT);
	while (array_iterate(elements, &element.value, &element.isnull))
	{
		int found = emit_test(translator, EXPR_LIST_CONTAINS, list,
							  emit_datum(translator, ARR_ELEMTYPE(sought), element));

		chain = chain == NO_NODE ? found : emit_test(translator, joiner, chain, found);
	}

	/* True or false as the test demands, but NULL if the list is. */
	int otherwise =
		emit_test(translator, chain == NO_NODE && joiner == EXPR_AND ? EXPR_GE : EXPR_LT, length,
				  emit_int(translator, 0));

	return chain == NO_NODE ? otherwise : emit_test(translator, EXPR_COALESCE, chain, otherwise);
}

static int
translate_comparison(Translator *translator, Expr *call, ExprOp op, List *args)
{
	Oid type = element_type(linitial(args));

	if (type == FLOAT8OID)
		return REFUSE(translator, "Unnest the array.", "arrays of floats cannot be compared");
	if (!gate_elements(translator, type, expr_has(op, EXPR_ORDERS) ? NEEDS_ORDER : NEEDS_EQUALITY,
					   exprInputCollation((Node *) call)))
		return NO_NODE;

	int left = translate_as_list(translator, linitial(args));
	int right = translate_as_list(translator, lsecond(args));

	if (IsA(call, DistinctExpr))
		return emit_not(translator, emit_test(translator, EXPR_NOT_DISTINCT, left, right));
	return emit_test(translator, op, left, right);
}

static int
translate_array_call(Translator *translator, Expr *call, Oid funcid, List *args)
{
	Oid collation = exprInputCollation((Node *) call);
	const GateFunction *function = supported_function(funcid);

	if (function != NULL &&
		(IsA(call, DistinctExpr) ? function->op == EXPR_EQ : expr_has(function->op, EXPR_COMPARES)))
		return translate_comparison(translator, call, function->op, args);
	if (IsA(call, DistinctExpr))
		return refuse_array(translator);
	switch (funcid)
	{
		case F_CARDINALITY:
			return emit_length(translator,
							   translate_array_getter(translator, linitial(args), "the length"));
		case F_ARRAY_LENGTH:
		case F_ARRAY_UPPER:
			return translate_array_length(translator, args);
		case F_ARRAYCONTAINS:
			return translate_containment(translator, linitial(args), lsecond(args), EXPR_AND,
										 collation);
		case F_ARRAYCONTAINED:
			return translate_containment(translator, lsecond(args), linitial(args), EXPR_AND,
										 collation);
		case F_ARRAYOVERLAP:
		{
			int side = is_list(linitial(args)) ? 0 : 1;

			return translate_containment(translator, list_nth(args, side), list_nth(args, 1 - side),
										 EXPR_OR, collation);
		}
		default:
			return refuse_array(translator);
	}
}

static int
translate_operation(Translator *translator, Expr *expr)
{
	switch (nodeTag(expr))
	{
		case T_CoalesceExpr:
			return translate_coalesce(translator, ((CoalesceExpr *) expr)->args);
		case T_RelabelType:
			return is_list(expr) ? translate_expr(translator, ((RelabelType *) expr)->arg)
								 : refuse_array(translator);
		case T_ScalarArrayOpExpr:
			return translate_membership(translator, (ScalarArrayOpExpr *) expr);
		case T_FuncExpr:
			return translate_array_call(translator, expr, ((FuncExpr *) expr)->funcid,
										((FuncExpr *) expr)->args);
		case T_OpExpr:
		case T_DistinctExpr:
			return translate_array_call(translator, expr, get_opcode(((OpExpr *) expr)->opno),
										((OpExpr *) expr)->args);
		default:
			return refuse_array(translator);
	}
}

/* IS NULL and the aggregates take a list as they take any string. */
bool
translate_arrays(Translator *translator, Expr *expr, int *node)
{
	if (IsA(expr, NullTest) || IsA(expr, Aggref) ||
		!expression_tree_walker((Node *) expr, has_list_operand, NULL))
		return false;
	*node = translate_operation(translator, expr);
	return true;
}
