/*
 * job.c
 *	  What a loader does for one request.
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

#include "cache/registry/partitions.h"
#include "cache/workers/courtesy.h"
#include "cache/workers/job.h"
#include "cache/workers/workers.h"

#define LOCK_POLL_MS 10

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

/* An abort releases the session's lock too. */
static void
load_step(Job *job)
{
	Relation rel = open_table(job);

	if (rel == NULL)
		return;

	LockRelId lock = rel->rd_lockInfo.lockRelId;

	LockRelationIdForSession(&lock, AccessShareLock);
	relation_close(rel, NoLock);
	courtesy_begin(job->table.id.relid);
	job->result = load_table(&job->table, job->slot);
	UnlockRelationIdForSession(&lock, AccessShareLock);
}

static void
survey_step(Job *job)
{
	job->slot->n_left_out = survey_database();
}

/* Runs the step in a transaction. If it fails, either job->postponed or job->error is set. */
static void
run_step(void (*step)(Job *job), Job *job, const char *activity)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(caller, "pg_gpu step", ALLOCSET_DEFAULT_SIZES);
	bool gave_way;

	SetCurrentStatementStartTimestamp();
	pgstat_report_activity(STATE_RUNNING, psprintf("%s %u", activity, job->table.id.relid));
	PG_TRY();
	{
		StartTransactionCommand();
		MemoryContextSwitchTo(scratch);
		step(job);
		CommitTransactionCommand();
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(caller);
		job->error = CopyErrorData();
		AbortOutOfAnyTransaction();
		FlushErrorState();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	gave_way = courtesy_end();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	pgstat_report_activity(STATE_IDLE, NULL);

	job->postponed =
		job->error != NULL && (gave_way || job->error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
							   job->error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED ||
							   job->error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE);
	if (job->postponed)
		job->error = NULL;
	if (job->error != NULL)
		ereport(LOG, errmsg("pg_gpu could not %s %u: %s", activity, job->table.id.relid,
							job->error->message));
}

void
job_run(Job *job)
{
	run_step(load_step, job, "load relation");
}

void
job_survey(LoaderSlot *slot)
{
	Job job = {.table.id.relid = MyDatabaseId, .slot = slot};

	run_step(survey_step, &job, "survey database");
}
