/*
 * ordering.c
 *	  The operators for a query's ORDER BY and LIMIT.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"

#include "common/int.h"
#include "common/settings.h"
#include "planner/tree/windows.h"
#include "translate/emit.h"

/* PostgreSQL sorts this many groups in less time than another aggregate takes over the rows. */
#define FEW_GROUPS 1000

/*
 * False if PostgreSQL would sort the rows by this key for less than ranking its dictionary costs.
 */
static bool
collated_sort_pays(const Tree *tree, Expr *key)
{
	const OffloadOperator *grouping = offload_top(&tree->offload, OPERATOR_AGGREGATE);
	double rows = tree_rows(tree);
	EntrySurvey survey;

	if (gpu_offload != OFFLOAD_AUTO || !is_collated(key, exprCollation((Node *) key)) ||
		has_kept_ranks(&tree->translator, key, exprCollation((Node *) key)) ||
		!entry_gate(key, &survey))
		return true;

	/* The size is rounded up to a power of two. */
	return (grouping == NULL || rows >= FEW_GROUPS) &&
		   2 * rows >= planned_dictionary_size(&tree->translator, survey.column);
}

static void
add_sort(Tree *tree, PlannerInfo *root, bool has_residual)
{
	Translator *translator = &tree->translator;
	List *clauses = root->parse->sortClause;
	List *keys =
		bind_expr(&tree->bindings, get_sortgrouplist_exprs(clauses, root->processed_tlist));
	OffloadOperator op = {.kind = OPERATOR_SORT, .exprs = keys};
	Refusal refusal = {0};
	ListCell *clause;
	ListCell *key;

	if (list_length(keys) > QUERY_MAX_KEYS)
		(void) REFUSE(translator, "Sort by fewer keys.", "the query has more than %d sort keys",
					  QUERY_MAX_KEYS);
	forboth (clause, clauses, key, keys)
	{
		bool descending = false;

		if (root == tree->root && !tree_failed(tree) && !collated_sort_pays(tree, lfirst(key)))
			(void) REFUSE(translator, FORCE_HINT,
						  "so few rows are estimated to cost less to sort in PostgreSQL");
		if (refusal.reason == NULL)
			gate_sort_key(lfirst(clause), lfirst(key), &descending, &refusal);
		op.sort_flags = lappend_int(
			op.sort_flags,
			(descending ? TERM_DESCENDING : 0) |
				(lfirst_node(SortGroupClause, clause)->nulls_first ? TERM_NULLS_FIRST : 0));
	}
	tree_add(tree, op);
	if (!translator_failed(translator))
		translator->refusal = refusal;
	if (has_residual && has_constant_that_may_fail((Node *) keys, NULL))
		(void) REFUSE(translator, SUBQUERY_HINT,
					  "a sort key may fail on rows that a condition in PostgreSQL removes");
}

void
tree_add_order(Tree *tree, PlannerInfo *root, bool has_residual)
{
	const Query *query = root->parse;

	if (query->sortClause != NIL)
		add_sort(tree, root, has_residual);
	if (query->limitCount != NULL && query->limitOption != LIMIT_OPTION_WITH_TIES &&
		is_scan_constant((Expr *) query->limitCount) &&
		(query->limitOffset == NULL || is_scan_constant((Expr *) query->limitOffset)))
		tree_add(tree,
				 (OffloadOperator){.kind = OPERATOR_LIMIT,
								   .exprs = list_make2(query->limitCount, query->limitOffset)});
}

static bool
is_valid_bound(const Node *bound)
{
	return bound == NULL || is_null_constant(bound) ||
		   (IsA(bound, Const) && DatumGetInt64(((const Const *) bound)->constvalue) >= 0);
}

static int64
bound_value(const Node *bound, int64 if_absent)
{
	return bound == NULL || is_null_constant(bound)
			   ? if_absent
			   : DatumGetInt64(((const Const *) bound)->constvalue);
}

/* Each value of the outer query's has its own first rows. */
static void
add_correlated_limit(Tree *tree, const PlannerInfo *root)
{
	const Query *query = root->parse;
	Windows windows = {.tree = tree};
	WindowKeys keys = {.partition = tree->domain->columns};
	int64 count = bound_value(query->limitCount, PG_INT64_MAX);
	int64 offset = bound_value(query->limitOffset, 0);
	int64 last;

	if (pg_add_s64_overflow(offset, count, &last))
		last = PG_INT64_MAX;
	add_order_keys(tree, &keys, query->sortClause, root->processed_tlist);

	Expr *position = window_position(&windows, &keys);
	List *conditions = list_make2(make_call(F_INT8LE, position, make_bigint(last)),
								  make_call(F_INT8GT, position, make_bigint(offset)));
	double most = (double) count * operator_rows(tree, tree->domain->rows);

	windows_add(&windows, last <= PG_INT32_MAX ? (int) last : 0);
	tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER,
									 .exprs = conditions,
									 .rows = clamp_row_est(Min(tree_rows(tree), most))});
}

static void
add_plain_limit(Tree *tree, PlannerInfo *root)
{
	const Query *query = root->parse;
	double count = (double) bound_value(query->limitCount, PG_INT64_MAX);

	if (query->sortClause != NIL)
		add_sort(tree, root, false);
	tree_add(tree, (OffloadOperator){.kind = OPERATOR_LIMIT,
									 .exprs = list_make2(query->limitCount, query->limitOffset),
									 .rows = clamp_row_est(Min(tree_rows(tree), count))});
	tree->n_unstable++;
}

bool
tree_add_subquery_limit(Tree *tree, PlannerInfo *root)
{
	Query *query = root->parse;
	Translator *translator = &tree->translator;

	if (!limit_needed(query))
	{
		tree->has_inner_order |= query->sortClause != NIL;
		return false;
	}
	if (!is_valid_bound(query->limitCount) || !is_valid_bound(query->limitOffset) ||
		query->limitOption == LIMIT_OPTION_WITH_TIES)
		(void) REFUSE(translator, "Give the limit as a number.",
					  "a subquery's limit has ties, is negative or is not a constant");
	if (query->sortClause == NIL && (tree->has_inner_order || tree->domain != NULL))
		(void) REFUSE(translator, "Write ORDER BY beside LIMIT.",
					  "a subquery's limit may rely on the order in which its rows come");
	if (tree_failed(tree))
		return true;
	tree->has_inner_order |= query->sortClause != NIL && bound_value(query->limitCount, 0) != 1;
	if (tree->domain != NULL)
		add_correlated_limit(tree, root);
	else
		add_plain_limit(tree, root);
	return true;
}
