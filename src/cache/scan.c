/*
 * scan.c
 *	  What the planner and the executor ask of the cache.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "utils/memutils.h"

#include "cache/blank_pages.h"
#include "cache/heap_rows.h"
#include "cache/partitions.h"
#include "cache/pause.h"
#include "cache/room.h"
#include "cache/scan.h"
#include "cache/transaction.h"
#include "compat.h"

#define HINT_MEMORY "Raise pg_gpu.memory_limit, or cache less."

/* What this session last found a version to serve. Until the next load it can only serve fewer. */
typedef struct Served
{
	TimestampTz loaded;
	Oid relid;
	BlockNumber pages;
} Served;

static Served last_served[16];

static Served *
served_slot(const CachedTable *table)
{
	return &last_served[murmurhash32(table->id.relid) % lengthof(last_served)];
}

/* InvalidBlockNumber, which is more than any, if it is not known. */
static BlockNumber
pages_last_served(const CachedTable *table)
{
	const Served *served = served_slot(table);

	return served->relid == table->id.relid && served->loaded == table->last.finished
			   ? served->pages
			   : InvalidBlockNumber;
}

bool
scan_find_table(Oid relid, CachedTable *table)
{
	return registry_get(relid, table) && !transaction_forgets(relid);
}

bool
scan_is_loaded(const CachedTable *table, Relation rel)
{
	return table->loaded && table->last.relfilenumber == relation_filenumber(rel);
}

/* If so, its dictionaries hold the strings of tables whose privileges nobody will look at. */
static bool
has_left_family(const CachedTable *table)
{
	return OidIsValid(table->last.root) && table->last.root != partition_root(table->id.relid);
}

/* A large map takes as long to read as the rest of planning, so the last query's count will do. */
static VisibilitySummary
estimate_visibility(Relation rel, const CachedTable *table)
{
	if (table->last.total_pages <= SEGMENT_PAGES || pages_last_served(table) == InvalidBlockNumber)
		return visibility_summarize(rel);

	BlockNumber n_blocks = blocks_in_use(rel);

	return (VisibilitySummary){.n_blocks = n_blocks,
							   .n_visible = Min(pages_last_served(table), n_blocks)};
}

bool
cache_estimate(Oid relid, CacheEstimate *estimate)
{
	CachedTable table;
	VisibilitySummary summary;
	Relation rel;

	if (!scan_find_table(relid, &table))
		return false;

	rel = table_open(relid, AccessShareLock);
	summary = estimate_visibility(rel, &table);
	estimate->columns = columns_to_bitmapset(&table.columns);
	estimate->loaded = scan_is_loaded(&table, rel);
	estimate->device = registry->device;
	estimate->threads = registry->threads;
	estimate->cached_pages = estimate->loaded ? Min(table.last.pages, summary.n_visible) : 0;
	estimate->total_pages = summary.n_blocks;
	estimate->dictionaries =
		estimate->loaded && !has_left_family(&table) ? table.last.dictionaries : (Dictionaries){0};
	estimate->outliers = table.last.outliers;
	table_close(rel, AccessShareLock);
	return true;
}

