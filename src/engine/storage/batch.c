/*
 * batch.c
 *	  Reading a batch out of a request, and dividing it.
 */
#include <stdlib.h>

#include "engine/storage/batch.h"

/* Fewer values than this take less time than waking other threads. */
#define PARALLEL_VALUES (1u << 18)

static void
read_column(Reader *reader, BatchColumn *column)
{
	uint32_t n = column->n_rows;

	column->valid = reader_bitmap(reader, n);
	if (column->type == VALUE_NUMERIC)
		column->decimals = reader_take(reader, n, sizeof(Value));
	else if (column->type != VALUE_STRING)
		column->numbers = reader_take(reader, n, sizeof(int64_t));
	else if ((column->ends = reader_take(reader, n, sizeof(uint32_t))) != NULL)
		column->bytes = reader_take(reader, batch_string_bytes(column), 1);
}

static int
common_scale(const BatchColumn *column)
{
	uint64_t differences = 0;

	if (column->n_values == 0)
		return -1;

	uint16_t form = column->decimals[batch_first_value(column)].form;

	for (uint32_t i = 0; i < column->n_rows; i++)
	{
		Value found = column->decimals[i];
		uint32_t difference =
			(found.length ^ (uint32_t) (found.i >> 63)) | (found.form ^ form) | found.is_null;

		differences |= difference & -(uint32_t) bitmap_test(column->valid, i);
	}
	return differences == 0 && form <= DECIMAL_MAX_SCALE ? form : -1;
}

static bool
check_decimals(BatchColumn *column)
{
	column->scale = common_scale(column);
	for (uint32_t i = 0; i < column->n_rows && column->scale < 0; i++)
		if (bitmap_test(column->valid, i) &&
			(column->decimals[i].is_null || !decimal_is_valid(column->decimals[i])))
			return false;
	return true;
}

static bool
check_strings(BatchColumn *column)
{
	const uint32_t *ends = column->ends;
	uint32_t longest = column->n_rows == 0 ? 0 : ends[0];
	uint32_t backward = 0;

	for (size_t i = 1; i < column->n_rows; i++)
	{
		backward |= ends[i] < ends[i - 1];
		longest = CORE_MAX(longest, ends[i] - ends[i - 1]);
	}
	column->max_length = longest;
	return backward == 0;
}

/* Works out the count of values, and their scale or greatest length. False if one is malformed. */
static bool
summarize_column(BatchColumn *column)
{
	for (size_t w = 0; w < bitmap_words(column->n_rows); w++)
		column->n_values += count_bits(column->valid[w]);
	if (column->type == VALUE_NUMERIC)
		return check_decimals(column);
	return column->type != VALUE_STRING || check_strings(column);
}

typedef struct Check
{
	Batch *batch;
	Work *work;
} Check;

static void
check_column(void *context, uint32_t c)
{
	const Check *check = context;
	BatchColumn *column = &check->batch->columns[c];

	if (summarize_column(column))
		return;
	if (column->type == VALUE_NUMERIC)
		work_fail(check->work, STATUS_BAD_REQUEST, "a numeric is malformed");
	else
		work_fail(check->work, STATUS_BAD_REQUEST, "a string ends before it begins");
}

void
batch_each_column(const Batch *batch, TaskFunction function, void *context)
{
	if ((uint64_t) batch->n_rows * batch->n_columns >= PARALLEL_VALUES)
		threads_run(function, context, batch->n_columns);
	else
		for (uint32_t c = 0; c < batch->n_columns; c++)
			function(context, c);
}

static void
read_hollow(Reader *reader, Batch *batch, const ColumnKey *columns)
{
	const uint32_t *hollow = reader_take(reader, batch->n_hollow, sizeof(uint32_t));

	for (uint32_t i = 0; hollow != NULL && i < batch->n_hollow; i++)
	{
		if (hollow[i] < batch->n_columns && columns[hollow[i]].value_type == VALUE_STRING)
			batch->columns[hollow[i]].hollow = true;
		else
			work_fail(reader->work, STATUS_BAD_REQUEST, "a hollow column is not one of strings");
	}
}

