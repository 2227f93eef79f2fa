/*
 * operators.c
 *	  Translating an Offload's operators, and the Vars that name their columns.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "translate/emit.h"
#include "translate/groups.h"
#include "translate/operators.h"
#include "translate/protobuf/arrays.h"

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

	translator_read(translator, project->input);

	int node = translate_expr(translator, list_nth(project->exprs, var->varattno - 1));

	translator_read(translator, input);
	return node;
}

int
translate_column(Translator *translator, Var *var)
{
	if (var->varattno <= 0)
		return REFUSE(translator, "Name the columns that are needed, and no system column.",
					  "system columns and whole rows are not cached");

	const OffloadOperator *maker = offload_operator(translator->offload, column_maker(var));

	Assert(column_maker(var) <= translator->input);
	if (translator->grouping != NO_OPERATOR)
		return REFUSE(translator, "Add it to GROUP BY.", "column \"%s\" is not a grouping key",
					  column_name(translator, var));
	if (maker->kind == OPERATOR_SCAN)
		return translate_table_column(translator, var);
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

/* COALESCE(array, '{}') has the array's elements. */
static Expr *
without_empty_default(Expr *array)
{
	List *choices = IsA(array, CoalesceExpr) ? ((CoalesceExpr *) array)->args : NIL;
	const Const *last = list_length(choices) == 2 ? lsecond(choices) : NULL;

	if (last != NULL && IsA(last, Const) && !last->constisnull &&
		ARR_NDIM(DatumGetArrayTypeP(last->constvalue)) == 0)
		return linitial(choices);
	return array;
}

static int
translate_unnest(Translator *translator, Expr *expr)
{
	const FuncExpr *call = (FuncExpr *) expr;

	if (!IsA(call, FuncExpr) || call->funcid != F_UNNEST_ANYARRAY)
		return REFUSE(translator, "Move it to an outer query, above the grouping.",
					  "no set-returning function but unnest is supported");
	return translate_array_getter(translator, without_empty_default(linitial(call->args)),
								  "unnest");
}

/* A term for each of the operator's expressions. */
static void
translate_each(Translator *translator, int position, int (*translate)(Translator *, Expr *))
{
	const OffloadOperator *op = offload_operator(translator->offload, position);
	ListCell *cell;

	foreach (cell, op->exprs)
	{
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
		case OPERATOR_PROJECT:
			translate_each(translator, position, translate_expr);
			break;
		case OPERATOR_UNNEST:
			if (list_length(op->exprs) > UNNEST_MAX_LISTS)
				(void) REFUSE(translator,
							  "Unnest gpu.pb_bytes_array, and use getters on its elements.",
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
		case OPERATOR_SORT:
			translate_each(translator, position, translate_sort_key);
			break;
		default:
			break;
	}
	translator_read(translator, position);
	return !translator_failed(translator);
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
		uint64 number = op->kind == OPERATOR_SCAN		 ? (uint64) n_sources++
						: op->kind == OPERATOR_LIMIT	 ? limit
						: op->kind == OPERATOR_AGGREGATE ? (uint64) op->rows
														 : op->outer;

		query_add_operator(query, op->kind, op->input, number);
		foreach (term, state->terms)
		{
			if (op->kind == OPERATOR_AGGREGATE)
				query_add_key(query, ((QueryTerm *) lfirst(term))->node);
			else
				query_add_term(query, *(QueryTerm *) lfirst(term));
		}
		if (op->kind == OPERATOR_AGGREGATE)
			finish_aggregates(query, state);
	}
}
