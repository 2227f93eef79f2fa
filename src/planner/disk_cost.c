/*
 * disk_cost.c
 *	  What the planner charges an ordinary path for reading a disk.
 *
 * A table that is worth caching is often in memory, where an index scan takes a tenth of the time
 * that its cost suggests. A Gpu node must beat the ordinary plan even then. Too high a figure here
 * only loses an offload.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/spccache.h"

#include "common/settings.h"
#include "planner/cost.h"

/*
 * What remains in memory, in multiples of cpu_tuple_cost: for a page, for a search of an index, and
 * for each row that it finds.
 */
#define PAGE_TUPLES 10
#define SEARCH_TUPLES 30
#define FETCH_TUPLES 2

static Cost
scan_disk_cost(const RelOptInfo *rel)
{
	double page_cost;

	get_tablespace_page_costs(rel->reltablespace, NULL, &page_cost);
	return rel->pages * Max(page_cost - PAGE_TUPLES * cpu_tuple_cost, 0);
}

static Cost
index_disk_cost(const Path *path, Selectivity fetched)
{
	const RelOptInfo *rel = path->parent;
	Cost per_row = FETCH_TUPLES * cpu_tuple_cost + rel->baserestrictcost.per_tuple +
				   path->pathtarget->cost.per_tuple;
	Cost rows = fetched * rel->tuples * per_row / (path->parallel_workers + 1);

	return Max(path->total_cost - SEARCH_TUPLES * cpu_tuple_cost - rows, 0);
}

static Cost
bitmap_disk_cost(const BitmapHeapPath *path)
{
	Selectivity fetched;
	Cost unused;

	cost_bitmap_tree_node(path->bitmapqual, &unused, &fetched);
	return index_disk_cost(&path->path, fetched);
}

/* A parallel Append divides among its workers the paths that are not partial. */
static Cost
append_disk_cost(const Path *append, List *paths)
{
	Cost disk = 0;
	Cost total = 0;
	ListCell *cell;

	foreach (cell, paths)
	{
		disk += disk_cost(lfirst(cell));
		total += ((Path *) lfirst(cell))->total_cost;
	}
	return total > append->total_cost ? disk * append->total_cost / total : disk;
}

/* A nested loop reads its inner side many times, and any other join once. */
static Cost
join_disk_cost(const JoinPath *join)
{
	const Path *outer = join->outerjoinpath;
	const Path *inner = join->innerjoinpath;
	Cost inner_disk = disk_cost(inner);

	if (join->path.pathtype == T_NestLoop && inner->param_info != NULL && inner->total_cost > 0)
		inner_disk *= Max(join->path.total_cost - outer->total_cost, 0) / inner->total_cost;
	return Min(disk_cost(outer) + inner_disk, join->path.total_cost);
}

static bool
is_charged_for_disk(const Candidate *candidate)
{
	return candidate != NULL && gpu_offload == OFFLOAD_AUTO &&
		   (candidate->placement == PLACEMENT_TABLE || candidate->placement == PLACEMENT_JOIN);
}

Cost
disk_cost(const Path *path)
{
	check_stack_depth();
	switch (nodeTag(path))
	{
		case T_Path:
			return path->pathtype == T_SeqScan ? scan_disk_cost(path->parent) : 0;
		case T_IndexPath:
			return index_disk_cost(path, ((const IndexPath *) path)->indexselectivity);
		case T_BitmapHeapPath:
			return bitmap_disk_cost((const BitmapHeapPath *) path);
		case T_AppendPath:
			return append_disk_cost(path, ((const AppendPath *) path)->subpaths);
		case T_MergeAppendPath:
			return append_disk_cost(path, ((const MergeAppendPath *) path)->subpaths);
		case T_NestPath:
		case T_HashPath:
		case T_MergePath:
			return join_disk_cost((const JoinPath *) path);
		case T_CustomPath:
			/* A node that only scans or joins is charged for its fallback's disk: see path.c. */
			return is_charged_for_disk(path_candidate(path))
					   ? disk_cost(linitial(((const CustomPath *) path)->custom_paths))
					   : 0;
		case T_MinMaxAggPath:
			return path->total_cost;
		default:
		{
			List *inputs = path_inputs(path);

			/* A Limit reads only a part of its input. */
			return inputs != NIL && !IsA(path, LimitPath) ? disk_cost(linitial(inputs)) : 0;
		}
	}
}
