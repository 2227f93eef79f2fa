/*
 * limit.c
 *	  The limit operator.
 */
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

Rows
run_limit(const Job *job, const QueryOperator *op)
{
	Rows rows = operator_input(job, op, 0);

	list_rows(&rows);
	rows.list.count = CORE_MIN(rows.list.count, op->number);
	rows.is_ordered = true;
	if (op->offset > 0)
		rows.list = rows_after(job->work, rows.list, CORE_MIN(op->offset, rows.list.count));
	return rows;
}
