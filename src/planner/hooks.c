/*
 * hooks.c
 *	  Where the extension joins PostgreSQL's planner, and what pg_gpu.offload means there.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_class.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "cache/columns.h"
#include "executor/node.h"
#include "pg_gpu.h"
#include "planner/partitions.h"

/* One call of the planner. Calls nest, because planning may run functions. */
typedef struct Planning
{
	int cursor_options;
	bool explaining; /* for gpu.why */
	List *candidates;
	List *spans; /* a Candidate for each partitioned table that was considered */
} Planning;

static Planning *planning;
static List **explained_candidates; /* set while gpu.why is about to call the planner */
static bool in_maintenance;			/* PostgreSQL is running queries of its own for a command */

static planner_hook_type next_planner;
static set_rel_pathlist_hook_type next_rel_pathlist;
static create_upper_paths_hook_type next_upper_paths;
static ProcessUtility_hook_type next_utility;

static bool
scan_is_possible(Candidate *candidate, const RangeTblEntry *rte, Refusal *refusal)
{
	PlannerInfo *root = candidate->root;
	RelOptInfo *rel = candidate->rel;

	if (gpu_offload == OFFLOAD_OFF)
		return gate_refuse(refusal, "Set it to auto.", "pg_gpu.offload is off");
	if (bms_is_member((int) rel->relid, root->all_result_relids) || root->parse->rowMarks != NIL ||
		get_plan_rowmark(root->rowMarks, rel->relid) != NULL)
		return gate_refuse(refusal,
						   "Read the table in a materialized WITH query that locks no rows.",
						   "the query locks or changes rows");
	if (rte->tablesample != NULL)
		return gate_refuse(refusal, "Leave it out.", "TABLESAMPLE is not supported");
	if (!bms_is_empty(rel->lateral_relids))
		return gate_refuse(refusal, "Add OFFSET 0 to the subquery.",
						   "the scan has lateral references");
	if (gpu_offload == OFFLOAD_AUTO && !candidate->estimate.loaded)
		return gate_refuse(refusal, "See gpu.cached_tables.", "the table is not loaded yet");
	if (gpu_offload == OFFLOAD_AUTO && has_too_many_terms(candidate))
		return gate_refuse(refusal, FORCE_HINT,
						   "the query reads too little to repay weighing its many expressions");

	Relation table = table_open(rte->relid, NoLock);
	bool readable = cache_may_read(table, NULL, refusal);

	table_close(table, NoLock);

	/* The reason may end with the transaction, and so should the plan. */
	if (!readable)
		root->glob->transientPlan = true;
	return readable;
}

static void
enforce_require(const Candidate *candidate)
{
	CmdType command = candidate->root->parse->commandType;

	if (candidate->stage == STAGE_NONE && gpu_offload == OFFLOAD_REQUIRE && !planning->explaining &&
		(command == CMD_SELECT || command == CMD_INSERT))
		report_not_offloaded(candidate->relid, &candidate->verdicts[OPERATION_SCAN].refusal);
}

static void
withdraw(Candidate *candidate, const char *hint, const char *reason)
{
	candidate->stage = STAGE_NONE;
	candidate->verdicts[OPERATION_SCAN].refusal = (Refusal){reason, hint};
}

static void
consider_table(Candidate *candidate, const RangeTblEntry *rte)
{
	if (scan_is_possible(candidate, rte, &candidate->verdicts[OPERATION_SCAN].refusal))
		candidate_analyze(candidate);
	if (candidate->stage != STAGE_NONE && gpu_offload != OFFLOAD_REQUIRE &&
		(planning->cursor_options & CURSOR_OPT_FAST_PLAN) && may_be_updatable(candidate))
		withdraw(candidate, "Read the rows in a materialized WITH query.",
				 "the cursor may be used with WHERE CURRENT OF");
	enforce_require(candidate);
}

static void
offer_path(Candidate *candidate, RelOptInfo *rel)
{
	if (paths_read_heap(candidate, rel))
		candidate_add_path(candidate, rel);
	else
		withdraw(candidate, NULL, "another extension plans the reading of this table");
	enforce_require(candidate);
}

static Candidate *
make_candidate(PlannerInfo *root, RelOptInfo *rel)
{
	Candidate *candidate = palloc(sizeof(Candidate));

	*candidate = (Candidate){.root = root,
							 .table_root = root,
							 .rel = rel,
							 .relid = root->simple_rte_array[rel->relid]->relid,
							 .tuples = rel->tuples};
	candidate->verdicts[OPERATION_SCAN].wanted = true;
	return candidate;
}

