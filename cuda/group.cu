/*
 * group.cu
 *	  Grouping. One block on each multiprocessor keeps a GroupCache in shared memory, and takes its
 *	  share of the tiles.
 */
#include "core/group_strip.h"
#include "launch.cuh"

/*
 * A lone block has all the shared memory for one cache, and leaves the fewest caches to merge.
 * Computing on strips needs more registers than the largest block leaves each thread.
 */
static constexpr __host__ __device__ uint32_t
block_threads(GroupLoop loop)
{
	return loop == LOOP_STRIPS ? 768 : 1024;
}

/* The rest is left to the first-level cache, which shares the memory, unless all groups then fit.
 */
#define USUAL_CACHE_BYTES (96u << 10)

/* With this many, at most four threads share a word. */
#define MAX_REPLICAS 256

template <GroupLoop loop, bool tagged>
static __global__ void
__launch_bounds__(block_threads(loop), 1)
	group_kernel(const __grid_constant__ Grouping grouping, CacheShape shape)
{
	extern __shared__ uint64_t shared[];
	const Accumulators *all = &grouping.accumulators;
	const RowSource *source = &grouping.input.source;
	GroupCache cache = cache_attach(shared, shape, all->n_words, threadIdx.x);

	/* A team of TILE_STRIPS threads takes a tile at a time. */
	const uint32_t teams = block_threads(loop) / TILE_STRIPS;
	uint32_t member = threadIdx.x % TILE_STRIPS;
	uint32_t chunk = 0;

	cache_clear(&cache, all, threadIdx.x, block_threads(loop));
	__syncthreads();
	for (uint32_t t = blockIdx.x * teams + threadIdx.x / TILE_STRIPS; t < source->n_tiles;
		 t += gridDim.x * teams)
	{
		while (chunk + 1 < source->n_chunks && source->chunks[chunk + 1].first_tile <= t)
			chunk++;

		Tile tile = chunk_tile(source, chunk, t);

		if (loop != LOOP_ROWS)
			group_strip(&grouping, &cache, &tile, member, tagged, loop == LOOP_STRIPS);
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
	for (uint32_t half = shape.replicas / 2; half > 0; half /= 2)
	{
		__syncthreads();
		cache_fold(&cache, all, half, threadIdx.x, block_threads(loop));
	}
	__syncthreads();
	cache_flush(&cache, all, threadIdx.x, block_threads(loop));
}

typedef void (*Kernel)(Grouping, CacheShape);

/* By loop, and by whether the cache is tagged. */
static const Kernel kernels[][2] = {
	{group_kernel<LOOP_ROWS, true>, group_kernel<LOOP_ROWS, true>},
	{group_kernel<LOOP_STRIPS, false>, group_kernel<LOOP_STRIPS, true>},
	{group_kernel<LOOP_COLUMNS, false>, group_kernel<LOOP_COLUMNS, true>},
};

cudaError_t
cuda_group_start(void)
{
	cudaError_t error = cudaSuccess;

	for (auto &pair : kernels)
		for (Kernel kernel : pair)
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
		cache_shape(grouping->n_slots, n_words, CORE_MIN(most, USUAL_CACHE_BYTES), MAX_REPLICAS);
	CacheShape largest = cache_shape(grouping->n_slots, n_words, most, 1);

	if (shape.tagged && !largest.tagged)
		shape = largest;

	GroupLoop loop = grouping->loop == LOOP_DEVIATIONS ? LOOP_ROWS : grouping->loop;
	uint32_t threads = block_threads(loop);
	unsigned blocks = CORE_MIN(divide_up(grouping->input.source.n_tiles, threads / TILE_STRIPS),
							   (uint64_t) device_properties.multiProcessorCount);
	Launch launch;

	kernels[loop][shape.tagged]<<<blocks, threads, cache_bytes(shape, n_words), STREAM>>>(*grouping,
																						  shape);
}
