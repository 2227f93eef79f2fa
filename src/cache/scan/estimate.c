/*
 * estimate.c
 *	  What can be said of a cached table without asking the engine.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "storage/bufmgr.h"

#include "cache/pages/memory_pressure.h"
#include "cache/registry/partitions.h"
#include "cache/registry/transaction.h"
#include "cache/scan/cache.h"
#include "cache/scan/estimate.h"
#include "cache/wal/follow.h"
#include "common/compat.h"
#include "common/settings.h"

/* The planner reads no more WAL than this, in about a millisecond. */
#define PLANNER_WAL_BYTES (2 * 1024 * 1024)

bool
find_cached_table(Oid relid, CachedTable *table)
{
	return registry_get(relid, table) && !transaction_forgets(relid);
}

/* If so, its dictionaries hold the strings of tables whose privileges nobody will look at. */
static bool
has_left_family(const CachedTable *table)
{
	return OidIsValid(table->last.root) && table->last.root != partition_root(table->id.relid);
}

BlockNumber
pages_unchanged(const CachedTable *table, BlockNumber n_blocks)
{
	Backlog backlog = changes_backlog(table->last.storage, table->last.position);

	/* Pages that were left out have often changed again, and must not be counted twice. */
	BlockNumber n_shared = Min(table->last.total_pages, n_blocks);

	return backlog.is_lost ? 0 : Min(table->last.pages, n_shared - Min(backlog.n_pages, n_shared));
}

BlockNumber
pages_to_plan_for(const CachedTable *table, BlockNumber n_blocks)
{
	if (refresh_is_automatic() && table->error_code == 0)
		return table->last.refused_pages > 0 ? Min(table->last.pages, n_blocks) : n_blocks;

	XLogRecPtr end = wal_visible_end();

	if (follow_lag(end) <= PLANNER_WAL_BYTES)
		follow_to(end);
	return pages_unchanged(table, n_blocks);
}

bool
cache_estimate(Oid relid, CacheEstimate *estimate)
{
	CachedTable table;
	Relation rel;

	if (!find_cached_table(relid, &table))
		return false;

	rel = table_open(relid, AccessShareLock);
	estimate->columns = columns_to_bitmapset(&table.columns);
	estimate->loaded = table_is_loaded(&table, rel);
	estimate->device = registry->device;
	estimate->total_pages = RelationGetNumberOfBlocks(rel);
	estimate->cached_pages =
		estimate->loaded ? pages_to_plan_for(&table, estimate->total_pages) : 0;
	estimate->lacks_room = estimate->loaded && room_is_wanted(&table);
	estimate->dictionaries =
		estimate->loaded && !has_left_family(&table) ? table.last.dictionaries : (Dictionaries){0};
	estimate->outliers = table.last.outliers;
	estimate->ranges = table.last.ranges;
	table_close(rel, AccessShareLock);
	return true;
}

void
cache_estimate_rows(double rows, List *columns, CacheEstimate *estimate)
{
	Bitmapset *strings = NULL;
	ListCell *cell;

	*estimate = (CacheEstimate){.device = registry->device};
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
	/* Such a reader must look at the rows that it does not see, to find conflicts. */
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
