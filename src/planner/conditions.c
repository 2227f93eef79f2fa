/*
 * conditions.c
 *	  Dividing WHERE between the engine and PostgreSQL.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "planner/tree/tree.h"
#include "translate/emit.h"

typedef struct Condition
{
	Expr *expr;
	void *clause; /* as it was given */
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
		condition->expr = condition->clause = lfirst(cell);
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

List *
restrictions_in_order(PlannerInfo *root, List *restrictions)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach (cell, order_conditions(root, restrictions))
		ordered = lappend(ordered, ((Condition *) lfirst(cell))->clause);
	return ordered;
}

List *
columns_tested(List *restrictions)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, restrictions)
		columns =
			list_concat(columns, pull_var_clause((Node *) lfirst_node(RestrictInfo, cell)->clause,
												 PVC_RECURSE_PLACEHOLDERS));
	return columns;
}

/*
 * Divides WHERE between the filter and the residual. An offloaded condition is tested before every
 * residual one, so it may overtake only those that cannot fail, and that hide no row from it.
 */
void
divide_where(ScannedTable *table)
{
	Index lowest_residual = UINT_MAX;
	List *clauses = NIL;
	bool blocked = false;
	ListCell *cell;

	foreach (cell, table->rel->baserestrictinfo)
	{
		if (!lfirst_node(RestrictInfo, cell)->pseudoconstant)
			clauses = lappend(clauses, lfirst(cell));
	}
	if (clauses == NIL)
		return;

	Tree *scan = tree_of_table(table);

	foreach (cell, order_conditions(table->root, clauses))
	{
		Condition *condition = lfirst(cell);
		Translator trial;

		begin_trial(&trial, &scan->offload, scan->top);
		if (!blocked && condition->security_level <= lowest_residual &&
			(table->residual == NIL ||
			 !has_constant_that_may_fail((Node *) condition->expr, NULL)) &&
			translate_expr(&trial, bind_expr(&scan->bindings, condition->expr)) != NO_NODE)
			table->filter = lappend(table->filter, condition->expr);
		else
		{
			if (table->residual == NIL)
				table->filter_refusal = trial.refusal;
			table->residual = lappend(table->residual, condition->expr);
			lowest_residual = Min(lowest_residual, condition->security_level);
			blocked |= expression_may_fail((Node *) condition->expr);
		}
		end_trial(&trial);
	}
	end_trial(&scan->translator);
}
