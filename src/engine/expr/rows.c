/*
 * rows.c
 *	  The rows that an operator makes afresh.
 */
#include "engine/expr/compile.h"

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
rows_of_columns(const Rows *before, const Query *query, OperatorSet makers,
				const ColumnView *columns, const Facts *facts, uint32_t n_columns, uint32_t n_rows)
{
	Work *work = before->work;
	ChunkView chunk = {.n_rows = n_rows};
	RowSource source = {.chunks = work_upload(work, &chunk, sizeof(chunk)),
						.columns = work_upload(work, columns, n_columns * sizeof(ColumnView)),
						.n_chunks = 1,
						.n_columns = n_columns,
						.n_tiles = divide_up(n_rows, TILE_ROWS)};
	Rows rows = {
		.work = work,
		.query = query,
		.input = {.source = source, .faults = before->input.faults, .arena = before->input.arena},
		.n_rows = n_rows,
		.dense = true,
		.makers = makers,
		.columns = facts,
		.filter = NO_NODE};

	rows.nodes = infer_facts(&rows);
	return rows;
}
