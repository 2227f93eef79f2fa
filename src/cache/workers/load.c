/*
 * load.c
 *	  Builds and publishes a table's next version.
 *
 * A position in the WAL is read first. Only then are pages kept from the last version or read from
 * the heap, so each has every change up to it. A snapshot is taken last, so it sees all that they
 * hold.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "cache/pages/test_pauses.h"
#include "cache/registry/sort_keys.h"
#include "cache/wal/changes.h"
#include "cache/workers/reading.h"
#include "cache/workers/workers.h"

/* A large refresh reads at least one page in this many. */
#define LARGE_REFRESH_SHARE 16

static const TableReply *
publish(Engine *engine, const Base *base)
{
	PushActiveSnapshot(GetTransactionSnapshot());

	const Stamp *stamp = stamp_create(base->stamp, base->position, GetActiveSnapshot());
	PublishRequest request = {
		.sequence = stamp->sequence, .n_blocks = base->n_blocks, .n_stamp_words = stamp->n_words};
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(stamp, stamp->n_words * sizeof(uint64)),
							message_part(base->kept, bitmap_bytes(base->n_blocks))};

	PopActiveSnapshot();

	const TableReply *reply = engine_call(engine, REQUEST_PUBLISH, parts, lengthof(parts));

	if (reply == NULL)
		engine_raise(engine);
	return reply;
}

/* Fills and publishes the version that has been opened. */
static LoadResult
build_version(TableKey storage, const Base *base, Reading *reading, Engine *engine,
			  LoaderSlot *slot)
{
	LoadProgress *progress = &slot->progress;

	pause_at(storage.relid, PAUSE_LOAD_CHECKED);
	progress->pages_read = 0;
	progress->pages_to_read = reading->n_pages;
	progress->phase = LOAD_READING;
	reading_send_with_readers(reading, engine, slot);
	progress->phase = LOAD_PUBLISHING;
	pause_at(storage.relid, PAUSE_LOAD_READ);

	const TableReply *reply = publish(engine, base);
	BlockNumber n_oversized = pg_atomic_read_u32(&reading->n_too_large);

	changes_note_load(storage, base->position, base->n_blocks);
	ereport(DEBUG1, errmsg_internal("pg_gpu kept %u pages of relation %u and now holds %u",
									base->n_kept, storage.relid, reply->pages));
	registry->device = base->reply.device;
	registry->threads = base->reply.threads;
	registry->rates = base->reply.rates;
	return (LoadResult){.storage = storage,
						.position = base->position,
						.root = base->root,
						.shape = reading->shape,
						.rows = reply->rows,
						.bytes = reply->bytes,
						.pages = reply->pages,
						.total_pages = base->n_blocks,
						.read_pages = reading->n_pages,
						.unsettled_pages = pg_atomic_read_u32(&reading->n_unsettled),
						.refused_pages = n_oversized + reply->pages_refused +
										 pg_atomic_read_u32(&reading->n_refused),
						.oversized_pages = n_oversized,
						.untidy = base->reply.untidy,
						.finished = GetCurrentTimestamp(),
						.dictionaries = dictionaries_summarize(reply),
						.outliers = outliers_summarize(reply),
						.ranges = ranges_summarize(reply)};
}

/*
 * Makes a pass over the table, if "always" or if the engine declines to keep some of the last
 * pass's pages. Returns whether it offered any.
 */
static bool
load_once(const CachedTable *table, LoaderSlot *slot, bool always, LoadResult *result)
{
	Relation rel = relation_open(table->id.relid, NoLock);
	TableKey storage = table_key(rel);
	AttrNumber attnums[MaxHeapAttributeNumber];
	int n_columns = sort_keys_list(rel, table, attnums);

	slot->progress.phase = LOAD_CHECKING;

	Engine *engine = engine_acquire();
	Base base = base_open(engine, rel, table, attnums, n_columns);
	Reading *reading = reading_create(rel, table, &base, attnums, n_columns);

	relation_close(rel, NoLock);
	InvalidateCatalogSnapshot();
	if (always || base.reply.n_held < result->pages)
	{
		BlockNumber n_read = result->read_pages;

		*result = build_version(storage, &base, reading, engine, slot);
		result->read_pages += n_read;
	}
	engine_release(engine);
	return base.reply.n_held > 0;
}

/* Its rows can serve nobody, and would take the room of the new. */
static void
evict_old_storage(const CachedTable *table)
{
	Relation rel = relation_open(table->id.relid, NoLock);

	if (table->loaded && !table_is_loaded(table, rel))
		engine_evict(MyDatabaseId, table->id.relid);
	relation_close(rel, NoLock);
}

/*
 * The engine reclaims dead rows by not offering to keep the pages beside them. So a refresh looks
 * once more at what it has left, unless it was a small one, which the next will soon follow.
 *
 * The chunks that a pass replaces are freed only at its end, too late for its own pages. So one
 * that lacked room and has left some is followed by another.
 */
LoadResult
load_table(const CachedTable *table, LoaderSlot *slot)
{
	LoadResult result = {0};

	evict_old_storage(table);

	bool may_have_dead_rows = load_once(table, slot, true, &result);
	uint64 bytes = table->last.bytes;

	if (may_have_dead_rows &&
		(table->urgent || result.read_pages >= result.total_pages / LARGE_REFRESH_SHARE))
	{
		bytes = Max(bytes, result.bytes);
		load_once(table, slot, false, &result);
	}
	if (result.refused_pages > result.oversized_pages && result.bytes < bytes)
		load_once(table, slot, true, &result);
	rank_columns(table, &result);
	return result;
}
