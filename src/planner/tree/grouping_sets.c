/*
 * grouping_sets.c
 *	  The operators for ROLLUP, CUBE and GROUPING SETS: a grouping for each set, and their union.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "planner/tree/make.h"
#include "planner/tree/reading.h"

/* The query's own expressions that each group has a value for. */
typedef struct Results
{
	List *keys;
	List *calls; /* aggregates and grouping() */
	bool reads_other_column;
} Results;

static bool
find_results(Node *node, Results *results)
{
	if (node == NULL || list_member(results->keys, node))
		return false;
	if (IsA(node, Aggref) || IsA(node, GroupingFunc))
	{
		results->calls = list_append_unique(results->calls, node);
		return false;
	}
	results->reads_other_column |= IsA(node, Var);
	return expression_tree_walker(node, find_results, results);
}

/* A bit for each argument, which is 1 if the set lacks it. */
static Expr *
grouping_value(const GroupingFunc *call, const List *set)
{
	int32 bits = 0;
	ListCell *cell;

	foreach (cell, call->refs)
		bits = bits << 1 | !list_member_int(set, lfirst_int(cell));
	return (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(bits), false,
							  true);
}

/* Groups the top's rows, and returns the keys and then the calls, as the groups have them. */
static List *
add_set(Tree *tree, PlannerInfo *root, const Results *results, const List *set)
{
	OffloadOperator op = {.kind = OPERATOR_AGGREGATE};
	Bindings bindings = tree->bindings;
	List *aggregates = NIL;
	List *written = NIL;
	List *exprs = NIL;
	ListCell *clause;
	ListCell *cell;

	forboth (clause, root->parse->groupClause, cell, results->keys)
	{
		Expr *key = bind_expr(&tree->bindings, lfirst(cell));
		bool is_in_set =
			list_member_int(set, (int) lfirst_node(SortGroupClause, clause)->tleSortGroupRef);

		if (is_in_set)
		{
			written = lappend(written, lfirst(cell));
			op.exprs = list_append_unique(op.exprs, key);
		}
		if (is_in_set && !tree_failed(tree))
			gate_group_key(lfirst(clause), key, &tree->translator.refusal);
		exprs = lappend(exprs, is_in_set ? key : make_null_like(key));
	}
	list_aggregates((Node *) results->calls, &aggregates);
	tree_add_ordered_aggregates(tree, aggregates, list_copy(op.exprs));
	foreach (cell, results->calls)
		exprs = lappend(exprs, IsA(lfirst(cell), Aggref) ? bind_expr(&tree->bindings, lfirst(cell))
														 : grouping_value(lfirst(cell), set));
	tree->bindings = bindings;
	list_aggregates((Node *) exprs, &op.aggregates);
	op.rows = tree_count_groups(tree, root, written);
	tree_add(tree, op);
	tree->n_unstable += !tree_failed(tree) && sums_floats(op.aggregates);
	return exprs;
}

/*
 * Above the groups a key is known by its expression, which must be neither another's nor a
 * constant.
 */
static void
check_results(Tree *tree, const Results *results)
{
	bool are_distinct =
		list_length(list_concat_unique(NIL, results->keys)) == list_length(results->keys);
	ListCell *cell;

	foreach (cell, results->keys)
		are_distinct &= !is_scan_constant(lfirst(cell)) && !expression_returns_set(lfirst(cell));
	if (!are_distinct || results->reads_other_column || tree->domain != NULL)
		(void) REFUSE(
			&tree->translator, "Write one GROUP BY for each set, with UNION ALL.",
			"grouping sets are correlated, have a key that is constant or repeated, or read another column");
}

/* The planner has expanded the sets to lists of references. */
void
tree_add_grouping_sets(Tree *tree, PlannerInfo *root)
{
	const Query *query = root->parse;
	Results results = {.keys = get_sortgrouplist_exprs(query->groupClause, root->processed_tlist)};
	int rows = tree->top;
	ListCell *expr;
	ListCell *cell;

	find_results(
		(Node *) list_make2(get_tlist_exprs(root->processed_tlist, true), query->havingQual),
		&results);
	check_results(tree, &results);

	List *written = list_concat_copy(results.keys, results.calls);
	Union all = {.names = numbered_names("sets", "column", list_length(written)),
				 .rows = NO_OPERATOR};

	foreach (cell, query->groupingSets)
	{
		if (tree_failed(tree))
			return;
		tree->top = rows;

		List *exprs = add_set(tree, root, &results, lfirst(cell));

		if (all.models == NIL)
			all.models = exprs;
		add_to_union(tree, &all, exprs);
	}
	if (list_length(query->groupingSets) == 1)
		all.columns = tree_add_columns(tree, OPERATOR_APPEND, all.columns, all.names);
	forboth (expr, written, cell, all.columns)
		bind_result(&tree->bindings, lfirst(expr), lfirst(cell));
}
