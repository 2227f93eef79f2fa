/*
 * reach.c
 *	  How far the ordinary plan gets with the rows.
 *
 * A scalar subquery's error cannot be caught, so the node may run one only for a row on which the
 * ordinary plan would run it too. That plan may stop early, or pass over rows with an index.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/planner.h"

#include "planner/candidate.h"

/* Does the plan evaluate its expressions on all rows before it returns the first? */
static bool
finishes_before_first_row(const Plan *plan)
{
	while (plan->lefttree != NULL &&
		   (IsA(plan, Result) || IsA(plan, Gather) || IsA(plan, GatherMerge) || IsA(plan, Unique)))
		plan = plan->lefttree;
	return IsA(plan, Sort) || (IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy != AGG_SORTED);
}

/* Groups that are all wanted take every row, in whatever plan. */
static bool
reads_every_row(const Candidate *candidate, const Plan *fallback)
{
	PlannerInfo *root = candidate->root;

	return finishes_before_first_row(fallback) ||
		   (offload_top(&candidate->offload, OPERATOR_AGGREGATE) != NULL &&
			root->tuple_fraction <= 0 && !limit_needed(root->parse));
}

static List *
plan_inputs(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		default:
			return plan->lefttree != NULL ? list_make1(plan->lefttree) : NIL;
	}
}

/* Those by which the plan finds its rows. It tests no other condition on the rest. */
static List *
search_conditions(const Plan *plan)
{
	List *conditions = NIL;
	ListCell *cell;

	switch (nodeTag(plan))
	{
		case T_IndexScan:
			return ((const IndexScan *) plan)->indexqual;
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexqual;
		case T_BitmapHeapScan:
			return ((const BitmapHeapScan *) plan)->bitmapqualorig;
		default:
			foreach (cell, plan_inputs(plan))
				conditions = list_concat(conditions, search_conditions(lfirst(cell)));
			return conditions;
	}
}

/*
 * Moves to the end the conditions with a subquery that the search does not run. One of those may be
 * a policy of row security, which only a leakproof condition may overtake.
 */
static List *
search_first(List *conditions, List *search, bool has_policies)
{
	Bitmapset *searched = exec_params(search);
	List *first = NIL;
	List *last = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		Node *condition = lfirst(cell);

		if (!bms_is_subset(exec_params(condition), searched) ||
			(has_policies && last != NIL && contain_leaked_vars(condition)))
			last = lappend(last, condition);
		else
			first = lappend(first, condition);
	}
	return list_concat(first, last);
}

void
follow_fallback_reach(Candidate *candidate, Plan *fallback)
{
	List *search = offload_is_chain(&candidate->offload) ? search_conditions(fallback) : NIL;
	ListCell *cell;

	candidate->offload.reads_every_row = reads_every_row(candidate, fallback);
	foreach (cell, search != NIL ? candidate->offload.operators : NIL)
	{
		OffloadOperator *op = lfirst(cell);

		if (op->kind == OPERATOR_FILTER && !op->once)
			op->exprs =
				search_first(op->exprs, search, candidate->table->root->qual_security_level > 0);
	}
}
