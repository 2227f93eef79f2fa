/*
 * ordered_aggregates.c
 *	  Aggregates that need their group's values in order: percentiles, mode, and those with ORDER BY
 *	  or with a DISTINCT that the engine has no table for.
 *
 * A percentile becomes a plain aggregate for each fraction, which the engine has. For the others,
 * windows over the groups come first. Each then becomes a plain one with a filter, which as a rule
 * picks the one row that has the answer.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "planner/tree/windows.h"

/* Each is an aggregate of its own, and planning those takes quadratic time. */
#define MAX_FRACTIONS 1024

typedef struct Rewriting
{
	Windows *windows;
	const Aggref *aggref; /* the query's own */
	WindowKeys keys;	  /* the groups', and then the aggregate's order */
	Expr *filter;		  /* bound, or NULL */
} Rewriting;

static Expr *
argument_of(const Rewriting *rewriting, int position)
{
	return bind_expr(&rewriting->windows->tree->bindings,
					 list_nth_node(TargetEntry, rewriting->aggref->args, position)->expr);
}

/* PostgreSQL evaluates nothing for a row that the filter rejects. */
static List *
only_if_kept(const Rewriting *rewriting, List *exprs)
{
	List *guarded = NIL;
	ListCell *cell;

	foreach (cell, exprs)
		guarded =
			lappend(guarded, rewriting->filter != NULL ? make_case(rewriting->filter, lfirst(cell),
																   make_null_like(lfirst(cell)))
													   : lfirst(cell));
	return guarded;
}

static void
order_by(Rewriting *rewriting, List *clauses)
{
	WindowKeys order = {0};

	add_order_keys(rewriting->windows->tree, &order, clauses, rewriting->aggref->args);
	rewriting->keys.order = only_if_kept(rewriting, order.order);
	rewriting->keys.flags = order.flags;
}

/*
 * The value in the group's one row that has one, and meets any condition. Any minimum will do for
 * that.
 */
static Expr *
pick(Expr *value, Expr *condition)
{
	Aggref *least =
		make_aggref(F_MIN_ANYENUM, exprType((Node *) value), list_make1(value), condition);

	least->aggcollid = exprCollation((Node *) value);
	return (Expr *) least;
}

static Expr *
over(const Rewriting *rewriting, Oid function, Oid type, Expr *argument, Frame frame)
{
	return window_column(rewriting->windows, &rewriting->keys,
						 make_aggref(function, type, list_make1(argument), NULL), frame);
}

/* Orders the group by the aggregate's one argument, with NULLs last, and returns that. */
static Expr *
order_values(Rewriting *rewriting)
{
	order_by(rewriting, rewriting->aggref->aggorder);
	linitial_int(rewriting->keys.flags) &= ~TERM_NULLS_FIRST;
	return linitial(rewriting->keys.order);
}

static Expr *
percentile(const Rewriting *rewriting, bool interpolates, double fraction)
{
	Expr *value = linitial(rewriting->keys.order);
	bool descends = (linitial_int(rewriting->keys.flags) & TERM_DESCENDING) != 0;
	Aggref *call = make_aggref(
		interpolates ? F_PERCENTILE_CONT_FLOAT8_FLOAT8 : F_PERCENTILE_DISC_FLOAT8_ANYELEMENT,
		exprType((Node *) value),
		list_make3(value, make_double(fraction), makeBoolConst(descends, false)), NULL);

	call->aggcollid = exprCollation((Node *) value);

	/* Of equal values, such as 0 and -0, either may be the answer. */
	rewriting->windows->tree->n_unstable++;
	return (Expr *) call;
}

static bool
is_fraction(Datum datum)
{
	return DatumGetFloat8(datum) >= 0 && DatumGetFloat8(datum) <= 1;
}

