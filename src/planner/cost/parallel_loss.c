/*
 * parallel_loss.c
 *	  What a Gpu node in the subquery of IN, ANY or ALL may cost the query around it.
 *
 * No parallel worker may run the node, so none may test the condition that holds it, and the outer
 * query's scan then has no workers either. That query is planned later, so its tables' sizes must
 * do.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/syscache.h"

#include "planner/cost/cost.h"

/* The share of its rows that the planner expects such a subquery, and no other, to be asked for. */
#define QUANTIFIED_FRACTION 0.5

/*
 * The most that workers save on a row, which is often joined too, in multiples of cpu_tuple_cost.
 */
#define LOST_TUPLES 4

static double
rows_worth_workers(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	double rows = 0;

	if (!HeapTupleIsValid(tuple))
		return 0;

	const FormData_pg_class *table = (Form_pg_class) GETSTRUCT(tuple);

	if (table->relkind == RELKIND_PARTITIONED_TABLE ||
		table->relpages >= min_parallel_table_scan_size)
		rows = Max(table->reltuples, 0);
	ReleaseSysCache(tuple);
	return rows;
}

Cost
parallel_loss(const PlannerInfo *root, const Path *fallback)
{
	double rows = 0;
	ListCell *cell;

	/* A subquery in FROM is planned once its parent has listed its relations, and no other is. */
	while (root->parent_root != NULL && root->parent_root->simple_rel_array != NULL)
		root = root->parent_root;
	if (root->parent_root == NULL || root->tuple_fraction != QUANTIFIED_FRACTION ||
		!fallback->parallel_safe || root->parent_root->plan_params != NIL)
		return 0;
	foreach (cell, root->parent_root->parse->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_RELATION)
			rows += rows_worth_workers(lfirst_node(RangeTblEntry, cell)->relid);
	}
	return rows * cpu_tuple_cost * Min(max_parallel_workers_per_gather, LOST_TUPLES);
}
