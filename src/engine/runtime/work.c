/*
 * work.c
 *	  One job's status and working memory.
 */
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/runtime/fault_injection.h"
#include "engine/runtime/memory_queue.h"

#define SLAB_ALIGNMENT 256
#define SLAB_MAX_PIECE (8u << 10)
#define SLAB_MAX_UPLOAD (SLAB_BYTES / 2)

/* A job with no more than this goes ahead of one that waits for memory. */
#define SMALL_JOB_BYTES (1u << 20)

/* About what a sort of a million rows needs. A job with more has kernels that hold others up. */
#define LARGE_JOB_BYTES (64u << 20)

struct Allocation
{
	Allocation *next;
	void *memory;
	size_t bytes;
	bool on_host;
};

static bool uses_slabs = true;
static _Atomic uint64_t awaited; /* by the job whose turn it is */

void
work_forgo_slabs(void)
{
	uses_slabs = false;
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

static uint64_t
charge_of(const Work *work)
{
	return CORE_MAX(work->allocated, work->secured);
}

/* False, with nothing changed, if the budget has no room. */
static bool
set_charge(Work *work, uint64_t allocated, uint64_t secured)
{
	uint64_t before = charge_of(work);
	uint64_t after = CORE_MAX(allocated, secured);
	bool goes_first = work->has_turn || after <= SMALL_JOB_BYTES;

	if (after <= before)
		memory_return(before - after);
	else if (!memory_take(after - before, goes_first ? 0 : awaited))
		return false;
	work->allocated = allocated;
	work->secured = secured;
	return true;
}

/* After a refusal of so many bytes. Either waits a moment, or fails the job and returns false. */
static bool
wait_for_room(Work *work, uint64_t bytes, uint64_t since_ms)
{
	uint64_t cached = memory_cached();
	bool could_fit = bytes <= memory_limit() && cached + work->allocated + bytes <= memory_limit();

	if (!could_fit)
		return work_fail(work, STATUS_NO_MEMORY, "the engine is out of memory");
	if (work->has_turn)
		awaited = bytes;
	work->crowded_out = work->can_restart;

	bool waited = !work->can_restart && turn_pause(work, since_ms);

	return waited ||
		   work_fail(work, STATUS_NO_MEMORY, "%s",
					 memory_used() > cached + charge_of(work) ? MEMORY_IS_BUSY
															  : "the device is out of memory");
}

static void
stop_waiting(const Work *work)
{
	if (work->has_turn)
		awaited = 0;
}

static void *
try_to_allocate(Work *work, size_t bytes)
{
	if (bytes > memory_limit() || !set_charge(work, work->allocated + bytes, work->secured))
		return NULL;
	if (!work->is_large && work->allocated > LARGE_JOB_BYTES)
		backend.give_way(work->is_large = true);

	void *memory = backend.allocate(CORE_MAX(bytes, 1));

	if (memory == NULL)
		set_charge(work, work->allocated - bytes, work->secured);
	return memory;
}

static void *
device_allocate(Work *work, size_t bytes)
{
	void *memory = try_to_allocate(work, bytes);

	for (uint64_t since_ms = memory == NULL ? clock_ms() : 0;
		 memory == NULL && wait_for_room(work, bytes, since_ms);)
		memory = try_to_allocate(work, bytes);
	stop_waiting(work);
	return memory;
}

static void
device_release(Work *work, void *memory, size_t bytes)
{
	backend.release(memory);
	set_charge(work, work->allocated - bytes, work->secured);
}

bool
work_try_to_secure(Work *work, uint64_t bytes)
{
	return set_charge(work, work->allocated, work->allocated + bytes);
}

void
work_secure(Work *work, uint64_t bytes)
{
	uint64_t since_ms = clock_ms();

	while (!work_try_to_secure(work, bytes) && wait_for_room(work, bytes, since_ms))
		continue;
	stop_waiting(work);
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
forget(Work *work, Allocation **link)
{
	Allocation *allocation = *link;

	*link = allocation->next;
	if (allocation->on_host)
		free(allocation->memory);
	else
		device_release(work, allocation->memory, allocation->bytes);
	free(allocation);
}

/* False if the job may not have another. One that has secured memory needs all of that. */
static bool
set_slab_aside(Work *work)
{
	Slab *slab = &work->slab;

	if (slab->n_full == MAX_FULL_SLABS || work->secured > 0)
		return false;
	work_flush(work);
	slab->full[slab->n_full++] = slab->memory;
	slab->memory = NULL;
	slab->low = slab->high = slab->sent = 0;
	return true;
}

/* NULL if it has no room. A piece stays taken until the job ends. */
static uint8_t *
take_from_slab(Work *work, size_t bytes, bool for_upload)
{
	Slab *slab = &work->slab;
	size_t size = round_up(CORE_MAX(bytes, 1), SLAB_ALIGNMENT);

	if (!uses_slabs || bytes > (for_upload ? SLAB_MAX_UPLOAD : SLAB_MAX_PIECE) ||
		(size > SLAB_BYTES - slab->low - slab->high && !set_slab_aside(work)))
		return NULL;
	if (slab->memory == NULL && (slab->memory = device_allocate(work, SLAB_BYTES)) == NULL)
		return NULL;
	*(for_upload ? &slab->low : &slab->high) += size;
	return slab->memory + (for_upload ? slab->low - size : SLAB_BYTES - slab->high);
}

static void *
allocate(Work *work, size_t bytes, const void *contents)
{
	if (!work_failed(work) && provoked_at_allocation(work->socket))
		work_fail(work, STATUS_NO_MEMORY, "the engine is out of memory");

	uint8_t *memory = work_failed(work) ? NULL : take_from_slab(work, bytes, contents != NULL);

	if (memory != NULL && contents != NULL)
		memcpy(work->slab.image + (memory - work->slab.memory), contents, bytes);
	if (memory != NULL || work_failed(work) || (memory = device_allocate(work, bytes)) == NULL)
		return memory;
	if (contents != NULL && bytes > 0)
		backend.upload(memory, contents, bytes);
	return remember(work, memory, bytes, false);
}

void *
work_allocate(Work *work, size_t bytes)
{
	return allocate(work, bytes, NULL);
}

void *
work_upload(Work *work, const void *from, size_t bytes)
{
	return allocate(work, bytes, from);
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
			forget(work, link);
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
		forget(work, &work->allocations);
	set_charge(work, work->allocated, 0);
	work->crowded_out = false;
	work->status = STATUS_OK;
}

void
work_reset(Work *work)
{
	work_roll_back(work, NULL);
	if (work->slab.memory != NULL)
		device_release(work, work->slab.memory, SLAB_BYTES);
	for (uint32_t i = 0; i < work->slab.n_full; i++)
		device_release(work, work->slab.full[i], SLAB_BYTES);
	memset(&work->slab, 0, offsetof(Slab, image));
	work->loops = (LoopCounts){0};
	if (work->is_large)
		backend.give_way(work->is_large = false);
}

void
work_flush(Work *work)
{
	Slab *slab = &work->slab;

	if (slab->sent < slab->low)
		backend.upload(slab->memory + slab->sent, slab->image + slab->sent, slab->low - slab->sent);
	slab->sent = slab->low;
}

bool
work_is_ready(Work *work)
{
	work_flush(work);
	return work_continues(work);
}

/* As work_is_ready(), with no system call. */
static bool
may_operate(Work *work)
{
	work_flush(work);
	return !work_failed(work);
}

void
work_write(Work *work, void *to, const void *from, size_t bytes)
{
	if (may_operate(work))
		backend.upload(to, from, bytes);
}

void
work_zero(Work *work, void *memory, size_t bytes)
{
	if (may_operate(work))
		backend.zero(memory, bytes);
}

void
work_download_too(Work *work, void *to, const void *from, size_t bytes)
{
	if (may_operate(work))
		backend.download(to, from, bytes);
}

void
work_download(Work *work, void *to, const void *from, size_t bytes)
{
	work_download_too(work, to, from, bytes);
	backend.wait();
}

void
work_step(Work *work, Step step, const void *args, uint64_t count)
{
	if (count > 0 && may_operate(work))
		backend.step(work, step, args, count);
}

/*
 * An array that is too long for the back end is summed in pieces. Each piece's total lands on the
 * first count of the next, and is carried on by adding that count to it.
 */
void
work_running_sum(Work *work, uint64_t *counts, uint64_t n)
{
	uint64_t before = 0; /* the sum of the earlier pieces */

	for (uint64_t first = 0; work_is_ready(work); first += backend.sum_items)
	{
		uint64_t end = CORE_MIN(first + backend.sum_items, n);
		uint64_t next_count = 0;

		if (end < n)
			work_download(work, &next_count, counts + end, sizeof(next_count));
		backend.running_sum(work, counts + first, end - first);
		if (first > 0)
			work_write(work, counts + first, &before, sizeof(before));
		if (end == n)
			return;
		work_download(work, &before, counts + end, sizeof(before));
		work_write(work, counts + end, &(uint64_t){before + next_count}, sizeof(uint64_t));
	}
}

uint64_t
work_total(Work *work, uint64_t *counts, uint64_t n)
{
	uint64_t total = 0;

	if (n == 0)
		return 0;
	work_running_sum(work, counts, n);
	work_download(work, &total, counts + n, sizeof(total));
	return total;
}
