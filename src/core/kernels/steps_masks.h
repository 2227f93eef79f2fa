/*
 * steps_masks.h
 *	  The steps that fill the bitmaps of chunks' hidden rows, which lie end to end in whole tiles.
 */
#ifndef CORE_KERNELS_STEPS_MASKS_H
#define CORE_KERNELS_STEPS_MASKS_H

#include "core/kernels/steps_columns.h"

/* What one chunk's mask begins as. */
typedef struct MaskStart
{
	const uint64_t *from; /* or NULL for no rows */
	uint64_t first_tile;
} MaskStart;

/* Rows to set, counted over all the masks. */
typedef struct MaskPiece
{
	uint64_t from;
	uint64_t to;
} MaskPiece;

typedef struct MaskStep
{
	const MaskStart *starts;
	uint32_t n_starts;
	const MaskPiece *pieces;
	uint64_t *masks;
} MaskStep;

/* For each run of HIDE_WORDS words. */
CORE_FN void
step_start_mask(const MaskStep *step, uint64_t run)
{
	uint64_t first = run * HIDE_WORDS;
	uint64_t tile = first / TILE_WORDS;
	uint32_t low = 0;

	for (uint32_t high = step->n_starts; high - low > 1;)
	{
		uint32_t middle = (low + high) / 2;

		if (step->starts[middle].first_tile <= tile)
			low = middle;
		else
			high = middle;
	}

	MaskStart start = step->starts[low];
	uint64_t words[HIDE_WORDS];

	CORE_UNROLL
	for (int w = 0; w < HIDE_WORDS; w++)
		words[w] = start.from != NULL ? start.from[first - start.first_tile * TILE_WORDS + w] : 0;
	CORE_UNROLL
	for (int w = 0; w < HIDE_WORDS; w++)
		step->masks[first + w] = words[w];
}

/* For each piece. */
CORE_FN void
step_mask_piece(const MaskStep *step, uint64_t i)
{
	MaskPiece piece = step->pieces[i];

	for (uint64_t row = piece.from; row < piece.to; row += 32 - row % 32)
		atomic_or32((uint32_t *) step->masks + row / 32,
					UINT32_MAX >> (32 - CORE_MIN(piece.to - row, 32)) << row % 32);
}

#endif /* CORE_KERNELS_STEPS_MASKS_H */
