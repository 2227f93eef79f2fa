/*
 * version.c
 *	  Building, describing and freeing one state of a cached table.
 */
#include <stdlib.h>

#include "engine/version.h"

Version *
version_create(TableKey key, const ColumnKey *columns, uint32_t n_columns)
{
	Version *version = host_zeroed(1, sizeof(Version));

	version->references = 1;
	version->key = key;
	version->n_columns = n_columns;
	version->columns = host_zeroed(n_columns, sizeof(ColumnKey));
	version->dictionaries = host_zeroed(n_columns, sizeof(Dictionary *));
	memcpy(version->columns, columns, n_columns * sizeof(ColumnKey));
	return version;
}

void
version_reserve(Version *version, uint32_t n_blocks, uint32_t n_chunks)
{
	version->n_blocks = n_blocks;
	version->held = host_zeroed(bitmap_words(n_blocks), sizeof(uint64_t));
	version->homes = host_zeroed(n_blocks, sizeof(PageHome));
	version->members = host_zeroed(n_chunks, sizeof(Member));
}

void
version_add(Version *version, Chunk *chunk, PageTest keeps, const void *context)
{
	Member member = {.chunk = chunk, .live_rows = chunk->n_rows};
	size_t dead_bytes = bitmap_bytes(chunk->n_rows);
	uint32_t live_pages = chunk->n_pages;

	for (uint32_t p = 0; keeps != NULL && p < chunk->n_pages; p++)
	{
		if (keeps(context, chunk, p))
			continue;
		if (member.dead == NULL)
			member.dead = host_zeroed(dead_bytes, 1);
		chunk_mark_page(chunk, p, member.dead);
		member.live_rows -= chunk->pages[p + 1].first_row - chunk->pages[p].first_row;
		live_pages--;
	}
	if (live_pages == 0 ||
		(member.dead != NULL && (member.device_dead = cache_allocate(dead_bytes)) == NULL))
	{
		version->pages_refused += live_pages;
		free(member.dead);
		return;
	}
	if (member.dead != NULL)
		backend.upload(member.device_dead, member.dead, dead_bytes);

	for (uint32_t p = 0; p < chunk->n_pages; p++)
	{
		if (keeps != NULL && !keeps(context, chunk, p))
			continue;
		bitmap_set(version->held, chunk->pages[p].block);
		version->homes[chunk->pages[p].block] = (PageHome){version->n_members, p};
	}
	chunk->references++;
	version->members[version->n_members++] = member;
	version->rows += member.live_rows;
	version->pages += live_pages;
}

void
version_release(Version *version)
{
	if (version == NULL || --version->references > 0)
		return;
	for (uint32_t m = 0; m < version->n_members; m++)
	{
		Member *member = &version->members[m];

		cache_release(member->device_dead, bitmap_bytes(member->chunk->n_rows));
		free(member->dead);
		chunk_release(member->chunk);
	}
	for (uint32_t c = 0; c < version->n_columns; c++)
		dictionary_release(version->dictionaries[c]);
	free(version->members);
	free(version->homes);
	free(version->held);
	free(version->stamps);
	free(version->dictionaries);
	free(version->columns);
	free(version);
}

bool
blocks_within(const uint64_t *blocks, uint32_t n_blocks, const uint64_t *allowed,
			  uint32_t n_allowed)
{
	uint64_t outside = 0;

	for (size_t w = 0; w < bitmap_words(n_blocks); w++)
		outside |= blocks[w] & ~(w < bitmap_words(n_allowed) ? allowed[w] : 0);
	return outside == 0;
}

uint64_t
version_page_lsn(const Version *version, uint64_t block)
{
	if (!version_holds(version, block))
		return 0;

	PageHome home = version->homes[block];

	return version->members[home.member].chunk->pages[home.page].lsn;
}

int
version_find_column(const Version *version, const ColumnKey *column)
{
	for (uint32_t c = 0; c < version->n_columns; c++)
		if (memcmp(&version->columns[c], column, offsetof(ColumnKey, root_attnum)) == 0)
			return (int) c;
	return -1;
}

/* A partition answers for a shared dictionary's bytes in proportion to its rows. */
static uint64_t
dictionary_share(const Version *version, uint32_t c)
{
	uint64_t bytes = dictionary_bytes(version->dictionaries[c]);

	if (version->family.root == 0 || version->rows >= version->family.rows)
		return bytes;
	return (uint64_t) ((double) bytes * (double) version->rows / (double) version->family.rows);
}

static ColumnReply
describe_column(const Version *version, uint32_t c)
{
	ColumnReply reply = {.key = version->columns[c],
						 .bytes = dictionary_share(version, c),
						 .encoding = ENCODING_PLAIN};

	reply.n_entries = dictionary_size(version->dictionaries[c]);
	if (reply.key.value_type == VALUE_INT || reply.key.value_type == VALUE_NUMERIC)
		reply.encoding = ENCODING_PACKED;
	else if (version->dictionaries[c] != NULL)
		reply.encoding = ENCODING_DICTIONARY;
	for (uint32_t m = 0; m < version->n_members; m++)
	{
		const StoredColumn *stored = &version->members[m].chunk->columns[c];

		reply.bytes += stored->bytes;
		reply.max_length = CORE_MAX(reply.max_length, stored->max_length);
		if (reply.encoding == ENCODING_DICTIONARY && stored->view.layout != LAYOUT_CODE)
			reply.encoding = ENCODING_MIXED;
		if (stored->view.layout == LAYOUT_VALUE)
			reply.encoding = ENCODING_PLAIN;
	}
	return reply;
}

void
version_describe(const Version *version, TableReply *reply)
{
	ColumnReply *columns = (ColumnReply *) (reply + 1);

	*reply = (TableReply){.table = version->key,
						  .rows = version->rows,
						  .pages = version->pages,
						  .pages_refused = version->pages_refused,
						  .n_columns = version->n_columns};
	for (uint32_t c = 0; c < version->n_columns; c++)
	{
		columns[c] = describe_column(version, c);
		reply->bytes += columns[c].bytes;
	}
}
