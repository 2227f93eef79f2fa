/*
 * memory.h
 *	  The budget that the cache and all jobs share, and the engine's own memory on the host.
 */
#ifndef ENGINE_RUNTIME_MEMORY_H
#define ENGINE_RUNTIME_MEMORY_H

#include "engine/runtime/backend.h"

#define HUGE_PAGE_BYTES ((size_t) 2 << 20)

extern Backend backend;

extern uint64_t memory_limit(void);
extern uint64_t memory_used(void);
extern uint64_t memory_cached(void);

/* Charges the budget, unless that would leave less than "spare" free. */
extern bool memory_take(uint64_t bytes, uint64_t spare);
extern void memory_return(uint64_t bytes);

/* Device memory that outlives a job, or NULL. It may not take the share kept for queries. */
extern void *cache_allocate(size_t bytes);
extern void cache_release(void *memory, size_t bytes);

/* For tests: acts as if the device had no larger gap than this. 0 ends that. */
extern void cache_refuse_blocks_over(size_t bytes);

/* Cache memory for several owners. The last two take NULL too. */
typedef struct Block
{
	_Atomic uint32_t references;
	size_t bytes;
	void *memory;
} Block;

extern Block *block_create(size_t bytes);
extern Block *block_retain(Block *block);
extern void block_release(Block *block);

/* What new rows may take. The cache keeps a little more for its masks and dictionaries to grow. */
extern uint64_t cache_room(void);

/* For the engine's own bookkeeping. These end the process if the host has no memory left. */
extern void *host_zeroed(size_t count, size_t size);
extern void *host_resize(void *memory, size_t count, size_t size);
extern void *host_copy(const void *memory, size_t count, size_t size); /* NULL of NULL */

/*
 * In huge pages if it is large, so that it takes few faults to fill and few misses of the TLB to
 * search. The second gives NULL if there is no room.
 */
extern void *host_large(size_t bytes);
extern void *host_try_large(size_t bytes);

/* Never near 0, which may therefore stand for long ago. */
extern uint64_t clock_ms(void);
extern uint64_t clock_ns(void);

#endif /* ENGINE_RUNTIME_MEMORY_H */
