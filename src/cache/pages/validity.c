/*
 * validity.c
 *	  Decides which of a version's pages a query may take from the cache.
 *
 * Leaving a page out is always safe: it is then read from the heap. A page that the version holds
 * was settled when it was read, and has every change up to the stamp's position. It is served if
 *
 * 1. it lacks nothing that the snapshot sees: the WAL has been followed past all of that, and shows
 *	  no change to the page after the stamp's position; and
 * 2. it has nothing that the snapshot does not see: the snapshot sees all that the page's load saw,
 *	  or the page's newest xid precedes its xmin.
 *
 * The version may be newer than the WAL that the query has followed. The first test then passes
 * for a page that changed in between, and the second catches it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "cache/pages/page_sets.h"
#include "cache/pages/test_pauses.h"
#include "cache/pages/validity.h"
#include "cache/wal/changes.h"

const Stamp *
version_stamp(const VersionReply *reply, const CachedTable *table)
{
	const Stamp *stamp = (const Stamp *) (reply + 1);

	/* The counter starts afresh after a crash, which also uses positions in the WAL again. */
	return reply->n_stamp_words > 0 && stamp->generation > table->born &&
				   stamp->generation <= pg_atomic_read_u64(&registry->counter)
			   ? stamp
			   : NULL;
}

uint64 *
version_pages(const VersionReply *reply, BlockNumber n_blocks)
{
	const uint64 *held = (const uint64 *) (reply + 1) + reply->n_stamp_words;

	return pages_copy(reply->n_held != reply->n_blocks ? held : NULL,
					  Min(reply->n_blocks, n_blocks), n_blocks);
}

static bool
clear_later_pages(Engine *engine, const LaterPagesRequest *request, uint64 *pages,
				  BlockNumber n_blocks)
{
	struct iovec part = message_part(request, sizeof(*request));
	const uint64 *later = engine_call(engine, REQUEST_LATER_PAGES, &part, 1);

	for (size_t w = 0; later != NULL && w < divide_up(n_blocks, 64); w++)
		pages[w] &= ~later[w];
	return later != NULL;
}

/* Both tests for all the pages at once, which spares a large table at rest its bitmap. */
static bool
serves_every_page(const SourcePart *part, const VersionReply *reply, const Stamp *stamp,
				  Snapshot snapshot)
{
	if (stamp == NULL || reply->n_held != reply->n_blocks ||
		reply->n_blocks != part->version.n_blocks ||
		(snapshot != NULL && stamp_last_seen(stamp, snapshot) < stamp->sequence))
		return false;

	Backlog backlog = changes_backlog(table_key(part->rel), stamp->position);

	return !backlog.is_lost && !backlog.has_changes;
}

static bool
validate(Engine *engine, SourcePart *part, uint32 place, const VersionReply *reply,
		 Snapshot snapshot)
{
	PinnedVersion *version = &part->version;
	const Stamp *stamp = version_stamp(reply, part->table);
	BlockNumber n_shared = Min(reply->n_blocks, version->n_blocks);

	version->device = reply->device;
	version->n_held = reply->n_held;
	version->missing = reply->missing;
	if (serves_every_page(part, reply, stamp, snapshot))
	{
		version->n_valid = version->n_blocks;
		return true;
	}
	version->valid = version_pages(reply, version->n_blocks);
	if (stamp == NULL ||
		!changes_clear_pages(table_key(part->rel), stamp->position, version->valid, n_shared))
		memset(version->valid, 0, bitmap_bytes(version->n_blocks));
	else if (snapshot != NULL)
	{
		LaterPagesRequest later = {.sequence = stamp_last_seen(stamp, snapshot),
								   .xid = widen_xid(snapshot->xmin),
								   .part = place};

		if (later.sequence < stamp->sequence &&
			!clear_later_pages(engine, &later, version->valid, n_shared))
			return false;
	}
	version->n_valid = pages_count(version->valid, n_shared);
	return true;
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
					 SourcePart *parts, int n_parts, Snapshot snapshot)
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

	for (int p = 0; p < n_parts; p++)
		pause_at(RelationGetRelid(parts[p].rel), PAUSE_QUERY_FOLLOWED);

	const VersionReply *reply = engine_call(engine, REQUEST_OPEN, message, lengthof(message));

	if (reply == NULL)
		return false;
	reply = keep_replies(reply, n_parts);
	for (int p = 0; p < n_parts; p++)
	{
		const VersionReply *next = next_reply(reply);

		CHECK_FOR_INTERRUPTS();
		if (!validate(engine, &parts[p], p, reply, snapshot))
			return false;
		pause_at(RelationGetRelid(parts[p].rel), PAUSE_QUERY_CHECKED);
		reply = next;
	}
	return true;
}
