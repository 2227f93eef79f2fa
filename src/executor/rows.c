/*
 * rows.c
 *	  Reading the engine's rows as PostgreSQL's values.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/numeric.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "executor/finish.h"
#include "executor/rows.h"
#include "functions/group_agg.h"

#define CACHE_LINE_BYTES 64

/* One row of a reply: its first cell, and the distance to each next. */
typedef struct Row
{
	char *reply;
	const uint64 *cells;
	const bool *nulls;
	size_t stride;
} Row;

static void
begin_reply(RowReader *reader)
{
	size_t n_rows = reader->reply->n_rows;

	reader->nulls =
		(const bool *) ((const uint64 *) (reader->reply + 1) + n_rows * reader->n_cells);
	reader->n_plain_rows = reader->is_plain ? n_rows : 0;
	reader->next_row = 0;
}

static inline bool
next_row(RowReader *reader, Row *row)
{
	while (unlikely(reader->next_row == reader->reply->n_rows))
	{
		reader->times = reader->reply->times;
		if (reader->reply->done)
			return false;
		stopwatch_start(&reader->waiting);
		reader->reply = cache_job_fetch(reader->job);
		stopwatch_stop(&reader->waiting);
		begin_reply(reader);
	}

	const uint64 *cells = (const uint64 *) (reader->reply + 1);

	row->reply = (char *) reader->reply;
	row->stride = reader->reply->n_rows;
	row->cells = cells + reader->next_row;
	row->nulls = reader->nulls + reader->next_row;
	reader->next_row++;
	return true;
}

static inline uint64
cell_at(const Row *row, int position)
{
	return row->cells[position * row->stride];
}

static inline char *
bytes_at(const Row *row, int position)
{
	return row->reply + (uint32) cell_at(row, position);
}

static inline Value
decimal_at(const Row *row, int position)
{
	Value value;

	memcpy(&value, bytes_at(row, position), sizeof(value));
	return value;
}

static inline Datum
string_at(const Row *row, int position)
{
	return PointerGetDatum(bytes_at(row, position) - VARHDRSZ);
}

static int128
sum_at(const Row *row, int position)
{
	return (int128) ((uint128) cell_at(row, position) << 64 | cell_at(row, position + 1));
}

static LongSum
long_sum_at(const Row *row, int position)
{
	return (LongSum){decimal_at(row, position), (int64) cell_at(row, position + 1)};
}

/* NULL for SQL's NULL. */
static Numeric
numeric_at(const Row *row, int position, CellForm form)
{
	if (form == CELL_NUMERIC_SUM)
		return wide_to_numeric(sum_at(row, position));

	LongSum sum = long_sum_at(row, position);

	if (form == CELL_LONG_SUM)
		return finish_sum(sum);

	int64 count = (int64) cell_at(row, position + 2);

	if (form == CELL_NUMERIC_AVG)
		return finish_average(sum, count);

	Numeric variance = finish_variance(sum, long_sum_at(row, position + 3), count,
									   form == CELL_VAR_SAMP || form == CELL_STDDEV_SAMP);

	return variance != NULL && form >= CELL_STDDEV_POP ? finish_root(variance) : variance;
}

static inline Datum
converted_at(const Row *row, int position, const CachedType *type, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	uint64 cell = cell_at(row, position);
	Value value = type->value_type == VALUE_NUMERIC ? decimal_at(row, position)
				  : type->value_type == VALUE_STRING
					  ? value_string((const uint8 *) bytes_at(row, position), cell >> 32)
					  : value_int((int64) cell);
	Datum datum = value_to_datum(type, value);

	MemoryContextSwitchTo(caller);
	return datum;
}

void
row_reader_start(RowReader *reader, List *outputs, CellForm *forms, int n_cells)
{
	reader->n_cells = n_cells;
	reader->n_columns = list_length(outputs);
	reader->forms = forms;
	reader->times = reader->reply->times;
	reader->is_plain = forms != NULL;
	reader->types = palloc(reader->n_columns * sizeof(CachedType *));
	for (int column = 0; forms != NULL && column < reader->n_columns; column++)
	{
		reader->is_plain &= forms[column] == CELL_AS_IS || forms[column] == CELL_STRING;
		if (forms[column] == CELL_CONVERTED)
			reader->types[column] = cached_type(exprType(list_nth(outputs, column)));
	}
	begin_reply(reader);
}