/*
 * The candidate of the partitioned table that answers for this one: the highest, from the table
 * itself up, that is not "apart". NULL if there is none. Partitions' paths are made before their
 * parent's, so this is settled as soon as the first of them asks.
 */
static Candidate *
find_span(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *parent = partitioned_parent(root, rel);
	Candidate *span = parent != NULL ? find_span(root, parent) : NULL;
	ListCell *cell;

	if (span != NULL || !is_partitioned(root, rel))
		return span;
	foreach (cell, planning->spans)
		if (((Candidate *) lfirst(cell))->rel == rel)
			return ((Candidate *) lfirst(cell))->apart ? NULL : lfirst(cell);

	span = make_candidate(root, rel);
	planning->spans = lappend(planning->spans, span);
	if (span_survey(span))
		consider_table(span, root->simple_rte_array[rel->relid]);
	if (span_gives_way(span))
		span->apart = true;
	else
		planning->candidates = lappend(planning->candidates, span);
	return span->apart ? NULL : span;
}

static void
refuse_uncached(Candidate *candidate)
{
	Refusal *refusal = &candidate->verdicts[OPERATION_SCAN].refusal;
	Relation table = table_open(candidate->relid, NoLock);

	if (table_is_cacheable(table, refusal))
		gate_refuse(refusal, "Call gpu.cache() on it.", "the table is not cached");
	table_close(table, NoLock);
}

/*
 * True if the planner is trying, on a copy of the query, to find min() or max() with an index. It
 * plans nothing else between listing the query's aggregates and listing its tables.
 */
static bool
is_trying_index_extreme(const PlannerInfo *root)
{
	const PlannerInfo *query = root->parent_root;

	return query != NULL && query->agginfos != NIL && query->simple_rel_array == NULL;
}

/* Spares short statements the look at the cache, which would cost them several percent. */
static bool
is_plainly_not_worth_it(const PlannerInfo *root, const RelOptInfo *rel)
{
	return gpu_offload == OFFLOAD_AUTO && !planning->explaining &&
		   (bms_is_member((int) rel->relid, root->all_result_relids) || is_cheap_lookup(rel));
}

static void
gpu_rel_pathlist(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	CacheEstimate estimate = {0};

	if (next_rel_pathlist)
		next_rel_pathlist(root, rel, rti, rte);
	if (planning == NULL || (gpu_offload == OFFLOAD_OFF && !planning->explaining) ||
		rte->rtekind != RTE_RELATION || (rte->inh && !is_partitioned(root, rel)) ||
		IS_DUMMY_REL(rel))
		return;

	/* Foreign keys are checked with queries, which are best left as they are. */
	if (in_maintenance || InNoForceRLSOperation())
		return;
	if (is_plainly_not_worth_it(root, rel))
		return;

	Candidate *span = is_trying_index_extreme(root) ? NULL : find_span(root, rel);

	if (span != NULL && span->rel == rel && span->stage == STAGE_TABLE)
		offer_path(span, rel);
	if (span != NULL || is_partitioned(root, rel))
		return;

	bool registered = !IsCatalogRelationOid(rte->relid) && cache_estimate(rte->relid, &estimate);

	if (!registered && !planning->explaining)
		return;

	if (is_trying_index_extreme(root))
	{
		if (registered && gpu_offload >= OFFLOAD_FORCE &&
			paths_read_heap(make_candidate(root, rel), rel))
			rel->pathlist = list_make1(create_seqscan_path(root, rel, rel->lateral_relids, 0));
		return;
	}

	Candidate *candidate = make_candidate(root, rel);

	candidate->estimate = estimate;
	planning->candidates = lappend(planning->candidates, candidate);
	if (registered)
		consider_table(candidate, rte);
	else
		refuse_uncached(candidate);
	if (candidate->stage == STAGE_TABLE)
		offer_path(candidate, rel);
}

/* Under enable_partitionwise_aggregate, a partition with a node of its own may group its rows. */
static void
offer_partition_groups(PlannerInfo *root, RelOptInfo *input, RelOptInfo *output, void *extra)
{
	ListCell *cell;

	foreach (cell, planning->candidates)
	{
		Candidate *scan = lfirst(cell);

		if (scan->rel == input && scan->stage == STAGE_TABLE &&
			(scan->grouping = partition_grouping(scan, extra)) != NULL)
			offer_path(scan->grouping, output);
	}
}

