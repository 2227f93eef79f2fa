/*
 * kernel_cache.h
 *	  Kernels that are compiled while the engine runs, for the loops that queries repeat.
 */
#ifndef ENGINE_RUNTIME_KERNEL_CACHE_H
#define ENGINE_RUNTIME_KERNEL_CACHE_H

#include "engine/runtime/work.h"

/* If eager, which is for tests, a job compiles each loop that it meets, whatever its rows. */
extern void kernel_cache_start(bool eager);

/* Whether a loop over so many rows is worth a text. */
extern bool compiling_pays(uint64_t n_rows);

/*
 * Launches the kernel of this text, which implies the shape. False if there is none, in which case
 * there may be one later.
 */
extern bool run_compiled(Work *work, const char *text, BlockShape shape,
						 const CompiledArguments *arguments);

#endif /* ENGINE_RUNTIME_KERNEL_CACHE_H */
