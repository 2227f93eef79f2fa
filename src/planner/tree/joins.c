/*
 * joins.c
 *	  The operators for a pair of relations that the planner joins.
 *
 * A semijoin whose equalities read one relation of its left side is handed down to that relation.
 * It is often the most selective step, and costs one look-up for each row wherever it is done.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "planner/tree/reading.h"

typedef struct Semijoin
{
	const JoinPair *pair;
	List *conditions;
	List *gates;
	int relid; /* the relation that it is handed down to */
} Semijoin;

static const JoinKind join_kinds[] = {[JOIN_INNER] = JOIN_KIND_INNER,
									  [JOIN_LEFT] = JOIN_KIND_LEFT,
									  [JOIN_FULL] = JOIN_KIND_FULL,
									  [JOIN_SEMI] = JOIN_KIND_SEMI,
									  [JOIN_ANTI] = JOIN_KIND_ANTI};

List *
not_distinct(List *first, List *second)
{
	List *conditions = NIL;
	ListCell *a;
	ListCell *b;

	forboth (a, first, b, second)
	{
		Oid type = exprType(lfirst(a));
		Expr *test = make_opclause(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr, BOOLOID,
								   false, lfirst(a), lfirst(b), InvalidOid,
								   type_is_collatable(type) ? C_COLLATION_OID : InvalidOid);

		NodeSetTag(test, T_DistinctExpr);
		conditions = lappend(conditions, make_notclause(test));
	}
	return conditions;
}

static bool
has_equality(List *conditions)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		OpExpr *test =
			is_notclause(lfirst(cell)) ? (OpExpr *) get_notclausearg(lfirst(cell)) : lfirst(cell);
		const GateFunction *function =
			nodeTag(test) == (is_notclause(lfirst(cell)) ? T_DistinctExpr : T_OpExpr)
				? supported_function(get_opcode(test->opno))
				: NULL;

		if (function != NULL && function->op == EXPR_EQ &&
			!is_scan_constant(linitial(test->args)) && !is_scan_constant(lsecond(test->args)))
			return true;
	}
	return false;
}

void
tree_add_join(Tree *tree, OffloadOperator op, int left, int right)
{
	op.kind = OPERATOR_JOIN;
	if (op.pairs == 0 && op.exprs != NIL && !has_equality(op.exprs))
		op.pairs = operator_rows(tree, left) * operator_rows(tree, right);
	tree_add_binary(tree, op, left, right);
}

List *
add_inner_join(Tree *tree, Reading reading, int left, int right, List *conditions, double rows)
{
	List *tested = take_join_conditions(tree, reading, &conditions);
	OffloadOperator op = {
		.join = JOIN_KIND_INNER, .exprs = bind_expr(&tree->bindings, tested), .rows = rows};

	tree_add_join(tree, op, left, right);
	return add_ready_conditions(tree, reading, conditions);
}

/* A project's column is its expression over again, and any other is NULL where its row is. */
static bool
is_stored(const Tree *tree, Node *value)
{
	return is_null_constant(value) ||
		   (IsA(value, Var) && ((Var *) value)->varattno > 0 &&
			offload_operator(&tree->offload, column_maker((Var *) value))->kind !=
				OPERATOR_PROJECT);
}

static List *
placeholders_within(const PlannerInfo *root, Relids relids)
{
	List *placeholders = NIL;
	ListCell *cell;

	foreach (cell, root->placeholder_list)
	{
		const PlaceHolderInfo *info = lfirst(cell);

		if (bms_is_subset(info->ph_eval_at, relids) &&
			bms_nonempty_difference(info->ph_needed, relids))
			placeholders = lappend(placeholders, info->ph_var);
	}
	return placeholders;
}

/* The Vars and PlaceHolderVars of these relations that are read above them. */
static List *
values_within(const PlannerInfo *root, Relids relids)
{
	List *values = placeholders_within(root, relids);
	ListCell *cell;

	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];

		foreach (cell, rel != NULL ? rel->reltarget->exprs : NIL)
		{
			const Var *var = lfirst(cell);

			if (IsA(var, Var) && var->varno == relid &&
				bms_nonempty_difference(rel->attr_needed[var->varattno - rel->min_attr], relids))
				values = lappend(values, lfirst(cell));
		}
	}
	return values;
}

static void
bind_value(Tree *tree, Node *node, Node *value)
{
	Binding binding = {.kind = IsA(node, Var) ? BIND_COLUMN : BIND_PLACEHOLDER, .value = value};

	binding.id = IsA(node, Var) ? ((Var *) node)->varno : (int) ((PlaceHolderVar *) node)->phid;
	binding.number = IsA(node, Var) ? ((Var *) node)->varattno : 0;
	add_binding(&tree->bindings, binding);
}

