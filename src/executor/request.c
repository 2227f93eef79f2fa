/*
 * request.c
 *	  An Offload as the message that the engine takes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"

#include "cache/columns.h"
#include "executor/request.h"
#include "functions/group_agg.h"
#include "planner/arrays.h"
#include "planner/emit.h"
#include "planner/groups.h"

/* The message's arrays while they grow. */
typedef struct Parts
{
	Translator *translator;
	StringInfoData keys;
	StringInfoData sort_keys;
	StringInfoData outputs;
	StringInfoData expansions;
} Parts;

#define APPEND(array, item) appendBinaryStringInfo(array, (const char *) &(item), sizeof(item))
#define COUNT(array, type) ((uint32) ((array).len / sizeof(type)))

static void
add_node(StringInfo array, int32 node)
{
	APPEND(array, node);
}

static void
add_part(Parts *parts, int accumulator, AggregatePart part, ValueType type)
{
	add_node(&parts->outputs, emit_aggregate(parts->translator, accumulator, part, type));
}

static void
add_long_sum(Parts *parts, int accumulator)
{
	add_part(parts, accumulator, PART_SUM_REST, VALUE_NUMERIC);
	add_part(parts, accumulator, PART_SUM_CARRY, VALUE_INT);
}

/* The accumulators and outputs for gpu.group_agg, in the order of GroupCell. */
static void
add_group_cells(Parts *parts, Aggref *aggref)
{
	Translator *translator = parts->translator;
	Expr *key = linitial_node(TargetEntry, aggref->args)->expr;
	Expr *value = lsecond_node(TargetEntry, aggref->args)->expr;
	ValueType key_type = emitted_type(translator, exprType((Node *) key));
	ValueType type = emitted_type(translator, exprType((Node *) value));
	int argument = translate_expr(translator, value);

	add_node(&parts->outputs, emit_leaf(translator, EXPR_KEY, key_type, 0));
	for (int cell = GROUP_CELL_KEY + 1; cell < N_GROUP_CELLS; cell++)
		add_part(parts, emit_accumulator(translator, group_cell_aggregate(cell, argument)),
				 PART_VALUE, group_cell_type(cell, type));
}

/* Adds the cells of an aggregate that the node finishes. If it is not one, CELL_AS_IS. */
static CellForm
add_unfinished(Parts *parts, Aggref *aggref)
{
	Translator *translator = parts->translator;
	const GateAggregate *aggregate = supported_aggregate(aggref->aggfnoid);
	const Accumulators *at = accumulators_of(translator, aggref);

	switch (aggregate->finish)
	{
		case FINISH_NUMERIC_SUM:
			add_part(parts, at->main, PART_SUM_HIGH, VALUE_INT);
			add_part(parts, at->main, PART_SUM_LOW, VALUE_INT);
			return CELL_NUMERIC_SUM;
		case FINISH_NUMERIC_AVG:
			add_long_sum(parts, at->main);
			add_part(parts, at->count, PART_VALUE, VALUE_INT);
			return CELL_NUMERIC_AVG;
		case FINISH_NUMERIC_VARIANCE:
			add_long_sum(parts, at->main);
			add_part(parts, at->count, PART_VALUE, VALUE_INT);
			add_long_sum(parts, at->squares);
			if (aggregate->root)
				return aggregate->sample ? CELL_STDDEV_SAMP : CELL_STDDEV_POP;
			return aggregate->sample ? CELL_VAR_SAMP : CELL_VAR_POP;
		case FINISH_FLOAT_VARIANCE:
			if (!aggregate->root)
				return CELL_AS_IS;
			add_node(&parts->outputs, translate_float_variance(translator, aggref));
			return CELL_FLOAT_ROOT;
		default:
			if (aggregate->kind != AGGREGATE_SUM || aggref->aggtype != NUMERICOID)
				return CELL_AS_IS;
			add_long_sum(parts, at->main);
			return CELL_LONG_SUM;
	}
}

