/*
 * operators.h
 *	  The routine of each kind of operator, which is in the file of that name.
 *
 * The query's check guarantees that an operator's terms read only columns that its input has.
 */
#ifndef ENGINE_OPERATORS_OPERATORS_H
#define ENGINE_OPERATORS_OPERATORS_H

#include "engine/expr/rows.h"
#include "engine/storage/source.h"

/* One run of a query. */
typedef struct Job
{
	Work *work;
	const Query *query;
	Source *const *sources;
	uint32_t *faults;
	Arena arena;
	Rows *results; /* of the operators so far */
} Job;

typedef Rows OperatorRoutine(const Job *job, const QueryOperator *op);

extern OperatorRoutine run_scan;
extern OperatorRoutine run_filter;
extern OperatorRoutine run_project;
extern OperatorRoutine run_unnest;
extern OperatorRoutine run_aggregate;
extern OperatorRoutine run_sort;
extern OperatorRoutine run_limit;

static inline Rows
operator_input(const Job *job, const QueryOperator *op, int side)
{
	assert(op->inputs[side] != NO_OPERATOR);
	return job->results[op->inputs[side]];
}

#endif /* ENGINE_OPERATORS_OPERATORS_H */
