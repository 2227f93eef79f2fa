/*
 * masks.h
 *	  Making the bitmaps that hide a version's dead rows, and the rows of a query's unwanted pages.
 *
 * A few scattered pages touch every chunk, so the host sends only their ranges of rows, and the
 * device fills the bitmaps.
 */
#ifndef ENGINE_STORAGE_MASKS_H
#define ENGINE_STORAGE_MASKS_H

#include "core/kernels/steps_masks.h"
#include "engine/storage/chunk.h"

/* It begins zeroed. */
typedef struct MaskPlan
{
	MaskStart *starts;
	uint32_t n_starts;
	MaskPiece *pieces;
	size_t n_pieces;
	uint64_t n_words; /* of all the masks so far */
} MaskPlan;

/* Adds a mask, begun as "from" or empty, for a chunk that has rows. Returns its first word. */
extern uint64_t mask_add(MaskPlan *plan, const Chunk *chunk, const uint64_t *from);
extern void mask_hide_page(MaskPlan *plan, uint64_t mask, const Chunk *chunk, uint32_t page);

/* Fills the plan's words on the device, unless "masks" is NULL, and frees the plan. */
extern void mask_finish(MaskPlan *plan, Work *work, uint64_t *masks);

#endif /* ENGINE_STORAGE_MASKS_H */
