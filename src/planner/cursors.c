/*
 * cursors.c
 *	  Whether a cursor's rows might be updated through it.
 *
 * WHERE CURRENT OF needs to know where a cursor's row lies, which only a heap scan can say. It
 * finds that scan below Append, Limit, Result and Subquery Scan nodes, and below no others.
 */
#include "postgres.h"

#include "optimizer/paths.h"

#include "planner/table.h"

static bool
passes_rows_on(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   query->groupClause == NIL && query->groupingSets == NIL &&
		   query->distinctClause == NIL &&
		   (query->setOperations == NULL || ((SetOperationStmt *) query->setOperations)->all) &&
		   bms_membership(root->all_baserels) != BMS_MULTIPLE;
}

static bool
index_gives_order(PlannerInfo *root, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		if (pathkeys_contained_in(root->sort_pathkeys,
								  build_index_pathkeys(root, lfirst(cell), ForwardScanDirection)) ||
			pathkeys_contained_in(root->sort_pathkeys,
								  build_index_pathkeys(root, lfirst(cell), BackwardScanDirection)))
			return true;
	}
	return false;
}

static bool
needs_no_sort(const ScannedTable *table)
{
	PlannerInfo *root = table->root;
	ListCell *cell;

	if (root->sort_pathkeys == NIL)
		return true;
	foreach (cell, table_stored_rels(table))
	{
		if (index_gives_order(root, lfirst(cell)))
			return true;
	}
	return false;
}

bool
cursor_may_follow(const PlannerInfo *root)
{
	/* Subqueries in expressions and in WITH are planned before their parent lists its tables. */
	return root->simple_rel_array != NULL && passes_rows_on(root) &&
		   (root->parent_root == NULL || cursor_may_follow(root->parent_root));
}

bool
may_be_updatable(const ScannedTable *table)
{
	return cursor_may_follow(table->root) && needs_no_sort(table);
}
