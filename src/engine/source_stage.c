/*
 * source_stage.c
 *	  Laying a query's chunks end to end, with the rows of unwanted pages masked.
 */
#include "engine/source.h"

/* Row ids have 32 bits. */
#define MAX_TILES (UINT32_MAX / TILE_ROWS)

typedef struct Builder
{
	Work *work;
	Source *source;
	ChunkView *chunks;
	ColumnView *columns;
	const uint64_t **masks; /* for each chunk, its rows to skip on the host, or NULL */
	size_t mask_bytes;
	Facts *facts;
	uint32_t n_chunks;
	uint64_t n_tiles;
	uint64_t n_rows;
} Builder;

/* For each member, a bitmap of all its rows to skip, or NULL if those are just its dead ones. */
static uint64_t **
mask_unwanted_pages(const Part *part, Work *work)
{
	const Version *version = part->version;
	uint64_t **skips = work_host(work, version->n_members * sizeof(uint64_t *));

	for (size_t w = 0; w < bitmap_words(version->n_blocks); w++)
	{
		uint64_t wanted = w < bitmap_words(part->n_blocks) ? part->blocks[w] : 0;

		for (uint64_t unwanted = version->held[w] & ~wanted; unwanted != 0;
			 unwanted &= unwanted - 1)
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

/* A batch has no part, and just the query's columns. A mask takes the place of "dead". */
static void
add_chunk(Builder *builder, const Part *part, const Chunk *chunk, const uint64_t *dead,
		  const uint64_t *mask)
{
	Source *source = builder->source;
	ColumnView *views = builder->columns + (size_t) builder->n_chunks * source->n_columns;

	if (chunk->n_rows == 0)
		return;
	builder->masks[builder->n_chunks] = mask;
	builder->mask_bytes += mask == NULL ? 0 : bitmap_bytes(chunk->n_rows);
	builder->chunks[builder->n_chunks++] = (ChunkView){dead, chunk->n_rows, builder->n_tiles};
	builder->n_tiles += divide_up(chunk->n_rows, TILE_ROWS);
	builder->n_rows += chunk->n_rows;
	for (uint32_t c = 0; c < source->n_columns; c++)
	{
		const StoredColumn *stored = &chunk->columns[part == NULL ? (int) c : part->positions[c]];
		const DictionaryImage *own = part == NULL ? NULL : part->images[c];
		const DictionaryImage *image = own != NULL ? own : source->images[c];
		bool coded = stored->view.layout == LAYOUT_CODE && image != NULL;
		Facts *facts = &builder->facts[c];

		views[c] = stored->view;
		source->longest_string = CORE_MAX(source->longest_string, stored->max_length);
		facts->bounds = bounds_union(facts->bounds, stored->bounds);
		facts->nullable |= stored->view.valid != NULL;
		if (coded)
		{
			views[c].offsets = image->offsets;
			views[c].bytes = image->bytes;
		}
		if (!coded || own != NULL)
			facts->dictionary.offsets = NULL;
	}
}

static void
add_part(Builder *builder, Part *part)
{
	const Source *source = builder->source;
	const Version *version = part->version;
	uint64_t **masks = mask_unwanted_pages(part, builder->work);

	for (uint32_t c = 0; c < source->n_columns; c++)
		if (version->dictionaries[part->positions[c]] != source->dictionaries[c] &&
			part->images[c] == NULL)
			part->images[c] = dictionary_image(version->dictionaries[part->positions[c]]);
	for (uint32_t m = 0; m < version->n_members; m++)
	{
		const Block *dead = version->members[m].device_dead;

		add_chunk(builder, part, version->members[m].chunk, dead == NULL ? NULL : dead->memory,
				  masks[m]);
	}
}

/* In one copy, as there may be a mask for each of thousands of partitions. */
static void
upload_masks(Builder *builder)
{
	if (builder->mask_bytes == 0)
		return;

	uint8_t *host = work_host(builder->work, builder->mask_bytes);
	size_t at = 0;

	for (uint32_t i = 0; i < builder->n_chunks; i++)
	{
		if (builder->masks[i] == NULL)
			continue;
		memcpy(host + at, builder->masks[i], bitmap_bytes(builder->chunks[i].n_rows));
		at += bitmap_bytes(builder->chunks[i].n_rows);
	}

	const uint64_t *device = work_upload(builder->work, host, builder->mask_bytes);

	for (uint32_t i = 0; i < builder->n_chunks && device != NULL; i++)
	{
		if (builder->masks[i] == NULL)
			continue;
		builder->chunks[i].skip = device;
		device += bitmap_words(builder->chunks[i].n_rows);
	}
}

static Builder
builder_create(Source *source, Work *work)
{
	size_t most_chunks = source->batches.count;

	for (uint32_t p = 0; p < source->n_parts; p++)
		most_chunks += source->parts[p].version->n_members;
	return (Builder){.work = work,
					 .source = source,
					 .chunks = work_host(work, most_chunks * sizeof(ChunkView)),
					 .columns =
						 work_host(work, most_chunks * source->n_columns * sizeof(ColumnView)),
					 .masks = work_host(work, most_chunks * sizeof(uint64_t *)),
					 .facts = work_host(work, source->n_columns * sizeof(Facts))};
}

Stage
source_stage(Source *source, Work *work)
{
	uint32_t n_columns = source->n_columns;
	Builder builder = builder_create(source, work);
	uint32_t no_faults = 0;

	/* Only now, after the batches, is an image sure to have all their strings. */
	for (uint32_t c = 0; c < n_columns; c++)
	{
		if (source->images[c] == NULL)
			source->images[c] = dictionary_image(source->dictionaries[c]);

		const DictionaryImage *image = source->images[c];

		builder.facts[c].bounds = NO_VALUES;
		if (image != NULL)
			builder.facts[c].dictionary =
				(ColumnView){.offsets = image->offsets, .bytes = image->bytes};
	}
	for (uint32_t p = 0; p < source->n_parts; p++)
		add_part(&builder, &source->parts[p]);
	for (uint32_t i = 0; i < source->batches.count; i++)
		add_chunk(&builder, NULL, source->batches.chunks[i], NULL, NULL);
	upload_masks(&builder);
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
