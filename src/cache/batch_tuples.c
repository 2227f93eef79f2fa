/*
 * batch_tuples.c
 *	  Appends heap tuples to a batch.
 *
 * This is where a load spends its time. So one pass over a tuple both finds each attribute and
 * appends it, room for the rows is made once a page, and only a TOASTed value is ever allocated.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/heaptoast.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/uuid.h"

#include "compat.h"
#include "cache/batch_fields.h"
#include "cache/sort_keys.h"

/*
 * A page cannot be split, and its TOASTed values may come to hundreds of gigabytes. This is room
 * for the largest single value in a batch that is nearly full, and well within a message.
 */
#define BATCH_MAX_BYTES (MaxAllocSize + (size_t) BATCH_TARGET_BYTES)

/* A string no longer than this is copied as a block of fixed size, which needs no call. */
#define SHORT_STRING 16

StaticAssertDecl(sizeof(Datum) == 8, "pg_gpu needs a 64-bit machine");

/* Memory may be read up to "readable". */
static pg_attribute_always_inline void
append_bytes(Batch *batch, Field *field, const char *bytes, uint32 length, const char *readable)
{
	if (unlikely((size_t) field->n_bytes + length + SHORT_STRING > field->byte_capacity))
		batch_reserve_bytes(batch, field, (size_t) length + SHORT_STRING);

	if (length <= SHORT_STRING && readable - bytes >= SHORT_STRING)
		memcpy(field->bytes + field->n_bytes, bytes, SHORT_STRING);
	else
		memcpy(field->bytes + field->n_bytes, bytes, length);
	field->n_bytes += length;
	field->ends[batch->n_rows] = field->n_bytes;
	batch->string_bytes += length;
}

/* Takes a value in any form. */
static pg_noinline bool
append_varlena(Batch *batch, Field *field, Datum datum)
{
	struct varlena *value;

	CHECK_FOR_INTERRUPTS();
	if (batch_bytes(batch) + toast_raw_datum_size(datum) > BATCH_MAX_BYTES)
		return false;

	value = PG_DETOAST_DATUM_PACKED(datum);
	append_bytes(batch, field, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value), VARDATA_ANY(value));
	if (PointerGetDatum(value) != datum)
		pfree(value);
	return true;
}

static pg_attribute_always_inline void
append_null(Field *field, uint32 row)
{
	if (field->conversion == CONVERT_NOTHING)
		return;

	field->present[row / 64] &= ~(UINT64CONST(1) << (row % 64));
	if (is_string(field))
		field->ends[row] = field->n_bytes;
	else if (field->conversion == CONVERT_NUMERIC)
		field->numerics[row] = value_decimal(0, 0);
	else
		field->ints[row] = 0;
}

/* Appends the value that is stored at "data", and returns its end; or NULL if it is too large. */
static pg_attribute_always_inline const char *
append_stored(Batch *batch, Field *field, uint32 row, const char *data, const char *readable)
{
	switch ((Conversion) field->conversion)
	{
		case CONVERT_NOTHING:
			return att_addlength_pointer(data, field->length, data);
		case CONVERT_BOOL:
			field->ints[row] = *data != 0;
			return data + sizeof(bool);
		case CONVERT_INT2:
			field->ints[row] = *(const int16 *) data;
			return data + sizeof(int16);
		case CONVERT_INT4:
			field->ints[row] = *(const int32 *) data;
			return data + sizeof(int32);
		case CONVERT_OID:
			field->ints[row] = *(const Oid *) data;
			return data + sizeof(Oid);
		case CONVERT_FLOAT4:
			field->floats[row] = *(const float4 *) data;
			return data + sizeof(float4);
		case CONVERT_WORD:
			field->ints[row] = *(const int64 *) data;
			return data + sizeof(int64);
		case CONVERT_NUMERIC:
			if (likely(VARATT_IS_1B(data) && !VARATT_IS_1B_E(data)))
				field->numerics[row] =
					numeric_bytes_to_value(VARDATA_1B(data), VARSIZE_1B(data) - VARHDRSZ_SHORT);
			else
				field->numerics[row] = numeric_to_value(PointerGetDatum(data));
			return data + VARSIZE_ANY(data);
		case CONVERT_UUID:
			append_bytes(batch, field, data, UUID_LEN, data + UUID_LEN);
			return data + UUID_LEN;
		case CONVERT_VARLENA:
			if (likely(VARATT_IS_1B(data) && !VARATT_IS_1B_E(data)))
			{
				uint32 size = VARSIZE_1B(data);

				append_bytes(batch, field, VARDATA_1B(data), size - VARHDRSZ_SHORT, readable);
				return data + size;
			}
			if (VARATT_IS_4B_U(data))
				append_bytes(batch, field, VARDATA_4B(data), VARSIZE_4B(data) - VARHDRSZ, readable);
			else if (!append_varlena(batch, field, PointerGetDatum(data)))
				return NULL;
			return data + VARSIZE_ANY(data);
	}
	pg_unreachable();
}

