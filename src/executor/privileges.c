/*
 * privileges.c
 *	  The privileges on the functions that the engine stands in for.
 *
 * PostgreSQL checks a call as it prepares it, which it never does for the engine's. Which calls it
 * checks depends on the plan, so this raises no error. It only finds whether there might be one.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "common/compat.h"
#include "executor/privileges.h"

static bool
is_denied(Oid function, void *context)
{
	if (!OidIsValid(function))
		return false;
	if (function_execute_check(function) != ACLCHECK_OK)
		return true;
	InvokeFunctionExecuteHook(function);
	return false;
}

/* A long list is hashed, with functions of its own. */
static bool
has_denied_call(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, ScalarArrayOpExpr) &&
		(is_denied(((ScalarArrayOpExpr *) node)->hashfuncid, NULL) ||
		 is_denied(((ScalarArrayOpExpr *) node)->negfuncid, NULL)))
		return true;
	return check_functions_in_node(node, is_denied, NULL) ||
		   expression_tree_walker(node, has_denied_call, context);
}

static bool
has_denied_equality(List *keys)
{
	ListCell *cell;

	foreach (cell, keys)
	{
		Oid equality = lookup_type_cache(exprType(lfirst(cell)), TYPECACHE_EQ_OPR)->eq_opr;

		if (is_denied(get_opcode(equality), NULL))
			return true;
	}
	return false;
}

/* PostgreSQL checks the equality of grouping keys, and nothing for sort keys. */
bool
may_execute_all(const Offload *offload)
{
	ListCell *cell;

	foreach (cell, offload->operators)
	{
		const OffloadOperator *op = lfirst(cell);

		if ((op->kind == OPERATOR_AGGREGATE || op->kind == OPERATOR_WINDOW) &&
			has_denied_equality(op->exprs))
			return false;
	}
	return !has_denied_call((Node *) offload_expressions(offload), NULL);
}
