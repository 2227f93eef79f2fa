/*
 * sublinks.c
 *	  The subqueries in expressions, as joins that give the rows one more column.
 *
 * The planner has made each a SubPlan, or a parameter that an InitPlan sets. A correlated one runs
 * once for its whole Domain, and its rows are joined back on the domain's values.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#include "planner/cost/cost.h"
#include "planner/tree/reading.h"

typedef struct Search
{
	Tree *tree;
	PlannerInfo *root;
	bool optional;
	Relids within; /* or NULL */
} Search;

/* A subquery's rows, and how to join them with the rows that read it. */
typedef struct Link
{
	Tree *tree;
	const SubPlan *plan;
	int outer;
	int inner;
	List *arguments; /* the outer's values, which the inner's domain must not be distinct from */
	Subquery rows;
} Link;

/* Of two alternatives, the second is the one that is not correlated. */
const SubPlan *
subplan_of(const Tree *tree, Node *node)
{
	ListCell *cell;

	if (IsA(node, AlternativeSubPlan))
		return llast(((AlternativeSubPlan *) node)->subplans);
	if (IsA(node, SubPlan))
		return (SubPlan *) node;
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC || tree == NULL)
		return NULL;
	foreach (cell, tree->init_plans)
	{
		if (list_member_int(lfirst_node(SubPlan, cell)->setParam, ((Param *) node)->paramid))
			return lfirst(cell);
	}
	return NULL;
}

static bool
finds_sublink(Node *node, Tree *tree)
{
	return node != NULL &&
		   (subplan_of(tree, node) != NULL || expression_tree_walker(node, finds_sublink, tree));
}

bool
has_sublinks(const Tree *tree, void *expr)
{
	return finds_sublink(expr, unconstify(Tree *, tree));
}

static bool
finds_correlated(Node *node, void *context)
{
	const SubPlan *plan = node != NULL ? subplan_of(NULL, node) : NULL;

	if (plan != NULL)
		return plan->args != NIL || finds_correlated(plan->testexpr, context);
	return expression_tree_walker(node, finds_correlated, context);
}

bool
has_correlated_sublinks(void *expr)
{
	return finds_correlated(expr, NULL);
}

static void
add_inner_rows(Link *link, PlannerInfo *root)
{
	Tree *tree = link->tree;
	PlannerInfo *subroot = list_nth(root->glob->subroots, link->plan->plan_id - 1);
	bool is_guarded = tree->is_guarded;

	/* PostgreSQL runs it only once a row needs it. */
	tree->is_guarded = true;
	if (link->plan->args == NIL && outer_parameters(tree, subroot) == NIL)
		link->rows.columns = add_shared_result(tree, link->plan->plan_id, NULL);
	else
	{
		const Path *path = fetch_upper_rel(subroot, UPPERREL_FINAL, NULL)->cheapest_total_path;
		const Domain *domain =
			add_domain(tree, root, subroot, link->plan->parParam, link->plan->args);

		link->arguments = domain->arguments;
		link->rows = add_subquery(tree, subroot, NULL, NIL, domain);
		tree->disk_share = Max(tree->disk_share, disk_cost(path) / Max(path->total_cost, 1));
	}
	tree->is_guarded = is_guarded;
	link->inner = tree->top;
}

static Node *
add_value(Link *link)
{
	Tree *tree = link->tree;
	List *names = numbered_names("scalar", "key", list_length(link->rows.domain));
	List *columns = tree_add_columns(
		tree, OPERATOR_APPEND, lappend(list_copy(link->rows.domain), linitial(link->rows.columns)),
		lappend(names, makeString("value")));

	tree_add_join(tree,
				  (OffloadOperator){.join = JOIN_KIND_SINGLE,
									.exprs = not_distinct(link->arguments, columns)},
				  link->outer, tree->top);
	return llast(columns);
}

/*
 * Whether the outer row has an inner one that passes these. If they are rare, that takes no time.
 */
