/*
 * lookups.c
 *	  Grouping by a key that the engine cannot compute, such as to_char() or a user's function.
 *
 * A Gpu node of its own groups first by the parts of the key that the engine has, and PostgreSQL
 * computes the key once for each of those groups. Its rows are an input, which is joined to the
 * rows to give each its key. So all that follows is offloaded as usual, whatever the aggregates.
 *
 * An aggregate's argument is looked up in the same way. So is a computed string that it must order
 * in a collation, since an input's strings have a dictionary, which can be ranked.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "common/settings.h"
#include "planner/tree/make.h"
#include "planner/tree/tree.h"
#include "translate/groups.h"

/* A lookup is tried only if so many rows are expected to share each of its own, unless forced. */
#define LEAST_SHARING 10

typedef struct PartSearch
{
	const Tree *tree;
	bool is_conditional; /* PostgreSQL might not evaluate what is here */
	List *parts;
} PartSearch;

/* Returns true if the key has something that no group could give. */
static bool
find_parts(Node *node, PartSearch *search)
{
	if (node == NULL || (!IsA(node, List) && is_scan_constant((Expr *) node) &&
						 is_scan_constant(bind_expr(&search->tree->bindings, node))))
		return false;

	bool is_leaf = IsA(node, Var) || binding_of(&search->tree->bindings, node) != NULL ||
				   (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset);
	bool is_conditional = search->is_conditional;

	if (!IsA(node, List) && (is_leaf || !is_conditional) && !is_loosely_equal(node) &&
		tree_can_translate(search->tree, (Expr *) node) &&
		gate_comparing(exprType(node), exprCollation(node), COMPARES_EQUALITY, &(Refusal){0}))
	{
		search->parts = list_append_unique(search->parts, node);
		return false;
	}
	if (is_leaf || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, Aggref) ||
		IsA(node, WindowFunc) || IsA(node, GroupingFunc))
		return true;
	search->is_conditional |= !evaluates_every_operand(node);

	bool fails = expression_tree_walker(node, find_parts, search);

	search->is_conditional = is_conditional;
	return fails;
}

/*
 * The lookup's node runs all of these operators again, in a query that has no other's parameters.
 */
static bool
can_run_again(const Offload *offload, int top)
{
	OperatorSet read = (OperatorSet) 1 << top;

	for (int position = offload_root(offload); position >= 0; position--)
	{
		const OffloadOperator *op = offload_operator(offload, position);

		if (!(read >> position & 1))
			return false;
		read |= op->input != NO_OPERATOR ? (OperatorSet) 1 << op->input : 0;
		read |= op->second != NO_OPERATOR ? (OperatorSet) 1 << op->second : 0;
	}
	return bms_is_empty(exec_params(offload_expressions(offload)));
}

/* Its columns are the parts, the key, and a 1. */
static ScannedTable *
create_lookup(const Tree *rows, PlannerInfo *root, List *parts, Expr *key, double n_groups)
{
	OffloadOperator added[] = {{.kind = OPERATOR_AGGREGATE,
								.input = rows->top,
								.second = NO_OPERATOR,
								.exprs = parts,
								.rows = n_groups},
							   {.kind = OPERATOR_PROJECT,
								.input = offload_root(&rows->offload) + 1,
								.second = NO_OPERATOR,
								.rows = n_groups}};
	OffloadOperator *own = memcpy(palloc(sizeof(added)), added, sizeof(added));
	ScannedTable *input = palloc(sizeof(ScannedTable));
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) key, root);
	*input = (ScannedTable){
		.root = root,
		.tuples = n_groups,
		.scan = {.is_input = true, .estimate = &input->estimate},
		.input_cost = n_groups * (cpu_tuple_cost + cost.per_tuple),
		.lookup.operators = list_concat_copy(rows->offload.operators, list_make2(&own[0], &own[1])),
		.lookup_columns = list_concat_copy(parts, list_make2(key, make_bigint(1)))};
	return input;
}

/*
 * Returns the key's column. A row may lack its match if the lookup's node has failed, or has been
 * given other rows by a limit or a foreign server. A division by zero then calls in the ordinary
 * plan.
 */
