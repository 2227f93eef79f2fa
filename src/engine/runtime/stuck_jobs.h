/*
 * stuck_jobs.h
 *	  Ending the engine if a job goes on long after its client has gone.
 */
#ifndef ENGINE_RUNTIME_STUCK_JOBS_H
#define ENGINE_RUNTIME_STUCK_JOBS_H

#include <sys/queue.h>

typedef struct WatchedClient
{
	LIST_ENTRY(WatchedClient) link;
	int socket;
	int rounds_gone;
} WatchedClient;

/* The socket must stay open in between. */
extern void stuck_jobs_watch(WatchedClient *client, int socket);
extern void stuck_jobs_forget(WatchedClient *client);

/* The body of a thread that does nothing else, since any call to a stuck device may block. */
extern void *stuck_jobs_look(void *unused);

#endif /* ENGINE_RUNTIME_STUCK_JOBS_H */
