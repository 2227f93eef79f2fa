/*
 * estimate.h
 *	  What can be said of a cached table without asking the engine.
 */
#ifndef CACHE_SCAN_ESTIMATE_H
#define CACHE_SCAN_ESTIMATE_H

#include "cache/registry/registry.h"

/* False unless it is registered, as this transaction sees it. */
extern bool find_cached_table(Oid relid, CachedTable *table);

/* About how many of a loaded table's pages it would serve, by the WAL that has been read. */
extern BlockNumber pages_unchanged(const CachedTable *table, BlockNumber n_blocks);

/*
 * The same, but for changes that a query would have refreshed. A plan outlives those, and its node
 * runs the ordinary plan while there are too many.
 */
extern BlockNumber pages_to_plan_for(const CachedTable *table, BlockNumber n_blocks);

/* partition_estimate.c: whether a query on that tree may read the partition from the cache. */
extern bool partition_can_serve(const CachedTable *table, Relation rel, Oid root);

#endif /* CACHE_SCAN_ESTIMATE_H */
