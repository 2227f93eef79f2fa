/*
 * stuck_jobs.h
 *	  Telling a job that its client has gone, and ending the engine if it goes on long after.
 */
#ifndef ENGINE_RUNTIME_STUCK_JOBS_H
#define ENGINE_RUNTIME_STUCK_JOBS_H

#include <sys/queue.h>

#include "engine/runtime/work.h"

typedef struct WatchedClient
{
	LIST_ENTRY(WatchedClient) link;
	Work *work;
	int rounds_gone;
} WatchedClient;

/* The job's socket must stay open in between. */
extern void stuck_jobs_watch(WatchedClient *client, Work *work);
extern void stuck_jobs_forget(WatchedClient *client);

/* The body of a thread that does nothing else, since any call to a stuck device may block. */
extern void *stuck_jobs_look(void *unused);

#endif /* ENGINE_RUNTIME_STUCK_JOBS_H */
