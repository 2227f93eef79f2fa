/*
 * group_narrow.cu
 *	  Counts, and sums of floats and of small integers, over groups that all fit in shared memory.
 *
 * Shared memory adds 32 bits at once, so here an integer word is a signed 32-bit cell. A cell that
 * wraps sends its carry straight to the table, which small terms make rare. Nothing branches on a
 * row: a hidden row goes to a spare line, and a NULL adds 1 to its measure's count of NULLs where a
 * value would add to the sum.
 */
#include "tiles.cuh"

/* Threads that add floats to one word make each other retry. Integers need only separate banks. */
#define INTEGER_REPLICAS WARP_THREADS
#define FLOAT_REPLICAS 256

/* Replicas may not take more; the first-level cache has the rest. */
#define REPLICA_BYTES (160u << 10)

/* A plane has a cell for each line and replica. Each word has a plane, and a float sum two more. */
struct Planes
{
	uint32_t replica_bits;
	uint32_t size; /* even */
};

static __host__ __device__ uint32_t
plane_count(const Grouping *grouping)
{
	return grouping->accumulators.n_words + 2 * grouping->n_float_sums;
}

static __device__ __forceinline__ void
find_cells(const Grouping *grouping, Planes planes, const Tile *tile, uint32_t strip,
		   uint32_t shown, bool computed, uint32_t at[STRIP_ROWS])
{
	uint32_t replica = threadIdx.x & ((1u << planes.replica_bits) - 1);

	strip_slots(grouping, tile, strip, computed, at);
	FOR_STRIP_ROWS (r)
		at[r] =
			(((shown & (1u << r)) ? at[r] : grouping->n_slots) << planes.replica_bits) + replica;
}

static __device__ __forceinline__ void
count_nulls(const Measure *measure, uint32_t *cells, Planes planes, const uint32_t at[STRIP_ROWS],
			uint32_t valid)
{
	uint32_t *nulls = cells + measure->words[WORD_NULLS] * planes.size;

	if (!measure_has(measure, WORD_NULLS))
		return;
	FOR_STRIP_ROWS (r)
		if (!(valid & (1u << r)))
			atomicAdd(&nulls[at[r]], 1);
}

static __device__ __forceinline__ void
add_integers(const Grouping *grouping, const Measure *measure, uint32_t *cells, Planes planes,
			 const uint32_t at[STRIP_ROWS], const Strip *values)
{
	uint32_t sum = measure->words[WORD_SUM] * planes.size;
	uint32_t nulls = measure->words[WORD_NULLS] * planes.size;
	uint32_t wraps[STRIP_ROWS]; /* in the sign bit */
	uint32_t any_wraps = 0;

	FOR_STRIP_ROWS (r)
	{
		bool valid = values->valid & (1u << r);
		uint32_t term = valid ? (uint32_t) values->at[r] : 1;
		uint32_t before = atomicAdd(&cells[(valid ? sum : nulls) + at[r]], term);

		wraps[r] = sum_wraps(before, term);
		any_wraps |= wraps[r];
	}
	if ((int32_t) any_wraps >= 0)
		return;

	/* No count can wrap, and the spare line may. */
	FOR_STRIP_ROWS (r)
	{
		uint32_t slot = at[r] >> planes.replica_bits;

		if ((int32_t) wraps[r] < 0 && slot < grouping->n_slots)
			send_carry(grouping, slot, measure, (uint32_t) values->at[r]);
	}
}

static __device__ __forceinline__ void
add_floats(const Grouping *grouping, const Measure *measure, uint64_t *sums,
		   const uint32_t at[STRIP_ROWS], const Strip *values, uint32_t shown)
{
	strip_check_floats(grouping, measure, values, shown);
	FOR_STRIP_ROWS (r)
		if (shown & values->valid & (1u << r))
			atomic_add_float(&sums[at[r]], bits_to_double(values->at[r]), SCOPE_LOCAL);
}

static __device__ __forceinline__ void
add_strip(const Grouping *grouping, uint32_t *cells, Planes planes, const Tile *tile,
		  uint32_t strip, uint32_t shown, bool computed)
{
	Row first = tile_row(tile, strip * STRIP_ROWS);
	const Accumulators *all = &grouping->accumulators;
	uint64_t *float_sums = (uint64_t *) (cells + all->n_words * planes.size);
	uint32_t at[STRIP_ROWS];

	find_cells(grouping, planes, tile, strip, shown, computed, at);
	FOR_STRIP_ROWS (r)
		atomicAdd(&cells[at[r]], 1);
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure measure = all->measures[m];

		if (measure_has(&measure, WORD_SUM))
		{
			Strip values = strip_of_measure(&measure, first, computed);

			add_integers(grouping, &measure, cells, planes, at, &values);
			continue;
		}

		Strip values = strip_of_measure(&measure, first, computed);

		count_nulls(&measure, cells, planes, at, values.valid);
		if (measure_has(&measure, WORD_SUM_FLOAT))
		{
			add_floats(grouping, &measure, float_sums, at, &values, shown);
			float_sums += planes.size;
		}
	}
}

