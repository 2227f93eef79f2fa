/*
 * same_keys.c
 *	  Matching a query's expressions with its keys again, after their literals became parameters.
 *
 * pg_stat_statements writes "SELECT n / $1 ... GROUP BY n / 10", or numbers each copy of a literal
 * anew. PostgreSQL then no longer sees that the two expressions are one.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "planner/why/why.h"

typedef struct Key
{
	Node *expr;
	Node *shape;
} Key;

/* 0 for a kind of expression that is not matched. */
static size_t
node_size(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_A_Expr:
			return sizeof(A_Expr);
		case T_A_Indirection:
			return sizeof(A_Indirection);
		case T_BoolExpr:
			return sizeof(BoolExpr);
		case T_CaseExpr:
			return sizeof(CaseExpr);
		case T_CoalesceExpr:
			return sizeof(CoalesceExpr);
		case T_CollateClause:
			return sizeof(CollateClause);
		case T_FuncCall:
			return sizeof(FuncCall);
		case T_MinMaxExpr:
			return sizeof(MinMaxExpr);
		case T_NullTest:
			return sizeof(NullTest);
		case T_TypeCast:
			return sizeof(TypeCast);
		default:
			return 0;
	}
}

static bool
blank_literals(Node *node, void *context)
{
	StaticAssertStmt(sizeof(ParamRef) <= sizeof(A_Const), "a parameter must fit in a constant");

	if (node == NULL)
		return false;
	if (IsA(node, A_Const) || IsA(node, ParamRef))
		*(ParamRef *) node = (ParamRef){.type = T_ParamRef};
	raw_expression_tree_walker(node, blank_literals, context);

	/* From PostgreSQL 18 on, one parameter stands for a whole list. */
	if (IsA(node, A_Expr) && ((A_Expr *) node)->kind == AEXPR_IN)
		((A_Expr *) node)->rexpr = (Node *) list_union(NIL, (List *) ((A_Expr *) node)->rexpr);
	return false;
}

/* A copy in which all literals and parameters are alike. */
static Node *
shape_of(const Node *expr)
{
	Node *shape = copyObjectImpl(expr);

	blank_literals(shape, NULL);
	return shape;
}

static bool
has_parameter(Node *node, void *context)
{
	return node != NULL && (IsA(node, ParamRef) || stands_for_parameter(node) ||
							raw_expression_tree_walker(node, has_parameter, context));
}

static bool
copy_key_over_matches(Node *node, void *context)
{
	const Key *key = context;

	if (node == NULL || node == key->expr)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (nodeTag(node) != nodeTag(key->expr) ||
		!(has_parameter(node, NULL) || has_parameter(key->expr, NULL)) ||
		!equal(shape_of(node), key->shape))
		return raw_expression_tree_walker(node, copy_key_over_matches, context);
	memcpy(node, copyObjectImpl(key->expr), node_size(node));
	return false;
}

static void
equate_with(SelectStmt *select, List *keys)
{
	List *users = list_make5(select->targetList, select->havingClause, select->sortClause,
							 select->windowClause, select->distinctClause);
	ListCell *cell;

	check_stack_depth();
	users = lappend(users, select->groupClause);
	foreach (cell, keys)
	{
		Node *expr = lfirst(cell);

		if (expr != NULL && IsA(expr, ResTarget))
			expr = ((ResTarget *) expr)->val;
		if (expr == NULL)
			continue;
		if (IsA(expr, GroupingSet))
			equate_with(select, ((GroupingSet *) expr)->content);
		else if (IsA(expr, RowExpr))
			equate_with(select, ((RowExpr *) expr)->args);
		else if (node_size(expr) > 0)
			copy_key_over_matches((Node *) users, &(Key){expr, shape_of(expr)});
	}
}

/* An entry of the select list may be a key too, by its name or its position. */
static bool
equate_in(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SelectStmt))
	{
		SelectStmt *select = (SelectStmt *) node;

		equate_with(select, select->groupClause);
		equate_with(select, select->distinctClause);
		equate_with(select, select->targetList);
	}
	return raw_expression_tree_walker(node, equate_in, context);
}

void
equate_keys(Node *query)
{
	equate_in(query, NULL);
}
