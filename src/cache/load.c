/*
 * load.c
 *	  Builds and publishes a table's next version.
 *
 * The visibility map is read first, and becomes the version's stamps. Only then are pages kept from
 * the last version or read from the heap, so a stamp is never newer than the check of a page.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "cache/batch.h"
#include "cache/page_check.h"
#include "cache/pause.h"
#include "cache/room.h"
#include "cache/sort_keys.h"
#include "cache/validity.h"
#include "cache/workers.h"

/*
 * Returns the page's fingerprint, or 0 if it is no longer all-visible. Its rows can be deleted once
 * it is unlocked, but the loader's snapshot keeps their TOASTed values from VACUUM.
 */
static uint64
copy_page(Relation rel, BlockNumber block, BufferAccessStrategy strategy, PGAlignedBlock *copy)
{
	Buffer buffer = ReadBufferExtended(rel, MAIN_FORKNUM, block, RBM_NORMAL, strategy);
	uint64 fingerprint;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	fingerprint = page_fingerprint(buffer);
	if (fingerprint != 0)
		memcpy(copy->data, BufferGetPage(buffer), BLCKSZ);
	UnlockReleaseBuffer(buffer);
	return fingerprint;
}

/*
 * Sends up to 32 pages, and returns how many were too large. They get a snapshot of their own: one
 * for the whole load would keep writers from pruning, and other loaders' VACUUMs from marking.
 */
static BlockNumber
send_pages(Relation rel, BlockNumber first, uint32 pages, BufferAccessStrategy strategy,
		   Batch *batch)
{
	BlockNumber n_too_large = 0;
	PGAlignedBlock copy;

	PushActiveSnapshot(GetTransactionSnapshot());
	for (; pages != 0; pages &= pages - 1)
	{
		BlockNumber block = first + pg_rightmost_one_pos32(pages);
		uint64 fingerprint;

		CHECK_FOR_INTERRUPTS();
		fingerprint = copy_page(rel, block, strategy, &copy);
		pause_at(rel, PAUSE_LOAD_COPIED);
		if (fingerprint != 0 && !batch_add_page(batch, copy.data, block, fingerprint))
			n_too_large++;
	}
	PopActiveSnapshot();
	InvalidateCatalogSnapshot();
	return n_too_large;
}

/* Sends the all-visible pages that cannot be kept. Returns how many were too large. */
static BlockNumber
send_new_pages(Relation rel, const Version *version, Room *room, Batch *batch,
			   LoadProgress *progress)
{
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	BlockNumber n_too_large = 0;

	progress->pages_read = 0;
	progress->pages_to_read =
		pg_popcount((const char *) version->now.pages,
					(int) (divide_up(version->now.n_blocks, 32) * sizeof(uint32))) -
		version->n_valid;
	progress->phase = LOAD_READING;
	for (uint32 i = 0; i < divide_up(version->now.n_blocks, 32) && room->engine->error == NULL; i++)
	{
		uint32 pages = version->now.pages[i] & ~version->valid[i];

		if (pages != 0 && room_admits(room, pg_popcount32(pages)))
			n_too_large += send_pages(rel, i * 32, pages, strategy, batch);
		progress->pages_read += pg_popcount32(pages);
	}
	batch_finish(batch);
	FreeAccessStrategy(strategy);
	return n_too_large;
}

static const TableReply *
publish(Engine *engine, Version *version)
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
build_version(Relation rel, const CachedTable *table, Version *version, Engine *engine,
			  Batch *batch, LoadProgress *progress)
{
	LoadResult result = {.relfilenumber = table_key(rel).relfilenumber,
						 .shape = columns_shape(rel, &table->columns)};
	Room room = {.engine = engine};
	const TableReply *reply;

	InvalidateCatalogSnapshot();
	pause_at(rel, PAUSE_LOAD_CHECKED);
	result.oversized_pages = send_new_pages(rel, version, &room, batch, progress);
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
	result.refused_pages = result.oversized_pages + reply->pages_refused + room.n_refused;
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
load_table(Relation rel, const CachedTable *table, LoadProgress *progress)
{
	AttrNumber attnums[MaxHeapAttributeNumber];
	int n_columns =
		sort_keys_list(rel, table, attnums, columns_list(rel, &table->columns, attnums));
	LoadResult result = {0};
	bool again = true;

	/* The old storage's rows can serve nobody, and would take the room of the new. */
	if (table->loaded && table->last.relfilenumber != table_key(rel).relfilenumber)
		engine_evict(MyDatabaseId, RelationGetRelid(rel));

	for (int pass = 0; pass < 2 && again; pass++)
	{
		Engine *engine = engine_acquire();
		Version version;

		progress->phase = LOAD_CHECKING;
		if (!version_open(&version, engine, rel, table, OPEN_LOAD, attnums, n_columns))
			engine_raise(engine);
		if (pass == 0 || version.n_offered < result.pages)
			result = build_version(rel, table, &version, engine,
								   batch_create(engine, rel, attnums, n_columns), progress);
		again = version.n_offered > 0;
		engine_release(engine);
	}
	return result;
}
