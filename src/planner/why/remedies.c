/*
 * remedies.c
 *	  Making sure that a hint would help, and giving the costs that EXPLAIN would show.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "planner/why/why.h"
#include "translate/gate.h"

static bool
advises_force(const Finding *finding)
{
	return finding->refusal.hint != NULL && strcmp(finding->refusal.hint, FORCE_HINT) == 0;
}

static bool
has_kind(List *findings, CauseKind kind)
{
	ListCell *cell;

	foreach (cell, findings)
		if (is_refused(lfirst(cell)) && ((Finding *) lfirst(cell))->kind == kind)
			return true;
	return false;
}

/* Is something else in the way of what the query does with the table? */
static bool
has_other_cause(List *findings, Oid relid)
{
	ListCell *cell;

	foreach (cell, findings)
	{
		const Finding *finding = lfirst(cell);

		if (finding->relid == relid && is_refused(finding) && finding->kind == CAUSE_OTHER &&
			!advises_force(finding))
			return true;
	}
	return false;
}

/*
 * These are the totals of EXPLAIN, with pg_gpu.offload as it is and at force. The choice takes the
 * ordinary plan's pages to be in memory, where EXPLAIN charges for a disk.
 */
static char *
with_costs(const char *reason, Cost chosen, Cost forced)
{
	return psprintf("%s (%.2f against %.2f%s)", reason, chosen, forced,
					chosen <= forced ? "" : ", but the first counts reads from disk");
}

static void
explain_costs(const Subject *subject, const Query *query, const Outcome *outcome)
{
	PlannedStmt *forced = gpu_offload == OFFLOAD_AUTO
							  ? plan_otherwise(subject, query, OFFLOAD_FORCE, false).plan
							  : NULL;
	ListCell *cell;

	foreach (cell, outcome->findings)
	{
		Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->kind != CAUSE_COST)
			continue;
		if (forced != NULL && strstr(finding->refusal.reason, "estimated") != NULL)
			finding->refusal.reason =
				with_costs(finding->refusal.reason, outcome->plan->planTree->total_cost,
						   forced->planTree->total_cost);
		if (advises_force(finding) && has_other_cause(outcome->findings, finding->relid))
			finding->refusal.hint = "Remove the other causes first.";
		else if (advises_force(finding) && forced == NULL)
			finding->refusal.hint = NULL;
	}
}

/* Is its cost all that keeps the table's scan in PostgreSQL? */
static bool
loses_on_cost(List *findings, Oid relid)
{
	bool loses = false;
	ListCell *cell;

	foreach (cell, findings)
	{
		const Finding *finding = lfirst(cell);

		if (finding->relid != relid || !is_scan(finding))
			continue;
		if (!advises_force(finding))
			return false;
		loses = true;
	}
	return loses && !has_other_cause(findings, relid);
}

static void
check_caching_helps(const Subject *subject, const Query *query, List *findings)
{
	List *supposed = plan_otherwise(subject, query, OFFLOAD_AUTO, true).findings;
	ListCell *cell;

	foreach (cell, findings)
	{
		Finding *finding = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (finding->kind == CAUSE_UNCACHED && loses_on_cost(supposed, finding->relid))
			finding->refusal.hint =
				"Caching it would not help: the ordinary plan is estimated to cost less.";
	}
}

void
check_remedies(const Subject *subject, const Query *query, const Outcome *outcome)
{
	if (has_kind(outcome->findings, CAUSE_COST))
		explain_costs(subject, query, outcome);
	if (has_kind(outcome->findings, CAUSE_UNCACHED) && gpu_offload <= OFFLOAD_AUTO)
		check_caching_helps(subject, query, outcome->findings);
}
