/*
 * heap_rows.h
 *	  Reading the pages that a version does not serve.
 */
#ifndef CACHE_HEAP_ROWS_H
#define CACHE_HEAP_ROWS_H

#include "cache/batch.h"
#include "cache/validity.h"

/* Adds their visible rows, until one is refused. The version must lack some page. */
extern BatchResult heap_rows_add(const Engine *engine, const PinnedVersion *version, Relation rel,
								 Snapshot snapshot, BatchBuilder *batch);

#endif /* CACHE_HEAP_ROWS_H */