static Expr *
add_mark(Link *link, List *conditions, bool are_rare)
{
	Tree *tree = link->tree;
	Expr *mark = linitial(tree_next_columns(tree, list_make1(makeBoolConst(false, false))));

	tree_add_join(
		tree,
		(OffloadOperator){
			.join = JOIN_KIND_MARK,
			.exprs = list_concat(not_distinct(link->arguments, link->rows.domain), conditions),
			.names = numbered_names("mark", "found", 1),
			.pairs = are_rare},
		link->outer, link->inner);
	link->outer = tree->top;
	return mark;
}

static Expr *
make_null_test(Expr *operand)
{
	NullTest *test = makeNode(NullTest);

	test->arg = operand;
	test->nulltesttype = IS_NULL;
	test->location = -1;
	return (Expr *) test;
}

/*
 * Lists a test for NULL of each operand on the outer's side, and on the inner's. False unless the
 * test is comparisons, which are NULL only if one of those is.
 */
static bool
find_null_tests(Node *test, List *tests[2])
{
	ListCell *cell;

	if (IsA(test, OpExpr) && list_length(((OpExpr *) test)->args) == 2)
	{
		for (int side = 0; side < 2; side++)
			tests[side] =
				lappend(tests[side], make_null_test(list_nth(((OpExpr *) test)->args, side)));
		return true;
	}
	foreach (cell, IsA(test, BoolExpr) ? ((BoolExpr *) test)->args : NIL)
	{
		if (!find_null_tests(lfirst(cell), tests))
			return false;
	}
	return IsA(test, BoolExpr);
}

/*
 * Whether the test is NULL for some inner row. Rows with a NULL are few, so each side's go apart.
 */
static Expr *
add_unknown_marks(Link *link, Expr *test)
{
	List *is_unknown = list_make1(make_null_test(test));
	List *tests[2] = {NIL, NIL};
	List *marks = NIL;

	if (!find_null_tests((Node *) test, tests))
		return add_mark(link, is_unknown, false);
	for (int side = 0; side < 2; side++)
		marks = lappend(marks, add_mark(link,
										IsA(test, OpExpr) ? tests[side]
														  : lcons(list_length(tests[side]) > 1
																	  ? make_orclause(tests[side])
																	  : linitial(tests[side]),
																  list_copy(is_unknown)),
										true));
	return make_orclause(marks);
}

static CaseWhen *
make_when(Expr *condition, bool value, bool is_null)
{
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = condition;
	when->result = (Expr *) makeBoolConst(value, is_null);
	when->location = -1;
	return when;
}

/* ANY is decided by a row that passes the test, and ALL by one that fails it. */
static Node *
add_quantifier(Link *link)
{
	bool is_any = link->plan->subLinkType == ANY_SUBLINK;
	Bindings bindings = link->tree->bindings;
	ListCell *id;
	ListCell *column;

	forboth (id, link->plan->paramIds, column, link->rows.columns)
		add_binding(&bindings,
					(Binding){.kind = BIND_PARAM, .id = lfirst_int(id), .value = lfirst(column)});

	Expr *test = bind_expr(&bindings, link->plan->testexpr);
	Expr *decided = add_mark(
		link, list_copy(make_ands_implicit(is_any ? test : (Expr *) negate_clause((Node *) test))),
		false);

	if (is_any && link->plan->unknownEqFalse)
		return (Node *) decided;

	CaseExpr *result = makeNode(CaseExpr);

	result->casetype = BOOLOID;
	result->args = list_make2(make_when(decided, is_any, false),
							  make_when(add_unknown_marks(link, test), false, true));
	result->defresult = (Expr *) makeBoolConst(!is_any, false);
	result->location = -1;
	return (Node *) result;
}

/*
 * The join evaluates its test and its arguments on every row, whatever guards the subquery. To read
 * a plan's parameter may be to run another subquery, whose error cannot be caught.
 */
static bool
reads_plan_parameters(const Tree *tree, const SubPlan *plan)
{
	Bitmapset *ids =
		exec_params(bind_expr(&tree->bindings, list_make2(plan->testexpr, plan->args)));
	ListCell *cell;

	foreach (cell, plan->paramIds)
		ids = bms_del_member(ids, lfirst_int(cell));
	return !bms_is_empty(ids);
}

