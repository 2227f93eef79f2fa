/*
 * batch.c
 *	  A batch's layout and buffers, and sending it to the engine.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "cache/pages/batch_fields.h"
#include "common/compat.h"

/* Buffers are reused from batch to batch, unless outliers have stretched them past this. */
#define KEEP_BUFFER_BYTES (3 * (size_t) BATCH_TARGET_BYTES)

/*
 * Small batches reuse memory that is in the processor's cache, and the engine encodes one while the
 * next is read. They grow with what has been sent, so that many rows do not make many chunks.
 */
#define EARLY_ROWS 16384
#define EARLY_SHARE 4

/* Fewer bytes than this are detoasted without asking the engine whether it has room. */
#define ASK_BYTES (1u << 20)

/* Other readers and loads take room too, so a batch counts on only this share of it. */
#define KNOWN_ROOM_SHARE 16

/* A batch has room at first for its early rows or about so many bytes, but for the least rows. */
#define FIRST_BYTES (512u << 10)
#define MIN_ROWS 512
#define MIN_STRING_BYTES 1024

static uint8
align_mask(char attalign)
{
	return att_align_nominal(1, attalign) - 1;
}

static size_t
value_width(const Field *field)
{
	if (field->conversion == CONVERT_NUMERIC)
		return sizeof(Value);
	return is_string(field) ? sizeof(uint32) : sizeof(int64);
}

BatchBuilder *
batch_create(Engine *engine, TupleDesc descriptor, const AttrNumber *attnums, int n_columns,
			 Demand *demand)
{
	BatchBuilder *batch = palloc0(sizeof(BatchBuilder));

	batch->engine = engine;
	batch->demand = demand;
	batch->target_rows = BATCH_TARGET_ROWS;
	batch->descriptor = descriptor;
	batch->buffers =
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu batch", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&batch->pages);

	for (int i = 0; i < n_columns; i++)
		batch->n_fields = Max(batch->n_fields, attnums[i]);
	batch->fields = palloc0(batch->n_fields * sizeof(Field));
	for (int i = 0; i < batch->n_fields; i++)
	{
		batch->fields[i].length = TupleDescAttr(batch->descriptor, i)->attlen;
		batch->fields[i].align_mask = align_mask(TupleDescAttr(batch->descriptor, i)->attalign);
	}

	batch->n_columns = n_columns;
	batch->columns = palloc(n_columns * sizeof(Field *));
	batch->keys = palloc(n_columns * sizeof(KeyField));
	for (int i = 0; i < n_columns; i++)
	{
		Field *field = &batch->fields[abs(attnums[i]) - 1];
		Oid type = TupleDescAttr(batch->descriptor, abs(attnums[i]) - 1)->atttypid;

		if (attnums[i] < 0)
		{
			batch->keys[batch->n_keys] =
				(KeyField){.source = field, .padded = getBaseType(type) == BPCHAROID};
			field = &batch->keys[batch->n_keys++].field;
		}
		batch->columns[i] = field;
		field->type = cached_type(type);
		field->conversion = field->type->conversion;
		field->need = demand != NULL ? demand->needs[i] : NEED_VALUE;
		batch->row_bytes += value_width(field);
	}
	return batch;
}

bool
batch_continue(BatchBuilder *batch, Relation rel, const AttrNumber *attnums)
{
	TupleDesc descriptor = RelationGetDescr(rel);

	for (int i = 0; i < batch->n_columns; i++)
	{
		/* Sort keys are made from a column that is listed too. */
		if (attnums[i] > 0 &&
			(attnums[i] > batch->n_fields || batch->columns[i] != &batch->fields[attnums[i] - 1]))
			return false;
	}
	for (int i = 0; i < batch->n_fields; i++)
	{
		if (batch->fields[i].length != TupleDescAttr(descriptor, i)->attlen ||
			batch->fields[i].align_mask != align_mask(TupleDescAttr(descriptor, i)->attalign))
			return false;
	}
	batch->descriptor = descriptor;
	return true;
}

