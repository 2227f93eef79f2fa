/*
 * hooks.c
 *	  Where the extension joins PostgreSQL's planner, and what pg_gpu.offload means there.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "optimizer/geqo.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "cache/registry/client.h"
#include "cache/registry/columns.h"
#include "common/settings.h"
#include "executor/node.h"
#include "planner/hooks.h"
#include "planner/offers.h"
#include "planner/partitions.h"
#include "planner/tree/join_pairs.h"
#include "planner/why/why.h"

static Planning *planning;
static List **explained_tables; /* set while gpu.why is about to call the planner */
static bool in_maintenance;		/* PostgreSQL is running queries of its own for a command */

static planner_hook_type next_planner;
static set_rel_pathlist_hook_type next_rel_pathlist;
static set_join_pathlist_hook_type next_join_pathlist;
static join_search_hook_type next_join_search;
static create_upper_paths_hook_type next_upper_paths;
static ProcessUtility_hook_type next_utility;

/* Gives the table its own candidate, or else a refusal. It is then the last of the tables. */
static void
consider_table(ScannedTable *table)
{
	planning->relations.tables = lappend(planning->relations.tables, table);
	if (table_is_readable(table) && table_passes_gate(table) && gpu_offload == OFFLOAD_AUTO &&
		has_too_many_terms(table))
		gate_refuse(&table->refusal, FORCE_HINT,
					"the query reads too little to repay weighing its many expressions");
	if (table_is_readable(table))
		table_analyze(table);
	if (table_is_readable(table))
		add_candidate(planning, table_candidate(&planning->relations, table), false);
	if (table_is_readable(table) && gpu_offload == OFFLOAD_AUTO &&
		(planning->cursor_options & CURSOR_OPT_FAST_PLAN) && may_be_updatable(table))
		table->refusal = (Refusal){"the cursor may be used with WHERE CURRENT OF",
								   "Read the rows in a materialized WITH query."};
}

/* Until this is called, the table's candidate is only for gpu.why. */
static void
weigh_table(const ScannedTable *table)
{
	planning->weighs_tables = true;
	if (table->candidates == NIL)
		return;
	engine_wake();
	((Candidate *) linitial(table->candidates))->is_weighed = true;
	if (bms_equal(table->rel->relids, table->root->all_baserels))
		planning->queries = list_append_unique_ptr(planning->queries, table->root);
}

static void
offer_scan(const ScannedTable *table)
{
	if (table->candidates != NIL)
		offer_path(planning, linitial(table->candidates), PLACEMENT_TABLE, table->rel);
}

/*
 * The partitioned table that answers for this one: the highest, from the table itself up, that is
 * not "apart". NULL if there is none. Partitions' paths are made before their parent's, so this is
 * settled as soon as the first of them asks.
 */
static ScannedTable *
find_partitioned(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *parent = partitioned_parent(root, rel);
	ScannedTable *table = parent != NULL ? find_partitioned(root, parent) : NULL;
	ListCell *cell;

	if (table != NULL || !is_partitioned(root, rel))
		return table;
	foreach (cell, planning->partitioned)
		if (((ScannedTable *) lfirst(cell))->rel == rel)
			return ((ScannedTable *) lfirst(cell))->apart ? NULL : lfirst(cell);

	table = table_create(root, rel);
	planning->partitioned = lappend(planning->partitioned, table);

	bool is_cached = partitioned_survey(table);

	consider_table(table);
	if (is_cached)
		enforce_require(planning, table);
	if (table_is_readable(table) && partitioned_gives_way(linitial(table->candidates)))
	{
		table->apart = true;
		planning->candidates = list_delete_last(planning->candidates);
		planning->relations.tables = list_delete_last(planning->relations.tables);
	}
	return table->apart ? NULL : table;
}

