/*
 * pace.c
 *	  How often a table is refreshed unasked.
 *
 * New pages are loaded once each, so a table that only grows is followed closely. Changed pages
 * may change again at once, so the work on those is rationed, and most tightly while the table is
 * being updated and nobody scans it. Any answer here is safe: it decides only speed.
 */
#include "postgres.h"

#include "pgstat.h"
#include "utils/timestamp.h"

#include "cache/registry/registry.h"
#include "common/settings.h"

/* A table rests this many times as long as the work that added no pages to the cache. */
#define REST_FACTOR 5
#define MAX_REST_MS 30000

/* With fewer than one page in this many changed, reading them costs less than an index scan. */
#define INDEX_THRESHOLD 1000
#define INDEX_REST_FACTOR 100

/* About fifty times what it takes to vacuum and load a page. */
#define UNREAD_WAIT_MS_PER_PAGE 1
#define MAX_UNREAD_WAIT_MS 300000
#define FEW_PAGES 1000

#define MAX_STUCK_WAIT_US (60 * USECS_PER_SEC)

/* A busy session reports its statistics once a second. */
#define QUIET_MS 2000

void
pace_rest(Pace *pace, Effort effort)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 n_handled = Max(Max(effort.n_unmarked, effort.n_gained), 1);
	int64 wasted_ms = effort.work_ms * (n_handled - effort.n_gained) / n_handled;
	int64 rest_ms = Min(REST_FACTOR * wasted_ms, MAX_REST_MS);

	pace->rest_until = TimestampTzPlusMilliseconds(now, Max(rest_ms, gpu_refresh_interval / 2));
	pace->last_refresh = now;
	pace->behind_since = 0;
	if (effort.index_vacuum_ms > 0)
		pace->index_rest_until =
			TimestampTzPlusMilliseconds(now, INDEX_REST_FACTOR * effort.index_vacuum_ms);
}

bool
pace_allows_index_vacuum(const Pace *pace, BlockNumber n_unmarked, BlockNumber n_blocks)
{
	return n_unmarked > n_blocks / INDEX_THRESHOLD ||
		   pace->index_rest_until <= GetCurrentTimestamp();
}

static void
watch(Watch *watched, uint64 value, TimestampTz now)
{
	if (watched->value != value)
		*watched = (Watch){value, now};
}

/*
 * Pages that a refresh has failed to mark, as under an old snapshot, are tried again at doubling
 * intervals for as long as nothing happens to the table.
 */
static bool
is_stuck(const Pace *pace, TimestampTz now)
{
	return now - pace->last_refresh <
		   Min(pace->last_refresh - pace->activity.moved, MAX_STUCK_WAIT_US);
}

static bool
is_churning_unread(const Pace *pace, int64 n_scans, BlockNumber n_unmarked, TimestampTz now)
{
	int wait_ms = (int) Min((int64) n_unmarked * UNREAD_WAIT_MS_PER_PAGE, MAX_UNREAD_WAIT_MS);

	return n_unmarked > FEW_PAGES && n_scans == pace->n_scans &&
		   !TimestampDifferenceExceeds(pace->changes.moved, now, QUIET_MS) &&
		   !TimestampDifferenceExceeds(pace->behind_since, now, wait_ms);
}

bool
pace_allows_refresh(Oid relid, BlockNumber n_unmarked, uint64 vm_sum)
{
	const PgStat_StatTabEntry *stats = pgstat_fetch_stat_tabentry(relid);
	TimestampTz now = GetCurrentTimestamp();
	CachedTable *table;
	bool due = true;

	if (stats == NULL || !pgstat_track_counts)
		return true;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(relid);
	if (table != NULL)
	{
		Pace *pace = &table->pace;
		uint64 n_changes = stats->tuples_updated + stats->tuples_deleted;
		int64 n_scans = stats->numscans + (int64) pg_atomic_read_u64(&table->hits);

		watch(&pace->changes, n_changes, now);
		watch(&pace->activity, n_changes + stats->tuples_inserted + n_unmarked + vm_sum, now);
		if (pace->behind_since == 0)
		{
			pace->behind_since = now;
			pace->n_scans = n_scans;
		}
		due = !is_stuck(pace, now) && !is_churning_unread(pace, n_scans, n_unmarked, now);
	}
	LWLockRelease(registry->lock);
	return due;
}
