/*
 * gate.c
 *	  Which functions, aggregates, types and collations the engine may be given.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "common/compat.h"
#include "translate/gate.h"

/* clang-format off */
/* Common functions that fail on no value, though they are not marked LEAKPROOF. */
static const Oid harmless_functions[] = {
	F_LOWER_TEXT, F_UPPER_TEXT, F_LENGTH_TEXT, F_OCTET_LENGTH_TEXT, F_OCTET_LENGTH_BYTEA,
	F_LENGTH_BYTEA, F_MD5_TEXT, F_MD5_BYTEA, F_TEXTCAT, F_LEFT, F_RIGHT, F_REVERSE_TEXT, F_NOW,
	F_NUMERIC_INT2, F_NUMERIC_INT4, F_NUMERIC_INT8, F_ROUND_NUMERIC_INT4, F_ROUND_NUMERIC,
	F_ABS_NUMERIC, F_NUMERIC_UMINUS, F_TEXT_BPCHAR, F_LENGTH_BPCHAR,
	F_NUMERIC_EQ, F_NUMERIC_NE, F_NUMERIC_LT, F_NUMERIC_LE, F_NUMERIC_GT, F_NUMERIC_GE,
	F_JSONB_OBJECT_FIELD, F_JSONB_OBJECT_FIELD_TEXT, F_JSONB_ARRAY_ELEMENT, F_JSONB_ARRAY_ELEMENT_TEXT,
	F_JSONB_EXTRACT_PATH, F_JSONB_EXTRACT_PATH_TEXT, F_JSONB_TYPEOF, F_JSONB_EXISTS, F_CARDINALITY,
};
/* clang-format on */

bool
gate_type(Oid type, ValueType *value_type, Refusal *refusal)
{
	return cache_value_type(type, value_type) ||
		   gate_refuse(refusal, "Cast to a supported type, if that keeps the meaning.",
					   "type %s is not supported", format_type_be(type));
}

bool
gate_comparing(Oid type, Oid collation, Comparing wanted, Refusal *refusal)
{
	bool orders = wanted == COMPARES_ORDER;

	if (type_comparing(type) < wanted)
		return gate_refuse(refusal, "Cast to a supported type, if that keeps the meaning.",
						   "values of type %s cannot be %s", format_type_be(type),
						   orders ? "ordered" : "compared");
	return !type_is_collatable(type) ||
		   gate_strings(orders && !type_is_text(type) ? NEEDS_ORDER : NEEDS_EQUALITY, collation,
						refusal);
}

/* The row for an opaque type's own = or <>; else NULL. */
static const GateFunction *
opaque_comparison(Oid opno, Oid type)
{
	static const GateFunction equal = {.op = EXPR_EQ, .takes_any_type = true};
	static const GateFunction unequal = {.op = EXPR_NE, .takes_any_type = true};
	const CachedType *cached = OidIsValid(opno) ? cached_type(type) : NULL;

	if (cached == NULL || !cached->is_opaque)
		return NULL;

	Oid equality = lookup_type_cache(cached->oid, TYPECACHE_EQ_OPR)->eq_opr;

	return opno == equality ? &equal : opno == get_negator(equality) ? &unequal : NULL;
}

const GateFunction *
gate_function(Oid function, Oid opno, Oid operand_type, Oid collation, Refusal *refusal)
{
	const GateFunction *row = supported_function(function);

	if (row == NULL)
		row = opaque_comparison(opno, operand_type);
	if (row != NULL && row->takes_any_type)
	{
		Comparing wanted = expr_has(row->op, EXPR_ORDERS) ? COMPARES_ORDER : COMPARES_EQUALITY;

		return gate_comparing(operand_type, collation, wanted, refusal) ? row : NULL;
	}
	if (row != NULL)
		return gate_strings(row->needs, collation, refusal) ? row : NULL;
	if (OidIsValid(opno))
		gate_refuse(refusal, REWRITE_HINT, "operator %s is not supported", format_operator(opno));
	else
		gate_refuse(refusal, REWRITE_HINT, "function %s is not supported",
					format_procedure(function));
	return NULL;
}

bool
has_distinct_table(const Aggref *aggref, const GateAggregate *row)
{
	Node *argument = (Node *) linitial_node(TargetEntry, aggref->args)->expr;
	ValueType type;

	if (row->kind == AGGREGATE_COUNT)
		return !IsA(argument, RowExpr);
	return row->kind == AGGREGATE_SUM && row->finish != FINISH_NUMERIC_VARIANCE &&
		   cache_value_type(exprType(argument), &type) && type == VALUE_INT;
}

