/*
 * batch.h
 *	  A batch of rows as it arrives, checked.
 */
#ifndef ENGINE_STORAGE_BATCH_H
#define ENGINE_STORAGE_BATCH_H

#include "engine/runtime/reader.h"
#include "engine/runtime/threads.h"

typedef struct BatchColumn
{
	ValueType type;
	bool hollow;   /* its strings have lengths, but no bytes */
	bool unwanted; /* so it is not encoded */
	uint32_t n_rows;
	uint32_t n_values; /* that are not NULL */
	const uint64_t *valid;
	const int64_t *numbers; /* integers, or the bits of doubles */
	const Value *decimals;
	int scale; /* of every decimal, if they have one and fit 64 bits; else -1 */
	const uint32_t *ends;
	const uint8_t *bytes;
	uint32_t max_length;
} BatchColumn;

typedef struct Batch
{
	uint32_t n_rows;
	uint32_t n_pages;
	uint32_t n_columns;
	uint32_t n_hollow;
	bool is_piece; /* of a batch that found no gap in the device's memory */
	const BatchPage *pages;
	BatchColumn columns[];
} Batch;

/* The batch points into the request, and the caller frees it. NULL if the job fails. */
extern Batch *batch_read(Reader *reader, const ColumnKey *columns, uint32_t n_columns);

/* Calls the function with each column's number: on several threads, if that pays. */
extern void batch_each_column(const Batch *batch, TaskFunction function, void *context);

/* The share that it has reached of the nearest of a batch's targets. */
extern double batch_fullness(const Batch *batch);

/* Keeps only the first pages, and their rows. */
extern void batch_cut(Batch *batch, uint32_t n_pages);

/* A batch of the pages after the first so many. It points into the request too; free it. */
extern Batch *batch_rest(const Batch *batch, uint32_t n_skipped);

/* The rows that are NULL, of those that one word of the bitmap covers. */
static inline uint64_t
batch_nulls(const BatchColumn *column, uint32_t word)
{
	return ~column->valid[word] & UINT64_MAX >> (64 - CORE_MIN(column->n_rows - word * 64, 64));
}

/* The first row that is not NULL. There must be one. */
static inline uint32_t
batch_first_value(const BatchColumn *column)
{
	uint32_t word = 0;

	while (column->valid[word] == 0)
		word++;
	return word * 64 + lowest_bit(column->valid[word]);
}

/* Of all the column's strings. */
static inline uint32_t
batch_string_bytes(const BatchColumn *column)
{
	return column->n_rows == 0 || column->hollow ? 0 : column->ends[column->n_rows - 1];
}

static inline Value
batch_string(const BatchColumn *column, uint32_t i)
{
	uint32_t start = i == 0 ? 0 : column->ends[i - 1];

	return value_string(column->bytes + start, column->ends[i] - start);
}

#endif /* ENGINE_STORAGE_BATCH_H */
