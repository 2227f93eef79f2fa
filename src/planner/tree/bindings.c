/*
 * bindings.c
 *	  Binding a query's expressions to an Offload's operators.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "utils/lsyscache.h"

#include "planner/tree/bindings.h"
#include "translate/gate.h"

typedef struct Binder
{
	const Bindings *bindings;
	bool is_compared; /* any value that is equal to this one would give the same result */
} Binder;

void
add_binding(Bindings *bindings, Binding binding)
{
	binding.older = bindings->latest;
	bindings->latest = memcpy(palloc(sizeof(Binding)), &binding, sizeof(Binding));
	bindings->has_results |= binding.kind == BIND_RESULT;
}

void
bind_result(Bindings *bindings, void *expr, void *value)
{
	add_binding(bindings, (Binding){.kind = BIND_RESULT, .key = expr, .value = value});
}

void
bind_columns(Bindings *bindings, Index relid, List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
		add_binding(bindings, (Binding){.kind = BIND_COLUMN,
										.id = (int) relid,
										.number = foreach_current_index(cell) + 1,
										.value = lfirst(cell)});
}

static bool
binds(const Binding *binding, const Node *node)
{
	switch (binding->kind)
	{
		case BIND_SCAN:
		case BIND_NULLS:
		case BIND_COLUMN:
			return IsA(node, Var) && ((const Var *) node)->varno == binding->id &&
				   (binding->kind != BIND_COLUMN ||
					((const Var *) node)->varattno == binding->number);
		case BIND_PLACEHOLDER:
			return IsA(node, PlaceHolderVar) &&
				   (int) ((const PlaceHolderVar *) node)->phid == binding->id;
		case BIND_PARAM:
			return IsA(node, Param) && ((const Param *) node)->paramkind == PARAM_EXEC &&
				   ((const Param *) node)->paramid == binding->id;
		case BIND_SUBPLAN:
		case BIND_RESULT:
			return equal(binding->key, node);
		default:
			return false;
	}
}

const Binding *
binding_of(const Bindings *bindings, const Node *node)
{
	const Binding *binding = bindings->latest;

	if (!bindings->has_results && !IsA(node, Var) && !IsA(node, PlaceHolderVar) &&
		!IsA(node, Param) && !IsA(node, SubPlan) && !IsA(node, AlternativeSubPlan))
		return NULL;
	while (binding != NULL &&
		   (!binds(binding, node) || (binding->only_in_aggregate && !bindings->is_in_aggregate)))
		binding = binding->older;
	return binding;
}

/* A Var that the translator refuses. */
static Node *
refused_var(Node *node, AttrNumber attno)
{
	return (Node *) makeVar(COMPUTED_VARNO, attno, exprType(node), -1, exprCollation(node), 0);
}

static Node *
bound_value(const Binding *binding, Node *node, bool is_compared)
{
	if (binding->kind == BIND_SCAN)
		return (Node *) makeVar(TABLE_VARNO - binding->number, ((Var *) node)->varattno,
								exprType(node), exprTypmod(node), exprCollation(node), 0);
	if (binding->kind == BIND_NULLS)
		return (Node *) makeNullConst(exprType(node), exprTypmod(node), exprCollation(node));
	if (binding->value == NULL || (binding->only_compared && !is_compared))
		return refused_var(node, UNAVAILABLE_ATTNO);

	/* The column of a UNION ALL, for one, need not have the collation of its only member. */
	if (exprCollation(binding->value) != exprCollation(node))
		return applyRelabelType(binding->value, exprType(node), exprTypmod(binding->value),
								exprCollation(node), COERCE_IMPLICIT_CAST, -1, false);
	return binding->value;
}

static bool
operands_are_compared(Node *node, bool is_compared)
{
	const GateFunction *function = NULL;

	if (IsA(node, List) || IsA(node, RelabelType))
		return is_compared;
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr))
		function = supported_function(get_opcode(((OpExpr *) node)->opno));
	else if (IsA(node, FuncExpr))
		function = supported_function(((FuncExpr *) node)->funcid);
	if (function == NULL || function->translate != NULL)
		return false;
	if (function->op == EXPR_TRIM || expr_has(function->op, EXPR_COMPARES))
		return true;
	return is_compared && !type_is_collatable(exprType(node)) &&
		   (function->op == EXPR_ADD || function->op == EXPR_SUBTRACT ||
			function->op == EXPR_MULTIPLY || function->op == EXPR_CAST);
}

static bool
has_binding_that_is_only_compared(const Bindings *bindings)
{
	for (const Binding *binding = bindings->latest; binding != NULL; binding = binding->older)
		if (binding->only_compared)
			return true;
	return false;
}

static Node *
bind_node(Node *node, const Binder *binder)
{
	if (node == NULL || IsA(node, Const))
		return node;
	CHECK_FOR_INTERRUPTS();

	const Binding *binding = binding_of(binder->bindings, node);

	if (binding != NULL)
		return bound_value(binding, node, binder->is_compared);
	if (IsA(node, Var))
		return is_bound((Var *) node) ? node : refused_var(node, 0); /* a whole row */
	if (IsA(node, PlaceHolderVar))
		return bind_node((Node *) ((PlaceHolderVar *) node)->phexpr, binder);

	Bindings within = *binder->bindings;

	within.is_in_aggregate |= IsA(node, Aggref);

	Binder operands = {&within, has_binding_that_is_only_compared(binder->bindings) &&
									operands_are_compared(node, binder->is_compared)};

	node = expression_tree_mutator(node, bind_node, &operands);
	for (binding = binder->bindings->latest; binding != NULL; binding = binding->older)
	{
		if (binding->kind == BIND_CALL && equal(binding->key, node))
			return binding->value;
	}
	return node;
}

void *
bind_expr(const Bindings *bindings, void *expr)
{
	return bind_node(expr, &(Binder){bindings, false});
}
