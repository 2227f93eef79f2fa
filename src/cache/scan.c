/*
 * scan.c
 *	  What the planner and the executor ask of the cache.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "pgstat.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "cache/batch.h"
#include "cache/pause.h"
#include "cache/transaction.h"
#include "cache/validity.h"
#include "compat.h"

#define HINT_REFRESH "See gpu.cached_tables, and use gpu.refresh to wait for a load."

struct CacheScan
{
	MemoryContext context;
	Engine *engine;
	Version version;
};

static bool
find_table(Oid relid, CachedTable *table)
{
	return registry_get(relid, table) && !transaction_forgets(relid);
}

static bool
is_loaded(const CachedTable *table, Relation rel)
{
	return table->loaded && table->last.relfilenumber == relation_filenumber(rel);
}

bool
cache_estimate(Oid relid, CacheEstimate *estimate)
{
	CachedTable table;
	VisibilitySummary summary;
	Relation rel;

	if (!find_table(relid, &table))
		return false;

	rel = table_open(relid, AccessShareLock);
	summary = visibility_summarize(rel);
	estimate->columns = columns_to_bitmapset(&table.columns);
	estimate->loaded = is_loaded(&table, rel);
	estimate->device = registry->device;
	estimate->cached_pages = estimate->loaded ? Min(table.last.pages, summary.n_visible) : 0;
	estimate->total_pages = summary.n_blocks;
	estimate->dictionaries = estimate->loaded ? table.last.dictionaries : (Dictionaries){0};
	table_close(rel, AccessShareLock);
	return true;
}

bool
cache_may_read(Relation rel, Snapshot snapshot, Refusal *refusal)
{
	if (!table_is_cacheable(rel, refusal))
		return false;
	if (!RelationIsPopulated(rel))
		return refuse(refusal, "the materialized view has not been populated",
					  "Use REFRESH MATERIALIZED VIEW.");
	if (relation_storage_is_new(rel))
		return refuse(refusal, "the table was created or rewritten in this transaction",
					  "Commit first.");

	/* Such a writer looks for conflicts before it clears the page's bit. */
	if (IsolationIsSerializable())
		return refuse(refusal, "the transaction is serializable",
					  "Use REPEATABLE READ or READ COMMITTED.");
	if (snapshot != NULL && snapshot->snapshot_type != SNAPSHOT_MVCC)
		return refuse(refusal, "the snapshot is not an ordinary one", NULL);
	return true;
}

/* The refusal outlives the scan. */
static bool
refuse_for_engine(const CacheScan *scan, Refusal *refusal)
{
	const Engine *engine = scan->engine;
	const char *reason = MemoryContextStrdup(MemoryContextGetParent(scan->context), engine->error);

	switch (engine->status)
	{
		case STATUS_NOT_CACHED:
			return refuse(refusal, reason, HINT_REFRESH);
		case STATUS_NO_MEMORY:
			return refuse(refusal, reason, "Raise pg_gpu.memory_limit, or cache less.");
		case STATUS_DEVICE_ERROR:
			return refuse(refusal, reason, "See the server log.");
		default:
			return refuse(refusal, reason, NULL);
	}
}

static bool
add_visible_rows(Batch *batch, TableScanDesc scan, BlockNumber block)
{
	HeapScanDesc heap = (HeapScanDesc) scan;
	Page page;

	heap_scan_read_page(scan, block);
	page = BufferGetPage(heap->rs_cbuf);
	for (int i = 0; i < (int) heap->rs_ntuples; i++)
	{
		ItemId item = PageGetItemId(page, heap->rs_vistuples[i]);

		pgstat_count_heap_getnext(scan->rs_rd);
		if (!batch_add_row(batch, (HeapTupleHeader) PageGetItem(page, item)))
			return false;
	}
	return true;
}

/* Sends the visible rows of every page that the cache does not serve. */
static bool
send_heap_pages(CacheScan *scan, Relation rel, Snapshot snapshot, Batch *batch)
{
	const uint64 *valid = (const uint64 *) scan->version.valid;
	uint64 n_blocks = scan->version.now.n_blocks;
	TableScanDesc heap = table_beginscan_strat(rel, snapshot, 0, NULL, true, false);
	bool fits = true;

	for (uint64 first = 0; first < n_blocks && fits && scan->engine->error == NULL; first += 64)
	{
		for (uint64 rest = ~valid[first / 64]; rest != 0 && fits; rest &= rest - 1)
		{
			uint64 block = first + pg_rightmost_one_pos64(rest);

			if (block >= n_blocks)
				break;
			fits = add_visible_rows(batch, heap, block);
		}
	}
	table_endscan(heap);
	batch_finish(batch);
	return fits;
}

static bool
start_job(CacheScan *scan, Relation rel, Snapshot snapshot, const AttrNumber *attnums,
		  int n_columns, Refusal *refusal)
{
	Version *version = &scan->version;
	CachedTable table;
	bool opened;

	if (!find_table(RelationGetRelid(rel), &table))
		return refuse(refusal, "the table is not cached", "Use gpu.cache.");
	if (!is_loaded(&table, rel))
	{
		registry_request_refresh(RelationGetRelid(rel));
		return refuse(refusal, "the table is not loaded yet", HINT_REFRESH);
	}

	scan->engine = engine_acquire();
	opened = version_open(version, scan->engine, rel, &table, OPEN_QUERY, attnums, n_columns);
	pause_at(rel, PAUSE_QUERY_CHECKED);
	if (opened ? version->outdated : scan->engine->status == STATUS_NOT_CACHED)
		registry_request_refresh(RelationGetRelid(rel));

	if (opened && version->n_valid < version->now.n_blocks &&
		!send_heap_pages(scan, rel, snapshot, batch_create(scan->engine, rel, attnums, n_columns)))
		return refuse(refusal, "a row is too large to send to the engine", NULL);
	return scan->engine->error == NULL || refuse_for_engine(scan, refusal);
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

	MemoryContextSwitchTo(AllocSetContextCreate(caller, "pg_gpu scan", ALLOCSET_DEFAULT_SIZES));
	scan = palloc0(sizeof(CacheScan));
	scan->context = CurrentMemoryContext;
	started = start_job(scan, rel, snapshot, attnums, n_columns, refusal);
	MemoryContextSwitchTo(caller);
	if (!started)
	{
		cache_scan_close(scan);
		return NULL;
	}

	info->device = scan->version.device;
	info->cached_pages = scan->version.n_valid;
	info->heap_pages = scan->version.now.n_blocks - scan->version.n_valid;
	return scan;
}

const EntriesReply *
cache_scan_entries(CacheScan *scan, int column, uint32 first, Refusal *refusal)
{
	EntriesRequest request = {.column = column, .first = first};
	struct iovec part = message_part(&request, sizeof(request));
	const EntriesReply *entries = engine_call(scan->engine, REQUEST_ENTRIES, &part, 1);

	if (entries == NULL)
		refuse_for_engine(scan, refusal);
	return entries;
}

RowsReply *
cache_scan_run(CacheScan *scan, const void *query, size_t length, Refusal *refusal)
{
	RunRequest request = {.n_blocks = scan->version.now.n_blocks};
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(scan->version.valid, bitmap_bytes(request.n_blocks)),
							message_part(query, length)};
	RowsReply *rows = engine_call(scan->engine, REQUEST_RUN, parts, lengthof(parts));

	if (rows == NULL)
		refuse_for_engine(scan, refusal);
	return rows;
}

bool
cache_scan_was_trapped(const CacheScan *scan)
{
	return scan->engine->status == STATUS_TRAPPED;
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
