/*
 * source.c
 *	  Pinning the versions that a query reads, and taking its batches.
 */
#include <stdlib.h>

#include "engine/storage/current_versions.h"
#include "engine/storage/source.h"

static Source *
source_create(const ColumnKey *columns, uint32_t n_columns, uint32_t most_parts)
{
	Source *source = host_zeroed(1, sizeof(Source));

	source->parts = host_zeroed(most_parts, sizeof(Part));
	source->n_columns = n_columns;
	source->columns = host_zeroed(n_columns, sizeof(ColumnKey));
	source->dictionaries = host_zeroed(n_columns, sizeof(Dictionary *));
	source->images = host_zeroed(n_columns, sizeof(DictionaryImage *));
	source->orders = host_zeroed(n_columns, sizeof(PinnedOrder));
	source->hollow = host_zeroed(n_columns, sizeof(bool));
	memcpy(source->columns, columns, n_columns * sizeof(ColumnKey));
	return source;
}

/* "attnums" numbers the columns in this table; NULL if as in the query. */
static Missing
find_columns(const Source *source, Part *part, TableKey key, const int32_t *attnums)
{
	if (part->version == NULL || memcmp(&part->version->key, &key, sizeof(TableKey)) != 0)
		return MISSING_TABLE;

	Missing missing = MISSING_NOTHING;
	uint64_t now_ms = clock_ms();

	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		ColumnKey column = source->columns[c];

		if (attnums != NULL)
			column.attnum = attnums[c];
		if ((part->positions[c] = version_find_column(part->version, &column)) < 0)
			return MISSING_COLUMN;
		if (source->is_use)
			part->version->states[part->positions[c]].queried_ms = now_ms;
		if (version_lacks(part->version, part->positions[c]))
			missing = MISSING_EVICTED_COLUMN;
	}
	return missing;
}

/* Takes over the version, which may be NULL. */
static void
add_part(Source *source, Version *version, TableKey key, const int32_t *attnums)
{
	Part *part = &source->parts[source->n_parts++];

	part->version = version;
	part->positions = host_zeroed(source->n_columns, sizeof(int));
	part->images = host_zeroed(source->n_columns, sizeof(DictionaryImage *));
	part->missing = find_columns(source, part, key, attnums);
	if (part->missing != MISSING_NOTHING)
	{
		version_release(version);
		part->version = version_create(key, source->columns, source->n_columns);
		find_columns(source, part, key, NULL);
	}
}

/* The dictionaries of the largest part. If that has no rows, a coded source gets new ones. */
static void
choose_dictionaries(Source *source, bool coded)
{
	const Part *largest = NULL;

	for (const Part *part = source->parts; part < source->parts + source->n_parts; part++)
		if (largest == NULL || part->version->rows > largest->version->rows)
			largest = part;
	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		if (largest != NULL && (largest->version->rows > 0 || !coded))
			source->dictionaries[c] =
				dictionary_retain(largest->version->dictionaries[largest->positions[c]]);
		else if (coded && source->columns[c].value_type == VALUE_STRING)
		{
			source->dictionaries[c] = dictionary_create(0);
			dictionary_encode(source->dictionaries[c], &(BatchColumn){0}, NULL);
		}
	}
}

Source *
source_open(Reader *reader, const OpenRequest *request, const ColumnKey *columns)
{
	uint32_t n_columns = request->n_columns;
	const TableKey *keys = reader_take(reader, request->n_parts, sizeof(TableKey));
	const int32_t *attnums =
		reader_take(reader, (uint64_t) request->n_parts * n_columns, sizeof(int32_t));

	if (keys == NULL || attnums == NULL)
		return NULL;

	Source *source = source_create(columns, n_columns, request->n_parts);

	source->is_use = !request->is_no_use;
	for (size_t p = 0; p < request->n_parts; p++)
		add_part(source, versions_find(keys[p]), keys[p], attnums + p * n_columns);
	choose_dictionaries(source, request->coded != 0);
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
		order_unpin(&source->orders[c]);
		dictionary_release(source->dictionaries[c]);
	}
	free(source->hollow);
	free(source->orders);
	free(source->images);
	free(source->dictionaries);
	free(source->columns);
	free(source->parts);
	free(source);
}
