/*
 * masks.c
 *	  Making the bitmaps that hide pages' rows.
 */
#include <stdlib.h>

#include "engine/storage/masks.h"

/* The most rows that one thread masks, unless a page has more. */
#define PIECE_ROWS 2048

/* An array's room doubles whenever its count is a power of two. */
static void *
with_room(void *array, size_t count, size_t size)
{
	return (count & (count - 1)) == 0 ? host_resize(array, CORE_MAX(2 * count, 1), size) : array;
}

uint64_t
mask_add(MaskPlan *plan, const Chunk *chunk, const uint64_t *from)
{
	uint64_t first = plan->n_words;

	assert(chunk->n_rows > 0);
	plan->starts = with_room(plan->starts, plan->n_starts, sizeof(MaskStart));
	plan->starts[plan->n_starts++] = (MaskStart){from, first / TILE_WORDS};
	plan->n_words += divide_up(chunk->n_rows, TILE_ROWS) * TILE_WORDS;
	return first;
}

void
mask_hide_page(MaskPlan *plan, uint64_t mask, const Chunk *chunk, uint32_t page)
{
	MaskPiece piece = {64 * mask + chunk->pages[page].first_row,
					   64 * mask + chunk->pages[page + 1].first_row};
	MaskPiece *last = plan->n_pieces > 0 ? &plan->pieces[plan->n_pieces - 1] : NULL;

	if (last != NULL && last->to == piece.from && piece.to - last->from <= PIECE_ROWS)
	{
		last->to = piece.to;
		return;
	}
	plan->pieces = with_room(plan->pieces, plan->n_pieces, sizeof(MaskPiece));
	plan->pieces[plan->n_pieces++] = piece;
}

void
mask_finish(MaskPlan *plan, Work *work, uint64_t *masks)
{
	if (masks != NULL)
	{
		MaskStep step = {
			.starts = work_upload(work, plan->starts, plan->n_starts * sizeof(MaskStart)),
			.n_starts = plan->n_starts,
			.pieces = work_upload(work, plan->pieces, plan->n_pieces * sizeof(MaskPiece)),
			.masks = masks};

		work_step(work, STEP_start_mask, &step, plan->n_words / HIDE_WORDS);
		work_step(work, STEP_mask_piece, &step, plan->n_pieces);
	}
	free(plan->starts);
	free(plan->pieces);
}
