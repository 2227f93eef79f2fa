/*
 * filter.cu
 *	  Evaluating a filter into a bitmap: a block for each tile, a warp for each half of a word.
 */
#include "launch.cuh"

#define FILTER_THREADS 256

static __global__ void
__launch_bounds__(FILTER_THREADS) filter_kernel(const __grid_constant__ Input input, uint32_t *kept)
{
	Tile tile = source_tile(&input.source, blockIdx.x);

	for (uint32_t i = threadIdx.x; i < TILE_ROWS; i += FILTER_THREADS)
	{
		uint32_t passed = __ballot_sync(UINT32_MAX, row_passes(&input, &tile, i));

		if (i % WARP_THREADS == 0)
			kept[(tile.first_id + i) / WARP_THREADS] = passed;
	}
}

void
cuda_filter(Work *work, const Input *input, uint64_t *kept)
{
	Launch launch;

	filter_kernel<<<input->source.n_tiles, FILTER_THREADS, 0, STREAM>>>(*input, (uint32_t *) kept);
}
