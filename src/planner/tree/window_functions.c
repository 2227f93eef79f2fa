/*
 * window_functions.c
 *	  The operators for a query's window functions, and for its DISTINCT ON.
 *
 * The engine has only aggregates over frames. A rank is a count of the rows up to an edge, lag is
 * the first value of a frame of one row, and the other functions are expressions of such columns.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/selfuncs.h"

#include "common/compat.h"
#include "planner/tree/windows.h"

/* So that an edge is none of the special ones, even when it is negated. */
#define MAX_OFFSET (EDGE_LAST_PEER - 1)

/* One WINDOW clause of the query. */
typedef struct Window
{
	Windows *windows;
	WindowKeys keys;
	Frame frame;
} Window;

static int32
constant_offset(Tree *tree, const Node *node, int64 least)
{
	const Const *offset = (const Const *) node;

	if (IsA(node, Const) && !offset->constisnull)
	{
		int64 value = offset->consttype == INT4OID ? DatumGetInt32(offset->constvalue)
												   : DatumGetInt64(offset->constvalue);

		if (value >= least && value <= MAX_OFFSET)
			return (int32) value;
	}
	(void) REFUSE(&tree->translator, "Give it as a number.",
				  "a window's offset is not a constant, or is out of range");
	return 0;
}

static Frame
frame_of(Tree *tree, const WindowClause *clause)
{
	int options = clause->frameOptions;
	bool by_rows = (options & FRAMEOPTION_ROWS) != 0;
	Frame frame = {by_rows ? 0 : EDGE_FIRST_PEER, by_rows ? 0 : EDGE_LAST_PEER};

	if ((options & FRAMEOPTION_EXCLUSION) ||
		(!by_rows && (options & (FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET))))
	{
		(void) REFUSE(&tree->translator, "Use ROWS.",
					  "a frame has EXCLUDE, or an offset in RANGE or GROUPS");
		return frame;
	}
	if (options & FRAMEOPTION_START_UNBOUNDED_PRECEDING)
		frame.first = EDGE_PARTITION_FIRST;
	if (options & FRAMEOPTION_END_UNBOUNDED_FOLLOWING)
		frame.last = EDGE_PARTITION_LAST;
	if (options & FRAMEOPTION_START_OFFSET)
		frame.first = constant_offset(tree, clause->startOffset, 0) *
					  (options & FRAMEOPTION_START_OFFSET_PRECEDING ? -1 : 1);
	if (options & FRAMEOPTION_END_OFFSET)
		frame.last = constant_offset(tree, clause->endOffset, 0) *
					 (options & FRAMEOPTION_END_OFFSET_PRECEDING ? -1 : 1);
	return frame;
}

static Expr *
count_over(const Window *window, Oid function, Frame frame)
{
	return window_column(window->windows, &window->keys, make_aggref(function, INT8OID, NIL, NULL),
						 frame);
}

static Expr *
rank_of(const Window *window)
{
	return count_over(window, F_RANK_, (Frame){EDGE_PARTITION_FIRST, EDGE_FIRST_PEER});
}

static Expr *
plus(Expr *number, int64 more)
{
	return make_call(F_INT8PL, number, make_bigint(more));
}

static Expr *
share_of(Expr *part, Expr *whole)
{
	return make_call(F_FLOAT8DIV, make_call(F_FLOAT8_INT8, part, NULL),
					 make_call(F_FLOAT8_INT8, whole, NULL));
}

static Expr *
percent_rank(const Window *window)
{
	Expr *others = plus(count_over(window, F_COUNT_, WHOLE_PARTITION), -1);

	return make_case(make_call(F_INT8GT, others, make_bigint(0)),
					 share_of(plus(rank_of(window), -1), others), make_double(0));
}

/* The first buckets have one row more than the rest. */
static Expr *
ntile(const Window *window, const WindowFunc *call)
{
	Expr *n_buckets =
		make_bigint(Max(constant_offset(window->windows->tree, linitial(call->args), 1), 1));
	Expr *n_rows = count_over(window, F_COUNT_, WHOLE_PARTITION);
	Expr *before = plus(window_position(window->windows, &window->keys), -1);
	Expr *size = make_call(F_INT8DIV, n_rows, n_buckets);
	Expr *n_large = make_call(F_INT8MOD, n_rows, n_buckets);
	Expr *if_large = make_call(F_INT8DIV, before, plus(size, 1));
	Expr *if_small = make_call(F_INT8DIV, make_call(F_INT8MI, before, n_large), size);

	return make_call(F_INT4_INT8,
					 plus(make_case(make_call(F_INT8LT, if_large, n_large), if_large, if_small), 1),
					 NULL);
}

