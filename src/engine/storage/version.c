/*
 * version.c
 *	  Building, describing and freeing one state of a cached table.
 */
#include <math.h>
#include <stdlib.h>

#include "engine/storage/version.h"

Version *
version_create(TableKey key, const ColumnKey *columns, uint32_t n_columns)
{
	Version *version = host_zeroed(1, sizeof(Version));

	version->references = 1;
	version->key = key;
	version->n_columns = n_columns;
	version->columns = host_zeroed(n_columns, sizeof(ColumnKey));
	version->states = host_zeroed(n_columns, sizeof(ColumnState));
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
version_add(Version *version, Chunk *chunk, uint64_t sequence)
{
	Member member = {.chunk = chunk,
					 .live_rows = chunk->n_rows,
					 .live_pages = chunk->n_pages,
					 .sequence = sequence};

	for (uint32_t p = 0; p < chunk->n_pages; p++)
	{
		bitmap_set(version->held, chunk->pages[p].block);
		version->homes[chunk->pages[p].block] = (PageHome){version->n_members, p};
		member.newest_xid = CORE_MAX(member.newest_xid, chunk->pages[p].newest_xid);
	}
	chunk->references++;
	version->members[version->n_members++] = member;
	version->rows += member.live_rows;
	version->pages += member.live_pages;
}

void
version_release(Version *version)
{
	if (version == NULL || --version->references > 0)
		return;
	for (uint32_t m = 0; m < version->n_members; m++)
		chunk_release(version->members[m].chunk);
	block_release(version->dead);
	for (uint32_t c = 0; c < version->n_columns; c++)
		dictionary_release(version->dictionaries[c]);
	free(version->members);
	free(version->homes);
	free(version->held);
	free(version->stamp);
	free(version->dictionaries);
	free(version->states);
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

void
version_later_pages(const Version *version, uint64_t sequence, uint64_t xid, uint64_t *blocks)
{
	for (const Member *m = version->members; m < version->members + version->n_members; m++)
		for (uint32_t p = 0;
			 m->sequence > sequence && m->newest_xid >= xid && p < m->chunk->n_pages; p++)
			if (m->chunk->pages[p].newest_xid >= xid && member_holds(version, m, p))
				bitmap_set(blocks, m->chunk->pages[p].block);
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
	const Eviction *eviction = &version->states[c].eviction;
	Bounds bounds = NO_VALUES;

	if (version_lacks(version, c))
		return (ColumnReply){.key = reply.key,
							 .encoding = eviction->encoding,
							 .n_entries = eviction->n_entries,
							 .evicted = true};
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

		/* Pages with no rows may have come before the dictionary was chosen. */
		if (version->members[m].chunk->n_rows == 0)
			continue;
		bounds = bounds_union(bounds, stored->bounds);
		if (reply.encoding == ENCODING_DICTIONARY && stored->view.layout != LAYOUT_CODE)
			reply.encoding = ENCODING_MIXED;
		if (stored->view.layout == LAYOUT_VALUE)
			reply.encoding = ENCODING_PLAIN;
	}

	Range range = bounds_are_integral(bounds) ? bounds.range : EMPTY_RANGE;

	reply.least = (double) range.min / pow(10, bounds.max_scale);
	reply.greatest = (double) range.max / pow(10, bounds.max_scale);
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
		reply->n_evicted += columns[c].evicted;
	}
}

uint64_t
version_column_bytes(const Version *version, uint32_t column)
{
	uint64_t bytes =
		version->family.root == 0 ? dictionary_bytes(version->dictionaries[column]) : 0;

	for (uint32_t m = 0; m < version->n_members; m++)
		bytes += version->members[m].chunk->columns[column].bytes;
	return bytes;
}

void
version_copy_uses(Version *version, const Version *from)
{
	for (uint32_t c = 0; c < version->n_columns && from != NULL; c++)
	{
		bool same_place =
			c < from->n_columns && from->columns[c].attnum == version->columns[c].attnum;
		int old = same_place ? (int) c : version_find_column(from, &version->columns[c]);

		if (old >= 0)
			version->states[c].queried_ms = from->states[old].queried_ms;
	}
}

static Eviction
eviction_of(const Version *version, uint32_t column, uint64_t bytes, uint64_t rows)
{
	ColumnReply was = describe_column(version, column);

	return (Eviction){clock_ms(), bytes, rows, (Encoding) was.encoding, was.n_entries};
}

void
version_mark_evicted(Version *version, uint32_t column, uint64_t bytes, uint64_t rows)
{
	version->states[column].eviction = eviction_of(version, column, bytes, rows);
	dictionary_release(version->dictionaries[column]);
	version->dictionaries[column] = NULL;
}

Version *
version_without(const Version *version, uint32_t column)
{
	Version *copy = version_create(version->key, version->columns, version->n_columns);

	copy->family = version->family;
	copy->asked_ms = version->asked_ms;
	copy->chosen_for_rows = version->chosen_for_rows;
	copy->first_entries = version->first_entries;
	copy->rows_dropped = version->rows_dropped;
	version_copy_uses(copy, version);
	for (uint32_t c = 0; c < version->n_columns; c++)
	{
		copy->states[c].eviction = version->states[c].eviction;
		copy->dictionaries[c] = c == column ? NULL : dictionary_retain(version->dictionaries[c]);
	}
	copy->states[column].eviction =
		eviction_of(version, column, describe_column(version, column).bytes, version->rows);

	copy->n_stamp_words = version->n_stamp_words;
	copy->stamp = host_copy(version->stamp, version->n_stamp_words, sizeof(uint64_t));
	copy->n_blocks = version->n_blocks;
	copy->held = host_copy(version->held, bitmap_words(version->n_blocks), sizeof(uint64_t));
	copy->homes = host_copy(version->homes, version->n_blocks, sizeof(PageHome));
	copy->n_members = version->n_members;
	copy->members = host_copy(version->members, version->n_members, sizeof(Member));
	for (uint32_t m = 0; m < version->n_members; m++)
		copy->members[m].chunk = chunk_without(version->members[m].chunk, column);
	copy->dead = block_retain(version->dead);
	copy->rows = version->rows;
	copy->pages = version->pages;
	copy->pages_refused = version->pages_refused;
	return copy;
}
