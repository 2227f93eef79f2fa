/*
 * partition_scan.c
 *	  One job over the partitions of a table.
 *
 * One request pins the versions of all the partitions, and each is then validated as a table's is.
 * A partition that the cache cannot serve, for whatever reason, is one whose pages have all
 * changed.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"

#include "cache/blank_pages.h"
#include "cache/heap_rows.h"
#include "cache/partitions.h"
#include "cache/scan.h"
#include "compat.h"
#include "pg_gpu.h"

typedef struct Partition
{
	Relation rel;
	AttrNumber *attnums; /* its own, for the query's columns */
	CachedTable *table;	 /* NULL unless it is among the job's parts */
	Version *version;
	bool lacks_column; /* it is not registered there, or not in the engine */
} Partition;

typedef struct Span
{
	CacheScan *scan;
	Relation parent;
	const AttrNumber *attnums;
	int n_columns;
	Partition *partitions;
	int n_partitions;
} Span;

/* If not, no load would let it serve the query. */
static bool
registers_all(const CachedTable *table, const Partition *partition, int n_columns)
{
	for (int i = 0; i < n_columns; i++)
		if (!columns_contain(&table->columns, (AttrNumber) abs(partition->attnums[i])))
			return false;
	return true;
}

/* Opens each partition, and numbers those that will be the job's parts. */
static void
open_partitions(Span *span, const List *relids)
{
	CacheScan *scan = span->scan;
	Oid root = partition_family(span->parent);
	CachedTable *table = NULL;

	span->n_partitions = list_length(relids);
	span->partitions = palloc0(span->n_partitions * sizeof(Partition));
	scan->versions = palloc0(span->n_partitions * sizeof(Version));
	for (int p = 0; p < span->n_partitions; p++)
	{
		Partition *partition = &span->partitions[p];
		Oid relid = list_nth_oid(relids, p);

		CHECK_FOR_INTERRUPTS();
		partition->rel = table_open(relid, AccessShareLock);
		partition->attnums = palloc(span->n_columns * sizeof(AttrNumber));
		for (int i = 0; i < span->n_columns; i++)
			partition->attnums[i] =
				partition_same_column(span->parent, span->attnums[i], partition->rel);

		if (table == NULL)
			table = palloc(sizeof(CachedTable));
		if (!scan_find_table(relid, table))
			continue;
		partition->lacks_column = !registers_all(table, partition, span->n_columns);
		if (partition->lacks_column)
			continue;
		if (!partition_can_serve(table, partition->rel, root))
		{
			registry_request_refresh(relid);
			continue;
		}
		partition->table = table;
		partition->version = &scan->versions[scan->n_versions];
		partition->version->part = scan->n_versions++;
		table = NULL;
	}
}

static const VersionReply *
next_reply(const VersionReply *reply)
{
	return (const VersionReply *) ((const char *) reply + version_reply_bytes(reply));
}

/* Returns the parts' replies, in memory that later requests leave alone; or NULL. */
static const VersionReply *
pin_versions(const Span *span)
{
	size_t n_parts = span->scan->n_versions;
	size_t n_columns = span->n_columns;
	OpenRequest request = {.mode = OPEN_PARTITIONS, .n_columns = n_columns, .n_parts = n_parts};
	ColumnKey *columns = palloc(n_columns * sizeof(ColumnKey));
	TableKey *keys = palloc(n_parts * sizeof(TableKey));
	int32 *attnums = palloc(n_parts * n_columns * sizeof(int32));
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(columns, n_columns * sizeof(ColumnKey)),
							message_part(keys, n_parts * sizeof(TableKey)),
							message_part(attnums, n_parts * n_columns * sizeof(int32))};

	for (size_t i = 0; i < n_columns; i++)
		columns[i] = column_key(span->parent, span->attnums[i]);
	for (int p = 0; p < span->n_partitions; p++)
	{
		const Partition *partition = &span->partitions[p];

		if (partition->version == NULL)
			continue;
		keys[partition->version->part] = table_key(partition->rel);
		for (size_t i = 0; i < n_columns; i++)
			attnums[partition->version->part * n_columns + i] = partition->attnums[i];
	}

	const VersionReply *first =
		engine_call(span->scan->engine, REQUEST_OPEN, parts, lengthof(parts));
	const VersionReply *end = first;

	if (first == NULL)
		return NULL;
	for (size_t p = 0; p < n_parts; p++)
		end = next_reply(end);

	size_t length = (const char *) end - (const char *) first;

	return memcpy(palloc(length), first, length);
}

