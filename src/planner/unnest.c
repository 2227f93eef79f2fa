/*
 * unnest.c
 *	  Reading a query that unnests array getters as a query on one table.
 *
 * The queries are read from the table's outwards, while the table's paths are made. None is
 * changed, so the reserve is the plan that PostgreSQL would have chosen. A condition is tested as
 * soon as its columns exist, but after all of an inner query, so a security barrier holds.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "compat.h"
#include "planner/arrays.h"
#include "planner/unnest.h"
#include "planner/unnest_from.h"

typedef struct Reader
{
	Offload *offload;
	Unnesting *unnesting;
	UnnestScope *scope;
	List *conditions; /* all that the Offload has so far */
	Refusal refusal;  /* reading goes on, to learn whether there is an array getter at all */
} Reader;

static Node *
flatten(Node *node, UnnestScope *scope)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
	{
		Var *var = (Var *) node;
		List *columns = var->varlevelsup == 0 ? scope->columns[var->varno] : NIL;

		if (var->varlevelsup == 0 && var->varno == (int) scope->table)
			return node;
		if (var->varattno > 0 && var->varattno <= list_length(columns))
			return list_nth(columns, var->varattno - 1);

		/* A whole row, which the translator refuses. */
		return (Node *) makeVar(var->varno, 0, var->vartype, -1, InvalidOid, 0);
	}
	node = expression_tree_mutator(node, flatten, scope);

	int call = position_in(scope->calls, node);

	return call >= 0 ? list_nth(scope->elements, call) : node;
}

void *
flat(const Candidate *candidate, void *expr)
{
	return candidate->unnesting ? flatten(expr, &candidate->unnesting->scope) : expr;
}

List *
flat_tlist(const Candidate *candidate)
{
	return candidate->unnesting ? candidate->unnesting->tlist : candidate->root->processed_tlist;
}

static void
add_condition(Reader *reader, Node *condition)
{
	if (list_member(reader->conditions, condition))
		return;
	reader->conditions = lappend(reader->conditions, condition);
	reader->offload->filter = lappend(reader->offload->filter, condition);
}

/* PostgreSQL evaluates a select list even for rows that yield no element, or are then rejected. */
static void
add_checks(Reader *reader, List *exprs)
{
	ListCell *cell;

	foreach (cell, exprs)
	{
		Node *expr = flatten(lfirst(cell), reader->scope);

		if (!expression_returns_set(expr) && expression_may_fail(expr))
			add_condition(reader, (Node *) make_check((Expr *) expr));
	}
}

static Var *
add_element(Reader *reader, Oid type, Oid collation, const char *name)
{
	List **names = &reader->unnesting->names;

	*names = lappend(*names, makeString(pstrdup(name)));
	return makeVar(ELEMENT_VARNO, (AttrNumber) list_length(*names), type, -1, collation, 0);
}

/* Returns the new columns. The last is the ordinality, which need not have a name. */
static List *
add_expansion(Reader *reader, List *calls, List *names, bool outer)
{
	Offload *offload = reader->offload;
	List *columns = NIL;

	for (int i = 0; i <= list_length(calls); i++)
	{
		Node *call = i < list_length(calls) ? list_nth(calls, i) : NULL;

		columns = lappend(columns,
						  add_element(reader, call ? exprType(call) : INT8OID, exprCollation(call),
									  i < list_length(names) ? strVal(list_nth(names, i)) : ""));
	}
	offload->unnests = lappend(offload->unnests, calls);
	offload->unnest_filters = lappend(offload->unnest_filters, offload->filter);
	offload->unnest_outer = lappend_int(offload->unnest_outer, outer);
	offload->filter = NIL;
	return columns;
}

static bool
reads_later_item(Node *node, UnnestScope *scope)
{
	if (node != NULL && IsA(node, Var))
		return ((Var *) node)->varno != (int) scope->table &&
			   scope->columns[((Var *) node)->varno] == NIL;
	return expression_tree_walker(node, reads_later_item, scope);
}

/* Those that read no column are tested once, before anything else. Returns the others. */
static List *
take_preconditions(Reader *reader, List *quals)
{
	List *inner = make_ands_implicit(reader->offload->precondition);
	List *constant = NIL;
	List *others = NIL;
	ListCell *cell;

	foreach (cell, quals)
	{
		if (is_scan_constant(lfirst(cell)))
			constant = lappend(constant, lfirst(cell));
		else
			others = lappend(others, lfirst(cell));
	}
	if (constant != NIL)
		reader->offload->precondition = make_ands_explicit(list_concat_unique(constant, inner));
	return others;
}

