/*
 * parameters.c
 *	  Whether a generic plan's parameters select enough rows to repay an offload.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "executor/parameters.h"
#include "executor/trial.h"
#include "translate/translate.h"

/* As the planner would estimate it for these values. */
static double
selected_share(const OffloadScan *scan, ParamListInfo parameters)
{
	PlannerInfo *root = makeNode(PlannerInfo);
	RangeTblEntry *table = makeNode(RangeTblEntry);

	table->rtekind = RTE_RELATION;
	table->relid = scan->relid;
	table->relkind = get_rel_relkind(scan->relid);
	table->rellockmode = AccessShareLock;
	root->parse = makeNode(Query);
	root->parse->commandType = CMD_SELECT;
	root->parse->rtable = list_make1(table);
	read_as_role(root->parse, table, InvalidOid);
	root->glob = makeNode(PlannerGlobal);
	root->glob->boundParams = parameters;
	root->query_level = 1;
	root->planner_cxt = CurrentMemoryContext;
	setup_simple_rel_arrays(root);
	build_simple_rel(root, 1, NULL);
	return clauselist_selectivity(root, copyObject(scan->test.conditions), 0, JOIN_INNER, NULL);
}

typedef struct Estimate
{
	const OffloadScan *scan;
	ParamListInfo parameters;
	double share;
} Estimate;

static void
run_estimate(void *argument)
{
	Estimate *estimate = argument;

	estimate->share = selected_share(estimate->scan, estimate->parameters);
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
parameters_select_enough(const OffloadScan *scan, ParamListInfo parameters,
						 HeapAllowance *allowance, Refusal *refusal)
{
	*allowance = scan->allowance;
	if (scan->test.conditions == NIL)
		return true;

	Estimate estimate = {.scan = scan, .parameters = parameters};

	if (!try_to_estimate(&estimate))
		return refuse(refusal, "a condition on the parameters may raise an error", NULL);

	double surplus = estimate.share - scan->test.least_share;

	allowance->share += surplus * scan->test.allowance;
	return surplus >= 0 ||
		   refuse(refusal, "the parameters select so few rows that an index costs less", NULL);
}
