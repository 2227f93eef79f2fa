/*
 * analyze.c
 *	  Deciding how much of a query one Gpu node takes over.
 *
 * The clauses are tried in the order in which they act. The first that is refused stays with
 * PostgreSQL, and so do all after it.
 */
#include "postgres.h"

#include "catalog/pg_constraint.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "functions/group_agg.h"
#include "planner/arrays.h"
#include "planner/emit.h"
#include "planner/groups.h"
#include "planner/unnest.h"

#define SUBQUERY_HINT "Move it into a subquery that reads only the cached table."

/* Whether a node that filters could do anything more for this query. */
static bool
can_go_past_filter(const Candidate *candidate, Refusal *refusal)
{
	Expr *precondition = candidate->offload.precondition;

	if (candidate->unnesting == NULL && !candidate->groups_partition &&
		(candidate->rel->reloptkind != RELOPT_BASEREL ||
		 bms_membership(candidate->root->all_baserels) != BMS_SINGLETON))
		return gate_refuse(refusal, SUBQUERY_HINT, "the query reads more than one table");
	if (candidate->residual != NIL)
	{
		*refusal = candidate->verdicts[OPERATION_FILTER].refusal;
		return false;
	}
	if (precondition != NULL && !is_scan_constant(precondition))
		return gate_refuse(refusal, "Move the condition to an outer query.",
						   "a condition that reads no column contains a subquery");
	return true;
}

/* True if the select list has a set-returning function that is left to PostgreSQL. */
static bool
returns_sets(const Candidate *candidate)
{
	return candidate->root->parse->hasTargetSRFs &&
		   expression_returns_set((Node *) flat_tlist(candidate));
}

static bool
add_keys(const Candidate *candidate, List *clauses, Offload *offload, Translator *translator)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		Expr *key = (Expr *) get_sortgroupclause_expr(lfirst(cell), flat_tlist(candidate));

		translate_key(translator, key);
		if (translator_failed(translator) ||
			!gate_group_key(lfirst(cell), key, &translator->refusal))
			return false;
		offload->keys = list_append_unique(offload->keys, key);
	}
	return true;
}

/* Collects the aggregates, and the columns that are used outside both aggregates and keys. */
static bool
find_group_inputs(Node *node, Offload *offload)
{
	if (node == NULL || list_member(offload->keys, node))
		return false;
	if (IsA(node, Aggref))
		offload->aggregates = list_append_unique(offload->aggregates, node);
	else if (IsA(node, Var))
		offload->outputs = list_append_unique(offload->outputs, node);
	else
		return IsA(node, GroupingFunc) || expression_tree_walker(node, find_group_inputs, offload);
	return false;
}

/* A lone gpu.group_agg(k, v) is a grouping by k. */
static bool
assemble_groups(Offload *offload, Translator *translator)
{
	Aggref *aggref = linitial(offload->aggregates);
	GroupAggKinds kinds;

	if (offload->keys != NIL || list_length(offload->aggregates) > 1 ||
		aggref->aggdistinct != NIL || aggref->aggorder != NIL ||
		!group_agg_recognize(aggref, &kinds))
		return false;
	offload->assembled = true;
	offload->keys = list_make1(linitial_node(TargetEntry, aggref->args)->expr);
	if (aggref->aggfilter != NULL)
		offload->filter = lappend(list_copy(offload->filter), aggref->aggfilter);
	if (kinds.key == GROUP_KEY_TEXT)
		gate_strings(NEEDS_EQUALITY, aggref->inputcollid, &translator->refusal);
	translate_expr(translator, linitial(offload->keys));
	if (aggref->aggfilter != NULL)
		translate_expr(translator, aggref->aggfilter);
	translate_expr(translator, llast_node(TargetEntry, aggref->args)->expr);
	return true;
}

static bool
add_aggregates(const Candidate *candidate, Offload *offload, Translator *translator)
{
	PlannerInfo *root = candidate->root;
	List *constraints = NIL;
	ListCell *cell;

	if (root->parse->groupingSets != NIL ||
		find_group_inputs(
			(Node *) list_make2(flat_tlist(candidate), flat(candidate, root->parse->havingQual)),
			offload))
		return gate_refuse(&translator->refusal, "Write one GROUP BY for each set, with UNION ALL.",
						   "grouping sets are not supported");

	/* Under a primary key each group is one row, so further keys change nothing. */
	if (offload->outputs != NIL && !reads_element((Node *) offload->outputs, NULL) &&
		check_functional_grouping(candidate->relid, candidate->rel->relid, 0, offload->keys,
								  &constraints))
		offload->keys = list_concat(offload->keys, offload->outputs);
	else if (offload->outputs != NIL)
		return gate_refuse(&translator->refusal, "Select the key by itself, in a subquery.",
						   "a grouping key is merged into a larger expression");
	foreach (cell, offload->outputs)
		translate_key(translator, lfirst(cell));
	offload->outputs = NIL;

	if (offload->aggregates == NIL || translator_failed(translator) ||
		assemble_groups(offload, translator))
		return !translator_failed(translator);
	foreach (cell, offload->aggregates)
		add_accumulators(translator, lfirst(cell));
	return !translator_failed(translator);
}

