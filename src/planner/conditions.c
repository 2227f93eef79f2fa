/*
 * conditions.c
 *	  Dividing WHERE and HAVING between the engine and PostgreSQL.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "planner/unnest.h"

typedef struct Condition
{
	Expr *expr;
	Index security_level;
	Cost cost;
	int position;
} Condition;

static int
compare_conditions(const ListCell *first, const ListCell *second)
{
	const Condition *a = lfirst(first);
	const Condition *b = lfirst(second);

	if (a->security_level != b->security_level)
		return a->security_level < b->security_level ? -1 : 1;
	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return a->position - b->position;
}

/* Conditions, from RestrictInfos or bare expressions, in the order that a plan would give them. */
static List *
order_conditions(PlannerInfo *root, List *clauses)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach (cell, clauses)
	{
		Condition *condition = palloc0(sizeof(Condition));
		QualCost cost;

		cost_qual_eval_node(&cost, lfirst(cell), root);
		condition->expr = lfirst(cell);
		condition->cost = cost.per_tuple;
		condition->position = foreach_current_index(cell);
		if (IsA(lfirst(cell), RestrictInfo))
		{
			RestrictInfo *info = lfirst(cell);

			condition->expr = info->clause;
			if (!info->leakproof || cost.per_tuple >= 10 * cpu_operator_cost)
				condition->security_level = info->security_level;
		}
		conditions = lappend(conditions, condition);
	}
	list_sort(conditions, compare_conditions);
	return conditions;
}

List *
conditions_in_order(PlannerInfo *root, List *clauses)
{
	List *exprs = NIL;
	ListCell *cell;

	foreach (cell, order_conditions(root, clauses))
		exprs = lappend(exprs, ((Condition *) lfirst(cell))->expr);
	return exprs;
}

static bool
may_fail(Node *node, void *context)
{
	return node != NULL &&
		   (!gate_is_harmless(node) || expression_tree_walker(node, may_fail, context));
}

bool
expression_may_fail(Node *node)
{
	return may_fail(node, NULL);
}

/* The node evaluates such a constant if the engine reaches it, which PostgreSQL then must too. */
bool
has_constant_that_may_fail(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (!IsA(node, List) && is_scan_constant((Expr *) node))
		return may_fail(node, NULL);
	return expression_tree_walker(node, has_constant_that_may_fail, context);
}

/*
 * Divides WHERE between the filter and the residual. An offloaded condition is tested before every
 * residual one, so it may overtake only those that cannot fail, and that hide no row from it.
 */
void
divide_where(Candidate *candidate)
{
	Verdict *verdict = &candidate->verdicts[OPERATION_FILTER];
	Offload *offload = &candidate->offload;
	Index lowest_residual = UINT_MAX;
	List *clauses = NIL;
	List *preconditions = NIL;
	bool blocked = false;
	ListCell *cell;

	foreach (cell, candidate->rel->baserestrictinfo)
	{
		if (lfirst_node(RestrictInfo, cell)->pseudoconstant)
			preconditions = lappend(preconditions, lfirst_node(RestrictInfo, cell)->clause);
		else
			clauses = lappend(clauses, lfirst(cell));
	}
	if (preconditions != NIL)
		offload->precondition = make_ands_explicit(preconditions);

	verdict->wanted = clauses != NIL;
	foreach (cell, order_conditions(candidate->root, clauses))
	{
		Condition *condition = lfirst(cell);
		Translator translator;

		candidate_translator(candidate, &translator);
		if (!blocked && condition->security_level <= lowest_residual &&
			(candidate->residual == NIL ||
			 !has_constant_that_may_fail((Node *) condition->expr, NULL)) &&
			translate_expr(&translator, condition->expr) != NO_NODE)
		{
			offload->filter = lappend(offload->filter, condition->expr);
			continue;
		}
		if (candidate->residual == NIL)
			verdict->refusal = translator.refusal;
		candidate->residual = lappend(candidate->residual, condition->expr);
		lowest_residual = Min(lowest_residual, condition->security_level);
		blocked |= may_fail((Node *) condition->expr, NULL);
	}
}

void
divide_having(Candidate *candidate)
{
	Offload *offload = &candidate->offload;
	ListCell *cell;

	foreach (cell,
			 conditions_in_order(candidate->root, (List *) candidate->root->parse->havingQual))
	{
		Expr *expr = lfirst(cell);

		if (candidate->residual == NIL && !offload->assembled &&
			candidate_can_compute(candidate, expr))
			offload->having = lappend(offload->having, flat(candidate, expr));
		else
			candidate->residual = lappend(candidate->residual, expr);
	}
}
