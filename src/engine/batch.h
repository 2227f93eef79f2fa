/*
 * batch.h
 *	  A batch of rows as it arrives, checked.
 */
#ifndef ENGINE_BATCH_H
#define ENGINE_BATCH_H

#include "engine/reader.h"

typedef struct BatchColumn
{
	ValueType type;
	bool unwanted; /* so it is not encoded */
	uint32_t n_rows;
	uint32_t n_values; /* that are not NULL */
	const uint64_t *valid;
	const int64_t *numbers; /* integers, or the bits of doubles */
	const Value *decimals;
	const uint32_t *ends;
	const uint8_t *bytes;
} BatchColumn;

typedef struct Batch
{
	uint32_t n_rows;
	uint32_t n_pages;
	uint32_t n_columns;
	const BatchPage *pages;
	BatchColumn columns[];
} Batch;

/* The batch points into the request, and the caller frees it. NULL if the job fails. */
extern Batch *batch_read(Reader *reader, const ColumnKey *columns, uint32_t n_columns);

/* Keeps only the first pages, and their rows. */
extern void batch_cut(Batch *batch, uint32_t n_pages);

static inline Value
batch_string(const BatchColumn *column, uint32_t i)
{
	uint32_t start = i == 0 ? 0 : column->ends[i - 1];

	return value_string(column->bytes + start, column->ends[i] - start);
}

#endif /* ENGINE_BATCH_H */
