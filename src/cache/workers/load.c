/*
 * load.c
 *	  Builds and publishes a table's next version.
 *
 * The visibility map is read first, and becomes the version's stamps. Only then are pages kept from
 * the last version or read from the heap, so a stamp is never newer than the check of a page.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "cache/pages/test_pauses.h"
#include "cache/registry/sort_keys.h"
#include "cache/workers/reading.h"
#include "cache/workers/workers.h"

static const TableReply *
publish(Engine *engine, PinnedVersion *version)
{
	Visibility *now = &version->now;
	PublishRequest request = {.n_blocks = now->n_blocks, .n_segments = now->n_segments};
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(now->stamps, now->n_segments * sizeof(SegmentStamp)),
							message_part(version->valid, bitmap_bytes(now->n_blocks))};
	uint64 generation = registry_next_number();

	for (uint32 segment = 0; segment < now->n_segments; segment++)
		now->stamps[segment].generation = generation;
	return engine_call(engine, REQUEST_PUBLISH, parts, lengthof(parts));
}

/* Fills and publishes the version that has been opened. */
static LoadResult
build_version(Relation rel, PinnedVersion *version, Reading *reading, Engine *engine,
			  LoaderSlot *slot)
{
	LoadResult result = {.relfilenumber = table_key(rel).relfilenumber, .shape = reading->shape};
	LoadProgress *progress = &slot->progress;
	const TableReply *reply;

	InvalidateCatalogSnapshot();
	pause_at(rel, PAUSE_LOAD_CHECKED);
	progress->pages_read = 0;
	progress->pages_to_read = reading->n_pages;
	progress->phase = LOAD_READING;
	reading_send_with_readers(reading, rel, engine, slot);
	progress->phase = LOAD_PUBLISHING;
	pause_at(rel, PAUSE_LOAD_READ);
	reply = publish(engine, version);
	if (reply == NULL)
		engine_raise(engine);

	for (uint32 segment = 0; segment < version->now.n_segments; segment++)
		result.vm_sum += version->now.stamps[segment].vm_lsn;
	ereport(DEBUG1, errmsg_internal("pg_gpu kept %u pages of \"%s\" and now holds %u",
									version->n_valid, RelationGetRelationName(rel), reply->pages));
	result.root = version->root;
	result.rows = reply->rows;
	result.bytes = reply->bytes;
	result.pages = reply->pages;
	result.dictionaries = dictionaries_summarize(reply);
	result.outliers = outliers_summarize(reply);
	result.oversized_pages = pg_atomic_read_u32(&reading->n_too_large);
	result.refused_pages =
		result.oversized_pages + reply->pages_refused + pg_atomic_read_u32(&reading->n_refused);
	result.total_pages = version->now.n_blocks;
	result.finished = GetCurrentTimestamp();
	registry->device = version->device;
	registry->threads = version->threads;
	return result;
}

/*
 * The caller holds a lock on the table, and no snapshot. The engine reclaims dead rows by not
 * offering to keep the pages beside them, so a refresh looks once more at what it has left.
 */
LoadResult
load_table(Relation rel, const CachedTable *table, LoaderSlot *slot)
{
	AttrNumber attnums[MaxHeapAttributeNumber];
	int n_columns = sort_keys_list(rel, table, attnums);
	LoadResult result = {0};
	bool again = true;

	/* The old storage's rows can serve nobody, and would take the room of the new. */
	if (table->loaded && table->last.relfilenumber != table_key(rel).relfilenumber)
		engine_evict(MyDatabaseId, RelationGetRelid(rel));

	for (int pass = 0; pass < 2 && again; pass++)
	{
		Engine *engine = engine_acquire();
		PinnedVersion version;

		slot->progress.phase = LOAD_CHECKING;
		if (!version_open_load(&version, engine, rel, table, attnums, n_columns))
			engine_raise(engine);
		if (pass == 0 || version.n_offered < result.pages)
			result = build_version(rel, &version,
								   reading_create(rel, table, &version, attnums, n_columns), engine,
								   slot);
		again = version.n_offered > 0;
		engine_release(engine);
	}
	return result;
}
