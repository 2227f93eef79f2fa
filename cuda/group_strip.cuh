/*
 * group_strip.cuh
 *	  The specialised loop for the commonest shape: numbers, whose keys are digits.
 *
 * It decides what to do once for a strip of rows and not once for each. Its two flags are constants
 * in each caller: "tagged" repeats the cache's shape, and "computed" is false if every key and
 * measure is a bare column.
 */
#ifndef CUDA_GROUP_STRIP_CUH
#define CUDA_GROUP_STRIP_CUH

#include "core/kernels/steps_packed_keys.h"

typedef struct StripGroups
{
	uint32_t at[STRIP_ROWS]; /* each row's place in the cache, or its slot in the table */
	uint32_t in_cache;		 /* a bit for each row */
	uint32_t in_table;
} StripGroups;

/* Runs "action" for each row r whose bit is set in "rows", with its place and scope. */
#define FOR_STRIP_PLACES(groups, rows, action)                           \
	do                                                                   \
	{                                                                    \
		CORE_UNROLL                                                      \
		for (int r = 0; r < STRIP_ROWS; r++)                             \
		{                                                                \
			if (((rows) & (groups).in_cache) & (1u << r))                \
			{                                                            \
				const Scope scope = SCOPE_LOCAL;                         \
				Place place = group_cache_place(cache, (groups).at[r]);  \
				action;                                                  \
			}                                                            \
			else if (tagged && ((rows) & (groups).in_table) & (1u << r)) \
			{                                                            \
				const Scope scope = SCOPE_GLOBAL;                        \
				Place place = table_place(all, (groups).at[r]);          \
				action;                                                  \
			}                                                            \
		}                                                                \
	} while (0)

/* The slot of a row that is not kept may be out of range. */
static __device__ __forceinline__ StripSlots
strip_slots(const Grouping *grouping, const Tile *tile, uint32_t strip, bool computed)
{
	Row first = tile_row(tile, strip * STRIP_ROWS);

	for (uint64_t left = computed ? grouping->read_columns : 0; left != 0; left &= left - 1)
		strip_prefetch(&first.columns[lowest_bit(left)], first.index);
	if (grouping->numbered.slots != NULL)
		return strip_of_slots(grouping->numbered.slots, tile, strip);

	StripSlots slots = {{0}};

	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		Strip keys = strip_of_key(key, first, computed && key->column == NO_COLUMN);

		strip_add_digits(&slots, &keys, (uint32_t) key->min, (uint32_t) key->radix);
	}
	return slots;
}

static __device__ __forceinline__ Strip
strip_of_measure(const Measure *measure, Row first, bool computed)
{
	return computed && measure->column == NO_COLUMN
			   ? strip_run(measure->strip_code, first)
			   : strip_of_column(&first.columns[measure->column], first.index);
}

/* Raises a fault if a float of these rows is too large for the measure's sum. */
static __device__ __forceinline__ void
strip_check_floats(const Grouping *grouping, const Measure *measure, const Strip *values,
				   uint32_t rows)
{
	uint32_t too_large = 0;

	FOR_STRIP_ROWS (r)
		too_large |= (uint32_t) passes_limit(bits_to_double(values->at[r]), measure->float_limit)
					 << r;
	if (too_large & values->valid & rows)
		raise_fault(grouping->input.faults, FAULT_ROW);
}

static __device__ __forceinline__ StripGroups
strip_groups(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t strip,
			 uint32_t shown, bool tagged, bool computed)
{
	StripSlots slots = strip_slots(grouping, tile, strip, computed);
	StripGroups groups = {{0}, shown, 0};

	CORE_UNROLL
	for (int r = 0; r < STRIP_ROWS; r++)
	{
		groups.at[r] = slots.at[r];
		if (!tagged)
			groups.at[r] = groups.at[r] * cache->shape.replicas + cache->replica;
		else if (shown & (1u << r))
		{
			uint32_t found = group_cache_find(cache, groups.at[r]);

			if (found != NO_SLOT)
				groups.at[r] = found;
			else
				groups.in_table |= 1u << r;
		}
	}
	groups.in_cache &= ~groups.in_table;
	return groups;
}

/*
 * Adds these rows' terms to one word of their groups in the cache. As in atomic_add(), a word is
 * two halves; but here all eight carries are waited for together.
 */
