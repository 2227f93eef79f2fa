/*
 * operators.c
 *	  Translating an Offload's operators, and the Vars that name their columns.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "translate/arrays.h"
#include "translate/emit.h"
#include "translate/groups.h"
#include "translate/operators.h"

void
add_operator_term(Translator *translator, int position, QueryTerm term)
{
	OperatorState *state = operator_state(translator, position);

	state->terms = lappend(state->terms, memcpy(palloc(sizeof(term)), &term, sizeof(term)));
}

static int
translate_table_column(Translator *translator, Var *var)
{
	const OffloadScan *scan = scan_of(translator, var);
	ValueType unused;

	if (scan->estimate == NULL || bms_is_member(var->varattno, scan->estimate->columns))
		return emit_table_column(translator, column_maker(var), var->varattno,
								 emitted_type(translator, var->vartype));
	if (cache_value_type(var->vartype, &unused))
		return REFUSE(translator, "Call gpu.cache() with this column among the others.",
					  "column \"%s\" is not cached", column_name(translator, var));
	return REFUSE(translator, "Leave the column out of the query.",
				  "column \"%s\" has type %s, which cannot be cached", column_name(translator, var),
				  format_type_be(var->vartype));
}

/* A project stores nothing, so its column is its expression over again. */
static int
translate_projected(Translator *translator, const OffloadOperator *project, const Var *var)
{
	int input = translator->input;
	OperatorSet makers = translator->makers;

	translator_read(translator, project->input);

	int node = translate_expr(translator, list_nth(project->exprs, var->varattno - 1));

	translator_read(translator, input);
	translator->makers = makers;
	return node;
}

static int
refuse_unavailable(Translator *translator)
{
	return REFUSE(translator, "Move the condition to the subquery's own WHERE, or join instead.",
				  "a value of an outer query is read where the engine does not have it");
}

int
translate_column(Translator *translator, Var *var)
{
	if (var->varattno == UNAVAILABLE_ATTNO)
		return refuse_unavailable(translator);
	if (var->varattno <= 0)
		return REFUSE(translator, "Name the columns that are needed, and no system column.",
					  "system columns and whole rows are not cached");

	const OffloadOperator *maker = offload_operator(translator->offload, column_maker(var));
	bool is_present = (translator->makers >> column_maker(var) & 1) != 0;

	if (!is_present && translator->grouping != NO_OPERATOR)
		return REFUSE(translator, "Add it to GROUP BY.", "column \"%s\" is not a grouping key",
					  column_name(translator, var));
	if (!is_present)
		return refuse_unavailable(translator);
	if (maker->kind == OPERATOR_SCAN)
		return translate_table_column(translator, var);
	if (maker->kind == OPERATOR_WINDOW)
		return translate_window_column(translator, var);
	if (maker->kind == OPERATOR_PROJECT)
		return translate_projected(translator, maker, var);
	return emit(translator, column_node(EXPR_COLUMN, column_maker(var), var->varattno - 1,
										emitted_type(translator, var->vartype)));
}

/* Unlike AND, this stops at a NULL too. */
static int
translate_conditions(Translator *translator, List *conditions)
{
	int chain = NO_NODE;
	ListCell *cell;

	foreach (cell, conditions)
	{
		int next = translate_expr(translator, lfirst(cell));

		chain = chain == NO_NODE ? next : emit_if(translator, chain, next, emit_int(translator, 0));
		translator->reach = REACH_KEPT_ROWS;
	}
	return chain;
}

/* A term for each of the operator's expressions. */
static void
translate_each(Translator *translator, int position, int (*translate)(Translator *, Expr *))
{
	const OffloadOperator *op = offload_operator(translator->offload, position);
	ListCell *cell;

	foreach (cell, op->exprs)
	{
		if (op->kind == OPERATOR_APPEND && op->second != NO_OPERATOR &&
			foreach_current_index(cell) == list_length(op->exprs) / 2)
			translator_read(translator, op->second);

		QueryTerm term = {.node = translate(translator, lfirst(cell))};

		if (op->sort_flags != NIL)
			term.flags = list_nth_int(op->sort_flags, foreach_current_index(cell));
		add_operator_term(translator, position, term);
	}
}

