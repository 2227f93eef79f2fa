/*
 * chunk.c
 *	  Encoding a batch and moving it to the device.
 */
#include <stdlib.h>

#include "engine/chunk.h"
#include "engine/threads.h"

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
		pages[p].block = batch->pages[p].block;
		pages[p + 1].first_row = pages[p].first_row + batch->pages[p].n_rows;
	}
	return pages;
}

Chunk *
chunk_create(const Batch *batch, Dictionary *const *dictionaries, Work *owner)
{
	Chunk *chunk = host_zeroed(1, sizeof(Chunk) + batch->n_columns * sizeof(StoredColumn));
	Encoder encoder = {chunk, batch, dictionaries};

	chunk->references = 1;
	chunk->n_rows = batch->n_rows;
	chunk->n_pages = batch->n_pages;
	chunk->n_columns = batch->n_columns;
	chunk->pages = list_pages(batch);
	chunk->owner = owner;
	threads_run(encode_task, &encoder, batch->n_columns);
	for (uint32_t c = 0; c < chunk->n_columns; c++)
		chunk->bytes += round_up(chunk->columns[c].bytes, COLUMN_ALIGNMENT);

	chunk->memory = owner ? work_allocate(owner, chunk->bytes) : cache_allocate(chunk->bytes);
	if (chunk->memory == NULL)
	{
		for (uint32_t c = 0; c < chunk->n_columns; c++)
			free(chunk->columns[c].memory);
		chunk_release(chunk);
		return NULL;
	}

	uint8_t *next = chunk->memory;

	for (uint32_t c = 0; c < chunk->n_columns; c++)
	{
		stored_column_move(&chunk->columns[c], next);
		next += round_up(chunk->columns[c].bytes, COLUMN_ALIGNMENT);
	}
	return chunk;
}

void
chunk_release(Chunk *chunk)
{
	if (--chunk->references > 0)
		return;
	if (chunk->owner == NULL)
		cache_release(chunk->memory, chunk->bytes);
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