/* Threads begin at different replicas, and so in different banks. */
static __device__ void
flush_word(const Grouping *grouping, const uint32_t *plane, Planes planes, uint32_t w)
{
	const Word *word = &grouping->accumulators.words[w];
	uint32_t replicas = 1u << planes.replica_bits;

	/* Each word starts where the last ended, so that few groups still keep many threads busy. */
	for (uint32_t slot = (threadIdx.x + w * WARP_THREADS) % blockDim.x; slot < grouping->n_slots;
		 slot += blockDim.x)
	{
		int64_t total = 0;
		double float_total = -0.0;

		for (uint32_t i = 0; i < replicas; i++)
		{
			uint32_t cell = slot * replicas + ((slot + i) & (replicas - 1));

			if (word->merge == MERGE_ADD)
				total += (int32_t) plane[cell];
			else
				float_total += ((const double *) plane)[cell];
		}
		word_merge(place_word(table_place(&grouping->accumulators, slot), w), word,
				   word->merge == MERGE_ADD ? total : double_to_bits(float_total), SCOPE_GLOBAL);
	}
}

template <GroupLoop loop>
static __global__ void
__launch_bounds__(block_threads(loop), 1)
	narrow_kernel(const __grid_constant__ Grouping grouping, Planes planes)
{
	extern __shared__ uint64_t shared[];
	const Accumulators *all = &grouping.accumulators;
	uint32_t *cells = (uint32_t *) shared;
	uint32_t float_start = all->n_words * planes.size / 2;

	for (uint32_t i = threadIdx.x; i < plane_count(&grouping) * planes.size / 2; i += blockDim.x)
		shared[i] = i < float_start ? 0 : SIGN_BIT;
	__syncthreads();
	for_block_tiles(&grouping.input.source, block_threads(loop),
					[&](const Tile &tile, uint32_t strip)
					{
						uint32_t shown = strip_kept(&grouping, &tile, strip);

						if (shown != 0)
							add_strip(&grouping, cells, planes, &tile, strip, shown,
									  loop == LOOP_STRIPS);
					});
	__syncthreads();
	for (uint32_t w = 0; w < all->n_words; w++)
		if (all->words[w].merge == MERGE_ADD)
			flush_word(&grouping, cells + w * planes.size, planes, w);
	for (uint32_t m = 0, plane = all->n_words; m < all->n_measures; m++)
	{
		if (measure_has(&all->measures[m], WORD_SUM_FLOAT))
		{
			flush_word(&grouping, cells + plane * planes.size, planes,
					   all->measures[m].words[WORD_SUM_FLOAT]);
			plane += 2;
		}
	}
}

cudaError_t
cuda_group_narrow_start(void)
{
	cudaError_t error = prepare_group_kernel(narrow_kernel<LOOP_STRIPS>);

	return error == cudaSuccess ? prepare_group_kernel(narrow_kernel<LOOP_COLUMNS>) : error;
}

bool
cuda_group_narrow(const Grouping *grouping)
{
	uint64_t lines = round_up((uint64_t) grouping->n_slots + 1, 2);
	uint64_t bytes = lines * plane_count(grouping) * sizeof(uint32_t);
	uint32_t most_replicas = grouping->n_float_sums > 0 ? FLOAT_REPLICAS : INTEGER_REPLICAS;
	uint32_t bits = 0;

	if (!grouping->narrow || grouping->second_pass ||
		bytes > device_properties.sharedMemPerBlockOptin)
		return false;
	while (2u << bits <= most_replicas &&
		   bytes << (bits + 1) <= CORE_MIN(REPLICA_BYTES, device_properties.sharedMemPerBlockOptin))
		bits++;

	auto kernel =
		grouping->loop == LOOP_STRIPS ? narrow_kernel<LOOP_STRIPS> : narrow_kernel<LOOP_COLUMNS>;
	uint32_t threads = block_threads(grouping->loop);
	Launch launch;

	kernel<<<block_count(&grouping->input.source, threads), threads, bytes << bits, STREAM>>>(
		*grouping, Planes{bits, (uint32_t) lines << bits});
	return true;
}