bool
translate_operator(Translator *translator, int position)
{
	const OffloadOperator *op = offload_operator(translator->offload, position);

	translator_read(translator, op->input);
	switch (op->kind)
	{
		case OPERATOR_SCAN:
			translator->reach = REACH_ANY_ROW;
			break;
		case OPERATOR_FILTER:
			if (op->once)
				translator->reach = REACH_ALWAYS;
			add_operator_term(translator, position,
							  (QueryTerm){.node = translate_conditions(translator, op->exprs)});
			break;
		case OPERATOR_JOIN:
			translator->makers |= offload_makers(translator->offload, op->second);
			translate_each(translator, position, translate_expr);
			break;
		case OPERATOR_PROJECT:
		case OPERATOR_COMPUTE:
		case OPERATOR_APPEND:
			translate_each(translator, position, translate_expr);
			break;
		case OPERATOR_UNNEST:
			if (list_length(op->exprs) > UNNEST_MAX_LISTS)
				(void) REFUSE(translator, "Unnest fewer arrays at once.",
							  "an unnest has more than %d arrays", UNNEST_MAX_LISTS);
			translate_each(translator, position, translate_unnest);
			translator->reach = REACH_KEPT_ROWS;
			break;
		case OPERATOR_AGGREGATE:
			translate_grouping(translator, position);

			/* Without keys there is a group even if there are no rows. */
			if (op->exprs == NIL)
				translator->reach = REACH_ALWAYS;
			break;
		case OPERATOR_WINDOW:
			translate_window(translator, position);
			break;
		case OPERATOR_SORT:
			translate_each(translator, position, translate_sort_key);
			break;
		default:
			translator->reach = REACH_KEPT_ROWS;
			break;
	}
	translator_read(translator, position);
	return !translator_failed(translator);
}

/* A subquery's count and offset are constants that are not negative. */
static void
set_subquery_limit(QueryOperator *written, const OffloadOperator *op)
{
	const Const *count = linitial(op->exprs);
	const Const *offset = lsecond(op->exprs);

	if (offset != NULL && !offset->constisnull)
		written->offset = DatumGetInt64(offset->constvalue);
	written->number = count != NULL && !count->constisnull
						  ? written->offset + DatumGetInt64(count->constvalue)
						  : NO_LIMIT;
}

static uint64
operator_number(const OffloadOperator *op, int n_sources, uint64 limit)
{
	switch (op->kind)
	{
		case OPERATOR_SCAN:
			return n_sources;
		case OPERATOR_LIMIT:
			return limit;
		case OPERATOR_AGGREGATE:
			return (uint64) op->rows;
		case OPERATOR_JOIN:
			return op->join;
		case OPERATOR_WINDOW:
			return op->n_partition_keys;
		default:
			return op->outer;
	}
}

void
finish_operators(Translator *translator, uint64 limit)
{
	QueryBuilder *query = &translator->query;
	int n_sources = 0;
	ListCell *cell;
	ListCell *term;

	foreach (cell, translator->offload->operators)
	{
		const OffloadOperator *op = lfirst(cell);
		const OperatorState *state = operator_state(translator, foreach_current_index(cell));

		query_add_operator(query, op->kind, op->input, operator_number(op, n_sources, limit));
		query_latest_operator(query)->inputs[1] = op->second;
		n_sources += op->kind == OPERATOR_SCAN;
		if (op->kind == OPERATOR_LIMIT && op != llast(translator->offload->operators))
			set_subquery_limit(query_latest_operator(query), op);
		if (op->kind == OPERATOR_WINDOW)
			query_latest_operator(query)->offset = op->last_rank;
		foreach (term, state->terms)
			query_add_term(query, *(QueryTerm *) lfirst(term));
		if (op->kind == OPERATOR_AGGREGATE || op->kind == OPERATOR_WINDOW)
		{
			query_latest_operator(query)->n_keys = list_length(state->terms);
			finish_aggregates(query, state);
		}
	}
}
