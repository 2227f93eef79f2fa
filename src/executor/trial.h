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

/* The step runs in the current memory context. */
extern TrialResult run_trial(void (*step)(void *argument), void *argument);

#endif /* EXECUTOR_TRIAL_H */
