/*
 * project.c
 *	  The project operator. It tries its terms on every row if they can fail, and keeps no value.
 *
 * So an output is checked even on rows that a later limit drops, as it is below PostgreSQL's Sort.
 * The trial also shows that the arena has room for the outputs of any part of the rows.
 */
#include "engine/expr/compile.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

Rows
run_project(const Job *job, const QueryOperator *op)
{
	Work *work = job->work;
	Rows rows = operator_input(job, op, 0);
	Projection *projection = &rows.projection;
	const int32_t *nodes = term_nodes(work, job->query, op);
	uint8_t *types = work_host(work, op->n_terms);
	bool can_fail;

	for (uint32_t t = 0; t < op->n_terms; t++)
		types[t] = node_type(job->query, nodes[t]);
	*projection =
		(Projection){.step = compile_list(&rows, nodes, op->n_terms, &can_fail), .types = types};
	if (job->arena.size > 0)
		work_download(work, &projection->arena_kept, job->arena.used, sizeof(uint64_t));
	if (can_fail)
	{
		RowList list = list_rows(&rows);

		projection->step.ids = list.ids;
		evaluate_rows(work, &projection->step, list.count);
		read_faults(&rows);
		rewind_arena(work, projection);
	}
	return rows;
}