/* NULL unless the fractions are a plain, short list of good ones. */
static Expr *
percentiles(const Rewriting *rewriting, bool interpolates, ArrayType *fractions)
{
	const Aggref *aggref = rewriting->aggref;
	Expr *value = linitial(rewriting->keys.order);
	ArrayIterator iterator = array_create_iterator(fractions, 0, NULL);
	List *elements = NIL;
	NullableDatum fraction;

	if (ARR_NDIM(fractions) != 1 || ARR_LBOUND(fractions)[0] != 1 ||
		ARR_DIMS(fractions)[0] > MAX_FRACTIONS)
		return NULL;
	while (array_iterate(iterator, &fraction.value, &fraction.isnull))
	{
		if (!fraction.isnull && !is_fraction(fraction.value))
			return NULL;
		elements = lappend(elements, fraction.isnull ? make_null_like(value)
													 : percentile(rewriting, interpolates,
																  DatumGetFloat8(fraction.value)));
	}

	Expr *array = make_array(aggref->aggtype, elements);
	Expr *has_values = make_call(
		F_INT8GT, make_aggref(F_COUNT_ANY, INT8OID, list_make1(value), NULL), make_bigint(0));

	return make_case(has_values, array, make_null_like(array));
}

static Expr *
rewrite_percentile(Rewriting *rewriting, bool interpolates)
{
	const Const *fraction = linitial(rewriting->aggref->aggdirectargs);
	Expr *value = order_values(rewriting);
	Expr *result = NULL;

	if (IsA(fraction, Const) && fraction->constisnull && fraction->consttype == FLOAT8OID)
		result = pick(value, (Expr *) makeBoolConst(false, false));
	else if (IsA(fraction, Const) && !fraction->constisnull && fraction->consttype != FLOAT8OID)
		result = percentiles(rewriting, interpolates, DatumGetArrayTypeP(fraction->constvalue));
	else if (IsA(fraction, Const) && !fraction->constisnull && is_fraction(fraction->constvalue))
		result = percentile(rewriting, interpolates, DatumGetFloat8(fraction->constvalue));
	if (result == NULL)
		(void) REFUSE(
			&rewriting->windows->tree->translator,
			"Give it as a number from 0 to 1, or a list of those.",
			"a percentile's fraction is not a constant, is out of range, or is one of over %d",
			MAX_FRACTIONS);
	return result;
}

/* Of the most frequent values, PostgreSQL gives the first. */
static Expr *
rewrite_mode(Rewriting *rewriting)
{
	Expr *value = order_values(rewriting);
	Expr *frequency =
		over(rewriting, F_COUNT_ANY, INT8OID, value, (Frame){EDGE_FIRST_PEER, EDGE_LAST_PEER});
	WindowKeys keys = {
		.partition = rewriting->keys.partition,
		.order = list_make2(frequency, window_position(rewriting->windows, &rewriting->keys)),
		.flags = list_make2_int(TERM_DESCENDING, 0)};

	return pick(value, window_is_first_row(rewriting->windows, &keys));
}

/* A row's fields are compared by their types' default operators. */
static void
add_fields(Tree *tree, WindowKeys *keys, const RowExpr *row)
{
	ListCell *cell;

	foreach (cell, (List *) bind_expr(&tree->bindings, row->args))
	{
		if (!tree_failed(tree))
			gate_comparing(exprType(lfirst(cell)), exprCollation(lfirst(cell)), COMPARES_EQUALITY,
						   &tree->translator.refusal);
		keys->partition = lappend(keys->partition, lfirst(cell));
	}
}

/* Narrows the filter to one row of each of the group's distinct values. */
static void
keep_distinct(Rewriting *rewriting)
{
	const Aggref *aggref = rewriting->aggref;
	Tree *tree = rewriting->windows->tree;
	Expr *first = linitial_node(TargetEntry, aggref->args)->expr;
	WindowKeys keys = {0};

	if (IsA(first, RowExpr))
		add_fields(tree, &keys, (RowExpr *) first);
	else
		add_partition_keys(tree, &keys, aggref->aggdistinct, aggref->args);
	keys.partition =
		list_concat_copy(rewriting->keys.partition, only_if_kept(rewriting, keys.partition));
	if (rewriting->filter != NULL)
		keys.partition = lappend(keys.partition, rewriting->filter);
	rewriting->filter =
		make_both(rewriting->filter, window_is_first_row(rewriting->windows, &keys));
}

