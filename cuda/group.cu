/*
 * group.cu
 *	  Grouping. One block on each multiprocessor keeps a GroupCache in shared memory, and takes its
 *	  share of the tiles.
 */
#include "tiles.cuh"

/* The rest is left to the first-level cache, which shares the memory, unless all groups then fit.
 */
#define USUAL_CACHE_BYTES (96u << 10)

/* With this many, at most four threads share a word. */
#define MAX_REPLICAS 256

static __device__ __forceinline__ void
group_rows(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t member)
{
	bool give_up = load_shared32(grouping->input.faults) != 0;

	/* Lanes that finish a row at different times would otherwise stay apart. */
	for (uint32_t i = member; i < TILE_ROWS; i += TILE_STRIPS)
	{
		if (!give_up)
			group_row(grouping, cache, tile, i);
		__syncwarp();
	}
}

template <GroupLoop loop, bool tagged>
static __global__ void
__launch_bounds__(block_threads(loop), 1)
	group_kernel(const __grid_constant__ Grouping grouping, CacheShape shape)
{
	extern __shared__ uint64_t shared[];
	const Accumulators *all = &grouping.accumulators;

	GroupCache cache = cache_attach(shared, shape, all->n_words, threadIdx.x);

	cache_clear(&cache, all, threadIdx.x, block_threads(loop));
	__syncthreads();
	for_block_tiles(&grouping.input.source, block_threads(loop),
					[&](const Tile &tile, uint32_t member)
					{
						if (loop != LOOP_ROWS)
							group_strip(&grouping, &cache, &tile, member, tagged,
										loop == LOOP_STRIPS);
						else
							group_rows(&grouping, &cache, &tile, member);
					});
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
	cudaError_t error = cuda_group_narrow_start();

	for (auto &pair : kernels)
		for (Kernel kernel : pair)
			if (error == cudaSuccess)
				error = allow_all_shared_memory(kernel);
	return error;
}

void
cuda_group(Work *work, const Grouping *grouping)
{
	if (cuda_group_narrow(grouping))
		return;

	uint32_t n_words = grouping->accumulators.n_words;
	size_t most = device_properties.sharedMemPerBlockOptin;
	CacheShape shape =
		cache_shape(grouping->n_slots, n_words, CORE_MIN(most, USUAL_CACHE_BYTES), MAX_REPLICAS);
	CacheShape largest = cache_shape(grouping->n_slots, n_words, most, 1);

	if (shape.tagged && !largest.tagged)
		shape = largest;

	GroupLoop loop = grouping->loop == LOOP_DEVIATIONS ? LOOP_ROWS : grouping->loop;
	uint32_t threads = block_threads(loop);
	unsigned blocks = block_count(&grouping->input.source, threads);
	Launch launch;

	kernels[loop][shape.tagged]<<<blocks, threads, cache_bytes(shape, n_words), STREAM>>>(*grouping,
																						  shape);
}
