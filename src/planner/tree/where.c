/*
 * where.c
 *	  When each of a query's conditions is tested.
 *
 * Three kinds wait for the joins above them. One that reads the domain waits until the rows have
 * it. One with a correlated subquery waits for all inner joins, so that the subquery's own domain
 * is small. One that the engine cannot test waits for PostgreSQL, if that is allowed. A condition
 * of row security or of a barrier view never waits, as the user's own would then overtake it.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "planner/tree/reading.h"

List *
take_gates(const Tree *tree, Reading *reading, List *conditions)
{
	List *others = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		RestrictInfo *info = lfirst(cell);

		if (info->pseudoconstant && !has_sublinks(tree, info->clause) &&
			!reads_domain(tree, info->clause))
			reading->gates = list_append_unique(list_copy(reading->gates),
												bind_expr(&tree->bindings, info->clause));
		else
			others = lappend(others, info);
	}
	return others;
}

static bool
may_wait(const PlannerInfo *root, const RestrictInfo *info)
{
	return (info->security_level >= root->qual_security_level || info->parent_ec != NULL) &&
		   !contain_volatile_functions((Node *) info->clause);
}

/* A table's own conditions have been tried already. */
static bool
can_test(const Tree *tree, Expr *condition)
{
	const ScannedTable *table =
		!tree_failed(tree) ? table_of(offload_operator(&tree->offload, tree->top)) : NULL;

	return (table != NULL && list_member_ptr(table->filter, condition) &&
			bms_is_empty(exec_params(condition))) ||
		   tree_can_translate(tree, condition);
}

static bool
must_wait(const Tree *tree, Reading reading, const RestrictInfo *info)
{
	bool waits = (!reading.joins_domain && reads_domain(tree, info->clause)) ||
				 has_correlated_sublinks(info->clause) ||
				 (reading.leaves_residual && !has_sublinks(tree, info->clause) &&
				  !can_test(tree, info->clause));

	return waits && may_wait(reading.root, info);
}

List *
take_join_conditions(const Tree *tree, Reading reading, List **conditions)
{
	List *taken = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach (cell, *conditions)
	{
		RestrictInfo *info = lfirst(cell);

		if (has_sublinks(tree, info->clause) || must_wait(tree, reading, info))
			others = lappend(others, info);
		else
			taken = lappend(taken, info->clause);
	}
	*conditions = others;
	return taken;
}

/* A subquery's result is a column of these rows alone, so its binding is forgotten afterward. */
static void
add_with_sublinks(Tree *tree, PlannerInfo *root, Expr *condition)
{
	Bindings before = tree->bindings;

	tree_add_sublinks(tree, root, condition, false);
	tree_add_filter(tree, list_make1(condition));
	tree->bindings = before;
}

/* False if it is left for later. */
static bool
try_to_add(Tree *tree, Reading reading, const RestrictInfo *info)
{
	const Tree *saved =
		reading.leaves_residual && may_wait(reading.root, info) && !tree_failed(tree)
			? tree_save(tree)
			: NULL;

	add_with_sublinks(tree, reading.root, info->clause);
	if (saved == NULL || !tree_failed(tree))
		return true;

	Refusal refusal = tree->translator.refusal;

	tree_restore(tree, saved);
	if (tree->residual_refusal.reason == NULL)
		gate_refuse(&tree->residual_refusal, refusal.hint, "in a condition on %s, %s",
					describe_relids(reading.root, info->required_relids), refusal.reason);
	return false;
}

List *
add_ready_conditions(Tree *tree, Reading reading, List *conditions)
{
	List *waiting = NIL;
	List *plain = NIL;
	ListCell *cell;

	foreach (cell, restrictions_in_order(reading.root, conditions))
	{
		RestrictInfo *info = lfirst(cell);

		if (must_wait(tree, reading, info))
			waiting = lappend(waiting, info);
		else if (!has_sublinks(tree, info->clause))
			plain = lappend(plain, info->clause);
		else
		{
			tree_add_filter(tree, plain);
			plain = NIL;
			if (!try_to_add(tree, reading, info))
				waiting = lappend(waiting, info);
		}
	}
	tree_add_filter(tree, plain);
	return waiting;
}

List *
add_all_conditions(Tree *tree, Reading reading, List *conditions)
{
	List *residual = NIL;
	ListCell *cell;

	foreach (cell, restrictions_in_order(reading.root, conditions))
	{
		if (!try_to_add(tree, reading, lfirst(cell)))
			residual = lappend(residual, lfirst_node(RestrictInfo, cell)->clause);
	}
	return residual;
}
