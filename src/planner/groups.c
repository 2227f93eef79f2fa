/*
 * groups.c
 *	  Translating keys and aggregates: first as they read rows, then as they are read from groups.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "core/decimal.h"
#include "planner/arrays.h"
#include "planner/candidate.h"
#include "planner/comparisons.h"
#include "planner/emit.h"
#include "planner/groups.h"

#define NO_SAMPLE (-1)

/* Values of a char(n) all have n characters. Without the n, equal ones may differ in padding. */
static bool
has_loose_padding(Expr *expr)
{
	int32 typmod = exprTypmod((Node *) expr);

	return getBaseTypeAndTypmod(exprType((Node *) expr), &typmod) == BPCHAROID && typmod < 0;
}

/* A key that is grouped without its padding prints as the least of its group's values. */
int
translate_key(Translator *translator, Expr *key)
{
	int node = translate_expr(translator, key);
	int sample = NO_SAMPLE;

	if (has_loose_padding(key))
	{
		sample = emit_accumulator(translator, (QueryAggregate){.kind = AGGREGATE_MIN, .arg = node});
		node = emit_comparable(translator, node, BPCHAROID, false);
	}
	translator->key_samples = lappend_int(translator->key_samples, sample);
	return node;
}

int
translate_key_value(Translator *translator, int position)
{
	Expr *key = list_nth(translator->groups->keys, position);
	ValueType type = is_list(key) ? VALUE_STRING : emitted_type(translator, exprType((Node *) key));
	int sample = translator->source ? list_nth_int(translator->key_samples, position) : NO_SAMPLE;

	if (sample != NO_SAMPLE)
		return emit_aggregate(translator, sample, PART_VALUE, type);
	return emit_leaf(translator, EXPR_KEY, type, position);
}

/* If this is min or max in a collation that is not byte order, its argument; else NULL. */
static Expr *
collated_argument(Aggref *aggref)
{
	if (!type_is_collatable(aggref->aggtype) || aggref->args == NIL)
		return NULL;

	Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;

	return is_collated(argument, aggref->inputcollid) ? argument : NULL;
}

/* A stand-in does not tell how its string was padded. */
static int
translate_collated_argument(Translator *translator, Aggref *aggref)
{
	Reach reach = translator->reach;

	if (has_loose_padding(collated_argument(aggref)))
		return REFUSE(translator, "Cast it to text.",
					  "min and max of a bpchar without a length are supported in byte order only");
	if (aggref->aggfilter != NULL)
		translator->reach = REACH_SOME_ROWS;

	int node = translate_stand_in(translator, collated_argument(aggref), aggref->inputcollid);

	translator->reach = reach;
	return node;
}

/* The least or greatest stand-in, of an aggregate that has a collated argument. */
static int
emit_extreme_stand_in(Translator *translator, Aggref *aggref)
{
	return emit_aggregate(
		translator, accumulators_of(translator, aggref)->main, PART_VALUE,
		stand_in_type(translator, collated_argument(aggref), aggref->inputcollid));
}

/* The argument as the accumulator must see it, FILTER included: NO_NODE for a bare count(*). */
static int
translate_argument(Translator *translator, Aggref *aggref, const QueryAggregate *accumulator)
{
	int filter = aggref->aggfilter ? translate_expr(translator, aggref->aggfilter) : NO_NODE;
	int value = filter != NO_NODE ? emit_int(translator, 1) : NO_NODE;

	if (collated_argument(aggref) != NULL)
		value = translate_collated_argument(translator, aggref);
	else if (aggref->args != NIL)
	{
		Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;
		bool is_extreme = accumulator->kind == AGGREGATE_MIN || accumulator->kind == AGGREGATE_MAX;

		value = (filter != NO_NODE ? translate_guarded : translate_expr)(translator, argument);
		if ((is_extreme && !accumulator->padded) ||
			(accumulator->distinct && has_loose_padding(argument)))
			value = emit_comparable(translator, value, exprType((Node *) argument), is_extreme);
	}
	if (filter == NO_NODE)
		return value;
	return emit_if(translator, filter, value,
				   emit_null(translator, emitted_node_type(translator, value)));
}

