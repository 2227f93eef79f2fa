/*
 * source.c
 *	  Pinning the versions that a query reads, and taking its batches.
 */
#include <stdlib.h>

#include "core/needs.h"
#include "engine/catalog.h"
#include "engine/source.h"

static Source *
source_create(const ColumnKey *columns, uint32_t n_columns, uint32_t most_parts)
{
	Source *source = host_zeroed(1, sizeof(Source));

	source->parts = host_zeroed(most_parts, sizeof(Part));
	source->n_columns = n_columns;
	source->columns = host_zeroed(n_columns, sizeof(ColumnKey));
	source->dictionaries = host_zeroed(n_columns, sizeof(Dictionary *));
	source->images = host_zeroed(n_columns, sizeof(DictionaryImage *));
	source->hollow = host_zeroed(n_columns, sizeof(bool));
	memcpy(source->columns, columns, n_columns * sizeof(ColumnKey));
	return source;
}

/* "attnums" numbers the columns in this table; NULL if as in the query. Returns what is amiss. */
static const char *
find_columns(const Source *source, Part *part, TableKey key, const int32_t *attnums)
{
	if (part->version == NULL || memcmp(&part->version->key, &key, sizeof(TableKey)) != 0)
		return "the table is not loaded";

	const char *problem = NULL;
	uint64_t now_ms = clock_ms();

	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		ColumnKey column = source->columns[c];

		if (attnums != NULL)
			column.attnum = attnums[c];
		if ((part->positions[c] = version_find_column(part->version, &column)) < 0)
			return "a column is not loaded";
		part->version->states[part->positions[c]].queried_ms = now_ms;
		if (version_lacks(part->version, part->positions[c]))
			problem = "a column has been evicted for want of memory";
	}
	return problem;
}

/* Takes over the version, which may be NULL. If the part is missing, returns why. */
static const char *
add_part(Source *source, Version *version, TableKey key, const int32_t *attnums)
{
	Part *part = &source->parts[source->n_parts++];

	part->version = version;
	part->positions = host_zeroed(source->n_columns, sizeof(int));
	part->images = host_zeroed(source->n_columns, sizeof(DictionaryImage *));

	const char *problem = find_columns(source, part, key, attnums);

	if (problem != NULL)
	{
		version_release(version);
		part->version = version_create(key, source->columns, source->n_columns);
		part->missing = true;
		find_columns(source, part, key, NULL);
	}
	return problem;
}

/* The dictionaries of the largest part. Partitions with no rows cached get new ones. */
static void
choose_dictionaries(Source *source, bool spans)
{
	const Part *largest = NULL;

	for (const Part *part = source->parts; part < source->parts + source->n_parts; part++)
		if (largest == NULL || part->version->rows > largest->version->rows)
			largest = part;
	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		if (largest != NULL && (largest->version->rows > 0 || !spans))
			source->dictionaries[c] =
				dictionary_retain(largest->version->dictionaries[largest->positions[c]]);
		else if (source->columns[c].value_type == VALUE_STRING)
		{
			source->dictionaries[c] = dictionary_create(0);
			dictionary_encode(source->dictionaries[c], &(BatchColumn){0}, NULL);
		}
	}
}

static Source *
open_partitions(Reader *reader, const OpenRequest *request, const ColumnKey *columns)
{
	uint32_t n_columns = request->n_columns;
	const TableKey *keys = reader_take(reader, request->n_parts, sizeof(TableKey));
	const int32_t *attnums =
		reader_take(reader, (uint64_t) request->n_parts * n_columns, sizeof(int32_t));

	if (keys == NULL || attnums == NULL)
		return NULL;

	Source *source = source_create(columns, n_columns, request->n_parts);

	for (size_t p = 0; p < request->n_parts; p++)
		add_part(source, catalog_find(keys[p]), keys[p], attnums + p * n_columns);
	choose_dictionaries(source, true);
	return source;
}

Source *
source_open(Reader *reader, const OpenRequest *request, const ColumnKey *columns)
{
	if (request->mode == OPEN_PARTITIONS)
		return open_partitions(reader, request, columns);

	Source *source = source_create(columns, request->n_columns, 1);
	Version *version = request->mode == OPEN_BATCHES
						   ? version_create(request->table, columns, request->n_columns)
						   : catalog_find(request->table);
	const char *problem = add_part(source, version, request->table, NULL);

	if (problem != NULL)
	{
		source_close(source);
		work_fail(reader->work, STATUS_NOT_CACHED, "%s", problem);
		return NULL;
	}
	choose_dictionaries(source, false);
	return source;
}

void
source_add_batch(Source *source, Reader *reader)
{
	Batch *batch = batch_read(reader, source->columns, source->n_columns);
	Chunk *chunk = batch == NULL ? NULL : chunk_create(batch, source->dictionaries, reader->work);

	if (chunk != NULL)
		chunk_list_append(&source->batches, chunk);
	for (uint32_t c = 0; batch != NULL && c < source->n_columns; c++)
		source->hollow[c] |= batch->columns[c].hollow;
	free(batch);
}

bool
source_meets_needs(const Source *source, const QueryHeader *query, Work *work)
{
	uint8_t needs[TABLE_MAX_COLUMNS];

	if (memchr(source->hollow, true, source->n_columns) == NULL)
		return true;
	column_needs(query, needs, source->n_columns);
	for (uint32_t c = 0; c < source->n_columns; c++)
		if (source->hollow[c] && needs[c] == NEED_VALUE)
			return work_fail(work, STATUS_BAD_REQUEST, "a query reads a hollow column's bytes");
	return true;
}

bool
source_choose_pages(Source *source, Reader *reader)
{
	for (Part *part = source->parts; part < source->parts + source->n_parts; part++)
	{
		const RunRequest *request = reader_take(reader, 1, sizeof(RunRequest));

		if (request == NULL || (part->blocks = reader_bitmap(reader, request->n_blocks)) == NULL)
			return false;
		part->n_blocks = request->takes_all ? part->version->n_blocks : request->n_blocks;
		if (request->takes_all)
			part->blocks = part->version->held;
		else if (!blocks_within(part->blocks, part->n_blocks, part->version->held,
								part->version->n_blocks))
			return work_fail(reader->work, STATUS_BAD_REQUEST,
							 "a query asks for a page that is not cached");
	}
	return true;
}

uint64_t
source_count_rows(const Source *source)
{
	uint64_t n_rows = 0;

	for (uint32_t p = 0; p < source->n_parts; p++)
		n_rows += source->parts[p].version->rows;
	for (uint32_t b = 0; b < source->batches.count; b++)
		n_rows += source->batches.chunks[b]->n_rows;
	return n_rows;
}

void
source_close(Source *source)
{
	chunk_list_release(&source->batches);
	for (Part *part = source->parts; part < source->parts + source->n_parts; part++)
	{
		for (uint32_t c = 0; c < source->n_columns; c++)
			dictionary_image_release(part->images[c]);
		version_release(part->version);
		free(part->images);
		free(part->positions);
	}
	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		dictionary_image_release(source->images[c]);
		dictionary_release(source->dictionaries[c]);
	}
	free(source->hollow);
	free(source->images);
	free(source->dictionaries);
	free(source->columns);
	free(source->parts);
	free(source);
}
