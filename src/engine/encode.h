/*
 * encode.h
 *	  Turning a batch's column into its narrow form, on the host.
 */
#ifndef ENGINE_ENCODE_H
#define ENGINE_ENCODE_H

#include "engine/dictionary.h"

/* Integers or codes lie in [min, max]. If there are none, min is greater than max. */
typedef struct Range
{
	int64_t min;
	int64_t max;
} Range;

#define EMPTY_RANGE ((Range){INT64_MAX, INT64_MIN})
#define FULL_RANGE ((Range){INT64_MIN, INT64_MAX})

static inline Range
range_union(Range a, Range b)
{
	return (Range){CORE_MIN(a.min, b.min), CORE_MAX(a.max, b.max)};
}

typedef struct StoredColumn
{
	ColumnView view; /* without its dictionary's arrays */
	Range range;
	uint32_t max_length;
	void *memory; /* all its arrays */
	size_t bytes;
} StoredColumn;

/* The dictionary may be NULL. The caller frees stored->memory, which is the host's. */
extern void encode_column(StoredColumn *stored, const BatchColumn *column, Dictionary *dictionary);

/* Copies the arrays to this much device memory, frees the host's, and points the view there. */
extern void stored_column_move(StoredColumn *stored, void *device_memory);

#endif /* ENGINE_ENCODE_H */
