/*
 * offers.c
 *	  Keeping a statement's candidates, and offering them to its relations.
 */
#include "postgres.h"

#include "common/settings.h"
#include "executor/node.h"
#include "planner/cost/cost.h"
#include "planner/offers.h"

/*
 * The ordinary plan's calls may take so many times longer than is known before a node is weighed.
 */
#define FILTERING_MARGIN 2

void
add_candidate(Planning *planning, Candidate *candidate, bool is_weighed)
{
	ListCell *cell;

	if (candidate == NULL)
		return;
	candidate->is_weighed = is_weighed;
	planning->candidates = lappend(planning->candidates, candidate);
	foreach (cell, candidate->tables)
	{
		ScannedTable *table = lfirst(cell);

		table->candidates = lappend(table->candidates, candidate);
	}
}

void
enforce_require(const Planning *planning, const ScannedTable *table)
{
	CmdType command = table->root->parse->commandType;

	if (!table_is_readable(table) && gpu_offload == OFFLOAD_REQUIRE && !planning->explaining &&
		(command == CMD_SELECT || command == CMD_INSERT))
		report_not_offloaded(table->scan.relid, &table->refusal);
}

void
offer_path(const Planning *planning, Candidate *candidate, Placement placement, RelOptInfo *rel)
{
	ListCell *cell;

	if (candidate->placement != placement || !candidate->is_weighed)
		return;
	foreach (cell, candidate->tables)
	{
		ScannedTable *table = lfirst(cell);

		if (!table_is_readable(table))
			return;
		if (paths_read_heap(table, offload_is_chain(&candidate->offload) ? rel : NULL))
			continue;
		table->refusal = (Refusal){"another extension plans the reading of this table", NULL};
		enforce_require(planning, table);
		return;
	}
	candidate_add_path(candidate, rel);
}

/* The nodes for the relation's tables alone. */
static List *
table_candidates(const Planning *planning, const PlannerInfo *root, const RelOptInfo *rel)
{
	List *candidates = NIL;
	ListCell *cell;

	foreach (cell, planning->relations.tables)
	{
		const ScannedTable *table = lfirst(cell);

		if (table->root == root && table->candidates != NIL &&
			((Candidate *) linitial(table->candidates))->is_weighed &&
			bms_is_subset(table->rel->relids, rel->relids))
			candidates = lappend(candidates, linitial(table->candidates));
	}
	return candidates;
}

bool
may_have_tree(const PlannerInfo *root, const RelOptInfo *rel)
{
	CmdType command = root->parse->commandType;

	return (command == CMD_SELECT || command == CMD_INSERT) && root->rowMarks == NIL &&
		   root->parse->rowMarks == NIL && rel->pathlist != NIL;
}

bool
is_worth_a_tree(const Planning *planning, const PlannerInfo *root, const RelOptInfo *rel,
				int n_tables)
{
	ListCell *cell;

	if (gpu_offload != OFFLOAD_AUTO || !planning->weighs_tables)
		return gpu_offload != OFFLOAD_AUTO;

	Cost cost = memory_cost(linitial(rel->pathlist));
	Cost filtering = 0;

	foreach (cell, root->init_plans)
		cost += lfirst_node(SubPlan, cell)->startup_cost;

	/* A node for the relation would test its tables' conditions, as their own nodes would. */
	foreach (cell, table_candidates(planning, root, rel))
	{
		if (table_awaiting_parameters(lfirst(cell)) != NULL)
			return true;
		filtering += filtering_cost(lfirst(cell));
	}
	return cost > n_tables * least_request_cost() && cost * FILTERING_MARGIN > filtering;
}
