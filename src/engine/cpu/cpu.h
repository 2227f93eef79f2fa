/*
 * cpu.h
 *	  The CPU back end's parts.
 */
#ifndef ENGINE_CPU_CPU_H
#define ENGINE_CPU_CPU_H

#include "engine/runtime/work.h"

/*
 * A task usually takes a few milliseconds at most, so it is cheap to hand out and quick to cancel.
 * But a join can put a string of megabytes in every row, so loops also ask work_is_abandoned().
 */
#define TASK_ROWS 16384

/* What stays in a core's second-level cache. */
#define CORE_CACHE_BYTES (1u << 20)

/* Chooses the memory_limit if it is 0. */
extern void cpu_backend_start(Backend *backend);

/* For tests: makes each thread's operations take effect only at its next wait(). */
extern void cpu_backend_defer(Backend *backend);

/* For tests: lets it compile kernels, with the program "cc". */
extern void cpu_backend_add_compiler(Backend *backend);

/* Sets a bit for each row of the tile that the query may see and that passes the filter, if any. */
extern void cpu_filter_tile(Work *work, const Input *input, const Tile *tile, uint64_t *kept);

extern bool cpu_can_group_vectors(const Grouping *grouping);
extern void cpu_group_vectors(Work *work, const Grouping *grouping);

extern void cpu_run_step(Work *work, Step step, const void *args, uint64_t count);
extern void cpu_running_sum(Work *work, uint64_t *counts, uint64_t n);
extern void cpu_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits);

#endif /* ENGINE_CPU_CPU_H */
