/*
 * batch.c
 *	  Reading a batch out of a request.
 */
#include <stdlib.h>

#include "engine/batch.h"

static void
read_column(Reader *reader, BatchColumn *column)
{
	uint32_t n = column->n_rows;

	if ((column->valid = reader_bitmap(reader, n)) == NULL)
		return;
	for (size_t w = 0; w < bitmap_words(n); w++)
		column->n_values += count_bits(column->valid[w]);
	if (column->type == VALUE_NUMERIC)
	{
		column->decimals = reader_take(reader, n, sizeof(Value));
		for (uint32_t i = 0; i < n && column->decimals != NULL; i++)
			if (bitmap_test(column->valid, i) &&
				(column->decimals[i].is_null || !decimal_is_valid(column->decimals[i])))
				work_fail(reader->work, STATUS_BAD_REQUEST, "a numeric is malformed");
		return;
	}
	if (column->type != VALUE_STRING)
	{
		column->numbers = reader_take(reader, n, sizeof(int64_t));
		return;
	}
	if ((column->ends = reader_take(reader, n, sizeof(uint32_t))) == NULL)
		return;
	for (uint32_t i = 1; i < n; i++)
		if (column->ends[i] < column->ends[i - 1])
			work_fail(reader->work, STATUS_BAD_REQUEST, "a string ends before it begins");
	column->bytes = reader_take(reader, n == 0 ? 0 : column->ends[n - 1], 1);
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
	for (uint32_t c = 0; c < n_columns; c++)
	{
		batch->columns[c].type = (ValueType) columns[c].value_type;
		batch->columns[c].n_rows = header->n_rows;
		read_column(reader, &batch->columns[c]);
	}
	if (!work_failed(reader->work))
		return batch;
	free(batch);
	return NULL;
}

void
batch_cut(Batch *batch, uint32_t n_pages)
{
	while (batch->n_pages > n_pages)
		batch->n_rows -= batch->pages[--batch->n_pages].n_rows;
	for (BatchColumn *column = batch->columns; column < batch->columns + batch->n_columns; column++)
		while (column->n_rows > batch->n_rows)
			column->n_values -= bitmap_test(column->valid, --column->n_rows);
}
