/*
 * threads.c
 *	  A pool of one thread for each core, shared by all jobs.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "engine/threads.h"

/* Compiling recurses once for each level of an expression. */
#define THREAD_STACK_BYTES (8u << 20)

typedef struct TaskSet
{
	TAILQ_ENTRY(TaskSet) link;
	TaskFunction function;
	void *context;
	uint32_t n_tasks;
	uint32_t started;
	uint32_t finished;
	pthread_cond_t all_finished;
} TaskSet;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t tasks_waiting = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, TaskSet) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static uint32_t n_threads = 1;

/* Called with the lock held. A set goes to the back after each task, so that jobs take turns. */
static void
run_one(TaskSet *set)
{
	uint32_t task = set->started++;

	TAILQ_REMOVE(&waiting, set, link);
	if (set->started < set->n_tasks)
		TAILQ_INSERT_TAIL(&waiting, set, link);
	pthread_mutex_unlock(&lock);
	set->function(set->context, task);
	pthread_mutex_lock(&lock);
	if (++set->finished == set->n_tasks)
		pthread_cond_signal(&set->all_finished);
}

static void *
serve_tasks(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;)
	{
		while (TAILQ_EMPTY(&waiting))
			pthread_cond_wait(&tasks_waiting, &lock);
		run_one(TAILQ_FIRST(&waiting));
	}
	return NULL;
}

int
thread_spawn(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);

	int error = pthread_create(&thread, &attributes, function, argument);

	pthread_attr_destroy(&attributes);
	return error;
}

void
threads_start(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
		err(EXIT_FAILURE, "could not count the cores");
	for (; n_threads < (uint32_t) CPU_COUNT(&cores); n_threads++)
		if (thread_spawn(serve_tasks, NULL) != 0)
			errx(EXIT_FAILURE, "could not start a thread");
}

uint32_t
threads_count(void)
{
	return n_threads;
}

void
threads_run(TaskFunction function, void *context, uint32_t n_tasks)
{
	TaskSet set = {.function = function,
				   .context = context,
				   .n_tasks = n_tasks,
				   .all_finished = PTHREAD_COND_INITIALIZER};

	if (n_tasks == 1)
		function(context, 0);
	if (n_tasks <= 1)
		return;

	pthread_mutex_lock(&lock);
	TAILQ_INSERT_TAIL(&waiting, &set, link);
	pthread_cond_broadcast(&tasks_waiting);
	while (set.started < n_tasks)
		run_one(&set);
	while (set.finished < n_tasks)
		pthread_cond_wait(&set.all_finished, &lock);
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&set.all_finished);
}
