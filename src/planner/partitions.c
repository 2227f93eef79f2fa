/*
 * partitions.c
 *	  Planning one Gpu node over all the partitions of a table.
 *
 * The node scans the partitioned table itself, in its columns and under its conditions, and its
 * reserve holds the ordinary Append. It lists the partitions that the planner did not prune, with
 * the steps by which an Append would prune more at execution.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/restrictinfo.h"
#include "partitioning/partprune.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "cache/partitions.h"
#include "compat.h"
#include "planner/partitions.h"
#include "pg_gpu.h"

#define SMALL_PARTITION_ROWS 500

static Oid
relid_of(const PlannerInfo *root, const RelOptInfo *rel)
{
	return root->simple_rte_array[rel->relid]->relid;
}

bool
is_partitioned(const PlannerInfo *root, const RelOptInfo *rel)
{
	const RangeTblEntry *rte = root->simple_rte_array[rel->relid];

	return rte->rtekind == RTE_RELATION && rte->relkind == RELKIND_PARTITIONED_TABLE;
}

RelOptInfo *
partitioned_parent(const PlannerInfo *root, const RelOptInfo *rel)
{
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return NULL;

	RelOptInfo *parent = root->simple_rel_array[root->append_rel_array[rel->relid]->parent_relid];

	return is_partitioned(root, parent) ? parent : NULL;
}

static List *
live_children(const RelOptInfo *rel)
{
	List *children = NIL;

	for (int i = 0; rel->part_rels != NULL && i < rel->nparts; i++)
		if (rel->part_rels[i] != NULL && !IS_DUMMY_REL(rel->part_rels[i]))
			children = lappend(children, rel->part_rels[i]);
	return children;
}

static List *
add_leaves(List *leaves, const PlannerInfo *root, const RelOptInfo *rel)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, live_children(rel))
		leaves = is_partitioned(root, lfirst(cell)) ? add_leaves(leaves, root, lfirst(cell))
													: lappend(leaves, lfirst(cell));
	return leaves;
}

static bool
is_heap(Oid relid)
{
	Relation rel = table_open(relid, NoLock);
	bool heap = rel->rd_tableam == GetHeapamTableAmRoutine();

	table_close(rel, NoLock);
	return heap;
}

/* Merely looking at what the cache holds of each would slow it by a tenth. */
static bool
is_plain_scan_of_small_partitions(const Candidate *candidate)
{
	const Query *query = candidate->root->parse;

	return gpu_offload == OFFLOAD_AUTO && candidate->root->parent_root == NULL && !query->hasAggs &&
		   query->groupClause == NIL && query->distinctClause == NIL && query->sortClause == NIL &&
		   candidate->tuples < (double) SMALL_PARTITION_ROWS * list_length(candidate->partitions);
}

bool
span_survey(Candidate *candidate)
{
	Refusal *refusal = &candidate->verdicts[OPERATION_SCAN].refusal;
	List *relids = NIL;
	ListCell *cell;

	candidate->partitions = add_leaves(NIL, candidate->root, candidate->rel);
	candidate->tuples = 0;
	foreach (cell, candidate->partitions)
	{
		relids = lappend_oid(relids, relid_of(candidate->root, lfirst(cell)));
		candidate->tuples += ((RelOptInfo *) lfirst(cell))->tuples;
	}
	if (!cache_holds_any(relids))
		return gate_refuse(refusal, "Call gpu.cache() on the table, or on those partitions.",
						   "no partition that the query reads is cached");
	foreach (cell, relids)
	{
		candidate->apart = !is_heap(lfirst_oid(cell));
		if (candidate->apart)
			return gate_refuse(refusal, "The others are offloaded one by one.",
							   "partition \"%s\" is not a local heap table",
							   get_rel_name(lfirst_oid(cell)));
	}
	if (is_plain_scan_of_small_partitions(candidate))
		return gate_refuse(refusal, FORCE_HINT,
						   "the partitions are too small for a plain scan to gain");
	cache_estimate_partitions(candidate->relid, relids, &candidate->estimate);
	return true;
}

bool
span_gives_way(const Candidate *candidate)
{
	return candidate->stage == STAGE_TABLE &&
		   ((enable_partitionwise_aggregate && candidate->verdicts[OPERATION_AGGREGATE].wanted) ||
			(candidate->rel->consider_partitionwise_join &&
			 bms_membership(candidate->root->all_baserels) == BMS_MULTIPLE));
}

void
span_protect_path(Candidate *candidate)
{
	ListCell *cell;

	foreach (cell, candidate->rel->pathlist)
	{
		if (is_gpu_path(lfirst(cell)) && candidate->rel->boundinfo != NULL)
		{
			candidate->hidden_bounds = candidate->rel->boundinfo;
			candidate->rel->boundinfo = NULL;
		}
	}
}

