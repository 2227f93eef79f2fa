/*
 * pace.h
 *	  When a table is refreshed unasked.
 */
#ifndef CACHE_PAGES_PACE_H
#define CACHE_PAGES_PACE_H

#include "cache/registry/registry.h"

/* A lingering loader looks for work this often. */
#define PACE_POLL_MS 10

/* A query has come to read the table, which has so many pages now. It may ask for a refresh. */
extern void pace_note_query(const CachedTable *table, BlockNumber n_blocks);

/* For a table that is loaded. Call this and the next without the registry's lock. */
extern bool pace_refresh_is_due(const CachedTable *table, BlockNumber n_blocks);

/*
 * In a loader: asks for the refreshes that are due, of the tables that queries are reading. Returns
 * whether any of those is being written.
 */
extern bool pace_request_refreshes(void);

/* After a load that took so long, before its result is recorded. The caller holds the lock. */
extern void pace_rest(CachedTable *table, const LoadResult *result, int64 work_us);

#endif /* CACHE_PAGES_PACE_H */
