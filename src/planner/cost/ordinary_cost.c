/*
 * ordinary_cost.c
 *	  What an ordinary path costs if its pages are in memory, beside what the planner says.
 *
 * The planner charges for a disk. A table that is worth caching is often in memory, and a Gpu node
 * must beat the ordinary plan even then. The planner also charges less than they take for hashing
 * rows, and for finding their columns. Too low a cost here only loses an offload.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/spccache.h"

#include "common/settings.h"
#include "planner/cost/cost.h"

/*
 * What remains in memory, in multiples of cpu_tuple_cost: for a page, for a search of an index, and
 * for each row that it finds.
 */
#define PAGE_TUPLES 30
#define SEARCH_TUPLES 30
#define FETCH_TUPLES 2

/* Nanoseconds that the planner leaves out: for a page that an index leads to, and for each row. */
#define FOUND_PAGE_TIME 450
#define COLUMN_TIME 3 /* each of those up to the last that is read */
#define HASHED_GROUP_TIME 70
#define SORTED_GROUP_TIME 15
#define HASH_JOIN_TIME 35
#define SORT_TIME 25
#define WINDOW_TIME 150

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

/* A nested loop reads its inner side many times. A merge join may read only a part of each. */
static Cost
join_disk_cost(const JoinPath *join)
{
	const Path *outer = join->outerjoinpath;
	const Path *inner = join->innerjoinpath;
	Cost inner_disk = disk_cost(inner);

	if (join->path.pathtype == T_NestLoop && inner->param_info != NULL && inner->total_cost > 0)
		inner_disk *= Max(join->path.total_cost - outer->total_cost, 0) / inner->total_cost;

	double share = Min(join->path.total_cost / Max(outer->total_cost + inner->total_cost, 1), 1);

	/* Min() would recurse twice, and so double the time with each join. */
	return fmin(share * (disk_cost(outer) + inner_disk), join->path.total_cost);
}

/* Its temporary files stay in memory too. */
static Cost
sort_disk_cost(const SortPath *sort)
{
	double rows = Max(sort->subpath->rows, 2);
	Cost comparing = 2 * cpu_operator_cost * rows * log2(rows);

	return disk_cost(sort->subpath) +
		   Max(sort->path.startup_cost - sort->subpath->total_cost - comparing, 0);
}

static bool
is_charged_for_disk(const Candidate *candidate)
{
	return candidate != NULL && gpu_offload == OFFLOAD_AUTO &&
		   (table_awaiting_parameters(candidate) != NULL ||
			candidate->placement == PLACEMENT_TABLE || candidate->placement == PLACEMENT_JOIN);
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
			/* A node that only scans or joins is charged for its fallback's disk: see choice.c. */
			return is_charged_for_disk(path_candidate(path))
					   ? disk_cost(linitial(((const CustomPath *) path)->custom_paths))
					   : 0;
		case T_SortPath:
			return sort_disk_cost((const SortPath *) path);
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

/* The last column that a scan has to find. */
static int
last_column(const RelOptInfo *rel)
{
	int last = 0;
	ListCell *cell;

	foreach (cell, list_concat(columns_tested(rel->baserestrictinfo), rel->reltarget->exprs))
		if (IsA(lfirst(cell), Var))
			last = Max(last, ((Var *) lfirst(cell))->varattno);
	return last;
}

/* The planner prefers a bitmap to a scan of the same index only if the rows are scattered. */
static double
found_pages(const Path *path)
{
	const RelOptInfo *rel = path->parent;
	double page_cost;

	get_tablespace_page_costs(rel->reltablespace, &page_cost, NULL);
	if (IsA(path, IndexPath))
		return Min(disk_cost(path) / Max(page_cost, 1), rel->pages);

	const IndexPath *index = (const IndexPath *) ((const BitmapHeapPath *) path)->bitmapqual;

	if (!IsA(index, IndexPath) || !index->indexinfo->amhasgettuple)
		return 0;
	return rel->pages * -expm1(-index->indexselectivity * rel->tuples / Max(rel->pages, 1)) /
		   (path->parallel_workers + 1);
}

static double
time_for_each_input(const Path *path)
{
	switch (nodeTag(path))
	{
		case T_AggPath:
		{
			AggStrategy strategy = ((const AggPath *) path)->aggstrategy;

			return strategy == AGG_HASHED	? HASHED_GROUP_TIME
				   : strategy == AGG_SORTED ? SORTED_GROUP_TIME
											: 0;
		}
		case T_GroupingSetsPath:
			return HASHED_GROUP_TIME * list_length(((const GroupingSetsPath *) path)->rollups);
		case T_HashPath:
			return HASH_JOIN_TIME;
		case T_SortPath:
			return SORT_TIME;
		case T_WindowAggPath:
			return WINDOW_TIME;
		default:
			return 0;
	}
}

Cost
unpriced_cost(const Path *path)
{
	const Candidate *candidate = path_candidate(path);
	double n_workers = path->parallel_workers + 1;
	Cost cost = 0;
	ListCell *cell;

	check_stack_depth();
	if (candidate != NULL)
		return candidate->discount;
	if (path->pathtype == T_SeqScan)
		return cost_of(path->parent->tuples * last_column(path->parent) * COLUMN_TIME / n_workers);
	if (IsA(path, IndexPath) || IsA(path, BitmapHeapPath))
		return cost_of(found_pages(path) * FOUND_PAGE_TIME);

	/* A Limit reads only a part of its input. */
	foreach (cell, IsA(path, LimitPath) ? NIL : path_inputs(path))
	{
		const Path *input = lfirst(cell);
		double n_sharing = IsA(path, AppendPath) ? n_workers / (input->parallel_workers + 1) : 1;

		cost += unpriced_cost(input) / n_sharing + cost_of(input->rows * time_for_each_input(path));
	}
	return cost;
}

const Path *
find_scan(const Path *path, const RelOptInfo *rel)
{
	const Candidate *candidate = path_candidate(path);
	const Path *scan = NULL;
	ListCell *cell;

	check_stack_depth();
	if (candidate != NULL)
		return candidate->tested != NULL
				   ? find_scan(linitial(((const CustomPath *) path)->custom_paths), rel)
				   : NULL;
	if (path->parent == rel && (path_inputs(path) == NIL || IsA(path, AppendPath)))
		return path;
	foreach (cell, path_inputs(path))
		scan = scan != NULL ? scan : find_scan(lfirst(cell), rel);
	return scan;
}

int
count_workers(const Path *path)
{
	int n_workers = path->parallel_workers;
	ListCell *cell;

	foreach (cell, path_inputs(path))
	{
		int below = count_workers(lfirst(cell));

		n_workers = Max(n_workers, below);
	}
	return n_workers;
}
