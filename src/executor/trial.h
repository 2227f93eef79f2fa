/*
 * trial.h
 *	  Running a step whose error the ordinary plan might never raise.
 */
#ifndef EXECUTOR_TRIAL_H
#define EXECUTOR_TRIAL_H

typedef enum TrialResult
{
	TRIAL_SUCCEEDED,
	TRIAL_FAILED,
	TRIAL_NOT_RUN /* an error could not have been caught */
} TrialResult;

/*
 * Runs the step in the current memory context. Returns its error, having undone it, or NULL. A
 * cancel, a timeout or a deadlock is raised.
 */
extern ErrorData *run_in_subtransaction(void (*step)(void *argument), void *argument);

/* The same during execution, which may be in parallel mode. */
extern TrialResult run_trial(void (*step)(void *argument), void *argument);

#endif /* EXECUTOR_TRIAL_H */
