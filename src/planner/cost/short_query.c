/*
 * short_query.c
 *	  Queries so short that even considering a Gpu node would slow them too much.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"

#include "planner/cost/cost.h"

/* So few rows that nothing above their scan is worth a request. */
#define LOOKUP_ROWS 10

/* Nanoseconds to weigh a term, which is a call or an entry of the select list. */
#define TERM_TIME 2500

/* These are within the bound of pg_gpu.offload = auto, however short the query. */
#define FEW_TERMS 40

typedef struct Terms
{
	int count;
	QualCost cost; /* unlike the planner's own figure, with the aggregates' arguments */
} Terms;

/* Can PostgreSQL fetch the table's few wanted rows for less than any request costs? */
bool
is_cheap_lookup(const RelOptInfo *rel)
{
	const Path *cheapest = rel->pathlist != NIL ? linitial(rel->pathlist) : NULL;

	return rel->rows <= LOOKUP_ROWS && cheapest != NULL && cheapest->param_info == NULL &&
		   cheapest->total_cost < least_request_cost();
}

static bool
add_call(Oid function, void *context)
{
	Terms *terms = context;

	terms->count++;
	add_function_cost(NULL, function, NULL, &terms->cost);
	return false;
}

static bool
add_terms(Node *node, void *context)
{
	if (node == NULL)
		return false;
	((Terms *) context)->count += IsA(node, TargetEntry);
	(void) check_functions_in_node(node, add_call, context);
	return expression_tree_walker(node, add_terms, context);
}

/* In memory. A partitioned table has no paths yet. */
static Cost
scan_cost(const ScannedTable *table, const Path *path, Cost conditions)
{
	return path != NULL ? path->total_cost - disk_cost(path)
						: table->tuples * (cpu_tuple_cost + conditions);
}

/* Would weighing the query's many terms add over a tenth to its time? */
bool
has_too_many_terms(const ScannedTable *table)
{
	PlannerInfo *root = table->root;
	RelOptInfo *rel = table->rel;
	Terms where = {0};
	Terms above = {0};

	add_terms((Node *) extract_actual_clauses(rel->baserestrictinfo, false), &where);
	if (bms_membership(root->all_baserels) == BMS_SINGLETON)
		add_terms((Node *) list_make2(root->processed_tlist, root->parse->havingQual), &above);
	if (where.count + above.count <= FEW_TERMS)
		return false;

	Path *any = get_cheapest_path_for_pathkeys(rel->pathlist, NIL, NULL, TOTAL_COST, false);
	Path *ordered = get_cheapest_path_for_pathkeys(rel->pathlist, root->query_pathkeys, NULL,
												   TOTAL_COST, false);
	Cost rest = rel->rows * above.cost.per_tuple;
	Cost cost = scan_cost(table, any, where.cost.per_tuple) + rest;

	if (root->limit_tuples > 0 && (ordered != NULL || root->query_pathkeys == NIL))
		cost = Min(cost, root->limit_tuples / Max(rel->rows, 1) *
							 (scan_cost(table, ordered, where.cost.per_tuple) + rest));
	return cost < cost_of(10.0 * (where.count + above.count) * TERM_TIME);
}
