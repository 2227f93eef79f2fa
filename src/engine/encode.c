/*
 * encode.c
 *	  Turning a batch's column into its narrow form, on the host.
 */
#include <stdlib.h>

#include "engine/encode.h"

/* Lays out validity bits, if any row is NULL, and returns room for "bytes" more. */
static void *
allocate_arrays(StoredColumn *stored, const BatchColumn *column, size_t bytes)
{
	size_t valid_bytes = column->n_values < column->n_rows ? bitmap_bytes(column->n_rows) : 0;
	size_t start = round_up(valid_bytes, 128);

	stored->bytes = start + bytes;
	stored->memory = host_zeroed(stored->bytes, 1);
	if (valid_bytes > 0)
		stored->view.valid = memcpy(stored->memory, column->valid, valid_bytes);
	return (uint8_t *) stored->memory + start;
}

static void *
allocate_numbers(StoredColumn *stored, const BatchColumn *column, Layout layout, uint32_t width)
{
	void *data = allocate_arrays(stored, column, round_up(column->n_rows, STRIP_ROWS) * width);

	stored->view.data = data;
	stored->view.layout = layout;
	stored->view.width = width;
	return data;
}

static void
encode_ints(StoredColumn *stored, const BatchColumn *column, const int64_t *ints, Layout layout)
{
	Range range = EMPTY_RANGE;

	for (uint32_t i = 0; i < column->n_rows; i++)
		if (bitmap_test(column->valid, i))
			range = range_union(range, (Range){ints[i], ints[i]});

	int64_t base = column->n_values == 0 ? 0 : range.min;
	uint64_t span = column->n_values == 0 ? 0 : (uint64_t) range.max - (uint64_t) base;
	uint32_t width = span <= UINT8_MAX ? 1 : span <= UINT16_MAX ? 2 : span <= UINT32_MAX ? 4 : 8;
	void *data = allocate_numbers(stored, column, layout, width);

	stored->bounds.range = range;
	stored->view.base = base;
	for (uint32_t i = 0; i < column->n_rows; i++)
	{
		uint64_t distance =
			bitmap_test(column->valid, i) ? (uint64_t) ints[i] - (uint64_t) base : 0;

		if (width == 1)
			((uint8_t *) data)[i] = distance;
		else if (width == 2)
			((uint16_t *) data)[i] = distance;
		else if (width == 4)
			((uint32_t *) data)[i] = distance;
		else
			((uint64_t *) data)[i] = distance;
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
	for (uint32_t i = 0; i < column->n_rows; i++)
		if (bitmap_test(column->valid, i))
			stored->bounds =
				bounds_union(stored->bounds, value_bounds(column->decimals[i], VALUE_NUMERIC));
	if (!bounds_are_integral(stored->bounds))
	{
		Value *values = allocate_numbers(stored, column, LAYOUT_VALUE, sizeof(Value));

		memcpy(values, column->decimals, column->n_rows * sizeof(Value));
		return;
	}

	int64_t *mantissas = host_resize(NULL, column->n_rows, sizeof(int64_t));

	for (uint32_t i = 0; i < column->n_rows; i++)
		mantissas[i] = column->decimals[i].i;
	encode_ints(stored, column, mantissas, LAYOUT_DECIMAL);
	stored->view.scale = stored->bounds.max_scale;
	free(mantissas);
}

static void
encode_plain_strings(StoredColumn *stored, const BatchColumn *column)
{
	uint32_t n = column->n_rows;
	uint32_t n_bytes = n == 0 ? 0 : column->ends[n - 1];
	uint32_t *offsets = allocate_arrays(stored, column, (n + 1) * sizeof(uint32_t) + n_bytes);

	memcpy(offsets + 1, column->ends, n * sizeof(uint32_t));
	stored->view.layout = LAYOUT_STRING;
	stored->view.offsets = offsets;
	stored->view.bytes = memcpy(offsets + n + 1, column->bytes, n_bytes);
}

static void
encode_strings(StoredColumn *stored, const BatchColumn *column, Dictionary *dictionary)
{
	int64_t *codes = dictionary == NULL ? NULL : host_resize(NULL, column->n_rows, sizeof(int64_t));

	for (uint32_t i = 0; i < column->n_rows; i++)
		stored->max_length = CORE_MAX(stored->max_length, batch_string(column, i).length);
	if (dictionary != NULL && dictionary_encode(dictionary, column, codes))
		encode_ints(stored, column, codes, LAYOUT_CODE);
	else
		encode_plain_strings(stored, column);
	free(codes);
}

void
encode_column(StoredColumn *stored, const BatchColumn *column, Dictionary *dictionary)
{
	*stored = (StoredColumn){.bounds = NO_VALUES};
	if (column->type == VALUE_INT)
		encode_ints(stored, column, column->numbers, LAYOUT_INT);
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

	backend.upload(device_memory, host, stored->bytes);
	view->valid = moved(view->valid, host, device_memory);
	view->data = moved(view->data, host, device_memory);
	view->offsets = moved(view->offsets, host, device_memory);
	view->bytes = moved(view->bytes, host, device_memory);
	stored->memory = device_memory;
	free(host);
}
