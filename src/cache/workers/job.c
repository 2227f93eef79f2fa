/*
 * job.c
 *	  What a loader does for one request: it vacuums the table and loads it.
 *
 * The deadlock detector cannot see a backend that waits for a loader. So a loader waits for no lock
 * longer than a moment: it postpones the request, which also ends the backend's wait.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "cache/pages/blank_pages.h"
#include "cache/registry/partitions.h"
#include "cache/workers/courtesy.h"
#include "cache/workers/job.h"
#include "cache/workers/workers.h"

#define LOCK_POLL_MS 10

/*
 * VACUUM passes over a page that is pinned, as one is while a checkpoint writes it. So a user's
 * request gets further VACUUMs while few pages are left and they keep getting fewer.
 */
#define MAX_VACUUMS 4
#define STRAGGLER_PAGES 32
#define STRAGGLER_SHARE 20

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
	job->slot->progress.phase = LOAD_VACUUMING;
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
	job->result = load_table(rel, &job->table, job->slot);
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

/* A VACUUM that fails or gives way leaves fewer pages to load, and nothing worse. */
void
job_run(Job *job)
{
	for (int i = 0; i < (job->table.urgent ? MAX_VACUUMS : 1); i++)
		if (!run_step(vacuum_step, job, "vacuum relation") || job->n_unmarked == 0)
			break;
	if (job->error != NULL)
		job->vacuum_error = psprintf("could not vacuum the table: %s", job->error->message);
	else if (job->postponed && job->table.urgent)
		job->vacuum_error =
			"could not vacuum the table: another transaction holds or awaits a lock on it";

	/* Any patience with a lock has been spent. */
	job->table.postponed = job->table.requested;
	run_step(load_step, job, "load relation");
}

void
job_survey(void)
{
	Job job = {.table.id.relid = MyDatabaseId};

	run_step(survey_step, &job, "survey database");
}