static __device__ __forceinline__ void
add_in_cache(const Grouping *grouping, const GroupCache *cache, const StripGroups *groups,
			 uint32_t rows, uint32_t word, const uint64_t terms[STRIP_ROWS])
{
	uint64_t *plane = place_word(group_cache_place(cache, 0), word);
	uint32_t at[STRIP_ROWS];
	uint32_t highs[STRIP_ROWS];

	/* Any other row adds 0, at a place where it does not hold up its warp's other lanes. */
	uint32_t idle = CORE_MIN(threadIdx.x % warpSize, group_cache_place(cache, 0).stride - 1);

	if (grouping->n_slots == 1)
	{
		uint64_t sum = 0;

		FOR_STRIP_ROWS (r)
			if (rows & (1u << r))
				sum += terms[r];
		atomic_add(&plane[cache->replica], sum, SCOPE_LOCAL);
		return;
	}
	FOR_STRIP_ROWS (r)
	{
		uint64_t term = (rows & (1u << r)) ? terms[r] : 0;

		at[r] = (groups->in_cache & (1u << r)) ? groups->at[r] : idle;
		highs[r] = (term + atomicAdd((uint32_t *) &plane[at[r]], (uint32_t) term)) >> 32;
	}
	FOR_STRIP_ROWS (r)
		if (highs[r] != 0)
			atomicAdd((uint32_t *) &plane[at[r]] + 1, highs[r]);
}

/* A query has under 2^32 rows, so their count never carries. */
static __device__ __forceinline__ void
count_in_cache(const Grouping *grouping, const GroupCache *cache, const StripGroups *groups)
{
	if (grouping->n_slots == 1)
		atomicAdd((uint32_t *) &cache->state[cache->replica], __popc(groups->in_cache));
	else
		FOR_STRIP_ROWS (r)
			if (groups->in_cache & (1u << r))
				atomicAdd((uint32_t *) &cache->state[groups->at[r]], 1);
}

/* Updates one of the measure's words. The kind is a constant. */
static __device__ __forceinline__ void
strip_update(const Grouping *grouping, const GroupCache *cache, const StripGroups *groups,
			 const Measure *measure, WordKind kind, const Strip *values, bool tagged)
{
	const Accumulators *all = &grouping->accumulators;
	uint64_t terms[STRIP_ROWS];

	if (tagged || word_kind_merge(kind) != MERGE_ADD)
	{
		FOR_STRIP_PLACES(*groups, values->valid,
						 accumulate_word(measure, kind, place, values->at[r], scope));
		return;
	}
	FOR_STRIP_ROWS (r)
		terms[r] = word_kind_term(kind, value_int((int64_t) values->at[r]), VALUE_INT);
	add_in_cache(grouping, cache, groups, values->valid & groups->in_cache, measure->words[kind],
				 terms);
}

/* As accumulate_number(), with its choices made once. "narrow" is a constant too. */
static __device__ __forceinline__ void
strip_accumulate(const Grouping *grouping, const GroupCache *cache, const StripGroups *groups,
				 const Measure *measure, const Strip *values, bool tagged, bool narrow)
{
	const Accumulators *all = &grouping->accumulators;

	if (values->valid != STRIP_ALL)
		FOR_STRIP_PLACES(*groups, ~values->valid, accumulate_null(measure, place, scope));
	if (measure_has(measure, WORD_SUM_FLOAT))
		strip_check_floats(grouping, measure, values, groups->in_cache | groups->in_table);
#define UPDATE_WORD(name, merge, flags, ...)                                         \
	if ((!narrow || ((flags) &WORD_IS_NARROW)) && measure_has(measure, WORD_##name)) \
		strip_update(grouping, cache, groups, measure, WORD_##name, values, tagged);
	FOR_EACH_NUMBER_WORD(UPDATE_WORD)
#undef UPDATE_WORD
}

static __device__ __forceinline__ void
group_strip(const Grouping *grouping, const GroupCache *cache, const Tile *tile, uint32_t strip,
			bool tagged, bool computed)
{
	const Accumulators *all = &grouping->accumulators;
	uint32_t shown = strip_taken(grouping->kept, tile, strip);

	if (shown == 0)
		return;

	Row first = tile_row(tile, strip * STRIP_ROWS);
	StripGroups groups = strip_groups(grouping, cache, tile, strip, shown, tagged, computed);

	if (tagged)
		FOR_STRIP_PLACES(groups, shown, atomic_add(place.first, 1, scope));
	else
		count_in_cache(grouping, cache, &groups);
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure *measure = &all->measures[m];
		Strip values = strip_of_measure(measure, first, computed);

		strip_accumulate(grouping, cache, &groups, measure, &values, tagged, false);
	}
}

#endif /* CUDA_GROUP_STRIP_CUH */