/* HAVING makes a group even if the planner has since moved or dropped all its conditions. */
static bool
has_groups(const Candidate *candidate)
{
	const Query *query = candidate->root->parse;

	return query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
		   candidate->root->hasHavingQual;
}

/* Takes over GROUP BY and its aggregates, or else DISTINCT. */
static bool
take_groups(Candidate *candidate, Translator *translator)
{
	Query *query = candidate->root->parse;
	Offload offload = candidate->offload;
	Refusal *refusal = &translator->refusal;

	if (!has_groups(candidate) &&
		(query->hasDistinctOn || query->hasWindowFuncs || returns_sets(candidate)))
		return gate_refuse(refusal, SUBQUERY_HINT,
						   "DISTINCT has ON, a window function or a set-returning function");
	if (candidate->root->hasHavingQual && !query->hasAggs && query->groupClause == NIL)
		return gate_refuse(refusal, NULL, "the result does not depend on the table");
	if (!add_keys(candidate, has_groups(candidate) ? query->groupClause : query->distinctClause,
				  &offload, translator) ||
		(has_groups(candidate) && !add_aggregates(candidate, &offload, translator)))
		return false;
	if (list_length(offload.keys) > QUERY_MAX_KEYS)
		return gate_refuse(refusal, "Group by fewer keys.",
						   "the query has more than %d grouping keys", QUERY_MAX_KEYS);
	offload.grouped = true;
	candidate->offload = offload;
	divide_having(candidate);
	return true;
}

static bool
take_sort(Candidate *candidate, Translator *translator)
{
	PlannerInfo *root = candidate->root;
	Refusal *refusal = &translator->refusal;
	List *keys = NIL;
	List *flags = NIL;
	ListCell *cell;

	if (list_length(root->parse->sortClause) > QUERY_MAX_KEYS)
		return gate_refuse(refusal, "Sort by fewer keys.", "the query has more than %d sort keys",
						   QUERY_MAX_KEYS);
	foreach (cell, root->parse->sortClause)
	{
		SortGroupClause *clause = lfirst(cell);
		Expr *key = (Expr *) get_sortgroupclause_expr(clause, flat_tlist(candidate));
		bool descending;

		if (!collated_sort_pays(candidate, key, refusal))
			return false;
		translate_sort_key(translator, key);
		if (translator_failed(translator) || !gate_sort_key(clause, key, &descending, refusal))
			return false;
		if (candidate->residual != NIL && has_constant_that_may_fail((Node *) key, NULL))
			return gate_refuse(
				refusal, SUBQUERY_HINT,
				"a sort key may fail on rows that a condition in PostgreSQL removes");
		keys = lappend(keys, key);
		flags = lappend_int(flags, (descending ? SORT_DESCENDING : 0) |
									   (clause->nulls_first ? SORT_NULLS_FIRST : 0));
	}
	candidate->offload.sort_keys = keys;
	candidate->offload.sort_flags = flags;
	return true;
}

/* Takes over all that is left of the query: its order, its limit and its target list. */
static bool
take_rest(Candidate *candidate, Translator *translator)
{
	Query *query = candidate->root->parse;
	Offload *offload = &candidate->offload;
	List *target = get_tlist_exprs(candidate->root->processed_tlist, true);
	Refusal *refusal = &translator->refusal;

	if (query->commandType != CMD_SELECT || query->hasWindowFuncs || returns_sets(candidate) ||
		(query->distinctClause != NIL && has_groups(candidate)) || offload->assembled)
		return gate_refuse(
			refusal, SUBQUERY_HINT,
			"a window function, a set-returning function, DISTINCT or gpu.group_agg comes before the sort");

	/* A Sort would evaluate these on rows that the limit keeps from ever reaching the node. */
	if (query->sortClause != NIL && query->limitCount != NULL &&
		!candidate_take_failures(candidate, list_concat(target, candidate->residual)))
		return gate_refuse(
			refusal, "Sort and limit in a subquery, and compute the expression outside it.",
			"an expression that is not offloaded must be evaluated on rows beyond the limit");

	translator->groups = offload->grouped ? offload : NULL;
	if (!take_sort(candidate, translator))
	{
		candidate->computes_numerics = false;
		return false;
	}
	if (query->limitCount != NULL && query->limitOption != LIMIT_OPTION_WITH_TIES &&
		is_scan_constant((Expr *) query->limitCount) &&
		(query->limitOffset == NULL || is_scan_constant((Expr *) query->limitOffset)))
	{
		offload->limit_count = (Expr *) query->limitCount;
		offload->limit_offset = (Expr *) query->limitOffset;
	}
	return true;
}

