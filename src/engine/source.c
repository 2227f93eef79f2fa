/*
 * source.c
 *	  Laying a query's chunks end to end, with the rows of unwanted pages masked.
 */
#include <stdlib.h>

#include "engine/catalog.h"
#include "engine/source.h"

/* Row ids have 32 bits. */
#define MAX_TILES (UINT32_MAX / TILE_ROWS)

typedef struct Builder
{
	const Source *source;
	ChunkView *chunks;
	ColumnView *columns;
	Facts *facts;
	uint32_t n_chunks;
	uint64_t n_tiles;
	uint64_t n_rows;
} Builder;

static Source *
source_create(Version *version, const ColumnKey *columns, uint32_t n_columns)
{
	Source *source = host_zeroed(1, sizeof(Source));

	source->version = version;
	source->n_columns = n_columns;
	source->columns = host_zeroed(n_columns, sizeof(ColumnKey));
	source->positions = host_zeroed(n_columns, sizeof(int));
	source->dictionaries = host_zeroed(n_columns, sizeof(Dictionary *));
	source->images = host_zeroed(n_columns, sizeof(DictionaryImage *));
	memcpy(source->columns, columns, n_columns * sizeof(ColumnKey));
	return source;
}

Source *
source_open(Work *work, const OpenRequest *request, const ColumnKey *columns)
{
	Version *version = request->mode == OPEN_BATCHES
						   ? version_create(request->table, columns, request->n_columns)
						   : catalog_find(request->table);

	if (version == NULL || memcmp(&version->key, &request->table, sizeof(TableKey)) != 0)
	{
		version_release(version);
		work_fail(work, STATUS_NOT_CACHED, "the table is not loaded");
		return NULL;
	}

	Source *source = source_create(version, columns, request->n_columns);

	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		if ((source->positions[c] = version_find_column(version, &columns[c])) < 0)
		{
			source_close(source);
			work_fail(work, STATUS_NOT_CACHED, "a column is not loaded");
			return NULL;
		}
		source->dictionaries[c] = version->dictionaries[source->positions[c]];
	}
	return source;
}

void
source_add_batch(Source *source, Reader *reader)
{
	Batch *batch = batch_read(reader, source->columns, source->n_columns);
	Chunk *chunk = batch == NULL ? NULL : chunk_create(batch, source->dictionaries, reader->work);

	if (chunk != NULL)
		chunk_list_append(&source->batches, chunk);
	free(batch);
}

/* For each member, a bitmap of all its rows to skip, or NULL if those are just its dead ones. */
static uint64_t **
mask_unwanted_pages(const Version *version, Work *work, const uint64_t *blocks, uint32_t n_blocks)
{
	uint64_t **skips = work_host(work, version->n_members * sizeof(uint64_t *));

	for (size_t w = 0; w < bitmap_words(version->n_blocks); w++)
	{
		uint64_t unwanted = version->held[w] & ~(w < bitmap_words(n_blocks) ? blocks[w] : 0);

		for (; unwanted != 0; unwanted &= unwanted - 1)
		{
			PageHome home = version->homes[w * 64 + __builtin_ctzll(unwanted)];
			const Member *member = &version->members[home.member];
			size_t bytes = bitmap_bytes(member->chunk->n_rows);

			if (skips[home.member] == NULL)
			{
				skips[home.member] = work_host(work, bytes);
				if (member->dead != NULL)
					memcpy(skips[home.member], member->dead, bytes);
			}
			chunk_mark_page(member->chunk, home.page, skips[home.member]);
		}
	}
	return skips;
}

/* "positions" says where the query's columns are in the chunk; NULL if they are all it has. */
static void
add_chunk(Builder *builder, const Chunk *chunk, const int *positions, const uint64_t *skip)
{
	const Source *source = builder->source;
	ColumnView *views = builder->columns + (size_t) builder->n_chunks * source->n_columns;

	if (chunk->n_rows == 0)
		return;
	builder->chunks[builder->n_chunks++] = (ChunkView){skip, chunk->n_rows, builder->n_tiles};
	builder->n_tiles += divide_up(chunk->n_rows, TILE_ROWS);
	builder->n_rows += chunk->n_rows;
	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		const StoredColumn *stored = &chunk->columns[positions == NULL ? (int) c : positions[c]];
		Facts *facts = &builder->facts[c];

		views[c] = stored->view;
		facts->bounds = bounds_union(facts->bounds, stored->bounds);
		facts->nullable |= stored->view.valid != NULL;
		if (stored->view.layout == LAYOUT_CODE && source->images[c] != NULL)
		{
			views[c].offsets = source->images[c]->offsets;
			views[c].bytes = source->images[c]->bytes;
		}
		else
			facts->dictionary.offsets = NULL;
	}
}

Stage
source_stage(Source *source, Work *work, const uint64_t *blocks, uint32_t n_blocks)
{
	const Version *version = source->version;
	size_t most_chunks = (size_t) version->n_members + source->batches.count;
	uint32_t n_columns = source->n_columns;
	uint64_t **skips = mask_unwanted_pages(version, work, blocks, n_blocks);
	Builder builder = {.source = source,
					   .chunks = work_host(work, most_chunks * sizeof(ChunkView)),
					   .columns = work_host(work, most_chunks * n_columns * sizeof(ColumnView)),
					   .facts = work_host(work, n_columns * sizeof(Facts))};
	uint32_t no_faults = 0;

	if (!blocks_within(blocks, n_blocks, version->held, version->n_blocks))
		work_fail(work, STATUS_BAD_REQUEST, "a query asks for a page that is not cached");

	/* Only now, after the batches, is an image sure to have all their strings. */
	for (uint32_t c = 0; c < n_columns; c++)
	{
		DictionaryImage *image = source->images[c] = dictionary_image(source->dictionaries[c]);

		builder.facts[c].bounds = NO_VALUES;
		if (image != NULL)
			builder.facts[c].dictionary =
				(ColumnView){.offsets = image->offsets, .bytes = image->bytes};
	}
	for (uint32_t m = 0; m < version->n_members; m++)
	{
		const Member *member = &version->members[m];

		add_chunk(&builder, member->chunk, source->positions,
				  skips[m] == NULL
					  ? member->device_dead
					  : work_upload(work, skips[m], bitmap_bytes(member->chunk->n_rows)));
	}
	for (uint32_t i = 0; i < source->batches.count; i++)
		add_chunk(&builder, source->batches.chunks[i], NULL, NULL);
	if (builder.n_tiles > MAX_TILES)
		work_fail(work, STATUS_UNSUPPORTED, "the table has more than four billion rows");

	RowSource rows = {
		.chunks = work_upload(work, builder.chunks, builder.n_chunks * sizeof(ChunkView)),
		.columns = work_upload(work, builder.columns,
							   (size_t) builder.n_chunks * n_columns * sizeof(ColumnView)),
		.n_chunks = builder.n_chunks,
		.n_columns = n_columns,
		.n_tiles = builder.n_tiles};

	return (Stage){
		.work = work,
		.input = {.source = rows, .faults = work_upload(work, &no_faults, sizeof(no_faults))},
		.n_rows = builder.n_rows,
		.dense = builder.n_chunks == 1 && builder.chunks[0].skip == NULL,
		.columns = builder.facts};
}

void
source_close(Source *source)
{
	for (uint32_t c = 0; c < source->n_columns; c++)
		dictionary_image_release(source->images[c]);
	chunk_list_release(&source->batches);
	version_release(source->version);
	free(source->images);
	free(source->dictionaries);
	free(source->positions);
	free(source->columns);
	free(source);
}
