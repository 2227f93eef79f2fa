/*
 * wait.c
 *	  A backend's waits for the engine and for loads, and what it tells the user of them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "cache/commands/wait.h"
#include "cache/registry/registry.h"
#include "cache/registry/sort_keys.h"

/* How long to go on waiting for a background worker that there is no room for. */
#define WORKER_PATIENCE_MS 5000
#define POLL_MS 500

#define NO_SUPERVISOR "no background worker is free for its supervisor; raise max_worker_processes"

static void
sleep_for_change(void)
{
	static uint32 for_start;
	static uint32 for_load;

	ConditionVariableTimedSleep(&registry->changed, POLL_MS,
								registry->engine_state == ENGINE_READY
									? named_wait_event(&for_load, "GpuLoad")
									: named_wait_event(&for_start, "GpuEngineStart"));
}

/* Has the trouble lasted too long? *since is 0 to begin with. */
static bool
persists(bool trouble, TimestampTz *since)
{
	TimestampTz now = GetCurrentTimestamp();

	if (!trouble || *since == 0)
		*since = now;
	return TimestampDifferenceExceeds(*since, now, WORKER_PATIENCE_MS);
}

char *
wait_for_engine(bool wait)
{
	char failure[REASON_BYTES];
	TimestampTz since = 0;
	EngineState state;

	for (;;)
	{
		LWLockAcquire(registry->lock, LW_SHARED);
		state = registry->engine_state;
		strlcpy(failure, registry->engine_failure, sizeof(failure));
		LWLockRelease(registry->lock);
		if (state != ENGINE_STARTING || !wait)
			break;
		if (persists(registry->supervisor == NULL, &since))
		{
			state = ENGINE_FAILED;
			strlcpy(failure, NO_SUPERVISOR, sizeof(failure));
			break;
		}
		sleep_for_change();
	}
	ConditionVariableCancelSleep();
	return state == ENGINE_FAILED ? pstrdup(failure) : NULL;
}

void
require_engine(const char *name, bool wait)
{
	char *failure = wait_for_engine(wait);

	if (failure != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot cache \"%s\": the engine could not start: %s", name, failure),
			strcmp(failure, NO_SUPERVISOR) == 0
				? errhint(WORKERS_HINT)
				: errhint("Check pg_gpu.device and pg_gpu.memory_limit, and see the server log."));
}

void
report_left_out(const char *name, const LoadResult *load)
{
	if (load->oversized_pages > 0)
		ereport(
			NOTICE,
			errmsg("%u of %u pages of \"%s\" hold values too large to cache", load->oversized_pages,
				   load->total_pages, name),
			errdetail("A string with a sort key may take %d MB, and a page's values 1 GB together.",
					  (int) (SORT_KEY_MAX_STRING >> 20)),
			errhint("Leave the column out of gpu.cache, or shorten its values."));
	if (load->refused_pages > load->oversized_pages)
		ereport(NOTICE,
				errmsg("%u of %u pages of \"%s\" do not fit in the cache",
					   load->refused_pages - load->oversized_pages, load->total_pages, name),
				errdetail("Queries read them from the table."),
				errhint("Raise pg_gpu.memory_limit, or cache fewer columns."));
	if (load->unsettled_pages > 0)
		ereport(NOTICE,
				errmsg("%u of %u pages of \"%s\" cannot be cached yet", load->unsettled_pages,
					   load->total_pages, name),
				errdetail("A transaction that is still open or prepared has written to them."),
				errhint("Queries read them from the table until a later refresh."));
}

/* Is one at work in this database? It will come to every request, however many are before it. */
static bool
has_loader(void)
{
	for (int i = 0; i < MAX_LOADERS; i++)
		if (registry->loaders[i].database == MyDatabaseId && registry->loaders[i].pid != 0)
			return true;
	return false;
}

/* Returns the request's number, or 0 if the table is not in the registry. */
static uint64
request_load(Oid relid)
{
	CachedTable *entry;
	uint64 request = 0;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	entry = registry_find(relid);
	if (entry != NULL)
		request = registry_request_load(entry, true);
	LWLockRelease(registry->lock);
	return request;
}

/* Waits until the request is served or put off. False if the table has left the registry. */
static bool
await_request(Oid relid, uint64 request, const char *name, CachedTable *table)
{
	TimestampTz since = 0;
	TimestampTz down_since = 0;
	bool was_running = registry->engine_state == ENGINE_READY;

	for (;;)
	{
		if (!registry_get(relid, table) || table->born > request)
			return false;
		if (table->completed >= request || table->postponed >= request ||
			persists(registry->out_of_workers && !has_loader(), &since))
			return true;

		/* An engine that has been running is given time to come back, even from a failed start. */
		if (was_running ? persists(registry->engine_state != ENGINE_READY, &down_since)
						: registry->engine_state != ENGINE_READY)
			require_engine(name, true);
		else
			sleep_for_change();
		was_running |= registry->engine_state == ENGINE_READY;
	}
}

LoadResult
wait_for_loads(const List *relids, const char *name)
{
	int n_tables = list_length(relids);
	uint64 *requests = palloc(n_tables * sizeof(uint64));
	LoadResult total = {0};
	bool postponed = false;
	bool served = true;
	int n_gone = 0;

	for (int i = 0; i < n_tables; i++)
		requests[i] = request_load(list_nth_oid(relids, i));
	for (int i = 0; i < n_tables && served; i++)
	{
		CachedTable table;

		if (!await_request(list_nth_oid(relids, i), requests[i], name, &table))
			n_gone++;
		else if (table.completed < requests[i])
		{
			served = table.postponed >= requests[i];
			postponed = true;
		}
		else if (table.error_code != 0)
			ereport(ERROR, errcode(table.error_code),
					errmsg("could not load \"%s\": %s", name, table.error));
		else
		{
			total.unsettled_pages += table.last.unsettled_pages;
			total.total_pages += table.last.total_pages;
			total.refused_pages += table.last.refused_pages;
			total.oversized_pages += table.last.oversized_pages;
		}
	}
	ConditionVariableCancelSleep();
	AcceptInvalidationMessages();

	/* Some partitions may well go meanwhile. */
	if (n_gone > 0 && n_gone == n_tables)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("\"%s\" was dropped or uncached while it was being loaded", name));
	if (!served)
		ereport(NOTICE, errmsg("\"%s\" will be loaded later", name),
				errdetail("No background worker is free."), errhint(WORKERS_HINT));
	else if (postponed)
		ereport(NOTICE, errmsg("\"%s\" will be loaded later", name),
				errdetail("Another transaction holds or awaits a lock on it."));
	return total;
}
