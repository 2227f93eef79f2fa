/*
 * path.c
 *	  A Gpu node's path, and its contest with the ordinary ones.
 *
 * The node's only child is the fallback: the best ordinary path for the same rows, with the same
 * target list. The planner frees paths that lose and changes others in place, so the fallback is
 * always a path that no relation lists any more.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/placeholder.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"

#include "common/compat.h"
#include "common/settings.h"
#include "planner/cost/cost.h"
#include "planner/partitions.h"

typedef struct GpuPath
{
	CustomPath custom;
	Candidate *candidate;
} GpuPath;

/* Is this sure to be the top of the statement's plan? */
static bool
is_topmost(PlannerInfo *root, const Path *path)
{
	return root->parent_root == NULL && root->tuple_fraction <= 0 &&
		   fetch_upper_rel(root, UPPERREL_FINAL, NULL)->cheapest_total_path == path;
}

/*
 * set_plan_references() compares each target with every column before its own, which is slow for
 * many aggregates that differ only deep down. It compares placeholders by their numbers, and then
 * removes them. No other node could find its inputs among those, so none may be above this one.
 */
static void
number_aggregates(PlannerInfo *root, CustomScan *plan)
{
	List *targets = plan->scan.plan.targetlist;
	ListCell *target;
	ListCell *column;

	if (plan->scan.plan.qual != NIL || list_length(targets) >= list_length(plan->custom_scan_tlist))
		return;
	forboth (target, targets, column, plan->custom_scan_tlist)
		if (!equal(lfirst_node(TargetEntry, target)->expr, lfirst_node(TargetEntry, column)->expr))
			return;
	forboth (target, targets, column, plan->custom_scan_tlist)
	{
		TargetEntry *entry = lfirst(column);

		if (IsA(entry->expr, Aggref))
			lfirst_node(TargetEntry, target)->expr = entry->expr =
				(Expr *) make_placeholder_expr(root, entry->expr, NULL);
	}
}

static Plan *
plan_gpu_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
			  List *fallback)
{
	CustomScan *plan = candidate_plan(((GpuPath *) path)->candidate, tlist, linitial(fallback));

	plan->flags = path->flags;
	if (root->parse->hasAggs && is_topmost(root, &path->path))
		number_aggregates(root, plan);
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "Gpu",
											   .PlanCustomPath = plan_gpu_path};

const Candidate *
path_candidate(const Path *path)
{
	return IsA(path, CustomPath) && ((const CustomPath *) path)->methods == &path_methods
			   ? ((const GpuPath *) path)->candidate
			   : NULL;
}

static Path *
make_gpu_path(Candidate *candidate, RelOptInfo *rel, Path *fallback)
{
	GpuPath *gpu = (GpuPath *) newNode(sizeof(GpuPath), T_CustomPath);
	bool sorts = offload_top(&candidate->offload, OPERATOR_SORT) != NULL;
	Path *path = &gpu->custom.path;

	gpu->candidate = candidate;
	gpu->custom.methods = &path_methods;
	gpu->custom.custom_paths = list_make1(fallback);

	/* Scroll wherever the ordinary plan could, which an Agg node cannot. */
	if (sorts || offload_top(&candidate->offload, OPERATOR_AGGREGATE) == NULL)
		gpu->custom.flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN;

	path->pathtype = T_CustomScan;
	path->parent = rel;
	path->pathtarget = fallback->pathtarget;
	path->rows = fallback->rows;
	path->pathkeys = sorts ? candidate->root->sort_pathkeys : NIL;

	List *tlist = make_tlist_from_pathtarget(path->pathtarget);

	blank_unread_keys(candidate, tlist);
	candidate_cost(candidate, path, get_tlist_exprs(tlist, true));
	return path;
}

/* The planner gives a fraction of the rows, or their number, or 0 for all. */
static double
share_of_rows(const Path *path, double fraction)
{
	return fraction <= 0 ? 1 : fraction < 1 ? fraction : Min(fraction / Max(path->rows, 1), 1);
}

/* The path that yields this fraction, or this number, of its rows soonest. */
static Path *
best_path(List *paths, double fraction)
{
	Path *best = NULL;
	ListCell *cell;

	foreach (cell, paths)
	{
		Path *path = lfirst(cell);

		if (path->param_info == NULL &&
			(best == NULL ||
			 compare_fractional_path_costs(path, best, share_of_rows(path, fraction)) < 0))
			best = path;
	}
	return best;
}