/* Stores the side's computed values, so that an outer join can make them NULL. */
static void
store_values(Tree *tree, PlannerInfo *root, Relids side)
{
	Bindings before = tree->bindings;
	List *values = tree_failed(tree) ? NIL : values_within(root, side);
	List *computed = NIL;
	List *exprs = NIL;
	ListCell *node;
	ListCell *column;

	tree_add_sublinks(tree, root, values, false);

	List *bound = bind_expr(&tree->bindings, values);

	tree->bindings = before;
	forboth (node, values, column, bound)
	{
		if (!is_stored(tree, lfirst(column)))
		{
			computed = lappend(computed, lfirst(node));
			exprs = lappend(exprs, lfirst(column));
		}
		else if (IsA(lfirst(node), PlaceHolderVar))
			bind_value(tree, lfirst(node), lfirst(column));
	}
	if (exprs == NIL)
		return;
	exprs = tree_add_columns(tree, OPERATOR_COMPUTE, exprs,
							 numbered_names("computed", "value", list_length(exprs)));
	forboth (node, computed, column, exprs)
		bind_value(tree, lfirst(node), lfirst(column));
}

static void
bind_nulls(Tree *tree, const PlannerInfo *root, Relids side)
{
	ListCell *cell;

	for (int relid = -1; (relid = bms_next_member(side, relid)) >= 0;)
		add_binding(&tree->bindings, (Binding){.kind = BIND_NULLS, .id = relid});
	foreach (cell, placeholders_within(root, side))
		bind_value(tree, lfirst(cell),
				   (Node *) makeNullConst(exprType(lfirst(cell)), exprTypmod(lfirst(cell)),
										  exprCollation(lfirst(cell))));
}

/* In a correlated subquery, the planner's estimate is for one value of the domain. */
static double
joined_rows(const Tree *tree, const JoinPair *pair, int left, int right)
{
	double larger = Max(operator_rows(tree, left), operator_rows(tree, right));

	if (tree->domain == NULL)
		return pair->rows;
	return Max(pair->rows, Min(pair->rows * operator_rows(tree, tree->domain->rows), larger));
}

