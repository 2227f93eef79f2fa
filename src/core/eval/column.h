/*
 * column.h
 *	  Cached columns as the row logic reads them.
 *
 * A query's rows lie in chunks, each with its own arrays for every column. The chunks are laid end
 * to end in tiles, each chunk beginning a new tile, and a row's id is its place in that layout.
 */
#ifndef CORE_EVAL_COLUMN_H
#define CORE_EVAL_COLUMN_H

#include "core/base/bitmap.h"
#include "core/scalar/decimal.h"

#define TILE_ROWS 2048

/* The rows that one thread reads together: a byte of a bitmap. Arrays are padded to match. */
#define STRIP_ROWS 8
#define TILE_STRIPS (TILE_ROWS / STRIP_ROWS)

typedef enum Layout
{
	LAYOUT_INT,		/* base + data[i], unsigned and "width" bytes wide */
	LAYOUT_DECIMAL, /* as LAYOUT_INT, giving the mantissas of numerics of one scale */
	LAYOUT_FLOAT,	/* data[i], a float or a double by "width" */
	LAYOUT_STRING,	/* bytes from offsets[i] to offsets[i + 1] */
	LAYOUT_CODE,	/* as LAYOUT_INT, giving the i for the offsets and bytes of a dictionary */
	LAYOUT_VALUE	/* data[i] is a Value */
} Layout;

typedef struct ColumnView
{
	const uint64_t *valid; /* NULL if no row is NULL */
	const void *data;
	const uint32_t *offsets;
	const uint8_t *bytes;
	int64_t base;
	uint16_t layout; /* Layout */
	uint16_t scale;
	uint32_t width;
} ColumnView;

typedef struct ChunkView
{
	const uint64_t *skip; /* rows that the query must not see, or NULL */
	uint32_t n_rows;
	uint32_t first_tile;
} ChunkView;

typedef struct RowSource
{
	const ChunkView *chunks;   /* none is empty */
	const ColumnView *columns; /* [n_chunks][n_columns] */
	uint32_t n_chunks;
	uint32_t n_columns;
	uint32_t n_tiles;

	/* Unless NULL, the chunks of every 2^landmark_bits-th tile, and then the last chunk. */
	uint32_t landmark_bits;
	const uint32_t *landmarks;
} RowSource;

typedef struct Row
{
	const ColumnView *columns;
	uint32_t index;				 /* in the chunk */
	struct PbSharedWalks *walks; /* the thread's own, if core/eval/program.h is to read the row */
} Row;

typedef struct Tile
{
	const ColumnView *columns;
	const uint64_t *skip;
	uint32_t first;	   /* its first row's index in the chunk */
	uint32_t first_id; /* and that row's id */
	uint32_t n_rows;
} Tile;

/* The caller knows that the tile is in this chunk. */
CORE_FN Tile
chunk_tile(const RowSource *source, uint32_t chunk_number, uint32_t number)
{
	const ChunkView *chunk = &source->chunks[chunk_number];
	Tile tile;

	tile.columns = source->columns + (size_t) chunk_number * source->n_columns;
	tile.skip = chunk->skip;
	tile.first = (number - chunk->first_tile) * TILE_ROWS;
	tile.first_id = number * TILE_ROWS;
	tile.n_rows = CORE_MIN(chunk->n_rows - tile.first, TILE_ROWS);
	return tile;
}

CORE_FN uint32_t
chunk_of_tile(const RowSource *source, uint32_t number)
{
	uint32_t low = 0;
	uint32_t high = source->n_chunks;

	if (source->landmarks != NULL)
	{
		low = source->landmarks[number >> source->landmark_bits];
		high = source->landmarks[(number >> source->landmark_bits) + 1] + 1;
	}
	while (high - low > 1)
	{
		uint32_t middle = (low + high) / 2;

		if (source->chunks[middle].first_tile <= number)
			low = middle;
		else
			high = middle;
	}
	return low;
}

CORE_FN Tile
source_tile(const RowSource *source, uint32_t number)
{
	return chunk_tile(source, chunk_of_tile(source, number), number);
}

CORE_FN bool
tile_shows(const Tile *tile, uint32_t i)
{
	return i < tile->n_rows && (tile->skip == NULL || !bitmap_test(tile->skip, tile->first + i));
}

CORE_FN Row
tile_row(const Tile *tile, uint32_t i)
{
	Row row = {tile->columns, tile->first + i, NULL};

	return row;
}

CORE_FN Row
source_row(const RowSource *source, uint32_t id)
{
	Tile tile = source_tile(source, id / TILE_ROWS);

	return tile_row(&tile, id % TILE_ROWS);
}

CORE_FN bool
column_is_null(const ColumnView *column, uint32_t i)
{
	return column->valid != NULL && !bitmap_test(column->valid, i);
}

/* An integer, or a dictionary code. */
CORE_FN int64_t
column_int(const ColumnView *column, uint32_t i)
{
	uint64_t distance = column->width == 1	 ? ((const uint8_t *) column->data)[i]
						: column->width == 2 ? ((const uint16_t *) column->data)[i]
						: column->width == 4 ? ((const uint32_t *) column->data)[i]
											 : ((const uint64_t *) column->data)[i];

	return (int64_t) (distance + (uint64_t) column->base);
}

CORE_FN Value
column_string(const ColumnView *column, uint32_t i)
{
	uint32_t start = column->offsets[i];

	return value_string(column->bytes + start, column->offsets[i + 1] - start);
}

CORE_FN Value
column_value(const ColumnView *column, uint32_t i)
{
	if (column_is_null(column, i))
		return value_null();
	switch (column->layout)
	{
		case LAYOUT_INT:
			return value_int(column_int(column, i));
		case LAYOUT_DECIMAL:
			return value_decimal(column_int(column, i), column->scale);
		case LAYOUT_FLOAT:
			return value_float(column->width == 4 ? ((const float *) column->data)[i]
												  : ((const double *) column->data)[i]);
		case LAYOUT_STRING:
			return column_string(column, i);
		case LAYOUT_CODE:
			return column_string(column, (uint32_t) column_int(column, i));
		default:
			return ((const Value *) column->data)[i];
	}
}

/* What another column of this layout would store for the row: its code, or else its value. */
CORE_FN Value
column_copy(const ColumnView *column, uint32_t i, Layout to)
{
	if (to == LAYOUT_CODE && !column_is_null(column, i))
		return value_int(column_int(column, i));
	return column_value(column, i);
}

/* Fills in a column that an operator makes: 8 bytes wide, or of Values. Its bitmap is apart. */
CORE_FN void
column_store(const ColumnView *column, uint64_t i, Value value)
{
	if (column->layout == LAYOUT_VALUE)
		((Value *) column->data)[i] = value;
	else
		((int64_t *) column->data)[i] = value.i;
}

#endif /* CORE_EVAL_COLUMN_H */
