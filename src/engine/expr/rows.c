/*
 * rows.c
 *	  The rows that an operator makes afresh.
 */
#include "engine/expr/compile.h"

#define LANDMARKS_PER_CHUNK 4

ColumnView
column_for(const Facts *facts, ValueType type)
{
	ColumnView column = facts->dictionary;

	column.layout = facts->dictionary.offsets != NULL							  ? LAYOUT_CODE
					: type == VALUE_INT											  ? LAYOUT_INT
					: type == VALUE_FLOAT										  ? LAYOUT_FLOAT
					: type == VALUE_NUMERIC && bounds_are_integral(facts->bounds) ? LAYOUT_DECIMAL
																				  : LAYOUT_VALUE;
	column.scale = facts->bounds.max_scale;
	column.width = column.layout == LAYOUT_VALUE ? sizeof(Value) : sizeof(int64_t);
	return column;
}

Rows
rows_begin(const Rows *before, const Query *query, OperatorSet makers)
{
	return (Rows){.work = before->work,
				  .query = query,
				  .input = {.faults = before->input.faults, .arena = before->input.arena},
				  .makers = makers,
				  .filter = NO_NODE};
}

/* With these a thread seldom has to search for its tile's chunk. */
static void
upload_landmarks(Work *work, const RowSource *host, RowSource *source)
{
	uint32_t bits = 0;

	while (host->n_tiles >> bits > (uint64_t) LANDMARKS_PER_CHUNK * host->n_chunks)
		bits++;

	size_t count = (host->n_tiles >> bits) + 2;
	uint32_t *landmarks = work_host(work, count * sizeof(uint32_t));

	for (uint64_t i = 0, chunk = 0; i < count; i++)
	{
		while (chunk + 1 < host->n_chunks && host->chunks[chunk + 1].first_tile <= i << bits)
			chunk++;
		landmarks[i] = chunk;
	}
	source->landmark_bits = bits;
	source->landmarks = work_upload(work, landmarks, count * sizeof(uint32_t));
}

void
rows_lay_out(Rows *rows, RowSource host, const Facts *facts)
{
	RowSource *source = &rows->input.source;

	*source = rows->host = host;
	source->chunks = work_upload(rows->work, host.chunks, host.n_chunks * sizeof(ChunkView));
	source->columns = work_upload(rows->work, host.columns,
								  (size_t) host.n_chunks * host.n_columns * sizeof(ColumnView));
	if (host.n_chunks > 2)
		upload_landmarks(rows->work, &host, source);
	rows->dense = host.n_chunks == 1 && host.chunks[0].skip == NULL;
	rows->columns = facts;
	rows->nodes = infer_facts(rows);
}

Rows
rows_of_columns(const Rows *before, const Query *query, OperatorSet makers,
				const ColumnView *columns, const Facts *facts, uint32_t n_columns, uint32_t n_rows)
{
	Rows rows = rows_begin(before, query, makers);
	ChunkView *chunk = work_host(rows.work, sizeof(ChunkView));

	rows.n_rows = chunk->n_rows = n_rows;
	rows_lay_out(&rows,
				 (RowSource){.chunks = chunk,
							 .columns = columns,
							 .n_chunks = 1,
							 .n_columns = n_columns,
							 .n_tiles = divide_up(n_rows, TILE_ROWS)},
				 facts);
	return rows;
}

void *
rows_allocate(Work *work, Owned **owned, size_t bytes)
{
	Owned *link = work_host(work, sizeof(Owned));

	*link = (Owned){*owned, work_allocate(work, bytes)};
	*owned = link;
	return link->memory;
}

void
owned_release(Work *work, Owned **owned)
{
	for (; *owned != NULL; *owned = (*owned)->next)
	{
		work_release(work, (*owned)->memory);
		(*owned)->memory = NULL;
	}
}

void
rows_release(Rows *rows)
{
	owned_release(rows->work, &rows->owned);
}