Batch *
batch_read(Reader *reader, const ColumnKey *columns, uint32_t n_columns)
{
	const BatchHeader *header = reader_take(reader, 1, sizeof(BatchHeader));

	if (header == NULL)
		return NULL;
	if (header->n_rows > BATCH_MAX_ROWS)
		work_fail(reader->work, STATUS_BAD_REQUEST, "a batch has too many rows");

	Batch *batch = host_zeroed(1, sizeof(Batch) + n_columns * sizeof(BatchColumn));

	batch->n_rows = header->n_rows;
	batch->n_pages = header->n_pages;
	batch->n_columns = n_columns;
	batch->pages = reader_take(reader, header->n_pages, sizeof(BatchPage));
	batch->n_hollow = header->n_hollow;
	read_hollow(reader, batch, columns);
	for (uint32_t c = 0; c < n_columns; c++)
	{
		batch->columns[c].type = (ValueType) columns[c].value_type;
		batch->columns[c].n_rows = header->n_rows;
		read_column(reader, &batch->columns[c]);
	}
	if (!work_failed(reader->work))
		batch_each_column(batch, check_column, &(Check){batch, reader->work});
	if (!work_failed(reader->work))
		return batch;
	free(batch);
	return NULL;
}

static uint64_t
column_bytes(const BatchColumn *column)
{
	if (column->type == VALUE_STRING)
		return column->n_rows * sizeof(uint32_t) + batch_string_bytes(column);
	return column->n_rows * (column->type == VALUE_NUMERIC ? sizeof(Value) : sizeof(int64_t));
}

double
batch_fullness(const Batch *batch)
{
	double rows = (double) batch->n_rows / BATCH_TARGET_ROWS;
	double pages = (double) batch->n_pages / BATCH_TARGET_PAGES;
	double bytes = 0;

	for (uint32_t c = 0; c < batch->n_columns; c++)
		bytes += (double) column_bytes(&batch->columns[c]) / BATCH_TARGET_BYTES;
	return CORE_MAX(CORE_MAX(rows, pages), bytes);
}

void
batch_cut(Batch *batch, uint32_t n_pages)
{
	while (batch->n_pages > n_pages)
		batch->n_rows -= batch->pages[--batch->n_pages].n_rows;
	for (BatchColumn *column = batch->columns; column < batch->columns + batch->n_columns; column++)
	{
		while (column->n_rows > batch->n_rows)
			column->n_values -= bitmap_test(column->valid, --column->n_rows);
		if (column->type == VALUE_NUMERIC)
			check_decimals(column);
		if (column->type == VALUE_STRING)
			check_strings(column);
	}
}

/* Its bitmap and ends start anew, so they are copied to "room". Returns what is left of that. */
static uint64_t *
skip_rows(BatchColumn *column, uint32_t n_skipped, uint64_t *room)
{
	BatchColumn whole = *column;
	uint32_t n = whole.n_rows - n_skipped;

	*column = (BatchColumn){.type = whole.type, .n_rows = n, .valid = room};
	for (uint32_t i = 0; i < n; i++)
		if (bitmap_test(whole.valid, n_skipped + i))
			bitmap_set(room, i);
	room += bitmap_words(n);
	if (whole.type == VALUE_NUMERIC)
		column->decimals = whole.decimals + n_skipped;
	else if (whole.type != VALUE_STRING)
		column->numbers = whole.numbers + n_skipped;
	else
	{
		uint32_t start = n_skipped == 0 ? 0 : whole.ends[n_skipped - 1];
		uint32_t *ends = (uint32_t *) room;

		for (uint32_t i = 0; i < n; i++)
			ends[i] = whole.ends[n_skipped + i] - start;
		column->ends = ends;
		column->bytes = whole.bytes + start;
		room += divide_up(n, 2);
	}
	summarize_column(column);
	return room;
}

Batch *
batch_rest(const Batch *batch, uint32_t n_skipped)
{
	size_t size = sizeof(Batch) + batch->n_columns * sizeof(BatchColumn);
	uint32_t n_rows = batch->n_rows;

	assert(batch->n_hollow == 0 && n_skipped <= batch->n_pages);
	for (uint32_t p = 0; p < n_skipped; p++)
		n_rows -= batch->pages[p].n_rows;

	size_t n_words = batch->n_columns * (bitmap_words(n_rows) + divide_up(n_rows, 2));
	Batch *rest = memcpy(host_zeroed(1, size + n_words * sizeof(uint64_t)), batch, size);
	uint64_t *room = (uint64_t *) (rest->columns + rest->n_columns);

	rest->n_rows = n_rows;
	rest->n_pages -= n_skipped;
	rest->pages += n_skipped;
	for (uint32_t c = 0; c < rest->n_columns; c++)
		room = skip_rows(&rest->columns[c], batch->n_rows - n_rows, room);
	return rest;
}
