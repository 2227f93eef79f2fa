/*
 * grouping.c
 *	  The operators for a query's GROUP BY, aggregates and HAVING, or for its DISTINCT.
 */
#include "postgres.h"

#include "catalog/pg_constraint.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "functions/group_agg.h"
#include "planner/tree/make.h"
#include "planner/tree/tree.h"
#include "translate/emit.h"

/* What is read above a grouping, other than its keys. */
typedef struct GroupInputs
{
	List *keys;
	List *aggregates;
	List *columns; /* used outside both aggregates and keys */
} GroupInputs;

/* HAVING makes a group even if the planner has since moved or dropped all its conditions. */
bool
has_group_by(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
		   root->hasHavingQual;
}

bool
has_grouping(const PlannerInfo *root)
{
	return has_group_by(root) ||
		   (root->parse->distinctClause != NIL && !root->parse->hasDistinctOn);
}

bool
returns_sets(const Tree *tree, const PlannerInfo *root)
{
	return root->parse->hasTargetSRFs &&
		   expression_returns_set(bind_expr(&tree->bindings, root->processed_tlist));
}

static bool
find_group_inputs(Node *node, GroupInputs *inputs)
{
	if (node == NULL || list_member(inputs->keys, node))
		return false;
	if (IsA(node, GroupingFunc))
		return false;
	if (IsA(node, Aggref))
		inputs->aggregates = append_if_new(inputs->aggregates, node);
	else if (IsA(node, Var) && ((Var *) node)->varattno != UNAVAILABLE_ATTNO)
		inputs->columns = list_append_unique(inputs->columns, node);
	else
		return expression_tree_walker(node, find_group_inputs, inputs);
	return false;
}

/* If the keys hold a table's primary key, its other columns are the same throughout a group. */
static bool
keys_determine(const Tree *tree, List *keys, List *columns)
{
	List *constraints = NIL;
	ListCell *cell;

	foreach (cell, columns)
	{
		const Var *column = lfirst(cell);
		Oid relid =
			is_table_column(column) ? scan_of(&tree->translator, column)->relid : InvalidOid;

		if (!OidIsValid(relid) ||
			!check_functional_grouping(relid, column->varno, 0, keys, &constraints))
			return false;
	}
	return true;
}

static void
find_aggregates(Tree *tree, PlannerInfo *root, OffloadOperator *op)
{
	GroupInputs inputs = {.keys = op->exprs};

	find_group_inputs(
		bind_expr(&tree->bindings, list_make2(root->processed_tlist, root->parse->havingQual)),
		&inputs);
	if (inputs.columns != NIL && !keys_determine(tree, inputs.keys, inputs.columns))
		(void) REFUSE(&tree->translator, "Select the key by itself, in a subquery.",
					  "a grouping key is merged into a larger expression");
	op->exprs = list_concat(op->exprs, inputs.columns);
	op->aggregates = inputs.aggregates;
}

/*
 * A lone gpu.group_agg(k, v) is a grouping by k, below which its FILTER goes. Returns that key. The
 * executor makes one row of those groups, so they cannot be a subquery's.
 */
static List *
assemble_groups(Tree *tree, PlannerInfo *root, OffloadOperator *op)
{
	Aggref *aggref =
		op->exprs == NIL && list_length(op->aggregates) == 1 ? linitial(op->aggregates) : NULL;
	GroupAggKinds kinds;
	ListCell *cell;

	if (aggref == NULL || root != tree->root || aggref->aggdistinct != NIL ||
		aggref->aggorder != NIL || !group_agg_recognize(aggref, &kinds))
		return NIL;
	op->assembled = true;
	op->exprs = list_make1(linitial_node(TargetEntry, aggref->args)->expr);
	if (kinds.key == GROUP_KEY_TEXT && !translator_failed(&tree->translator))
		gate_strings(NEEDS_EQUALITY, aggref->inputcollid, &tree->translator.refusal);
	if (aggref->aggfilter != NULL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER,
										 .exprs = list_make1(aggref->aggfilter)});

	/* The estimate needs the key as the query has it. */
	foreach (cell, pull_var_clause(
					   (Node *) list_make2(root->processed_tlist, root->parse->havingQual),
					   PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS))
	{
		if (IsA(lfirst(cell), Aggref))
			return list_make1(linitial_node(TargetEntry, ((Aggref *) lfirst(cell))->args)->expr);
	}
	pg_unreachable();
}

