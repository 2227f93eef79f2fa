/*
 * cpu.h
 *	  The CPU back end's parts.
 */
#ifndef ENGINE_CPU_H
#define ENGINE_CPU_H

#include "engine/work.h"

/* What stays in a core's second-level cache. */
#define CORE_CACHE_BYTES (1u << 20)

/* False, with nothing done, unless it is a loop of strips and its table is small enough. */
extern bool cpu_group_in_copies(Work *work, const Grouping *grouping);

extern void cpu_running_sum(Work *work, uint64_t *counts, uint64_t n);
extern void cpu_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits);

#endif /* ENGINE_CPU_H */
