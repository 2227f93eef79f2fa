/*
 * cpu.c
 *	  The CPU back end: the row logic in loops on the thread pool.
 */
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "engine/cpu/cpu.h"
#include "engine/cpu/cpu_vector.h"
#include "engine/runtime/cgroup.h"
#include "engine/runtime/threads.h"

#define TASK_TILES (TASK_ROWS / TILE_ROWS)

/* A filter of strips takes about a tenth as long for a row. */
#define STRIP_TASK_TILES 64

/* The rest of the host's or the container's memory is for PostgreSQL and the page cache. */
#define DEFAULT_MEMORY_SHARE 4

static _Thread_local double stopwatch_ms;

typedef struct Launch
{
	Work *work;
	const void *args;
	uint64_t *kept;
	uint32_t task_tiles;
	CacheShape shape;
	uint8_t *caches;
	_Atomic uint32_t next_tile;
} Launch;

static double
cpu_stopwatch(bool on)
{
	double ms = stopwatch_ms;

	stopwatch_ms = 0;
	return ms;
}

#define TIMED(call)                                             \
	do                                                          \
	{                                                           \
		uint64_t start_ns = clock_ns();                         \
		call;                                                   \
		stopwatch_ms += (double) (clock_ns() - start_ns) / 1e6; \
	} while (0)

static void
timed_step(Work *work, Step step, const void *args, uint64_t count)
{
	TIMED(cpu_run_step(work, step, args, count));
}

CORE_FN void
filter_tile(Work *work, const Input *input, const Tile *tile, uint64_t *kept, bool light)
{
	memset(kept, 0, TILE_ROWS / 8);
	for (uint32_t i = 0; i < tile->n_rows && !work_is_abandoned(work); i++)
		kept[i / 64] |= (uint64_t) tile_row_passes(input, tile, i, light) << (i % 64);
}

void
cpu_filter_tile(Work *work, const Input *input, const Tile *tile, uint64_t *kept)
{
	if (!input->filters_rows)
		vector_filter(&input->strip_filter, tile, kept);
	else if (input->light_filter)
		filter_tile(work, input, tile, kept, true);
	else
		filter_tile(work, input, tile, kept, false);
}

static void
filter_task(void *context, uint32_t task)
{
	Launch *launch = context;
	const Input *input = launch->args;
	uint32_t end = CORE_MIN((task + 1) * launch->task_tiles, input->source.n_tiles);

	if (!work_continues(launch->work))
		return;
	for (uint32_t t = task * launch->task_tiles; t < end; t++)
	{
		Tile tile = source_tile(&input->source, t);

		cpu_filter_tile(launch->work, input, &tile, launch->kept + tile.first_id / 64);
	}
}

static void
cpu_filter(Work *work, const Input *input, uint64_t *kept)
{
	Launch launch = {.work = work,
					 .args = input,
					 .kept = kept,
					 .task_tiles = input->filters_rows ? TASK_TILES : STRIP_TASK_TILES};

	TIMED(threads_run(filter_task, &launch, divide_up(input->source.n_tiles, launch.task_tiles)));
}

static void
group_tile(Work *work, const Grouping *grouping, const GroupCache *cache, uint32_t number)
{
	Tile tile = source_tile(&grouping->input.source, number);

	for (uint32_t i = 0; i < tile.n_rows && !work_is_abandoned(work); i++)
		if (grouping->bare)
			group_row(grouping, cache, &tile, i, true);
		else
			group_row(grouping, cache, &tile, i, false);
}

/* Caches lie whole cache lines apart. */
static size_t
cache_stride(const Launch *launch, const Grouping *grouping)
{
	return round_up(group_cache_bytes(launch->shape, grouping->accumulators.n_words), 128) + 128;
}