/* Once a condition is PostgreSQL's, so are all after it. */
static List *
add_having(Tree *tree, PlannerInfo *root)
{
	List *conditions = conditions_in_order(root, (List *) root->parse->havingQual);
	int n_taken = 0;

	tree_add_sublinks(tree, root, conditions, root == tree->root);
	for (bool can = !tree_failed(tree); can && n_taken < list_length(conditions); n_taken += can)
	{
		Translator trial;

		begin_trial(&trial, &tree->offload, tree->top);
		can = translate_expr(&trial, bind_expr(&tree->bindings, list_nth(conditions, n_taken))) !=
			  NO_NODE;
		end_trial(&trial);
	}
	tree_add_filter(tree, list_truncate(list_copy(conditions), n_taken));
	return list_copy_tail(conditions, n_taken);
}

bool
list_aggregates(Node *node, List **aggregates)
{
	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_walker(node, list_aggregates, aggregates);
	*aggregates = append_if_new(*aggregates, node);
	return false;
}

static Node *
value_without_rows(const Aggref *aggref, Node *column)
{
	AggregateKind kind = supported_aggregate(aggref->aggfnoid)->kind;
	CoalesceExpr *count = makeNode(CoalesceExpr);

	if (!aggregate_counts(kind) && aggref->aggfnoid != F_REGR_COUNT)
		return column;
	count->coalescetype = INT8OID;
	count->args = list_make2(column, make_bigint(0));
	count->location = -1;
	return (Node *) count;
}

/* Without GROUP BY, each value of the domain has a group, even one that has no rows. */
static void
add_empty_groups(Tree *tree, List *aggregates, List *written)
{
	const Domain *domain = tree->domain;
	List *exprs = list_concat_copy(aggregates, domain->columns);
	List *columns = tree_add_columns(tree, OPERATOR_APPEND, exprs,
									 numbered_names("groups", "column", list_length(exprs)));
	List *keys = list_copy_tail(columns, list_length(aggregates));
	ListCell *aggref;
	ListCell *column;

	tree_add_join(
		tree,
		(OffloadOperator){.join = JOIN_KIND_LEFT, .exprs = not_distinct(domain->columns, keys)},
		domain->rows, tree->top);
	forboth (aggref, aggregates, column, columns)
		add_binding(&tree->bindings,
					(Binding){.kind = BIND_CALL,
							  .key = lfirst(aggref),
							  .value = value_without_rows(lfirst(aggref), lfirst(column))});

	/* One that has been rewritten stands for an expression of those. */
	foreach (aggref, written)
	{
		const Binding *rewritten = binding_of(&tree->bindings, lfirst(aggref));

		if (rewritten != NULL)
			bind_result(&tree->bindings, lfirst(aggref),
						bind_expr(&tree->bindings, rewritten->value));
	}
}

/* The order of its terms decides how a sum of floats is rounded. */
bool
sums_floats(List *aggregates)
{
	ListCell *cell;

	foreach (cell, aggregates)
	{
		const Aggref *aggref = lfirst(cell);
		AggregateKind kind = supported_aggregate(aggref->aggfnoid)->kind;

		if ((aggref->aggtype == FLOAT4OID || aggref->aggtype == FLOAT8OID) &&
			kind != AGGREGATE_MIN && kind != AGGREGATE_MAX)
			return true;
	}
	return false;
}

/*
 * The keys of GROUP BY or DISTINCT, as they are written. Their subqueries, sets and lookups come
 * first.
 */
static List *
prepare_keys(Tree *tree, PlannerInfo *root, List *clauses, List *aggregates)
{
	List *written = get_sortgrouplist_exprs(clauses, root->processed_tlist);
	List *inputs = list_copy(written);
	ListCell *cell;

	foreach (cell, aggregates)
		inputs = lappend(lappend(inputs, lfirst_node(Aggref, cell)->args),
						 lfirst_node(Aggref, cell)->aggfilter);
	tree_add_sublinks(tree, root, inputs, false);

	/* Any other set-returning call comes after the grouping and the sort, and stays there. */
	tree_add_set_calls(tree, root, written);
	tree_add_lookups(tree, root, written, aggregates);
	return written;
}

