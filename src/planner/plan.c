/*
 * plan.c
 *	  Turning a chosen candidate into a CustomScan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "executor/node.h"
#include "planner/partitions.h"

static bool
is_key(const Offload *offload, OperatorKind kind, const void *expr)
{
	const OffloadOperator *op = offload_top(offload, kind);

	return op != NULL && list_member(op->exprs, expr);
}

/*
 * A key that the query does not select is in its target list all the same, for a Sort or Agg node
 * to read. Above the query's last stage only WITH TIES reads one, so the engine need not return it.
 */
void
blank_unread_keys(const Candidate *candidate, List *tlist)
{
	ListCell *cell;
	ListCell *label;

	if (candidate->placement != PLACEMENT_FINAL ||
		candidate->root->parse->limitOption == LIMIT_OPTION_WITH_TIES)
		return;
	forboth (cell, tlist, label, candidate->root->processed_tlist)
	{
		TargetEntry *entry = lfirst(cell);
		Node *expr = (Node *) entry->expr;

		if (!lfirst_node(TargetEntry, label)->resjunk)
			continue;

		void *key = bind_expr(&candidate->bindings, expr);

		if (is_key(&candidate->offload, OPERATOR_SORT, key) ||
			is_key(&candidate->offload, OPERATOR_AGGREGATE, key))
			entry->expr =
				(Expr *) makeNullConst(exprType(expr), exprTypmod(expr), exprCollation(expr));
	}
}

void
drop_blank_keys(Plan *top)
{
	while (top->targetlist != NIL && llast_node(TargetEntry, top->targetlist)->resjunk &&
		   is_null_constant(llast_node(TargetEntry, top->targetlist)->expr))
		top->targetlist = list_delete_last(top->targetlist);
}

/* A new entry asks for no privileges. The table's own, which the fallback brings along, does. */
static int
add_entry(PlannerInfo *root, RangeTblEntry entry)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	entry.type = T_RangeTblEntry;
	*rte = entry;
	root->parse->rtable = lappend(root->parse->rtable, rte);
	return list_length(root->parse->rtable);
}

/* The table's place in the range table of the node's own query. */
static int
place_table(const Candidate *candidate)
{
	const ScannedTable *table = candidate->table;
	const RangeTblEntry *rte = planner_rt_fetch(table->rel->relid, table->root);

	if (candidate->bindings.table != 0)
		return (int) candidate->bindings.table;
	return add_entry(candidate->root, (RangeTblEntry){.rtekind = RTE_RELATION,
													  .relid = rte->relid,
													  .relkind = rte->relkind,
													  .rellockmode = rte->rellockmode,
													  .alias = rte->alias,
													  .eref = rte->eref});
}

/*
 * "places" has, for each operator that makes columns, an entry of the range table that names them.
 */
static Node *
place_columns(Node *node, int *places)
{
	if (node == NULL || IsA(node, Const))
		return node;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, place_columns, places);

	Var *var = (Var *) node;

	return (Node *) makeVar(places[column_maker(var)], var->varattno, var->vartype, var->vartypmod,
							var->varcollid, 0);
}

/* For offload_store(). An unnest shows each call's array, and then its element. */
static List *
shown_expressions(const Candidate *candidate, int table)
{
	int places[QUERY_MAX_OPERATORS];
	List *shown = NIL;
	ListCell *cell;
	ListCell *call;

	foreach (cell, candidate->offload.operators)
	{
		const OffloadOperator *op = lfirst(cell);
		int position = foreach_current_index(cell);
		List *exprs =
			op->kind == OPERATOR_LIMIT ? NIL : list_concat_copy(op->exprs, op->aggregates);

		places[position] = table;
		if (op->names != NIL)
			places[position] = add_entry(
				candidate->root, (RangeTblEntry){.rtekind = RTE_FUNCTION,
												 .eref = makeAlias(strVal(linitial(op->names)),
																   list_copy_tail(op->names, 1))});
		if (op->kind == OPERATOR_UNNEST)
		{
			exprs = NIL;
			foreach (call, op->exprs)
				exprs = lappend(lappend(exprs, linitial(lfirst_node(FuncExpr, call)->args)),
								makeVar(COMPUTED_VARNO - position,
										(AttrNumber) (foreach_current_index(call) + 1),
										exprType(lfirst(call)), -1, InvalidOid, 0));
		}
		shown = lappend(shown, place_columns((Node *) exprs, places));
	}
	return shown;
}

static const CustomScanMethods *
choose_name(const Offload *offload)
{
	if (offload_top(offload, OPERATOR_AGGREGATE) != NULL)
		return &gpu_agg_methods;
	return offload_top(offload, OPERATOR_SORT) != NULL ? &gpu_sort_methods : &gpu_scan_methods;
}

CustomScan *
candidate_plan(Candidate *candidate, List *tlist, Plan *fallback)
{
	Offload *offload = &candidate->offload;
	OffloadScan *scan = &candidate->table->scan;
	CustomScan *plan = makeNode(CustomScan);

	blank_unread_keys(candidate, tlist);
	follow_fallback_reach(candidate, fallback);

	List *columns = candidate_outputs(
		candidate, list_concat(get_tlist_exprs(tlist, true), candidate->residual));
	OffloadOperator *outputs = offload_top(offload, OPERATOR_PROJECT);

	/* The columns show the outputs, and a path may be made a plan more than once. */
	outputs->exprs = NIL;
	plan->scan.scanrelid = place_table(candidate);

	List *shown = shown_expressions(candidate, (int) plan->scan.scanrelid);

	outputs->exprs = bind_expr(&candidate->bindings, columns);
	scan->allowance = candidate->allowance;
	scan->partitions = partitioned_plan_levels(candidate);
	offload_store(offload, columns, shown, plan);
	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = candidate->residual;
	plan->custom_plans = list_make1(fallback);
	plan->methods = choose_name(offload);
	candidate->plan = plan;
	return plan;
}
