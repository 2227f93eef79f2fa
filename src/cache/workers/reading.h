/*
 * reading.h
 *	  The pages that a load must read, and sending them to the engine.
 */
#ifndef CACHE_WORKERS_READING_H
#define CACHE_WORKERS_READING_H

#include "cache/workers/base.h"

/* It is in shared memory if the loader has readers. */
typedef struct Reading
{
	TableId table;
	uint64 load; /* as in REQUEST_SHARE */
	ColumnSet columns;
	uint64 shape;  /* columns_shape() */
	int n_columns; /* with sort keys */
	AttrNumber attnums[MaxHeapAttributeNumber];

	/* Shares are equal runs of the pages. Each process takes the next until none is left. */
	uint32 n_shares;
	pg_atomic_uint32 next_share;
	pg_atomic_uint32 shares_sent;

	pg_atomic_uint32 n_read;
	pg_atomic_uint32 n_unsettled;
	pg_atomic_uint32 n_too_large;
	pg_atomic_uint32 n_refused; /* not read, since the engine had no room */

	pg_atomic_uint32 error_code; /* of the first reader that failed, or 0 */
	char error[REASON_BYTES];

	BlockNumber n_pages;
	BlockNumber n_blocks;
	uint64 kept[FLEXIBLE_ARRAY_MEMBER]; /* a bitmap of the pages not to read */
} Reading;

extern Reading *reading_create(Relation rel, const CachedTable *table, const Base *base,
							   const AttrNumber *attnums, int n_columns);
extern size_t reading_size(const Reading *reading);

/* It is called as load_table() is. The progress may be NULL. */
extern void reading_send(Reading *reading, Engine *engine, LoadProgress *progress);

/* The same in a loader, with readers to help it if there are enough pages. */
extern void reading_send_with_readers(Reading *reading, Engine *engine, LoaderSlot *slot);

#endif /* CACHE_WORKERS_READING_H */