/* The square of an integer fits a bigint; that of a bigint is a numeric. */
static int
emit_square(Translator *translator, Aggref *aggref, int value)
{
	if (getBaseType(linitial_oid(aggref->aggargtypes)) == INT8OID)
		value = emit_cast(translator, VALUE_NUMERIC, value);
	return emit_arithmetic(translator, EXPR_MULTIPLY, value, value);
}

void
add_accumulators(Translator *translator, Aggref *aggref)
{
	const GateAggregate *row =
		translator_failed(translator) ? NULL : gate_aggregate(aggref, &translator->refusal);

	if (row == NULL)
		return;

	Accumulators *at = palloc0(sizeof(Accumulators));
	QueryAggregate wanted = {
		.kind =
			row->kind == AGGREGATE_COUNT_ROWS && aggref->aggfilter ? AGGREGATE_COUNT : row->kind,
		.distinct = aggref->aggdistinct != NIL &&
					(row->kind == AGGREGATE_COUNT || row->kind == AGGREGATE_SUM),
		.padded = aggref->aggtype == BPCHAROID && collated_argument(aggref) == NULL,
		.float_limit = row->float_limit};

	wanted.arg = translate_argument(translator, aggref, &wanted);
	at->main = emit_accumulator(translator, wanted);
	if (row->finish != FINISH_NONE && row->finish != FINISH_FLOAT4 &&
		row->finish != FINISH_NUMERIC_SUM)
		at->count = emit_accumulator(translator, (QueryAggregate){.kind = AGGREGATE_COUNT,
																  .distinct = wanted.distinct,
																  .arg = wanted.arg});
	if (row->finish == FINISH_NUMERIC_VARIANCE)
	{
		wanted.arg = emit_square(translator, aggref, wanted.arg);
		at->squares = emit_accumulator(translator, wanted);
	}
	translator->aggregates = lappend(translator->aggregates, at);
}

const Accumulators *
accumulators_of(const Translator *translator, Aggref *aggref)
{
	static const Accumulators any = {0};

	if (translator->aggregates == NIL)
		return &any;
	return list_nth(translator->aggregates, position_in(translator->groups->aggregates, aggref));
}

static int
emit_count(Translator *translator, const Accumulators *at)
{
	return emit_aggregate(translator, at->count, PART_VALUE, VALUE_INT);
}

/* The count, or one less for a sample; NULL rather than 0. */
static int
emit_freedom(Translator *translator, Aggref *aggref, ValueType type)
{
	int count = emit_count(translator, accumulators_of(translator, aggref));
	int used = emit_int(translator, supported_aggregate(aggref->aggfnoid)->sample);
	int freedom =
		emit_cast(translator, type, emit_arithmetic(translator, EXPR_SUBTRACT, count, used));

	return emit_if(translator, emit_test(translator, EXPR_GT, count, used), freedom,
				   emit_null(translator, type));
}

int
translate_float_variance(Translator *translator, Aggref *aggref)
{
	int deviations = emit_aggregate(translator, accumulators_of(translator, aggref)->main,
									PART_VALUE, VALUE_FLOAT);

	return emit_arithmetic(translator, EXPR_DIVIDE, deviations,
						   emit_freedom(translator, aggref, VALUE_FLOAT));
}

/* As finish_variance() does it. No spread gives a plain 0, or NULL for a sample of one. */
static int
translate_numeric_variance(Translator *translator, Aggref *aggref)
{
	const Accumulators *at = accumulators_of(translator, aggref);
	int sum = emit_aggregate(translator, at->main, PART_VALUE, VALUE_NUMERIC);
	int squares = emit_aggregate(translator, at->squares, PART_VALUE, VALUE_NUMERIC);
	int count = emit_cast(translator, VALUE_NUMERIC, emit_count(translator, at));
	int freedom = emit_freedom(translator, aggref, VALUE_NUMERIC);
	int zero = emit_decimal(translator, value_decimal(0, 0));
	int spread = emit_arithmetic(translator, EXPR_SUBTRACT,
								 emit_arithmetic(translator, EXPR_MULTIPLY, squares, count),
								 emit_arithmetic(translator, EXPR_MULTIPLY, sum, sum));
	int quotient = emit_arithmetic(translator, EXPR_DIVIDE, spread,
								   emit_arithmetic(translator, EXPR_MULTIPLY, freedom, count));

	return emit_if(translator, emit_test(translator, EXPR_EQ, spread, zero),
				   emit_arithmetic(translator, EXPR_MULTIPLY, freedom, zero), quotient);
}