bool
row_reader_next(RowReader *reader, Datum *values, bool *nulls, MemoryContext context)
{
	int position = 0;
	Row row;

	if (!next_row(reader, &row))
		return false;
	for (int column = 0; column < reader->n_columns; column++, position++)
	{
		CellForm form = reader->forms[column];
		bool is_null = row.nulls[position * row.stride];

		nulls[column] = is_null;
		if (form == CELL_AS_IS)
			values[column] = (Datum) cell_at(&row, position);
		else if (form == CELL_STRING)
			values[column] = is_null ? 0 : string_at(&row, position);
		else if (form == CELL_CONVERTED)
			values[column] =
				is_null ? 0 : converted_at(&row, position, reader->types[column], context);
		else
		{
			MemoryContext caller = MemoryContextSwitchTo(context);
			Numeric number = is_null ? NULL : numeric_at(&row, position, form);

			MemoryContextSwitchTo(caller);
			values[column] = NumericGetDatum(number);
			nulls[column] = number == NULL;
			position += form >= CELL_VAR_POP ? 4 : form == CELL_NUMERIC_AVG ? 2 : 1;
		}
	}
	return true;
}

/* Of the next rows. Their places in "nulls" are false so far. */
static void
spread_column(const RowReader *reader, int column, size_t n_rows, Datum *values, bool *nulls,
			  size_t width)
{
	size_t first = (size_t) column * reader->n_plain_rows + reader->next_row;
	const uint64 *cells = (const uint64 *) (reader->reply + 1) + first;
	const bool *cell_nulls = reader->nulls + first;
	bool is_string = reader->forms[column] == CELL_STRING;
	Datum base = is_string ? PointerGetDatum(reader->reply) - VARHDRSZ : 0;
	uint64 mask = is_string ? PG_UINT32_MAX : PG_UINT64_MAX;

	/* What a device has written is in none of the processor's caches, so fetch the next call's. */
	for (size_t row = 0; row < n_rows; row++)
	{
		__builtin_prefetch(cells + n_rows + row);
		values[row * width] = base + (cells[row] & mask);
	}
	for (size_t row = 0; row < n_rows; row += CACHE_LINE_BYTES)
		__builtin_prefetch(cell_nulls + n_rows + row);
	if (memchr(cell_nulls, true, n_rows) == NULL)
		return;
	for (size_t row = 0; row < n_rows; row++)
		nulls[row * width] = cell_nulls[row];
}

uint32
row_reader_next_plain(RowReader *reader, Datum *values, bool *nulls, size_t width, uint32 most)
{
	Assert(row_reader_has_plain(reader));

	uint32 n_rows = Min(reader->n_plain_rows - reader->next_row, most);

	memset(nulls, false, n_rows * width);
	for (int column = 0; column < reader->n_columns; column++)
		spread_column(reader, column, n_rows, values + column, nulls + column, width);
	for (size_t column = reader->n_columns; column < width; column++)
		for (size_t row = 0; row < n_rows; row++)
			nulls[row * width + column] = true;
	reader->next_row += n_rows;
	return n_rows;
}

Datum
row_reader_assemble(RowReader *reader, const Aggref *aggref, bool *is_null)
{
	GroupAggBuilder *builder = group_agg_builder_create(aggref->aggtype);
	GroupAggKinds kinds;
	Row row;

	group_agg_recognize(aggref, &kinds);
	while (next_row(reader, &row))
		group_agg_builder_add_reply(builder, reader->reply, reader->next_row - 1, kinds);
	return group_agg_builder_finish(builder, is_null);
}

void
row_reader_close(RowReader *reader)
{
	if (reader->job != NULL)
		cache_job_close(reader->job);
	reader->job = NULL;
	reader->n_plain_rows = 0;
}
