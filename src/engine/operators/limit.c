/*
 * limit.c
 *	  The limit operator. An OFFSET is PostgreSQL's to skip, and counts toward the limit.
 */
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

Rows
run_limit(const Job *job, const QueryOperator *op)
{
	Rows rows = operator_input(job, op, 0);

	list_rows(&rows);
	rows.list.count = CORE_MIN(rows.list.count, op->number);
	return rows;
}