static Expr *
join_lookup(Tree *tree, ScannedTable *input, List *parts)
{
	int rows = tree->top;
	List *names = numbered_names("lookup", "part", list_length(parts));
	CoalesceExpr *found = makeNode(CoalesceExpr);
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, input->lookup_columns)
	{
		Node *expr = lfirst(cell);
		AttrNumber attnum = (AttrNumber) (foreach_current_index(cell) + 1);

		input->scan.plan_attnums = lappend_int(input->scan.plan_attnums, attnum);
		columns =
			lappend(columns, makeVar(TABLE_VARNO - list_length(tree->offload.operators), attnum,
									 exprType(expr), exprTypmod(expr), exprCollation(expr), 0));
	}
	cache_estimate_rows(input->tuples, columns, &input->estimate);
	tree_add_binary(tree,
					(OffloadOperator){.kind = OPERATOR_SCAN,
									  .scan = &input->scan,
									  .names = list_concat(names, list_make2(makeString("key"),
																			 makeString("found"))),
									  .rows = input->tuples},
					NO_OPERATOR, NO_OPERATOR);
	tree_add_join(tree,
				  (OffloadOperator){.join = JOIN_KIND_LEFT, .exprs = not_distinct(parts, columns)},
				  rows, tree->top);

	found->coalescetype = INT8OID;
	found->args = list_make2(llast(columns), make_bigint(0));
	found->location = -1;
	tree_add(tree,
			 (OffloadOperator){.kind = OPERATOR_PROJECT,
							   .exprs = list_make1(make_call(F_INT8DIV, make_bigint(1), found))});
	return list_nth(columns, list_length(parts));
}

static void
try_lookup(Tree *tree, const Tree *rows, PlannerInfo *root, Expr *key, bool is_forced)
{
	PartSearch search = {.tree = rows};
	Expr *bound = bind_expr(&rows->bindings, key);
	ValueType type;

	/*
	 * The key's errors would be raised even where the ordinary plan skips a subquery, or some of
	 * its rows. Such a subquery is left to a node of its own, which runs only when it is read.
	 */
	if (root != tree->root && expression_may_fail((Node *) bound))
		return;
	if (!cache_value_type(exprType((Node *) key), &type) ||
		contain_volatile_functions((Node *) bound) || expression_returns_set((Node *) bound) ||
		!bms_is_empty(exec_params(bound)) || find_parts((Node *) key, &search) ||
		search.parts == NIL || list_length(search.parts) > QUERY_MAX_KEYS)
		return;

	List *parts = list_concat_unique(NIL, bind_expr(&rows->bindings, search.parts));
	double n_groups = tree_count_groups(rows, root, search.parts);

	if (!is_forced && n_groups * LEAST_SHARING > tree_rows(rows))
		return;

	Expr *column = join_lookup(tree, create_lookup(rows, root, parts, bound, n_groups), parts);

	add_binding(&tree->bindings, (Binding){.kind = BIND_RESULT,
										   .key = (Node *) key,
										   .value = (Node *) column,
										   .only_in_aggregate = tree->bindings.is_in_aggregate});
}

/* A table's own column gets its ranks from the cache, though perhaps not yet. */
static bool
lacks_order(const Tree *tree, Expr *expr)
{
	Expr *bound = bind_expr(&tree->bindings, expr);
	Oid collation = exprCollation((Node *) bound);
	Translator trial;

	if (!is_collated(bound, collation) || is_scan_constant(bound) ||
		is_table_column(without_relabeling(bound)))
		return false;
	begin_trial(&trial, &tree->offload, tree->top);
	trial.makers = ~(OperatorSet) 0;

	bool lacks = translate_stand_in(&trial, bound, collation) == NO_NODE;

	end_trial(&trial);
	return lacks;
}

static bool
orders_by(Aggref *aggref, const TargetEntry *argument)
{
	bool lists =
		aggref->aggfnoid == F_STRING_AGG_TEXT_TEXT || aggref->aggfnoid == F_ARRAY_AGG_ANYNONARRAY;

	return collated_argument(aggref) != NULL ||
		   get_sortgroupref_clause_noerr(argument->ressortgroupref,
										 lists && aggref->aggdistinct != NIL
											 ? aggref->aggdistinct
											 : aggref->aggorder) != NULL;
}

