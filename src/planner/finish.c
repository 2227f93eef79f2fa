/*
 * finish.c
 *	  What is done to a statement's Gpu nodes once the planner has given them their final form.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "optimizer/clauses.h"

#include "planner/candidate.h"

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

		/* EXPLAIN names tables by this, which the planner leaves empty above a table's scan. */
		node->custom_relids = node->scan.scanrelid != 0
								  ? bms_make_singleton((int) node->scan.scanrelid)
								  : offload_shown_relids(node);
		if (candidate == reader_of(candidate->table))
			offloaded += node->scan.plan.total_cost;
		is_whole |= take_statement(statement, node);
	}

	/* Compiling would speed up none of the engine's work. */
	if (is_whole ||
		(offloaded > 0 && statement->planTree->total_cost - offloaded <= jit_above_cost))
		statement->jitFlags = PGJIT_NONE;
}
