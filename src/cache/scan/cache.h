/*
 * cache.h
 *	  What the planner and the executor may ask of the cache.
 */
#ifndef CACHE_SCAN_CACHE_H
#define CACHE_SCAN_CACHE_H

#include "nodes/execnodes.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "cache/pages/cache_source.h"
#include "cache/registry/dictionaries.h"
#include "cache/registry/outliers.h"
#include "cache/registry/ranges.h"
#include "cache/scan/placing.h"
#include "common/refusal.h"
#include "common/types.h"

typedef struct CacheEstimate
{
	Bitmapset *columns; /* registered attribute numbers */
	bool loaded;		/* false while there is no version to read */
	DeviceKind device;
	BlockNumber cached_pages; /* about how many a query would take from the cache */
	BlockNumber total_pages;
	bool lacks_room;		   /* the memory limit has kept some pages out */
	Dictionaries dictionaries; /* none unless it is loaded */
	Outliers outliers;
	Ranges ranges;
} CacheEstimate;

/*
 * False, at almost no cost, if the table is not registered. Never talks to the engine. Plans are
 * invalidated when a table's registration changes, when its first version is ready, and when
 * its Dictionaries or Outliers change.
 */
extern bool cache_estimate(Oid relid, CacheEstimate *estimate);

/* For so many rows that PostgreSQL sends, of which these Vars are read. */
extern void cache_estimate_rows(double rows, List *columns, CacheEstimate *estimate);

/* For a partitioned table, given the OIDs of the partitions to read: heap tables, cached or not. */
extern bool cache_holds_any(const List *relids);
extern void cache_estimate_partitions(Oid relid, const List *partitions, CacheEstimate *estimate);

/*
 * The share of the engine's free memory that these columns of so many heap pages would take.
 * "stored" lists the table's own OID, or its partitions'. This may ask the engine.
 */
extern double cache_heap_memory_share(Oid relid, const List *stored, const Bitmapset *attnums,
									  BlockNumber n_pages);

/*
 * The part of the gate that depends on the table and the transaction. The planner, which has no
 * snapshot to offer, passes NULL.
 */
extern bool cache_may_read(Relation rel, Snapshot snapshot, Refusal *refusal);

/*
 * One query's job in the engine. It belongs to the memory context that was current when it was
 * opened, and is closed when that goes, as it does at an abort. Every wait can be cancelled.
 */
typedef struct CacheJob CacheJob;

/* The query has taken its snapshot. */
extern CacheJob *cache_job_create(void);

/*
 * Passes the gate, pins the table's versions, decides which pages they may serve under the
 * snapshot, and sends the rows of all the others. Sources are numbered in the order in which they
 * are added, and all have one snapshot. False if the ordinary plan must run; the job can then only
 * be closed.
 */
extern bool cache_job_add_source(CacheJob *job, CacheSource *wanted, Snapshot snapshot,
								 Refusal *refusal);

/* The same for a source that is not cached. It runs the plan, and sends these of its columns. */
extern bool cache_job_add_rows(CacheJob *job, PlanState *plan, const AttrNumber *attnums,
							   int n_columns, Refusal *refusal);

/*
 * Entries of the dictionary of the column at this position, valid until the next call on the job;
 * or NULL if the ordinary plan must run.
 */
extern const EntriesReply *cache_job_entries(CacheJob *job, int source, int column, uint32 first,
											 Refusal *refusal);

/* Gives all the entries of a ranked column their ranks. False if the ordinary plan must run. */
extern bool cache_job_rank(CacheJob *job, const RankedSource *column, Refusal *refusal);

/*
 * Runs a query, once for each job, and returns the first rows; or NULL if the ordinary plan must
 * run. Rows stay valid until the next call on the job.
 */
extern RowsReply *cache_job_run(CacheJob *job, QueryBuilder *query, bool timed, Refusal *refusal);

/* If the run failed only because rows reached EXPR_TRAPs, a bit for each of those; else 0. */
extern uint32 cache_job_traps(const CacheJob *job);

/* Did the job fail at one of the engine's limits, such as that on a dictionary's size? */
extern bool cache_job_passed_limit(const CacheJob *job);

/* The next rows, if the last were not "done". Rows have left by now, so a fault is an ERROR. */
extern RowsReply *cache_job_fetch(CacheJob *job);

/* After a run that was reported: one for each operator, or NULL. The last rows are then invalid. */
extern const OperatorReport *cache_job_report(CacheJob *job);

extern void cache_job_close(CacheJob *job);

#endif /* CACHE_SCAN_CACHE_H */