/* Is its first sort key an aggregate, of its own or of a subquery in its FROM? */
static bool
sorts_by_aggregate(const Query *query)
{
	if (query->sortClause == NIL)
		return false;

	Node *key = get_sortgroupclause_expr(linitial(query->sortClause), query->targetList);
	const Var *column = (Var *) key;

	if (IsA(key, Var) && column->varlevelsup == 0 && column->varattno > 0)
	{
		const Query *subquery = rt_fetch(column->varno, query->rtable)->subquery;

		if (subquery != NULL)
			key = (Node *) get_tle_by_resno(subquery->targetList, column->varattno);
	}
	return contain_aggs_of_level(key, 0);
}

/*
 * If the groups come in order, a limit may keep PostgreSQL from reading the later ones. So may the
 * limit of an outer query.
 */
static bool
aggregates_every_group(const PlannerInfo *root)
{
	for (; root != NULL; root = root->parent_root)
	{
		Query *query = root->parse;

		if ((query->hasAggs && query->groupClause == NIL) || sorts_by_aggregate(query))
			return true;
		if (root->tuple_fraction > 0 || limit_needed(query))
			return false;
	}
	return true;
}

/* A lookup's error cannot be caught, so one that may fail must be needed for every row. */
static bool
needs_lookup(const Tree *tree, Expr *expr, bool is_always_needed)
{
	return !IsA(expr, RowExpr) && !tree_can_translate(tree, expr) &&
		   (is_always_needed || !expression_may_fail((Node *) expr));
}

/* The engine computes such a string itself, as the lookup's one part, unless it is a bpchar. */
static bool
needs_lookup_for_order(const Tree *tree, Expr *expr, bool is_always_needed)
{
	return tree_can_translate(tree, expr) && lacks_order(tree, expr) &&
		   (is_always_needed || !is_loosely_equal((Node *) expr) ||
			!expression_may_fail((Node *) expr));
}

static List *
inputs_to_look_up(const Tree *tree, Aggref *aggref, bool reads_all)
{
	bool takes_all = reads_all && aggref->aggfilter == NULL;
	List *wanted = NIL;
	ListCell *cell;

	if (aggref->aggfilter != NULL && needs_lookup(tree, aggref->aggfilter, reads_all))
		wanted = list_make1(aggref->aggfilter);
	foreach (cell, aggref->args)
	{
		Expr *argument = lfirst_node(TargetEntry, cell)->expr;

		if (needs_lookup(tree, argument, takes_all) ||
			(orders_by(aggref, lfirst(cell)) && needs_lookup_for_order(tree, argument, takes_all)))
			wanted = lappend(wanted, argument);
	}
	return wanted;
}

void
tree_add_lookups(Tree *tree, PlannerInfo *root, List *keys, List *aggregates)
{
	List *wanted = NIL;
	ListCell *cell;

	if (tree_failed(tree))
		return;
	foreach (cell, keys)
		if (!tree_can_translate(tree, lfirst(cell)))
			wanted = list_append_unique(wanted, lfirst(cell));

	bool reads_all = aggregates != NIL && aggregates_every_group(root);

	foreach (cell, aggregates)
		wanted = list_concat_unique(wanted, inputs_to_look_up(tree, lfirst(cell), reads_all));
	if (wanted == NIL || !can_run_again(&tree->offload, tree->top))
		return;

	const Tree *rows = tree_save(tree);

	foreach (cell, wanted)
	{
		bool is_key = list_member(keys, lfirst(cell));

		tree->bindings.is_in_aggregate = !is_key;

		/* One may be a part of a later one, which the engine can then compute. */
		if (!tree_failed(tree) &&
			(tree_can_translate(rows, lfirst(cell)) || !tree_can_translate(tree, lfirst(cell))))
			try_lookup(tree, rows, root, lfirst(cell), gpu_offload != OFFLOAD_AUTO && is_key);
	}
	tree->bindings.is_in_aggregate = false;
}
