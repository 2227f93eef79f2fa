/*
 * deviations.cuh
 *	  The second pass of a variance or a correlation, a strip at a time.
 *
 * Rows are often in the order of their groups. So neighbours in one group share its mean and their
 * atomics.
 */
#ifndef CUDA_DEVIATIONS_CUH
#define CUDA_DEVIATIONS_CUH

#include "group_strip.cuh"

static __device__ __forceinline__ void
end_run(const Grouping *grouping, const GroupCache *cache, const Measure *measure, uint32_t slot,
		Deviations sums)
{
	uint32_t found = group_cache_find(cache, slot);

	if (found != NO_SLOT)
		add_deviations(measure, sums, group_cache_place(cache, found), SCOPE_LOCAL);
	else
		add_deviations(measure, sums, table_place(&grouping->accumulators, slot), SCOPE_GLOBAL);
}

static __device__ __forceinline__ void
deviate_measure(const Grouping *grouping, const GroupCache *cache, const Measure *measure,
				Row first, const uint32_t slots[STRIP_ROWS], uint32_t rows, bool computed)
{
	const Accumulators *all = &grouping->accumulators;
	const Measure *partner =
		measure_has(measure, WORD_PRODUCTS) ? &all->measures[measure->partner] : measure;
	Strip values = strip_of_measure(measure, first, computed);
	Strip others = partner != measure ? strip_of_measure(partner, first, computed) : values;
	Deviations sums = {};
	double mean = 0;
	double other_mean = 0;
	bool in_run = false;

	rows &= values.valid;
	FOR_STRIP_ROWS (r)
	{
		if (rows & (1u << r))
		{
			if (!in_run)
			{
				const uint64_t *state = table_place(all, slots[r]).first;

				mean = measure_mean(measure, state);
				other_mean = partner != measure ? measure_mean(partner, state) : mean;
				sums = Deviations{-0.0, -0.0, -0.0};
			}

			double distance = bits_to_double(values.at[r]) - mean;

			sums.drift += distance;
			sums.squares += distance * distance;
			sums.products += distance * (bits_to_double(others.at[r]) - other_mean);
			in_run =
				r + 1 < STRIP_ROWS && (rows & (2u << r)) && slots[r] == slots[(r + 1) % STRIP_ROWS];
			if (!in_run)
				end_run(grouping, cache, measure, slots[r], sums);
		}
	}
}

static __device__ __forceinline__ void
deviate_strip(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t strip,
			  bool computed)
{
	const Accumulators *all = &grouping->accumulators;
	uint32_t shown = strip_taken(grouping->kept, tile, strip);

	if (shown == 0)
		return;

	StripSlots slots = strip_slots(grouping, tile, strip, computed);

	for (const Measure *measure = all->measures; measure < all->measures + all->n_measures;
		 measure++)
		if (measure_has(measure, WORD_DRIFT))
			deviate_measure(grouping, cache, measure, tile_row(tile, strip * STRIP_ROWS), slots.at,
							shown, computed);
}

#endif /* CUDA_DEVIATIONS_CUH */