/* NULL if it is another extension's. */
static Path *
copy_path(PlannerInfo *root, Path *path)
{
	switch (nodeTag(path))
	{
		case T_IndexPath:
			return memcpy(palloc(sizeof(IndexPath)), path, sizeof(IndexPath));
		case T_BitmapHeapPath:
			return memcpy(palloc(sizeof(BitmapHeapPath)), path, sizeof(BitmapHeapPath));
		case T_AppendPath:
			return memcpy(palloc(sizeof(AppendPath)), path, sizeof(AppendPath));
		case T_MergeAppendPath:
			return memcpy(palloc(sizeof(MergeAppendPath)), path, sizeof(MergeAppendPath));
		case T_NestPath:
			return memcpy(palloc(sizeof(NestPath)), path, sizeof(NestPath));
		case T_MergePath:
			return memcpy(palloc(sizeof(MergePath)), path, sizeof(MergePath));
		case T_HashPath:
			return memcpy(palloc(sizeof(HashPath)), path, sizeof(HashPath));
		case T_GatherPath:
			return memcpy(palloc(sizeof(GatherPath)), path, sizeof(GatherPath));
		case T_GatherMergePath:
			return memcpy(palloc(sizeof(GatherMergePath)), path, sizeof(GatherMergePath));
		default:
			return IS_JOIN_REL(path->parent)
					   ? NULL
					   : create_seqscan_path(root, path->parent, NULL, path->parallel_workers);
	}
}

/* The paths of a table or a join may include no Gather yet, so make the one that it may need. */
static Path *
copied_fallback(PlannerInfo *root, RelOptInfo *rel)
{
	Path *serial = copy_path(root, best_path(rel->pathlist, root->tuple_fraction));
	Path *partial =
		rel->partial_pathlist != NIL ? copy_path(root, linitial(rel->partial_pathlist)) : NULL;

	if (serial == NULL || partial == NULL)
		return serial;
	return best_path(
		list_make2(serial, create_gather_path(root, rel, partial, rel->reltarget, NULL, NULL)),
		root->tuple_fraction);
}

static void
offer(RelOptInfo *rel, Path *path)
{
	if (gpu_offload >= OFFLOAD_FORCE)
		rel->pathlist = rel->partial_pathlist = NIL;
	add_path(rel, path);
}

static Path *
table_or_join_path(Candidate *candidate, RelOptInfo *rel)
{
	Path *fallback = copied_fallback(candidate->root, rel);
	Path *path = fallback != NULL ? make_gpu_path(candidate, rel, fallback) : NULL;

	if (path == NULL || gpu_offload != OFFLOAD_AUTO)
		return path;
	return candidate_pays(candidate, path, fallback, 1) ? path : NULL;
}

/* Above a join of partitions, the planner builds its paths anew and would lose the node's. */
bool
candidate_suits_join(Candidate *candidate, RelOptInfo *joined)
{
	return candidate->placement == PLACEMENT_JOIN && !IS_PARTITIONED_REL(joined) &&
		   table_or_join_path(candidate, joined) != NULL;
}

static void
add_table_or_join_path(Candidate *candidate, RelOptInfo *rel)
{
	Path *path = table_or_join_path(candidate, rel);

	if (path == NULL)
		return;
	offer(rel, path);
	if (candidate->placement == PLACEMENT_TABLE)
		partitioned_protect_path(candidate->table);
	else
		set_cheapest(rel);
}

void
candidate_add_path(Candidate *candidate, RelOptInfo *rel)
{
	PlannerInfo *root = candidate->root;

	if (candidate->placement == PLACEMENT_TABLE || candidate->placement == PLACEMENT_JOIN)
	{
		add_table_or_join_path(candidate, rel);
		return;
	}

	/* A Limit's cost already allows for the rows that it leaves unread. */
	bool limited = candidate->placement == PLACEMENT_FINAL && limit_needed(root->parse);
	Path *ordinary = best_path(rel->pathlist, limited ? 0 : root->tuple_fraction);
	Path *fallback = limited ? castNode(LimitPath, ordinary)->subpath : ordinary;

	/* This kind begins with the query's final targets, which may hold set-returning calls. */
	if (IsA(fallback, MinMaxAggPath) && candidate->placement == PLACEMENT_GROUPS)
		fallback->pathtarget = rel->reltarget;

	Path *path = make_gpu_path(candidate, rel, fallback);
	Cost run_cost = fallback->total_cost - fallback->startup_cost;
	double share = 1; /* as for a path that will have to be sorted */

	if (limited && run_cost > 0)
		share = (ordinary->total_cost - fallback->startup_cost) / run_cost;
	else if (!limited && pathkeys_contained_in(root->sort_pathkeys, ordinary->pathkeys))
		share = share_of_rows(ordinary, root->tuple_fraction);
	if (gpu_offload != OFFLOAD_AUTO)
		deduct_spared(candidate, path);
	else if (!candidate_pays(candidate, path, fallback, share))
		return;

	if (limited)
	{
		LimitPath *limit = memcpy(palloc(sizeof(LimitPath)), ordinary, sizeof(LimitPath));

		limit->subpath = path;
		limit->path.startup_cost = path->startup_cost;
		limit->path.total_cost =
			path->startup_cost + share * (path->total_cost - path->startup_cost);
		limit->path.pathkeys = path->pathkeys;
		limit->path.parallel_safe = false;
		limit->path.parallel_workers = 0;
		path = &limit->path;
		path_forget_disabled(path);
	}
	rel->pathlist = list_delete_ptr(rel->pathlist, ordinary);
	offer(rel, path);
}
