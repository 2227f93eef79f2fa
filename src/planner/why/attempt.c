/*
 * attempt.c
 *	  Running a step whose failure is an answer.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "executor/trial.h"
#include "planner/why/why.h"

/* A shortage or a lock's timeout says nothing of the step. */
static bool
must_be_raised(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_INSUFFICIENT_RESOURCES ||
		   code == ERRCODE_LOCK_NOT_AVAILABLE;
}

ErrorData *
attempt(void (*step)(void *argument), void *argument)
{
	CHECK_FOR_INTERRUPTS();

	ErrorData *error = run_in_subtransaction(step, argument);

	if (error != NULL && must_be_raised(error->sqlerrcode))
		ReThrowError(error);
	return error;
}
