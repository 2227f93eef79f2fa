/*
 * threads.h
 *	  A pool of one thread for each core, shared by all jobs.
 */
#ifndef ENGINE_RUNTIME_THREADS_H
#define ENGINE_RUNTIME_THREADS_H

#include <stdint.h>

typedef void (*TaskFunction)(void *context, uint32_t task);

extern void threads_start(void);
extern uint32_t threads_count(void);

/* Finishes tasks 0 to n_tasks - 1. The caller takes part, so a busy pool cannot stall it. */
extern void threads_run(TaskFunction function, void *context, uint32_t n_tasks);

/* Starts a thread that nobody joins. Returns an errno value. */
extern int thread_spawn(void *(*function)(void *), void *argument);

#endif /* ENGINE_RUNTIME_THREADS_H */
