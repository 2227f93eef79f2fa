/*
 * trial.c
 *	  Running a step whose error the ordinary plan might never raise.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "utils/resowner.h"

#include "executor/trial.h"

/* These concern the session or the server, and must end the query whoever meets them. */
static bool
ends_query(int sqlstate)
{
	return ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_OPERATOR_INTERVENTION ||
		   ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_TRANSACTION_ROLLBACK;
}

ErrorData *
run_in_subtransaction(void (*step)(void *argument), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		step(argument);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error != NULL && ends_query(error->sqlerrcode))
		ReThrowError(error);
	return error;
}

/*
 * A plan with a Gather anywhere, even in a fallback, runs in parallel mode, which bars
 * subtransactions. It can be left while no worker is running.
 */
TrialResult
run_trial(void (*step)(void *argument), void *argument)
{
	bool was_parallel = IsInParallelMode();
	TrialResult result = TRIAL_NOT_RUN;

	if (IsParallelWorker() || ParallelContextActive())
		return result;
	if (was_parallel)
		ExitParallelMode();
	if (!IsInParallelMode())
		result = run_in_subtransaction(step, argument) == NULL ? TRIAL_SUCCEEDED : TRIAL_FAILED;
	if (was_parallel)
		EnterParallelMode();
	return result;
}
