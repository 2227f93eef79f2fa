/*
 * finishes.c
 *	  Making an aggregate's value out of its accumulators.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "core/scalar/decimal.h"
#include "translate/calls.h"
#include "translate/comparisons.h"
#include "translate/datetime/intervals.h"
#include "translate/emit.h"
#include "translate/groups.h"

static int
emit_count(Translator *translator, const Accumulators *at)
{
	return emit_aggregate(translator, at->count, PART_VALUE, VALUE_INT);
}

/* The count, or one less for a sample; NULL rather than 0. */
static int
emit_freedom(Translator *translator, const GateAggregate *row, const Accumulators *at,
			 ValueType type)
{
	int count = emit_count(translator, at);
	int used = emit_int(translator, row->sample);
	int freedom =
		emit_cast(translator, type, emit_arithmetic(translator, EXPR_SUBTRACT, count, used));

	return emit_if(translator, emit_test(translator, EXPR_GT, count, used), freedom,
				   emit_null(translator, type));
}

/* As finish_variance() does it. No spread gives a plain 0, or NULL for a sample of one. */
static int
translate_numeric_variance(Translator *translator, const GateAggregate *row, const Accumulators *at)
{
	int sum = emit_aggregate(translator, at->main, PART_VALUE, VALUE_NUMERIC);
	int squares = emit_aggregate(translator, at->squares, PART_VALUE, VALUE_NUMERIC);
	int count = emit_cast(translator, VALUE_NUMERIC, emit_count(translator, at));
	int freedom = emit_freedom(translator, row, at, VALUE_NUMERIC);
	int zero = emit_decimal(translator, value_decimal(0, 0));
	int spread = emit_arithmetic(translator, EXPR_SUBTRACT,
								 emit_arithmetic(translator, EXPR_MULTIPLY, squares, count),
								 emit_arithmetic(translator, EXPR_MULTIPLY, sum, sum));
	int quotient = emit_arithmetic(translator, EXPR_DIVIDE, spread,
								   emit_arithmetic(translator, EXPR_MULTIPLY, freedom, count));

	return emit_if(translator, emit_test(translator, EXPR_EQ, spread, zero),
				   emit_arithmetic(translator, EXPR_MULTIPLY, freedom, zero), quotient);
}

static int
emit_root(Translator *translator, const GateAggregate *row, ValueType type, int variance)
{
	return row->root ? emit_unary(translator, type == VALUE_FLOAT ? EXPR_SQRT : EXPR_DECIMAL_ROOT,
								  type, 0, variance)
					 : variance;
}

/* A trial has no delimiter. */
static int
emit_without_first_delimiter(Translator *translator, const Accumulators *at, int strings)
{
	int none = emit_int(translator, 0);
	int length = at->delimiter != NO_NODE
					 ? emit_unary(translator, EXPR_LENGTH, VALUE_INT, 0, at->delimiter)
					 : none;

	return emit_if(translator, emit_test(translator, EXPR_GT, emit_count(translator, at), none),
				   emit_binary(translator, EXPR_SKIP, VALUE_STRING, 0, strings, length),
				   emit_null(translator, VALUE_STRING));
}

static int
emit_interval_total(Translator *translator, const GateAggregate *row, const Accumulators *at)
{
	int micros = emit_aggregate(translator, at->fields[INTERVAL_MICROS], PART_VALUE, VALUE_NUMERIC);
	int sum = emit_interval(
		translator,
		emit_aggregate(translator, at->fields[INTERVAL_MONTHS], PART_SUM_LOW, VALUE_INT),
		emit_aggregate(translator, at->fields[INTERVAL_DAYS], PART_SUM_LOW, VALUE_INT),
		emit_cast(translator, VALUE_INT, micros));

	if (row->finish == FINISH_INTERVAL_SUM)
		return sum;
	return emit_binary(translator, EXPR_SCALE_INTERVAL, VALUE_STRING, true, sum,
					   emit_cast(translator, VALUE_FLOAT, emit_count(translator, at)));
}

int
translate_aggregate(Translator *translator, Aggref *aggref, const Accumulators *at)
{
	const GateAggregate *row = gate_aggregate(
		aggref, grouping_of(translator)->kind == OPERATOR_WINDOW, &translator->refusal);
	Expr *collated = collated_argument(aggref);

	if (row == NULL)
		return NO_NODE;
	if (row->kind == AGGREGATE_CO_DEVIATIONS)
		return translate_regression(translator, aggref, at);
	if (row->finish == FINISH_INTERVAL_SUM || row->finish == FINISH_INTERVAL_AVG)
		return emit_interval_total(translator, row, at);
	if (collated != NULL)
		return emit_stood_for(
			translator, collated, aggref->inputcollid,
			emit_aggregate(translator, at->main, PART_VALUE,
						   stand_in_type(translator, collated, aggref->inputcollid)));

	ValueType type = emitted_type(translator, aggref->aggtype);

	/* The sums that are integers are those of smallints and integers, which cannot overflow. */
	bool is_int_sum = row->kind == AGGREGATE_SUM && type == VALUE_INT;
	int value = emit_aggregate(translator, at->main, is_int_sum ? PART_SUM_LOW : PART_VALUE, type);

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
			return emit_root(translator, row, type,
							 emit_arithmetic(translator, EXPR_DIVIDE, value,
											 emit_freedom(translator, row, at, type)));
		case FINISH_NUMERIC_VARIANCE:
			return emit_root(translator, row, type,
							 translate_numeric_variance(translator, row, at));
		case FINISH_STRINGS:
			return emit_without_first_delimiter(translator, at, value);
		default:
			if (row->kind != AGGREGATE_MIN && row->kind != AGGREGATE_MAX)
				return value;
			if (base_type(aggref->aggtype) == INTERVALOID)
				return emit_interval_of_ordered(translator, value);
			return type_is_enum(base_type(aggref->aggtype))
					   ? emit_enum_value(translator, aggref->aggtype, value)
					   : value;
	}
}
