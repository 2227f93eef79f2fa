/*
 * unnests.c
 *	  The unnest operators for set-returning calls, in FROM or in a select list.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "planner/tree/tree.h"
#include "translate/arrays.h"

/* As PostgreSQL assumes of any array, so that the two plans' costs compare. */
#define ELEMENTS_PER_ARRAY 10

static bool
is_only_select_list(const Query *query)
{
	return query->rtable == NIL && query->jointree->quals == NULL && query->cteList == NIL &&
		   query->setOperations == NULL && !query->hasSubLinks && !query->hasAggs &&
		   !query->hasWindowFuncs && query->groupClause == NIL && query->groupingSets == NIL &&
		   query->havingQual == NULL && query->distinctClause == NIL && query->sortClause == NIL &&
		   query->limitCount == NULL && query->limitOffset == NULL;
}

/* LATERAL (SELECT unnest(a), unnest(b)) means what unnest(a, b) does. The planner took a copy. */
static List *
subquery_calls(PlannerInfo *root, const Query *query)
{
	ListCell *cell;

	if (query == NULL || !is_only_select_list(query))
		return NIL;

	List *calls = copyObject(get_tlist_exprs(query->targetList, true));

	foreach (cell, calls)
	{
		if (!IsA(lfirst(cell), FuncExpr) || !((FuncExpr *) lfirst(cell))->funcretset)
			return NIL;
	}
	IncrementVarSublevelsUp((Node *) calls, -1, 1);

	/* Vars of a query still further out have become parameters only in the planner's copy. */
	for (int level = 1; level < (int) root->query_level; level++)
	{
		if (contain_vars_of_level((Node *) calls, level))
			return NIL;
	}
	return (List *) eval_const_expressions(root, (Node *) calls);
}

static List *
calls_of_item(PlannerInfo *root, Index relid)
{
	const RangeTblEntry *rte = planner_rt_fetch(relid, root);
	List *calls = NIL;
	ListCell *cell;

	if (rte->rtekind == RTE_SUBQUERY)
		return subquery_calls(root, rte->subquery);
	foreach (cell, rte->functions)
		calls = lappend(calls, lfirst_node(RangeTblFunction, cell)->funcexpr);
	return calls;
}

bool
is_unnest_item(PlannerInfo *root, const RelOptInfo *rel)
{
	return rel->reloptkind == RELOPT_BASEREL && !bms_is_empty(rel->lateral_relids) &&
		   calls_of_item(root, rel->relid) != NIL;
}

/* Returns the new columns. The last is the ordinality, which need not have a name. */
static List *
add_unnest(Tree *tree, List *calls, List *names, bool outer)
{
	OffloadOperator op = {.kind = OPERATOR_UNNEST,
						  .exprs = calls,
						  .names = list_make1(makeString("unnest")),
						  .outer = outer,
						  .rows = tree_rows(tree) * ELEMENTS_PER_ARRAY};
	int varno = COMPUTED_VARNO - list_length(tree->offload.operators);
	List *columns = NIL;

	for (int i = 0; i <= list_length(calls); i++)
	{
		Node *call = i < list_length(calls) ? list_nth(calls, i) : NULL;

		op.names = lappend(op.names, i < list_length(names) ? list_nth(names, i) : makeString(""));
		columns =
			lappend(columns, makeVar(varno, (AttrNumber) (i + 1), call ? exprType(call) : INT8OID,
									 -1, exprCollation(call), 0));
	}
	tree_add(tree, op);
	return columns;
}

void
tree_add_unnest_item(Tree *tree, PlannerInfo *root, Index relid, bool outer)
{
	List *calls = bind_expr(&tree->bindings, calls_of_item(root, relid));

	bind_columns(&tree->bindings, relid,
				 add_unnest(tree, calls, planner_rt_fetch(relid, root)->eref->colnames, outer));
}

void
tree_add_checks(Tree *tree, List *exprs)
{
	List *earlier = offload_expressions(&tree->offload);
	List *fallible = NIL;
	ListCell *cell;

	foreach (cell, (List *) bind_expr(&tree->bindings, exprs))
	{
		Node *expr = lfirst(cell);

		if (!expression_returns_set(expr) && expression_may_fail(expr) &&
			!list_member(earlier, expr))
			fallible = list_append_unique(fallible, expr);
	}
	if (fallible != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_PROJECT, .exprs = fallible});
}

/* Lists the set-returning calls that have none in their arguments. */
static bool
find_innermost_calls(Node *node, List **calls)
{
	if (!expression_returns_set(node))
		return false;

	List *inner = NIL;

	expression_tree_walker(node, find_innermost_calls, &inner);
	*calls = list_concat_unique(*calls, inner != NIL ? inner : list_make1(node));
	return false;
}

static List *
select_list_names(const Tree *tree, const PlannerInfo *root, List *calls)
{
	List *tlist = bind_expr(&tree->bindings, root->processed_tlist);
	List *names = NIL;
	ListCell *cell;

	foreach (cell, calls)
	{
		const TargetEntry *entry = tlist_member(lfirst(cell), tlist);

		names = lappend(names, makeString(entry && entry->resname ? entry->resname : "unnest"));
	}
	return names;
}

/* Calls that are nested equally deep in a select list run in step, as in unnest(a, b). */
void
tree_add_set_calls(Tree *tree, const PlannerInfo *root, List *exprs)
{
	Bindings *bindings = &tree->bindings;
	ListCell *call;
	ListCell *element;

	while (root->parse->hasTargetSRFs)
	{
		List *calls = NIL;

		find_innermost_calls(bind_expr(bindings, exprs), &calls);
		if (calls == NIL)
			return;
		tree_add_checks(tree, exprs);

		List *columns = add_unnest(tree, calls, select_list_names(tree, root, calls), false);

		forboth (call, calls, element, columns)
			add_binding(
				bindings,
				(Binding){.kind = BIND_CALL, .key = lfirst(call), .value = lfirst(element)});
	}
}

bool
unnests_arrays(const Offload *offload, int first)
{
	ListCell *cell;

	for_each_from (cell, offload->operators, first)
	{
		const OffloadOperator *op = lfirst(cell);

		if (op->kind == OPERATOR_UNNEST && is_unnest_call(linitial(op->exprs)))
			return true;
	}
	return false;
}