static OffloadOperator
grouping_by(const Tree *tree, List *written)
{
	List *keys = list_concat_unique(NIL, bind_expr(&tree->bindings, written));

	return (OffloadOperator){
		.kind = OPERATOR_AGGREGATE,
		.exprs = tree->domain != NULL ? list_concat_unique(keys, tree->domain->columns) : keys};
}

static void
add_groups(Tree *tree, PlannerInfo *root, OffloadOperator op, List *clauses, List *written)
{
	ListCell *clause;
	ListCell *key;

	op.rows = tree_count_groups(tree, root, written);
	if (tree->domain != NULL)
		op.rows = Min(op.rows * operator_rows(tree, tree->domain->rows), tree_rows(tree));
	tree_add(tree, op);
	forboth (clause, clauses, key, written)
	{
		Expr *bound = bind_expr(&tree->bindings, lfirst(key));
		Refusal refusal = {0};

		/* Within one row of a table, even a jsonb value always has the same bytes. */
		if (!tree_failed(tree) && !gate_group_key(lfirst(clause), bound, &refusal) &&
			!(exprType((Node *) bound) == JSONBOID &&
			  keys_determine(tree, op.exprs, list_make1(bound))))
			tree->translator.refusal = refusal;
	}
}

List *
tree_add_grouping(Tree *tree, PlannerInfo *root)
{
	const Query *query = root->parse;
	bool has_empty_groups = tree->domain != NULL && query->groupClause == NIL;
	List *aggregates = NIL;

	list_aggregates((Node *) list_make2(root->processed_tlist, query->havingQual), &aggregates);

	List *written = prepare_keys(tree, root, query->groupClause, aggregates);

	if (query->groupingSets != NIL)
	{
		tree_add_grouping_sets(tree, root);
		return tree_failed(tree) ? NIL : add_having(tree, root);
	}
	if (root->hasHavingQual && !query->hasAggs && query->groupClause == NIL)
		(void) REFUSE(&tree->translator, NULL, "the result does not depend on the table");

	OffloadOperator op = grouping_by(tree, written);

	tree_add_ordered_aggregates(tree, aggregates, list_copy(op.exprs));
	find_aggregates(tree, root, &op);
	written = list_concat(written, assemble_groups(tree, root, &op));
	add_groups(tree, root, op, query->groupClause, written);
	if (tree_failed(tree))
		return NIL;
	if (op.assembled)
		return conditions_in_order(root, (List *) query->havingQual);
	tree->n_unstable += sums_floats(op.aggregates);
	if (has_empty_groups)
		add_empty_groups(tree, op.aggregates, aggregates);
	return add_having(tree, root);
}

/* The target list has the windows' keys too. After DISTINCT nothing reads them: they are NULL. */
static void
blank_window_keys(Tree *tree, const PlannerInfo *root, List *keys)
{
	List *others = list_difference(get_tlist_exprs(root->processed_tlist, true), keys);
	ListCell *value;
	ListCell *cell;

	if (others == NIL)
		return;

	/* One of them may be part of a key. */
	List *values = bind_expr(&tree->bindings, keys);

	forboth (cell, keys, value, values)
		bind_result(&tree->bindings, lfirst(cell), lfirst(value));
	foreach (cell, others)
	{
		if (!is_scan_constant(bind_expr(&tree->bindings, lfirst(cell))))
			bind_result(&tree->bindings, lfirst(cell), make_null_like(lfirst(cell)));
	}
}

void
tree_add_distinct(Tree *tree, PlannerInfo *root)
{
	List *clauses = root->parse->distinctClause;

	if (root->parse->hasDistinctOn)
	{
		tree_add_distinct_on(tree, root);
		return;
	}
	if (has_group_by(root))
		(void) REFUSE(&tree->translator, "Write DISTINCT in a query of its own.",
					  "the query has both DISTINCT and a grouping");

	List *written = prepare_keys(tree, root, clauses, NIL);

	if (returns_sets(tree, root))
		(void) REFUSE(&tree->translator, SUBQUERY_HINT, "DISTINCT has a set-returning function");
	add_groups(tree, root, grouping_by(tree, written), clauses, written);
	blank_window_keys(tree, root, written);
}
