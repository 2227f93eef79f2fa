/*
 * batch_tuples.c
 *	  Appends the tuples of a heap page to a batch.
 *
 * This is where a load spends its time. So it takes one attribute at a time from all the page's
 * tuples, in a loop for its type that does not branch on NULLs. Rarer forms of a value, and columns
 * that a tuple lacks, go through batch_values.c.
 *
 * Tuples are first appended as a trial, which only measures the values that are not stored plainly
 * in the page. If it meets any, it is taken back, and repeated once there is known to be room.
 */
#include "postgres.h"

#include "access/heaptoast.h"

#include "cache/pages/batch_fields.h"
#include "common/compat.h"

StaticAssertDecl(sizeof(Datum) == 8, "pg_gpu needs a 64-bit machine");

/* Tuples of one page, all read as far as the same attribute. */
typedef struct Tuples
{
	const char *page;
	uint32 count;
	int least_natts;
	HeapTupleHeader headers[MaxHeapTuplesPerPage];
	uint32 places[MaxHeapTuplesPerPage];	 /* where in the page each goes on */
	uint8 present[MaxHeapTuplesPerPage + 8]; /* the current byte of each one's null bitmap */
} Tuples;

/* All ones if the tuple has a value for the attribute, else 0. */
static inline uint32
presence(const Tuples *tuples, uint32 t, int attribute)
{
	return -(uint32) (tuples->present[t] >> (attribute % 8) & 1);
}

/* Takes one tuple's attribute, whatever it is like. */
static pg_noinline void
take_any(BatchBuilder *batch, Tuples *tuples, uint32 t, int attribute)
{
	Field *field = &batch->fields[attribute];
	const char *data = tuples->page + tuples->places[t];

	if (attribute >= (int) HeapTupleHeaderGetNatts(tuples->headers[t]))
	{
		batch_append_missing(batch, attribute, batch->n_rows + t);
		return;
	}
	if (!presence(tuples, t, attribute))
	{
		batch_append_null(field, batch->n_rows + t);
		return;
	}

	/* Padding is zeros, and a varlena that is not aligned never starts with one. */
	if (field->length != -1 || *data == 0)
		data += -(uintptr_t) data & field->align_mask;
	tuples->places[t] = att_addlength_pointer(data, field->length, data) - tuples->page;
	batch_append_value(batch, field, batch->n_rows + t, data);
}

/* For a NULL it reads the start of the page, and makes nothing of it. */
static pg_attribute_always_inline void
take_fixed(BatchBuilder *batch, Tuples *tuples, int attribute, Conversion conversion)
{
	const Field *field = &batch->fields[attribute];
	const char *page = tuples->page;
	int64 *ints = field->ints;
	uint32 align_mask = field->align_mask;
	uint32 length = field->length;
	size_t row = batch->n_rows;

	for (uint32 t = 0, count = tuples->count; t < count; t++)
	{
		uint32 present = presence(tuples, t, attribute);
		uint32 place = tuples->places[t];
		uint32 start = (place + align_mask) & ~align_mask;

		tuples->places[t] = place + ((start + length - place) & present);
		if (conversion != CONVERT_NOTHING)
			ints[row + t] = stored_number(page + (start & present), conversion) & (int32) present;
	}
}

/*
 * Goes on from tuple t for as long as the values are NULL or have a header of one byte, and there
 * is room to read and write a little past them. Returns the tuple that it stopped at.
 */