int
translate_aggregate(Translator *translator, Aggref *aggref)
{
	const GateAggregate *row = gate_aggregate(aggref, &translator->refusal);

	if (row == NULL)
		return NO_NODE;
	if (row->root)
		return REFUSE(translator, "Use the variance.",
					  "the engine does not take the square root for a standard deviation");
	if (collated_argument(aggref) != NULL)
		return emit_stood_for(translator, collated_argument(aggref), aggref->inputcollid,
							  emit_extreme_stand_in(translator, aggref));

	const Accumulators *at = accumulators_of(translator, aggref);
	ValueType type = emitted_type(translator, aggref->aggtype);
	int value = emit_aggregate(translator, at->main, PART_VALUE, type);

	switch (row->finish)
	{
		case FINISH_FLOAT4:
			return emit_unary(translator, EXPR_CAST, type, sizeof(float4), value);
		case FINISH_FLOAT_AVG:
		case FINISH_NUMERIC_AVG:
			/* PostgreSQL's sum for an average starts at +0, so it is never -0. */
			if (type == VALUE_FLOAT)
				value = emit_arithmetic(translator, EXPR_ADD, value, emit_float(translator, 0));
			return emit_arithmetic(translator, EXPR_DIVIDE, value,
								   emit_cast(translator, type, emit_count(translator, at)));
		case FINISH_FLOAT_VARIANCE:
			return translate_float_variance(translator, aggref);
		case FINISH_NUMERIC_VARIANCE:
			return translate_numeric_variance(translator, aggref);
		default:
			if (type_is_enum(aggref->aggtype))
				return emit_enum_value(translator, aggref->aggtype, value);
			return value;
	}
}

/* A function of the keys is the same on all of a group's rows, so any row's stand-in will do. */
static int
translate_group_order(Translator *translator, Expr *expr, Oid collation)
{
	const Offload *groups = translator->groups;
	Expr *inner = without_relabeling(expr);

	if (IsA(inner, Aggref) && collated_argument((Aggref *) inner) != NULL &&
		((Aggref *) inner)->inputcollid == collation &&
		exprType((Node *) inner) == exprType((Node *) expr))
		return emit_extreme_stand_in(translator, (Aggref *) inner);
	if (contain_agg_clause((Node *) expr) || has_constant_that_may_fail((Node *) expr, NULL))
	{
		if (!translator_failed(translator))
			gate_strings(NEEDS_ORDER, collation, &translator->refusal);
		return NO_NODE;
	}

	translator->groups = NULL;

	int node = translate_stand_in(translator, expr, collation);

	translator->groups = groups;
	if (node == NO_NODE)
		return NO_NODE;
	return emit_aggregate(
		translator,
		emit_accumulator(translator, (QueryAggregate){.kind = AGGREGATE_MIN, .arg = node}),
		PART_VALUE, emitted_node_type(translator, node));
}

int
translate_sort_key(Translator *translator, Expr *expr)
{
	Oid collation = exprCollation((Node *) expr);

	if (is_collated(expr, collation) && !is_scan_constant(expr))
		return (translator->groups ? translate_group_order : translate_stand_in)(translator, expr,
																				 collation);
	if (IsA(expr, Aggref) && !translator_failed(translator))
	{
		const GateAggregate *row = supported_aggregate(((Aggref *) expr)->aggfnoid);

		if (row != NULL && row->finish == FINISH_FLOAT_VARIANCE)
			return translate_float_variance(translator, (Aggref *) expr);
	}
	return emit_comparable(translator, translate_expr(translator, expr), exprType((Node *) expr),
						   true);
}
