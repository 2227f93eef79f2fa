/*
 * operators.h
 *	  The routine of each kind of operator, which is in the file or folder of that name.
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
	uint32_t *longest_string; /* that an operator has built outside the arena */

	/* For each operator. */
	Rows *results;
	const uint32_t *n_readers;
	OperatorReport *reports;
} Job;

typedef Rows OperatorRoutine(const Job *job, const QueryOperator *op);

extern OperatorRoutine run_scan;
extern OperatorRoutine run_filter;
extern OperatorRoutine run_project;
extern OperatorRoutine run_unnest;
extern OperatorRoutine run_aggregate;
extern OperatorRoutine run_sort;
extern OperatorRoutine run_limit;
extern OperatorRoutine run_join;
extern OperatorRoutine run_compute; /* in columns.c */
extern OperatorRoutine run_append;
extern OperatorRoutine run_window;

/* execute.c: the rows of an input. They own their memory only if no other operator reads them. */
extern Rows operator_input(const Job *job, const QueryOperator *op, int side);

/* execute.c: does an operator's work wait for that of the inner join that reads it? */
extern bool is_deferred(const Job *job, int32_t position);

/* execute.c: counts the rows and the time since "start_ns", if the query is reported. */
extern void report_operator(const Job *job, int32_t position, Rows *rows, uint64_t start_ns);

#endif /* ENGINE_OPERATORS_OPERATORS_H */
