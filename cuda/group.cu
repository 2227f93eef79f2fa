/*
 * group.cu
 *	  Grouping. One block on each multiprocessor keeps a GroupCache in shared memory, and takes its
 *	  share of the tiles.
 */
#include "core/group_strip.h"
#include "launch.cuh"

/* A lone block has all the shared memory for one cache, and leaves the fewest caches to merge. */
#define GROUP_THREADS 1024

/* A team of TILE_STRIPS threads takes a tile at a time. */
#define TEAMS (GROUP_THREADS / TILE_STRIPS)

/* The rest is left to the first-level cache, which shares the memory, unless all groups then fit.
 */
#define USUAL_CACHE_BYTES (96u << 10)

enum Loop
{
	LOOP_ROWS,
	LOOP_STRIPS,
	LOOP_STRIPS_TAGGED
};

template <Loop loop>
static __global__ void
__launch_bounds__(GROUP_THREADS, 1)
	group_kernel(const __grid_constant__ Grouping grouping, CacheShape shape)
{
	extern __shared__ uint64_t shared[];
	const Accumulators *all = &grouping.accumulators;
	const RowSource *source = &grouping.input.source;
	GroupCache cache = cache_attach(shared, shape, all->n_words, threadIdx.x);
	uint32_t member = threadIdx.x % TILE_STRIPS;
	uint32_t chunk = 0;

	cache_clear(&cache, all, threadIdx.x, GROUP_THREADS);
	__syncthreads();
	for (uint32_t t = blockIdx.x * TEAMS + threadIdx.x / TILE_STRIPS; t < source->n_tiles;
		 t += gridDim.x * TEAMS)
	{
		while (chunk + 1 < source->n_chunks && source->chunks[chunk + 1].first_tile <= t)
			chunk++;

		Tile tile = chunk_tile(source, chunk, t);

		if (loop != LOOP_ROWS)
			group_strip(&grouping, &cache, &tile, member, loop == LOOP_STRIPS_TAGGED);
		else
		{
			bool give_up = load_shared32(grouping.input.faults) != 0;

			/* Lanes that finish a row at different times would otherwise stay apart. */
			for (uint32_t i = member; i < TILE_ROWS; i += TILE_STRIPS)
			{
				if (!give_up)
					group_row(&grouping, &cache, &tile, i);
				__syncwarp();
			}
		}
	}
	__syncthreads();
	cache_flush(&cache, all, threadIdx.x, GROUP_THREADS);
}

static void (*const kernels[])(Grouping, CacheShape) = {
	group_kernel<LOOP_ROWS>, group_kernel<LOOP_STRIPS>, group_kernel<LOOP_STRIPS_TAGGED>};

cudaError_t
cuda_group_start(void)
{
	cudaError_t error = cudaSuccess;

	for (auto kernel : kernels)
		if (error == cudaSuccess)
			error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
										 (int) device_properties.sharedMemPerBlockOptin);
	return error;
}

void
cuda_group(Work *work, const Grouping *grouping)
{
	uint32_t n_words = grouping->accumulators.n_words;
	size_t most = device_properties.sharedMemPerBlockOptin;
	CacheShape shape =
		cache_shape(grouping->n_slots, n_words, CORE_MIN(most, USUAL_CACHE_BYTES), WARP_THREADS);
	CacheShape largest = cache_shape(grouping->n_slots, n_words, most, 1);

	if (shape.tagged && !largest.tagged)
		shape = largest;

	Loop loop = !grouping->columnar ? LOOP_ROWS : shape.tagged ? LOOP_STRIPS_TAGGED : LOOP_STRIPS;
	unsigned blocks = CORE_MIN(divide_up(grouping->input.source.n_tiles, TEAMS),
							   (uint64_t) device_properties.multiProcessorCount);
	Launch launch;

	kernels[loop]<<<blocks, GROUP_THREADS, cache_bytes(shape, n_words), STREAM>>>(*grouping, shape);
}
