/*
 * work.h
 *	  The device, the memory budget, and one job's status and working memory.
 *
 * A job's first failure sticks, and from then on every operation here does nothing. So a sequence
 * of them needs no checks between, and a count read back after a failure is 0.
 */
#ifndef ENGINE_WORK_H
#define ENGINE_WORK_H

#include <pthread.h>

#include "core/backend.h"

extern Backend backend;

typedef struct Allocation Allocation;

struct Work
{
	int socket; /* the job is cancelled when the client closes this */
	_Atomic Status status;
	char message[200];
	Allocation *allocations;
};

/* Returns false, for the caller to return. Any thread that helps with the job may call it. */
extern bool work_fail(Work *work, Status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

static inline bool
work_failed(const Work *work)
{
	return work->status != STATUS_OK;
}

/* Waits for the device, frees all the job's memory and clears its status. */
extern void work_reset(Work *work);

/* The same for what was allocated after a mark. Nothing from before it may have been released. */
extern const Allocation *work_mark(const Work *work);
extern void work_roll_back(Work *work, const Allocation *mark);

/* Zeroed host memory that lasts until work_reset(). */
extern void *work_host(Work *work, size_t bytes);

/* A copy on the device. */
extern void *work_upload(Work *work, const void *from, size_t bytes);
extern void work_zero(Work *work, void *memory, size_t bytes);
extern void work_download(Work *work, void *to, const void *from, size_t bytes);
extern void work_step(Work *work, Step step, const void *args, uint64_t count);

/* As Backend.running_sum, so counts has n + 1 elements. Returns the total. */
extern uint64_t work_total(Work *work, uint64_t *counts, uint64_t n);

extern void memory_set_limit(uint64_t bytes);
extern uint64_t memory_limit(void);
extern uint64_t memory_used(void);

/* Device memory that outlives a job, or NULL. It may not take the share kept for queries. */
extern void *cache_allocate(size_t bytes);
extern void cache_release(void *memory, size_t bytes);

/* For the engine's own bookkeeping. These end the process if the host has no memory left. */
extern void *host_zeroed(size_t count, size_t size);
extern void *host_resize(void *memory, size_t count, size_t size);

#endif /* ENGINE_WORK_H */