void
span_unprotect_path(Candidate *candidate)
{
	if (candidate->hidden_bounds != NULL)
		candidate->rel->boundinfo = candidate->hidden_bounds;
}

/* The analysis is shown a query that ends with the grouping, in the partition's own columns. */
Candidate *
partition_grouping(const Candidate *scan, const GroupPathExtraData *grouping)
{
	PlannerInfo *root = memcpy(palloc(sizeof(PlannerInfo)), scan->root, sizeof(PlannerInfo));
	Query *query = memcpy(palloc(sizeof(Query)), root->parse, sizeof(Query));
	Candidate *candidate = palloc(sizeof(Candidate));

	if (query->hasTargetSRFs)
		return NULL;
	root->parse = query;
	root->processed_tlist = query->targetList = grouping->targetList;
	root->sort_pathkeys = NIL;
	root->tuple_fraction = 0;
	query->havingQual = grouping->havingQual;
	query->sortClause = query->distinctClause = NIL;
	query->limitCount = query->limitOffset = NULL;

	*candidate = (Candidate){.root = root,
							 .table_root = scan->table_root,
							 .rel = scan->rel,
							 .relid = scan->relid,
							 .estimate = scan->estimate,
							 .tuples = scan->tuples,
							 .partitions = scan->partitions,
							 .groups_partition = true};
	candidate->verdicts[OPERATION_SCAN].wanted = true;
	candidate_analyze(candidate);
	if (candidate->stage < STAGE_GROUPS || candidate->offload.assembled)
		return NULL;
	candidate->stage = STAGE_GROUPS;
	return candidate;
}

/* The PartitionedRelPruneInfos that an Append of all the partitions would have. */
static List *
plan_pruning(const Candidate *candidate, PlannerInfo *root)
{
	List *conditions = NIL;
	List *paths = NIL;
	ListCell *cell;

	/* The node evaluates the steps with no parent plan, so they can hold no subquery. */
	foreach (cell, extract_actual_clauses(candidate->rel->baserestrictinfo, false))
		if (!contain_subplans(lfirst(cell)))
			conditions = lappend(conditions, lfirst(cell));
	if (!enable_partition_pruning || conditions == NIL)
		return NIL;

	foreach (cell, candidate->partitions)
	{
		Path *path = makeNode(Path);

		path->parent = lfirst(cell);
		paths = lappend(paths, path);
	}

	PartitionPruneInfo *info = plan_partition_pruning(root, candidate->rel, paths, conditions);

	return info != NULL ? linitial(info->prune_infos) : NIL;
}

/* Behind a false precondition an Append runs no subquery, so then it gets no steps that would. */
static List *
steps_for(const Candidate *candidate, List *infos, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, infos)
	{
		PartitionedRelPruneInfo *info = lfirst(cell);

		if (info->rtindex != rel->relid)
			continue;
		if (info->exec_pruning_steps != NIL && candidate->offload.precondition == NULL)
			return info->exec_pruning_steps;
		return info->initial_pruning_steps;
	}
	return NIL;
}

static List *
plan_level(const Candidate *candidate, List *infos, const RelOptInfo *rel)
{
	const PlannerInfo *root = candidate->table_root;
	List *steps = copyObject(steps_for(candidate, infos, rel));
	List *relids = NIL;
	List *levels = NIL;
	ListCell *cell;

	fix_opfuncids((Node *) steps);
	foreach (cell, live_children(rel))
	{
		const RelOptInfo *child = lfirst(cell);

		relids = lappend_oid(relids, relid_of(root, child));
		levels = lappend(levels,
						 is_partitioned(root, child) ? plan_level(candidate, infos, child) : NIL);
	}
	return list_make3(relids, levels, steps);
}

List *
span_plan_partitions(const Candidate *candidate)
{
	if (candidate->partitions == NIL)
		return NIL;
	return plan_level(candidate, plan_pruning(candidate, candidate->table_root), candidate->rel);
}

bool
siblings_may_be_secret(PlannerInfo *root, const RangeTblEntry *rte)
{
	Oid top = rte->rtekind == RTE_RELATION ? partition_root(rte->relid) : InvalidOid;

	if (!OidIsValid(top))
		return false;

	/* The plan must not outlive a change to the root's privileges or policies. */
	root->glob->relationOids = list_append_unique_oid(root->glob->relationOids, top);
	root->glob->dependsOnRole = true;
	return pg_class_aclcheck(top, GetUserId(), ACL_SELECT) != ACLCHECK_OK ||
		   check_enable_rls(top, InvalidOid, true) == RLS_ENABLED;
}