static Aggref *
aggref_like(const Tree *tree, const WindowFunc *call, Oid function, List *arguments)
{
	Aggref *aggref = make_aggref(function, call->wintype, bind_expr(&tree->bindings, arguments),
								 bind_expr(&tree->bindings, call->aggfilter));

	aggref->aggcollid = call->wincollid;
	aggref->inputcollid = call->inputcollid;
	return aggref;
}

static Expr *
shifted_value(const Window *window, const WindowFunc *call, Oid function)
{
	Tree *tree = window->windows->tree;
	int32 offset =
		list_length(call->args) > 1 ? constant_offset(tree, lsecond(call->args), -MAX_OFFSET) : 1;
	int32 edge = function == F_LAG_ANYELEMENT ? -offset : offset;
	Expr *value = window_column(window->windows, &window->keys,
								aggref_like(tree, call, function, list_make1(linitial(call->args))),
								(Frame){edge, edge});

	if (list_length(call->args) < 3)
		return value;
	return make_case(
		make_call(F_INT8GT, count_over(window, F_COUNT_, (Frame){edge, edge}), make_bigint(0)),
		value, bind_expr(&tree->bindings, lthird(call->args)));
}

static Expr *
value_of(const Window *window, const WindowFunc *call)
{
	switch (call->winfnoid)
	{
		case F_ROW_NUMBER:
			return window_position(window->windows, &window->keys);
		case F_RANK_:
			return rank_of(window);
		case F_DENSE_RANK_:
			return count_over(window, F_DENSE_RANK_, (Frame){EDGE_PARTITION_FIRST, 0});
		case F_PERCENT_RANK_:
			return percent_rank(window);
		case F_CUME_DIST_:
			return share_of(
				count_over(window, F_COUNT_, (Frame){EDGE_PARTITION_FIRST, EDGE_LAST_PEER}),
				count_over(window, F_COUNT_, WHOLE_PARTITION));
		case F_NTILE:
			return ntile(window, call);
		case F_LAG_ANYELEMENT:
		case F_LAG_ANYELEMENT_INT4:
		case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
			return shifted_value(window, call, F_LAG_ANYELEMENT);
		case F_LEAD_ANYELEMENT:
		case F_LEAD_ANYELEMENT_INT4:
		case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
			return shifted_value(window, call, F_LEAD_ANYELEMENT);
		default:
			return window_column(
				window->windows, &window->keys,
				aggref_like(window->windows->tree, call, call->winfnoid, call->args),
				window->frame);
	}
}

static bool
concatenates(const WindowFunc *call)
{
	const GateAggregate *row = supported_aggregate(call->winfnoid);

	return row != NULL && row->kind == AGGREGATE_CONCAT;
}

/* Together the rows' strings may be quadratic in length. PostgreSQL makes only those it reads. */
static void
check_early_end(Tree *tree, const PlannerInfo *root, const WindowFunc *call)
{
	if (concatenates(call) && root->tuple_fraction > 0)
		(void) REFUSE(&tree->translator, NULL,
					  "a window joins strings, and only its first rows may be read");
}

/*
 * Without ORDER BY, users count on the order of a subquery or a table, which the engine may not
 * keep.
 */
static void
check_order(Tree *tree, const WindowClause *clause, const WindowFunc *call)
{
	bool counts_peers = call->winfnoid == F_RANK_ || call->winfnoid == F_DENSE_RANK_ ||
						call->winfnoid == F_PERCENT_RANK_ || call->winfnoid == F_CUME_DIST_;
	bool heeds_order =
		call->winagg ? (clause->frameOptions & FRAMEOPTION_ROWS) != 0 : !counts_peers;

	if (clause->orderClause == NIL &&
		(concatenates(call) ||
		 (heeds_order && (clause->partitionClause == NIL || tree->has_inner_order))))
		(void) REFUSE(&tree->translator, "Give the window an ORDER BY.",
					  "a window function relies on the order in which its rows come");
}

/* A correlated subquery has its own partitions for each value of the outer query's. */
static WindowKeys
keys_of_domain(const Tree *tree)
{
	return (WindowKeys){.partition = tree->domain != NULL ? tree->domain->columns : NIL};
}

/* The bound that a condition puts on a row number or a rank, or 0. */
static int
last_rank_of(const OpExpr *condition)
{
	const WindowFunc *call = linitial(condition->args);
	const Const *bound = lsecond(condition->args);
	Oid test = get_opcode(condition->opno);

	if (!IsA(call, WindowFunc) || (call->winfnoid != F_ROW_NUMBER && call->winfnoid != F_RANK_) ||
		!IsA(bound, Const) || bound->constisnull)
		return 0;
	if (test == F_INT84LE || test == F_INT84LT)
		return Max(DatumGetInt32(bound->constvalue), 0);
	if (test == F_INT8LE || test == F_INT8LT)
		return (int) Min(Max(DatumGetInt64(bound->constvalue), 0), PG_INT32_MAX);
	return 0;
}

