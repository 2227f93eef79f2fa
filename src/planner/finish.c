/*
 * finish.c
 *	  What is done to a statement's Gpu nodes once the planner has given them their final form.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"

#include "planner/candidate.h"
#include "planner/tree/make.h"

/* That spares the executor a copy of each row, which it would make in order to leave them out. */
static void
drop_blank_keys(Plan *top)
{
	while (top->targetlist != NIL && llast_node(TargetEntry, top->targetlist)->resjunk &&
		   is_null_constant(llast_node(TargetEntry, top->targetlist)->expr))
		top->targetlist = list_delete_last(top->targetlist);
}

static bool
reads_subqueries(const Plan *top, const CustomScan *node)
{
	List *exprs = list_make4(node->scan.plan.targetlist, node->scan.plan.qual, node->custom_exprs,
							 node->custom_scan_tlist);

	if (IsA(top, Limit))
		exprs = lappend(lappend(exprs, ((const Limit *) top)->limitCount),
						((const Limit *) top)->limitOffset);
	return !bms_is_empty(exec_params(exprs)) ||
		   contain_subplans((Node *) list_make2(node->scan.plan.targetlist, node->scan.plan.qual));
}

/* If the node is all of the statement, but for a Limit, only its fallback needs the InitPlans. */
static bool
take_statement(PlannedStmt *statement, CustomScan *node)
{
	Plan *top = statement->planTree;
	Plan *fallback = linitial(node->custom_plans);

	if (top == &node->scan.plan)
		drop_blank_keys(top);
	if ((IsA(top, Limit) ? top->lefttree : top) != &node->scan.plan || statement->hasModifyingCTE ||
		reads_subqueries(top, node))
		return false;
	fallback->initPlan = list_concat(top->initPlan, fallback->initPlan);
	top->initPlan = NIL;
	return true;
}

/* EXPLAIN can print a window function only below a WindowAgg, so the scan tuple has plain calls. */
static Node *
without_windows(Node *node, void *context)
{
	node = expression_tree_mutator(node, without_windows, context);
	if (node == NULL || !IsA(node, WindowFunc))
		return node;

	const WindowFunc *call = (WindowFunc *) node;
	Aggref *plain = make_aggref(call->winfnoid, call->wintype, call->args, call->aggfilter);

	plain->aggcollid = call->wincollid;
	return (Node *) plain;
}

/* EXPLAIN names tables by custom_relids, which the planner leaves empty above a table's scan. */
static void
name_tables(CustomScan *node, const Offload *offload)
{
	ListCell *cell;

	node->custom_relids = node->scan.scanrelid != 0 ? bms_make_singleton((int) node->scan.scanrelid)
													: offload_shown_relids(node);
	foreach (cell, offload->operators)
	{
		const ScannedTable *table = table_of(lfirst(cell));

		if (table != NULL && table->lookup_plan != NULL)
			name_tables(table->lookup_plan, &table->lookup);
	}
}

void
finish_plans(PlannedStmt *statement, List *candidates)
{
	bool is_whole = false;
	Cost offloaded = 0;
	ListCell *cell;

	foreach (cell, candidates)
	{
		const Candidate *candidate = lfirst(cell);
		CustomScan *node = candidate->plan;

		if (node == NULL)
			continue;

		if (candidate->root->parse->hasWindowFuncs)
			node->custom_scan_tlist =
				(List *) without_windows((Node *) node->custom_scan_tlist, NULL);

		name_tables(node, &candidate->offload);
		if (candidate == reader_of(candidate->table))
			offloaded += node->scan.plan.total_cost;
		is_whole |= take_statement(statement, node);
	}

	/* Compiling would speed up none of the engine's work. */
	if (is_whole ||
		(offloaded > 0 && statement->planTree->total_cost - offloaded <= jit_above_cost))
		statement->jitFlags = PGJIT_NONE;
}