static void
take_from(Reader *reader, PlannerInfo *root, const From *from)
{
	List *quals = conditions_in_order(root, take_preconditions(reader, from->quals));
	ListCell *cell;

	if (root->placeholder_list != NIL)
		gate_refuse(&reader->refusal, "Compute it in the outer query.",
					"a subquery below a LEFT JOIN or grouping sets computes an expression");
	for (int i = 0;; i++)
	{
		bool is_last = i == list_length(from->joined);

		foreach (cell, quals)
		{
			if (is_last || !reads_later_item(lfirst(cell), reader->scope))
				add_condition(reader, flatten(lfirst(cell), reader->scope));
		}
		if (is_last)
			return;

		const FromCalls *item = list_nth(from->joined, i);

		if (item->has_join_quals)
			gate_refuse(&reader->refusal,
						"Join ON true, and move the condition to a FILTER clause.",
						"the LEFT JOIN with unnest has a condition");
		reader->scope->columns[item->relid] =
			add_expansion(reader, (List *) flatten((Node *) item->calls, reader->scope),
						  planner_rt_fetch(item->relid, root)->eref->colnames, item->outer);
	}
}

/* Lists the set-returning calls that have none in their arguments. */
static bool
find_innermost_calls(Node *node, List **calls)
{
	if (!expression_returns_set(node))
		return false;

	List *inner = NIL;

	expression_tree_walker(node, find_innermost_calls, &inner);
	*calls = list_concat_unique(*calls, inner != NIL ? inner : list_make1(node));
	return false;
}

static List *
select_list_names(Reader *reader, const PlannerInfo *root, List *calls)
{
	List *tlist = (List *) flatten((Node *) root->processed_tlist, reader->scope);
	List *names = NIL;
	ListCell *cell;

	foreach (cell, calls)
	{
		const TargetEntry *entry = tlist_member(lfirst(cell), tlist);

		names = lappend(names, makeString(entry && entry->resname ? entry->resname : "unnest"));
	}
	return names;
}

/* Calls that are nested equally deep in a select list run in step, as in unnest(a, b). */
static void
take_select_list(Reader *reader, const PlannerInfo *root, List *exprs)
{
	UnnestScope *scope = reader->scope;

	for (;;)
	{
		List *calls = NIL;

		find_innermost_calls(flatten((Node *) exprs, scope), &calls);
		if (calls == NIL)
			return;
		add_checks(reader, exprs);

		List *columns = add_expansion(reader, calls, select_list_names(reader, root, calls), false);

		scope->calls = list_concat(scope->calls, calls);
		scope->elements = list_concat(scope->elements, list_delete_last(columns));
	}
}

/* Any other set-returning call comes after the grouping and the sort, and stays there. */
static List *
grouped_expressions(const PlannerInfo *root)
{
	const Query *query = root->parse;

	if (query->hasAggs || query->groupClause != NIL || root->hasHavingQual)
		return get_sortgrouplist_exprs(query->groupClause, root->processed_tlist);
	return get_sortgrouplist_exprs(query->distinctClause, root->processed_tlist);
}

static void
open_scope(Reader *reader, const PlannerInfo *root)
{
	*reader->scope =
		(UnnestScope){.columns = palloc0(root->simple_rel_array_size * sizeof(List *))};
}

/* Moves from a subquery, whose FROM has been read, to its parent's source. */
static void
leave_subquery(Reader *reader, PlannerInfo *root, Index source)
{
	List *exprs = get_tlist_exprs(root->processed_tlist, true);

	/* It would belong to a part of the reserve, and so not be ready to run. */
	if (root->init_plans != NIL)
		gate_refuse(&reader->refusal, "Write unnest in the FROM clause of the outer query.",
					"the subquery that reads the table has a subquery of its own");
	take_select_list(reader, root, exprs);
	add_checks(reader, exprs);
	exprs = (List *) flatten((Node *) exprs, reader->scope);
	open_scope(reader, root->parent_root);
	reader->scope->columns[source] = exprs;
}

bool
unnest_read(Candidate *candidate, Refusal *refusal)
{
	PlannerInfo *root = candidate->root;
	Unnesting *unnesting = palloc0(sizeof(Unnesting));
	Offload *offload = &candidate->offload;
	Reader reader = {.offload = offload, .unnesting = unnesting, .scope = &unnesting->scope};
	From from;

	if (!read_from(root, &from) || from.source != candidate->rel->relid ||
		(from.joined == NIL && !root->parse->hasTargetSRFs && root->parent_root == NULL))
		return false;
	offload->filter = list_copy(offload->filter);
	reader.conditions = list_copy(offload->filter);
	open_scope(&reader, root);
	reader.scope->table = from.source;
	take_from(&reader, root, &from);
	for (; read_parent_from(root, &from); root = root->parent_root)
	{
		leave_subquery(&reader, root, from.source);
		take_from(&reader, root->parent_root, &from);
	}
	take_select_list(&reader, root, grouped_expressions(root));

	unnesting->tlist = (List *) flatten((Node *) root->processed_tlist, reader.scope);
	candidate->root = root;
	candidate->unnesting = unnesting;
	*refusal = reader.refusal;
	return contains_array_getter((Node *) offload->unnests, NULL);
}