static CellForm
add_output(Parts *parts, Expr *expr)
{
	Translator *translator = parts->translator;
	Oid type = exprType((Node *) expr);

	if (IsA(expr, Aggref) && !translator_failed(translator))
	{
		CellForm form = add_unfinished(parts, (Aggref *) expr);

		if (form != CELL_AS_IS)
			return form;
	}
	add_node(&parts->outputs, translate_expr(translator, expr));
	if (translator_failed(translator))
		return CELL_AS_IS;
	if (is_list(expr))
		return CELL_LIST;
	if (type == INT8ARRAYOID)
		return CELL_KEY_WORDS;
	switch (cached_type(type)->conversion)
	{
		case CONVERT_FLOAT4:
			return CELL_FLOAT4;
		case CONVERT_NUMERIC:
			return CELL_NUMERIC;
		case CONVERT_UUID:
			return CELL_UUID;
		case CONVERT_VARLENA:
			return CELL_STRING;
		default:
			return CELL_AS_IS;
	}
}

/* Adds what is computed from the groups, or from the rows if there are no groups. */
static void
add_results(Request *request, Parts *parts, QueryHeader *header)
{
	const Offload *offload = request->offload;
	ListCell *cell;
	ListCell *flags;

	/* Without keys there is a group even if there are no rows. */
	if (offload->grouped && offload->keys == NIL)
		parts->translator->reach = REACH_ALWAYS;
	parts->translator->groups = offload->grouped ? offload : NULL;
	header->having = translate_conditions(parts->translator, NO_NODE, offload->having);
	forboth (cell, offload->sort_keys, flags, offload->sort_flags)
	{
		QuerySortKey key = {.node = translate_sort_key(parts->translator, lfirst(cell)),
							.descending = (lfirst_int(flags) & SORT_DESCENDING) != 0,
							.nulls_first = (lfirst_int(flags) & SORT_NULLS_FIRST) != 0};

		APPEND(&parts->sort_keys, key);
	}
	request->forms = palloc(list_length(offload->outputs) * sizeof(CellForm));
	foreach (cell, offload->outputs)
		request->forms[foreach_current_index(cell)] = add_output(parts, lfirst(cell));
}

static void
append_padded(StringInfo message, const StringInfoData *array)
{
	appendBinaryStringInfo(message, array->data, array->len);
	while (message->len % sizeof(uint64) != 0)
		appendStringInfoChar(message, '\0');
}

static void
write_message(Request *request, const Parts *parts, QueryHeader *header)
{
	const Translator *translator = parts->translator;
	StringInfo message = &request->message;

	header->n_nodes = translator_node_count(translator);
	header->n_keys = COUNT(parts->keys, int32);
	header->n_aggregates = COUNT(translator->accumulators, QueryAggregate);
	header->n_sort_keys = COUNT(parts->sort_keys, QuerySortKey);
	header->n_outputs = COUNT(parts->outputs, int32);
	header->n_expansions = COUNT(parts->expansions, QueryExpansion);
	header->constant_bytes = translator->constants.len;

	initStringInfo(message);
	APPEND(message, *header);
	append_padded(message, &translator->nodes);
	append_padded(message, &parts->keys);
	append_padded(message, &translator->accumulators);
	append_padded(message, &parts->sort_keys);
	append_padded(message, &parts->outputs);
	append_padded(message, &parts->expansions);
	append_padded(message, &translator->constants);
}

bool
request_build(Request *request)
{
	const Offload *offload = request->offload;
	Translator *translator = &request->translator;
	Parts parts = {.translator = translator};
	QueryHeader header = {.limit = request->limit,
						  .expected_groups = offload->expected_groups,
						  .having = NO_NODE,
						  .grouped = offload->grouped,
						  .timed = request->timed};
	ListCell *cell;

	initStringInfo(&parts.keys);
	initStringInfo(&parts.sort_keys);
	initStringInfo(&parts.outputs);
	initStringInfo(&parts.expansions);

	header.filter = translate_rows(translator, offload, &parts.expansions);
	foreach (cell, offload->keys)
		add_node(&parts.keys, translate_key(translator, lfirst(cell)));
	if (offload->assembled)
		add_group_cells(&parts, linitial(offload->aggregates));
	else
	{
		foreach (cell, offload->aggregates)
			add_accumulators(translator, lfirst(cell));
		add_results(request, &parts, &header);
	}
	if (translator_failed(translator))
		return false;

	number_elements(translator);
	write_message(request, &parts, &header);
	request->n_cells = (int) header.n_outputs;
	request->n_attnums = list_length(translator->columns);
	request->attnums = palloc(request->n_attnums * sizeof(AttrNumber));
	foreach (cell, translator->columns)
		request->attnums[foreach_current_index(cell)] = (AttrNumber) lfirst_int(cell);
	return true;
}
