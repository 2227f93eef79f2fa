/*
 * validity.c
 *	  Decides which of a version's pages still match the heap.
 *
 * A page may be served from the cache if it is all-visible now and has not changed since the load.
 * Leaving a page out is always safe: it is then read from the heap.
 *
 * A writer clears the page's bit in the visibility map before it commits, so a bit that is read
 * after the snapshot was taken shows every change that the snapshot sees, unless VACUUM has set it
 * again. Three tests rule that out, cheapest first:
 *
 * 1. The map page's LSN is that of the stamp. Setting a bit moves it.
 * 2. No VACUUM is running, and none has ended since the stamp was read. Only VACUUM sets bits in
 *	  committed storage, and it changes the table's epoch before it gives up its lock; so the map is
 *	  read first, then the lock is tried, then the epoch is read. Replay changes no epoch, so one
 *	  read in recovery is recorded as 0 and never passes.
 * 3. The heap page's own LSN is the one that the loader saw.
 *
 * A stamp vouches only for pages that were checked after it was read.
 *
 * A query may read the map before it pins the version. If the stamp is then the later of the two,
 * its pages were all-visible after the snapshot was taken, so they hold just what that sees.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "optimizer/plancat.h"
#include "storage/lock.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/pages/memory_pressure.h"
#include "cache/pages/page_check.h"
#include "cache/pages/rechecks.h"
#include "cache/pages/test_pauses.h"
#include "cache/pages/validity.h"
#include "cache/registry/partitions.h"

/* The table's epoch, or 0 if a VACUUM may be running. */
static uint64
quiet_epoch(Relation rel)
{
	LOCKTAG tag;

	if (RecoveryInProgress())
		return 0;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, RelationGetRelid(rel));
	if (LockAcquire(&tag, ShareUpdateExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return 0;
	LockRelease(&tag, ShareUpdateExclusiveLock, false);
	return registry_epoch(RelationGetRelid(rel));
}

/* The state of one version_open. */
typedef struct Validation
{
	PinnedVersion *version;
	Engine *engine;
	Relation rel;
	BlockNumber n_blocks; /* that both the version and the heap have */
	bool epoch_known;
	uint64 epoch;
} Validation;

/* Is it certain that no bit of the segment was set between the stamp and our reading of the map? */
static bool
stamp_holds(Validation *validation, uint32 segment, const SegmentStamp *stamp)
{
	if (stamp->vm_lsn == validation->version->now.stamps[segment].vm_lsn)
		return true;

	if (!validation->epoch_known)
		validation->epoch = quiet_epoch(validation->rel);
	validation->epoch_known = true;
	return stamp->epoch != 0 && stamp->epoch == validation->epoch;
}

/* Applies another query's recheck of the segment, if there is one that still holds. */
static bool
reuse_recheck(Validation *validation, uint32 segment, uint64 generation)
{
	uint32 *pages = validation->version->valid + segment * SEGMENT_WORDS;
	Recheck recheck;

	if (!rechecks_get(generation, segment, &recheck) ||
		!stamp_holds(validation, segment, &recheck.stamp))
		return false;
	intersect_pages(pages, recheck.pages, segment_words(validation->n_blocks, segment));
	return true;
}

static void
share_recheck(const Validation *validation, uint32 segment, uint64 generation)
{
	Recheck recheck = {.stamp = validation->version->now.stamps[segment], .segment = segment};

	recheck.stamp.generation = generation;
	memcpy(recheck.pages, validation->version->valid + segment * SEGMENT_WORDS,
		   segment_words(validation->n_blocks, segment) * sizeof(uint32));
	rechecks_put(&recheck);
}

/* Tests at most CHECK_MAX_SEGMENTS, and clears their pages that have changed. */
static bool
check_segments(Validation *validation, const SegmentStamp *stamps, uint32 first, uint32 end)
{
	PageCheck check = {.engine = validation->engine,
					   .part = validation->version->part,
					   .rel = validation->rel,
					   .n_blocks = validation->n_blocks,
					   .first_segment = first,
					   .valid = validation->version->valid};

	for (uint32 segment = first; segment < end; segment++)
	{
		if (stamp_holds(validation, segment, &stamps[segment]))
			continue;
		validation->version->outdated = true;
		if (!reuse_recheck(validation, segment, stamps[segment].generation))
			check.segments |= UINT64CONST(1) << (segment - first);
	}
	if (check.segments != 0 && !check_pages(&check))
		return false;
	for (uint32 segment = first; segment < end; segment++)
		if ((check.segments >> (segment - first) & 1) != 0)
			share_recheck(validation, segment, stamps[segment].generation);
	return true;
}

/* The usual case for a table at rest, which needs no bitmap. */
static bool
all_are_valid(Validation *validation, const VersionReply *reply)
{
	const Visibility *now = &validation->version->now;
	const SegmentStamp *stamps = (const SegmentStamp *) (reply + 1);

	if (now->pages != NULL || validation->n_blocks != now->n_blocks ||
		reply->n_blocks != now->n_blocks || reply->n_held != now->n_blocks)
		return false;
	for (uint32 segment = 0; segment < now->n_segments; segment++)
		if (!stamp_holds(validation, segment, &stamps[segment]))
			return false;
	return true;
}

/* version->valid begins as the all-visible pages, or as NULL to use up version->now.pages. */
static bool
validate(PinnedVersion *version, Engine *engine, Relation rel, const VersionReply *reply,
		 uint64 born)
{
	const SegmentStamp *reply_stamps = (const SegmentStamp *) (reply + 1);
	Validation validation = {.version = version, .engine = engine, .rel = rel};

	version->device = reply->device;
	version->threads = reply->threads;
	version->n_offered = reply->n_held;
	version->outdated = false;

	/* A version from before this registration may be of a dropped table with the same OID. */
	if (reply->n_segments > 0 && reply_stamps[0].generation > born &&
		reply_stamps[0].generation <= pg_atomic_read_u64(&registry->counter))
		validation.n_blocks = Min(reply->n_blocks, version->now.n_blocks);
	if (all_are_valid(&validation, reply))
	{
		version->n_valid = validation.n_blocks;
		return true;
	}

	uint32 n_segments = divide_up(validation.n_blocks, SEGMENT_PAGES);
	size_t n_words = divide_up(validation.n_blocks, 32);
	size_t stamp_bytes = n_segments * sizeof(SegmentStamp);

	if (version->valid == NULL)
		version->valid = spell_out_pages(&version->now);
	truncate_pages(version->valid, divide_up(version->now.n_blocks, 32), validation.n_blocks);
	if (reply->n_held != reply->n_blocks)
		intersect_pages(version->valid, (const uint32 *) (reply_stamps + reply->n_segments),
						n_words);

	/* A recheck overwrites the reply. */
	const SegmentStamp *stamps = memcpy(palloc(stamp_bytes), reply_stamps, stamp_bytes);

	for (uint32 first = 0; first < n_segments; first += CHECK_MAX_SEGMENTS)
		if (!check_segments(&validation, stamps, first,
							Min(first + CHECK_MAX_SEGMENTS, n_segments)))
			return false;
	version->n_valid = count_pages(version->valid, n_words);
	return true;
}

static bool
validate_for_query(PinnedVersion *version, Engine *engine, Relation rel, const CachedTable *table,
				   const VersionReply *reply)
{
	version->valid = NULL;
	version->missing = reply->missing;
	if (!validate(version, engine, rel, reply, table->born))
		return false;
	version->outdated |= room_is_wanted(table);
	return true;
}

static bool
validate_for_load(PinnedVersion *version, Engine *engine, Relation rel, const CachedTable *table,
				  const VersionReply *reply)
{
	if (reply->renewed)
		partition_load_siblings(RelationGetRelid(rel), version->root);
	InvalidateCatalogSnapshot();
	visibility_read(&version->now, rel);
	pause_at(rel, PAUSE_LOAD_STAMPED);

	size_t n_bytes = bitmap_bytes(version->now.n_blocks);

	version->valid = memcpy(palloc(n_bytes), spell_out_pages(&version->now), n_bytes);
	return validate(version, engine, rel, reply, table->born);
}

static uint64
estimate_rows(Relation rel)
{
	BlockNumber pages;
	double rows;
	double visible_share;

	estimate_rel_size(rel, NULL, &pages, &rows, &visible_share);
	return (uint64) rows;
}

static ColumnKey *
column_keys(Relation rel, const AttrNumber *attnums, int n_columns)
{
	ColumnKey *columns = palloc(n_columns * sizeof(ColumnKey));

	for (int i = 0; i < n_columns; i++)
		columns[i] = column_key(rel, attnums[i]);
	return columns;
}

bool
version_open_load(PinnedVersion *version, Engine *engine, Relation rel, const CachedTable *table,
				  const AttrNumber *attnums, int n_columns)
{
	OpenRequest request = {.table = table_key(rel),
						   .mode = OPEN_LOAD,
						   .n_columns = n_columns,
						   .expected_rows = estimate_rows(rel)};
	ColumnKey *columns = column_keys(rel, attnums, n_columns);
	struct iovec message[] = {message_part(&request, sizeof(request)),
							  message_part(columns, n_columns * sizeof(ColumnKey))};

	partition_describe(rel, &request, columns);
	version->root = request.root;
	room_claim(&request, table);
	version->part = 0;

	const VersionReply *reply = engine_call(engine, REQUEST_OPEN, message, lengthof(message));

	return reply != NULL && validate_for_load(version, engine, rel, table, reply);
}

static const VersionReply *
next_reply(const VersionReply *reply)
{
	return (const VersionReply *) ((const char *) reply + version_reply_bytes(reply));
}

/* Validating one part may overwrite the replies of those after it. */
static const VersionReply *
keep_replies(const VersionReply *first, int n_parts)
{
	const VersionReply *end = first;

	if (n_parts < 2)
		return first;
	for (int p = 0; p < n_parts; p++)
		end = next_reply(end);

	size_t length = (const char *) end - (const char *) first;

	return memcpy(palloc(length), first, length);
}

bool
versions_open_source(Engine *engine, Relation rel, const AttrNumber *attnums, int n_columns,
					 SourcePart *parts, int n_parts)
{
	OpenRequest request = {.mode = OPEN_SOURCE,
						   .n_columns = n_columns,
						   .n_parts = n_parts,
						   .coded = rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE};
	size_t n_numbers = (size_t) n_parts * n_columns;
	TableKey *keys = palloc(n_parts * sizeof(TableKey));
	int32 *numbers = palloc(n_numbers * sizeof(int32));
	struct iovec message[] = {
		message_part(&request, sizeof(request)),
		message_part(column_keys(rel, attnums, n_columns), n_columns * sizeof(ColumnKey)),
		message_part(keys, n_parts * sizeof(TableKey)),
		message_part(numbers, n_numbers * sizeof(int32))};

	for (int p = 0; p < n_parts; p++)
	{
		keys[p] = table_key(parts[p].rel);
		for (int c = 0; c < n_columns; c++)
			*numbers++ = parts[p].attnums[c];
	}

	/* The engine's thread takes about as long to wake as a large map takes to read. */
	engine_send(engine, REQUEST_OPEN, message, lengthof(message));
	for (int p = 0; p < n_parts; p++)
	{
		CHECK_FOR_INTERRUPTS();
		parts[p].version.part = p;
		visibility_read(&parts[p].version.now, parts[p].rel);
		pause_at(parts[p].rel, PAUSE_QUERY_MAPPED);
	}

	const VersionReply *reply = engine_await(engine, REQUEST_OPEN, message, lengthof(message));

	if (reply == NULL)
		return false;
	reply = keep_replies(reply, n_parts);
	for (int p = 0; p < n_parts; p++)
	{
		const VersionReply *next = next_reply(reply);

		CHECK_FOR_INTERRUPTS();
		if (!validate_for_query(&parts[p].version, engine, parts[p].rel, parts[p].table, reply))
			return false;
		pause_at(parts[p].rel, PAUSE_QUERY_CHECKED);
		reply = next;
	}
	return true;
}
