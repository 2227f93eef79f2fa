/*
 * spill.cuh
 *	  Where a narrow grouping adds the rows that find no line in its block's cache.
 *
 * The second-level cache does about 100 billion scattered atomics a second, and far fewer once
 * their words outgrow it. So these rows go to a compact copy of the table: a plane of 32-bit cells
 * for each word. The row count and the first integer sum are the halves of a 64-bit
 * cell, and one atomic adds to both. A sum that wraps sends its carry to the table itself.
 */
#ifndef CUDA_SPILL_CUH
#define CUDA_SPILL_CUH

#include "tiles.cuh"

/* The planes are: two for word 0 and that sum, one for each other word, two for each float sum. */
struct Spill
{
	uint32_t *cells;
	size_t size; /* of a plane; even */
};

static __host__ __device__ uint32_t
spill_planes(const Grouping *grouping)
{
	return 1 + grouping->accumulators.n_words + 2 * grouping->n_float_sums;
}

static __device__ __forceinline__ uint32_t *
word_plane(Spill spill, uint32_t word)
{
	return spill.cells + (word + 1) * spill.size;
}

static __device__ __forceinline__ uint64_t *
float_plane(const Grouping *grouping, Spill spill, uint32_t float_sum)
{
	return (uint64_t *) word_plane(spill, grouping->accumulators.n_words + 2 * float_sum);
}

static __device__ __forceinline__ void
spill_integers(const Grouping *grouping, Spill spill, const Measure *measure, const uint32_t *slots,
			   uint32_t rows, const Strip *values, bool rides)
{
	uint32_t *sums = word_plane(spill, measure->words[WORD_SUM]);
	uint32_t terms[STRIP_ROWS];
	uint32_t before[STRIP_ROWS];
	uint32_t run_sum = 0;
	uint32_t run_rows = 0;

	/*
	 * A table is often stored in the order of its key, so neighbours in one group share an atomic.
	 */
	FOR_STRIP_ROWS (r)
	{
		bool goes_on =
			r + 1 < STRIP_ROWS && (rows >> r & 3) == 3 && slots[r] == slots[(r + 1) % STRIP_ROWS];

		run_sum += (rows & values->valid & (1u << r)) ? (uint32_t) values->at[r] : 0;
		run_rows += rows >> r & 1;
		terms[r] = goes_on ? 0 : run_sum;
		before[r] = 0;
		if (goes_on)
			continue;
		if (rides && run_rows > 0)
			before[r] = atomicAdd((unsigned long long *) spill.cells + slots[r],
								  (uint64_t) run_sum << 32 | run_rows) >>
						32;
		else if (run_sum != 0)
			before[r] = atomicAdd(&sums[slots[r]], run_sum);
		run_sum = run_rows = 0;
	}
	FOR_STRIP_ROWS (r)
		if ((int32_t) sum_wraps(before[r], terms[r]) < 0)
			atomic_add(
				measure_word(measure, WORD_SUM, table_place(&grouping->accumulators, slots[r])),
				sum_carry(terms[r]), SCOPE_GLOBAL);
}

static __device__ __forceinline__ void
spill_strip(const Grouping *grouping, const GroupCache *cache, Spill spill, const Tile *tile,
			uint32_t strip, bool computed)
{
	const Accumulators *all = &grouping->accumulators;
	uint32_t shown = strip_taken(grouping->kept, tile, strip);

	if (shown == 0)
		return;

	Row first = tile_row(tile, strip * STRIP_ROWS);
	StripGroups groups = strip_groups(grouping, cache, tile, strip, shown, true, computed);
	uint32_t rows = groups.in_table;
	uint32_t n_floats = 0;

	FOR_STRIP_ROWS (r)
	{
		if (groups.in_cache & (1u << r))
			atomic_add(group_cache_place(cache, groups.at[r]).first, 1, SCOPE_LOCAL);
		else if (grouping->first_int_sum == NO_WORD && (rows & (1u << r)))
			atomicAdd(&spill.cells[2 * (size_t) groups.at[r]], 1);
	}
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure *measure = &all->measures[m];
		Strip values = strip_of_measure(measure, first, computed);
		uint32_t *nulls = word_plane(spill, measure->words[WORD_NULLS]);

		strip_accumulate(grouping, cache, &groups, measure, &values, false, true);
		FOR_STRIP_ROWS (r)
			if (measure_has(measure, WORD_NULLS) && (rows & ~values.valid & (1u << r)))
				atomicAdd(&nulls[groups.at[r]], 1);
		if (measure_has(measure, WORD_SUM))
			spill_integers(grouping, spill, measure, groups.at, rows, &values,
						   measure->words[WORD_SUM] == grouping->first_int_sum);
		else if (measure_has(measure, WORD_SUM_FLOAT))
		{
			uint64_t *sums = float_plane(grouping, spill, n_floats++);

			FOR_STRIP_ROWS (r)
				if (rows & values.valid & (1u << r))
					atomic_add_float(&sums[groups.at[r]], bits_to_double(values.at[r]),
									 SCOPE_GLOBAL);
		}
	}
}

static __global__ void
clear_spill_kernel(const __grid_constant__ Grouping grouping, Spill spill)
{
	uint64_t *word = (uint64_t *) spill.cells + (size_t) blockIdx.x * blockDim.x + threadIdx.x;

	if (word < float_plane(&grouping, spill, grouping.n_float_sums))
		*word = word < float_plane(&grouping, spill, 0) ? 0 : SIGN_BIT;
}

static __global__ void
merge_spill_kernel(const __grid_constant__ Grouping grouping, Spill spill)
{
	const Accumulators *all = &grouping.accumulators;
	size_t slot = (size_t) blockIdx.x * blockDim.x + threadIdx.x;
	uint32_t n_floats = 0;

	if (slot >= grouping.n_slots || spill.cells[2 * slot] == 0)
		return;

	uint64_t *state = table_place(all, slot).first;

	state[0] += spill.cells[2 * slot];
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure *measure = &all->measures[m];
		uint32_t sum = measure->words[WORD_SUM];
		uint32_t float_sum = measure->words[WORD_SUM_FLOAT];

		if (measure_has(measure, WORD_NULLS))
			state[measure->words[WORD_NULLS]] +=
				word_plane(spill, measure->words[WORD_NULLS])[slot];
		if (sum != NO_WORD)
			state[sum] += (int32_t) (sum == grouping.first_int_sum ? spill.cells[2 * slot + 1]
																   : word_plane(spill, sum)[slot]);
		else if (float_sum != NO_WORD)
			state[float_sum] =
				double_to_bits(bits_to_double(state[float_sum]) +
							   bits_to_double(float_plane(&grouping, spill, n_floats++)[slot]));
	}
}

#endif /* CUDA_SPILL_CUH */
