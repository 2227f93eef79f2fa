/*
 * prepared.c
 *	  Whether a prepared statement keeps the plans that are made for its arguments.
 *
 * After five of those, PostgreSQL changes to one generic plan if that looks cheaper than their
 * average. This follows choose_custom_plan() in its plancache.c.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "utils/plancache.h"

#include "planner/why/why.h"

#define CUSTOM_RUNS 5

/* With what PostgreSQL charges for planning it. */
static Cost
custom_cost(const PlannedStmt *plan)
{
	return plan->planTree->total_cost + 1000 * cpu_operator_cost * (list_length(plan->rtable) + 1);
}

/* The runs that are still to come are taken to have the same arguments. */
static bool
prefers_generic(const PlanHistory *history, const PlannedStmt *custom, const PlannedStmt *generic)
{
	double n_to_come = (double) Max(CUSTOM_RUNS - history->n_custom_plans, 0);
	Cost average = (history->total_custom_cost + n_to_come * custom_cost(custom)) /
				   ((double) history->n_custom_plans + n_to_come);

	return (history->generic_cost >= 0 ? history->generic_cost : generic->planTree->total_cost) <
		   average;
}

static void
blame_generic_plan(List *findings, List *custom_findings, bool is_in_use)
{
	ListCell *cell;

	foreach (cell, findings)
	{
		Finding *finding = lfirst(cell);

		if (!is_refused(finding) ||
			find_cause(custom_findings, list_length(custom_findings), finding) != NULL)
			continue;
		finding->kind = CAUSE_OTHER;
		finding->refusal =
			(Refusal){psprintf("the statement %s, for which %s",
							   is_in_use ? "uses a generic plan"
										 : "will use a generic plan from its sixth run",
							   finding->refusal.reason),
					  "Set plan_cache_mode to force_custom_plan."};
	}
}

Outcome
follow_plan_cache(Subject *subject, const Query *query, Outcome custom)
{
	if (subject->params == NULL || plan_cache_mode != PLAN_CACHE_MODE_AUTO)
		return custom;

	Subject without_values = *subject;

	without_values.params = NULL;

	Outcome generic = plan_and_judge(&without_values, query);
	bool is_in_use = subject->history.n_custom_plans >= CUSTOM_RUNS;
	bool is_worse = count_refused(generic.findings) > count_refused(custom.findings);

	if (!prefers_generic(&subject->history, custom.plan, generic.plan) || !(is_in_use || is_worse))
		return custom;
	if (is_worse)
		blame_generic_plan(generic.findings, custom.findings, is_in_use);
	*subject = without_values;
	return generic;
}
