/*
 * query_message.c
 *	  An Offload as the message that the engine takes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"

#include "cache/registry/columns.h"
#include "executor/query_message.h"
#include "functions/group_agg.h"
#include "translate/emit.h"
#include "translate/groups.h"
#include "translate/operators.h"

/* The outputs are the terms of the operator after the one that the translator reads. */
static void
add_cell(Translator *translator, int node)
{
	add_operator_term(translator, translator->input + 1, (QueryTerm){.node = node});
}

static void
add_part(Translator *translator, int accumulator, AggregatePart part, ValueType type)
{
	add_cell(translator, emit_aggregate(translator, accumulator, part, type));
}

static void
add_long_sum(Translator *translator, int accumulator)
{
	add_part(translator, accumulator, PART_SUM_REST, VALUE_NUMERIC);
	add_part(translator, accumulator, PART_SUM_CARRY, VALUE_INT);
}

/* Adds the cells of an aggregate that the node finishes. If it is not one, CELL_AS_IS. */
static CellForm
add_unfinished(Translator *translator, Aggref *aggref)
{
	const GateAggregate *aggregate = supported_aggregate(aggref->aggfnoid);
	const Accumulators *at = accumulators_of(translator, aggref);

	switch (aggregate->finish)
	{
		case FINISH_NUMERIC_SUM:
			add_part(translator, at->main, PART_SUM_HIGH, VALUE_INT);
			add_part(translator, at->main, PART_SUM_LOW, VALUE_INT);
			return CELL_NUMERIC_SUM;
		case FINISH_NUMERIC_AVG:
			add_long_sum(translator, at->main);
			add_part(translator, at->count, PART_VALUE, VALUE_INT);
			return CELL_NUMERIC_AVG;
		case FINISH_NUMERIC_VARIANCE:
			add_long_sum(translator, at->main);
			add_part(translator, at->count, PART_VALUE, VALUE_INT);
			add_long_sum(translator, at->squares);
			if (aggregate->root)
				return aggregate->sample ? CELL_STDDEV_SAMP : CELL_STDDEV_POP;
			return aggregate->sample ? CELL_VAR_SAMP : CELL_VAR_POP;
		default:
			if (aggregate->kind != AGGREGATE_SUM || aggref->aggtype != NUMERICOID)
				return CELL_AS_IS;
			add_long_sum(translator, at->main);
			return CELL_LONG_SUM;
	}
}

static CellForm
add_output(Translator *translator, Expr *expr)
{
	Oid type = exprType((Node *) expr);

	if (IsA(expr, Aggref) && !translator_failed(translator))
	{
		CellForm form = add_unfinished(translator, (Aggref *) expr);

		if (form != CELL_AS_IS)
			return form;
	}
	add_cell(translator, translate_expr(translator, expr));
	if (translator_failed(translator))
		return CELL_AS_IS;

	/* A reply's strings are aligned for any type. */
	if (cached_type(type)->conversion == CONVERT_VARLENA)
		return CELL_STRING;
	return value_is_datum(cached_type(type)) ? CELL_AS_IS : CELL_CONVERTED;
}

static void
add_outputs(Request *request, int position)
{
	Translator *translator = &request->translator;
	const OffloadOperator *op = offload_operator(translator->offload, position);
	ListCell *cell;

	Assert(op->input == position - 1);
	translator_read(translator, op->input);

	/* Without a sort, the client may read so few rows that a pass over a dictionary is wasted. */
	translator->entries.preferred &= offload_top(translator->offload, OPERATOR_SORT) != NULL;
	if (grouping_of(translator) != NULL && grouping_of(translator)->assembled)
	{
		for (int group_cell = 0; group_cell < N_GROUP_CELLS; group_cell++)
			add_cell(translator, emit_group_cell(translator, group_cell));
	}
	else
	{
		request->forms = palloc(list_length(op->exprs) * sizeof(CellForm));
		foreach (cell, op->exprs)
			request->forms[foreach_current_index(cell)] = add_output(translator, lfirst(cell));
	}
	request->n_cells = list_length(operator_state(translator, position)->terms);
}

bool
request_build(Request *request)
{
	Translator *translator = &request->translator;
	int root = offload_root(translator->offload);
	int outputs = offload_find(translator->offload, root, OPERATOR_PROJECT);

	for (int position = 0; position <= root && !translator_failed(translator); position++)
	{
		if (position == outputs)
			add_outputs(request, position);
		else
			translate_operator(translator, position);
	}
	if (translator_failed(translator))
		return false;
	finish_operators(translator, request->limit);
	return true;
}
