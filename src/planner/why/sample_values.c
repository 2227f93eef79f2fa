/*
 * sample_values.c
 *	  Numbers for the parameters that stand where only a constant is offloaded.
 *
 * In a text of pg_stat_statements, "lag(n, $1)" was a literal, and a client's parameter is a
 * constant in each custom plan. A prepared statement's own parameters are left as they are.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/why/why.h"

typedef struct Sampling
{
	const Query *top;
	int n_declared;
	const char *number;
	bool has_parameter; /* the expression that may_vary() is reading */
} Sampling;

/* Does it read anything but constants and parameters that were not declared? */
static bool
may_vary(Node *node, void *context)
{
	Sampling *sampling = context;

	if (node == NULL)
		return false;
	if (IsA(node, Param))
	{
		const Param *parameter = (Param *) node;

		sampling->has_parameter = true;
		return parameter->paramkind != PARAM_EXTERN || parameter->paramid <= sampling->n_declared;
	}
	return IsA(node, Var) || IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   expression_tree_walker(node, may_vary, context);
}

static bool
stands_for_constant(Node *node, Sampling *sampling)
{
	sampling->has_parameter = false;
	return !may_vary(node, sampling) && sampling->has_parameter && !contain_mutable_functions(node);
}

/* An expression is replaced whole, as "$1 / ($2 - $3)" would fail with one number for all three. */
static Node *
replace_parameters(Node *node, void *context)
{
	Sampling *sampling = context;

	if (node == NULL || IsA(node, List) || IsA(node, ArrayExpr))
		return expression_tree_mutator(node, replace_parameters, context);

	Oid type = exprType(node);
	bool is_list = type == FLOAT8ARRAYOID;
	Oid input;
	Oid input_parameter;

	if ((!is_list && type != INT2OID && type != INT4OID && type != INT8OID && type != FLOAT4OID &&
		 type != FLOAT8OID && type != NUMERICOID) ||
		!stands_for_constant(node, sampling))
		return node;
	getTypeInputInfo(type, &input, &input_parameter);

	Datum value = OidInputFunctionCall(input, psprintf(is_list ? "{%s}" : "%s", sampling->number),
									   input_parameter, -1);

	return (Node *) makeConst(type, -1, InvalidOid, get_typlen(type), value, false,
							  get_typbyval(type));
}

static void *
with_number(void *expr, const char *number, Sampling *sampling)
{
	sampling->number = number;
	return replace_parameters(expr, sampling);
}

static void
sample_query(Query *query, Sampling *sampling)
{
	ListCell *cell;

	foreach (cell, query->windowClause)
	{
		WindowClause *clause = lfirst(cell);

		clause->startOffset = with_number(clause->startOffset, "1", sampling);
		clause->endOffset = with_number(clause->endOffset, "1", sampling);
	}

	/* The outermost limit may be a parameter, and then the planner's own guess is the better. */
	if (query == sampling->top)
		return;
	query->limitCount = with_number(query->limitCount, "1", sampling);
	query->limitOffset = with_number(query->limitOffset, "0", sampling);
}

static void
sample_window_call(WindowFunc *call, Sampling *sampling)
{
	switch (call->winfnoid)
	{
		case F_NTILE:
			linitial(call->args) = with_number(linitial(call->args), "1", sampling);
			break;
		case F_LAG_ANYELEMENT_INT4:
		case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
		case F_LEAD_ANYELEMENT_INT4:
		case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
			lsecond(call->args) = with_number(lsecond(call->args), "1", sampling);
			break;
		default:
			break;
	}
}

static bool
sample_in(Node *node, void *sampling)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		sample_query((Query *) node, sampling);
		return query_tree_walker((Query *) node, sample_in, sampling, 0);
	}
	if (IsA(node, WindowFunc))
		sample_window_call((WindowFunc *) node, sampling);
	if (IsA(node, Aggref))
		((Aggref *) node)->aggdirectargs =
			with_number(((Aggref *) node)->aggdirectargs, "1", sampling);
	return expression_tree_walker(node, sample_in, sampling);
}

void
supply_sample_values(Query *query, int n_declared)
{
	sample_in((Node *) query, &(Sampling){.top = query, .n_declared = n_declared});
}
