/*
 * stage.c
 *	  The rows that one stage of a query makes for the next.
 */
#include "engine/stage.h"

Stage
stage_of_columns(const Stage *before, const ColumnView *columns, uint32_t n_columns,
				 uint32_t n_rows)
{
	Work *work = before->work;
	ChunkView chunk = {.n_rows = n_rows};
	RowSource source = {.chunks = work_upload(work, &chunk, sizeof(chunk)),
						.columns = work_upload(work, columns, n_columns * sizeof(ColumnView)),
						.n_chunks = 1,
						.n_columns = n_columns,
						.n_tiles = divide_up(n_rows, TILE_ROWS)};

	return (Stage){
		.work = work,
		.query = before->query,
		.input = {.source = source, .faults = before->input.faults, .arena = before->input.arena},
		.n_rows = n_rows,
		.dense = true};
}
