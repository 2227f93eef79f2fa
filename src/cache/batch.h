/*
 * batch.h
 *	  Turns heap tuples into the engine's batches.
 */
#ifndef CACHE_BATCH_H
#define CACHE_BATCH_H

#include "storage/bufpage.h"

#include "cache/client.h"
#include "cache/columns.h"

typedef struct Batch Batch;

/*
 * It lives in the current memory context, and sends itself whenever it is full. If a column's sort
 * keys are among the attnums, so must the column be.
 */
extern Batch *batch_create(Engine *engine, Relation rel, const AttrNumber *attnums, int n_columns);

/* Goes on with the rows of another partition. False if they are laid out differently. */
extern bool batch_continue(Batch *batch, Relation rel, const AttrNumber *attnums);

/*
 * For a query, and for a load. Each returns false if the values are too large for a batch, and the
 * second has then added nothing. The caller holds no buffer lock, as they read TOAST and wait for
 * the engine.
 */
extern bool batch_add_rows(Batch *batch, Page page, const OffsetNumber *offsets, int count);
extern bool batch_add_page(Batch *batch, Page page, BlockNumber block, uint64 lsn);

/* Sends what is left, and frees the batch. */
extern void batch_finish(Batch *batch);

#endif /* CACHE_BATCH_H */
