/*
 * parameters.c
 *	  Whether a generic plan's parameters select enough rows to repay an offload.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/partition.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "common/compat.h"
#include "executor/parameters.h"
#include "executor/trial.h"
#include "translate/translate.h"

typedef struct Estimate
{
	const OffloadScan *scan;
	List *relids; /* the table, or the partitions that are left */
	ParamListInfo parameters;
	double n_rows;
	double n_selected;
} Estimate;

/* As the planner would estimate them for these values. */
static void
add_rows(Estimate *estimate, Oid relid, Oid reader, List *conditions)
{
	PlannerInfo *root = makeNode(PlannerInfo);
	RangeTblEntry *table = makeNode(RangeTblEntry);

	table->rtekind = RTE_RELATION;
	table->relid = relid;
	table->relkind = get_rel_relkind(relid);
	table->rellockmode = AccessShareLock;
	root->parse = makeNode(Query);
	root->parse->commandType = CMD_SELECT;
	root->parse->rtable = list_make1(table);
	read_as_role(root->parse, table, reader);
	root->glob = makeNode(PlannerGlobal);
	root->glob->boundParams = estimate->parameters;
	root->query_level = 1;
	root->planner_cxt = CurrentMemoryContext;
	setup_simple_rel_arrays(root);

	double n_rows = build_simple_rel(root, 1, NULL)->tuples;

	estimate->n_rows += n_rows;
	estimate->n_selected += n_rows * clauselist_selectivity(root, conditions, 0, JOIN_INNER, NULL);
}

/*
 * Autovacuum analyzes partitions, but never their parent. Whoever may read the parent may use their
 * statistics, as in the planner.
 */
static void
run_estimate(void *argument)
{
	Estimate *estimate = argument;
	Relation table = table_open(estimate->scan->relid, NoLock);
	bool may_read =
		pg_class_aclcheck(estimate->scan->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	ListCell *cell;

	foreach (cell, estimate->relids)
	{
		Relation part = table_open(lfirst_oid(cell), AccessShareLock);

		CHECK_FOR_INTERRUPTS();
		add_rows(estimate, lfirst_oid(cell), may_read ? part->rd_rel->relowner : InvalidOid,
				 map_partition_varattnos(estimate->scan->test.conditions, 1, part, table));
		table_close(part, NoLock);
	}
	table_close(table, NoLock);
}

/*
 * An estimate evaluates all that it can of the conditions. The ordinary plan may skip a branch of
 * one, or never scan the index, so an error is left for that plan to raise.
 */
static bool
try_to_estimate(Estimate *estimate)
{
	if (expression_may_fail((Node *) estimate->scan->test.conditions))
		return run_trial(run_estimate, estimate) == TRIAL_SUCCEEDED;
	run_estimate(estimate);
	return true;
}

bool
parameters_select_enough(const OffloadScan *scan, List *relids, ParamListInfo parameters,
						 HeapAllowance *allowance, Refusal *refusal)
{
	*allowance = scan->allowance;
	if (scan->test.conditions == NIL)
		return true;

	Estimate estimate = {.scan = scan, .relids = relids, .parameters = parameters};

	if (!try_to_estimate(&estimate))
		return refuse(refusal, "a condition on the parameters may raise an error", NULL);

	double surplus = (estimate.n_selected - scan->test.least_rows) / Max(estimate.n_rows, 1) -
					 scan->test.least_share;

	allowance->share += surplus * scan->test.allowance;
	return surplus >= 0 ||
		   refuse(refusal, "the parameters select so few rows that an index costs less", NULL);
}
