/*
 * bindings.h
 *	  What one query's Vars, parameters and subqueries stand for among an Offload's operators.
 *
 * Bindings are only ever added in front, where they hide older ones. So a copy of a Bindings stays
 * as it was, and assigning it back forgets what came since.
 */
#ifndef PLANNER_TREE_BINDINGS_H
#define PLANNER_TREE_BINDINGS_H

#include "translate/offload.h"

typedef enum BindingKind
{
	BIND_SCAN,		  /* the Vars of relation "id" are the columns of operator "number" */
	BIND_COLUMN,	  /* its Var "number" is the value */
	BIND_NULLS,		  /* its Vars are NULL */
	BIND_PLACEHOLDER, /* without a binding, one stands for its expression */
	BIND_PARAM,		  /* with no value, it is set by a part of the fallback and cannot be read */
	BIND_SUBPLAN,	  /* the key is the query's own node */
	BIND_RESULT,	  /* the key is any expression of the query, which an operator has computed */
	BIND_CALL		  /* the key is a set-returning call or an Aggref, with bound arguments */
} BindingKind;

typedef struct Binding
{
	const struct Binding *older;
	BindingKind kind;
	int id;
	int number;
	Node *key;
	Node *value;
	bool only_compared;		/* of a parameter: the value is equal to it, but may print otherwise */
	bool only_in_aggregate; /* of a result: the groups will not have its column */
} Binding;

typedef struct Bindings
{
	const Binding *latest;
	bool has_results;
	bool is_in_aggregate; /* what is being bound is an aggregate's input */
} Bindings;

extern void add_binding(Bindings *bindings, Binding binding);
extern void bind_result(Bindings *bindings, void *expr, void *value);
extern void bind_columns(Bindings *bindings, Index relid, List *columns);

/*
 * The binding that gives a value to this Var, PlaceHolderVar, Param, subquery or result; or NULL.
 */
extern const Binding *binding_of(const Bindings *bindings, const Node *node);

/* An expression of the query, or a list of them, as a copy that is bound. */
extern void *bind_expr(const Bindings *bindings, void *expr);

#endif /* PLANNER_TREE_BINDINGS_H */