static pg_attribute_always_inline uint32
take_short_run(BatchBuilder *batch, Tuples *tuples, uint32 t, int attribute, Conversion conversion)
{
	Field *field = &batch->fields[attribute];
	Field copy = *field; /* which stays in registers */
	const char *page = tuples->page;
	size_t row = batch->n_rows;

	for (uint32 count = tuples->count; t < count; t++)
	{
		uint32 present = presence(tuples, t, attribute);
		uint32 place = tuples->places[t] & present;
		uint32 header = ((uint8) page[place] & present) | (3 & ~present); /* a NULL is empty */
		uint32 length = (header >> 1) - 1;
		const char *data = page + place + VARHDRSZ_SHORT;

		if (unlikely(header % 2 == 0 || header == 1 || place >= BLCKSZ - SHORT_STRING))
			break;
		if (conversion == CONVERT_VARLENA)
		{
			if (unlikely((size_t) copy.n_bytes + length + SHORT_STRING > copy.byte_capacity))
				break;
			if (length <= SHORT_STRING)
				memcpy(copy.bytes + copy.n_bytes, data, SHORT_STRING);
			else
				memcpy(copy.bytes + copy.n_bytes, data, length);
			copy.ends[row + t] = copy.n_bytes += length;
		}
		else if (conversion == CONVERT_NUMERIC)
			copy.numerics[row + t] =
				present ? numeric_padded_to_value(data, length) : value_decimal(0, 0);
		tuples->places[t] += (length + VARHDRSZ_SHORT) & present;
	}
	field->n_bytes = copy.n_bytes;
	return t;
}

static pg_attribute_always_inline void
take_varlenas(BatchBuilder *batch, Tuples *tuples, int attribute, Conversion conversion)
{
	for (uint32 t = 0;
		 (t = take_short_run(batch, tuples, t, attribute, conversion)) < tuples->count; t++)
		take_any(batch, tuples, t, attribute);
}

/* Eight tuples at a time: the product gathers a bit from each byte. */
static void
mark_nulls(BatchBuilder *batch, const Tuples *tuples, int attribute)
{
	uint8 *bitmap = (uint8 *) batch->fields[attribute].present + batch->n_rows / 8;

	for (uint32 t = 0; t < tuples->count; t += 8)
	{
		uint64 bytes;

		memcpy(&bytes, tuples->present + t, sizeof(bytes));
		bytes = ~bytes >> (attribute % 8) & UINT64CONST(0x0101010101010101);

		uint32 nulls = (bytes * UINT64CONST(0x0102040810204080) >> 56) << (batch->n_rows % 8);

		bitmap[t / 8] &= ~nulls;
		bitmap[t / 8 + 1] &= ~(nulls >> 8);
	}
}