/* A condition on the right side's rows means the same in ON, where the left's domain is at hand. */
static List *
read_right_side(Tree *tree, Reading reading, const JoinPair *pair)
{
	List *hoisted = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach (cell, read_relids(tree, reading, pair->right))
	{
		if (pair->type != JOIN_FULL && reads_domain(tree, lfirst_node(RestrictInfo, cell)->clause))
			hoisted = lappend(hoisted, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	}
	add_all_conditions(tree, reading, others);
	if (pair->type == JOIN_LEFT || pair->type == JOIN_FULL)
		store_values(tree, reading.root, pair->right);
	return hoisted;
}

/* Any but a plain inner join, with the top as its left side. With no estimate it keeps that one's.
 */
static void
add_other_join(Tree *tree, PlannerInfo *root, const JoinPair *pair, List *on, List *gates,
			   bool is_estimated)
{
	Reading side = {.root = root, .gates = gates, .is_lateral = pair->right_is_lateral};
	int left = tree->top;

	on = list_concat(read_right_side(tree, side, pair), on);

	Bindings before = tree->bindings;
	List *conditions = conditions_in_order(root, on);

	add_sublinks_within(tree, root, conditions, pair->right);

	int right = tree->top;

	tree->top = left;
	tree_add_sublinks(tree, root, conditions, false);
	tree_add_join(
		tree,
		(OffloadOperator){.join = join_kinds[pair->type],
						  .exprs = bind_expr(&tree->bindings, conditions),
						  .rows = is_estimated ? joined_rows(tree, pair, left, right) : 0},
		tree->top, right);
	tree->bindings = before;
}

/* The first join that fails is named in the reason. */
static void
blame_join(Tree *tree, const PlannerInfo *root, const JoinPair *pair)
{
	Refusal *refusal = &tree->translator.refusal;

	if (!tree_failed(tree))
		return;
	if (root == tree->root && tree->culprit == NULL)
		tree->culprit = pair->key.relids;
	if (!tree->has_named_join && !pair->right_is_unnest)
		gate_refuse(refusal, refusal->hint, "in the join of %s with %s, %s",
					describe_relids(root, pair->left), describe_relids(root, pair->right),
					refusal->reason);
	tree->has_named_join |= !pair->right_is_unnest;
}

void
add_semijoins(Tree *tree, PlannerInfo *root, List *semijoins)
{
	ListCell *cell;

	foreach (cell, tree_failed(tree) ? NIL : semijoins)
	{
		const Semijoin *semijoin = lfirst(cell);

		add_other_join(tree, root, semijoin->pair, semijoin->conditions, semijoin->gates, false);
		blame_join(tree, root, semijoin->pair);
	}
}

/* NULL unless it can be handed down. */
static Semijoin *
as_semijoin(const Tree *tree, Reading reading, const JoinPair *pair, List *on)
{
	Semijoin semijoin = {.pair = pair, .conditions = on, .gates = reading.gates};
	Relids read = NULL;
	ListCell *cell;

	if (pair->type != JOIN_SEMI || pair->right_is_lateral || tree->domain != NULL ||
		bms_membership(pair->left) == BMS_SINGLETON)
		return NULL;
	foreach (cell, on)
	{
		RestrictInfo *info = lfirst(cell);

		if (!has_equality(list_make1(info->clause)) || has_sublinks(tree, info->clause))
			return NULL;
		read = bms_union(read, bms_intersect(info->clause_relids, pair->left));
	}
	if (!bms_get_singleton_member(read, &semijoin.relid))
		return NULL;
	return memcpy(palloc(sizeof(Semijoin)), &semijoin, sizeof(Semijoin));
}

/* What a side gets, if the join keeps none of its rows that fail and pads none with NULLs. */
static Reading
hand_down(Reading *reading, Relids side)
{
	Reading handed = *reading;
	List *others = NIL;
	ListCell *cell;

	handed.semijoins = NIL;
	foreach (cell, reading->semijoins)
	{
		if (bms_is_member(((Semijoin *) lfirst(cell))->relid, side))
			handed.semijoins = lappend(handed.semijoins, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	}
	reading->semijoins = others;
	return handed;
}

static List *
read_inner_join(Tree *tree, Reading *reading, const JoinPair *pair, List *conditions)
{
	List *waiting = read_relids(tree, hand_down(reading, pair->left), pair->left);
	Reading second = hand_down(reading, pair->right);
	int left = tree->top;

	second.joins_domain = false;
	waiting = list_concat(waiting, read_relids(tree, second, pair->right));
	return add_inner_join(tree, *reading, left, tree->top, list_concat(waiting, conditions),
						  joined_rows(tree, pair, left, tree->top));
}

/* The domain is joined above it, since an unmatched right row would lack its values. */
static List *
read_full_join(Tree *tree, Reading reading, const JoinPair *pair, List *on, List *above)
{
	Reading left = {.root = reading.root, .gates = reading.gates};

	add_all_conditions(tree, left, read_relids(tree, left, pair->left));
	store_values(tree, reading.root, pair->left);
	add_other_join(tree, reading.root, pair, on, reading.gates, true);
	if (!reading.joins_domain)
		return add_ready_conditions(tree, reading, above);
	return add_inner_join(tree, reading, tree->top, tree->domain->rows, above, 0);
}

static List *
read_unnest(Tree *tree, Reading *reading, const JoinPair *pair, List *on, List *above)
{
	const RelOptInfo *item = reading->root->simple_rel_array[bms_singleton_member(pair->right)];
	List *own = pair->type == JOIN_INNER ? take_gates(tree, reading, item->baserestrictinfo) : NIL;
	List *waiting = read_relids(tree, hand_down(reading, pair->left), pair->left);

	if (pair->type == JOIN_LEFT && (on != NIL || item->baserestrictinfo != NIL))
		(void) REFUSE(&tree->translator, "Join ON true, and move the condition to a FILTER clause.",
					  "the LEFT JOIN with unnest has a condition");
	if (pair->type == JOIN_LEFT && placeholders_within(reading->root, pair->right) != NIL)
		(void) REFUSE(&tree->translator, "Compute it in the outer query.",
					  "a subquery below a LEFT JOIN with unnest computes an expression");
	tree_add_unnest_item(tree, reading->root, item->relid, pair->type == JOIN_LEFT);
	return add_ready_conditions(tree, *reading,
								list_concat(list_concat(list_concat(waiting, own), on), above));
}

/* A left, semi, anti or lateral join. */
static List *
read_for_left_rows(Tree *tree, Reading *reading, const JoinPair *pair, List *on, List *above)
{
	List *waiting = read_relids(tree, hand_down(reading, pair->left), pair->left);

	if (!pair->right_is_empty)
		add_other_join(tree, reading->root, pair, on, reading->gates, true);
	if (pair->right_is_empty || pair->type == JOIN_ANTI)
		bind_nulls(tree, reading->root, pair->right);
	return add_ready_conditions(tree, *reading, list_concat(waiting, above));
}

List *
read_join(Tree *tree, Reading reading, const JoinPair *pair)
{
	List *on = NIL;
	List *above = NIL; /* an outer join's rows, with their NULLs, must pass these */
	List *waiting;
	ListCell *cell;

	foreach (cell, pair->conditions)
	{
		RestrictInfo *info = lfirst(cell);

		if (IS_OUTER_JOIN(pair->type) && RINFO_IS_PUSHED_DOWN(info, pair->key.relids))
			above = lappend(above, info);
		else
			on = lappend(on, info);
	}
	above = take_gates(tree, &reading, above);
	if (!IS_OUTER_JOIN(pair->type))
		on = take_gates(tree, &reading, on);

	Semijoin *semijoin = as_semijoin(tree, reading, pair, on);

	if (semijoin != NULL)
	{
		reading.semijoins = lappend(list_copy(reading.semijoins), semijoin);
		return read_relids(tree, reading, pair->left);
	}
	if (pair->right_is_unnest)
		waiting = read_unnest(tree, &reading, pair, on, above);
	else if (pair->type == JOIN_INNER && !pair->right_is_lateral)
		waiting = read_inner_join(tree, &reading, pair, on);
	else if (pair->type == JOIN_FULL)
		waiting = read_full_join(tree, reading, pair, on, above);
	else
		waiting = read_for_left_rows(tree, &reading, pair, on, above);
	blame_join(tree, reading.root, pair);
	add_semijoins(tree, reading.root, reading.semijoins);
	return waiting;
}
