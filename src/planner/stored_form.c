/*
 * stored_form.c
 *	  Statements that ask how a value is stored.
 *
 * The engine returns values whole, so pg_column_size() and its kin would see neither compression
 * nor TOAST. A value keeps its stored form through joins, subqueries and calls, so a call of one of
 * them anywhere in the statement counts, and so does one in the body of a function that it calls.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "planner/table.h"
#include "translate/gate.h"

static bool asks_stored_form(Node *node, List **visited);

/* A procedural language's body is only text, in which the functions' common prefix is sought. */
static bool
body_asks(Oid function, List **visited)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool is_text;
	bool is_null;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);

	Datum parsed = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosqlbody, &is_text);
	char *body = TextDatumGetCString(
		is_text ? SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null) : parsed);

	ReleaseSysCache(tuple);
	return is_text ? strcasestr(body, "pg_column_") != NULL
				   : asks_stored_form(stringToNode(body), visited);
}

static bool
function_asks(Oid function, void *context)
{
	List **visited = context;

	if (function < FirstNormalObjectId)
		return function == F_PG_COLUMN_SIZE || function == F_PG_COLUMN_COMPRESSION ||
			   function == F_PG_COLUMN_TOAST_CHUNK_ID;
	if (list_member_oid(*visited, function))
		return false;
	*visited = lappend_oid(*visited, function);
	return body_asks(function, visited);
}

static bool
asks_stored_form(Node *node, List **visited)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, asks_stored_form, visited, QTW_IGNORE_JOINALIASES);
	return check_functions_in_node(node, function_asks, visited) ||
		   expression_tree_walker(node, asks_stored_form, visited);
}

/* Subqueries of expressions leave their query's tree once they are planned. */
static bool
statement_asks(PlannerInfo *root)
{
	List *roots = list_copy(root->glob->subroots);
	List *visited = NIL;
	ListCell *cell;

	for (; root != NULL; root = root->parent_root)
		roots = lappend(roots, root);
	foreach (cell, roots)
	{
		root = lfirst(cell);
		if (root != NULL && (asks_stored_form((Node *) root->parse, &visited) ||
							 asks_stored_form((Node *) root->append_rel_list, &visited)))
			return true;
	}
	return false;
}

bool
gate_stored_form(PlannerInfo *root, List *returned, Refusal *refusal)
{
	ListCell *cell;

	foreach (cell, returned)
	{
		if (get_typlen(exprType(lfirst(cell))) == -1)
			return !statement_asks(root) ||
				   gate_refuse(refusal, "Measure the value with octet_length.",
							   "the query asks how a value is stored, which only the heap can say");
	}
	return true;
}
