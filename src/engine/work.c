/*
 * work.c
 *	  The memory budget, and one job's status and working memory.
 */
#include <err.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/work.h"

/* The cache leaves this fraction of the budget free, so that queries can still run. */
#define WORK_SHARE 4

struct Allocation
{
	Allocation *next;
	void *memory;
	size_t bytes;
	bool on_host;
};

Backend backend;

static uint64_t limit;
static _Atomic uint64_t used;
static _Atomic uint64_t used_by_cache;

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

void
memory_set_limit(uint64_t bytes)
{
	limit = bytes;
}

uint64_t
memory_limit(void)
{
	return limit;
}

uint64_t
memory_used(void)
{
	return used;
}

static bool
reserve(_Atomic uint64_t *counter, uint64_t bytes, uint64_t most)
{
	uint64_t seen = *counter;

	do
	{
		if (seen + bytes > most)
			return false;
	} while (!atomic_compare_exchange_weak(counter, &seen, seen + bytes));
	return true;
}

static void *
device_allocate(size_t bytes)
{
	if (!reserve(&used, bytes, limit))
		return NULL;

	void *memory = backend.allocate(CORE_MAX(bytes, 1));

	if (memory == NULL)
		used -= bytes;
	return memory;
}

static void
device_release(void *memory, size_t bytes)
{
	backend.release(memory);
	used -= bytes;
}

void *
cache_allocate(size_t bytes)
{
	if (!reserve(&used_by_cache, bytes, limit - limit / WORK_SHARE))
		return NULL;

	void *memory = device_allocate(bytes);

	if (memory == NULL)
		used_by_cache -= bytes;
	return memory;
}

void
cache_release(void *memory, size_t bytes)
{
	if (memory == NULL)
		return;
	device_release(memory, bytes);
	used_by_cache -= bytes;
}

bool
work_fail(Work *work, Status status, const char *format, ...)
{
	Status ok = STATUS_OK;
	va_list args;

	if (!atomic_compare_exchange_strong(&work->status, &ok, status))
		return false;
	va_start(args, format);
	/* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
	vsnprintf(work->message, sizeof(work->message), format, args);
	va_end(args);
	return false;
}

bool
work_continues(Work *work)
{
	struct pollfd client = {.fd = work->socket, .events = POLLRDHUP};

	if (work_failed(work))
		return false;
	return poll(&client, 1, 0) <= 0 || work_fail(work, STATUS_CANCELLED, "the client has gone");
}

static void *
remember(Work *work, void *memory, size_t bytes, bool on_host)
{
	Allocation *allocation = host_zeroed(1, sizeof(Allocation));

	*allocation = (Allocation){work->allocations, memory, bytes, on_host};
	work->allocations = allocation;
	return memory;
}

static void
forget(Allocation **link)
{
	Allocation *allocation = *link;

	*link = allocation->next;
	if (allocation->on_host)
		free(allocation->memory);
	else
		device_release(allocation->memory, allocation->bytes);
	free(allocation);
}

void *
work_allocate(Work *work, size_t bytes)
{
	if (work_failed(work))
		return NULL;

	void *memory = device_allocate(bytes);

	if (memory != NULL)
		return remember(work, memory, bytes, false);
	work_fail(work, STATUS_NO_MEMORY, "the engine is out of memory");
	return NULL;
}

void *
work_host(Work *work, size_t bytes)
{
	return remember(work, host_zeroed(bytes, 1), bytes, true);
}

void
work_release(Work *work, void *memory)
{
	for (Allocation **link = &work->allocations; *link != NULL; link = &(*link)->next)
	{
		if ((*link)->memory == memory)
		{
			forget(link);
			return;
		}
	}
}

const Allocation *
work_mark(const Work *work)
{
	return work->allocations;
}

void
work_roll_back(Work *work, const Allocation *mark)
{
	if (work->allocations != mark)
		backend.wait();
	while (work->allocations != NULL && work->allocations != mark)
		forget(&work->allocations);
	work->status = STATUS_OK;
}

void
work_reset(Work *work)
{
	work_roll_back(work, NULL);
}

void *
work_upload(Work *work, const void *from, size_t bytes)
{
	void *memory = work_allocate(work, bytes);

	if (memory != NULL && bytes > 0)
		backend.upload(memory, from, bytes);
	return memory;
}

void
work_zero(Work *work, void *memory, size_t bytes)
{
	if (!work_failed(work))
		backend.zero(memory, bytes);
}

void
work_download(Work *work, void *to, const void *from, size_t bytes)
{
	if (work_failed(work))
		return;
	backend.download(to, from, bytes);
	backend.wait();
}

void
work_step(Work *work, Step step, const void *args, uint64_t count)
{
	if (count > 0 && !work_failed(work))
		backend.step(work, step, args, count);
}

uint64_t
work_total(Work *work, uint64_t *counts, uint64_t n)
{
	uint64_t total = 0;

	if (n == 0 || !work_continues(work))
		return 0;
	backend.running_sum(work, counts, n);
	work_download(work, &total, counts + n, sizeof(total));
	return total;
}
