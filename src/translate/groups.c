/*
 * groups.c
 *	  Translating keys and aggregates: first as they read rows, then as they are read from groups.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "functions/group_agg.h"
#include "translate/arrays.h"
#include "translate/comparisons.h"
#include "translate/datetime/intervals.h"
#include "translate/emit.h"
#include "translate/groups.h"
#include "translate/operators.h"

#define NO_SAMPLE (-1)

/* Values of a char(n) all have n characters. Without the n, equal ones may differ in padding. */
static bool
has_loose_padding(Expr *expr)
{
	int32 typmod = exprTypmod((Node *) expr);

	return getBaseTypeAndTypmod(exprType((Node *) expr), &typmod) == BPCHAROID && typmod < 0;
}

static bool
is_interval(const void *expr)
{
	return base_type(exprType(expr)) == INTERVALOID;
}

/* For grouping. A char(n) needs no trimming there. */
static int
emit_groupable(Translator *translator, int node, Expr *expr)
{
	if (has_loose_padding(expr) || is_interval(expr) || type_is_list(exprType((Node *) expr)))
		return emit_comparable(translator, node, exprType((Node *) expr), false);
	return node;
}

int
add_accumulator(Translator *translator, int grouping, QueryTerm wanted)
{
	OperatorState *state = operator_state(translator, grouping);
	ListCell *cell;

	foreach (cell, state->accumulators)
	{
		QueryTerm *added = lfirst(cell);

		if (added->aggregate == wanted.aggregate && added->node == wanted.node &&
			added->flags == wanted.flags && added->fraction == wanted.fraction &&
			memcmp(&added->frame, &wanted.frame, sizeof(Frame)) == 0)
		{
			added->float_limit = Min(added->float_limit, wanted.float_limit);
			return foreach_current_index(cell);
		}
	}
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
	if (list_length(grouping_of(translator)->exprs) + list_length(state->results) > QUERY_MAX_TERMS)
		return REFUSE(translator, "Split the query.", "the query has too many aggregates");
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

/* A key whose equal values may differ in their bytes prints as the least of its group's values. */
static void
add_key(Translator *translator, int grouping, Expr *key)
{
	OperatorState *state = operator_state(translator, grouping);
	int node = translate_expr(translator, key);
	int sample = NO_SAMPLE;

	if (has_loose_padding(key) || is_interval(key))
		sample = add_accumulator(translator, grouping,
								 (QueryTerm){.aggregate = AGGREGATE_MIN, .node = node});
	state->key_samples = lappend_int(state->key_samples, sample);
	add_operator_term(translator, grouping,
					  (QueryTerm){.node = emit_groupable(translator, node, key)});
}

int
translate_key_value(Translator *translator, int position)
{
	Expr *key = list_nth(grouping_of(translator)->exprs, position);
	ValueType type = emitted_type(translator, exprType((Node *) key));
	List *samples = operator_state(translator, translator->grouping)->key_samples;
	int sample = samples != NIL ? list_nth_int(samples, position) : NO_SAMPLE;

	if (sample != NO_SAMPLE)
		return emit_aggregate(translator, sample, PART_VALUE, type);
	return emit(translator, column_node(EXPR_COLUMN, translator->grouping, position, type));
}

static bool
is_extreme(AggregateKind kind)
{
	return kind == AGGREGATE_MIN || kind == AGGREGATE_MAX;
}

Expr *
collated_argument(Aggref *aggref)
{
	const GateAggregate *row = supported_aggregate(aggref->aggfnoid);

	if (!type_is_collatable(aggref->aggtype) || row == NULL || !is_extreme(row->kind))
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

/* The argument as the accumulator must see it, FILTER included: NO_NODE for a bare count(*). */
static int
translate_argument(Translator *translator, Aggref *aggref, int filter, const QueryTerm *accumulator)
{
	int value = filter != NO_NODE ? emit_int(translator, 1) : NO_NODE;

	if (collated_argument(aggref) != NULL)
		value = translate_collated_argument(translator, aggref);
	else if (aggref->args != NIL)
	{
		Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;
		bool orders = is_extreme(accumulator->aggregate);
		bool is_guarded = filter != NO_NODE || accumulator->aggregate == AGGREGATE_FIRST ||
						  accumulator->aggregate == AGGREGATE_LAST;

		value = (is_guarded ? translate_guarded : translate_expr)(translator, argument);
		if (orders && is_interval(argument))
			value = emit_ordered_interval(translator, value);
		else if (orders && !(accumulator->flags & TERM_PADDED))
			value = emit_comparable(translator, value, exprType((Node *) argument), true);
		else if ((accumulator->flags & TERM_DISTINCT) || accumulator->aggregate == AGGREGATE_CONCAT)
			value = emit_groupable(translator, value, argument);
	}
	if (filter == NO_NODE)
		return value;
	return emit_if(translator, filter, value,
				   emit_null(translator, emitted_node_type(translator, value)));
}

/* A NULL delimiter is an empty one. */
static int
translate_delimiter(Translator *translator, Aggref *aggref)
{
	Expr *delimiter = lsecond_node(TargetEntry, aggref->args)->expr;

	if (!is_scan_constant(delimiter))
		return REFUSE(translator, "Use a constant.", "the delimiter of string_agg varies");
	return emit_binary(translator, EXPR_COALESCE, VALUE_STRING, 0,
					   translate_guarded(translator, delimiter), emit_string(translator, "", 0));
}

/* The square of an integer fits a bigint; that of a bigint is a numeric. */
static int
emit_square(Translator *translator, Aggref *aggref, int value)
{
	if (base_type(linitial_oid(aggref->aggargtypes)) == INT8OID)
		value = emit_cast(translator, VALUE_NUMERIC, value);

	int square = emit_arithmetic(translator, EXPR_MULTIPLY, value, value);

	check_digits(translator, square);
	return square;
}

static Datum
given_constant(const Aggref *aggref, int position)
{
	return castNode(Const, list_nth_node(TargetEntry, aggref->args, position)->expr)->constvalue;
}

static void
describe_percentile(Translator *translator, const Aggref *aggref, QueryTerm *term)
{
	term->partner = translate_sort_key(translator, linitial_node(TargetEntry, aggref->args)->expr);
	term->fraction = DatumGetFloat8(given_constant(aggref, 1));
	term->flags = DatumGetBool(given_constant(aggref, 2)) ? TERM_DESCENDING : 0;
}

static void
add_own_accumulators(Translator *translator, int position, Aggref *aggref, int filter, Frame frame,
					 Accumulators *at)
{
	const GateAggregate *row = supported_aggregate(aggref->aggfnoid);
	bool distinct = aggref->aggdistinct != NIL && !is_extreme(row->kind);
	bool padded = base_type(aggref->aggtype) == BPCHAROID && is_extreme(row->kind) &&
				  collated_argument(aggref) == NULL;
	QueryTerm wanted = {.aggregate = row->kind == AGGREGATE_COUNT_ROWS && filter != NO_NODE
										 ? AGGREGATE_COUNT
										 : row->kind,
						.flags = (distinct ? TERM_DISTINCT : 0) | (padded ? TERM_PADDED : 0),
						.float_limit = row->float_limit,
						.frame = frame};

	wanted.node = translate_argument(translator, aggref, filter, &wanted);
	if (aggregate_is_percentile(row->kind))
		describe_percentile(translator, aggref, &wanted);
	if (row->finish == FINISH_STRINGS)
	{
		at->delimiter = translate_delimiter(translator, aggref);
		wanted.node =
			emit_binary(translator, EXPR_CONCAT, VALUE_STRING, 0, at->delimiter, wanted.node);
		if (filter != NO_NODE &&
			expression_may_fail((Node *) lsecond_node(TargetEntry, aggref->args)->expr))
			wanted.node =
				emit_if(translator, filter, wanted.node, emit_null(translator, VALUE_STRING));
	}
	at->main = add_accumulator(translator, position, wanted);
	if (row->finish != FINISH_NONE && row->finish != FINISH_FLOAT4 &&
		row->finish != FINISH_NUMERIC_SUM)
		at->count = add_accumulator(translator, position,
									(QueryTerm){.aggregate = AGGREGATE_COUNT,
												.flags = wanted.flags,
												.node = wanted.node,
												.frame = frame});
	if (row->finish == FINISH_NUMERIC_VARIANCE)
	{
		wanted.node = emit_square(translator, aggref, wanted.node);
		at->squares = add_accumulator(translator, position, wanted);
	}
}

static void
add_interval_accumulators(Translator *translator, int position, Aggref *aggref, int filter,
						  Frame frame, Accumulators *at)
{
	Expr *argument = linitial_node(TargetEntry, aggref->args)->expr;
	int interval = (filter != NO_NODE ? translate_guarded : translate_expr)(translator, argument);
	QueryTerm term = {.aggregate = AGGREGATE_SUM, .frame = frame};

	for (IntervalField field = 0; field < N_INTERVAL_FIELDS; field++)
	{
		term.node = emit_field_to_sum(translator, interval, field);
		if (filter != NO_NODE)
			term.node = emit_if(translator, filter, term.node, emit_null(translator, VALUE_INT));
		at->fields[field] = add_accumulator(translator, position, term);
	}

	/* The last field is NULL just when the interval is. */
	term.aggregate = AGGREGATE_COUNT;
	at->count = add_accumulator(translator, position, term);
}

static void
add_accumulators(Translator *translator, int position, Aggref *aggref, Frame frame)
{
	bool in_window = offload_operator(translator->offload, position)->kind == OPERATOR_WINDOW;

	if (translator_failed(translator))
		return;

	const GateAggregate *row = gate_aggregate(aggref, in_window, &translator->refusal);

	refusal_blame(&translator->refusal, aggref);
	if (row == NULL)
		return;

	OperatorState *state = operator_state(translator, position);
	Accumulators *at = palloc0(sizeof(Accumulators));
	int filter = aggref->aggfilter ? translate_expr(translator, aggref->aggfilter) : NO_NODE;

	if (row->kind == AGGREGATE_CO_DEVIATIONS)
		add_pair_accumulators(translator, position, aggref, filter, at);
	else if (row->finish == FINISH_INTERVAL_SUM || row->finish == FINISH_INTERVAL_AVG)
		add_interval_accumulators(translator, position, aggref, filter, frame, at);
	else
		add_own_accumulators(translator, position, aggref, filter, frame, at);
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
	{
		if (op->assembled)
			add_group_cells(translator, position, lfirst(cell));
		else
			add_accumulators(translator, position, lfirst(cell), (Frame){0});
	}
}

void
translate_window(Translator *translator, int position)
{
	const OffloadOperator *op = offload_operator(translator->offload, position);
	ListCell *cell;

	foreach (cell, op->exprs)
	{
		Expr *key = lfirst(cell);
		int node = foreach_current_index(cell) < op->n_partition_keys
					   ? emit_comparable(translator, translate_expr(translator, key),
										 exprType((Node *) key), false)
					   : translate_sort_key(translator, key);

		add_operator_term(
			translator, position,
			(QueryTerm){.node = node,
						.flags = list_nth_int(op->sort_flags, foreach_current_index(cell))});
	}
	foreach (cell, op->aggregates)
		add_accumulators(translator, position, lfirst(cell),
						 window_frame(op, foreach_current_index(cell)));
}

static const Accumulators *
accumulators_at(Translator *translator, int index)
{
	static const Accumulators any = {.delimiter = NO_NODE};
	List *added = operator_state(translator, translator->grouping)->aggregates;

	return index >= 0 && index < list_length(added) ? list_nth(added, index) : &any;
}

const Accumulators *
accumulators_of(Translator *translator, Aggref *aggref)
{
	List *all = grouping_of(translator)->aggregates;

	/* They are usually in the order in which the planner numbered them. */
	if (aggref->aggno >= 0 && aggref->aggno < list_length(all) &&
		equal(list_nth(all, aggref->aggno), aggref))
		return accumulators_at(translator, aggref->aggno);
	return accumulators_at(translator, position_in(all, aggref));
}

int
translate_window_column(Translator *translator, const Var *column)
{
	int grouping = translator->grouping;

	translator->grouping = column_maker(column);

	int node = translate_aggregate(
		translator, list_nth(grouping_of(translator)->aggregates, column->varattno - 1),
		accumulators_at(translator, column->varattno - 1));

	translator->grouping = grouping;
	return node;
}

static bool
reads_later_column(Node *node, const Translator *translator)
{
	if (node != NULL && IsA(node, Var))
		return column_maker((Var *) node) > translator->grouping;
	return expression_tree_walker(node, reads_later_column, (void *) translator);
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
		return emit_aggregate(
			translator, accumulators_of(translator, (Aggref *) inner)->main, PART_VALUE,
			stand_in_type(translator, collated_argument((Aggref *) inner), collation));
	if (contain_agg_clause((Node *) expr) || reads_later_column((Node *) expr, translator) ||
		has_constant_that_may_fail((Node *) expr, NULL))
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
	return emit_comparable(translator, translate_expr(translator, expr), exprType((Node *) expr),
						   true);
}