/* Fills in the columns that were added to the table after the tuple was written. */
static pg_noinline bool
append_missing(Batch *batch, int first)
{
	for (int i = first; i < batch->n_fields; i++)
	{
		Field *field = &batch->fields[i];
		bool is_null;
		Datum datum = getmissingattr(batch->descriptor, i + 1, &is_null);

		if (is_null)
			append_null(field, batch->n_rows);
		else if (field->conversion != CONVERT_NOTHING)
		{
			/* On a little-endian machine a datum begins with its value's stored form. */
			bool by_value = field->conversion != CONVERT_NUMERIC && !is_string(field);
			const char *data = by_value ? (const char *) &datum : DatumGetPointer(datum);

			if (append_stored(batch, field, batch->n_rows, data, data) == NULL ||
				batch_bytes(batch) > BATCH_MAX_BYTES)
				return false;
		}
	}
	return true;
}

/* From the values of the row that has just been appended. */
static pg_noinline bool
append_sort_keys(Batch *batch, uint32 row)
{
	for (KeyField *keys = batch->keys; keys < batch->keys + batch->n_keys; keys++)
	{
		const Field *source = keys->source;
		uint32 start = row > 0 ? source->ends[row - 1] : 0;

		if ((source->present[row / 64] >> (row % 64) & 1) == 0)
		{
			append_null(&keys->field, row);
			continue;
		}

		const StringInfoData *key =
			make_sort_key(source->bytes + start, source->ends[row] - start, keys->padded);

		CHECK_FOR_INTERRUPTS();
		if (key == NULL || batch_bytes(batch) + key->len > BATCH_MAX_BYTES)
			return false;
		append_bytes(batch, &keys->field, key->data, key->len, key->data);
	}
	return true;
}

static pg_attribute_always_inline bool
append_tuple(Batch *batch, HeapTupleHeader tuple, const char *readable)
{
	int n_stored = Min((int) HeapTupleHeaderGetNatts(tuple), batch->n_fields);
	const bits8 *present = (tuple->t_infomask & HEAP_HASNULL) != 0 ? tuple->t_bits : NULL;
	const char *data = (const char *) tuple + tuple->t_hoff;
	Field *field = batch->fields;
	uint32 row = batch->n_rows;

	for (int i = 0; i < n_stored; i++, field++)
	{
		if (present != NULL && att_isnull(i, present))
		{
			append_null(field, row);
			continue;
		}

		/* Padding is zeros, and a varlena that is not aligned never starts with one. */
		if (field->length != -1 || *data == 0)
			data += -(uintptr_t) data & field->align_mask;
		data = append_stored(batch, field, row, data, readable);
		if (unlikely(data == NULL))
			return false;
	}
	if (unlikely(n_stored < batch->n_fields) && !append_missing(batch, n_stored))
		return false;
	if (batch->n_keys > 0 && !append_sort_keys(batch, row))
		return false;

	batch->n_rows++;
	return true;
}

/* Takes back every row from n_rows on, with the one that was left unfinished. */
static void
truncate_rows(Batch *batch, uint32 n_rows)
{
	batch->string_bytes = 0;
	for (int i = 0; i < batch->n_columns; i++)
	{
		Field *field = batch->columns[i];

		for (uint32 row = n_rows; row <= batch->n_rows; row++)
			field->present[row / 64] |= UINT64CONST(1) << (row % 64);
		if (is_string(field))
			field->n_bytes = n_rows > 0 ? field->ends[n_rows - 1] : 0;
		batch->string_bytes += field->n_bytes;
	}
	batch->n_rows = n_rows;
}

bool
batch_add_row(Batch *batch, HeapTupleHeader tuple)
{
	batch_make_room(batch, 1);
	if (append_tuple(batch, tuple, (const char *) tuple))
		return true;
	truncate_rows(batch, batch->n_rows);
	return false;
}

/* Every tuple on the page is taken for visible. */
bool
batch_add_page(Batch *batch, Page page, BlockNumber block, uint64 lsn)
{
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	BatchPage entry = {.lsn = lsn, .block = block};
	uint32 first_row;

	batch_make_room(batch, last);
	first_row = batch->n_rows;
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (ItemIdIsNormal(item) &&
			!append_tuple(batch, (HeapTupleHeader) PageGetItem(page, item), page + BLCKSZ))
		{
			truncate_rows(batch, first_row);
			return false;
		}
	}

	entry.n_rows = batch->n_rows - first_row;
	appendBinaryStringInfoNT(&batch->pages, (const char *) &entry, sizeof(entry));
	return true;
}