static void
group_task(void *context, uint32_t task)
{
	Launch *launch = context;
	const Grouping grouping = *(const Grouping *) launch->args;
	const Accumulators *all = &grouping.accumulators;
	uint32_t n_tiles = grouping.input.source.n_tiles;
	GroupCache cache = group_cache_attach(launch->caches + task * cache_stride(launch, &grouping),
										  launch->shape, all->n_words, 0);

	group_cache_clear(&cache, all, 0, 1);
	while (load_shared32(grouping.input.faults) == 0 && work_continues(launch->work))
	{
		uint32_t first = atomic_fetch_add(&launch->next_tile, TASK_TILES);

		if (first >= n_tiles)
			break;
		for (uint32_t t = first; t < CORE_MIN(first + TASK_TILES, n_tiles); t++)
			group_tile(launch->work, &grouping, &cache, t);
	}
	group_cache_flush(&cache, all, 0, 1);
}

static void
group_rows(Work *work, const Grouping *grouping)
{
	Launch launch = {.work = work, .args = grouping};
	uint32_t n_tasks =
		CORE_MIN(threads_count(), divide_up(grouping->input.source.n_tiles, TASK_TILES));

	launch.shape =
		group_cache_shape(grouping->n_slots, grouping->accumulators.n_words, CORE_CACHE_BYTES, 1);
	launch.caches = work_allocate(work, n_tasks * cache_stride(&launch, grouping));
	if (launch.caches != NULL)
		threads_run(group_task, &launch, n_tasks);
	work_release(work, launch.caches);
}

static void
cpu_group(Work *work, const Grouping *grouping)
{
	TIMED((cpu_can_group_vectors(grouping) ? cpu_group_vectors : group_rows)(work, grouping));
}

static void
timed_running_sum(Work *work, uint64_t *counts, uint32_t n)
{
	TIMED(cpu_running_sum(work, counts, n));
}

static void
timed_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits)
{
	TIMED(cpu_sort_pairs(work, pairs, n, bits));
}

static void
cpu_copy(void *to, const void *from, size_t bytes)
{
	memcpy(to, from, bytes);
}

static void
zero_task(void *context, uint32_t task)
{
	const struct iovec *all = context;
	size_t first = task * HUGE_PAGE_BYTES;

	memset((uint8_t *) all->iov_base + first, 0, CORE_MIN(HUGE_PAGE_BYTES, all->iov_len - first));
}

/* The threads share the page faults of a new hash table. */
static void
cpu_zero(void *memory, size_t bytes)
{
	threads_run(zero_task, &(struct iovec){memory, bytes}, divide_up(bytes, HUGE_PAGE_BYTES));
}

static void
cpu_pin(void *host, size_t bytes)
{
}

static void
cpu_unpin(void *host)
{
}

static void
cpu_wait(void)
{
}

/* Jobs take turns on the pool, and each has a thread of its own besides. */
static void
cpu_give_way(bool on)
{
}

static void
cpu_trap(void)
{
	warnx("could not run a kernel: it trapped");
	_Exit(EXIT_FAILURE);
}

void
cpu_backend_start(Backend *cpu)
{
	uint64_t host_bytes = (uint64_t) sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	uint64_t cgroup_bytes = cgroup_memory_bytes("");
	uint64_t default_limit = CORE_MIN(host_bytes, cgroup_bytes) / DEFAULT_MEMORY_SHARE;

	*cpu = (Backend){
		.kind = DEVICE_CPU,
		.memory_limit = cpu->memory_limit != 0 ? cpu->memory_limit : default_limit,
		.gather_span = MARK_BYTES,
		.gather_threads = 1,
		.rank_items = 32,
		.window_replies = 64,
		.sum_items = 1u << 30,
		.allocate = host_try_large,
		.release = free,
		.pin = cpu_pin,
		.unpin = cpu_unpin,
		.upload = cpu_copy,
		.download = cpu_copy,
		.zero = cpu_zero,
		.wait = cpu_wait,
		.give_way = cpu_give_way,
		.trap = cpu_trap,
		.stopwatch = cpu_stopwatch,
		.step = timed_step,
		.filter = cpu_filter,
		.group = cpu_group,
		.running_sum = timed_running_sum,
		.sort_pairs = timed_sort_pairs,
	};
	snprintf(cpu->name, sizeof(cpu->name), "CPU, %u threads", threads_count());
}
