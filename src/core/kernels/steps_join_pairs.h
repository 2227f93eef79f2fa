/*
 * steps_join_pairs.h
 *	  The steps that list the pairs of rows with equal keys, when build rows share a key.
 *
 * A thread writes a few consecutive pairs, whichever rows they belong to. So a key that holds most
 * of the rows is shared among as many threads as its pairs call for.
 */
#ifndef CORE_KERNELS_STEPS_JOIN_PAIRS_H
#define CORE_KERNELS_STEPS_JOIN_PAIRS_H

#include "core/kernels/steps_join_table.h"

/* The build rows with one leader are a family. */
typedef struct FamilyStep
{
	const uint32_t *ids; /* these two are the JoinTable's */
	const uint32_t *leader_of;
	uint32_t *ranks;   /* of each place, in its family */
	uint64_t *starts;  /* each leader's count, and then the running sum */
	uint32_t *members; /* ids, by family */
} FamilyStep;

/* This and the next are for each place. */
CORE_FN void
step_count_family(const FamilyStep *step, uint64_t place)
{
	if (step->leader_of[place] != NO_ROW)
		step->ranks[place] = (uint32_t) atomic_next(&step->starts[step->leader_of[place]]);
}

CORE_FN void
step_list_family(const FamilyStep *step, uint64_t place)
{
	if (step->leader_of[place] != NO_ROW)
		step->members[step->starts[step->leader_of[place]] + step->ranks[place]] =
			list_item(step->ids, place);
}

typedef struct PairStep
{
	FamilyStep families;
	const uint32_t *found; /* the JoinTable's */
	const uint32_t *hits;  /* the ids of the probe rows to pair... */
	uint32_t n_hits;
	uint64_t skipped; /* ...with no more than "taken" of their family, after so many */
	uint64_t taken;
	uint64_t *offsets; /* each hit's count of pairs, and then the running sum */

	/* One piece of the pairs. */
	uint64_t first;
	uint32_t count;
	uint32_t *ids[2]; /* by JoinSide */
} PairStep;

/* For each hit. */
CORE_FN void
step_count_pairs(const PairStep *step, uint64_t hit)
{
	const uint64_t *start = &step->families.starts[step->found[step->hits[hit]]];
	uint64_t size = start[1] - start[0];

	step->offsets[hit] = CORE_MIN(size - CORE_MIN(size, step->skipped), step->taken);
}

/* The last hit, from "low" on, whose pairs begin no later than this one. */
CORE_FN uint32_t
hit_of_pair(const PairStep *step, uint32_t low, uint64_t pair)
{
	if (step->offsets[low + 1] > pair)
		return low;
	if (step->offsets[low + 2] > pair)
		return low + 1;
	for (uint32_t high = step->n_hits; high - low > 1;)
	{
		uint32_t middle = low + (high - low) / 2;

		if (step->offsets[middle] <= pair)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* For each strip of the piece. */
CORE_FN void
step_list_pairs(const PairStep *step, uint64_t strip)
{
	uint32_t hit = 0;

	for (uint64_t i = strip * STRIP_ROWS; i < CORE_MIN((strip + 1) * STRIP_ROWS, step->count); i++)
	{
		hit = hit_of_pair(step, hit, step->first + i);

		uint32_t probe = step->hits[hit];
		uint64_t rank = step->skipped + step->first + i - step->offsets[hit];

		step->ids[SIDE_BUILD][i] =
			step->families.members[step->families.starts[step->found[probe]] + rank];
		step->ids[SIDE_PROBE][i] = probe;
	}
}

typedef struct MarkStep
{
	const uint32_t *ids;
	uint64_t *bitmap;
} MarkStep;

/* For each member of the list. */
CORE_FN void
step_mark_row(const MarkStep *step, uint64_t i)
{
	atomic_set_bit(step->bitmap, step->ids[i]);
}

#endif /* CORE_KERNELS_STEPS_JOIN_PAIRS_H */
