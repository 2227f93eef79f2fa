/*
 * array_job.h
 *	  Having the engine work through the elements of an array.
 */
#ifndef FUNCTIONS_ARRAY_JOB_H
#define FUNCTIONS_ARRAY_JOB_H

#include "utils/array.h"

#include "core/base/value.h"

/* In storage order. The strings of an array are never TOASTed, and point into it. */
typedef struct Elements
{
	ArrayType *array; /* gives the shape */
	int count;
	Datum *values;
	bool *nulls;
} Elements;

typedef enum ArrayTask
{
	TASK_REVERSE,
	TASK_ARGSORT, /* in byte order */
	TASK_TAKE,	  /* the input is of integers: NULL, or positions within the table */
	TASK_LOOKUP	  /* by equal bytes */
} ArrayTask;

typedef struct ArrayJob
{
	ArrayTask task;
	const Elements *input;
	const Elements *table; /* of strings, for TASK_TAKE and TASK_LOOKUP */
	bool descending;
} ArrayJob;

/*
 * Fills in a result for each element of the input; positions count from 1. Returns false, perhaps
 * after filling in some, if the job is not worth sending or the engine cannot do it.
 */
extern bool array_job_run(const ArrayJob *job, Elements *results);

#endif /* FUNCTIONS_ARRAY_JOB_H */
