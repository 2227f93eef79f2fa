/*
 * generic_plans.c
 *	  The test that a Gpu node makes of a prepared statement's parameters, when it runs.
 *
 * In a generic plan, an index is the better way for some values and the engine for others. The
 * fallback's cost is taken to grow with the rows that its index finds, and the node runs only if
 * those are estimated to be enough.
 */
#include "postgres.h"

#include <float.h>

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "planner/cost/cost.h"

/* The node's own work grows with the rows too, so only this much of the fallback's is a gain. */
#define GAINED_SHARE 0.7

static bool
has_client_parameter(Node *node, void *context)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return node != NULL && expression_tree_walker(node, has_client_parameter, context);
}

/* The largest partition stands for all of them. */
static const RelOptInfo *
indexed_relation(const ScannedTable *table)
{
	List *rels = table_stored_rels(table);
	const RelOptInfo *largest = linitial(rels);
	ListCell *cell;

	foreach (cell, rels)
		if (lfirst_node(RelOptInfo, cell)->tuples > largest->tuples)
			largest = lfirst(cell);
	return largest;
}

static bool
index_awaits_parameters(const RelOptInfo *rel)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, cell)->clause;

		if (has_client_parameter(clause, NULL))
			pull_varattnos(clause, rel->relid, &columns);
	}
	foreach (cell, rel->indexlist)
		if (bms_is_member(lfirst_node(IndexOptInfo, cell)->indexkeys[0] -
							  FirstLowInvalidHeapAttributeNumber,
						  columns))
			return true;
	return false;
}

const ScannedTable *
table_awaiting_parameters(const Candidate *candidate)
{
	const ScannedTable *largest = NULL;
	ListCell *cell;

	foreach (cell, candidate->tables)
	{
		const ScannedTable *table = lfirst(cell);

		if ((largest == NULL || table->tuples > largest->tuples) &&
			index_awaits_parameters(indexed_relation(table)))
			largest = table;
	}
	return largest;
}

/* NULL unless the scan reads one index. */
static const IndexPath *
index_of(const Path *scan)
{
	if (scan != NULL && IsA(scan, BitmapHeapPath))
		scan = ((const BitmapHeapPath *) scan)->bitmapqual;
	return scan != NULL && IsA(scan, IndexPath) && scan->param_info == NULL
			   ? (const IndexPath *) scan
			   : NULL;
}

static List *
index_conditions(const IndexPath *index)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach (cell, index->indexclauses)
		conditions = lappend(conditions, lfirst_node(IndexClause, cell)->rinfo->clause);
	return conditions;
}

/* Most values of an equality select about as many rows as the plan was made for. */
static bool
has_range(List *conditions)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		const OpExpr *test = lfirst(cell);

		if (has_client_parameter((Node *) test, NULL) &&
			(!IsA(test, OpExpr) || get_oprrest(test->opno) != F_EQSEL))
			return true;
	}
	return false;
}

/* How much the node's gain grows if the index finds as many rows again. */
static Cost
gain_from_rows(const Candidate *candidate, const ScannedTable *table, const Path *path,
			   const Path *scan)
{
	Cost growth = offload_is_chain(&candidate->offload)
					  ? candidate->fallback_cost - candidate->spared
					  : memory_cost(scan) * Max(table->tuples, 1) / Max(scan->parent->tuples, 1);

	return GAINED_SHARE * growth - (path->total_cost - path->startup_cost);
}

/* A copy in which the table, and not the scan's partition, is relation 1. */
static List *
conditions_on_table(List *conditions, const ScannedTable *table, const Path *scan)
{
	Relation from = table_open(planner_rt_fetch(scan->parent->relid, table->root)->relid, NoLock);
	Relation to = table_open(table->scan.relid, NoLock);

	conditions = copyObject(conditions);
	ChangeVarNodes((Node *) conditions, (int) scan->parent->relid, 1, 0);
	conditions = map_partition_varattnos(conditions, 1, to, from);
	table_close(to, NoLock);
	table_close(from, NoLock);
	return conditions;
}

bool
plan_parameter_test(Candidate *candidate, const ScannedTable *table, const Path *path,
					const Path *fallback, bool reads_all)
{
	const Path *scan = find_scan(fallback, indexed_relation(table));
	const IndexPath *index = index_of(scan);
	List *conditions = index != NULL ? index_conditions(index) : NIL;
	Cost loss = candidate->own_cost - candidate->fallback_cost;

	if (!has_client_parameter((Node *) conditions, NULL))
		return loss < 0 && (index != NULL || (scan != NULL && scan->pathtype == T_SeqScan));

	/* The estimate at execution knows nothing of rows that the user must not see. */
	if (table->scan.secret_entries || contain_subplans((Node *) conditions))
		return false;

	Cost growth = gain_from_rows(candidate, table, path, scan);
	double share = index->indexselectivity;

	if (loss < 0)
		share *= candidate->own_cost / candidate->fallback_cost;
	else if (reads_all && growth > 0 && has_range(conditions))
		share *= 1 + loss / growth;
	else
		return false;
	if (share >= 1)
		return false;

	/* The part of the node's cost that does not shrink as partitions are pruned. */
	double fixed =
		offload_is_chain(&candidate->offload) ? Min(request_cost() / candidate->own_cost, 1) : 1;

	candidate->tested = table;
	candidate->test = (ParameterTest){
		.conditions = conditions_on_table(conditions, table, scan),
		.least_rows = share * fixed * table->tuples,
		.least_share = share * (1 - fixed),
		.allowance =
			reads_all ? Max(growth, 0) /
							Max(index->indexselectivity * heap_cost(candidate, table), DBL_EPSILON)
					  : 0};
	return true;
}
