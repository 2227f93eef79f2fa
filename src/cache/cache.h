/*
 * cache.h
 *	  What the planner and the executor may ask of the cache.
 */
#ifndef CACHE_CACHE_H
#define CACHE_CACHE_H

#include "nodes/bitmapset.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "cache/dictionaries.h"
#include "cache/outliers.h"
#include "core/protocol.h"
#include "query_builder.h"

/* Why something is not offloaded, and what the user can do about it. hint may be NULL. */
typedef struct Refusal
{
	const char *reason;
	const char *hint;
} Refusal;

/* False if columns of this type cannot be cached. */
extern bool cache_value_type(Oid type, ValueType *value_type);

typedef struct CacheEstimate
{
	Bitmapset *columns; /* registered attribute numbers */
	bool loaded;		/* false while there is no version to read */
	DeviceKind device;
	int threads;			  /* of the CPU back end */
	BlockNumber cached_pages; /* about how many a query would take from the cache now */
	BlockNumber total_pages;
	Dictionaries dictionaries; /* none unless it is loaded */
	Outliers outliers;
} CacheEstimate;

/*
 * False, at almost no cost, if the table is not registered. Never talks to the engine. Plans are
 * invalidated when a table's registration changes, when its first version is ready, and when
 * its Dictionaries or Outliers change.
 */
extern bool cache_estimate(Oid relid, CacheEstimate *estimate);

/* For a partitioned table, given the OIDs of the partitions to read: heap tables, cached or not. */
extern bool cache_holds_any(const List *relids);
extern void cache_estimate_partitions(Oid relid, const List *partitions, CacheEstimate *estimate);

/*
 * The part of the gate that depends on the table and the transaction. The planner, which has no
 * snapshot to offer, passes NULL.
 */
extern bool cache_may_read(Relation rel, Snapshot snapshot, Refusal *refusal);

/*
 * One query's job in the engine. It belongs to the memory context that was current when it was
 * opened, and is closed when that goes, as it does at an abort. Every wait can be cancelled.
 */
typedef struct CacheScan CacheScan;

/* A scan of n pages is worth its while if at most share * n - pages of them come from the heap. */
typedef struct HeapAllowance
{
	double share;
	double pages;
} HeapAllowance;

#define ANY_HEAP_PAGES ((HeapAllowance){.share = 1})

typedef struct CacheScanInfo
{
	/* Set by the caller. The query that is run may differ from this one only in its tables. */
	HeapAllowance allowance;
	const QueryHeader *query;

	DeviceKind device;
	BlockNumber cached_pages;
	BlockNumber heap_pages;
} CacheScanInfo;

static inline double
heap_pages_allowed(const CacheScanInfo *info)
{
	double pages = (double) info->cached_pages + info->heap_pages;

	return info->allowance.share * pages - info->allowance.pages;
}

/*
 * Passes the gate, pins the table's version, decides which pages it may serve under the snapshot,
 * and sends the rows of all the others. EXPR_COLUMN numbers are positions in attnums. Returns NULL
 * if the ordinary plan must run.
 */
extern CacheScan *cache_scan_open(Relation rel, Snapshot snapshot, const AttrNumber *attnums,
								  int n_columns, CacheScanInfo *info, Refusal *refusal);

/* The same over those partitions, as one job. The attnums are the parent's. */
extern CacheScan *cache_scan_open_partitions(Relation parent, const List *partitions,
											 Snapshot snapshot, const AttrNumber *attnums,
											 int n_columns, CacheScanInfo *info, Refusal *refusal);

/*
 * Entries of the dictionary of the column at this position, valid until the next call on the scan;
 * or NULL if the ordinary plan must run.
 */
extern const EntriesReply *cache_scan_entries(CacheScan *scan, int source, int column, uint32 first,
											  Refusal *refusal);

/*
 * Runs a QueryHeader and its arrays, once for each scan, and returns the first rows; or NULL if
 * the ordinary plan must run. Rows stay valid until the next call on the scan.
 */
extern RowsReply *cache_scan_run(CacheScan *scan, const struct iovec query[QUERY_PIECES],
								 Refusal *refusal);

/* If cache_scan_run failed only because rows reached EXPR_TRAPs, a bit for each of those; else 0.
 */
extern uint32 cache_scan_traps(const CacheScan *scan);

/* The next rows, if the last were not "done". Rows have left by now, so a fault is an ERROR. */
extern RowsReply *cache_scan_fetch(CacheScan *scan);

extern void cache_scan_close(CacheScan *scan);

/* Counts one execution for gpu.cached_tables: a hit, or else a fallback. */
extern void cache_count_execution(Oid relid, bool hit);

#endif /* CACHE_CACHE_H */