static Expr *
rewrite_concatenation(Rewriting *rewriting)
{
	const Aggref *aggref = rewriting->aggref;
	bool is_array = aggref->aggfnoid == F_ARRAY_AGG_ANYNONARRAY;
	Expr *piece = argument_of(rewriting, 0);

	/* The order keeps the filter as it is here, which loses no dictionary to DISTINCT. */
	order_by(rewriting, aggref->aggdistinct != NIL ? aggref->aggdistinct : aggref->aggorder);
	if (aggref->aggdistinct != NIL)
		keep_distinct(rewriting);

	/* To the engine, joining arrays of one element is joining strings. */
	Aggref *all =
		make_aggref(is_array ? F_STRING_AGG_BYTEA_BYTEA : aggref->aggfnoid, aggref->aggtype,
					is_array ? list_make2(make_array(aggref->aggtype, list_make1(piece)),
										  makeNullConst(BYTEAOID, -1, InvalidOid))
							 : list_make2(piece, argument_of(rewriting, 1)),
					rewriting->filter);

	all->aggcollid = aggref->aggcollid;

	Expr *whole = window_column(rewriting->windows, &rewriting->keys, all, WHOLE_PARTITION);

	return pick(whole, window_is_first_row(rewriting->windows, &rewriting->keys));
}

static Expr *
rewrite_distinct(Rewriting *rewriting)
{
	Aggref *plain =
		bind_expr(&rewriting->windows->tree->bindings, unconstify(Aggref *, rewriting->aggref));

	keep_distinct(rewriting);
	if (IsA(linitial_node(TargetEntry, plain->args)->expr, RowExpr))
		return (Expr *) make_aggref(F_COUNT_, INT8OID, NIL, rewriting->filter);
	plain->aggdistinct = plain->aggorder = NIL;
	plain->aggfilter = rewriting->filter;
	return (Expr *) plain;
}

/* NULL if it needs no rewriting, or can have none. */
static Expr *
rewrite(Rewriting *rewriting)
{
	const Aggref *aggref = rewriting->aggref;
	const GateAggregate *row = supported_aggregate(aggref->aggfnoid);

	switch (aggref->aggfnoid)
	{
		case F_PERCENTILE_CONT_FLOAT8_FLOAT8:
		case F_PERCENTILE_CONT__FLOAT8_FLOAT8:
			return rewrite_percentile(rewriting, true);
		case F_PERCENTILE_DISC_FLOAT8_ANYELEMENT:
		case F_PERCENTILE_DISC__FLOAT8_ANYELEMENT:
			return rewrite_percentile(rewriting, false);
		case F_MODE:
			return rewrite_mode(rewriting);
		case F_STRING_AGG_TEXT_TEXT:
		case F_STRING_AGG_BYTEA_BYTEA:
		case F_ARRAY_AGG_ANYNONARRAY:
			/* With neither, users count on the order in which PostgreSQL's plan gives the rows. */
			return aggref->aggdistinct != NIL || aggref->aggorder != NIL
					   ? rewrite_concatenation(rewriting)
					   : NULL;
		default:
			if (row == NULL || aggref->aggdistinct == NIL || row->kind == AGGREGATE_MIN ||
				row->kind == AGGREGATE_MAX || has_distinct_table(aggref, row))
				return NULL;
			return rewrite_distinct(rewriting);
	}
}

void
tree_add_ordered_aggregates(Tree *tree, List *aggregates, List *keys)
{
	Windows windows = {.tree = tree};
	ListCell *cell;

	tree->bindings.is_in_aggregate = true;
	foreach (cell, aggregates)
	{
		Aggref *aggref = lfirst(cell);
		Rewriting rewriting = {
			&windows, aggref, {.partition = keys}, bind_expr(&tree->bindings, aggref->aggfilter)};
		Expr *value = tree_failed(tree) ? NULL : rewrite(&rewriting);

		if (value == NULL)
			continue;
		check_replaceable(tree, aggref->aggfnoid);
		bind_result(&tree->bindings, aggref, value);
	}
	tree->bindings.is_in_aggregate = false;
	windows_add(&windows, 0);
}
