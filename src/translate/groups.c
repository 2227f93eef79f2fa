/*
 * groups.c
 *	  Translating keys and aggregates: first as they read rows, then as they are read from groups.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "core/scalar/decimal.h"
#include "functions/group_agg.h"
#include "translate/calls.h"
#include "translate/comparisons.h"
#include "translate/emit.h"
#include "translate/groups.h"
#include "translate/operators.h"
#include "translate/protobuf/arrays.h"

#define NO_SAMPLE (-1)

/* Values of a char(n) all have n characters. Without the n, equal ones may differ in padding. */
static bool
has_loose_padding(Expr *expr)
{
	int32 typmod = exprTypmod((Node *) expr);

	return getBaseTypeAndTypmod(exprType((Node *) expr), &typmod) == BPCHAROID && typmod < 0;
}

/* Returns its position among the grouping's accumulators, which it shares with any equal one. */
static int
add_accumulator(Translator *translator, int grouping, QueryTerm wanted)
{
	OperatorState *state = operator_state(translator, grouping);
	ListCell *cell;

	foreach (cell, state->accumulators)
	{
		QueryTerm *added = lfirst(cell);

		if (added->aggregate == wanted.aggregate && added->node == wanted.node &&
			added->flags == wanted.flags)
		{
			added->float_limit = Min(added->float_limit, wanted.float_limit);
			return foreach_current_index(cell);
		}
	}
	if (list_length(state->accumulators) == QUERY_MAX_AGGREGATES)
		return REFUSE(translator, "Split the query.",
					  "the query has more than %d aggregates, an average counting as two",
					  QUERY_MAX_AGGREGATES);
	state->accumulators =
		lappend(state->accumulators, memcpy(palloc(sizeof(wanted)), &wanted, sizeof(wanted)));
	return list_length(state->accumulators) - 1;
}

int
emit_aggregate(Translator *translator, int accumulator, AggregatePart part, ValueType type)
{
	OperatorState *state = operator_state(translator, translator->grouping);
	int result = accumulator * N_AGGREGATE_PARTS + (int) part;
	int position = 0;

	state->results = list_append_unique_int(state->results, result);
	while (list_nth_int(state->results, position) != result)
		position++;
	return emit(translator,
				column_node(EXPR_COLUMN, translator->grouping,
							list_length(grouping_of(translator)->exprs) + position, type));
}

void
finish_aggregates(QueryBuilder *query, const OperatorState *state)
{
	ListCell *cell;

	foreach (cell, state->results)
	{
		QueryTerm term =
			*(QueryTerm *) list_nth(state->accumulators, lfirst_int(cell) / N_AGGREGATE_PARTS);

		term.part = lfirst_int(cell) % N_AGGREGATE_PARTS;
		query_add_term(query, term);
	}
}

/* A key that is grouped without its padding prints as the least of its group's values. */
static void
add_key(Translator *translator, int grouping, Expr *key)
{
	OperatorState *state = operator_state(translator, grouping);
	int node = translate_expr(translator, key);
	int sample = NO_SAMPLE;

	if (has_loose_padding(key))
	{
		sample = add_accumulator(translator, grouping,
								 (QueryTerm){.aggregate = AGGREGATE_MIN, .node = node});
		node = emit_comparable(translator, node, BPCHAROID, false);
	}
	state->key_samples = lappend_int(state->key_samples, sample);
	add_operator_term(translator, grouping, (QueryTerm){.node = node});
}