static void
keep_ranks(Tree *tree, PlannerInfo *root, List *conditions, List *clauses, int last_rank)
{
	OffloadOperator filter = {.kind = OPERATOR_FILTER, .exprs = conditions};

	if (last_rank > 0)
		filter.rows =
			Min(tree_rows(tree),
				last_rank * estimate_num_groups(
								root, get_sortgrouplist_exprs(clauses, root->processed_tlist),
								tree_rows(tree), NULL, NULL));
	if (conditions != NIL)
		tree_add(tree, filter);
}

/* All that the windows read, which may have subqueries. */
static List *
window_inputs(PlannerInfo *root, const WindowFuncLists *calls)
{
	List *inputs = NIL;
	ListCell *cell;

	foreach (cell, root->parse->windowClause)
	{
		const WindowClause *clause = lfirst(cell);

		if (calls->windowFuncs[clause->winref] != NIL)
			inputs = lappend(lappend(inputs, calls->windowFuncs[clause->winref]),
							 get_sortgrouplist_exprs(
								 list_concat_copy(clause->partitionClause, clause->orderClause),
								 root->processed_tlist));
	}
	return inputs;
}

static WindowFuncLists *
list_calls(const PlannerInfo *root)
{
	return find_window_functions((Node *) root->processed_tlist,
								 list_length(root->parse->windowClause));
}

bool
has_windows(const PlannerInfo *root)
{
	return root->parse->hasWindowFuncs && contain_window_function((Node *) root->processed_tlist);
}

bool
has_ordered_window(const PlannerInfo *root)
{
	ListCell *cell;

	foreach (cell, root->parse->windowClause)
	{
		const WindowClause *clause = lfirst(cell);

		if (clause->orderClause != NIL && list_calls(root)->windowFuncs[clause->winref] != NIL)
			return true;
	}
	return false;
}

/*
 * The planner moves an outer query's condition here, as a run condition, and may then drop it
 * there.
 */
void
tree_add_windows(Tree *tree, PlannerInfo *root)
{
	const WindowFuncLists *calls = list_calls(root);
	Windows windows = {.tree = tree};
	List *conditions = NIL;
	List *partition = NIL;
	int last_rank = 0;
	ListCell *cell;
	ListCell *call;

	if (root->parse->hasTargetSRFs)
		(void) REFUSE(&tree->translator, SUBQUERY_HINT,
					  "a window function is beside a set-returning function");
	tree_add_sublinks(tree, root, window_inputs(root, calls), false);
	foreach (cell, root->parse->windowClause)
	{
		const WindowClause *clause = lfirst(cell);
		List *own = calls->windowFuncs[clause->winref];

		if (own == NIL || tree_failed(tree))
			continue;

		Window window = {&windows, keys_of_domain(tree), frame_of(tree, clause)};

		add_partition_keys(tree, &window.keys, clause->partitionClause, root->processed_tlist);
		add_order_keys(tree, &window.keys, clause->orderClause, root->processed_tlist);
		foreach (call, own)
		{
			if (!lfirst_node(WindowFunc, call)->winagg)
				check_replaceable(tree, lfirst_node(WindowFunc, call)->winfnoid);
			check_order(tree, clause, lfirst(call));
			check_early_end(tree, root, lfirst(call));
			bind_result(&tree->bindings, lfirst(call), value_of(&window, lfirst(call)));
		}
		conditions = list_concat(conditions, window_run_conditions(clause, own));
		partition = clause->partitionClause;
	}
	foreach (cell, conditions)
		last_rank = Max(last_rank, last_rank_of(lfirst(cell)));
	windows_add(&windows, last_rank);
	keep_ranks(tree, root, bind_expr(&tree->bindings, conditions), partition, last_rank);
}

void
tree_add_distinct_on(Tree *tree, PlannerInfo *root)
{
	const Query *query = root->parse;
	List *exprs = get_tlist_exprs(root->processed_tlist, true);
	Windows windows = {.tree = tree};
	WindowKeys keys = keys_of_domain(tree);

	if (query->hasTargetSRFs || (query->sortClause == NIL && tree->has_inner_order))
		(void) REFUSE(
			&tree->translator,
			"Write ORDER BY beside it, in a query with no set-returning function.",
			"DISTINCT ON has a set-returning function, or may rely on a subquery's order");
	tree_add_sublinks(tree, root, exprs, false);
	tree_add_checks(tree, exprs);
	add_partition_keys(tree, &keys, query->distinctClause, root->processed_tlist);
	add_order_keys(tree, &keys, query->sortClause, root->processed_tlist);

	Expr *is_first = window_is_first_row(&windows, &keys);

	windows_add(&windows, 1);
	keep_ranks(tree, root, list_make1(is_first), query->distinctClause, 1);
}