/* Goes as far as the gate allows. If that is not to the end, the translator has the reason. */
static void
take_clauses(Candidate *candidate, Translator *translator)
{
	if (!can_go_past_filter(candidate, &translator->refusal))
		return;
	if (candidate->verdicts[OPERATION_AGGREGATE].wanted)
	{
		if (!take_groups(candidate, translator))
			return;
		candidate->stage = has_groups(candidate) ? STAGE_GROUPS : STAGE_DISTINCT;
	}
	if (take_rest(candidate, translator))
		candidate->stage = STAGE_FINAL;
}

static void
list_operations(Candidate *candidate)
{
	Query *query = candidate->root->parse;

	candidate->verdicts[OPERATION_AGGREGATE].wanted =
		has_groups(candidate) || query->distinctClause != NIL;
	candidate->verdicts[OPERATION_SORT].wanted = query->sortClause != NIL;
}

/* Tries the clauses that follow WHERE, and records what came of it. */
static void
take_query(Candidate *candidate, Translator *translator)
{
	Verdict *verdicts = candidate->verdicts;

	if (!translator_failed(translator))
		take_clauses(candidate, translator);
	candidate->n_columns = list_length(translator->columns);
	candidate->row_time = translation_time(candidate, translator, candidate->short_filter);
	candidate->entries_cost = entries_cost(candidate->root, &translator->entries) +
							  ranks_cost(candidate->root, translator);

	if (candidate->stage != STAGE_FINAL)
		verdicts[OPERATION_SORT].refusal = translator->refusal;
	if (candidate->stage == STAGE_TABLE)
	{
		verdicts[OPERATION_AGGREGATE].refusal = translator->refusal;
		verdicts[OPERATION_UNNEST].refusal = translator->refusal;
		/* The planner puts a Result node above a table's scan to test this. */
		candidate->offload.precondition = NULL;
	}
}

/*
 * False if the query unnests no array getter. An unnest is taken only with all that follows it, up
 * to the grouping or to the query's end; so at STAGE_TABLE only the verdicts are of use.
 */
static bool
try_unnest(Candidate *candidate)
{
	Translator translator;
	ListCell *cell;

	candidate_translator(candidate, &translator);
	if (!unnest_read(candidate, &translator.refusal))
		return false;
	list_operations(candidate);
	candidate->verdicts[OPERATION_UNNEST].wanted = true;
	translate_rows(&translator, &candidate->offload, NULL);

	if (!candidate->verdicts[OPERATION_AGGREGATE].wanted)
	{
		const Query *query = candidate->root->parse;

		if (query->commandType != CMD_SELECT || query->hasWindowFuncs || query->hasTargetSRFs)
			(void) REFUSE(
				&translator, "Unnest in a subquery that ends with OFFSET 0.",
				"the elements go to an INSERT, a window function or a set-returning function");

		/* A column of a subquery may be any expression, and the node must return it. */
		foreach (cell, pull_var_clause((Node *) candidate->root->processed_tlist,
									   PVC_RECURSE_WINDOWFUNCS | PVC_RECURSE_PLACEHOLDERS))
			translate_expr(&translator, flat(candidate, lfirst(cell)));
	}
	take_query(candidate, &translator);
	return true;
}

void
candidate_analyze(Candidate *candidate)
{
	List *needed = list_copy(candidate->rel->reltarget->exprs);
	Translator translator;
	ListCell *cell;

	list_operations(candidate);
	candidate->offload.secret_entries = entries_may_be_secret(candidate->root, candidate->rel);
	choose_keyed_columns(candidate);
	divide_where(candidate);

	candidate_translator(candidate, &translator);
	needed = pull_var_clause((Node *) list_concat(needed, candidate->residual),
							 PVC_RECURSE_PLACEHOLDERS);
	gate_stored_form(candidate->root, needed, &translator.refusal);
	foreach (cell, list_concat(needed, candidate->offload.filter))
		translate_expr(&translator, lfirst(cell));
	candidate->verdicts[OPERATION_SCAN].refusal = translator.refusal;
	if (translator_failed(&translator))
		return;
	candidate->stage = STAGE_TABLE;
	candidate->short_filter = filter_is_short(&translator);
	candidate->filter_time = translation_time(candidate, &translator, candidate->short_filter);

	Candidate unnested = *candidate;

	if (!try_unnest(&unnested))
		take_query(candidate, &translator);
	else if (unnested.stage != STAGE_TABLE)
		*candidate = unnested;
	else
	{
		take_query(candidate, &translator);
		memcpy(candidate->verdicts, unnested.verdicts, sizeof(unnested.verdicts));
	}
}
