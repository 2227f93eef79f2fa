/*
 * select.c
 *	  Choosing rows, and listing them.
 */
#include "engine/operators/select.h"

uint64_t *
filter_rows(const Rows *rows)
{
	uint64_t n_ids = count_ids(rows);
	uint64_t *kept = work_allocate(rows->work, bitmap_bytes(n_ids));

	if (n_ids > 0 && work_is_ready(rows->work))
		backend.filter(rows->work, &rows->input, kept);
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
list_rows(Rows *rows)
{
	if (rows->is_listed)
		return rows->list;
	rows->is_listed = true;
	if (rows->dense && rows->filter == NO_NODE)
		return rows->list = (RowList){NULL, rows->n_rows};

	uint64_t *kept = filter_rows(rows);

	rows->list = list_bits(rows->work, kept, bitmap_words(count_ids(rows)));
	work_release(rows->work, kept);
	if (rows->filter_can_fail)
		read_faults(rows);
	return rows->list;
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
read_faults(const Rows *rows)
{
	const Arena *arena = &rows->input.arena;
	uint64_t arena_used = 0;
	uint32_t faults = 0;

	work_download(rows->work, &faults, rows->input.faults, sizeof(faults));
	if ((faults & FAULT_ROW) && arena->size > 0)
		work_download(rows->work, &arena_used, arena->used, sizeof(arena_used));
	if (arena_used > arena->size)
		work_fail(rows->work, STATUS_NO_MEMORY, "there is no room for the computed values");
	else if (faults & FAULT_ROW)
		work_fail(rows->work, STATUS_ROW_ERROR, "a row may raise an error");
	else if (faults >= FAULT_FIRST_TRAP)
		work_fail(rows->work, STATUS_TRAPPED, "%u", faults / FAULT_FIRST_TRAP);
	return faults;
}
