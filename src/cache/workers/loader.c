/*
 * loader.c
 *	  A background worker that serves one database's requests for loads, and then exits.
 *
 * Starting one takes longer than a small refresh. So one for each database lingers while a table
 * that queries read is being written, and finds its own work.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "cache/pages/pace.h"
#include "cache/registry/client.h"
#include "cache/workers/courtesy.h"
#include "cache/workers/job.h"
#include "cache/workers/workers.h"
#include "common/compat.h"

#define RETRY_MS 500
#define REST_AFTER_FAILURE_MS 60000

/* A load that the engine breaks off is tried again, but it may be what kills the engine. */
#define MAX_ATTEMPTS 5

static LoaderSlot *slot;

/* Requests that users made come first, and then the oldest. */
static bool
take_job(Job *job)
{
	TimestampTz now = GetCurrentTimestamp();
	CachedTable *best = NULL;
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
	{
		if (table->id.database == MyDatabaseId && table->not_before <= now &&
			registry_load_is_wanted(table) &&
			(best == NULL || table->urgent > best->urgent ||
			 (table->urgent == best->urgent && table->requested < best->requested)))
			best = table;
	}
	if (best != NULL)
	{
		best->loading = true;
		slot->relid = best->id.relid;
		slot->first_load = !best->loaded;
		slot->progress = (LoadProgress){.started = now};
		*job = (Job){.table = *best, .started = now, .slot = slot};
	}
	LWLockRelease(registry->lock);
	return best != NULL;
}

/* Coarse, so that it changes each time that the pages left out grow or shrink by a fifth. */
static int
shortfall(const LoadResult *load)
{
	return (int) (4 * log2(load->refused_pages + 1.0));
}

static void
record_outcome(const Job *job, CachedTable *table)
{
	TimestampTz now = GetCurrentTimestamp();
	LoadResult before = table->last;
	bool was_loaded = table->loaded;

	table->loading = false;
	if (job->postponed || (job->unregistered && !table->provisional))
	{
		table->postponed = job->table.requested;
		if (table->requested == job->table.requested)
			table->not_before = TimestampTzPlusMilliseconds(now, RETRY_MS);
		return;
	}
	if (job->error != NULL && job->error->sqlerrcode == ERRCODE_SYSTEM_ERROR &&
		++table->attempts < MAX_ATTEMPTS)
	{
		table->not_before = TimestampTzPlusMilliseconds(now, RETRY_MS);
		return;
	}

	/* Work that a user asked for is not held against the table. */
	pace_rest(table, &job->result, job->table.urgent ? 0 : now - job->started);
	table->attempts = 0;
	table->completed = job->table.requested;
	table->urgent &= table->completed < table->requested;
	if (job->error != NULL || job->unregistered)
	{
		table->error_code = job->unregistered ? ERRCODE_UNDEFINED_TABLE : job->error->sqlerrcode;
		strlcpy(table->error, job->unregistered ? "the table was dropped" : job->error->message,
				sizeof(table->error));
		table->loaded &= !job->unusable;
		if (!job->unusable)
			table->pace.rest_until = TimestampTzPlusMilliseconds(now, REST_AFTER_FAILURE_MS);
	}
	else
	{
		table->error_code = 0;
		table->loaded = true;
		table->last = job->result;
		if (table->registration == job->table.registration)
			table->columns = job->table.columns;
	}

	/* Plans were costed by the pages cached and left out, so a large change is worth planning
	 * again. */
	if (table->loaded != was_loaded || table->last.shape != before.shape ||
		table->last.root != before.root ||
		memcmp(&table->last.dictionaries, &before.dictionaries, sizeof(Dictionaries)) != 0 ||
		memcmp(&table->last.outliers, &before.outliers, sizeof(Outliers)) != 0 ||
		shortfall(&table->last) != shortfall(&before) ||
		table->last.pages / 2 >= Max(before.pages, 1) ||
		(before.pages == 0 && table->last.pages > 0))
		invalidate_plans(table->id.database, table->id.relid);
}

/* From here on another loader may take the table. */
static void
release_table(void)
{
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(slot->relid);
	if (table != NULL)
		table->loading = false;
	slot->relid = InvalidOid;
	slot->n_readers = 0;
	LWLockRelease(registry->lock);
}

static void
finish_job(const Job *job)
{
	Oid relid = job->table.id.relid;
	CachedTable *table;

	if (job->unusable)
		engine_evict(MyDatabaseId, relid);

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	table = registry_find(relid);
	if (table != NULL && job->unregistered && !table->provisional &&
		table->registration == job->table.registration)
	{
		registry_remove(table);
		table = NULL;
	}
	if (table != NULL && table->born == job->table.born)
		record_outcome(job, table);
	LWLockRelease(registry->lock);

	/* It may have been evicted before this job opened it, and so have been published after. */
	if (table == NULL)
		engine_evict(MyDatabaseId, relid);
	release_table();
	ConditionVariableBroadcast(&registry->changed);
}

static void
leave_slot(int code, Datum argument)
{
	if (slot->pid != MyProcPid)
		return;
	release_table();
	slot->pid = 0;
}

void
loader_handle_signals(void)
{
	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
}

void
loader_connect(Oid database)
{
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
	override_session_settings();
	SetConfigOption(
		"lock_timeout",
		psprintf("%d", Min(DeadlockTimeout, INT_MAX - LOCK_PATIENCE_MS) + LOCK_PATIENCE_MS),
		PGC_SUSET, PGC_S_OVERRIDE);
}

/* It makes way if no other can start, as some database or survey may be waiting for one. */
static bool
may_linger(void)
{
	bool is_alone = true;
	bool has_room = false;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	for (const LoaderSlot *other = registry->loaders; other < registry->loaders + MAX_LOADERS;
		 other++)
	{
		is_alone &= other == slot || other->database != MyDatabaseId || !other->lingers;
		has_room |= !OidIsValid(other->database);
	}
	slot->lingers = is_alone && has_room && !registry->awaits_worker;
	slot->idle_at = GetCurrentTimestamp();
	LWLockRelease(registry->lock);
	return slot->lingers;
}

static void
doze(void)
{
	pgstat_report_stat(false);
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, PACE_POLL_MS,
			  PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);

	/* There is nothing to cancel. */
	QueryCancelPending = false;
	CHECK_FOR_INTERRUPTS();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}

static void
serve_requests(void)
{
	Job job;

	while (registry->engine_state == ENGINE_READY && take_job(&job))
	{
		job_run(&job);
		finish_job(&job);
		MemoryContextReset(CurrentMemoryContext);
	}
}

void
gpu_loader_main(Datum argument)
{
	slot = &registry->loaders[DatumGetInt32(argument)];
	loader_handle_signals();
	before_shmem_exit(leave_slot, argument);
	slot->pid = MyProcPid;
	loader_connect(slot->database);
	courtesy_init();

	MemoryContextSwitchTo(
		AllocSetContextCreate(TopMemoryContext, "pg_gpu job", ALLOCSET_DEFAULT_SIZES));

	if (slot->survey)
		job_survey(slot);
	serve_requests();
	while (registry->engine_state == ENGINE_READY && may_linger() && pace_request_refreshes())
	{
		serve_requests();
		doze();
	}
	slot->finished = true;
}
