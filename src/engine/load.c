/*
 * load.c
 *	  A job that builds a table's next version.
 *
 * The engine never rewrites a chunk. It reclaims memory by not offering to keep some pages, so that
 * the loader sends them again.
 */
#include <stdlib.h>

#include "engine/eviction.h"
#include "engine/turn.h"

/* Once refreshes have left this many small chunks, they are loaded again together. */
#define MAX_SMALL_CHUNKS 32
#define SMALL_CHUNK_SHARE 16

/* Encodings are chosen again when the table has grown by this factor. */
#define GROWTH_TO_CHOOSE_AGAIN 8

/* New dictionary entries that are never worth a reload. */
#define FEW_ENTRIES 4096

static uint64_t
count_entries(const Version *version)
{
	uint64_t count = 0;

	for (uint32_t c = 0; c < version->n_columns; c++)
		count += dictionary_size(version->dictionaries[c]);
	return count;
}

/* Dead entries are not counted. But by now a reload costs no more than the refreshes have. */
static bool
may_have_dead_entries(const Version *version)
{
	return version->family.root == 0 && version->rows_dropped >= version->rows &&
		   count_entries(version) > 2 * version->first_entries + FEW_ENTRIES;
}

/* Pages differ in size, so a batch is cut to leave this fraction of the room. */
#define CUT_MARGIN 16

static Family
family_of(const OpenRequest *request)
{
	return (Family){.database = request->table.database,
					.root = request->root,
					.rows = request->root != 0 ? request->root_rows : request->expected_rows};
}

static bool
can_extend(const Version *base, const OpenRequest *request, const Version *next)
{
	const ColumnKey *columns = next->columns;

	if (base == NULL || memcmp(&base->key, &request->table, sizeof(TableKey)) != 0 ||
		base->n_columns != request->n_columns || base->family.root != request->root)
		return false;
	for (uint32_t c = 0; c < base->n_columns; c++)
	{
		if (version_find_column(base, &columns[c]) != (int) c ||
			version_lacks(base, c) != version_lacks(next, c) ||
			(request->root != 0
				 ? !family_keeps(family_of(request), &columns[c], base->dictionaries[c])
				 : dictionary_is_mostly_dead(base->dictionaries[c], base->rows)))
			return false;
	}
	if (may_have_dead_entries(base))
		return false;
	return base->chosen_for_rows == 0 ||
		   request->expected_rows <= GROWTH_TO_CHOOSE_AGAIN * base->chosen_for_rows;
}

static bool
is_small(const Chunk *chunk)
{
	return chunk->n_rows < BATCH_TARGET_ROWS / SMALL_CHUNK_SHARE &&
		   chunk->bytes < BATCH_TARGET_BYTES / SMALL_CHUNK_SHARE / 8;
}

static uint64_t *
offer_pages(const Version *base)
{
	uint64_t *offered = host_zeroed(bitmap_words(base->n_blocks), sizeof(uint64_t));
	uint32_t n_small = 0;

	for (uint32_t m = 0; m < base->n_members; m++)
		n_small += is_small(base->members[m].chunk);
	for (uint32_t block = 0; block < base->n_blocks; block++)
	{
		if (!bitmap_test(base->held, block))
			continue;

		const Member *member = &base->members[base->homes[block].member];

		if (member->live_rows >= member->chunk->n_rows / 2 &&
			(n_small <= MAX_SMALL_CHUNKS || !is_small(member->chunk)))
			bitmap_set(offered, block);
	}
	return offered;
}

Load *
load_open(Work *work, const OpenRequest *request, const ColumnKey *columns)
{
	Load *load = host_zeroed(1, sizeof(Load));

	catalog_issue_ticket(&load->ticket, request->table);
	load->work = work;
	load->expected_rows = request->expected_rows;
	load->renewed = request->root_rows_known && family_renew(family_of(request));
	load->asked = request->asked;
	load->cold_ms = request->cold_ms;
	load->base = catalog_find(request->table);
	load->next = version_create(request->table, columns, request->n_columns);
	load->next->family = family_of(request);
	eviction_plan(load, load->base);
	load->extends = can_extend(load->base, request, load->next);
	if (!load->extends)
	{
		version_release(load->base);
		load->base = version_create(request->table, columns, request->n_columns);
	}
	load->offered = offer_pages(load->base);
	load->next->chosen_for_rows = load->base->chosen_for_rows;
	for (uint32_t c = 0; c < request->n_columns; c++)
		load->next->dictionaries[c] = dictionary_retain(load->base->dictionaries[c]);
	return load;
}

void
load_note_uses(Load *load)
{
	Version *current = catalog_find(load->next->key);

	version_copy_uses(load->next, current);
	version_release(current);
}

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
static bool
move_to_cache(const Load *load, Chunk *chunk)
{
	for (uint64_t since_ms = clock_ms(); chunk->bytes <= cache_room();)
	{
		if (chunk_move_to_cache(chunk))
			return true;
		if (!turn_pause(load->work, since_ms))
			break;
	}
	return false;
}