static void
refuse_uncached(ScannedTable *table)
{
	Relation relation = table_open(table->scan.relid, NoLock);

	if (table_is_cacheable(relation, &table->refusal))
		gate_refuse(&table->refusal, "Call gpu.cache() on it.", NOT_CACHED_REASON);
	table_close(relation, NoLock);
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
	return gpu_offload == OFFLOAD_AUTO &&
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

	bool is_weighed = !is_plainly_not_worth_it(root, rel);

	if (!is_weighed && !planning->explaining)
		return;

	ScannedTable *table = is_trying_index_extreme(root) ? NULL : find_partitioned(root, rel);

	if (table != NULL && is_weighed)
		weigh_table(table);
	if (table != NULL && table->rel == rel && is_weighed)
		offer_scan(table);
	if (table != NULL || is_partitioned(root, rel))
		return;

	bool registered = !IsCatalogRelationOid(rte->relid) && cache_estimate(rte->relid, &estimate);

	if (planning->explaining)
		registered = suppose_cached(rte->relid, registered, &estimate);
	else if (!registered)
		return;

	table = table_create(root, rel);
	if (is_trying_index_extreme(root))
	{
		if (registered && gpu_offload >= OFFLOAD_FORCE && paths_read_heap(table, rel))
			rel->pathlist = list_make1(create_seqscan_path(root, rel, rel->lateral_relids, 0));
		return;
	}
	table->estimate = estimate;
	if (!registered)
		refuse_uncached(table);
	consider_table(table);
	if (registered && is_weighed)
		weigh_table(table);
	enforce_require(planning, table);
	offer_scan(table);
}

/* A subquery's joins may become part of a node for an outer query, whose tables come later. */
static bool
notes_joins(const PlannerInfo *root)
{
	return planning != NULL && gpu_offload != OFFLOAD_OFF &&
		   (planning->relations.tables != NIL || root->parent_root != NULL);
}

static void
gpu_join_pathlist(PlannerInfo *root, RelOptInfo *joined, RelOptInfo *outer, RelOptInfo *inner,
				  JoinType type, JoinPathExtraData *extra)
{
	if (next_join_pathlist &&
		(JOIN_HOOK_SEES_GATES || extract_actual_clauses(extra->restrictlist, true) == NIL))
		next_join_pathlist(root, joined, outer, inner, type, extra);
	if (notes_joins(root))
		note_join(&planning->relations, root, joined, outer, inner, type, extra->restrictlist);
}

/* Partitions count too, as they may be joined with each other. */
static bool
has_foreign_table(const PlannerInfo *root)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
		if (root->simple_rel_array[relid] != NULL &&
			OidIsValid(root->simple_rel_array[relid]->serverid))
			return true;
	return false;
}

/*
 * Older servers offer a join with a gate, a condition that reads no column, neither to hooks nor to
 * foreign servers, whose paths would lose it. Ours keep it, so the search is told of no gates.
 */
static RelOptInfo *
gpu_join_search(PlannerInfo *root, int n_levels, List *rels)
{
	bool has_gates = root->hasPseudoConstantQuals;
	bool is_genetic = enable_geqo && n_levels >= geqo_threshold;
	int first_join = list_length(root->join_rel_list);
	RelOptInfo *joined;

	if (!JOIN_HOOK_SEES_GATES && notes_joins(root) && !has_foreign_table(root))
		root->hasPseudoConstantQuals = false;
	if (next_join_search)
		joined = next_join_search(root, n_levels, rels);
	else if (is_genetic)
		joined = geqo(root, n_levels, rels);
	else
		joined = standard_join_search(root, n_levels, rels);
	root->hasPseudoConstantQuals |= has_gates;
	if (notes_joins(root) && planning->relations.tables != NIL)
		joined = offer_joins(planning, root, rels, joined, first_join,
							 next_join_search == NULL && !is_genetic);
	return joined;
}

/* Under enable_partitionwise_aggregate, a partition with a node of its own may group its rows. */
static void
offer_partition_groups(RelOptInfo *input, RelOptInfo *output, void *extra)
{
	ListCell *cell;

	foreach (cell, planning->relations.tables)
	{
		ScannedTable *table = lfirst(cell);
		Candidate *grouping;

		if (table->rel == input && table_is_readable(table) &&
			(grouping = partition_grouping(&planning->relations, table, extra)) != NULL)
		{
			add_candidate(planning, grouping, true);
			offer_path(planning, grouping, PLACEMENT_GROUPS, output);
		}
	}
}

/* Has the query one relation that, with the subqueries in its expressions, may read more tables? */
static bool
one_relation_may_read_more(const PlannerInfo *root)
{
	int relid;

	if (!bms_get_singleton_member(root->all_baserels, &relid))
		return false;

	const RangeTblEntry *rte = root->simple_rte_array[relid];

	/* An Append of the members' own nodes begins each only if its rows are wanted. */
	if (rte->inh && !is_partitioned(root, root->simple_rel_array[relid]))
		return !may_stop_early(root);
	return rte->rtekind == RTE_SUBQUERY || rte->rtekind == RTE_CTE ||
		   (root->parse->hasSubLinks && root->glob->subplans != NIL);
}

