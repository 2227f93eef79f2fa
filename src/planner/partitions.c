/*
 * partitions.c
 *	  Planning one Gpu node over all the partitions of a table.
 *
 * The node scans the partitioned table itself, in its columns and under its conditions, and its
 * fallback holds the ordinary Append. It lists the partitions that the planner did not prune, with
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

#include "cache/registry/partitions.h"
#include "common/compat.h"
#include "common/settings.h"
#include "planner/partitions.h"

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

/* Skip short queries on many partitions: looking up each one would add 10% to their time. */
static bool
is_plain_scan_of_small_partitions(const ScannedTable *table)
{
	const Query *query = table->root->parse;

	return gpu_offload == OFFLOAD_AUTO && table->root->parent_root == NULL && !query->hasAggs &&
		   query->groupClause == NIL && query->distinctClause == NIL && query->sortClause == NIL &&
		   table->tuples < (double) SMALL_PARTITION_ROWS * list_length(table->partitions);
}

bool
partitioned_survey(ScannedTable *table)
{
	Refusal *refusal = &table->refusal;
	List *relids = NIL;
	ListCell *cell;

	table->partitions = add_leaves(NIL, table->root, table->rel);
	table->tuples = 0;
	foreach (cell, table->partitions)
	{
		relids = lappend_oid(relids, relid_of(table->root, lfirst(cell)));
		table->tuples += ((RelOptInfo *) lfirst(cell))->tuples;
	}
	if (!cache_holds_any(relids))
		return gate_refuse(refusal, "Call gpu.cache() on the table, or on those partitions.",
						   "no partition that the query reads is cached");
	foreach (cell, relids)
	{
		table->apart = !is_heap(lfirst_oid(cell));
		if (table->apart)
			return gate_refuse(refusal, "The others are offloaded one by one.",
							   "partition \"%s\" is not a local heap table",
							   get_rel_name(lfirst_oid(cell)));
	}
	if (is_plain_scan_of_small_partitions(table))
		return gate_refuse(refusal, FORCE_HINT,
						   "the partitions are too small for a plain scan to gain");
	cache_estimate_partitions(table->scan.relid, relids, &table->estimate);
	return true;
}

bool
partitioned_gives_way(const Candidate *candidate)
{
	const PlannerInfo *root = candidate->root;

	if (candidate->placement != PLACEMENT_TABLE)
		return false;
	if (bms_membership(root->all_baserels) == BMS_SINGLETON)
		return enable_partitionwise_aggregate && has_grouping(root);

	/* A lateral join may be with an unnest, which needs the whole table. */
	return candidate->table->rel->consider_partitionwise_join && !root->hasLateralRTEs;
}

void
partitioned_protect_path(ScannedTable *table)
{
	ListCell *cell;

	foreach (cell, table->rel->pathlist)
	{
		if (path_candidate(lfirst(cell)) != NULL && table->rel->boundinfo != NULL)
		{
			table->hidden_bounds = table->rel->boundinfo;
			table->rel->boundinfo = NULL;
		}
	}
}

void
partitioned_unprotect_path(ScannedTable *table)
{
	if (table->hidden_bounds != NULL)
		table->rel->boundinfo = table->hidden_bounds;
}

/* The analysis is shown a query that ends with the grouping, in the partition's own columns. */
Candidate *
partition_grouping(Relations *relations, const ScannedTable *table,
				   const GroupPathExtraData *grouping)
{
	PlannerInfo *root = memcpy(palloc(sizeof(PlannerInfo)), table->root, sizeof(PlannerInfo));
	Query *query = memcpy(palloc(sizeof(Query)), root->parse, sizeof(Query));

	if (query->hasTargetSRFs)
		return NULL;
	root->parse = query;
	root->processed_tlist = query->targetList = grouping->targetList;
	root->sort_pathkeys = NIL;
	root->tuple_fraction = 0;
	query->havingQual = grouping->havingQual;
	query->sortClause = query->distinctClause = NIL;
	query->limitCount = query->limitOffset = NULL;
	query->hasWindowFuncs = query->hasDistinctOn = false;

	Candidate *candidate = query_candidate(relations, root, table->rel->relids);

	if (candidate == NULL || candidate->placement == PLACEMENT_NONE ||
		offload_top(&candidate->offload, OPERATOR_AGGREGATE)->assembled)
		return NULL;
	candidate->placement = PLACEMENT_GROUPS;
	return candidate;
}

/* The PartitionedRelPruneInfos that an Append of all the partitions would have. */
static List *
plan_pruning(const ScannedTable *table, Bitmapset *params)
{
	PlannerInfo *root = table->root;
	List *conditions = NIL;
	List *paths = NIL;
	ListCell *cell;

	/* The node evaluates the steps with no parent plan, and has only these parameters' values. */
	foreach (cell, extract_actual_clauses(table->rel->baserestrictinfo, false))
		if (!contain_subplans(lfirst(cell)) && bms_is_subset(exec_params(lfirst(cell)), params))
			conditions = lappend(conditions, lfirst(cell));
	if (!enable_partition_pruning || conditions == NIL)
		return NIL;

	foreach (cell, table->partitions)
	{
		Path *path = makeNode(Path);

		path->parent = lfirst(cell);
		paths = lappend(paths, path);
	}

	PartitionPruneInfo *info = plan_partition_pruning(root, table->rel, paths, conditions);

	return info != NULL ? linitial(info->prune_infos) : NIL;
}

/* Behind a false gate an Append runs no subquery, so then it gets no steps that would. */
static List *
steps_for(List *infos, const RelOptInfo *rel, bool is_gated)
{
	ListCell *cell;

	foreach (cell, infos)
	{
		PartitionedRelPruneInfo *info = lfirst(cell);

		if (info->rtindex != rel->relid)
			continue;
		if (info->exec_pruning_steps != NIL && !is_gated)
			return info->exec_pruning_steps;
		return info->initial_pruning_steps;
	}
	return NIL;
}

static List *
plan_level(const PlannerInfo *root, List *infos, const RelOptInfo *rel, bool is_gated)
{
	List *steps = copyObject(steps_for(infos, rel, is_gated));
	List *relids = NIL;
	List *levels = NIL;
	ListCell *cell;

	fix_opfuncids((Node *) steps);
	foreach (cell, live_children(rel))
	{
		const RelOptInfo *child = lfirst(cell);

		relids = lappend_oid(relids, relid_of(root, child));
		levels = lappend(
			levels, is_partitioned(root, child) ? plan_level(root, infos, child, is_gated) : NIL);
	}
	return list_make3(relids, levels, steps);
}

List *
partitioned_plan_levels(const Offload *offload, const ScannedTable *table)
{
	bool is_gated = false;
	ListCell *cell;

	if (table->partitions == NIL)
		return NIL;
	foreach (cell, offload->operators)
		is_gated |= ((OffloadOperator *) lfirst(cell))->once;
	return plan_level(table->root, plan_pruning(table, exec_params(offload_expressions(offload))),
					  table->rel, is_gated);
}
