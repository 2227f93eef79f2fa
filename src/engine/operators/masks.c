/*
 * masks.c
 *	  Hiding the rows of the cached pages that a query does not want.
 *
 * A few scattered pages touch every chunk, so the host sends only their ranges of rows, and the
 * device fills the bitmaps.
 */
#include <stdlib.h>

#include "engine/operators/masks.h"

/* The most rows that one thread masks, unless a page has more. */
#define PIECE_ROWS 2048

typedef struct Pieces
{
	MaskPiece *pieces;
	size_t count;
	size_t capacity;
	uint64_t n_words; /* of all the masks so far */
} Pieces;

static void
add_piece(Pieces *list, MaskPiece piece)
{
	MaskPiece *last = list->count == 0 ? NULL : &list->pieces[list->count - 1];

	if (last != NULL && last->mask == piece.mask && last->only == piece.only &&
		last->to == piece.from && piece.to - last->from <= PIECE_ROWS)
	{
		last->to = piece.to;
		return;
	}
	if (list->count == list->capacity)
	{
		list->capacity = CORE_MAX(2 * list->capacity, 256);
		list->pieces = host_resize(list->pieces, list->capacity, sizeof(MaskPiece));
	}
	list->pieces[list->count++] = piece;
}

/* Gives a member a mask, which begins as its dead rows. Returns the word after its end. */
static uint64_t
start_mask(Pieces *list, const Member *member)
{
	uint32_t n_rows = member->chunk->n_rows;

	for (uint32_t row = 0; member->device_dead != NULL && row < n_rows; row += PIECE_ROWS)
		add_piece(list, (MaskPiece){list->n_words, member->device_dead->memory, row,
									CORE_MIN(row + PIECE_ROWS, n_rows)});
	return list->n_words += bitmap_words(n_rows);
}

/* "ends" has that word for each member, or 0 while it has no mask. */
static void
list_unwanted_pages(Pieces *list, const Part *part, uint64_t *ends)
{
	const Version *version = part->version;

	if (part->blocks == version->held)
		return;
	for (size_t w = 0; w < bitmap_words(version->n_blocks); w++)
	{
		uint64_t wanted = w < bitmap_words(part->n_blocks) ? part->blocks[w] : 0;

		for (uint64_t unwanted = version->held[w] & ~wanted; unwanted != 0;
			 unwanted &= unwanted - 1)
		{
			PageHome home = version->homes[w * 64 + lowest_bit(unwanted)];
			const Member *member = &version->members[home.member];
			const ChunkPage *page = &member->chunk->pages[home.page];

			if (page[0].first_row == page[1].first_row)
				continue;
			if (ends[home.member] == 0)
				ends[home.member] = start_mask(list, member);
			add_piece(list, (MaskPiece){ends[home.member] - bitmap_words(member->chunk->n_rows),
										NULL, page[0].first_row, page[1].first_row});
		}
	}
}

static const uint64_t *
fill_masks(Work *work, const Pieces *list)
{
	if (list->count == 0)
		return NULL;

	MaskStep step = {.pieces = work_upload(work, list->pieces, list->count * sizeof(MaskPiece)),
					 .masks = work_allocate(work, list->n_words * sizeof(uint64_t))};

	work_zero(work, step.masks, list->n_words * sizeof(uint64_t));
	work_step(work, STEP_mask_piece, &step, list->count);
	return step.masks;
}

const uint64_t **
mask_unwanted_pages(const Source *source, Work *work)
{
	size_t n_members = 0;
	Pieces list = {0};

	for (uint32_t p = 0; p < source->n_parts; p++)
		n_members += source->parts[p].version->n_members;

	const uint64_t **skips = work_host(work, n_members * sizeof(uint64_t *));
	uint64_t *ends = work_host(work, n_members * sizeof(uint64_t));

	for (size_t p = 0, i = 0; p < source->n_parts; i += source->parts[p++].version->n_members)
		list_unwanted_pages(&list, &source->parts[p], ends + i);

	const uint64_t *masks = fill_masks(work, &list);

	free(list.pieces);
	for (size_t p = 0, i = 0; p < source->n_parts; p++)
	{
		for (uint32_t m = 0; m < source->parts[p].version->n_members; m++, i++)
		{
			const Member *member = &source->parts[p].version->members[m];

			if (ends[i] != 0 && masks != NULL)
				skips[i] = masks + ends[i] - bitmap_words(member->chunk->n_rows);
			else if (member->device_dead != NULL)
				skips[i] = member->device_dead->memory;
		}
	}
	return skips;
}
