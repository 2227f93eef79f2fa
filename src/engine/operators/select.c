/*
 * select.c
 *	  Choosing rows, and listing them.
 */
#include "engine/operators/compiled/loops.h"
#include "engine/operators/select.h"

#define UNCOUNTED UINT64_MAX

uint64_t *
filter_rows(const Rows *rows)
{
	uint64_t n_ids = count_ids(rows);
	uint64_t *kept = work_allocate(rows->work, bitmap_bytes(n_ids));

	if (n_ids > 0 && work_is_ready(rows->work) && !run_compiled_filter(rows, kept))
		backend.filter(rows->work, &rows->input, kept);
	return kept;
}

/* Runs a step that has its first bitmaps, and leaves the rows no filter. */
static void
hide_rows(Rows *rows, HideStep step)
{
	Work *work = rows->work;
	RowSource *host = &rows->host;
	ChunkView *chunks = work_host(work, host->n_chunks * sizeof(ChunkView));
	uint64_t n_shown = 0;

	step.hidden = rows_allocate(work, &rows->owned, bitmap_bytes(count_ids(rows)));
	step.n_shown = work_upload(work, &n_shown, sizeof(n_shown));
	work_step(work, STEP_hide_rows, &step, bitmap_words(count_ids(rows)) / HIDE_WORDS);
	work_download(work, &n_shown, step.n_shown, sizeof(n_shown));
	work_release(work, step.n_shown);
	if (n_shown < rows->n_rows && !work_failed(work))
	{
		for (uint32_t c = 0; c < host->n_chunks; c++)
		{
			chunks[c] = host->chunks[c];
			chunks[c].skip = step.hidden + (size_t) chunks[c].first_tile * TILE_WORDS;
		}
		host->chunks = chunks;
		rows->input.source.chunks = work_upload(work, chunks, host->n_chunks * sizeof(ChunkView));
		rows->dense = false;
	}
	rows->n_rows = n_shown;
	rows->shown = step.shown;
	rows->filter = NO_NODE;
	rows->filter_can_fail = false;
	rows->input.filter = NULL;
	rows->input.strip_filter = (StripFilter){0};
	rows->input.filters_rows = false;
}

/* The number of rows, if that is known without a kernel. Otherwise UNCOUNTED. */
static uint64_t
known_count(const Rows *rows)
{
	uint64_t count = 0;

	if (rows->shown != NULL)
		return rows->n_rows;
	if (rows->filter != NO_NODE)
		return UNCOUNTED;
	for (uint32_t c = 0; c < rows->host.n_chunks; c++)
	{
		if (rows->host.chunks[c].skip != NULL)
			return UNCOUNTED;
		count += rows->host.chunks[c].n_rows;
	}
	return count;
}

static uint64_t *
filter_and_check(const Rows *rows)
{
	uint64_t *kept = filter_rows(rows);

	if (rows->filter_can_fail)
		read_faults(rows);
	return kept;
}

void
rows_settle(Rows *rows)
{
	uint64_t count = known_count(rows);

	assert(!rows->is_ordered);
	if (count != UNCOUNTED)
	{
		rows->n_rows = count;
		return;
	}

	uint64_t *kept = filter_and_check(rows);

	hide_rows(rows, (HideStep){.before = kept, .shown = kept});
}

void
rows_keep(Rows *rows, const uint64_t *bitmap, bool set)
{
	uint64_t *kept = rows->shown == NULL ? filter_and_check(rows) : NULL;

	assert(!rows->is_ordered);
	rows->is_listed = false;
	hide_rows(rows, (HideStep){.before = kept != NULL ? kept : rows->shown,
							   .test = bitmap,
							   .flip = set ? 0 : UINT64_MAX,
							   .shown = rows_allocate(rows->work, &rows->owned,
													  bitmap_bytes(count_ids(rows)))});
	if (kept != NULL)
		work_release(rows->work, kept);
}

/* It waits for the count only if that is UNCOUNTED. */
static RowList
list_counted_bits(Work *work, const uint64_t *bitmap, uint64_t n_words, uint64_t count)
{
	SelectStep step = {.kept = bitmap,
					   .places = work_allocate(work, (n_words + 1) * sizeof(uint64_t))};

	work_step(work, STEP_count_kept, &step, n_words);
	if (count == UNCOUNTED)
		count = work_total(work, step.places, n_words);
	else if (count > 0)
		work_running_sum(work, step.places, n_words);
	step.to = work_allocate(work, count * sizeof(uint32_t));
	work_step(work, STEP_list_kept, &step, count == 0 ? 0 : n_words * sizeof(uint64_t));
	work_release(work, step.places);
	return (RowList){step.to, work_failed(work) ? 0 : count};
}

RowList
list_bits(Work *work, const uint64_t *bitmap, uint64_t n_words)
{
	return list_counted_bits(work, bitmap, n_words, UNCOUNTED);
}

RowList
list_rows(Rows *rows)
{
	uint64_t n_words = bitmap_words(count_ids(rows));

	if (rows->is_listed)
		return rows->list;
	rows->is_listed = true;
	if (rows->dense && rows->filter == NO_NODE)
		return rows->list = (RowList){NULL, rows->n_rows};
	if (rows->shown != NULL)
		return rows->list = list_counted_bits(rows->work, rows->shown, n_words, rows->n_rows);

	uint64_t *kept = filter_and_check(rows);

	rows->list = list_counted_bits(rows->work, kept, n_words, known_count(rows));
	work_release(rows->work, kept);
	return rows->list;
}

static RowList
pick_evenly(Work *work, RowList from, uint32_t first, uint32_t stride)
{
	uint32_t count = (from.count - first) / stride;
	SelectStep step = {.from = from.ids,
					   .to = work_allocate(work, count * sizeof(uint32_t)),
					   .first = first,
					   .stride = stride};

	work_step(work, STEP_pick, &step, count);
	return (RowList){step.to, count};
}

RowList
sample_rows(Work *work, RowList from, uint32_t stride)
{
	return pick_evenly(work, from, 0, stride);
}

RowList
rows_after(Work *work, RowList from, uint32_t n_skipped)
{
	return pick_evenly(work, from, n_skipped, 1);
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
