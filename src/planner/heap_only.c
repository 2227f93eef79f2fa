/*
 * heap_only.c
 *	  Whether PostgreSQL's paths read a table from its heap, as the cache does.
 *
 * Another extension may keep a table's rows elsewhere, as TimescaleDB does for a compressed chunk,
 * and replace the table's paths with its own or with scans of other tables. Its hook may run before
 * ours or after, so the paths are looked at each time that a Gpu node is about to displace them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "planner/partitions.h"

#define SUBPATH_OF(type) \
	case T_##type:       \
		return list_make1(((const type *) path)->subpath)

List *
path_inputs(const Path *path)
{
	switch (nodeTag(path))
	{
		case T_AppendPath:
			return ((const AppendPath *) path)->subpaths;
		case T_MergeAppendPath:
			return ((const MergeAppendPath *) path)->subpaths;
		case T_NestPath:
		case T_HashPath:
		case T_MergePath:
			return list_make2(((const JoinPath *) path)->outerjoinpath,
							  ((const JoinPath *) path)->innerjoinpath);
		case T_IncrementalSortPath:
			return list_make1(((const SortPath *) path)->subpath);
			SUBPATH_OF(AggPath);
			SUBPATH_OF(GatherMergePath);
			SUBPATH_OF(GatherPath);
			SUBPATH_OF(GroupPath);
			SUBPATH_OF(GroupingSetsPath);
			SUBPATH_OF(LimitPath);
			SUBPATH_OF(MaterialPath);
			SUBPATH_OF(MemoizePath);
			SUBPATH_OF(ProjectSetPath);
			SUBPATH_OF(ProjectionPath);
			SUBPATH_OF(SortPath);
			SUBPATH_OF(SubqueryScanPath);
			SUBPATH_OF(UniquePath);
			SUBPATH_OF(UpperUniquePath);
			SUBPATH_OF(WindowAggPath);
		default:
			return NIL;
	}
}

static bool
is_part_of(const PlannerInfo *root, const RelOptInfo *rel, const RelOptInfo *table)
{
	while (rel != NULL && rel != table)
		rel = partitioned_parent(root, rel);
	return rel != NULL;
}

static bool
all_read_heap(const ScannedTable *table, List *paths)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, paths)
	{
		const Path *path = lfirst(cell);
		const RelOptInfo *rel = path->parent;

		if (IsA(path, ForeignPath) || (IsA(path, CustomPath) && path_candidate(path) == NULL))
			return false;
		if (IS_SIMPLE_REL(rel) && rel->rtekind == RTE_RELATION &&
			!is_part_of(table->root, rel, table->rel))
			return false;
		if (!all_read_heap(table, path_inputs(path)))
			return false;
	}
	return true;
}

/* The paths of a query's only relation become the query's own, and may have been freed since. */
static List *
paths_of(const ScannedTable *table)
{
	List *final = table->root->upper_rels[UPPERREL_FINAL];
	bool is_alone = bms_equal(table->rel->relids, table->root->all_baserels);

	if (is_alone && final != NIL && linitial_node(RelOptInfo, final)->pathlist != NIL)
		return linitial_node(RelOptInfo, final)->pathlist;
	return table->rel->pathlist;
}

bool
paths_read_heap(const ScannedTable *table, const RelOptInfo *rel)
{
	return all_read_heap(table, paths_of(table)) &&
		   (rel == NULL || rel == table->rel || all_read_heap(table, rel->pathlist));
}
