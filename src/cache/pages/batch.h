/*
 * batch.h
 *	  Turns heap tuples into the engine's batches.
 */
#ifndef CACHE_PAGES_BATCH_H
#define CACHE_PAGES_BATCH_H

#include "storage/bufpage.h"

#include "cache/pages/demand.h"
#include "cache/pages/settled.h"
#include "cache/registry/client.h"
#include "cache/registry/columns.h"

typedef struct BatchBuilder BatchBuilder;

typedef enum BatchResult
{
	BATCH_ADDED,
	BATCH_DEFERRED,	 /* by batch_try_rows() */
	BATCH_TOO_LARGE, /* for any batch */
	BATCH_NO_ROOM,	 /* in the engine, or its job has failed */
	BATCH_TOO_COSTLY /* as the query's Demand reckons */
} BatchResult;

/*
 * It lives in the current memory context, and sends itself whenever it is full. If a column's sort
 * keys are among the attnums, so must the column be. A load has no demand.
 */
extern BatchBuilder *batch_create(Engine *engine, TupleDesc descriptor, const AttrNumber *attnums,
								  int n_columns, Demand *demand);

/* Goes on with the rows of another partition. False if they are laid out differently. */
extern bool batch_continue(BatchBuilder *batch, Relation rel, const AttrNumber *attnums);

/*
 * These add a query's rows. If they have long values that it needs, the first only counts those
 * against its Demand, and defers the rows for the second. Here and below, the caller holds no
 * buffer lock, as they read TOAST and wait for the engine.
 */
extern BatchResult batch_try_rows(BatchBuilder *batch, Page page, const OffsetNumber *offsets,
								  int count);
extern BatchResult batch_add_rows(BatchBuilder *batch, Page page, const OffsetNumber *offsets,
								  int count);

/* Adds a row that is in no table, from the arrays of a slot that has the descriptor. */
extern BatchResult batch_add_datums(BatchBuilder *batch, const Datum *values, const bool *nulls);

/* For a load. It adds the whole page or nothing. */
extern BatchResult batch_add_page(BatchBuilder *batch, SettledPage *page);

/* Sends what is left, and frees the batch. */
extern void batch_finish(BatchBuilder *batch);

#endif /* CACHE_PAGES_BATCH_H */