/* A partition that is no part of the job gets a version that serves none of its pages. */
static bool
validate_partitions(const Span *span, const VersionReply *reply)
{
	for (int p = 0; p < span->n_partitions; p++)
	{
		Partition *partition = &span->partitions[p];
		Version *version = partition->version;

		CHECK_FOR_INTERRUPTS();
		if (version == NULL)
		{
			version = partition->version = palloc0(sizeof(Version));
			version->now.n_blocks = blocks_in_use(partition->rel);
			version->valid = palloc0(bitmap_bytes(version->now.n_blocks));
			continue;
		}
		if (!version_validate(version, span->scan->engine, partition->rel, partition->table, reply))
			return false;
		partition->lacks_column = reply->missing;
		if (version->outdated || reply->missing)
			registry_request_refresh(RelationGetRelid(partition->rel));
		reply = next_reply(reply);
	}
	return true;
}

/* The planner costed such pages as cached. The ordinary plan reads them sooner, and in parallel. */
static bool
most_pages_lack_a_column(const Span *span)
{
	int64 balance = 0;

	for (const Partition *p = span->partitions; p < span->partitions + span->n_partitions; p++)
		balance += p->lacks_column ? p->version->now.n_blocks : -(int64) p->version->n_valid;
	return balance > 0;
}

static CachedSize
cached_size(const Span *span)
{
	CachedSize size = {0};

	for (const Partition *p = span->partitions; p < span->partitions + span->n_partitions; p++)
	{
		if (p->table == NULL)
			continue;
		size.pages += p->table->last.pages;
		size.rows += p->table->last.rows;
		size.bytes += p->table->last.bytes;
	}
	return size;
}

/* Partitions whose rows are laid out alike share a batch, so a few changes in each make one. */
static BatchResult
send_heap_pages(const Span *span, Snapshot snapshot, const CacheScanInfo *info)
{
	Engine *engine = span->scan->engine;
	Batch *batch = NULL;
	BatchResult result = BATCH_ADDED;

	span->scan->demand = demand_create(info, span->attnums, span->n_columns, cached_size(span));
	for (int p = 0; p < span->n_partitions && result == BATCH_ADDED && engine->error == NULL; p++)
	{
		const Partition *partition = &span->partitions[p];
		const Version *version = partition->version;

		if (version->n_valid == version->now.n_blocks)
			continue;
		if (batch == NULL || !batch_continue(batch, partition->rel, partition->attnums))
		{
			if (batch != NULL)
				batch_finish(batch);
			batch = batch_create(engine, partition->rel, partition->attnums, span->n_columns,
								 span->scan->demand);
		}
		result = heap_rows_add(engine, version, partition->rel, snapshot, batch);
	}
	if (batch != NULL)
		batch_finish(batch);
	return result;
}

static bool
start_job(const Span *span, Snapshot snapshot, CacheScanInfo *info, Refusal *refusal)
{
	CacheScan *scan = span->scan;

	if (scan->n_versions == 0 && gpu_offload == OFFLOAD_AUTO)
		return refuse(refusal, "no partition that the query reads is loaded", HINT_REFRESH);
	scan->engine = engine_acquire();

	const VersionReply *replies = pin_versions(span);

	if (replies == NULL || !validate_partitions(span, replies))
		return scan_refuse_for_engine(scan, refusal);
	if (gpu_offload == OFFLOAD_AUTO && most_pages_lack_a_column(span))
		return refuse(refusal, "a column is evicted or not cached in most partitions",
					  "See gpu.cached_columns.");

	info->device = scan->n_versions > 0 ? scan->versions[0].device : registry->device;
	info->cached_pages = info->heap_pages = 0;
	for (int p = 0; p < span->n_partitions; p++)
	{
		const Version *version = span->partitions[p].version;

		info->cached_pages += version->n_valid;
		info->heap_pages += version->now.n_blocks - version->n_valid;
	}
	if (!scan_is_worthwhile(info, refusal))
		return false;
	return scan_took_heap_rows(
		scan, info->heap_pages > 0 ? send_heap_pages(span, snapshot, info) : BATCH_ADDED, refusal);
}

CacheScan *
cache_scan_open_partitions(Relation parent, const List *partitions, Snapshot snapshot,
						   const AttrNumber *attnums, int n_columns, CacheScanInfo *info,
						   Refusal *refusal)
{
	if (!scan_may_run(snapshot, refusal))
		return NULL;

	MemoryContext caller = CurrentMemoryContext;
	Span span = {
		.scan = scan_create(), .parent = parent, .attnums = attnums, .n_columns = n_columns};

	open_partitions(&span, partitions);

	bool started = start_job(&span, snapshot, info, refusal);

	for (int p = span.n_partitions - 1; p >= 0; p--)
		table_close(span.partitions[p].rel, AccessShareLock);
	MemoryContextSwitchTo(caller);
	if (started)
		return span.scan;
	cache_scan_close(span.scan);
	return NULL;
}
