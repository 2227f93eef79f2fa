/*
 * steps.cu
 *	  A kernel for each step, with a thread for each index.
 */
#include "launch.cuh"

#define STEP_KERNEL(name, Args)                                          \
	static __global__ void __launch_bounds__(STEP_THREADS, MIN_BLOCKS)   \
		name##_kernel(const __grid_constant__ Args args, uint64_t count) \
	{                                                                    \
		uint64_t i = (uint64_t) blockIdx.x * STEP_THREADS + threadIdx.x; \
		if (i < count)                                                   \
			step_##name(&args, i);                                       \
	}
FOR_EACH_STEP(STEP_KERNEL)

cudaError_t
cuda_step_start(void)
{
#define STEP_ADDRESS(name, Args) (const void *) name##_kernel,
	const void *kernels[] = {FOR_EACH_STEP(STEP_ADDRESS)};
	cudaError_t error = cudaSuccess;

	for (const void *kernel : kernels)
		if (error == cudaSuccess)
			error = reserve_stack(kernel);
	return error;
}

void
cuda_step(Work *work, Step step, const void *args, uint64_t count)
{
	unsigned blocks = step_blocks(count);
	Launch launch;

	switch (step)
	{
#define STEP_LAUNCH(name, Args)                                                          \
	case STEP_##name:                                                                    \
		name##_kernel<<<blocks, STEP_THREADS, 0, STREAM>>>(*(const Args *) args, count); \
		break;
		FOR_EACH_STEP(STEP_LAUNCH)
	}
}
