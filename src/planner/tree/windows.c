/*
 * windows.c
 *	  Collecting calls into window operators, one for each order that the rows must be in.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "planner/tree/windows.h"

void
add_partition_keys(Tree *tree, WindowKeys *keys, List *clauses, List *tlist)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		Expr *key = bind_expr(&tree->bindings, get_sortgroupclause_expr(lfirst(cell), tlist));

		if (!tree_failed(tree))
			gate_group_key(lfirst(cell), key, &tree->translator.refusal);
		keys->partition = list_append_unique(list_copy(keys->partition), key);
	}
}

void
add_order_keys(Tree *tree, WindowKeys *keys, List *clauses, List *tlist)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		const SortGroupClause *clause = lfirst(cell);
		Expr *key = bind_expr(&tree->bindings, get_sortgroupclause_expr(lfirst(cell), tlist));
		bool descending = false;

		if (!tree_failed(tree))
			gate_sort_key(clause, key, &descending, &tree->translator.refusal);
		if (list_member(keys->partition, key))
			continue;
		keys->order = lappend(list_copy(keys->order), key);
		keys->flags =
			lappend_int(list_copy(keys->flags), (descending ? TERM_DESCENDING : 0) |
													(clause->nulls_first ? TERM_NULLS_FIRST : 0));
	}
}

/*
 * The executor checks privileges only on the calls that remain. A plan does not usually depend on a
 * built-in function, but this one must be made again after a REVOKE.
 */
void
check_replaceable(Tree *tree, Oid function)
{
	PlannerGlobal *glob = tree->root->glob;
	PlanInvalItem *dependency = makeNode(PlanInvalItem);
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool is_default;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proacl, &is_default);
	ReleaseSysCache(tuple);
	if (!is_default)
		(void) REFUSE(&tree->translator, NULL, "the privileges on function %s have been changed",
					  format_procedure(function));
	dependency->cacheId = PROCOID;
	dependency->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
	glob->invalItems = lappend(glob->invalItems, dependency);
}

static bool
find_last_maker(Node *node, int *last)
{
	if (node != NULL && IsA(node, Var))
		*last = Max(*last, column_maker((Var *) node));
	return expression_tree_walker(node, find_last_maker, last);
}

/* Returns the operator's place among the windows'. It comes after any whose column is read. */
static int
find_operator(Windows *windows, const WindowKeys *keys, Aggref *call)
{
	int first = list_length(windows->tree->offload.operators);
	int last_read = first - 1;
	OffloadOperator wanted = {.kind = OPERATOR_WINDOW,
							  .exprs = list_concat_copy(keys->partition, keys->order),
							  .n_partition_keys = list_length(keys->partition),
							  .names = list_make1(makeString("window"))};

	for (int k = 0; k < wanted.n_partition_keys; k++)
		wanted.sort_flags = lappend_int(wanted.sort_flags, 0);
	wanted.sort_flags = list_concat(wanted.sort_flags, keys->flags);
	find_last_maker((Node *) list_make2(wanted.exprs, call), &last_read);
	for (int place = last_read + 1 - first; place < list_length(windows->operators); place++)
	{
		const OffloadOperator *op = list_nth(windows->operators, place);

		if (equal(op->exprs, wanted.exprs) && equal(op->sort_flags, wanted.sort_flags) &&
			op->n_partition_keys == wanted.n_partition_keys)
			return place;
	}
	windows->operators =
		lappend(windows->operators, memcpy(palloc(sizeof(wanted)), &wanted, sizeof(wanted)));
	return list_length(windows->operators) - 1;
}

static int
find_call(OffloadOperator *op, Aggref *call, Frame frame)
{
	for (int c = 0; c < list_length(op->aggregates); c++)
	{
		Frame other = window_frame(op, c);

		if (other.first == frame.first && other.last == frame.last &&
			equal(list_nth(op->aggregates, c), call))
			return c;
	}
	op->aggregates = lappend(op->aggregates, call);
	op->frames = lappend_int(lappend_int(op->frames, frame.first), frame.last);
	op->names = lappend(op->names, makeString(get_func_name(call->aggfnoid)));
	return list_length(op->aggregates) - 1;
}

Expr *
window_column(Windows *windows, const WindowKeys *keys, Aggref *call, Frame frame)
{
	Tree *tree = windows->tree;
	int place = find_operator(windows, keys, call);
	int column = find_call(list_nth(windows->operators, place), call, frame);

	return (Expr *) makeVar(COMPUTED_VARNO - list_length(tree->offload.operators) - place,
							(AttrNumber) (column + 1), call->aggtype, -1, call->aggcollid, 0);
}

Expr *
window_position(Windows *windows, const WindowKeys *keys)
{
	return window_column(windows, keys, make_aggref(F_ROW_NUMBER, INT8OID, NIL, NULL),
						 (Frame){EDGE_PARTITION_FIRST, 0});
}

Expr *
window_is_first_row(Windows *windows, const WindowKeys *keys)
{
	return make_call(F_INT8EQ, window_position(windows, keys), make_bigint(1));
}

/* The engine drops only the end of a partition, and never one of a row's peers. */
static bool
looks_ahead(const OffloadOperator *op)
{
	for (int c = 0; c < list_length(op->aggregates); c++)
		if (window_frame(op, c).last > 0 && window_frame(op, c).last != EDGE_LAST_PEER)
			return true;
	return false;
}

void
windows_add(Windows *windows, int last_rank)
{
	ListCell *cell;

	foreach (cell, windows->operators)
	{
		OffloadOperator *op = lfirst(cell);

		if (list_length(windows->operators) == 1 && !looks_ahead(op))
			op->last_rank = last_rank;
		tree_add(windows->tree, *op);

		/* Ties are in no certain order. */
		windows->tree->n_unstable++;
	}
}