/* Adds as many of the batch's first pages as there is room for, and cuts it to those. */
static void
add_pages(Load *load, Batch *batch)
{
	while (batch->n_pages > 0)
	{
		for (uint32_t c = 0; c < batch->n_columns; c++)
			batch->columns[c].unwanted = version_lacks(load->next, c);

		Chunk *chunk = chunk_encode(batch, load->next->dictionaries);
		uint64_t bytes = chunk->bytes;

		if (move_to_cache(load, chunk))
		{
			chunk_list_append(&load->added, chunk);
			return;
		}

		bool made_room = !load->full && eviction_make_room(load, chunk);

		chunk_release(chunk);
		if (made_room)
			continue;

		uint64_t room = cache_room();

		load->full = true;
		batch_cut(batch, room >= bytes ? 0 : batch->n_pages * (room - room / CUT_MARGIN) / bytes);
	}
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
	else if (load->full)
		next->pages_refused += batch->n_pages;
	else
	{
		uint32_t n_pages = batch->n_pages;

		if (next->chosen_for_rows == 0 && n_rows > 0)
			choose_dictionaries(load, batch);
		add_pages(load, batch);
		next->pages_refused += n_pages - batch->n_pages;
	}
	free(batch);
}

typedef struct Kept
{
	const Version *base;
	const uint64_t *blocks;
	uint32_t n_blocks;
} Kept;

static bool
page_is_kept(const void *context, const Chunk *chunk, uint32_t page)
{
	const Kept *kept = context;
	uint32_t block = chunk->pages[page].block;

	return block < kept->n_blocks && bitmap_test(kept->blocks, block) &&
		   kept->base->members[kept->base->homes[block].member].chunk == chunk;
}

static bool
pages_are_new(const ChunkList *added, const Kept *kept)
{
	uint64_t *seen = host_zeroed(bitmap_words(kept->n_blocks), sizeof(uint64_t));
	bool all_new = true;

	memcpy(seen, kept->blocks, bitmap_bytes(kept->n_blocks));
	for (uint32_t i = 0; i < added->count; i++)
	{
		for (uint32_t p = 0; p < added->chunks[i]->n_pages && all_new; p++)
		{
			uint32_t block = added->chunks[i]->pages[p].block;

			all_new = block < kept->n_blocks && !bitmap_test(seen, block);
			if (all_new)
				bitmap_set(seen, block);
		}
	}
	free(seen);
	return all_new;
}

void
load_publish(Load *load, Reader *reader)
{
	const PublishRequest *request = reader_take(reader, 1, sizeof(PublishRequest));

	if (request == NULL)
		return;

	Version *base = load->base;
	Version *next = load->next;
	const SegmentStamp *stamps = reader_take(reader, request->n_segments, sizeof(SegmentStamp));
	Kept kept = {base, reader_bitmap(reader, request->n_blocks), request->n_blocks};

	if (stamps == NULL || kept.blocks == NULL)
		return;
	if (!blocks_within(kept.blocks, kept.n_blocks, load->offered, base->n_blocks) ||
		!pages_are_new(&load->added, &kept))
	{
		work_fail(reader->work, STATUS_BAD_REQUEST, "a load's pages are out of range or repeated");
		return;
	}

	next->n_segments = request->n_segments;
	next->stamps = host_zeroed(next->n_segments, sizeof(SegmentStamp));
	memcpy(next->stamps, stamps, next->n_segments * sizeof(SegmentStamp));
	version_reserve(next, request->n_blocks, base->n_members + load->added.count);
	for (uint32_t m = 0; m < base->n_members; m++)
		version_add(next, base->members[m].chunk, page_is_kept, &kept);
	next->rows_dropped = base->rows_dropped + base->rows - next->rows;
	next->first_entries = base->chosen_for_rows != 0 ? base->first_entries : count_entries(next);
	for (uint32_t i = 0; i < load->added.count; i++)
		version_add(next, load->added.chunks[i], NULL, NULL);
	backend.wait();
	load_note_uses(load);
	for (uint32_t c = 0; c < next->n_columns && next->rows > base->rows; c++)
		family_add_rows(next->family, &next->columns[c], next->dictionaries[c],
						next->rows - base->rows);
	if (!catalog_publish(&load->ticket, next))
		work_fail(reader->work, STATUS_NOT_CACHED, "the table was evicted during its load");
}

void
load_close(Load *load)
{
	catalog_return_ticket(&load->ticket);
	chunk_list_release(&load->added);
	version_release(load->base);
	version_release(load->next);
	free(load->offered);
	free(load);
}
