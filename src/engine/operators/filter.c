/*
 * filter.c
 *	  The filter operator. It runs no kernel: its condition stays pending on the rows.
 */
#include "engine/expr/compile.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

/* Returns a new node that tests the condition only on rows that pass the pending one. */
static int32_t
after_pending(Rows *rows, int32_t condition)
{
	Query *query = query_copy(rows->work, rows->query, 2);
	int32_t rejected = (int32_t) query->n_nodes++;

	query->nodes[rejected] =
		(ExprNode){.op = EXPR_CONST, .type = VALUE_INT, .args = {NO_NODE, NO_NODE, NO_NODE}};
	query->nodes[query->n_nodes++] =
		(ExprNode){.op = EXPR_IF, .type = VALUE_INT, .args = {rows->filter, condition, rejected}};
	rows->query = query;
	rows->nodes = infer_facts(rows);
	return rejected + 1;
}

void
rows_add_filter(Rows *rows, int32_t condition)
{
	rows->filter = rows->filter == NO_NODE ? condition : after_pending(rows, condition);
	rows->is_listed = false;
	rows->shown = NULL;

	Program program = compile(rows, rows->filter);

	rows->input.strip_filter = compile_for_strips(rows, rows->filter);
	rows->input.filter = program_upload(rows->work, program);
	rows->input.light_filter = !program.heavy;
	rows->filter_can_fail = program.can_fail;
}

Rows
run_filter(const Job *job, const QueryOperator *op)
{
	Rows rows = operator_input(job, op, 0);

	rows_add_filter(&rows, operator_terms(job->query, op)[0].node);
	return rows;
}