static void
take_attribute(BatchBuilder *batch, Tuples *tuples, int attribute)
{
	const Field *field = &batch->fields[attribute];

	if (attribute >= tuples->least_natts || field->conversion == CONVERT_FIXED ||
		field->conversion == CONVERT_ARRAY || field->length < -1 || is_hollow(field))
	{
		for (uint32 t = 0; t < tuples->count; t++)
			take_any(batch, tuples, t, attribute);
		return;
	}
	if (field->conversion != CONVERT_NOTHING)
		mark_nulls(batch, tuples, attribute);

#define TAKE_FIXED(name, ...)                                 \
	case CONVERT_##name:                                      \
		take_fixed(batch, tuples, attribute, CONVERT_##name); \
		break;

	switch (field->conversion)
	{
		FOR_EACH_NUMBER_CONVERSION(TAKE_FIXED)
		case CONVERT_NUMERIC:
			take_varlenas(batch, tuples, attribute, CONVERT_NUMERIC);
			break;
		case CONVERT_VARLENA:
			take_varlenas(batch, tuples, attribute, CONVERT_VARLENA);
			break;
		default:
			if (field->length == -1)
				take_varlenas(batch, tuples, attribute, CONVERT_NOTHING);
			else
				take_fixed(batch, tuples, attribute, CONVERT_NOTHING);
	}
}

/* For this attribute and the next seven. */
static void
read_null_bitmaps(Tuples *tuples, int attribute)
{
	for (uint32 t = 0; t < tuples->count; t++)
	{
		HeapTupleHeader header = tuples->headers[t];
		bool has_byte = ((header->t_infomask & HEAP_HASNULL) != 0) &
						(attribute < (int) HeapTupleHeaderGetNatts(header));

		tuples->present[t] =
			((const uint8 *)
				 header)[SizeofHeapTupleHeader * has_byte + (attribute / 8 & -has_byte)] |
			(has_byte - 1);
	}
	memset(tuples->present + tuples->count, 0xFF, 8);
}

static void
take_back(BatchBuilder *batch, uint32 n_unfinished)
{
	for (int i = 0; i < batch->n_columns; i++)
	{
		Field *field = batch->columns[i];

		for (uint32 row = batch->n_rows; row < batch->n_rows + n_unfinished; row++)
			field->present[row / 64] |= UINT64CONST(1) << (row % 64);
		if (is_string(field))
			field->n_bytes = batch->n_rows > 0 ? field->ends[batch->n_rows - 1] : 0;
	}
}

static inline HeapTupleHeader
tuple_at(Page page, OffsetNumber offset)
{
	return (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
}

/* Adds all of them, or none: if a value was deferred, or a sort key is too large. */
static bool
append_tuples(BatchBuilder *batch, Page page, const OffsetNumber *offsets, uint32 count,
			  bool is_trial)
{
	Tuples tuples;

	for (int i = 0; batch->deferred && i < batch->n_columns; i++)
		batch->columns[i]->deferred_bytes = 0;
	batch->deferred = false;
	batch->is_trial = is_trial;

	tuples.page = page;
	tuples.count = count;
	tuples.least_natts = batch->n_fields;
	for (uint32 t = 0; t < count; t++)
	{
		HeapTupleHeader header = tuples.headers[t] = tuple_at(page, offsets[t]);

		tuples.places[t] = (char *) header + header->t_hoff - page;
		tuples.least_natts = Min(tuples.least_natts, (int) HeapTupleHeaderGetNatts(header));
	}

	batch_make_room(batch, count);
	for (int attribute = 0; attribute < batch->n_fields; attribute++)
	{
		if (attribute % 8 == 0)
			read_null_bitmaps(&tuples, attribute);
		take_attribute(batch, &tuples, attribute);
	}

	bool fits = !batch->deferred;

	for (int i = 0; i < batch->n_keys && fits; i++)
		fits = batch_append_sort_keys(batch, &batch->keys[i], batch->n_rows + count);
	if (fits)
		batch->n_rows += count;
	else
		take_back(batch, count);
	return fits;
}

static BatchResult
add_tuples(BatchBuilder *batch, Page page, const OffsetNumber *offsets, uint32 count)
{
	if (append_tuples(batch, page, offsets, count, true))
		return BATCH_ADDED;

	BatchResult result = batch->deferred ? batch_admit_deferred(batch) : BATCH_TOO_LARGE;

	if (result == BATCH_ADDED && !append_tuples(batch, page, offsets, count, false))
		return BATCH_TOO_LARGE;
	return result;
}

BatchResult
batch_try_rows(BatchBuilder *batch, Page page, const OffsetNumber *offsets, int count)
{
	batch_send_early(batch);
	if (count == 0 || append_tuples(batch, page, offsets, count, true))
		return BATCH_ADDED;
	for (int i = 0; i < batch->n_columns; i++)
		if (!demand_spend(batch->demand, i, batch->columns[i]->deferred_bytes))
			return BATCH_TOO_COSTLY;
	return BATCH_DEFERRED;
}

/* A tuple with TOASTed values ends a group, so that the batch can be sent before the next. */
BatchResult
batch_add_rows(BatchBuilder *batch, Page page, const OffsetNumber *offsets, int count)
{
	BatchResult result = BATCH_ADDED;

	batch_send_early(batch);
	for (int first = 0, t = 0; t < count && result == BATCH_ADDED; t++)
	{
		if (t + 1 < count && (tuple_at(page, offsets[t])->t_infomask & HEAP_HASEXTERNAL) == 0)
			continue;
		result = add_tuples(batch, page, offsets + first, t + 1 - first);
		first = t + 1;
	}
	return result;
}

BatchResult
batch_add_page(BatchBuilder *batch, SettledPage *page)
{
	BatchResult result = add_tuples(batch, page->contents.data, page->offsets, page->entry.n_rows);

	if (result == BATCH_ADDED)
		appendBinaryStringInfoNT(&batch->pages, (const char *) &page->entry, sizeof(BatchPage));
	return result;
}
