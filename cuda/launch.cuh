/*
 * launch.cuh
 *	  What the kernel families share.
 *
 * Each of the engine's threads works on a stream of its own.
 */
#ifndef CUDA_LAUNCH_CUH
#define CUDA_LAUNCH_CUH

#include <cuda_runtime.h>

#include "engine/runtime/backend.h"

#define STREAM thread_stream()
#define WARP_THREADS 32
#define STEP_THREADS 256

/* Of 256 threads on a multiprocessor. Rare, large routines then spill, and do not slow the rest. */
#define MIN_BLOCKS 4

static inline unsigned
step_blocks(uint64_t count)
{
	return (unsigned) divide_up(count, STEP_THREADS);
}

extern cudaDeviceProp device_properties;
extern cudaStream_t thread_stream(void);
extern bool device_is_idle(void);

/* Ends the process on an error: most are sticky, and the supervisor starts a clean engine. */
extern void cuda_check(cudaError_t error, const char *doing);

/* While it lives, the thread's stopwatch counts what is launched. Its end checks the launch. */
struct Launch
{
	Launch();
	~Launch();
};

/*
 * Makes every thread's stack large enough for the kernel. CUB's kernels and our small ones fit in
 * the default of 1 kB.
 */
extern cudaError_t reserve_stack(const void *kernel);

/* These prepare each family's kernels, so they also find out whether this build can run here. */
extern cudaError_t cuda_step_start(void);
extern cudaError_t cuda_filter_start(void);
extern cudaError_t cuda_group_start(void);

/* Does nothing but say so if NVRTC is not installed. */
extern void cuda_add_compiler(Backend *cuda);

extern void cuda_step(Work *work, Step step, const void *args, uint64_t count);
extern void cuda_filter(Work *work, const Input *input, uint64_t *kept);
extern void cuda_group(Work *work, const Grouping *grouping);
extern void cuda_running_sum(Work *work, uint64_t *counts, uint32_t n);
extern void cuda_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits);

#endif /* CUDA_LAUNCH_CUH */
