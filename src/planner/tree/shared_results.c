/*
 * shared_results.c
 *	  The CTEs and the subqueries that read nothing of an outer query's. Each is evaluated once.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"

#include "planner/cost/cost.h"
#include "planner/tree/reading.h"

typedef struct SharedResult
{
	int plan_id;
	int rows; /* the operator that gives them */
	List *columns;
	bool is_unstable; /* a second run might give other rows */
} SharedResult;

typedef struct CteUse
{
	const RelOptInfo *rel;
	PlannerInfo *owner; /* the query whose WITH clause has it */
	const CommonTableExpr *cte;
	int plan_id;
} CteUse;

static const SharedResult *
find_result(const Tree *tree, int plan_id)
{
	ListCell *cell;

	foreach (cell, tree->results)
	{
		if (((SharedResult *) lfirst(cell))->plan_id == plan_id)
			return lfirst(cell);
	}
	return NULL;
}

static Cost
init_plan_cost(const PlannerInfo *root, PlannerInfo *subroot, int plan_id)
{
	const Path *path = fetch_upper_rel(subroot, UPPERREL_FINAL, NULL)->cheapest_total_path;
	ListCell *cell;

	foreach (cell, root->init_plans)
	{
		const SubPlan *plan = lfirst(cell);

		if (plan->plan_id == plan_id)
			return Min(plan->startup_cost + plan->per_call_cost, memory_cost(path));
	}
	return 0;
}

/* Is one of the tree's scans of CTEs, from this one on, of an unstable result? */
static bool
reads_unstable_cte(const Tree *tree, int first_use)
{
	ListCell *cell;

	for_each_from (cell, tree->cte_uses, first_use)
	{
		if (find_result(tree, ((CteUse *) lfirst(cell))->plan_id)->is_unstable)
			return true;
	}
	return false;
}

List *
add_shared_result(Tree *tree, int plan_id, const Alias *alias)
{
	const SharedResult *known = find_result(tree, plan_id);

	if (known != NULL)
	{
		tree->top = known->rows;
		return known->columns;
	}

	PlannerInfo *subroot = list_nth(tree->root->glob->subroots, plan_id - 1);
	SharedResult *result = palloc(sizeof(SharedResult));
	int n_unstable = tree->n_unstable;
	int n_uses = list_length(tree->cte_uses);
	List *columns = add_subquery(tree, subroot, alias, NIL, NULL).columns;

	*result = (SharedResult){plan_id, tree->top, columns,
							 tree->n_unstable > n_unstable || reads_unstable_cte(tree, n_uses)};
	tree->results = lappend(tree->results, result);
	tree->spared += init_plan_cost(tree->root, subroot, plan_id);
	return columns;
}

/* NULL if the relation is no scan of a CTE that has been planned. */
static CteUse *
find_cte(PlannerInfo *root, const RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	ListCell *cte;
	ListCell *plan_id;

	if (rte->rtekind != RTE_CTE || rte->self_reference)
		return NULL;
	for (Index level = 0; level < rte->ctelevelsup; level++)
		root = root->parent_root;
	forboth (cte, root->parse->cteList, plan_id, root->cte_plan_ids)
	{
		CteUse scan = {rel, root, lfirst(cte), lfirst_int(plan_id)};

		if (strcmp(scan.cte->ctename, rte->ctename) == 0)
			return memcpy(palloc(sizeof(CteUse)), &scan, sizeof(CteUse));
	}
	return NULL;
}

/* The columns that the relation's conditions or the query above read. */
static Bitmapset *
attnums_read(const RelOptInfo *rel)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach (cell, list_concat(columns_read(rel), columns_tested(rel->baserestrictinfo)))
	{
		if (lfirst_node(Var, cell)->varattno > 0)
			attnums = bms_add_member(attnums, lfirst_node(Var, cell)->varattno);
	}
	return attnums;
}

/* Each scan gets columns of its own, so that two can be joined. */
void
add_cte_scan(Tree *tree, Reading reading, RelOptInfo *rel)
{
	const Alias *alias = planner_rt_fetch(rel->relid, reading.root)->eref;
	CteUse *scan = find_cte(reading.root, rel);
	int n_unstable = tree->n_unstable;

	if (scan == NULL || !list_member_ptr(tree->roots, scan->owner))
	{
		(void) REFUSE(&tree->translator, "Move the WITH clause into the subquery.",
					  "WITH query \"%s\" belongs to an outer query", alias->aliasname);
		return;
	}

	List *all = add_shared_result(tree, scan->plan_id,
								  makeAlias(scan->cte->ctename, scan->cte->ctecolnames));
	Bitmapset *attnums = tree_failed(tree) ? NULL : attnums_read(rel);
	List *names = list_make1(makeString(alias->aliasname));
	List *exprs = NIL;

	tree->n_unstable = n_unstable;
	tree->cte_uses = lappend(tree->cte_uses, scan);
	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
	{
		exprs = lappend(exprs, list_nth(all, attnum - 1));
		names = lappend(names, list_nth(alias->colnames, attnum - 1));
	}
	exprs = tree_add_columns(tree, OPERATOR_APPEND, exprs, names);
	for (int attnum = -1, c = 0; (attnum = bms_next_member(attnums, attnum)) >= 0; c++)
		add_binding(&tree->bindings, (Binding){.kind = BIND_COLUMN,
											   .id = (int) rel->relid,
											   .number = attnum,
											   .value = list_nth(exprs, c)});
	if (reading.gates != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER, .exprs = reading.gates});
}

static bool
has_cte_use(const Tree *tree, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, tree->cte_uses)
	{
		if (((CteUse *) lfirst(cell))->rel == rel)
			return true;
	}
	return false;
}

/* Has the query, or a subquery in its FROM, a scan of the CTE that the tree lacks? */
static bool
scans_cte_outside(const Tree *tree, PlannerInfo *root, const CommonTableExpr *cte)
{
	check_stack_depth();
	for (int relid = 1; root != NULL && relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *rel = root->simple_rel_array[relid];

		if (rel == NULL)
			continue;

		const CteUse *scan = find_cte(root, rel);

		if (scan != NULL ? scan->cte == cte && !has_cte_use(tree, rel)
						 : scans_cte_outside(tree, rel->subroot, cte))
			return true;
	}
	return false;
}

/* The parser's count of references will not do, as the planner copies the queries it inlines. */
static bool
is_read_outside(const Tree *tree, const CteUse *scan)
{
	ListCell *cell;

	foreach (cell, scan->owner->glob->subroots)
	{
		if (scans_cte_outside(tree, lfirst(cell), scan->cte))
			return true;
	}
	return scans_cte_outside(tree, scan->owner, scan->cte);
}

void
check_shared_results(Tree *tree)
{
	ListCell *cell;

	foreach (cell, tree_failed(tree) ? NIL : tree->cte_uses)
	{
		const CteUse *scan = lfirst(cell);

		if (find_result(tree, scan->plan_id)->is_unstable && is_read_outside(tree, scan))
			(void) REFUSE(&tree->translator, NULL,
						  "PostgreSQL reads WITH query \"%s\" too, and might get other rows",
						  scan->cte->ctename);
	}
}
