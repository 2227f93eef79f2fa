/*
 * reading.c
 *	  Copies a load's pages from the heap, and sends their rows to the engine.
 *
 * Each short run of pages has a snapshot and a transaction of its own. One snapshot for a whole
 * load would keep writers from pruning, and a standby's replay waits for a transaction that was
 * once in its way until that ends.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/pages/batch.h"
#include "cache/pages/memory_pressure.h"
#include "cache/pages/page_sets.h"
#include "cache/pages/test_pauses.h"
#include "cache/workers/reading.h"

#define RUN_PAGES 64

/* One process's part in a reading. */
typedef struct Sender
{
	Reading *reading;
	BufferAccessStrategy strategy;
	BatchBuilder *batch;
	Room room;
	LoadProgress *progress;
} Sender;

size_t
reading_size(const Reading *reading)
{
	return offsetof(Reading, kept) + bitmap_bytes(reading->n_blocks);
}

Reading *
reading_create(Relation rel, const CachedTable *table, const Base *base, const AttrNumber *attnums,
			   int n_columns)
{
	Reading *reading = palloc0(offsetof(Reading, kept) + bitmap_bytes(base->n_blocks));

	reading->table = table->id;
	reading->columns = table->columns;
	reading->shape = columns_shape(rel, &table->columns);
	reading->n_columns = n_columns;
	memcpy(reading->attnums, attnums, n_columns * sizeof(AttrNumber));
	reading->n_shares = 1;
	reading->n_pages = base->n_blocks - base->n_kept;
	reading->n_blocks = base->n_blocks;
	memcpy(reading->kept, base->kept, bitmap_bytes(base->n_blocks));
	return reading;
}

/* Its rows can be deleted once it is copied, but the snapshot keeps their TOASTed values. */
static void
send_page(const Sender *sender, Relation rel, BlockNumber block)
{
	Reading *reading = sender->reading;
	Buffer buffer = ReadBufferExtended(rel, MAIN_FORKNUM, block, RBM_NORMAL, sender->strategy);
	SettledPage page;
	bool is_settled = copy_settled_page(rel, buffer, GetActiveSnapshot(), &page);

	ReleaseBuffer(buffer);
	pause_at(reading->table.relid, PAUSE_LOAD_COPIED);
	if (!is_settled)
	{
		pg_atomic_fetch_add_u32(&reading->n_unsettled, 1);
		return;
	}

	BatchResult result = batch_add_page(sender->batch, &page);

	if (result == BATCH_TOO_LARGE)
		pg_atomic_fetch_add_u32(&reading->n_too_large, 1);
	if (result == BATCH_NO_ROOM)
		pg_atomic_fetch_add_u32(&reading->n_refused, 1);
}

static void
send_run(const Sender *sender, const BlockNumber *blocks, int count)
{
	MemoryContext caller = CurrentMemoryContext;
	Relation rel = relation_open(sender->reading->table.relid, NoLock);

	PushActiveSnapshot(GetTransactionSnapshot());
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		send_page(sender, rel, blocks[i]);
	}
	PopActiveSnapshot();
	relation_close(rel, NoLock);
	CommitTransactionCommand();
	StartTransactionCommand();
	MemoryContextSwitchTo(caller);
}

static void
send_share(Sender *sender, uint32 share)
{
	Reading *reading = sender->reading;
	uint64 done = (uint64) reading->n_pages * share / reading->n_shares;
	uint64 end = (uint64) reading->n_pages * (share + 1) / reading->n_shares;
	uint64 next = 0;

	for (uint64 i = 0; i < done; i++)
		next = pages_next(reading->kept, reading->n_blocks, next, false) + 1;
	while (done < end && sender->room.engine->error == NULL)
	{
		BlockNumber blocks[RUN_PAGES];
		int count = (int) Min(end - done, RUN_PAGES);

		for (int i = 0; i < count; i++)
		{
			blocks[i] = pages_next(reading->kept, reading->n_blocks, next, false);
			next = blocks[i] + 1;
		}
		if (room_admits(&sender->room, count))
			send_run(sender, blocks, count);
		done += count;

		uint32 n_read = pg_atomic_add_fetch_u32(&reading->n_read, count);

		if (sender->progress != NULL)
			sender->progress->pages_read = n_read;
	}
}

static TupleDesc
copy_descriptor(Oid relid)
{
	Relation rel = relation_open(relid, NoLock);
	TupleDesc descriptor = CreateTupleDescCopyConstr(RelationGetDescr(rel));

	relation_close(rel, NoLock);
	return descriptor;
}

void
reading_send(Reading *reading, Engine *engine, LoadProgress *progress)
{
	Sender sender = {.reading = reading,
					 .strategy = GetAccessStrategy(BAS_BULKREAD),
					 .batch = batch_create(engine, copy_descriptor(reading->table.relid),
										   reading->attnums, reading->n_columns, NULL),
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
