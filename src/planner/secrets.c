/*
 * secrets.c
 *	  Whether a table's dictionaries may hold strings that the query must not reveal.
 */
#include "postgres.h"

#include "parser/parsetree.h"
#include "utils/rls.h"

#include "cache/registry/partitions.h"
#include "common/compat.h"
#include "planner/partitions.h"

/* May a partition's dictionaries hold strings of siblings that the user cannot read? */
static bool
siblings_may_be_secret(PlannerInfo *root, const RangeTblEntry *rte)
{
	Oid top = rte->rtekind == RTE_RELATION ? partition_root(rte->relid) : InvalidOid;

	if (!OidIsValid(top))
		return false;

	/* The plan must not outlive a change to the root's privileges or policies. */
	root->glob->relationOids = list_append_unique_oid(root->glob->relationOids, top);
	root->glob->dependsOnRole = true;
	return pg_class_aclcheck(top, GetUserId(), ACL_SELECT) != ACLCHECK_OK ||
		   check_enable_rls(top, InvalidOid, true) == RLS_ENABLED;
}

/* Of a partition, a child table or a branch of UNION ALL; else 0. */
static Index
parent_of(const PlannerInfo *root, Index relid)
{
	const AppendRelInfo *info = root->append_rel_array ? root->append_rel_array[relid] : NULL;

	return info ? info->parent_relid : 0;
}

/*
 * A subquery's planner does not know which of its parent's entries it serves, so any barrier in an
 * enclosing query counts.
 */
bool
entries_may_be_secret(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	for (Index relid = rel->relid; relid != 0; relid = parent_of(root, relid))
	{
		const RangeTblEntry *rte = planner_rt_fetch(relid, root);

		if (rte->securityQuals != NIL || rte->security_barrier ||
			(partitioned_parent(root, root->simple_rel_array[relid]) == NULL &&
			 siblings_may_be_secret(root, rte)))
			return true;
	}
	/* A removed self-join leaves its conditions, its policies among them, to the other entry. */
	foreach (cell, root->parse->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->securityQuals != NIL && rte->relid == planner_rt_fetch(rel->relid, root)->relid)
			return true;
	}
	for (PlannerInfo *outer = root->parent_root; outer != NULL; outer = outer->parent_root)
	{
		foreach (cell, outer->parse->rtable)
		{
			if (lfirst_node(RangeTblEntry, cell)->security_barrier)
				return true;
		}
	}
	return false;
}
