/*
 * heap_rows.h
 *	  Reading the pages that a version does not serve.
 */
#ifndef CACHE_PAGES_HEAP_ROWS_H
#define CACHE_PAGES_HEAP_ROWS_H

#include "cache/pages/batch.h"
#include "cache/pages/validity.h"

/* Adds their visible rows, until one is refused. The version must lack some page. */
extern BatchResult heap_rows_add(const Engine *engine, const PinnedVersion *version, Relation rel,
								 Snapshot snapshot, BatchBuilder *batch);

#endif /* CACHE_PAGES_HEAP_ROWS_H */
