/*
 * loader.c
 *	  A background worker that serves one database's requests for loads, and then exits.
 *
 * The deadlock detector cannot see a backend that waits for a loader. So a loader waits for no lock
 * longer than a moment: it postpones the request, which also ends the backend's wait.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "cache/blank_pages.h"
#include "cache/client.h"
#include "cache/courtesy.h"
#include "cache/partitions.h"
#include "cache/settings.h"
#include "cache/validity.h"
#include "cache/workers.h"
#include "compat.h"

#define LOCK_PATIENCE_MS 1000
#define LOCK_POLL_MS 10
#define RETRY_MS 500
#define REST_AFTER_FAILURE_MS 60000

/* A load that the engine breaks off is tried again, but it may be what kills the engine. */
#define MAX_ATTEMPTS 5

/*
 * VACUUM passes over a page that is pinned, as one is while a checkpoint writes it. So a user's
 * request gets further VACUUMs while few pages are left and they keep getting fewer.
 */
#define MAX_VACUUMS 4
#define STRAGGLER_PAGES 32
#define STRAGGLER_SHARE 20

/* Room for at least 20 million dead rows to a pass over the indexes. */
#define VACUUM_MEMORY_KB (128 * 1024)

typedef struct Job
{
	CachedTable table; /* as it was when the job began, but for the columns */
	TimestampTz started;
	Effort effort;
	BlockNumber n_unmarked; /* before the last VACUUM, or 0 if there was none */
	bool unregistered;
	bool postponed;
	bool unusable; /* the last version is of no more use */
	ErrorData *error;
	LoadResult result;
} Job;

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
		*job = (Job){.table = *best, .started = now};
	}
	LWLockRelease(registry->lock);
	return best != NULL;
}

/* Never joins the lock's queue, where it would stand in the way of others. */
static void
lock_table(const Job *job)
{
	bool first_try = job->table.postponed < job->table.requested;
	int patience = job->table.urgent && first_try ? LOCK_PATIENCE_MS : 0;

	for (; !ConditionalLockRelationOid(job->table.id.relid, AccessShareLock);
		 patience -= LOCK_POLL_MS)
	{
		if (patience <= 0)
			ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE), errmsg("the table is locked"));
		CHECK_FOR_INTERRUPTS();
		pg_usleep(LOCK_POLL_MS * 1000L);
	}
}

/* Returns the table, locked, with the job's columns brought up to date; or NULL if it is gone. */
static Relation
open_table(Job *job)
{
	Oid relid = job->table.id.relid;
	Registration *registration = NULL;
	Refusal refusal;
	Relation rel;

	lock_table(job);
	rel = try_relation_open(relid, NoLock);
	if (rel != NULL && !job->table.provisional)
		registration = registration_find(relid);
	if (rel != NULL && !job->table.provisional && registration == NULL)
	{
		relation_close(rel, NoLock);
		rel = NULL;
	}
	job->unregistered = rel == NULL;
	if (rel == NULL)
		return NULL;

	job->unusable = !table_is_cacheable(rel, &refusal);
	if (job->unusable)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("%s", refusal.reason));
	if (registration != NULL)
		job->table.columns = columns_resolve(rel, registration->columns);
	return rel;
}

static void
vacuum_step(Job *job)
{
	Relation rel = open_table(job);
	BlockNumber left_before = job->n_unmarked;
	VisibilitySummary summary;
	BlockNumber left;
	TimestampTz started;
	bool clean_indexes;

	job->n_unmarked = 0;
	if (rel == NULL)
		return;
	summary = visibility_summarize(rel);
	left = pages_to_vacuum(summary);
	format_blank_pages(rel, summary.n_blocks, left);
	relation_close(rel, NoLock);

	if (left == 0)
		return;
	if (left_before > 0 &&
		(left >= left_before || left > Max(STRAGGLER_PAGES, summary.n_blocks / STRAGGLER_SHARE)))
		return;
	job->n_unmarked = job->effort.n_unmarked = left;
	clean_indexes =
		job->table.urgent || pace_allows_index_vacuum(&job->table.pace, left, summary.n_blocks);
	started = GetCurrentTimestamp();
	vacuum_table(job->table.id.relid, clean_indexes, job->table.urgent);
	if (clean_indexes)
		job->effort.index_vacuum_ms =
			TimestampDifferenceMilliseconds(started, GetCurrentTimestamp());
}

