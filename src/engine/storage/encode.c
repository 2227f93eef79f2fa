/*
 * encode.c
 *	  Turning a batch's column into its narrow form, on the host.
 */
#include <stdlib.h>

#include "engine/storage/encode.h"

/* Integers are packed a word of the bitmap at a time, in loops that the compiler vectorises. */
#define BLOCK_ROWS 64

/* Lays out validity bits, if any row is NULL, and returns room for "bytes" more, and one block. */
static void *
allocate_arrays(StoredColumn *stored, const BatchColumn *column, size_t bytes)
{
	size_t valid_bytes = column->n_values < column->n_rows ? bitmap_bytes(column->n_rows) : 0;
	size_t start = round_up(valid_bytes, 128);

	stored->bytes = start + bytes;
	stored->memory = host_resize(NULL, stored->bytes + BLOCK_ROWS * sizeof(int64_t), 1);
	memset((uint8_t *) stored->memory + valid_bytes, 0, start - valid_bytes);
	if (valid_bytes > 0)
		stored->view.valid = memcpy(stored->memory, column->valid, valid_bytes);
	return (uint8_t *) stored->memory + start;
}

static void *
allocate_numbers(StoredColumn *stored, const BatchColumn *column, Layout layout, uint32_t width)
{
	size_t n_rows = column->n_rows;
	size_t n_padded = round_up(n_rows, STRIP_ROWS);
	uint8_t *data = allocate_arrays(stored, column, n_padded * width);

	memset(data + n_rows * width, 0, (n_padded - n_rows) * width);
	stored->view.data = data;
	stored->view.layout = layout;
	stored->view.width = width;
	return data;
}

/* A column's integers, mantissas or codes. */
typedef struct Ints
{
	const BatchColumn *column;
	const uint32_t *codes;
} Ints;

/* NULLs, and rows past the end, get the filler. */
static inline void
read_block(Ints ints, uint32_t word, int64_t filler, int64_t *restrict block)
{
	size_t first = (size_t) word * BLOCK_ROWS;
	size_t count = CORE_MIN(ints.column->n_rows - first, BLOCK_ROWS);

	if (ints.codes != NULL)
		for (size_t i = 0; i < count; i++)
			block[i] = ints.codes[first + i];
	else if (ints.column->type == VALUE_NUMERIC)
		for (size_t i = 0; i < count; i++)
			block[i] = ints.column->decimals[first + i].i;
	else
		memcpy(block, ints.column->numbers + first, count * sizeof(int64_t));
	for (size_t i = count; i < BLOCK_ROWS; i++)
		block[i] = filler;
	for (uint64_t nulls = batch_nulls(ints.column, word); nulls != 0; nulls &= nulls - 1)
		block[lowest_bit(nulls)] = filler;
}

static Range
range_of(Ints ints)
{
	Range range = EMPTY_RANGE;
	int64_t block[BLOCK_ROWS];

	if (ints.column->n_values == 0)
		return range;

	uint32_t first = batch_first_value(ints.column);

	read_block(ints, first / BLOCK_ROWS, 0, block);
	range.min = range.max = block[first % BLOCK_ROWS];
	for (uint32_t word = 0; word < bitmap_words(ints.column->n_rows); word++)
	{
		read_block(ints, word, range.min, block);
#pragma GCC unroll 8
		for (int i = 0; i < BLOCK_ROWS; i++)
			range = range_union(range, (Range){block[i], block[i]});
	}
	return range;
}

static inline void
pack_block(void *restrict data, size_t width, const int64_t *block, uint64_t base)
{
	for (int i = 0; width == 1 && i < BLOCK_ROWS; i++)
		((uint8_t *) data)[i] = block[i] - base;
	for (int i = 0; width == 2 && i < BLOCK_ROWS; i++)
		((uint16_t *) data)[i] = block[i] - base;
	for (int i = 0; width == 4 && i < BLOCK_ROWS; i++)
		((uint32_t *) data)[i] = block[i] - base;
	for (int i = 0; width == 8 && i < BLOCK_ROWS; i++)
		((uint64_t *) data)[i] = block[i] - base;
}

static void
encode_ints(StoredColumn *stored, Ints ints, Layout layout)
{
	Range range = range_of(ints);
	int64_t base = range_is_empty(range) ? 0 : range.min;
	uint64_t span = range_is_empty(range) ? 0 : (uint64_t) range.max - (uint64_t) base;
	size_t width = span <= UINT8_MAX ? 1 : span <= UINT16_MAX ? 2 : span <= UINT32_MAX ? 4 : 8;
	uint8_t *data = allocate_numbers(stored, ints.column, layout, width);
	int64_t block[BLOCK_ROWS];

	stored->bounds.range = range;
	stored->view.base = base;
	for (uint32_t word = 0; word < bitmap_words(ints.column->n_rows); word++)
	{
		read_block(ints, word, base, block);
		pack_block(data, width, block, base);
		data += BLOCK_ROWS * width;
	}
}

