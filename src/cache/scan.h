/*
 * scan.h
 *	  What the scan of one table shares with the scan of many partitions.
 */
#ifndef CACHE_SCAN_H
#define CACHE_SCAN_H

#include "cache/batch.h"
#include "cache/validity.h"

#define HINT_REFRESH "See gpu.cached_tables, and use gpu.refresh to wait for a load."

struct CacheScan
{
	MemoryContext context;
	Engine *engine;
	Version *versions; /* one for each of the job's parts */
	int n_versions;
	Demand *demand; /* NULL if it has no heap pages */
};

/* Makes the scan's own memory context the current one. */
extern CacheScan *scan_create(void);

extern bool scan_find_table(Oid relid, CachedTable *table);
extern bool scan_is_loaded(const CachedTable *table, Relation rel);
extern bool scan_may_run(Snapshot snapshot, Refusal *refusal);
extern bool scan_is_worthwhile(const CacheScanInfo *info, Refusal *refusal);
extern bool scan_refuse_for_engine(const CacheScan *scan, Refusal *refusal);

/* Whether the job can go on, now that adding its heap rows has ended so. */
extern bool scan_took_heap_rows(const CacheScan *scan, BatchResult result, Refusal *refusal);

#endif /* CACHE_SCAN_H */
