/*
 * work.h
 *	  One job's status and working memory.
 *
 * A job's first failure sticks, and from then on every operation here does nothing. So a sequence
 * of them needs no checks between, and a count read back after a failure is 0.
 */
#ifndef ENGINE_RUNTIME_WORK_H
#define ENGINE_RUNTIME_WORK_H

#include <pthread.h>
#include <sys/queue.h>

#include "engine/runtime/memory.h"

#define MEMORY_IS_BUSY "the engine's memory is in use by other queries"

/* A short query makes some twenty small allocations, and the driver serves one call at a time. */
#define SLAB_BYTES (64u << 10)

/* A query with many joins makes hundreds, and takes another slab when one is full. */
#define MAX_FULL_SLABS 7

/* Uploads fill it from the start, and go in one copy. Other pieces fill it from the end. */
typedef struct Slab
{
	uint8_t *full[MAX_FULL_SLABS];
	uint32_t n_full;
	uint8_t *memory;
	size_t low;	 /* the uploads' bytes */
	size_t high; /* the others' */
	size_t sent;
	uint8_t image[SLAB_BYTES];
} Slab;

typedef struct Allocation Allocation;

struct Work
{
	int socket;					  /* the job is cancelled when the client closes this */
	_Atomic bool client_has_gone; /* stuck_jobs.c sets this, up to a second later */
	_Atomic Status status;
	char message[200];
	Allocation *allocations;
	Slab slab;

	/* The budget is charged the greater of these. */
	uint64_t allocated;
	uint64_t secured;

	LoopCounts loops;
	bool is_large;	  /* its kernels give way to others' */
	bool can_restart; /* so it does not wait for memory that others hold, but is crowded out */
	bool crowded_out;
	_Atomic bool has_turn;
	TAILQ_ENTRY(Work) in_queue;
};

/* Returns false, for the caller to return. Any thread that helps with the job may call it. */
extern bool work_fail(Work *work, Status status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

static inline bool
work_failed(const Work *work)
{
	return work->status != STATUS_OK;
}

/* As !work_continues(), but cheap enough to ask between rows, and up to a second late. */
static inline bool
work_is_abandoned(Work *work)
{
	return work->client_has_gone && !work_continues(work);
}

/* Waits for the device, frees all the job's memory and clears its status. */
extern void work_reset(Work *work);

/* The same for what was allocated after a mark. Nothing from before it may have been released. */
extern const Allocation *work_mark(const Work *work);
extern void work_roll_back(Work *work, const Allocation *mark);

/* Zeroed host memory that lasts until work_reset(). */
extern void *work_host(Work *work, size_t bytes);

/* A copy on the device, for the operations below. Call work_flush() before any other reads it. */
extern void *work_upload(Work *work, const void *from, size_t bytes);
extern void work_flush(Work *work);

/* work_flush() and work_continues(), to come before a back end's loop. */
extern bool work_is_ready(Work *work);
extern void work_write(Work *work, void *to, const void *from, size_t bytes);
extern void work_zero(Work *work, void *memory, size_t bytes);

/* The second does not wait, so its bytes arrive with those of the next work_download(). */
extern void work_download(Work *work, void *to, const void *from, size_t bytes);
extern void work_download_too(Work *work, void *to, const void *from, size_t bytes);
extern void work_step(Work *work, Step step, const void *args, uint64_t count);

/* As Backend.running_sum, so counts has n + 1 elements. The second waits for the total. */
extern void work_running_sum(Work *work, uint64_t *counts, uint64_t n);
extern uint64_t work_total(Work *work, uint64_t *counts, uint64_t n);

/*
 * Keeps this much of the budget for the job's next allocations, in place of what it kept before. If
 * there is no room, the first fails the job as an allocation does, and the second returns false.
 */
extern void work_secure(Work *work, uint64_t bytes);
extern bool work_try_to_secure(Work *work, uint64_t bytes);

/* Gives even the smallest allocation its own memory, so that a sanitizer can see its ends. */
extern void work_forgo_slabs(void);

#endif /* ENGINE_RUNTIME_WORK_H */
