/*
 * cpu.h
 *	  The CPU back end's parts.
 */
#ifndef ENGINE_CPU_H
#define ENGINE_CPU_H

#include "engine/work.h"

extern void cpu_running_sum(Work *work, uint64_t *counts, uint64_t n);
extern void cpu_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits);

#endif /* ENGINE_CPU_H */