/* Four bytes each if that loses nothing, as for every float4. */
static void
encode_floats(StoredColumn *stored, const BatchColumn *column)
{
	const double *floats = (const double *) column->numbers;
	bool narrow = true;

	for (uint32_t i = 0; i < column->n_rows && narrow; i++)
		narrow = !bitmap_test(column->valid, i) ||
				 double_to_bits((float) floats[i]) == double_to_bits(floats[i]);

	void *data = allocate_numbers(stored, column, LAYOUT_FLOAT, narrow ? 4 : 8);

	if (!narrow)
		memcpy(data, floats, column->n_rows * sizeof(double));
	for (uint32_t i = 0; i < column->n_rows && narrow; i++)
		((float *) data)[i] = (float) floats[i];
}

static void
encode_decimals(StoredColumn *stored, const BatchColumn *column)
{
	if (column->scale >= 0 || column->n_values == 0)
	{
		if (column->n_values > 0)
			stored->bounds = bounds_of(EMPTY_RANGE, column->scale);
		encode_ints(stored, (Ints){column, NULL}, LAYOUT_DECIMAL);
		stored->view.scale = stored->bounds.max_scale;
		return;
	}
	for (uint32_t i = 0; i < column->n_rows; i++)
		if (bitmap_test(column->valid, i))
			stored->bounds =
				bounds_union(stored->bounds, value_bounds(column->decimals[i], VALUE_NUMERIC));
	memcpy(allocate_numbers(stored, column, LAYOUT_VALUE, sizeof(Value)), column->decimals,
		   column->n_rows * sizeof(Value));
}

/* The bytes stay in the batch until they move, since one page's may be hundreds of megabytes. */
static void
encode_plain_strings(StoredColumn *stored, const BatchColumn *column)
{
	uint32_t n = column->n_rows;
	uint32_t *offsets = allocate_arrays(stored, column, (n + 1) * sizeof(uint32_t));

	offsets[0] = 0;
	memcpy(offsets + 1, column->ends, n * sizeof(uint32_t));
	stored->view.layout = LAYOUT_STRING;
	stored->view.offsets = offsets;
	stored->view.bytes = column->bytes;
	stored->string_bytes = batch_string_bytes(column);
	stored->bytes += stored->string_bytes;
}

static void
encode_strings(StoredColumn *stored, const BatchColumn *column, Dictionary *dictionary)
{
	uint32_t *codes = dictionary == NULL || column->hollow
						  ? NULL
						  : host_resize(NULL, column->n_rows, sizeof(uint32_t));

	stored->max_length = column->max_length;
	if (codes != NULL && dictionary_encode(dictionary, column, codes))
		encode_ints(stored, (Ints){column, codes}, LAYOUT_CODE);
	else
		encode_plain_strings(stored, column);
	free(codes);
}

void
encode_column(StoredColumn *stored, const BatchColumn *column, Dictionary *dictionary)
{
	*stored = (StoredColumn){.bounds = NO_VALUES};
	if (column->type == VALUE_INT)
		encode_ints(stored, (Ints){column, NULL}, LAYOUT_INT);
	else if (column->type == VALUE_FLOAT)
		encode_floats(stored, column);
	else if (column->type == VALUE_NUMERIC)
		encode_decimals(stored, column);
	else
		encode_strings(stored, column, dictionary);
}

static const void *
moved(const void *array, const void *from, const void *to)
{
	return array == NULL
			   ? NULL
			   : (const uint8_t *) to + ((const uint8_t *) array - (const uint8_t *) from);
}

void
stored_column_move(StoredColumn *stored, void *device_memory)
{
	ColumnView *view = &stored->view;
	void *host = stored->memory;
	size_t host_bytes = stored->bytes - stored->string_bytes;
	uint8_t *strings = (uint8_t *) device_memory + host_bytes;

	backend.upload(device_memory, host, host_bytes);
	if (stored->string_bytes > 0)
		backend.upload(strings, view->bytes, stored->string_bytes);
	view->valid = moved(view->valid, host, device_memory);
	view->data = moved(view->data, host, device_memory);
	view->offsets = moved(view->offsets, host, device_memory);
	view->bytes = view->layout == LAYOUT_STRING ? strings : NULL;
	stored->memory = device_memory;
	free(host);
}
