/*
 * load.c
 *	  A job that builds a table's next version.
 *
 * The engine never rewrites a chunk. It reclaims memory by not offering to keep some pages, so that
 * the loader sends them again.
 */
#include <stdlib.h>

#include "engine/storage/eviction.h"

/* Once refreshes have left this many chunks of one small size, they are loaded again together. */
#define MAX_SMALL_CHUNKS 32

/* A chunk is loaded again once this share of it is dead; the second if pages have found no room. */
#define MOST_DEAD 0.5
#define MOST_DEAD_WHEN_FULL 0.0625

/* A gradual load is asked again for about this share of a full chunk, or else for one chunk. */
#define GRADUAL_FULLNESS 0.5

/* Encodings are chosen again when the table has grown by this factor. */
#define GROWTH_TO_CHOOSE_AGAIN 8

/* New dictionary entries that are never worth a reload. */
#define FEW_ENTRIES 4096

typedef enum ChunkSize
{
	SIZE_TINY,
	SIZE_SMALL,
	SIZE_LARGE
} ChunkSize;

/* Guards each load's n_connections too. */
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, Load) shared_loads = LIST_HEAD_INITIALIZER(shared_loads);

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
			columns[c].is_ranked > base->columns[c].is_ranked ||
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

/* Pieces count as large, since loading them together would only have them cut again. */
static ChunkSize
size_of(const Chunk *chunk)
{
	if (chunk->is_piece)
		return SIZE_LARGE;
	return chunk->fullness < 1.0 / 16  ? SIZE_TINY
		   : chunk->fullness < 1.0 / 4 ? SIZE_SMALL
									   : SIZE_LARGE;
}

static void
offer_pages(Load *load, bool gradual)
{
	const Version *base = load->base;
	const Member *end = base->members + base->n_members;
	uint32_t counts[SIZE_LARGE + 1] = {0};
	double most_dead = base->pages_refused > 0 ? MOST_DEAD_WHEN_FULL : MOST_DEAD;
	double withheld = 0;

	load->offered = host_zeroed(bitmap_words(base->n_blocks), sizeof(uint64_t));
	if (base->n_blocks > 0)
		memcpy(load->offered, base->held, bitmap_bytes(base->n_blocks));
	for (const Member *member = base->members; member < end; member++)
		counts[size_of(member->chunk)]++;
	for (const Member *member = base->members; member < end && !load->untidy; member++)
	{
		const Chunk *chunk = member->chunk;

		if (chunk->n_rows - member->live_rows <= most_dead * chunk->n_rows &&
			(size_of(chunk) == SIZE_LARGE || counts[size_of(chunk)] <= MAX_SMALL_CHUNKS))
			continue;
		load->untidy = gradual && withheld >= GRADUAL_FULLNESS;
		withheld += chunk->fullness * member->live_rows / CORE_MAX(chunk->n_rows, 1);
		for (uint32_t p = 0; p < chunk->n_pages && !load->untidy; p++)
			if (member_holds(base, member, p))
				load->offered[chunk->pages[p].block / 64] &=
					~((uint64_t) 1 << chunk->pages[p].block % 64);
	}
}

Load *
load_open(Work *work, const OpenRequest *request, const ColumnKey *columns)
{
	Load *load = host_zeroed(1, sizeof(Load));

	ticket_issue(&load->ticket, request->table);
	pthread_mutex_init(&load->lock, NULL);
	load->n_connections = 1;
	load->work = work;
	load->expected_rows = request->expected_rows;
	load->renewed = request->root_rows_known && family_renew(family_of(request));
	load->asked = request->asked;
	load->cold_ms = request->cold_ms;
	load->base = versions_find(request->table);
	load->next = version_create(request->table, columns, request->n_columns);
	load->next->family = family_of(request);
	eviction_plan(load, load->base);
	load->extends = can_extend(load->base, request, load->next);
	if (!load->extends)
	{
		version_release(load->base);
		load->base = version_create(request->table, columns, request->n_columns);
	}
	offer_pages(load, request->gradual);
	load->next->chosen_for_rows = load->base->chosen_for_rows;
	for (uint32_t c = 0; c < request->n_columns; c++)
		load->next->dictionaries[c] = dictionary_retain(load->base->dictionaries[c]);
	return load;
}

void
load_share(Load *load, uint64_t number)
{
	pthread_mutex_lock(&shared_lock);
	load->number = number;
	LIST_INSERT_HEAD(&shared_loads, load, link);
	pthread_mutex_unlock(&shared_lock);
}

