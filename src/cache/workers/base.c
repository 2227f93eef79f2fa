/*
 * base.c
 *	  The version that a load starts from, and which of its pages the next can keep.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/pages/memory_pressure.h"
#include "cache/pages/page_sets.h"
#include "cache/pages/test_pauses.h"
#include "cache/registry/partitions.h"
#include "cache/wal/follow.h"
#include "cache/workers/base.h"

#define SAMPLE_PAGES 16

/* PostgreSQL's own estimate is of little use until the table has been vacuumed or analyzed. */
static double
sample_rows(Relation rel, BlockNumber first, BlockNumber end)
{
	uint64 n_sampled = Min(end - first, SAMPLE_PAGES);
	double rows = 0;

	for (uint64 i = 0; i < n_sampled; i++)
	{
		Buffer buffer = ReadBuffer(rel, first + (end - first) * i / n_sampled);
		Page page = BufferGetPage(buffer);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		for (int offset = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage); offset > 0;
			 offset--)
			rows += ItemIdIsNormal(PageGetItemId(page, offset));
		UnlockReleaseBuffer(buffer);
	}
	return rows * (end - first) / (double) Max(n_sampled, 1);
}

static uint64
estimate_rows(Relation rel, const CachedTable *table)
{
	const LoadResult *last = &table->last;
	BlockNumber n_blocks = RelationGetNumberOfBlocks(rel);
	BlockNumber n_known =
		table_is_loaded(table, rel) && last->rows > 0 ? Min(last->total_pages, n_blocks) : 0;

	return (uint64) ((double) last->rows * n_known / Max(last->pages, 1) +
					 sample_rows(rel, n_known, n_blocks));
}

static const VersionReply *
open_load(Base *base, Engine *engine, Relation rel, const CachedTable *table,
		  const AttrNumber *attnums, int n_columns)
{
	OpenRequest request = {.table = table_key(rel),
						   .mode = OPEN_LOAD,
						   .n_columns = n_columns,
						   .expected_rows = estimate_rows(rel, table),
						   .gradual = !table->urgent};
	ColumnKey *columns = column_keys(rel, attnums, n_columns);
	struct iovec message[] = {message_part(&request, sizeof(request)),
							  message_part(columns, n_columns * sizeof(ColumnKey))};

	for (int c = 0; c < n_columns; c++)
		columns[c].is_ranked = OidIsValid(ranked_collation(table->ranked, attnums[c]));
	partition_describe(rel, &request, columns);
	base->root = request.root;
	room_claim(&request, table);

	const VersionReply *reply = engine_call(engine, REQUEST_OPEN, message, lengthof(message));

	if (reply == NULL)
		engine_raise(engine);
	if (reply->renewed)
		partition_load_siblings(RelationGetRelid(rel), base->root);
	return reply;
}

/* Only a user's request is worth flushing the WAL for. */
static void
take_position(Base *base, Relation rel, const CachedTable *table)
{
	BlockNumber n_followed = changes_follow(table, table_key(rel), RelationGetNumberOfBlocks(rel));

	follow_to(table->urgent || !table->loaded ? wal_last_record_end() : wal_readable_end());
	base->position = changes_position();
	base->n_blocks = RelationGetNumberOfBlocks(rel);
	base->n_blocks = Min(base->n_blocks, n_followed);
}

static XLogRecPtr
read_page_lsn(Relation rel, BlockNumber block, BufferAccessStrategy strategy)
{
	CHECK_FOR_INTERRUPTS();

	Buffer buffer = ReadBufferExtended(rel, MAIN_FORKNUM, block, RBM_NORMAL, strategy);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	XLogRecPtr lsn = BufferGetLSNAtomic(buffer);

	UnlockReleaseBuffer(buffer);
	return lsn;
}

/* For when WAL was lost. A page that is blank, or was filled without WAL, has no LSN to go by. */
static void
compare_lsns(Base *base, Engine *engine, Relation rel, BlockNumber n_blocks)
{
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);

	for (PageRange range = {0}; range.first < n_blocks; range.first += range.count)
	{
		range.count = Min(MAX_PAGE_RANGE, n_blocks - range.first);

		struct iovec part = message_part(&range, sizeof(range));
		const uint64 *lsns = engine_call(engine, REQUEST_PAGE_LSNS, &part, 1);

		if (lsns == NULL)
			engine_raise(engine);
		for (uint32 i = 0; i < range.count; i++)
			if (lsns[i] == 0 || lsns[i] != read_page_lsn(rel, range.first + i, strategy))
				pages_remove(base->kept, range.first + i);
	}
	FreeAccessStrategy(strategy);
}

Base
base_open(Engine *engine, Relation rel, const CachedTable *table, const AttrNumber *attnums,
		  int n_columns)
{
	Base base = {0};
	const VersionReply *reply = open_load(&base, engine, rel, table, attnums, n_columns);
	const Stamp *stamp = version_stamp(reply, table);

	InvalidateCatalogSnapshot();
	take_position(&base, rel, table);
	base.reply = *reply;
	base.kept =
		stamp != NULL ? version_pages(reply, base.n_blocks) : pages_copy(NULL, 0, base.n_blocks);
	if (stamp != NULL)
		base.stamp =
			memcpy(palloc(stamp->n_words * sizeof(uint64)), stamp, stamp->n_words * sizeof(uint64));
	pause_at(table->id.relid, PAUSE_LOAD_STAMPED);

	BlockNumber n_shared = Min(base.reply.n_blocks, base.n_blocks);

	if (base.stamp != NULL &&
		!changes_clear_pages(table_key(rel), base.stamp->position, base.kept, n_shared))
		compare_lsns(&base, engine, rel, n_shared);
	base.n_kept = pages_count(base.kept, n_shared);
	return base;
}
