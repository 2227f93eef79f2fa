/*
 * memory_queue.c
 *	  Waiting for memory that other jobs hold.
 *
 * Jobs that each waited with half of what they need would wait for ever. So a query that is crowded
 * out gives its memory back and queues. Only the first in the queue runs again, and it may wait
 * with memory in hand.
 */
#include <poll.h>

#include "engine/runtime/memory_queue.h"

/* How long a job waits while the queue does not move, before PostgreSQL runs its query instead. */
#define PATIENCE_MS 2000
#define PAUSE_MS 2

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, Work) queue = TAILQ_HEAD_INITIALIZER(queue);
static _Atomic uint64_t last_moved_ms;

bool
turn_pause(Work *work, uint64_t since_ms)
{
	poll(NULL, 0, PAUSE_MS);
	return work_continues(work) && clock_ms() < since_ms + PATIENCE_MS;
}

void
turn_wait(Work *work)
{
	uint64_t since_ms = clock_ms();

	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&queue, work, in_queue);
	work->has_turn = TAILQ_FIRST(&queue) == work;
	pthread_mutex_unlock(&lock);
	while (!work->has_turn && !work_failed(work))
		if (!turn_pause(work, CORE_MAX(since_ms, last_moved_ms)))
			work_fail(work, STATUS_NO_MEMORY, MEMORY_IS_BUSY);
}

void
turn_end(Work *work)
{
	if (!work_failed(work))
		last_moved_ms = clock_ms();
	pthread_mutex_lock(&lock);
	TAILQ_REMOVE(&queue, work, in_queue);
	work->has_turn = false;
	if (!TAILQ_EMPTY(&queue))
		TAILQ_FIRST(&queue)->has_turn = true;
	pthread_mutex_unlock(&lock);
}
