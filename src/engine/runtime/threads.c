/*
 * threads.c
 *	  A pool of one thread for each core, shared by all jobs.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "engine/runtime/cgroup.h"
#include "engine/runtime/threads.h"

/* Compiling recurses once for each level of an expression. */
#define THREAD_STACK_BYTES (8u << 20)

typedef struct TaskSet
{
	TAILQ_ENTRY(TaskSet) link;
	TaskFunction function;
	void *context;
	uint32_t n_tasks;
	_Atomic uint32_t next_task;
	uint32_t n_helpers; /* the pool's threads that are at its tasks */
	pthread_cond_t no_helpers;
	bool is_waiting;
} TaskSet;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t tasks_waiting = PTHREAD_COND_INITIALIZER;
static TAILQ_HEAD(, TaskSet) waiting = TAILQ_HEAD_INITIALIZER(waiting);
static _Atomic uint32_t n_waiting;
static uint32_t n_threads = 1;

/* False if there is none left. */
static bool
run_one(TaskSet *set)
{
	uint32_t task = atomic_fetch_add(&set->next_task, 1);

	if (task < set->n_tasks)
		set->function(set->context, task);
	return task < set->n_tasks;
}

/* This and the next are called with the lock held. */
static void
set_waiting(TaskSet *set, bool is_waiting)
{
	if (set->is_waiting)
		TAILQ_REMOVE(&waiting, set, link);
	if (is_waiting)
		TAILQ_INSERT_TAIL(&waiting, set, link);
	n_waiting += is_waiting - set->is_waiting;
	set->is_waiting = is_waiting;
}

/* Jobs take turns, a task at a time. While there is only one, its tasks take no lock. */
static void
help(TaskSet *set)
{
	set_waiting(set, true);
	set->n_helpers++;
	pthread_mutex_unlock(&lock);
	while (run_one(set) && n_waiting == 1)
		continue;
	pthread_mutex_lock(&lock);
	if (set->next_task >= set->n_tasks)
		set_waiting(set, false);
	if (--set->n_helpers == 0)
		pthread_cond_signal(&set->no_helpers);
}

static void *
serve_tasks(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;)
	{
		while (TAILQ_EMPTY(&waiting))
			pthread_cond_wait(&tasks_waiting, &lock);
		help(TAILQ_FIRST(&waiting));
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

/* More threads than a CPU quota has cores would spend it early, and stall the whole server. */
void
threads_start(void)
{
	uint64_t quota = cgroup_cores("");
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores) != 0)
		err(EXIT_FAILURE, "could not count the cores");
	for (; n_threads < (uint32_t) CPU_COUNT(&cores) && n_threads < quota; n_threads++)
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
				   .no_helpers = PTHREAD_COND_INITIALIZER};

	if (n_tasks == 1)
		function(context, 0);
	if (n_tasks <= 1)
		return;

	pthread_mutex_lock(&lock);
	set_waiting(&set, true);
	pthread_mutex_unlock(&lock);
	if (n_tasks >= n_threads)
		pthread_cond_broadcast(&tasks_waiting);
	for (uint32_t i = 1; n_tasks < n_threads && i < n_tasks; i++)
		pthread_cond_signal(&tasks_waiting);
	while (run_one(&set))
		continue;
	pthread_mutex_lock(&lock);
	set_waiting(&set, false);
	while (set.n_helpers > 0)
		pthread_cond_wait(&set.no_helpers, &lock);
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&set.no_helpers);
} /* NOLINT(clang-analyzer-core.StackAddressEscape): it has left the queue */
