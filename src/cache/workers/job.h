/*
 * job.h
 *	  What a loader does for one request.
 */
#ifndef CACHE_WORKERS_JOB_H
#define CACHE_WORKERS_JOB_H

#include "cache/registry/registry.h"

#define LOCK_PATIENCE_MS 1000

typedef struct Job
{
	CachedTable table; /* as it was when the job began, but for the columns */
	TimestampTz started;
	bool unregistered;
	bool postponed;
	bool unusable; /* the last version is of no more use */
	ErrorData *error;
	LoadResult result;
	LoaderSlot *slot;
} Job;

/* These run transactions of their own and raise no error. They allocate in the current context. */
extern void job_run(Job *job);
extern void job_survey(LoaderSlot *slot);

#endif /* CACHE_WORKERS_JOB_H */
