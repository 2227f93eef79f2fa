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

/* What remains in memory, in multiples of cpu_tuple_cost: for a page, and for an index's row. */
#define PAGE_TUPLES 10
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

	return Max(path->total_cost - fetched * rel->tuples * per_row / (path->parallel_workers + 1),
			   0);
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
		case T_CustomPath:
			/* A node that only scans is charged for its fallback's disk: see path.c. */
			return path_candidate(path) != NULL &&
						   path_candidate(path)->placement == PLACEMENT_TABLE &&
						   gpu_offload == OFFLOAD_AUTO
					   ? disk_cost(linitial(((const CustomPath *) path)->custom_paths))
					   : 0;
		case T_MinMaxAggPath:
			return path->total_cost;
		default:
		{
			List *inputs = path_inputs(path);

			/* A Limit reads only a part of its input, and a join's inner side is an unnest. */
			return inputs != NIL && !IsA(path, LimitPath) ? disk_cost(linitial(inputs)) : 0;
		}
	}
}
