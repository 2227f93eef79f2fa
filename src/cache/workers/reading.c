/*
 * reading.c
 *	  Copies a load's pages from the heap, and sends their rows to the engine.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/pages/batch.h"
#include "cache/pages/memory_pressure.h"
#include "cache/pages/page_check.h"
#include "cache/pages/test_pauses.h"
#include "cache/workers/reading.h"

/* One process's part in a reading. */
typedef struct Sender
{
	Reading *reading;
	Relation rel;
	BufferAccessStrategy strategy;
	BatchBuilder *batch;
	Room room;
	LoadProgress *progress;
} Sender;

size_t
reading_size(const Reading *reading)
{
	return offsetof(Reading, pages) + reading->n_words * sizeof(uint32);
}

Reading *
reading_create(Relation rel, const CachedTable *table, const PinnedVersion *version,
			   const AttrNumber *attnums, int n_columns)
{
	uint32 n_words = divide_up(version->now.n_blocks, 32);
	Reading *reading = palloc0(offsetof(Reading, pages) + n_words * sizeof(uint32));

	reading->table = table->id;
	reading->columns = table->columns;
	reading->shape = columns_shape(rel, &table->columns);
	reading->n_columns = n_columns;
	memcpy(reading->attnums, attnums, n_columns * sizeof(AttrNumber));
	reading->n_shares = 1;
	reading->n_words = n_words;
	for (uint32 i = 0; i < n_words; i++)
	{
		reading->pages[i] = version->now.pages[i] & ~version->valid[i];
		reading->n_pages += pg_popcount32(reading->pages[i]);
	}
	return reading;
}

/*
 * Returns the page's fingerprint, or 0 if it is no longer all-visible. Its rows can be deleted once
 * it is unlocked, but this process's snapshot keeps their TOASTed values from VACUUM.
 */
static uint64
copy_page(const Sender *sender, BlockNumber block, PGAlignedBlock *copy)
{
	Buffer buffer =
		ReadBufferExtended(sender->rel, MAIN_FORKNUM, block, RBM_NORMAL, sender->strategy);
	uint64 fingerprint;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	fingerprint = page_fingerprint(buffer);
	if (fingerprint != 0)
		memcpy(copy->data, BufferGetPage(buffer), BLCKSZ);
	UnlockReleaseBuffer(buffer);
	return fingerprint;
}

/*
 * Sends up to 32 pages. They get a snapshot of their own: one for the whole load would keep writers
 * from pruning, and other loaders' VACUUMs from marking.
 */
static void
send_pages(const Sender *sender, BlockNumber first, uint32 pages)
{
	PGAlignedBlock copy;

	PushActiveSnapshot(GetTransactionSnapshot());
	for (; pages != 0; pages &= pages - 1)
	{
		BlockNumber block = first + pg_rightmost_one_pos32(pages);
		uint64 fingerprint;

		CHECK_FOR_INTERRUPTS();
		fingerprint = copy_page(sender, block, &copy);
		pause_at(sender->rel, PAUSE_LOAD_COPIED);
		if (fingerprint == 0)
			continue;

		BatchResult result = batch_add_page(sender->batch, copy.data, block, fingerprint);

		if (result == BATCH_TOO_LARGE)
			pg_atomic_fetch_add_u32(&sender->reading->n_too_large, 1);
		if (result == BATCH_NO_ROOM)
			pg_atomic_fetch_add_u32(&sender->reading->n_refused, 1);
	}
	PopActiveSnapshot();
	InvalidateCatalogSnapshot();
}

/* A word of the bitmap belongs to the share of its first page. */
static void
send_share(Sender *sender, uint32 share)
{
	Reading *reading = sender->reading;
	uint64 first = (uint64) reading->n_pages * share / reading->n_shares;
	uint64 end = (uint64) reading->n_pages * (share + 1) / reading->n_shares;
	uint64 n_before = 0;

	for (uint32 i = 0; n_before < end && sender->room.engine->error == NULL; i++)
	{
		int count = pg_popcount32(reading->pages[i]);

		if (count > 0 && n_before >= first)
		{
			if (room_admits(&sender->room, count))
				send_pages(sender, i * 32, reading->pages[i]);

			uint32 n_read = pg_atomic_add_fetch_u32(&reading->n_read, count);

			if (sender->progress != NULL)
				sender->progress->pages_read = n_read;
		}
		n_before += count;
	}
}

void
reading_send(Reading *reading, Relation rel, Engine *engine, LoadProgress *progress)
{
	Sender sender = {.reading = reading,
					 .rel = rel,
					 .strategy = GetAccessStrategy(BAS_BULKREAD),
					 .batch = batch_create(engine, RelationGetDescr(rel), reading->attnums,
										   reading->n_columns, NULL),
					 .room = {.engine = engine},
					 .progress = progress};
	uint32 n_taken = 0;

	InvalidateCatalogSnapshot();
	for (uint32 share;
		 (share = pg_atomic_fetch_add_u32(&reading->next_share, 1)) < reading->n_shares; n_taken++)
		send_share(&sender, share);
	batch_finish(sender.batch);
	FreeAccessStrategy(sender.strategy);

	/* A batch has no reply. This one's says that the engine has taken them all. */
	if (engine_call(engine, REQUEST_IS_FULL, NULL, 0) == NULL)
		engine_raise(engine);
	pg_atomic_fetch_add_u32(&reading->n_refused, sender.room.n_refused);
	pg_atomic_fetch_add_u32(&reading->shares_sent, n_taken);
}
