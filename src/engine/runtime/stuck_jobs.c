/*
 * stuck_jobs.c
 *	  Telling a job that its client has gone, and ending the engine if it goes on long after.
 *
 * A cancelled job stops between kernels, or on the CPU between rows. A kernel that never ends would
 * hold the device, and hold up every other job, while the engine still answered the supervisor's
 * pings. Only the end of the process stops a kernel. Rounds are counted, not seconds, so a pause of
 * the machine does no harm.
 */
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/runtime/stuck_jobs.h"

/* Of a second each. A job usually stops within milliseconds. */
#define PATIENT_ROUNDS 20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, WatchedClient) clients;

void
stuck_jobs_watch(WatchedClient *client, Work *work)
{
	*client = (WatchedClient){.work = work};
	pthread_mutex_lock(&lock);
	LIST_INSERT_HEAD(&clients, client, link);
	pthread_mutex_unlock(&lock);
}

void
stuck_jobs_forget(WatchedClient *client)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(client, link);
	pthread_mutex_unlock(&lock);
}

static void
look_at(WatchedClient *client)
{
	struct pollfd peer = {.fd = client->work->socket, .events = POLLRDHUP};

	if (poll(&peer, 1, 0) <= 0)
		return;
	client->work->client_has_gone = true;
	if (client->rounds_gone++ == PATIENT_ROUNDS)
	{
		warnx("a job has not stopped %d seconds after it was cancelled", PATIENT_ROUNDS);
		_Exit(EXIT_FAILURE);
	}
}

void *
stuck_jobs_look(void *unused)
{
	for (;;)
	{
		sleep(1);
		pthread_mutex_lock(&lock);
		for (WatchedClient *client = LIST_FIRST(&clients); client != NULL;
			 client = LIST_NEXT(client, link))
			look_at(client);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}
