/*
 * hidden_causes.c
 *	  The causes that hide behind the first.
 *
 * The planner stops at the first thing that it must refuse. So the query is planned again as if
 * that had been put right: with offload forced, with all tables and columns cached, and with a
 * parameter in place of each call that was refused. That goes on while it finds calls to replace.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "nodes/nodeFuncs.h"

#include "planner/why/why.h"

#define MAX_ROUNDS 20

/* The innermost call that the translator was in when it gave this reason. */
typedef struct Blame
{
	const char *reason;
	Oid function;
} Blame;

typedef struct Search
{
	MemoryContext memory;
	List *blames;	 /* of this round */
	List *functions; /* whose calls are replaced */
	int last_parameter;
} Search;

static Search *search; /* while a round is being planned */

/* InvalidOid unless it is a call that a parameter can stand in for. */
static Oid
function_of(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_FuncExpr:
			return ((FuncExpr *) node)->funcretset ? InvalidOid : ((FuncExpr *) node)->funcid;
		case T_OpExpr:
			return ((OpExpr *) node)->opretset ? InvalidOid : ((OpExpr *) node)->opfuncid;
		case T_ScalarArrayOpExpr:
			return ((ScalarArrayOpExpr *) node)->opfuncid;
		case T_Aggref:
			return ((Aggref *) node)->aggfnoid;
		case T_WindowFunc:
			return ((WindowFunc *) node)->winfnoid;
		default:
			return InvalidOid;
	}
}

static Oid
blamed_function(List *blames, const char *reason)
{
	ListCell *cell;

	foreach (cell, blames)
		if (strstr(reason, ((Blame *) lfirst(cell))->reason) != NULL)
			return ((Blame *) lfirst(cell))->function;
	return InvalidOid;
}

static void
note_blame(const Refusal *refusal, const Node *expr)
{
	if (!OidIsValid(function_of(expr)) ||
		OidIsValid(blamed_function(search->blames, refusal->reason)))
		return;

	MemoryContext caller = MemoryContextSwitchTo(search->memory);
	Blame *blame = palloc(sizeof(Blame));

	*blame = (Blame){pstrdup(refusal->reason), function_of(expr)};
	search->blames = lappend(search->blames, blame);
	MemoryContextSwitchTo(caller);
}

static Node *
replace_calls(Node *node, void *context)
{
	Search *own = context;

	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, replace_calls, context, 0);
	if (!list_member_oid(own->functions, function_of(node)))
		return expression_tree_mutator(node, replace_calls, context);

	Param *stand_in = makeNode(Param);

	stand_in->paramkind = PARAM_EXTERN;
	stand_in->paramid = ++own->last_parameter;
	stand_in->paramtype = exprType(node);
	stand_in->paramtypmod = exprTypmod(node);
	stand_in->paramcollid = OidIsValid(exprCollation(node)) ? C_COLLATION_OID : InvalidOid;
	stand_in->location = -1;
	return (Node *) stand_in;
}

static List *
plan_round(Search *own, const Subject *subject, const Query *query)
{
	Search *outer = search;
	List *volatile findings = NIL;

	own->blames = NIL;
	search = own;
	refusal_observer = note_blame;
	PG_TRY();
	{
		findings = plan_otherwise(subject, query, OFFLOAD_FORCE, true).findings;
	}
	PG_FINALLY();
	{
		search = outer;
		refusal_observer = outer != NULL ? note_blame : NULL;
	}
	PG_END_TRY();
	return findings;
}

/* It takes the place of a finding that only refers to another, or follows the table's own. */
static List *
add_cause(List *findings, Finding *cause)
{
	int after_table = -1;
	int after_operation = -1;
	ListCell *cell;

	foreach (cell, findings)
	{
		Finding *known = lfirst(cell);
		bool is_same = strcmp(known->operation, cause->operation) == 0;

		if (known->relid != cause->relid)
			continue;
		if (is_same && known->kind == CAUSE_REPEATED)
		{
			*known = *cause;
			return findings;
		}
		after_table = foreach_current_index(cell) + 1;
		if (is_same && is_refused(known))
			after_operation = after_table;
		else if (is_same && after_operation < 0)
			after_operation = 0;
	}

	/* An operation that is offloaded in fact has no cause, whatever is supposed. */
	if (after_table < 0 || after_operation == 0)
		return findings;
	return list_insert_nth(findings, after_operation > 0 ? after_operation : after_table, cause);
}

/* A parameter in place of a join's key may itself be why the join is refused. */
static bool
may_be_our_doing(const Search *own, const Finding *finding)
{
	return own->last_parameter > MAX_CLIENT_PARAMETERS &&
		   !OidIsValid(blamed_function(own->blames, finding->refusal.reason)) &&
		   (is_scan(finding) || strcmp(finding->operation, "join") == 0);
}

List *
add_hidden_causes(const Subject *subject, const Query *query, List *findings)
{
	Search own = {.memory = CurrentMemoryContext, .last_parameter = MAX_CLIENT_PARAMETERS};

	for (int round = 0; round < MAX_ROUNDS; round++)
	{
		List *found = plan_round(&own, subject, query);
		int n_replaced = own.last_parameter;
		ListCell *cell;

		mark_repeats(found);
		foreach (cell, found)
		{
			Finding *finding = lfirst(cell);

			if (!is_refused(finding) || finding->kind == CAUSE_REPEATED ||
				finding->kind == CAUSE_COST || !OidIsValid(finding->relid) ||
				may_be_our_doing(&own, finding))
				continue;

			Oid function = blamed_function(own.blames, finding->refusal.reason);

			if (OidIsValid(function))
				own.functions = list_append_unique_oid(own.functions, function);
			if (find_cause(findings, list_length(findings), finding) == NULL)
				findings = add_cause(findings, finding);
		}
		query = (Query *) replace_calls((Node *) query, &own);
		if (own.last_parameter == n_replaced)
			break;
	}
	return findings;
}
