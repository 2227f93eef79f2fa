/*
 * memory.c
 *	  The budget that the cache and all jobs share, and the engine's own memory on the host.
 */
#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "core/wire/protocol.h"
#include "engine/runtime/fault_injection.h"
#include "engine/runtime/memory.h"

/* Masks of dead rows, and dictionaries, may take this fraction of the budget beyond the rows'. */
#define GROWTH_SHARE 32

/* Asking for huge pages splits a mapping, and a process may have only so many. */
#define MIN_HUGE_BYTES (4 * HUGE_PAGE_BYTES)

#define CLOCK_START_MS ((uint64_t) 1 << 40)

Backend backend;

static _Atomic uint64_t used;
static _Atomic uint64_t cached;
static _Atomic size_t largest_block = SIZE_MAX;

static void *
must_have(void *memory)
{
	if (memory == NULL)
		errx(EXIT_FAILURE, "out of host memory");
	return memory;
}

void *
host_zeroed(size_t count, size_t size)
{
	return must_have(calloc(CORE_MAX(count, 1), size));
}

void *
host_resize(void *memory, size_t count, size_t size)
{
	return must_have(reallocarray(memory, CORE_MAX(count, 1), size));
}

void *
host_copy(const void *memory, size_t count, size_t size)
{
	return memory == NULL ? NULL : memcpy(host_resize(NULL, count, size), memory, count * size);
}

void *
host_try_large(size_t bytes)
{
	uint8_t *memory = malloc(bytes);
	size_t lead = -(uintptr_t) memory % HUGE_PAGE_BYTES;

	if (memory != NULL && bytes >= MIN_HUGE_BYTES)
		madvise(memory + lead, (bytes - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
	return memory;
}

void *
host_large(size_t bytes)
{
	return must_have(host_try_large(bytes));
}

uint64_t
clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

uint64_t
clock_ms(void)
{
	return CLOCK_START_MS + clock_ns() / 1000000;
}

uint64_t
memory_limit(void)
{
	return backend.memory_limit;
}

uint64_t
memory_used(void)
{
	return used;
}

uint64_t
memory_cached(void)
{
	return cached;
}

static bool
add_within(_Atomic uint64_t *counter, uint64_t bytes, uint64_t most)
{
	uint64_t seen = *counter;

	do
	{
		if (bytes > most || seen > most - bytes)
			return false;
	} while (!atomic_compare_exchange_weak(counter, &seen, seen + bytes));
	return true;
}

bool
memory_take(uint64_t bytes, uint64_t spare)
{
	return add_within(&used, bytes, memory_limit() - CORE_MIN(spare, memory_limit()));
}

void
memory_return(uint64_t bytes)
{
	used -= bytes;
}

static uint64_t
rows_share(void)
{
	return memory_limit() - memory_limit() / WORK_SHARE;
}

uint64_t
cache_room(void)
{
	uint64_t taken = cached;

	return rows_share() - CORE_MIN(taken, rows_share());
}

void
cache_refuse_blocks_over(size_t bytes)
{
	largest_block = bytes != 0 ? bytes : SIZE_MAX;
}

void *
cache_allocate(size_t bytes)
{
	void *memory = NULL;

	if (!provoked_at_allocation(-1) && bytes <= largest_block &&
		add_within(&cached, bytes, rows_share() + memory_limit() / GROWTH_SHARE))
	{
		if (memory_take(bytes, 0) && (memory = backend.allocate(CORE_MAX(bytes, 1))) == NULL)
			memory_return(bytes);
		if (memory == NULL)
			cached -= bytes;
	}
	return memory;
}

void
cache_release(void *memory, size_t bytes)
{
	if (memory == NULL)
		return;
	backend.release(memory);
	memory_return(bytes);
	cached -= bytes;
}

Block *
block_create(size_t bytes)
{
	void *memory = cache_allocate(bytes);

	if (memory == NULL)
		return NULL;

	Block *block = host_zeroed(1, sizeof(Block));

	*block = (Block){1, bytes, memory};
	return block;
}

Block *
block_retain(Block *block)
{
	if (block != NULL)
		block->references++;
	return block;
}

void
block_release(Block *block)
{
	if (block == NULL || --block->references > 0)
		return;
	cache_release(block->memory, block->bytes);
	free(block);
}
