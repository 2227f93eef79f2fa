/*
 * batch_values.c
 *	  Appends single values to a batch, in whatever form they are stored.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "fmgr.h"
#include "miscadmin.h"

#include "cache/pages/batch_fields.h"
#include "cache/registry/sort_keys.h"
#include "common/compat.h"

static inline void
mark_null(Field *field, uint32 row)
{
	field->present[row / 64] &= ~(UINT64CONST(1) << (row % 64));
}

void
batch_append_null(Field *field, uint32 row)
{
	if (field->conversion == CONVERT_NOTHING)
		return;

	mark_null(field, row);
	if (is_string(field))
		field->ends[row] = field->n_bytes;
	else if (field->conversion == CONVERT_NUMERIC)
		field->numerics[row] = value_decimal(0, 0);
	else
		field->ints[row] = 0;
}

static void
append_bytes(BatchBuilder *batch, Field *field, uint32 row, const char *bytes, uint32 length)
{
	if ((size_t) field->n_bytes + length >= field->byte_capacity)
		batch_reserve_bytes(batch, field, (size_t) length + SHORT_STRING);
	memcpy(field->bytes + field->n_bytes, bytes, length);
	field->ends[row] = field->n_bytes += length;
}

static void
append_length(BatchBuilder *batch, Field *field, uint32 row, Datum datum)
{
	size_t length = toast_raw_datum_size(datum) - VARHDRSZ;

	if (field->n_bytes + length > PG_UINT32_MAX)
		batch->deferred = true;
	else
		field->n_bytes += length;
	field->ends[row] = field->n_bytes;
}

static void
append_list(BatchBuilder *batch, Field *field, uint32 row, Datum array)
{
	Value list = datum_to_value(field->type, array);

	append_bytes(batch, field, row, (const char *) list.bytes, list.length);
	pfree(unconstify(uint8 *, list.bytes));
}

/* A string whose size the page does not bound. An empty one stands for one that is not needed. */
static void
append_long(BatchBuilder *batch, Field *field, uint32 row, Datum datum)
{
	field->ends[row] = field->n_bytes;
	if (field->need == NEED_PRESENCE)
		return;
	if (batch->is_trial)
	{
		uint64 bytes = toast_raw_datum_size(datum) - VARHDRSZ;

		field->deferred_bytes +=
			field->conversion == CONVERT_ARRAY ? most_list_bytes(bytes) : bytes;
		batch->deferred = true;
		return;
	}
	CHECK_FOR_INTERRUPTS();
	if (field->conversion == CONVERT_ARRAY)
	{
		append_list(batch, field, row, datum);
		return;
	}

	struct varlena *value = PG_DETOAST_DATUM_PACKED(datum);

	append_bytes(batch, field, row, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	if (PointerGetDatum(value) != datum)
		pfree(value);
}

static bool
is_toasted(const char *data)
{
	return VARATT_IS_EXTERNAL(data) || VARATT_IS_COMPRESSED(data);
}

/* Appends the value that is stored at "data", in any form. */
void
batch_append_value(BatchBuilder *batch, Field *field, uint32 row, const char *data)
{
	if (is_hollow(field))
		append_length(batch, field, row, PointerGetDatum(data));
	else if (field->conversion == CONVERT_VARLENA || field->conversion == CONVERT_ARRAY)
	{
		/* Only a column's default can be plain and yet longer than a page. */
		if (is_toasted(data) || VARSIZE_ANY(data) > BLCKSZ)
			append_long(batch, field, row, PointerGetDatum(data));
		else if (field->conversion == CONVERT_ARRAY)
			append_list(batch, field, row, PointerGetDatum(data));
		else
			append_bytes(batch, field, row, VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data));
	}
	else if (field->conversion == CONVERT_FIXED)
		append_bytes(batch, field, row, data, field->length);
	else if (field->conversion == CONVERT_NUMERIC)
		field->numerics[row] = field->need == NEED_PRESENCE && is_toasted(data)
								   ? value_decimal(0, 0)
								   : numeric_to_value(PointerGetDatum(data));
	else if (field->conversion != CONVERT_NOTHING)
		field->ints[row] = stored_number(data, field->conversion);
}

static void
append_datum(BatchBuilder *batch, Field *field, uint32 row, Datum datum, bool is_null)
{
	/* On a little-endian machine a datum begins with its value's stored form. */
	if (is_null)
		batch_append_null(field, row);
	else if (field->conversion != CONVERT_NUMERIC && !is_string(field))
		batch_append_value(batch, field, row, (const char *) &datum);
	else
		batch_append_value(batch, field, row, DatumGetPointer(datum));
}

/* For a column that was added to the table after the tuple was written. */
void
batch_append_missing(BatchBuilder *batch, int attribute, uint32 row)
{
	bool is_null;
	Datum datum = getmissingattr(batch->descriptor, attribute + 1, &is_null);

	append_datum(batch, &batch->fields[attribute], row, datum, is_null);
}

BatchResult
batch_add_datums(BatchBuilder *batch, const Datum *values, const bool *nulls)
{
	batch_send_early(batch);
	batch_make_room(batch, 1);
	for (int i = 0; i < batch->n_columns; i++)
	{
		ptrdiff_t attribute = batch->columns[i] - batch->fields;

		append_datum(batch, batch->columns[i], batch->n_rows, values[attribute], nulls[attribute]);
		if (batch_bytes(batch) > BATCH_MAX_BYTES)
			return BATCH_TOO_LARGE;
	}
	batch->n_rows++;
	return BATCH_ADDED;
}

/* From the values that have just been appended. */
bool
batch_append_sort_keys(BatchBuilder *batch, KeyField *keys, uint32 end)
{
	const Field *source = keys->source;

	for (uint32 row = batch->n_rows; row < end; row++)
	{
		uint32 start = row > 0 ? source->ends[row - 1] : 0;

		if ((source->present[row / 64] >> (row % 64) & 1) == 0)
		{
			batch_append_null(&keys->field, row);
			continue;
		}

		const StringInfoData *key =
			make_sort_key(source->bytes + start, source->ends[row] - start, keys->padded);

		CHECK_FOR_INTERRUPTS();
		if (key == NULL || batch_bytes(batch) + key->len > BATCH_MAX_BYTES)
			return false;
		append_bytes(batch, &keys->field, row, key->data, key->len);
	}
	return true;
}
