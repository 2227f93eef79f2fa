/*
 * registry.h
 *	  The cache's state in shared memory: the cached tables, the loaders and the engine.
 */
#ifndef CACHE_REGISTRY_REGISTRY_H
#define CACHE_REGISTRY_REGISTRY_H

#include "datatype/timestamp.h"
#include "port/atomics.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/hsearch.h"

#include "cache/registry/columns.h"
#include "cache/registry/dictionaries.h"
#include "cache/registry/outliers.h"
#include "cache/registry/pace.h"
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
	Oid relfilenumber;
	Oid root;	   /* of the partitions whose dictionaries it shares, or InvalidOid */
	uint64 shape;  /* columns_shape() */
	uint64 vm_sum; /* of the visibility map's LSNs */
	uint64 rows;
	uint64 bytes;
	BlockNumber pages;
	BlockNumber total_pages;
	BlockNumber refused_pages;	 /* all-visible, but too large for the memory limit or a batch */
	BlockNumber oversized_pages; /* those of them that no memory limit would admit */
	uint32 evicted_columns;		 /* set only in the views' copies, as it changes between loads */
	TimestampTz finished;
	Dictionaries dictionaries;
	Outliers outliers;
} LoadResult;

typedef struct CachedTable
{
	TableId id;
	uint64 born;			/* a version of an earlier generation is of some other table */
	pg_atomic_uint64 epoch; /* changes as each VACUUM ends */
	pg_atomic_uint64 hits;
	pg_atomic_uint64 fallbacks;
	ColumnSet sort_keys; /* the columns whose keys a query has asked for */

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
	char error[REASON_BYTES]; /* its message; or without a code, why its VACUUM failed, if it did */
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
	LOAD_VACUUMING,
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

typedef struct LoaderSlot
{
	Oid database;
	Oid relid; /* the table that it has in hand, or InvalidOid */
	TimestampTz started;
	LoadProgress progress;
	pid_t pid;
	int n_readers;	 /* that it may have running. It gives them up without the lock */
	bool first_load; /* of the table in hand */
	bool survey;	 /* compare the catalog and the tables with the cache first */
	bool finished;	 /* it ran out of work, as opposed to dying */
} LoaderSlot;

typedef struct Registry
{
	LWLock *lock;			   /* guards the tables, and all here but the atomics */
	ConditionVariable changed; /* a load ended, or the engine's state changed */

	/* Source of epochs and generations. Starts at random, so that none outlives a restart. */
	pg_atomic_uint64 counter;

	Latch *supervisor;
	bool survey_wanted;
	bool out_of_workers;
	LoaderSlot loaders[MAX_LOADERS];

	EngineState engine_state;
	DeviceKind device;
	int threads; /* of the CPU back end */
	char engine_failure[REASON_BYTES];

	/* Read without the lock, to dismiss uncached tables. */
	int n_tables;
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
extern uint64 registry_epoch(Oid relid);
extern void registry_request_refresh(Oid relid);
extern void registry_forget(Oid database, Oid relid);

/* The caller holds the lock, exclusively in order to change anything. */
extern CachedTable *registry_find(Oid relid);
extern CachedTable *registry_add(Oid relid);
extern void registry_remove(CachedTable *table);
extern uint64 registry_request_load(CachedTable *table, bool urgent);
extern bool registry_load_is_wanted(const CachedTable *table);
extern void registry_scan_begin(HASH_SEQ_STATUS *scan);

extern void invalidate_plans(Oid database, Oid relid);

/* Counts one execution for gpu.cached_tables: a hit, or else a fallback. */
extern void cache_count_execution(Oid relid, bool hit);

#endif /* CACHE_REGISTRY_REGISTRY_H */