static void *
resize(const BatchBuilder *batch, void *buffer, size_t size)
{
	return buffer != NULL ? repalloc_huge(buffer, size)
						  : MemoryContextAllocHuge(batch->buffers, size);
}

/*
 * The columns' values lie in one block. malloc() learns to keep one of that size between queries,
 * whereas it would return several smaller ones to the system, and each page would fault again.
 *
 * Rows start out as not NULL. A bitmap has a spare word, as it is written two bytes at a time.
 */
static void
reserve_rows(BatchBuilder *batch, uint32 n_more)
{
	if (likely(batch->n_rows + n_more <= batch->row_capacity))
		return;

	size_t old_bitmap = bitmap_bytes(batch->row_capacity);
	void *old_values = batch->row_capacity > 0 ? batch->values : NULL;
	uint32 least = Max(MIN_ROWS, Min(EARLY_ROWS, FIRST_BYTES / Max(batch->row_bytes, 1)));

	batch->row_capacity = pg_nextpower2_32(Max(least, batch->n_rows + n_more));
	batch->values = resize(batch, NULL, batch->row_capacity * batch->row_bytes);

	size_t new_bitmap = bitmap_bytes(batch->row_capacity);
	char *next = batch->values;

	for (int i = 0; i < batch->n_columns; i++)
	{
		Field *field = batch->columns[i];

		if (batch->n_rows > 0)
			memcpy(next, field->ints, batch->n_rows * value_width(field));
		field->ints = (int64 *) next;
		next += batch->row_capacity * value_width(field);
		field->present = resize(batch, field->present, new_bitmap + sizeof(uint64));
		memset((char *) field->present + old_bitmap, 0xFF, new_bitmap - old_bitmap);
	}
	if (old_values != NULL)
		pfree(old_values);
}

void
batch_reserve_bytes(const BatchBuilder *batch, Field *field, size_t n_more)
{
	size_t needed = field->n_bytes + n_more;

	field->byte_capacity = Max(MIN_STRING_BYTES, needed + Min(needed, BATCH_TARGET_BYTES / 4));
	field->bytes = resize(batch, field->bytes, field->byte_capacity);
}

static void
clear(BatchBuilder *batch)
{
	bool shrink = MemoryContextMemAllocated(batch->buffers, false) > KEEP_BUFFER_BYTES;

	for (int i = 0; i < batch->n_columns; i++)
	{
		Field *field = batch->columns[i];

		field->n_bytes = 0;
		if (shrink)
			*field = (Field){.length = field->length,
							 .align_mask = field->align_mask,
							 .conversion = field->conversion,
							 .need = field->need,
							 .type = field->type,
							 .deferred_bytes = field->deferred_bytes};
		else if (field->present != NULL)
			memset(field->present, 0xFF, bitmap_bytes(batch->n_rows));
	}
	if (shrink)
	{
		MemoryContextReset(batch->buffers);
		batch->row_capacity = 0;
	}
	batch->n_rows = 0;
	resetStringInfo(&batch->pages);
}

static bool
is_empty(const BatchBuilder *batch)
{
	return batch->n_rows == 0 && batch->pages.len == 0;
}