static void
load_step(Job *job)
{
	Relation rel = open_table(job);

	if (rel == NULL)
		return;
	courtesy_begin(job->table.id.relid, AccessShareLock);
	job->result = load_table(rel, &job->table);
	relation_close(rel, NoLock);
}

static void
survey_step(Job *job)
{
	survey_database();
}

/* Runs the step in a transaction. If it fails, either job->postponed or job->error is set. */
static bool
run_step(void (*step)(Job *job), Job *job, const char *activity)
{
	bool gave_way;

	job->error = NULL;
	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(STATE_RUNNING, psprintf("%s %u", activity, job->table.id.relid));
	PG_TRY();
	{
		StartTransactionCommand();
		step(job);
		CommitTransactionCommand();
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(PortalContext);
		job->error = CopyErrorData();
		AbortOutOfAnyTransaction();
		FlushErrorState();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	gave_way = courtesy_end();
	MemoryContextSwitchTo(PortalContext);

	job->postponed =
		job->error != NULL && (gave_way || job->error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
							   job->error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED ||
							   job->error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE);
	if (job->postponed)
		job->error = NULL;
	if (job->error != NULL)
		ereport(LOG, errmsg("pg_gpu could not %s %u: %s", activity, job->table.id.relid,
							job->error->message));
	return job->error == NULL && !job->postponed;
}

/* Work that a user asked for is not held against the table. */
static Effort
measure_effort(const Job *job, const CachedTable *table)
{
	BlockNumber before =
		table->loaded && table->last.shape == job->result.shape ? table->last.pages : 0;
	Effort effort = job->effort;

	effort.work_ms = TimestampDifferenceMilliseconds(job->started, GetCurrentTimestamp());
	effort.n_gained = job->result.pages - Min(before, job->result.pages);
	return job->table.urgent ? (Effort){0} : effort;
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

	pace_rest(&table->pace, measure_effort(job, table));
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

	/* Plans were costed by the pages cached, so a large gain is worth planning again. */
	if (table->loaded != was_loaded || table->last.shape != before.shape ||
		table->last.root != before.root ||
		memcmp(&table->last.dictionaries, &before.dictionaries, sizeof(Dictionaries)) != 0 ||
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

/* A VACUUM that fails or gives way leaves fewer pages to load, and nothing worse. */
static void
run_job(Job *job)
{
	for (int i = 0; i < (job->table.urgent ? MAX_VACUUMS : 1); i++)
		if (!run_step(vacuum_step, job, "vacuum relation") || job->n_unmarked == 0)
			break;

	/* Any patience with a lock has been spent. */
	job->table.postponed = job->table.requested;
	run_step(load_step, job, "load relation");
	finish_job(job);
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
gpu_loader_main(Datum argument)
{
	Job job = {0};

	slot = &registry->loaders[DatumGetInt32(argument)];
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	before_shmem_exit(leave_slot, argument);
	slot->pid = MyProcPid;
	BackgroundWorkerInitializeConnectionByOid(slot->database, InvalidOid,
											  BGWORKER_BYPASS_ALLOWCONN);

	SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("search_path", "", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption(
		"lock_timeout",
		psprintf("%d", Min(DeadlockTimeout, INT_MAX - LOCK_PATIENCE_MS) + LOCK_PATIENCE_MS),
		PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("stats_fetch_consistency", "none", PGC_SUSET, PGC_S_OVERRIDE);
	SetConfigOption("maintenance_work_mem",
					psprintf("%d", Min(maintenance_work_mem, VACUUM_MEMORY_KB)), PGC_SUSET,
					PGC_S_OVERRIDE);
	courtesy_init();

	/* VACUUM keeps there what must outlive its transactions, and so does each job. */
	PortalContext = AllocSetContextCreate(TopMemoryContext, "pg_gpu job", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(PortalContext);

	if (slot->survey)
	{
		job.table.id.relid = MyDatabaseId;
		run_step(survey_step, &job, "survey database");
	}
	while (registry->engine_state == ENGINE_READY && take_job(&job))
	{
		run_job(&job);
		MemoryContextReset(PortalContext);
	}
	slot->finished = true;
}