static bool
may_feed_updatable_cursor(const PlannerInfo *root)
{
	return (planning->cursor_options & CURSOR_OPT_FAST_PLAN) && cursor_may_follow(root);
}

/* A query that joins, or whose one table can be read, has had its candidate by now. */
static void
consider_query(PlannerInfo *root, const RelOptInfo *output)
{
	bool has_sets = root->parse->setOperations != NULL;

	if (list_member_ptr(planning->queries, root))
		return;
	planning->queries = lappend(planning->queries, root);
	if (!may_have_tree(root, output))
		return;
	if (!has_sets && (!one_relation_may_read_more(root) || may_feed_updatable_cursor(root)))
		return;

	bool is_weighed = is_worth_a_tree(planning, root, output, has_sets ? 2 : 1);

	if (is_weighed || planning->explaining)
		add_candidate(planning,
					  has_sets ? set_operation_candidate(&planning->relations, root)
							   : query_candidate(&planning->relations, root, root->all_baserels),
					  is_weighed);
}

static void
gpu_upper_paths(PlannerInfo *root, UpperRelationKind kind, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	Placement placement = kind == UPPERREL_GROUP_AGG  ? PLACEMENT_GROUPS
						  : kind == UPPERREL_WINDOW	  ? PLACEMENT_WINDOWS
						  : kind == UPPERREL_DISTINCT ? PLACEMENT_DISTINCT
						  : kind == UPPERREL_FINAL	  ? PLACEMENT_FINAL
													  : PLACEMENT_NONE;
	ListCell *cell;

	if (next_upper_paths)
		next_upper_paths(root, kind, input, output, extra);
	if (planning == NULL || planning->relations.tables == NIL || placement == PLACEMENT_NONE)
		return;
	if (IS_OTHER_REL(output))
	{
		offer_partition_groups(input, output, extra);
		return;
	}
	consider_query(root, output);
	foreach (cell, planning->relations.tables)
	{
		if (placement == PLACEMENT_FINAL && ((ScannedTable *) lfirst(cell))->root == root)
			partitioned_unprotect_path(lfirst(cell));
	}
	foreach (cell, planning->candidates)
	{
		if (((Candidate *) lfirst(cell))->root == root)
			offer_path(planning, lfirst(cell), placement, output);
	}
}

/* After an error, gpu_planner() sets it back. */
void
plan_input_unhooked(ScannedTable *input)
{
	Planning *current = planning;

	planning = NULL;
	plan_input(input);
	planning = current;
}

static PlannedStmt *
gpu_planner(Query *query, const char *text, int cursor_options, ParamListInfo params)
{
	List **explained = explained_tables;
	Planning *outer = planning;
	Planning current = {.cursor_options = cursor_options, .explaining = explained != NULL};
	PlannedStmt *statement;

	explained_tables = NULL;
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

	finish_plans(statement, current.candidates);
	if (explained)
		*explained = current.relations.tables;
	return statement;
}

PlannedStmt *
plan_with_tables(Query *query, const char *text, int cursor_options, ParamListInfo params,
				 List **tables)
{
	PlannedStmt *statement;

	explained_tables = tables;
	PG_TRY();
	{
		statement = pg_plan_query(query, text, cursor_options, params);
	}
	PG_FINALLY();
	{
		explained_tables = NULL;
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
	next_join_pathlist = set_join_pathlist_hook;
	set_join_pathlist_hook = gpu_join_pathlist;
	next_join_search = join_search_hook;
	join_search_hook = gpu_join_search;
	next_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = gpu_upper_paths;
	next_utility = ProcessUtility_hook;
	ProcessUtility_hook = gpu_utility;

	RegisterCustomScanMethods(&gpu_scan_methods);
	RegisterCustomScanMethods(&gpu_join_methods);
	RegisterCustomScanMethods(&gpu_agg_methods);
	RegisterCustomScanMethods(&gpu_sort_methods);
	RegisterCustomScanMethods(&gpu_window_methods);
}
