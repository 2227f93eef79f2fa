/*
 * pace.c
 *	  When a table is refreshed unasked.
 *
 * Each query reads every changed page, so while queries come a table is refreshed as soon as it has
 * a few. While none come, that would be wasted. New pages are loaded once each and earn no rest.
 *
 * Beside many writers the loader takes processor time from them. A query then allows it to load a
 * tenth of the table again: for more, it would be cheaper if the queries read the heap.
 *
 * Any answer here is safe: it decides only speed.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"

#include "cache/pages/pace.h"
#include "cache/wal/changes.h"
#include "common/settings.h"

/* A table is watched for so long after a query, and counts as being written after a change. */
#define WATCHED_MS 10000
#define WRITTEN_MS 2000

/* A refresh has a fixed cost, of about as much as reading so many pages. Fewer wait for a while. */
#define FEW_PAGES 32
#define FEW_PAGES_WAIT_MS 100

/* A table rests this many times as long as its last refresh worked: see Pace. */
#define WATCHED_REST 1
#define FUTILE_REST 5
#define UNWATCHED_REST 20
#define MAX_WATCHED_REST_US (30 * USECS_PER_SEC)
#define MAX_UNWATCHED_REST_US (300 * USECS_PER_SEC)

#define PAGES_PER_ALLOWED_PAGE 10

/* The server is busy if it has had a writer for every so many cores, and two, within this time. */
#define CORES_PER_BUSY_WRITER 3
#define BUSY_MS 3000

static int64
read_signed(const pg_atomic_uint64 *value)
{
	return (int64) pg_atomic_read_u64(unconstify(pg_atomic_uint64 *, value));
}

static bool
is_watched(const CachedTable *table, TimestampTz now)
{
	return !TimestampDifferenceExceeds(read_signed(&table->pace.last_query), now, WATCHED_MS);
}

static bool
is_busy(TimestampTz now)
{
	if (MinimumActiveBackends(Max(2, registry->threads / CORES_PER_BUSY_WRITER)))
		pg_atomic_write_u64(&registry->last_busy, now);
	return !TimestampDifferenceExceeds(read_signed(&registry->last_busy), now, BUSY_MS);
}

static int64
rest_us(const Pace *pace, bool watched)
{
	return watched
			   ? Min(WATCHED_REST * pace->repeated_us + FUTILE_REST * pace->futile_us,
					 MAX_WATCHED_REST_US)
			   : Min(UNWATCHED_REST * (pace->repeated_us + pace->futile_us), MAX_UNWATCHED_REST_US);
}

static bool
is_due(const CachedTable *table, Backlog backlog, BlockNumber n_blocks, TimestampTz now)
{
	const LoadResult *last = &table->last;
	bool has_work = backlog.has_changes || backlog.is_lost || last->untidy ||
					last->unsettled_pages > 0 || n_blocks != last->total_pages;

	/* Each refresh tries the pages that found no room again, or fails again. */
	bool is_hindered = last->refused_pages > last->oversized_pages || table->error_code != 0;
	bool is_rationed = is_watched(table, now) && read_signed(&table->pace.allowed_pages) < 0;

	return has_work && !is_rationed && table->completed == table->requested &&
		   (!is_hindered || table->pace.rest_until <= now) &&
		   now >= last->finished + rest_us(&table->pace, is_watched(table, now)) &&
		   (last->untidy || (uint64) backlog.n_pages + backlog.n_new >= FEW_PAGES ||
			TimestampDifferenceExceeds(last->finished, now, FEW_PAGES_WAIT_MS));
}

static Backlog
backlog_of(const CachedTable *table)
{
	return changes_backlog(table->last.storage, table->last.position);
}

bool
pace_refresh_is_due(const CachedTable *table, BlockNumber n_blocks)
{
	return is_due(table, backlog_of(table), n_blocks, GetCurrentTimestamp());
}

static void
note_query(Pace *pace, TimestampTz now, int64 allowed_pages)
{
	pg_atomic_write_u64(&pace->last_query, now);
	pg_atomic_write_u64(&pace->allowed_pages, allowed_pages);
}

void
pace_note_query(const CachedTable *copy, BlockNumber n_blocks)
{
	if (!refresh_is_automatic())
		return;

	TimestampTz now = GetCurrentTimestamp();
	int64 allowed = is_busy(now) ? Min(read_signed(&copy->pace.allowed_pages), 0) +
									   n_blocks / PAGES_PER_ALLOWED_PAGE + 1
								 : PG_INT64_MAX;

	LWLockAcquire(registry->lock, LW_SHARED);

	CachedTable *table = registry_find(copy->id.relid);

	if (table != NULL)
		note_query(&table->pace, now, allowed);
	LWLockRelease(registry->lock);

	CachedTable watched = *copy;

	note_query(&watched.pace, now, allowed);
	if (pace_refresh_is_due(&watched, n_blocks))
		registry_request_after(copy);
}

static List *
watched_tables(TimestampTz now)
{
	List *relids = NIL;
	HASH_SEQ_STATUS scan;
	const CachedTable *table;

	LWLockAcquire(registry->lock, LW_SHARED);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
		if (table->id.database == MyDatabaseId && table->loaded && is_watched(table, now))
			relids = lappend_oid(relids, table->id.relid);
	LWLockRelease(registry->lock);
	return relids;
}

bool
pace_request_refreshes(void)
{
	TimestampTz now = GetCurrentTimestamp();
	List *relids = refresh_is_automatic() ? watched_tables(now) : NIL;
	bool any_is_written = false;
	ListCell *cell;

	foreach (cell, relids)
	{
		CachedTable table;

		if (!registry_get(lfirst_oid(cell), &table))
			continue;

		Backlog backlog = backlog_of(&table);

		if (is_due(&table, backlog, table.last.total_pages, now))
			registry_request_after(&table);
		any_is_written |= read_signed(&table.pace.allowed_pages) >= 0 && backlog.last != 0 &&
						  !TimestampDifferenceExceeds(backlog.last, now, WRITTEN_MS);
	}
	list_free(relids);
	return any_is_written;
}

void
pace_rest(CachedTable *table, const LoadResult *result, int64 work_us)
{
	const LoadResult *before = &table->last;
	BlockNumber n_old = table->loaded && before->shape == result->shape ? before->total_pages : 0;
	double n_read = Max(result->read_pages, 1);
	double n_futile = Min((double) result->unsettled_pages + result->refused_pages, n_read);
	double n_new = Min(result->total_pages - Min(n_old, result->total_pages), n_read - n_futile);
	Pace *pace = &table->pace;
	int64 allowed =
		read_signed(&pace->allowed_pages) - (work_us > 0 ? (int64) (n_read - n_new) : 0);

	pg_atomic_write_u64(&pace->allowed_pages, Max(allowed, -(int64) result->total_pages));
	pace->futile_us = (int64) ((double) work_us * n_futile / n_read);
	pace->repeated_us = (int64) ((double) work_us * (n_read - n_futile - n_new) / n_read);
	pace->rest_until = GetCurrentTimestamp() +
					   Max(rest_us(pace, true), gpu_refresh_interval * INT64CONST(1000) / 2);
}
