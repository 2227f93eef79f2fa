/*
 * expansions.c
 *	  Translating what leads to a query's rows: its filters, and the expansions between them.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "planner/arrays.h"
#include "planner/emit.h"

/* Until number_elements(), the numbers run down from -1. */
int
translate_element(Translator *translator, const Var *element)
{
	if (translator->groups != NULL)
		return REFUSE(translator, "Add it to GROUP BY.", "an element is not a grouping key");
	return emit_leaf(translator, EXPR_COLUMN, emitted_type(translator, element->vartype),
					 -element->varattno);
}

void
number_elements(Translator *translator)
{
	ExprNode *nodes = (ExprNode *) translator->nodes.data;

	for (int i = 0; i < translator_node_count(translator); i++)
	{
		if (nodes[i].op == EXPR_COLUMN && nodes[i].number < 0)
			nodes[i].number = list_length(translator->columns) - nodes[i].number - 1;
	}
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

static int
translate_unnest(Translator *translator, const FuncExpr *call)
{
	if (!IsA(call, FuncExpr) || call->funcid != F_UNNEST_ANYARRAY)
		return REFUSE(translator, "Move it to an outer query, above the grouping.",
					  "no set-returning function but unnest is supported");
	return translate_array_getter(translator, without_empty_default(linitial(call->args)),
								  "unnest");
}

int
translate_rows(Translator *translator, const Offload *offload, StringInfo expansions)
{
	int first = NO_NODE;
	ListCell *calls;
	ListCell *filter;
	ListCell *outer;
	ListCell *cell;

	if (list_length(offload->unnests) > QUERY_MAX_EXPANSIONS)
		return REFUSE(translator, "Split the query.", "the query unnests more than %d times",
					  QUERY_MAX_EXPANSIONS);
	if (offload->precondition != NULL)
	{
		translator->reach = REACH_ALWAYS;
		first = translate_expr(translator, offload->precondition);
	}
	translator->reach = first != NO_NODE ? REACH_KEPT_ROWS : REACH_ANY_ROW;

	forthree (calls, offload->unnests, filter, offload->unnest_filters, outer,
			  offload->unnest_outer)
	{
		QueryExpansion expansion = {.filter =
										translate_conditions(translator, first, lfirst(filter)),
									.outer = lfirst_int(outer)};

		if (list_length(lfirst(calls)) > EXPANSION_MAX_LISTS)
			return REFUSE(translator, "Unnest gpu.pb_bytes_array, and use getters on its elements.",
						  "an unnest has more than %d arrays", EXPANSION_MAX_LISTS);
		foreach (cell, lfirst(calls))
			expansion.lists[expansion.n_lists++] = translate_unnest(translator, lfirst(cell));
		if (expansions != NULL)
			appendBinaryStringInfo(expansions, (const char *) &expansion, sizeof(expansion));
		translator->reach = REACH_KEPT_ROWS;
		first = NO_NODE;
	}
	return translate_conditions(translator, first, offload->filter);
}