static bool
gate_distinct(const Aggref *aggref, const GateAggregate *row, Refusal *refusal)
{
	if (row->kind == AGGREGATE_MIN || row->kind == AGGREGATE_MAX)
		return true;
	if (has_distinct_table(aggref, row))
		return gate_group_key(linitial(aggref->aggdistinct),
							  linitial_node(TargetEntry, aggref->args)->expr, refusal);
	return gate_refuse(refusal, "Select the distinct values in a subquery, and aggregate its rows.",
					   "DISTINCT is not supported here in aggregate %s",
					   format_procedure(aggref->aggfnoid));
}

const GateAggregate *
gate_aggregate(const Aggref *aggref, bool in_window, Refusal *refusal)
{
	const GateAggregate *row = supported_aggregate(aggref->aggfnoid);
	const char *name = in_window ? "window function" : "aggregate";

	if (!in_window && (aggref->aggfnoid == F_ARRAY_AGG_ANYNONARRAY ||
					   (row != NULL && row->kind == AGGREGATE_CONCAT)))
		gate_refuse(refusal, "Give it an ORDER BY.",
					"%s relies on the order in which its rows come",
					get_func_name(aggref->aggfnoid));
	else if (row == NULL || AGGKIND_IS_ORDERED_SET(aggref->aggkind) ||
			 (in_window ? aggregate_has_partner(row->kind) : row->kind >= AGGREGATE_COUNT_PEERS))
		gate_refuse(refusal, "See the list of aggregates in the manual's page on offloading.",
					"%s %s is not supported", name, format_procedure(aggref->aggfnoid));
	else if (aggref->aggorder != NIL)
		gate_refuse(refusal, "Leave it out.", "ORDER BY inside this aggregate is not supported");
	else if (gate_strings(row->needs, aggref->inputcollid, refusal) &&
			 (aggref->aggdistinct == NIL || gate_distinct(aggref, row, refusal)))
		return row;
	return NULL;
}

static bool
gate_key(Expr *key, bool default_operator, Oid opno, Comparing wanted, Refusal *refusal)
{
	if (!default_operator)
		return gate_refuse(refusal, "Leave out USING.", "operator %s is not the type's default",
						   format_operator(opno));
	return gate_comparing(exprType((Node *) key), exprCollation((Node *) key), wanted, refusal);
}

bool
gate_group_key(const SortGroupClause *clause, Expr *key, Refusal *refusal)
{
	TypeCacheEntry *type = lookup_type_cache(exprType((Node *) key), TYPECACHE_EQ_OPR);

	return gate_key(key, clause->eqop == type->eq_opr, clause->eqop, COMPARES_EQUALITY, refusal);
}

bool
gate_sort_key(const SortGroupClause *clause, Expr *key, bool *descending, Refusal *refusal)
{
	TypeCacheEntry *type =
		lookup_type_cache(exprType((Node *) key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	*descending = clause->sortop == type->gt_opr;
	return gate_key(key, *descending || clause->sortop == type->lt_opr, clause->sortop,
					COMPARES_ORDER, refusal);
}

static bool
function_may_fail(Oid function, void *context)
{
	for (size_t i = 0; i < lengthof(harmless_functions); i++)
	{
		if (harmless_functions[i] == function)
			return false;
	}
	return !get_func_leakproof(function) || func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
is_string_operand(Node *node, void *context)
{
	if (node == NULL || IsA(node, List))
		return expression_tree_walker(node, is_string_operand, context);
	return type_is_collatable(exprType(node));
}

/* Even a leakproof comparison fails on strings whose collations conflict. */
static bool
lacks_collation(Node *call)
{
	return !OidIsValid(exprInputCollation(call)) &&
		   expression_tree_walker(call, is_string_operand, NULL);
}

bool
gate_is_harmless(Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_Var:
		case T_Const:
		case T_RelabelType:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_SQLValueFunction:
			return true;
		case T_ArrayExpr:
			return !((ArrayExpr *) node)->multidims;
		case T_Param:
			/* Any other kind may run a subquery when it is first read. */
			return ((Param *) node)->paramkind == PARAM_EXTERN;
		case T_FuncExpr:
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_ScalarArrayOpExpr:
			return !check_functions_in_node(node, function_may_fail, NULL) &&
				   !lacks_collation(node);
		default:
			return false;
	}
}
