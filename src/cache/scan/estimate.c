/*
 * estimate.c
 *	  What can be said of a cached table without asking the engine.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "common/hashfn.h"

#include "cache/pages/blank_pages.h"
#include "cache/pages/visibility.h"
#include "cache/registry/partitions.h"
#include "cache/registry/transaction.h"
#include "cache/scan/cache.h"
#include "cache/scan/estimate.h"
#include "common/compat.h"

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

void
note_pages_served(const CachedTable *table, BlockNumber pages)
{
	*served_slot(table) = (Served){table->last.finished, table->id.relid, pages};
}

BlockNumber
pages_last_served(const CachedTable *table)
{
	const Served *served = served_slot(table);

	return served->relid == table->id.relid && served->loaded == table->last.finished
			   ? served->pages
			   : InvalidBlockNumber;
}

bool
find_cached_table(Oid relid, CachedTable *table)
{
	return registry_get(relid, table) && !transaction_forgets(relid);
}

bool
table_is_loaded(const CachedTable *table, Relation rel)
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

	if (!find_cached_table(relid, &table))
		return false;

	rel = table_open(relid, AccessShareLock);
	summary = estimate_visibility(rel, &table);
	estimate->columns = columns_to_bitmapset(&table.columns);
	estimate->loaded = table_is_loaded(&table, rel);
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

void
cache_estimate_rows(double rows, List *columns, CacheEstimate *estimate)
{
	Bitmapset *strings = NULL;
	ListCell *cell;

	*estimate = (CacheEstimate){.device = registry->device, .threads = registry->threads};
	foreach (cell, columns)
	{
		const Var *column = lfirst(cell);
		ValueType type;

		if (column->varattno <= 0 || column->varattno > MaxHeapAttributeNumber ||
			!cache_value_type(column->vartype, &type))
			continue;
		estimate->columns = bms_add_member(estimate->columns, column->varattno);
		if (type == VALUE_STRING && rows <= DICTIONARY_LEAST_ROOM)
			strings = bms_add_member(strings, column->varattno);
	}
	for (int attnum = -1; (attnum = bms_next_member(strings, attnum)) >= 0;)
		dictionaries_add(&estimate->dictionaries, (AttrNumber) attnum, Max(rows, 1), false);
}

static bool
transaction_may_read(Snapshot snapshot, Refusal *refusal)
{
	/* Such a writer looks for conflicts before it clears the page's bit. */
	if (IsolationIsSerializable())
		return refuse(refusal, "the transaction is serializable",
					  "Use REPEATABLE READ or READ COMMITTED.");
	if (snapshot != NULL && snapshot->snapshot_type != SNAPSHOT_MVCC)
		return refuse(refusal, "the snapshot is not an ordinary one", NULL);
	return true;
}

bool
cache_may_read(Relation rel, Snapshot snapshot, Refusal *refusal)
{
	if (rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		return transaction_may_read(snapshot, refusal);
	if (!table_is_cacheable(rel, refusal))
		return false;
	if (!RelationIsPopulated(rel))
		return refuse(refusal, "the materialized view has not been populated",
					  "Use REFRESH MATERIALIZED VIEW.");
	if (relation_storage_is_new(rel))
		return refuse(refusal, "the table was created or rewritten in this transaction",
					  "Commit first.");
	return transaction_may_read(snapshot, refusal);
}