static void
gpu_upper_paths(PlannerInfo *root, UpperRelationKind kind, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	ListCell *cell;

	if (next_upper_paths)
		next_upper_paths(root, kind, input, output, extra);
	if (planning == NULL)
		return;
	if (IS_OTHER_REL(output))
	{
		if (kind == UPPERREL_GROUP_AGG)
			offer_partition_groups(root, input, output, extra);
		return;
	}
	foreach (cell, planning->candidates)
	{
		Candidate *candidate = lfirst(cell);

		if (kind == UPPERREL_FINAL && candidate->table_root == root)
			span_unprotect_path(candidate);
		if (candidate->root == root &&
			((kind == UPPERREL_GROUP_AGG && candidate->stage == STAGE_GROUPS) ||
			 (kind == UPPERREL_DISTINCT && candidate->stage == STAGE_DISTINCT) ||
			 (kind == UPPERREL_FINAL && candidate->stage == STAGE_FINAL)))
			offer_path(candidate, output);
	}
}

static void
finish_plan(PlannedStmt *statement, List *candidates)
{
	Cost offloaded = 0;
	ListCell *cell;

	foreach (cell, candidates)
	{
		Candidate *grouping = ((Candidate *) lfirst(cell))->grouping;

		if (grouping != NULL && grouping->plan != NULL)
			lfirst(cell) = grouping;

		CustomScan *plan = ((Candidate *) lfirst(cell))->plan;

		if (plan == NULL)
			continue;
		offloaded += plan->scan.plan.total_cost;
		if (statement->planTree == &plan->scan.plan)
			drop_blank_keys(statement->planTree);

		/* EXPLAIN names tables by this, which the planner leaves empty above a table's stage. */
		plan->custom_relids = bms_make_singleton((int) plan->scan.scanrelid);
	}

	/* Compiling would speed up none of the engine's work. */
	if (offloaded > 0 && statement->planTree->total_cost - offloaded <= jit_above_cost)
		statement->jitFlags = PGJIT_NONE;
}

static PlannedStmt *
gpu_planner(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	List **explained = explained_candidates;
	Planning *outer = planning;
	Planning current = {.cursor_options = cursor_options, .explaining = explained != NULL};
	PlannedStmt *statement;

	explained_candidates = NULL;
	planning = &current;
	PG_TRY();
	{
		statement =
			(next_planner ? next_planner : standard_planner)(query, text, cursor_options, params);
	}
	PG_FINALLY();
	{
		planning = outer;
	}
	PG_END_TRY();

	finish_plan(statement, current.candidates);
	if (explained)
		*explained = current.candidates;
	return statement;
}

PlannedStmt *
plan_with_candidates(Query *query, const char *text, int cursor_options, ParamListInfo params,
					 List **candidates)
{
	PlannedStmt *statement;

	explained_candidates = candidates;
	PG_TRY();
	{
		statement = pg_plan_query(query, text, cursor_options, params);
	}
	PG_FINALLY();
	{
		explained_candidates = NULL;
	}
	PG_END_TRY();
	return statement;
}

static void
gpu_utility(PlannedStmt *statement, const char *text, bool read_only, ProcessUtilityContext context,
			ParamListInfo params, QueryEnvironment *environment, DestReceiver *receiver,
			QueryCompletion *completion)
{
	Node *command = statement->utilityStmt;
	bool outer = in_maintenance;

	in_maintenance =
		outer || IsA(command, AlterTableStmt) ||
		(IsA(command, RefreshMatViewStmt) && ((RefreshMatViewStmt *) command)->concurrent);
	PG_TRY();
	{
		(next_utility ? next_utility : standard_ProcessUtility)(
			statement, text, read_only, context, params, environment, receiver, completion);
	}
	PG_FINALLY();
	{
		in_maintenance = outer;
	}
	PG_END_TRY();
}

void
planner_init(void)
{
	next_planner = planner_hook;
	planner_hook = gpu_planner;
	next_rel_pathlist = set_rel_pathlist_hook;
	set_rel_pathlist_hook = gpu_rel_pathlist;
	next_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = gpu_upper_paths;
	next_utility = ProcessUtility_hook;
	ProcessUtility_hook = gpu_utility;

	RegisterCustomScanMethods(&gpu_scan_methods);
	RegisterCustomScanMethods(&gpu_agg_methods);
	RegisterCustomScanMethods(&gpu_sort_methods);
}
