/*
 * registry.h
 *	  The cache's state in shared memory: the cached tables, the loaders and the engine.
 */
#ifndef CACHE_REGISTRY_REGISTRY_H
#define CACHE_REGISTRY_REGISTRY_H

#include "access/xlogdefs.h"
#include "datatype/timestamp.h"
#include "port/atomics.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/hsearch.h"

#include "cache/registry/columns.h"
#include "cache/registry/dictionaries.h"
#include "cache/registry/outliers.h"
#include "cache/registry/ranges.h"
#include "common/compat.h"

#define MAX_LOADERS 4
#define REASON_BYTES 256
#define FILTER_SLOTS 32768

#define WORKERS_HINT "Raise max_worker_processes and restart the server."

typedef struct TableId
{
	Oid database;
	Oid relid;
} TableId;

/* What the last load that succeeded left in the engine. */
typedef struct LoadResult
{
	TableKey storage;
	XLogRecPtr position; /* it has every change up to here, on the pages that it holds */
	Oid root;			 /* of the partitions whose dictionaries it shares, or InvalidOid */
	uint64 shape;		 /* columns_shape() */
	uint64 rows;
	uint64 bytes;
	BlockNumber pages;
	BlockNumber total_pages;
	BlockNumber read_pages;		 /* in all its passes */
	BlockNumber unsettled_pages; /* an open transaction had written to them */
	BlockNumber refused_pages;	 /* too large for the memory limit or a batch */
	BlockNumber oversized_pages; /* those of them that no memory limit would admit */
	uint32 evicted_columns;		 /* set only in the views' copies, as it changes between loads */
	bool untidy;				 /* the engine would like more pages to be read again */
	TimestampTz finished;
	Dictionaries dictionaries;
	Outliers outliers;
	Ranges ranges;
} LoadResult;

/* What decides when a table is refreshed unasked. See pages/pace.c. */
typedef struct Pace
{
	pg_atomic_uint64 last_query;	/* a TimestampTz */
	pg_atomic_uint64 allowed_pages; /* signed: how many more may be loaded again for queries */
	TimestampTz rest_until;			/* no load for another reason than changed pages before this */
	int64 repeated_us; /* of the last refresh: the time for pages that it had held before */
	int64 futile_us;   /* and for those that it could not take */
} Pace;

typedef struct CachedTable
{
	TableId id;
	uint64 born; /* a version of an earlier generation is of some other table */
	pg_atomic_uint64 hits;
	pg_atomic_uint64 fallbacks;
	ColumnSet sort_keys;					 /* the columns whose keys a query has asked for */
	RankedColumn ranked[MAX_RANKED_COLUMNS]; /* and those whose ranks one has */

	ColumnSet columns;
	bool provisional;	 /* an open transaction chose the columns, so the catalog is behind */
	uint64 registration; /* changes whenever a transaction touches the two fields above */

	/* Requests for a load are numbered. One is pending while completed < requested. */
	uint64 requested;
	uint64 completed;
	uint64 postponed; /* the last that met a lock */
	bool urgent;	  /* a user asked */
	TimestampTz not_before;
	int attempts; /* in a row that the engine broke off */
	Pace pace;

	bool loading;
	bool loaded;
	LoadResult last;
	int error_code;			  /* of the last load, or 0 */
	char error[REASON_BYTES]; /* its message */
} CachedTable;

typedef enum EngineState
{
	ENGINE_STARTING,
	ENGINE_READY,
	ENGINE_FAILED /* its last attempt to start did */
} EngineState;

typedef enum LoadPhase
{
	LOAD_STARTING,
	LOAD_CHECKING,
	LOAD_READING,
	LOAD_PUBLISHING
} LoadPhase;

/* Only its loader writes this, and without the lock. */
typedef struct LoadProgress
{
	TimestampTz started;
	LoadPhase phase;
	BlockNumber pages_read;
	BlockNumber pages_to_read;
} LoadProgress;

#define NO_SURVEY_RESULT (-1)

typedef struct LoaderSlot
{
	Oid database;
	Oid relid; /* the table that it has in hand, or InvalidOid */
	TimestampTz started;
	TimestampTz idle_at; /* when it last found nothing to do, or else started */
	LoadProgress progress;
	pid_t pid;
	int n_readers;	 /* that it may have running. It gives them up without the lock */
	int n_left_out;	 /* by its survey, until the supervisor has noted that; else NO_SURVEY_RESULT */
	bool first_load; /* of the table in hand */
	bool survey;	 /* compare the catalog and the tables with the cache first */
	bool lingers;	 /* it looks for changes to the tables that queries are reading */
	bool finished;	 /* it ran out of work, as opposed to dying */
} LoaderSlot;

typedef struct Registry
{
	LWLock *lock;			   /* guards the tables, and all here but the atomics */
	ConditionVariable changed; /* a load ended, or the engine's state changed */

	/* Numbers requests and versions. Starts at random, so that none outlives a restart. */
	pg_atomic_uint64 counter;

	pg_atomic_uint64 last_busy; /* a TimestampTz: see pages/pace.c */

	Latch *supervisor;
	bool survey_wanted;
	bool awaits_worker;	 /* the last loader that was wanted could not be started... */
	bool out_of_workers; /* ...and its database has no other */
	LoaderSlot loaders[MAX_LOADERS];

	EngineState engine_state;
	DeviceKind device;
	int threads; /* that the host can run at once */
	DeviceRates rates;
	char engine_failure[REASON_BYTES];

	/* Read without the lock, to dismiss uncached tables. */
	int n_tables;
	uint64 n_removals;
	uint32 filter[FILTER_SLOTS];
} Registry;

extern Registry *registry; /* NULL unless the library was preloaded */

extern void registry_request_memory(void);
extern void registry_attach(void);
extern uint64 registry_next_number(void);
extern bool registry_may_hold(Oid relid);
extern void registry_wake_supervisor(void);
pg_noreturn extern void registry_report_full(const char *name);

/* These take the lock themselves. */
extern bool registry_get(Oid relid, CachedTable *copy);
extern bool registry_enrol(Oid relid);
extern void registry_request_refresh(Oid relid);
extern void registry_request_after(const CachedTable *copy);
extern void registry_forget(Oid database, Oid relid);

/* The caller holds the lock, exclusively in order to change anything. */
extern CachedTable *registry_find(Oid relid);
extern CachedTable *registry_find_in(Oid database, Oid relid);
extern CachedTable *registry_add(Oid relid);
extern void registry_remove(CachedTable *table);
extern uint64 registry_request_load(CachedTable *table, bool urgent);
extern bool registry_load_is_wanted(const CachedTable *table);
extern void registry_scan_begin(HASH_SEQ_STATUS *scan);

/* Is its last load of the storage that it has now? */
extern bool table_is_loaded(const CachedTable *table, Relation rel);

extern void invalidate_plans(Oid database, Oid relid);

/* Counts one execution for gpu.cached_tables: a hit, or else a fallback. */
extern void cache_count_execution(Oid relid, bool hit);

#endif /* CACHE_REGISTRY_REGISTRY_H */
