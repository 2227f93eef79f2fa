/*
 * estimate.h
 *	  What can be said of a cached table without asking the engine.
 */
#ifndef CACHE_SCAN_ESTIMATE_H
#define CACHE_SCAN_ESTIMATE_H

#include "cache/registry/registry.h"

/* False unless it is registered, as this transaction sees it. */
extern bool find_cached_table(Oid relid, CachedTable *table);
extern bool table_is_loaded(const CachedTable *table, Relation rel);

/* What this session last found its version to serve. InvalidBlockNumber, the most, if unknown. */
extern BlockNumber pages_last_served(const CachedTable *table);
extern void note_pages_served(const CachedTable *table, BlockNumber pages);

/* partition_estimate.c: whether a query on that tree may read the partition from the cache. */
extern bool partition_can_serve(const CachedTable *table, Relation rel, Oid root);

#endif /* CACHE_SCAN_ESTIMATE_H */
