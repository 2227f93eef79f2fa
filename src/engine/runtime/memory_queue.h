/*
 * memory_queue.h
 *	  Waiting for memory that other jobs hold.
 */
#ifndef ENGINE_RUNTIME_MEMORY_QUEUE_H
#define ENGINE_RUNTIME_MEMORY_QUEUE_H

#include "engine/runtime/work.h"

/* Sleeps a moment. False once a wait that began then has lasted too long, or the job has failed. */
extern bool turn_pause(Work *work, uint64_t since_ms);

/*
 * Returns when the jobs that were crowded out earlier have run, or else fails the job. In either
 * case the caller ends the turn.
 */
extern void turn_wait(Work *work);
extern void turn_end(Work *work);

#endif /* ENGINE_RUNTIME_MEMORY_QUEUE_H */
