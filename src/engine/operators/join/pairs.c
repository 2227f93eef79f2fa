/*
 * pairs.c
 *	  Listing the pairs of rows with equal keys.
 *
 * They are counted first, and then come in pieces. So however many there are, the memory for them
 * is bounded, and a cancel waits for one piece at most.
 */
#include "engine/operators/join/join.h"
#include "engine/operators/select.h"

#define LEAST_PIECE (1u << 12)
#define LARGEST_PIECE (1u << 24)

/* A piece has no more than one pair for so many bytes of the free memory. */
#define FREE_BYTES_PER_PAIR 512

static FamilyStep
list_families(BuiltTable *built)
{
	Work *work = built->work;
	size_t n = built->n_places;
	FamilyStep step = {.ids = built->table.ids,
					   .leader_of = built->table.leader_of,
					   .ranks = work_allocate(work, n * sizeof(uint32_t)),
					   .starts = rows_allocate(work, &built->owned, (n + 1) * sizeof(uint64_t)),
					   .members = rows_allocate(work, &built->owned, n * sizeof(uint32_t))};

	work_zero(work, step.starts, (n + 1) * sizeof(uint64_t));
	work_step(work, STEP_count_family, &step, n);
	work_running_sum(work, step.starts, n);
	work_step(work, STEP_list_family, &step, n);
	work_release(work, step.ranks);
	return step;
}

PairLister
pairs_create(BuiltTable *built)
{
	uint64_t affordable = (memory_limit() - memory_used()) / FREE_BYTES_PER_PAIR;
	PairLister lister = {.built = built,
						 .step = {.found = built->table.found},
						 .piece_size = CORE_MIN(CORE_MAX(affordable, LEAST_PIECE), LARGEST_PIECE)};

	if (!built->is_unique)
		lister.step.families = list_families(built);
	return lister;
}

void
pairs_start(PairLister *lister, const uint64_t *probes, uint64_t skipped, uint64_t taken)
{
	BuiltTable *built = lister->built;
	PairStep *step = &lister->step;
	Work *work = built->work;

	pairs_release(lister);

	RowList hits = list_bits(work, probes, bitmap_words(built->n_probe_ids));

	step->hits = hits.ids;
	step->n_hits = hits.count;
	step->skipped = skipped;
	step->taken = taken;
	lister->n_listed = 0;
	lister->n_pairs = skipped == 0 ? hits.count : 0;
	if (built->is_unique)
		return;
	step->offsets = work_allocate(work, ((size_t) hits.count + 1) * sizeof(uint64_t));
	work_step(work, STEP_count_pairs, step, hits.count);
	lister->n_pairs = work_total(work, step->offsets, hits.count);
}

static void
release_piece(PairLister *lister)
{
	for (int side = 0; side < 2; side++)
	{
		work_release(lister->built->work, lister->step.ids[side]);
		lister->step.ids[side] = NULL;
	}
}

bool
pairs_next(PairLister *lister, RowList piece[2])
{
	PairStep *step = &lister->step;
	Work *work = lister->built->work;

	release_piece(lister);
	if (lister->n_listed == lister->n_pairs || !work_continues(work))
		return false;
	step->first = lister->n_listed;
	step->count = CORE_MIN(lister->n_pairs - lister->n_listed, lister->piece_size);
	lister->n_listed += step->count;
	if (lister->built->is_unique)
	{
		piece[SIDE_PROBE] = (RowList){step->hits + step->first, step->count};
		piece[SIDE_BUILD] = pick_rows(work, (RowList){.ids = step->found}, piece[SIDE_PROBE]);
		step->ids[SIDE_BUILD] = (uint32_t *) piece[SIDE_BUILD].ids;
		return !work_failed(work);
	}
	for (int side = 0; side < 2; side++)
	{
		step->ids[side] = work_allocate(work, step->count * sizeof(uint32_t));
		piece[side] = (RowList){step->ids[side], step->count};
	}
	work_step(work, STEP_list_pairs, step, divide_up(step->count, STRIP_ROWS));
	return !work_failed(work);
}

void
pairs_release(PairLister *lister)
{
	release_piece(lister);
	work_release(lister->built->work, (void *) lister->step.hits);
	work_release(lister->built->work, lister->step.offsets);
	lister->step.hits = NULL;
	lister->step.offsets = NULL;
}
