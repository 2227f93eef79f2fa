/*
 * loop.c
 *	  Choosing the loop that takes a pass's rows into their groups, and running it.
 */
#include "engine/operators/compiled/loops.h"
#include "engine/operators/group/groups.h"
#include "engine/operators/select.h"

/* The fastest loop for keys that are digits. It gives keys and measures their strip programs. */
static GroupLoop
choose_loop(const Rows *rows, const QueryOperator *op, GroupKey *keys, uint32_t n_keys,
			MeasurePlan *plan)
{
	const Query *query = rows->query;
	bool all_columns = true;
	bool compiled = true;

	for (uint32_t m = 0; m < plan->n_measures; m++)
		all_columns &= plan->measures[m].column != NO_COLUMN;
	for (uint32_t k = 0; k < n_keys; k++)
		all_columns &= keys[k].column != NO_COLUMN;
	if (all_columns)
		return LOOP_COLUMNS;

	for (uint32_t k = 0; k < n_keys && compiled; k++)
		compiled = (keys[k].strip_code =
						compile_for_strips(rows, operator_terms(query, op)[k].node)) != NULL;
	for (uint32_t m = 0; m < plan->n_measures && compiled; m++)
		compiled =
			plan->measures[m].type != VALUE_STRING &&
			(plan->measures[m].strip_code = compile_for_strips(rows, plan->nodes[m])) != NULL;
	return compiled ? LOOP_STRIPS : LOOP_ROWS;
}

void
set_loop(const Rows *rows, const QueryOperator *op, Groups *groups, MeasurePlan *plan)
{
	Grouping *grouping = &groups->step.grouping;

	grouping->loop =
		groups->has_digits && grouping->hashed.states == NULL
			? choose_loop(rows, op, groups->keys, grouping->slots_are_ids ? 0 : op->n_keys, plan)
			: LOOP_ROWS;
}

uint64_t
find_read_columns(const Rows *rows, const QueryOperator *op)
{
	const Query *query = rows->query;
	bool *terms = work_host(rows->work, query->n_nodes);
	uint64_t columns = 0;

	for (uint32_t t = 0; t < op->n_terms; t++)
		mark_term(terms, &operator_terms(query, op)[t]);

	const bool *read = with_operands(rows->work, query, terms);

	for (uint32_t n = 0; n < query->n_nodes; n++)
		if (read[n] && is_column(&query->nodes[n]) && rows->nodes[n].in_strips &&
			query->nodes[n].number < 64)
			columns |= (uint64_t) 1 << query->nodes[n].number;
	return columns;
}

void
find_if_narrow(const Rows *rows, const MeasurePlan *plan, Grouping *grouping)
{
	grouping->n_float_sums = 0;
	grouping->first_int_sum = NO_WORD;
	grouping->narrow = plan->narrow && grouping->loop != LOOP_ROWS;
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		const Measure *measure = &plan->measures[m];
		Range range = rows->nodes[plan->nodes[m]].bounds.range;

		grouping->n_float_sums += measure_has(measure, WORD_SUM_FLOAT);
		if (!measure_has(measure, WORD_SUM))
			continue;
		grouping->narrow &= terms_are_narrow(range);
		if (grouping->first_int_sum == NO_WORD)
			grouping->first_int_sum = measure->words[WORD_SUM];
	}
}

void
upload_row_programs(const Rows *rows, const QueryOperator *op, GroupKey *keys, MeasurePlan *plan,
					Grouping *grouping)
{
	const Query *query = rows->query;
	bool heavy = rows->input.filter != NULL && !rows->input.light_filter;
	bool bare = !heavy;

	for (uint32_t k = 0; k < op->n_keys; k++)
	{
		int32_t key = operator_terms(query, op)[k].node;
		Program program = rows->nodes[key].dictionary.offsets != NULL ? compile_codes(rows, key)
																	  : compile(rows, key);

		keys[k].code = program_upload(rows->work, program);
		heavy |= program.heavy;
		bare &= program.bare;
	}
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		plan->measures[m].code = program_upload(rows->work, plan->programs[m]);
		heavy |= plan->programs[m].heavy;
		bare &= plan->programs[m].bare &&
				(plan->measures[m].type == VALUE_INT || plan->measures[m].type == VALUE_FLOAT);
	}
	grouping->light = !heavy;
	grouping->bare = bare && heavy;
}

void
find_kept(const Rows *rows, Grouping *grouping)
{
	if ((grouping->loop != LOOP_ROWS || grouping->bare) && rows->input.filter != NULL &&
		grouping->kept == NULL)
		grouping->kept = filter_rows(rows);
}

void
run_loop(const Rows *rows, const MeasurePlan *plan, Grouping *grouping)
{
	if (rows->input.filters_rows || plan->has_deviations)
		find_kept(rows, grouping);
	if (rows->input.source.n_tiles == 0 || !work_is_ready(rows->work) ||
		run_compiled_grouping(rows, plan, grouping))
		return;
	find_kept(rows, grouping);
	if (work_is_ready(rows->work))
		backend.group(rows->work, grouping);
}
