/*
 * batch_fields.h
 *	  The inside of a BatchBuilder, which batch.c lays out and sends, and batch_tuples.c and
 *	  batch_values.c fill.
 */
#ifndef CACHE_PAGES_BATCH_FIELDS_H
#define CACHE_PAGES_BATCH_FIELDS_H

#include "lib/stringinfo.h"
#include "utils/memutils.h"

#include "cache/pages/batch.h"
#include "common/numeric_value.h"

/*
 * A page cannot be split, and its TOASTed values may come to hundreds of gigabytes. This is room
 * for the largest single value and the rest of its page, and well within a message.
 */
#define BATCH_MAX_BYTES (MaxAllocSize + (size_t) BATCH_TARGET_BYTES)

/* A string no longer than this is copied as a block of fixed size, which needs no call. */
#define SHORT_STRING 16

/* One attribute, up to the last that is wanted. */
typedef struct Field
{
	int16 length;
	uint8 align_mask;
	uint8 conversion; /* CONVERT_NOTHING if it is only stepped over */
	uint8 need;		  /* a Need */
	uint32 n_bytes;
	const CachedType *type;
	uint64 deferred_bytes; /* of the long values that the last trial left out */
	uint64 *present;
	union
	{
		int64 *ints; /* or the bits of doubles */
		Value *numerics;
		uint32 *ends;
	};
	char *bytes;
	size_t byte_capacity;
} Field;

/* A hidden column of sort keys. */
typedef struct KeyField
{
	Field field;
	const Field *source;
	bool padded;
} KeyField;

struct BatchBuilder
{
	Engine *engine;
	TupleDesc descriptor;
	MemoryContext buffers;

	Field *fields;
	int n_fields;
	KeyField *keys;
	int n_keys;
	Field **columns; /* in the order that they were opened in */
	int n_columns;
	size_t row_bytes; /* of one row, less its strings */

	Demand *demand;
	bool is_trial;	  /* long values are only measured */
	bool deferred;	  /* the last trial has left some out */
	int64 known_room; /* bytes that need no asking the engine */

	uint32 target_rows;
	uint64 n_sent;

	uint32 n_rows;
	uint32 row_capacity;
	void *values;		  /* the block that holds each column's, while there is any capacity */
	StringInfoData pages; /* of BatchPage */
};

static inline bool
is_string(const Field *field)
{
	return field->conversion == CONVERT_VARLENA || field->conversion == CONVERT_FIXED ||
		   field->conversion == CONVERT_ARRAY;
}

/* Its n_bytes and ends count bytes that it does not hold. */
static inline bool
is_hollow(const Field *field)
{
	return field->conversion == CONVERT_VARLENA && field->need == NEED_LENGTH;
}

static inline uint32
held_bytes(const Field *field)
{
	return is_hollow(field) ? 0 : field->n_bytes;
}

static inline size_t
batch_bytes(const BatchBuilder *batch)
{
	size_t bytes = batch->n_rows * batch->row_bytes;

	for (int i = 0; i < batch->n_columns; i++)
		bytes += held_bytes(batch->columns[i]);
	return bytes;
}

/* Has a query's rows sent in batches that begin small. */
extern void batch_send_early(BatchBuilder *batch);

/* Room for more rows, apart from their strings. It may send the batch. */
extern void batch_make_room(BatchBuilder *batch, uint32 n_rows);
extern void batch_reserve_bytes(const BatchBuilder *batch, Field *field, size_t n_more);

/* Room for the values that a trial has deferred, in the engine too. It may send the batch. */
extern BatchResult batch_admit_deferred(BatchBuilder *batch);

/* batch_values.c. The last is false if a key is too large. */
extern void batch_append_null(Field *field, uint32 row);
extern void batch_append_value(BatchBuilder *batch, Field *field, uint32 row, const char *data);
extern void batch_append_missing(BatchBuilder *batch, int attribute, uint32 row);
extern bool batch_append_sort_keys(BatchBuilder *batch, KeyField *keys, uint32 end);

#endif /* CACHE_PAGES_BATCH_FIELDS_H */