static bool
accepts_sublink(Tree *tree, const SubPlan *plan)
{
	SubLinkType type = plan->subLinkType;

	if (type != EXPR_SUBLINK && type != EXISTS_SUBLINK && type != ANY_SUBLINK &&
		type != ALL_SUBLINK)
		(void) REFUSE(&tree->translator, "Rewrite it as a join.",
					  "a subquery that gives an array or a row is not supported");
	else if (reads_plan_parameters(tree, plan))
		(void) REFUSE(&tree->translator, "Rewrite it as a join.",
					  "a subquery is compared with a value that another part of the plan computes");
	else
		return true;
	return false;
}

static void
add_sublink(Tree *tree, PlannerInfo *root, Node *node, const SubPlan *plan)
{
	Link link = {.tree = tree, .plan = plan, .outer = tree->top};
	SubLinkType type = plan->subLinkType;
	Binding binding = {.kind = IsA(node, Param) ? BIND_PARAM : BIND_SUBPLAN, .key = node};

	if (!accepts_sublink(tree, plan))
		return;
	add_inner_rows(&link, root);
	if (tree_failed(tree))
		return;
	binding.id = IsA(node, Param) ? ((Param *) node)->paramid : 0;
	binding.value = type == EXPR_SUBLINK	 ? add_value(&link)
					: type == EXISTS_SUBLINK ? (Node *) add_mark(&link, NIL, false)
											 : add_quantifier(&link);
	add_binding(&tree->bindings, binding);
}

/*
 * PostgreSQL can run an InitPlan of the node's own query, and does if it reads something that is
 * not cached. So it does if a second run might give another value, as the plan may need one.
 */
static bool
is_better_as_constant(const Tree *tree, const Tree *before)
{
	ListCell *cell;

	for_each_from (cell, tree->offload.operators, list_length(before->offload.operators))
	{
		const OffloadScan *scan = ((OffloadOperator *) lfirst(cell))->scan;

		if (scan != NULL && scan->is_input &&
			list_length(tree->cte_uses) == list_length(before->cte_uses))
			return true;
	}
	return tree->n_unstable > before->n_unstable;
}

static void
try_sublink(const Search *search, Node *node, const SubPlan *plan)
{
	Tree *tree = search->tree;
	bool is_own = list_member_ptr(tree->root->init_plans, plan);
	const Tree *saved = is_own || search->optional ? tree_save(tree) : NULL;

	add_sublink(tree, search->root, node, plan);
	if (saved == NULL || !(tree_failed(tree) || (is_own && is_better_as_constant(tree, saved))))
		return;
	tree_restore(tree, saved);
	if (is_own)
		tree->init_plans = list_delete_ptr(tree->init_plans, unconstify(SubPlan *, plan));
}

static bool
is_within(const Search *search, Node *node)
{
	Relids read = search->within != NULL ? pull_varnos(search->root, node) : NULL;

	return search->within == NULL || (!bms_is_empty(read) && bms_is_subset(read, search->within) &&
									  !reads_domain(search->tree, (Expr *) node));
}

/* An Aggref's subqueries came before the grouping. */
static bool
add_sublinks(Node *node, Search *search)
{
	if (node == NULL || IsA(node, Aggref) || tree_failed(search->tree))
		return false;

	const Binding *binding = binding_of(&search->tree->bindings, node);
	const SubPlan *plan = subplan_of(search->tree, node);

	if (binding != NULL && binding->value != NULL)
		return false;
	if (plan == NULL)
		return expression_tree_walker(node, add_sublinks, search);
	add_sublinks((Node *) list_make2(plan->args, plan->testexpr), search);
	if (!tree_failed(search->tree) && is_within(search, node))
		try_sublink(search, node, plan);
	return false;
}

void
tree_add_sublinks(Tree *tree, PlannerInfo *root, void *expr, bool optional)
{
	if (root->glob->subplans != NIL)
		add_sublinks(expr, &(Search){.tree = tree, .root = root, .optional = optional});
}

void
add_sublinks_within(Tree *tree, PlannerInfo *root, void *expr, Relids relids)
{
	add_sublinks(expr, &(Search){.tree = tree, .root = root, .within = relids});
}