int
translate_key_value(Translator *translator, int position)
{
	Expr *key = list_nth(grouping_of(translator)->exprs, position);
	ValueType type = is_list(key) ? VALUE_STRING : emitted_type(translator, exprType((Node *) key));
	List *samples = operator_state(translator, translator->grouping)->key_samples;
	int sample = samples != NIL ? list_nth_int(samples, position) : NO_SAMPLE;

	if (sample != NO_SAMPLE)
		return emit_aggregate(translator, sample, PART_VALUE, type);
	return emit(translator, column_node(EXPR_COLUMN, translator->grouping, position, type));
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
translate_argument(Translator *translator, Aggref *aggref, const QueryTerm *accumulator)
{
	int filter = aggref->aggfilter ? translate_expr(translator, aggref->aggfilter) : NO_NODE;
	int value = filter != NO_NODE ? emit_int(translator, 1) : NO_NODE;

	if (collated_argument(aggref) != NULL)
		value = translate_collated_argument(translator, aggref);
	else if (aggref->args != NIL)
	{
		Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;
		bool is_extreme =
			accumulator->aggregate == AGGREGATE_MIN || accumulator->aggregate == AGGREGATE_MAX;

		value = (filter != NO_NODE ? translate_guarded : translate_expr)(translator, argument);
		if ((is_extreme && !(accumulator->flags & TERM_PADDED)) ||
			((accumulator->flags & TERM_DISTINCT) && has_loose_padding(argument)))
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

	int square = emit_arithmetic(translator, EXPR_MULTIPLY, value, value);

	/*
	 * A subquery that computes averages is better offloaded by itself than as part of a fallback.
	 */
	if (offload_find(translator->offload, translator->input, OPERATOR_SCAN) == NO_OPERATOR)
		check_digits(translator, square);
	return square;
}

static void
add_accumulators(Translator *translator, int grouping, Aggref *aggref)
{
	const GateAggregate *row =
		translator_failed(translator) ? NULL : gate_aggregate(aggref, &translator->refusal);

	if (row == NULL)
		return;

	OperatorState *state = operator_state(translator, grouping);
	Accumulators *at = palloc0(sizeof(Accumulators));
	bool distinct =
		aggref->aggdistinct != NIL && (row->kind == AGGREGATE_COUNT || row->kind == AGGREGATE_SUM);
	bool padded = aggref->aggtype == BPCHAROID && collated_argument(aggref) == NULL;
	QueryTerm wanted = {.aggregate = row->kind == AGGREGATE_COUNT_ROWS && aggref->aggfilter
										 ? AGGREGATE_COUNT
										 : row->kind,
						.flags = (distinct ? TERM_DISTINCT : 0) | (padded ? TERM_PADDED : 0),
						.float_limit = row->float_limit};

	wanted.node = translate_argument(translator, aggref, &wanted);
	at->main = add_accumulator(translator, grouping, wanted);
	if (row->finish != FINISH_NONE && row->finish != FINISH_FLOAT4 &&
		row->finish != FINISH_NUMERIC_SUM)
		at->count = add_accumulator(
			translator, grouping,
			(QueryTerm){.aggregate = AGGREGATE_COUNT, .flags = wanted.flags, .node = wanted.node});
	if (row->finish == FINISH_NUMERIC_VARIANCE)
	{
		wanted.node = emit_square(translator, aggref, wanted.node);
		at->squares = add_accumulator(translator, grouping, wanted);
	}
	state->aggregates = lappend(state->aggregates, at);
}

/* The key's text is never loosely padded, so the accumulators are the GroupCells after the key. */
static void
add_group_cells(Translator *translator, int grouping, Aggref *aggref)
{
	int value = translate_expr(translator, llast_node(TargetEntry, aggref->args)->expr);

	Assert(operator_state(translator, grouping)->accumulators == NIL);
	for (int cell = GROUP_CELL_KEY + 1; cell < N_GROUP_CELLS; cell++)
		add_accumulator(translator, grouping, group_cell_aggregate(cell, value));
}

int
emit_group_cell(Translator *translator, int cell)
{
	if (cell == GROUP_CELL_KEY || translator_failed(translator))
		return translate_key_value(translator, 0);

	const QueryTerm *term =
		list_nth(operator_state(translator, translator->grouping)->accumulators, cell - 1);

	return emit_aggregate(translator, cell - 1, PART_VALUE,
						  aggregate_type(term, emitted_node_type(translator, term->node)));
}

void
translate_grouping(Translator *translator, int position)
{
	const OffloadOperator *op = offload_operator(translator->offload, position);
	ListCell *cell;

	foreach (cell, op->exprs)
		add_key(translator, position, lfirst(cell));
	foreach (cell, op->aggregates)
		(op->assembled ? add_group_cells : add_accumulators)(translator, position, lfirst(cell));
}

const Accumulators *
accumulators_of(Translator *translator, Aggref *aggref)
{
	static const Accumulators any = {0};
	List *added = operator_state(translator, translator->grouping)->aggregates;

	if (added == NIL)
		return &any;
	return list_nth(added, position_in(grouping_of(translator)->aggregates, aggref));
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
	int input = translator->input;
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

	translator_read(translator, grouping_of(translator)->input);

	int node = translate_stand_in(translator, expr, collation);

	translator_read(translator, input);
	if (node == NO_NODE)
		return NO_NODE;
	return emit_aggregate(translator,
						  add_accumulator(translator, translator->grouping,
										  (QueryTerm){.aggregate = AGGREGATE_MIN, .node = node}),
						  PART_VALUE, emitted_node_type(translator, node));
}

int
translate_sort_key(Translator *translator, Expr *expr)
{
	Oid collation = exprCollation((Node *) expr);

	if (is_collated(expr, collation) && !is_scan_constant(expr))
		return (grouping_of(translator) ? translate_group_order
										: translate_stand_in)(translator, expr, collation);
	if (IsA(expr, Aggref) && !translator_failed(translator))
	{
		const GateAggregate *row = supported_aggregate(((Aggref *) expr)->aggfnoid);

		if (row != NULL && row->finish == FINISH_FLOAT_VARIANCE)
			return translate_float_variance(translator, (Aggref *) expr);
	}
	return emit_comparable(translator, translate_expr(translator, expr), exprType((Node *) expr),
						   true);
}
