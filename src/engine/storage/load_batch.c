/*
 * load_batch.c
 *	  Adding a batch's pages to a load, as far as there is room.
 */
#include <stdlib.h>

#include "engine/runtime/memory_queue.h"
#include "engine/storage/eviction.h"

/* Pages differ in size, so a batch is cut to leave this fraction of the room. */
#define CUT_MARGIN 16

/* A device that has no gap for a chunk of this size is taken to be full. */
#define LEAST_BYTES_TO_HALVE (1u << 20)

typedef enum Placement
{
	PLACED,
	NO_ROOM,
	NO_GAP /* the budget has room, but the device has not so much in one piece */
} Placement;

static void
choose_dictionaries(Load *load, const Batch *sample)
{
	load->next->chosen_for_rows = CORE_MAX(load->expected_rows, sample->n_rows);
	for (uint32_t c = 0; c < sample->n_columns; c++)
		if (sample->columns[c].type == VALUE_STRING && !version_lacks(load->next, c))
			load->next->dictionaries[c] =
				family_dictionary(load->next->family, &load->next->columns[c], &sample->columns[c]);
}

/* Queries may be using the room for a moment. */
static Placement
move_to_cache(const Load *load, Chunk *chunk)
{
	for (uint64_t since_ms = clock_ms(); chunk->bytes <= cache_room();)
	{
		if (chunk_move_to_cache(chunk))
			return PLACED;
		if (chunk->n_pages > 1 && chunk->bytes > LEAST_BYTES_TO_HALVE &&
			memory_used() + chunk->bytes <= memory_limit())
			return NO_GAP;
		if (!turn_pause(load->work, since_ms))
			break;
	}
	return NO_ROOM;
}

/*
 * Lets go of the lock meanwhile, so that other connections encode theirs too. NULL if one of them
 * has evicted a column in that time, or if the job has failed.
 */
static Chunk *
encode(Load *load, Batch *batch)
{
	Dictionary **dictionaries = host_zeroed(batch->n_columns, sizeof(Dictionary *));
	Work *work = load->work;

	for (uint32_t c = 0; c < batch->n_columns; c++)
	{
		batch->columns[c].unwanted = version_lacks(load->next, c);
		dictionaries[c] = dictionary_retain(load->next->dictionaries[c]);
	}
	load_unlock(load);

	Chunk *chunk = chunk_encode(batch, dictionaries);
	bool is_current = load_lock(load, work);

	for (uint32_t c = 0; c < batch->n_columns; c++)
	{
		is_current &= batch->columns[c].unwanted == version_lacks(load->next, c);
		dictionary_release(dictionaries[c]);
	}
	free(dictionaries);
	if (is_current)
		return chunk;
	chunk_release(chunk);
	return NULL;
}

static uint32_t add_pages(Load *load, Batch *batch);

static uint32_t
add_halves(Load *load, Batch *batch)
{
	uint32_t half = batch->n_pages / 2;
	Batch *rest = batch_rest(batch, half);

	batch_cut(batch, half);
	batch->is_piece = rest->is_piece = true;

	uint32_t n_added = add_pages(load, batch);

	if (!load->full)
		n_added += add_pages(load, rest);
	free(rest);
	return n_added;
}

/* Adds as many of the batch's pages as there is room for, and returns their number. */
static uint32_t
add_pages(Load *load, Batch *batch)
{
	while (batch->n_pages > 0 && !work_failed(load->work))
	{
		Chunk *chunk = encode(load, batch);

		if (chunk == NULL)
			continue;

		uint64_t bytes = chunk->bytes;
		Placement placement = move_to_cache(load, chunk);

		if (placement == PLACED)
		{
			chunk_list_append(&load->added, chunk);
			return batch->n_pages;
		}

		bool made_room = placement == NO_ROOM && !load->full && eviction_make_room(load, chunk);

		chunk_release(chunk);
		if (placement == NO_GAP)
			return add_halves(load, batch);
		if (made_room)
			continue;

		uint64_t room = cache_room();

		/* A page that came alone may be an outsized one, and smaller ones may still fit. */
		if (batch->n_pages > 1)
			load->full = true;
		batch_cut(batch, room >= bytes ? 0 : batch->n_pages * (room - room / CUT_MARGIN) / bytes);
	}
	return 0;
}

int64_t
load_room_after(Load *load, Work *work, const uint64_t *bytes)
{
	int64_t room = load_lock(load, work) && !load->full ? eviction_room_after(load, bytes) : -1;

	load_unlock(load);
	return room;
}

void
load_batch(Load *load, Reader *reader)
{
	Version *next = load->next;
	Batch *batch = batch_read(reader, next->columns, next->n_columns);
	uint64_t n_rows = 0;

	if (batch == NULL)
		return;
	for (uint32_t p = 0; p < batch->n_pages; p++)
		n_rows += batch->pages[p].n_rows;
	if (n_rows != batch->n_rows)
		work_fail(reader->work, STATUS_BAD_REQUEST, "a batch's pages do not add up to its rows");
	if (batch->n_hollow > 0)
		work_fail(reader->work, STATUS_BAD_REQUEST, "a load's batch has a hollow column");

	uint32_t n_pages = batch->n_pages;

	if (load_lock(load, reader->work) && !work_failed(reader->work))
	{
		if (load->full)
			batch->n_pages = 0;
		else if (next->chosen_for_rows == 0 && n_rows > 0)
			choose_dictionaries(load, batch);

		uint32_t n_added = add_pages(load, batch);

		if (!load->published)
			next->pages_refused += n_pages - n_added;
	}
	load_unlock(load);
	free(batch);
}
