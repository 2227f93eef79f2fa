/*
 * chunk.c
 *	  Encoding a batch and moving it to the device.
 */
#include <stdlib.h>

#include "engine/storage/chunk.h"

/* Each column starts on a line of the device's cache. */
#define COLUMN_ALIGNMENT 128

typedef struct Encoder
{
	Chunk *chunk;
	const Batch *batch;
	Dictionary *const *dictionaries;
} Encoder;

static void
encode_task(void *context, uint32_t c)
{
	Encoder *encoder = context;

	if (!encoder->batch->columns[c].unwanted)
		encode_column(&encoder->chunk->columns[c], &encoder->batch->columns[c],
					  encoder->dictionaries[c]);
}

static ChunkPage *
list_pages(const Batch *batch)
{
	ChunkPage *pages = host_zeroed((size_t) batch->n_pages + 1, sizeof(ChunkPage));

	for (uint32_t p = 0; p < batch->n_pages; p++)
	{
		pages[p].lsn = batch->pages[p].lsn;
		pages[p].newest_xid = batch->pages[p].newest_xid;
		pages[p].block = batch->pages[p].block;
		pages[p + 1].first_row = pages[p].first_row + batch->pages[p].n_rows;
	}
	return pages;
}

static size_t
chunk_size(uint32_t n_columns)
{
	return sizeof(Chunk) + n_columns * sizeof(StoredColumn);
}

static size_t
aligned_bytes(const StoredColumn *column)
{
	return round_up(column->bytes, COLUMN_ALIGNMENT);
}

Chunk *
chunk_encode(const Batch *batch, Dictionary *const *dictionaries)
{
	Chunk *chunk = host_zeroed(1, chunk_size(batch->n_columns));
	Encoder encoder = {chunk, batch, dictionaries};

	chunk->references = 1;
	chunk->n_rows = batch->n_rows;
	chunk->n_pages = batch->n_pages;
	chunk->n_columns = batch->n_columns;
	chunk->pages = list_pages(batch);
	chunk->fullness = batch_fullness(batch);
	chunk->is_piece = batch->is_piece;
	batch_each_column(batch, encode_task, &encoder);
	for (uint32_t c = 0; c < chunk->n_columns; c++)
		chunk->bytes += aligned_bytes(&chunk->columns[c]);
	return chunk;
}

Chunk *
chunk_create(const Batch *batch, Dictionary *const *dictionaries, Work *owner)
{
	Chunk *chunk = chunk_encode(batch, dictionaries);
	uint8_t *next = work_allocate(owner, chunk->bytes);

	if (next == NULL)
	{
		chunk_release(chunk);
		return NULL;
	}
	for (uint32_t c = 0; c < chunk->n_columns; c++)
	{
		stored_column_move(&chunk->columns[c], next);
		next += aligned_bytes(&chunk->columns[c]);
	}
	chunk->on_device = true;
	return chunk;
}

static void
release_blocks(Chunk *chunk)
{
	for (uint32_t c = 0; c < chunk->n_columns; c++)
	{
		block_release(chunk->columns[c].block);
		chunk->columns[c].block = NULL;
	}
}

/* It takes all its blocks or none, lest the caller count the room that it holds as others'. */
bool
chunk_move_to_cache(Chunk *chunk)
{
	StoredColumn *end = chunk->columns + chunk->n_columns;

	for (StoredColumn *column = chunk->columns; column < end; column++)
	{
		if (column->memory != NULL && (column->block = block_create(aligned_bytes(column))) == NULL)
		{
			release_blocks(chunk);
			return false;
		}
	}
	for (StoredColumn *column = chunk->columns; column < end; column++)
		if (column->block != NULL)
			stored_column_move(column, column->block->memory);
	chunk->on_device = true;
	return true;
}

Chunk *
chunk_without(const Chunk *chunk, uint32_t column)
{
	Chunk *copy = host_zeroed(1, chunk_size(chunk->n_columns));

	copy->references = 1;
	copy->n_rows = chunk->n_rows;
	copy->n_pages = chunk->n_pages;
	copy->n_columns = chunk->n_columns;
	copy->pages = host_copy(chunk->pages, (size_t) chunk->n_pages + 1, sizeof(ChunkPage));
	copy->bytes = chunk->bytes - aligned_bytes(&chunk->columns[column]);
	copy->fullness = chunk->fullness;
	copy->is_piece = chunk->is_piece;
	copy->on_device = true;
	for (uint32_t c = 0; c < chunk->n_columns; c++)
	{
		if (c == column)
			continue;
		copy->columns[c] = chunk->columns[c];
		block_retain(chunk->columns[c].block);
	}
	return copy;
}

void
chunk_release(Chunk *chunk)
{
	if (--chunk->references > 0)
		return;
	for (uint32_t c = 0; c < chunk->n_columns && !chunk->on_device; c++)
		free(chunk->columns[c].memory);
	release_blocks(chunk);
	free(chunk->pages);
	free(chunk);
}

void
chunk_list_append(ChunkList *list, Chunk *chunk)
{
	list->chunks = host_resize(list->chunks, list->count + 1, sizeof(Chunk *));
	list->chunks[list->count++] = chunk;
}

void
chunk_list_release(ChunkList *list)
{
	for (uint32_t i = 0; i < list->count; i++)
		chunk_release(list->chunks[i]);
	free(list->chunks);
	*list = (ChunkList){0};
}