static void
flush(BatchBuilder *batch)
{
	if (is_empty(batch))
		return;

	BatchHeader header = {.n_rows = batch->n_rows, .n_pages = batch->pages.len / sizeof(BatchPage)};
	struct iovec *parts = palloc((3 + 3 * (size_t) batch->n_columns) * sizeof(struct iovec));
	uint32 *hollow = palloc(batch->n_columns * sizeof(uint32));
	int n_parts = 0;

	for (int i = 0; i < batch->n_columns; i++)
		if (is_hollow(batch->columns[i]))
			hollow[header.n_hollow++] = i;
	parts[n_parts++] = message_part(&header, sizeof(header));
	parts[n_parts++] = message_part(batch->pages.data, batch->pages.len);
	parts[n_parts++] = message_part(hollow, header.n_hollow * sizeof(uint32));
	for (int i = 0; i < batch->n_columns; i++)
	{
		const Field *field = batch->columns[i];

		if (batch->n_rows % 64 != 0)
			field->present[batch->n_rows / 64] &= (UINT64CONST(1) << (batch->n_rows % 64)) - 1;
		parts[n_parts++] = message_part(field->present, bitmap_bytes(batch->n_rows));
		parts[n_parts++] = message_part(field->ints, batch->n_rows * value_width(field));
		parts[n_parts++] = message_part(field->bytes, held_bytes(field));
	}
	engine_send(batch->engine, REQUEST_BATCH, parts, n_parts);
	pfree(parts);
	pfree(hollow);
	batch->known_room -= (int64) batch_bytes(batch);
	batch->n_sent += batch->n_rows;
	clear(batch);
}

void
batch_send_early(BatchBuilder *batch)
{
	batch->target_rows = Min(Max(EARLY_ROWS, batch->n_sent / EARLY_SHARE), BATCH_TARGET_ROWS);
}

/* Stopping short of the target keeps the buffers from doubling for the last page's sake. */
void
batch_make_room(BatchBuilder *batch, uint32 n_rows)
{
	if (batch->n_rows + n_rows > batch->target_rows || batch_bytes(batch) >= BATCH_TARGET_BYTES ||
		(size_t) batch->pages.len >= BATCH_TARGET_PAGES * sizeof(BatchPage))
		flush(batch);
	reserve_rows(batch, n_rows);
}

/* For the deferred values, and for the batch's rows too if asked. */
static bool
engine_has_room(BatchBuilder *batch, uint64 deferred_bytes, bool with_rows)
{
	uint64 total = deferred_bytes + (with_rows ? batch_bytes(batch) : 0);

	if (deferred_bytes < ASK_BYTES || (int64) total <= batch->known_room)
		return true;

	uint64 *bytes = palloc(batch->n_columns * sizeof(uint64));
	struct iovec part = message_part(bytes, batch->n_columns * sizeof(uint64));

	for (int i = 0; i < batch->n_columns; i++)
	{
		const Field *field = batch->columns[i];

		bytes[i] = field->deferred_bytes +
				   (with_rows ? batch->n_rows * value_width(field) + held_bytes(field) : 0);
	}

	const int64 *room = engine_call(batch->engine, REQUEST_ROOM, &part, 1);
	bool fits = room != NULL && *room >= 0;

	pfree(bytes);
	batch->known_room = fits ? (int64) total + *room / KNOWN_ROOM_SHARE : 0;
	return fits;
}

/* So a batch passes its target only by a single page or row, which the engine has room for. */
BatchResult
batch_admit_deferred(BatchBuilder *batch)
{
	uint64 bytes = 0;
	bool ends_may_overflow = false;

	for (int i = 0; i < batch->n_columns; i++)
	{
		bytes += batch->columns[i]->deferred_bytes;
		ends_may_overflow |= batch->columns[i]->n_bytes > MaxAllocSize;
	}
	if (bytes > BATCH_MAX_BYTES)
		return BATCH_TOO_LARGE;
	if (!engine_has_room(batch, bytes, false))
		return BATCH_NO_ROOM;
	if (!ends_may_overflow && batch_bytes(batch) + bytes <= BATCH_TARGET_BYTES &&
		engine_has_room(batch, bytes, true))
		return BATCH_ADDED;
	flush(batch);
	return engine_has_room(batch, bytes, false) ? BATCH_ADDED : BATCH_NO_ROOM;
}

void
batch_finish(BatchBuilder *batch)
{
	flush(batch);
	MemoryContextDelete(batch->buffers);
}
