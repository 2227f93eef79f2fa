/*
 * select.c
 *	  Choosing rows, and listing them.
 */
#include "engine/select.h"

uint64_t *
filter_rows(const Stage *stage)
{
	uint64_t n_ids = count_ids(stage);
	uint64_t *kept = work_allocate(stage->work, bitmap_bytes(n_ids));

	if (n_ids > 0 && work_is_ready(stage->work))
		backend.filter(stage->work, &stage->input, kept);
	return kept;
}

RowList
list_bits(Work *work, const uint64_t *bitmap, uint64_t n_words)
{
	SelectStep step = {.kept = bitmap,
					   .places = work_allocate(work, (n_words + 1) * sizeof(uint64_t))};

	work_step(work, STEP_count_kept, &step, n_words);

	uint32_t count = work_total(work, step.places, n_words);

	step.to = work_allocate(work, count * sizeof(uint32_t));
	work_step(work, STEP_list_kept, &step, count == 0 ? 0 : n_words * 64);
	work_release(work, step.places);
	return (RowList){step.to, count};
}

RowList
select_rows(const Stage *stage)
{
	if (stage->dense && stage->input.filter == NULL)
		return (RowList){NULL, stage->n_rows};

	uint64_t *kept = filter_rows(stage);
	RowList rows = list_bits(stage->work, kept, bitmap_words(count_ids(stage)));

	work_release(stage->work, kept);
	return rows;
}

RowList
sample_rows(Work *work, RowList from, uint32_t stride)
{
	uint32_t count = from.count / stride;
	SelectStep step = {
		.from = from.ids, .to = work_allocate(work, count * sizeof(uint32_t)), .stride = stride};

	work_step(work, STEP_pick, &step, count);
	return (RowList){step.to, count};
}

RowList
pick_rows(Work *work, RowList from, RowList places)
{
	if (from.ids == NULL)
		return places;

	SelectStep step = {.from = from.ids,
					   .picks = places.ids,
					   .to = work_allocate(work, places.count * sizeof(uint32_t))};

	work_step(work, STEP_pick, &step, places.count);
	return (RowList){step.to, places.count};
}

uint32_t
read_faults(const Stage *stage)
{
	const Arena *arena = &stage->input.arena;
	uint64_t arena_used = 0;
	uint32_t faults = 0;

	work_download(stage->work, &faults, stage->input.faults, sizeof(faults));
	if ((faults & FAULT_ROW) && arena->size > 0)
		work_download(stage->work, &arena_used, arena->used, sizeof(arena_used));
	if (arena_used > arena->size)
		work_fail(stage->work, STATUS_NO_MEMORY, "there is no room for the computed values");
	else if (faults & FAULT_ROW)
		work_fail(stage->work, STATUS_ROW_ERROR, "a row may raise an error");
	else if (faults >= FAULT_FIRST_TRAP)
		work_fail(stage->work, STATUS_TRAPPED, "%u", faults / FAULT_FIRST_TRAP);
	return faults;
}
