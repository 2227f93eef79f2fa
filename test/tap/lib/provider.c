/*
 * provider.c
 *	  A stand-in for an extension that keeps a table's rows outside its heap.
 *
 * A table whose name begins with "elsewhere" has ROWS rows of NULLs, whatever its heap holds.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#define ROWS 200000

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

typedef struct ElsewhereState
{
	CustomScanState custom;
	int returned;
} ElsewhereState;

static set_rel_pathlist_hook_type next_hook;

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
}

static void
restart_scan(CustomScanState *node)
{
	((ElsewhereState *) node)->returned = 0;
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	if (((ElsewhereState *) node)->returned++ >= ROWS)
		return NULL;
	return ExecStoreAllNullTuple(node->ss.ps.ps_ResultTupleSlot);
}

static const CustomExecMethods exec_methods = {.CustomName = "Elsewhere",
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = next_row,
											   .EndCustomScan = restart_scan,
											   .ReScanCustomScan = restart_scan};

static Node *
create_state(CustomScan *plan)
{
	ElsewhereState *state = (ElsewhereState *) newNode(sizeof(ElsewhereState), T_CustomScanState);

	state->custom.methods = &exec_methods;
	return (Node *) state;
}

static const CustomScanMethods scan_methods = {"Elsewhere", create_state};

static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
		  List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.plan.targetlist = tlist;
	plan->scan.scanrelid = rel->relid;
	plan->methods = &scan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = "Elsewhere",
											   .PlanCustomPath = plan_path};

static void
replace_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (next_hook != NULL)
		next_hook(root, rel, rti, rte);
	if (rte->rtekind != RTE_RELATION || strncmp(get_rel_name(rte->relid), "elsewhere", 9) != 0)
		return;

	CustomPath *path = makeNode(CustomPath);

	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = rel->reltarget;
	path->path.rows = ROWS;
	path->path.total_cost = ROWS;
	path->methods = &path_methods;
	rel->pathlist = list_make1(path);
	rel->partial_pathlist = NIL;
}

void
_PG_init(void)
{
	next_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = replace_paths;
}
