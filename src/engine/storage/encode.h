/*
 * encode.h
 *	  Turning a batch's column into its narrow form, on the host.
 */
#ifndef ENGINE_STORAGE_ENCODE_H
#define ENGINE_STORAGE_ENCODE_H

#include "engine/storage/bounds.h"
#include "engine/storage/dictionary.h"

typedef struct StoredColumn
{
	ColumnView view; /* without its dictionary's arrays */
	Bounds bounds;
	uint32_t max_length;
	void *memory; /* all its arrays */
	size_t bytes;
	uint32_t string_bytes; /* the last of those, which are the batch's until the column moves */
	Block *block;		   /* which that is, once it is in the cache */
} StoredColumn;

/*
 * The dictionary may be NULL. The caller frees stored->memory, which is the host's, and keeps the
 * batch until the column has moved.
 */
extern void encode_column(StoredColumn *stored, const BatchColumn *column, Dictionary *dictionary);

/* Copies the arrays to this much device memory, frees the host's, and points the view there. */
extern void stored_column_move(StoredColumn *stored, void *device_memory);

#endif /* ENGINE_STORAGE_ENCODE_H */
