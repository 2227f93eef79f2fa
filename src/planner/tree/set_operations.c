/*
 * set_operations.c
 *	  The operators for UNION, INTERSECT and EXCEPT.
 *
 * Each begins as a UNION ALL, with a column that tells the sides apart. Without ALL, a grouping
 * then finds the sides that each row is on. With it, a window numbers a row's copies on the left,
 * and counts those on the right.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"

#include "planner/tree/reading.h"
#include "planner/tree/windows.h"

#define LEFT_SIDE 0
#define RIGHT_SIDE 1

static List *add_branch(Tree *tree, PlannerInfo *root, Node *branch, List *gates);

static List *
add_both_sides(Tree *tree, PlannerInfo *root, const SetOperationStmt *operation, List *gates)
{
	bool tells_sides = operation->op != SETOP_UNION;
	Union all = {.names = numbered_names("union_all", "column", list_length(operation->colTypes)),
				 .rows = NO_OPERATOR};
	ListCell *type;
	ListCell *typmod;
	ListCell *cell;

	forthree (type, operation->colTypes, typmod, operation->colTypmods, cell,
			  operation->colCollations)
		all.models = lappend(
			all.models, makeVar(0, 0, lfirst_oid(type), lfirst_int(typmod), lfirst_oid(cell), 0));
	if (tells_sides)
	{
		all.models = lappend(all.models, make_bigint(0));
		all.names = lappend(all.names, makeString("side"));
	}
	for (int side = LEFT_SIDE; side <= RIGHT_SIDE && !tree_failed(tree); side++)
	{
		List *columns =
			add_branch(tree, root, side == LEFT_SIDE ? operation->larg : operation->rarg, gates);
		List *exprs = NIL;

		if (tree_failed(tree))
			break;
		forboth (cell, columns, type, operation->colTypes)
			exprs = lappend(exprs,
							coerce_to_common_type(NULL, lfirst(cell), lfirst_oid(type), "UNION"));
		add_to_union(tree, &all, tells_sides ? lappend(exprs, make_bigint(side)) : exprs);
	}
	return all.columns;
}

static void
add_filter(Tree *tree, Expr *condition)
{
	tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER, .exprs = list_make1(condition)});
}

/* The left side's copies come first in their partition. */
static void
keep_copies(Tree *tree, SetOperation kind, List *columns, Expr *side)
{
	Windows windows = {.tree = tree};
	WindowKeys keys = {.partition = columns, .order = list_make1(side), .flags = list_make1_int(0)};
	Expr *is_right = make_call(F_INT8EQ, side, make_bigint(RIGHT_SIDE));
	Expr *number = window_position(&windows, &keys);
	Expr *n_right = window_column(&windows, &keys, make_aggref(F_COUNT_, INT8OID, NIL, is_right),
								  WHOLE_PARTITION);

	windows_add(&windows, 0);
	add_filter(
		tree, make_both(make_notclause(is_right),
						make_call(kind == SETOP_INTERSECT ? F_INT8LE : F_INT8GT, number, n_right)));
}

/* The side is NULL for a UNION. */
static List *
keep_distinct(Tree *tree, SetOperation kind, List *columns, Expr *side)
{
	Aggref *least = side != NULL ? make_aggref(F_MIN_INT8, INT8OID, list_make1(side), NULL) : NULL;
	Aggref *greatest =
		side != NULL ? make_aggref(F_MAX_INT8, INT8OID, list_make1(side), NULL) : NULL;

	tree_add(tree,
			 (OffloadOperator){.kind = OPERATOR_AGGREGATE,
							   .exprs = columns,
							   .aggregates = side != NULL ? list_make2(least, greatest) : NIL});
	if (side != NULL)
		add_filter(tree, kind == SETOP_INTERSECT
							 ? make_call(F_INT8NE, least, greatest)
							 : make_call(F_INT8EQ, greatest, make_bigint(LEFT_SIDE)));
	return tree_add_columns(tree, OPERATOR_PROJECT, columns,
							numbered_names("distinct", "column", list_length(columns)));
}

static List *
add_branch(Tree *tree, PlannerInfo *root, Node *branch, List *gates)
{
	if (IsA(branch, RangeTblRef))
	{
		int relid = ((RangeTblRef *) branch)->rtindex;

		return add_subquery(tree, root->simple_rel_array[relid]->subroot,
							root->simple_rte_array[relid]->eref, gates, NULL)
			.columns;
	}
	check_stack_depth();

	const SetOperationStmt *operation = castNode(SetOperationStmt, branch);
	List *columns = add_both_sides(tree, root, operation, gates);
	ListCell *clause;
	ListCell *cell;

	forboth (clause, operation->groupClauses, cell, columns)
	{
		if (!tree_failed(tree))
			gate_group_key(lfirst(clause), lfirst(cell), &tree->translator.refusal);
	}
	if (tree_failed(tree) || (operation->op == SETOP_UNION && operation->all))
		return columns;

	Expr *side = operation->op != SETOP_UNION ? llast(columns) : NULL;

	columns = list_truncate(list_copy(columns), list_length(operation->colTypes));
	if (columns == NIL)
		(void) REFUSE(&tree->translator, NULL, "a set operation has no columns");
	if (!operation->all)
		return keep_distinct(tree, operation->op, columns, side);
	keep_copies(tree, operation->op, columns, side);
	return columns;
}

/*
 * The query's target list is Vars of no relation, and may end with one for PostgreSQL's own flag.
 */
List *
tree_add_set_operation(Tree *tree, PlannerInfo *root, List *gates)
{
	if (tree->domain != NULL || root->hasRecursion)
		(void) REFUSE(&tree->translator, NULL, "a set operation is correlated or recursive");
	if (tree_failed(tree))
		return NIL;

	List *columns = add_branch(tree, root, root->parse->setOperations, gates);

	add_binding(&tree->bindings, (Binding){.kind = BIND_NULLS, .id = 0});
	bind_columns(&tree->bindings, 0, columns);
	return columns;
}
