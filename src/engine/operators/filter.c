/*
 * filter.c
 *	  The filter operator. Its condition stays pending on the rows, for the loop that next reads
 *	  them.
 *
 * If only a part of it needs the evaluator of rows, the rest is tested at once, and spares that
 * evaluator the rows that it rejects.
 */
#include "engine/expr/by_entries.h"
#include "engine/expr/compile.h"
#include "engine/expr/conjuncts.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

/* Makes the pending filter test each of these on the rows that have passed so far. */
static void
chain_conditions(Rows *rows, Conjuncts added)
{
	uint32_t next = 0;

	if (rows->filter == NO_NODE)
		rows->filter = added.nodes[next++];
	if (next == added.count)
		return;

	Query *query = query_copy(rows->work, rows->query, added.count + 1);
	int32_t rejected = query_add(query, leaf_node(EXPR_CONST, VALUE_INT));

	while (next < added.count)
		rows->filter =
			query_add(query, if_node(VALUE_INT, rows->filter, added.nodes[next++], rejected));
	rows->query = query;
	rows->nodes = infer_facts(rows);
}

/* False if the pending filter cannot be said for strips. */
static bool
compile_strip_filter(Rows *rows)
{
	Conjuncts rest = conjuncts_of(rows, rows->filter);
	StripFilter *host = &rows->host_filter;

	host->tests = take_range_tests(rows, &rest, &host->n_tests);
	host->program = rest.count > 0 ? strip_program(rows, rest.nodes, rest.count) : NULL;
	rows->input.strip_filter =
		(StripFilter){.tests = host->n_tests > 0 ? work_upload(rows->work, host->tests,
															   host->n_tests * sizeof(RangeTest))
												 : NULL,
					  .n_tests = host->n_tests,
					  .program = strip_program_upload(rows->work, host->program)};
	return rest.count == 0 || host->program != NULL;
}

static void
add_conditions(Rows *rows, Conjuncts added)
{
	if (added.count == 0)
		return;
	chain_conditions(rows, added);
	rows->is_listed = false;
	rows->shown = NULL;

	Program program = compile(rows, rows->filter);

	rows->input.filters_rows = !rows->nodes[rows->filter].in_strips || !compile_strip_filter(rows);
	rows->input.filter = program_upload(rows->work, program);
	rows->input.light_filter = !program.heavy;
	rows->filter_can_fail = program.can_fail && rows->input.filters_rows;
}

void
rows_add_filter(Rows *rows, int32_t condition)
{
	add_conditions(rows, (Conjuncts){&condition, 1});
}

static void
test_quick_conditions(Rows *rows, Conjuncts *left)
{
	Conjuncts quick = take_quick_conjuncts(rows, left);

	add_conditions(rows, quick);
	if (quick.count > 0 && left->count > 0)
		rows_settle(rows);
}

Rows
run_filter(const Job *job, const QueryOperator *op)
{
	Rows rows = operator_input(job, op, 0);
	int32_t condition = operator_terms(job->query, op)[0].node;

	if (rows.nodes[condition].in_strips)
	{
		rows_add_filter(&rows, condition);
		return rows;
	}

	Conjuncts left = conjuncts_of(&rows, condition);

	test_quick_conditions(&rows, &left);
	if (evaluate_by_entries(&rows, left.nodes, left.count))
		test_quick_conditions(&rows, &left);
	add_conditions(&rows, left);
	return rows;
}