Load *
load_attach(uint64_t number)
{
	pthread_mutex_lock(&shared_lock);

	Load *load = LIST_FIRST(&shared_loads);

	while (load != NULL && load->number != number)
		load = LIST_NEXT(load, link);
	if (load != NULL)
		load->n_connections++;
	pthread_mutex_unlock(&shared_lock);
	return load;
}

bool
load_lock(Load *load, Work *work)
{
	pthread_mutex_lock(&load->lock);
	load->work = work;
	return !load->published || work_fail(work, STATUS_BAD_REQUEST, "the load has been published");
}

void
load_unlock(Load *load)
{
	backend.wait();
	pthread_mutex_unlock(&load->lock);
}

void
load_note_uses(Load *load)
{
	Version *current = versions_find(load->next->key);

	version_copy_uses(load->next, current);
	version_release(current);
}

static bool
pages_are_new(const ChunkList *added, const uint64_t *kept, uint32_t n_blocks)
{
	uint64_t *seen = host_zeroed(bitmap_words(n_blocks), sizeof(uint64_t));
	bool all_new = true;

	memcpy(seen, kept, bitmap_bytes(n_blocks));
	for (uint32_t i = 0; i < added->count; i++)
	{
		for (uint32_t p = 0; p < added->chunks[i]->n_pages && all_new; p++)
		{
			uint32_t block = added->chunks[i]->pages[p].block;

			all_new = block < n_blocks && !bitmap_test(seen, block);
			if (all_new)
				bitmap_set(seen, block);
		}
	}
	free(seen);
	return all_new;
}

static int
compare_first_pages(const void *left, const void *right)
{
	uint32_t a = (*(Chunk *const *) left)->pages[0].block;
	uint32_t b = (*(Chunk *const *) right)->pages[0].block;

	return (a > b) - (a < b);
}

static void
publish(Load *load, Reader *reader)
{
	const PublishRequest *request = reader_take(reader, 1, sizeof(PublishRequest));

	if (request == NULL)
		return;

	Version *base = load->base;
	Version *next = load->next;
	const uint64_t *stamp = reader_take(reader, request->n_stamp_words, sizeof(uint64_t));
	const uint64_t *kept = reader_bitmap(reader, request->n_blocks);

	if (stamp == NULL || kept == NULL)
		return;
	if (!blocks_within(kept, request->n_blocks, load->offered, base->n_blocks) ||
		!pages_are_new(&load->added, kept, request->n_blocks))
	{
		work_fail(reader->work, STATUS_BAD_REQUEST, "a load's pages are out of range or repeated");
		return;
	}

	load->published = true;
	next->n_stamp_words = request->n_stamp_words;
	next->stamp = host_copy(stamp, next->n_stamp_words, sizeof(uint64_t));
	version_reserve(next, request->n_blocks, base->n_members + load->added.count);
	version_keep(next, base, kept, reader->work);
	next->rows_dropped = base->rows_dropped + base->rows - next->rows;
	next->first_entries = base->chosen_for_rows != 0 ? base->first_entries : count_entries(next);
	if (load->added.count > 1)
		qsort(load->added.chunks, load->added.count, sizeof(Chunk *), compare_first_pages);
	for (uint32_t i = 0; i < load->added.count; i++)
		version_add(next, load->added.chunks[i], request->sequence);
	backend.wait();
	if (work_failed(reader->work))
		return;
	load_note_uses(load);
	for (uint32_t c = 0; c < next->n_columns && next->rows > base->rows; c++)
		family_add_rows(next->family, &next->columns[c], next->dictionaries[c],
						next->rows - base->rows);
	if (!versions_publish(&load->ticket, next))
		work_fail(reader->work, STATUS_NOT_CACHED, "the table was evicted during its load");
}

void
load_publish(Load *load, Reader *reader)
{
	if (load_lock(load, reader->work))
		publish(load, reader);
	load_unlock(load);
}

void
load_close(Load *load)
{
	pthread_mutex_lock(&shared_lock);

	bool is_last = --load->n_connections == 0;

	if (is_last && load->number != 0)
		LIST_REMOVE(load, link);
	pthread_mutex_unlock(&shared_lock);
	if (!is_last)
		return;
	pthread_mutex_destroy(&load->lock);
	ticket_return(&load->ticket);
	chunk_list_release(&load->added);
	version_release(load->base);
	version_release(load->next);
	free(load->offered);
	free(load);
}