bool
cache_may_read(Relation rel, Snapshot snapshot, Refusal *refusal)
{
	if (rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		return scan_may_run(snapshot, refusal);
	if (!table_is_cacheable(rel, refusal))
		return false;
	if (!RelationIsPopulated(rel))
		return refuse(refusal, "the materialized view has not been populated",
					  "Use REFRESH MATERIALIZED VIEW.");
	if (relation_storage_is_new(rel))
		return refuse(refusal, "the table was created or rewritten in this transaction",
					  "Commit first.");
	return scan_may_run(snapshot, refusal);
}

bool
scan_may_run(Snapshot snapshot, Refusal *refusal)
{
	/* Such a writer looks for conflicts before it clears the page's bit. */
	if (IsolationIsSerializable())
		return refuse(refusal, "the transaction is serializable",
					  "Use REPEATABLE READ or READ COMMITTED.");
	if (snapshot != NULL && snapshot->snapshot_type != SNAPSHOT_MVCC)
		return refuse(refusal, "the snapshot is not an ordinary one", NULL);
	return true;
}

/* The refusal outlives the scan. */
bool
scan_refuse_for_engine(const CacheScan *scan, Refusal *refusal)
{
	const Engine *engine = scan->engine;
	const char *reason = MemoryContextStrdup(MemoryContextGetParent(scan->context), engine->error);

	switch (engine->status)
	{
		case STATUS_NOT_CACHED:
			return refuse(refusal, reason, HINT_REFRESH);
		case STATUS_NO_MEMORY:
			return refuse(refusal, reason, HINT_MEMORY);
		case STATUS_DEVICE_ERROR:
			return refuse(refusal, reason, "See the server log.");
		default:
			return refuse(refusal, reason, NULL);
	}
}

bool
scan_is_worthwhile(const CacheScanInfo *info, Refusal *refusal)
{
	double allowed = heap_pages_allowed(info);

	if (allowed < 0)
		return refuse(refusal, "so few pages cost less to read in PostgreSQL", NULL);
	if (info->heap_pages > allowed)
		return refuse(refusal, "so many pages have changed that the ordinary plan costs less",
					  HINT_REFRESH);
	return true;
}

bool
scan_took_heap_rows(const CacheScan *scan, BatchResult result, Refusal *refusal)
{
	if (scan->engine->error != NULL)
		return scan_refuse_for_engine(scan, refusal);
	switch (result)
	{
		case BATCH_TOO_LARGE:
			return refuse(refusal, "a row is too large to send to the engine", NULL);
		case BATCH_NO_ROOM:
			return refuse(refusal, "a row is too large for the engine's memory", HINT_MEMORY);
		case BATCH_TOO_COSTLY:
			return refuse(refusal,
						  "changed pages hold such long values that the ordinary plan costs less",
						  HINT_REFRESH);
		default:
			return true;
	}
}

/* Spares a short query the round trip, if the answer is plain without it. */
static bool
may_be_worthwhile(Relation rel, const CachedTable *table, CacheScanInfo info, Refusal *refusal)
{
	bool allows_any = info.allowance.share >= 1 && info.allowance.pages <= 0;

	if (allows_any || table->last.total_pages > SEGMENT_PAGES)
		return true;

	VisibilitySummary summary = visibility_summarize(rel);

	info.cached_pages = Min(table->last.pages, summary.n_visible);
	info.cached_pages = Min(info.cached_pages, pages_last_served(table));
	info.heap_pages = summary.n_blocks - info.cached_pages;
	return scan_is_worthwhile(&info, refusal);
}

static bool
start_job(CacheScan *scan, Relation rel, Snapshot snapshot, const AttrNumber *attnums,
		  int n_columns, CacheScanInfo *info, Refusal *refusal)
{
	Version *version = scan->versions;
	CachedTable table;
	bool opened;

	if (!scan_find_table(RelationGetRelid(rel), &table))
		return refuse(refusal, "the table is not cached", "Use gpu.cache.");
	if (!scan_is_loaded(&table, rel))
	{
		registry_request_refresh(RelationGetRelid(rel));
		return refuse(refusal, "the table is not loaded yet", HINT_REFRESH);
	}

	if (!may_be_worthwhile(rel, &table, *info, refusal))
	{
		if (room_is_wanted(&table))
			registry_request_refresh(RelationGetRelid(rel));
		return false;
	}

	scan->engine = engine_acquire();
	opened = version_open(version, scan->engine, rel, &table, OPEN_QUERY, attnums, n_columns);
	pause_at(rel, PAUSE_QUERY_CHECKED);
	if (opened ? version->outdated : scan->engine->status == STATUS_NOT_CACHED)
		registry_request_refresh(RelationGetRelid(rel));

	if (!opened)
		return scan_refuse_for_engine(scan, refusal);

	info->device = version->device;
	info->cached_pages = version->n_valid;
	info->heap_pages = version->now.n_blocks - version->n_valid;
	*served_slot(&table) = (Served){table.last.finished, table.id.relid, version->n_valid};
	if (!scan_is_worthwhile(info, refusal))
		return false;
	if (info->heap_pages == 0)
		return scan_took_heap_rows(scan, BATCH_ADDED, refusal);

	CachedSize cached = {table.last.pages, table.last.rows, table.last.bytes};

	scan->demand = demand_create(info, attnums, n_columns, cached);

	Batch *batch = batch_create(scan->engine, rel, attnums, n_columns, scan->demand);
	BatchResult result = heap_rows_add(scan->engine, version, rel, snapshot, batch);

	batch_finish(batch);
	return scan_took_heap_rows(scan, result, refusal);
}

CacheScan *
scan_create(void)
{
	CacheScan *scan;

	MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu scan", ALLOCSET_DEFAULT_SIZES));
	scan = palloc0(sizeof(CacheScan));
	scan->context = CurrentMemoryContext;
	return scan;
}

CacheScan *
cache_scan_open(Relation rel, Snapshot snapshot, const AttrNumber *attnums, int n_columns,
				CacheScanInfo *info, Refusal *refusal)
{
	MemoryContext caller = CurrentMemoryContext;
	CacheScan *scan;
	bool started;

	if (!cache_may_read(rel, snapshot, refusal))
		return NULL;

	scan = scan_create();
	scan->versions = palloc0(sizeof(Version));
	scan->n_versions = 1;
	started = start_job(scan, rel, snapshot, attnums, n_columns, info, refusal);
	MemoryContextSwitchTo(caller);
	if (started)
		return scan;
	cache_scan_close(scan);
	return NULL;
}

const EntriesReply *
cache_scan_entries(CacheScan *scan, int source, int column, uint32 first, Refusal *refusal)
{
	EntriesRequest request = {.source = source, .column = column, .first = first};
	struct iovec part = message_part(&request, sizeof(request));
	const EntriesReply *entries = engine_call(scan->engine, REQUEST_ENTRIES, &part, 1);

	if (entries == NULL)
		scan_refuse_for_engine(scan, refusal);
	return entries;
}

RowsReply *
cache_scan_run(CacheScan *scan, const struct iovec query[QUERY_PIECES], Refusal *refusal)
{
	RunRequest *requests = palloc0(scan->n_versions * sizeof(RunRequest));
	struct iovec *parts = palloc((2 * scan->n_versions + QUERY_PIECES) * sizeof(struct iovec));
	int n_parts = 0;
	RowsReply *rows;

	if (scan->demand != NULL && !demand_covers(scan->demand, query))
		elog(ERROR, "a query needs more of a column than the one that opened its scan");
	for (int i = 0; i < scan->n_versions; i++)
	{
		const Version *version = &scan->versions[i];

		requests[i].takes_all = version->n_valid == version->n_offered;
		requests[i].n_blocks = requests[i].takes_all ? 0 : version->now.n_blocks;
		parts[n_parts++] = message_part(&requests[i], sizeof(RunRequest));
		parts[n_parts++] = message_part(version->valid, bitmap_bytes(requests[i].n_blocks));
	}
	for (int i = 0; i < QUERY_PIECES; i++)
		parts[n_parts++] = query[i];
	rows = engine_call(scan->engine, REQUEST_RUN, parts, n_parts);
	if (rows == NULL)
		scan_refuse_for_engine(scan, refusal);
	return rows;
}

uint32
cache_scan_traps(const CacheScan *scan)
{
	return scan->engine->status == STATUS_TRAPPED ? strtoul(scan->engine->error, NULL, 10) : 0;
}

RowsReply *
cache_scan_fetch(CacheScan *scan)
{
	RowsReply *rows = engine_call(scan->engine, REQUEST_FETCH, NULL, 0);

	if (rows == NULL)
		engine_raise(scan->engine);
	return rows;
}

void
cache_scan_close(CacheScan *scan)
{
	if (scan->engine != NULL)
		engine_release(scan->engine);
	MemoryContextDelete(scan->context);
}
