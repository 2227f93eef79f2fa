/*
 * courtesy.c
 *	  Cancels the loader's work when it is keeping others waiting, or is no longer wanted.
 *
 * PostgreSQL lets a lock's waiter cancel only autovacuum, so a timer looks for waiters. A signal
 * handler can take no lock and may see a wait that has just ended, which costs a retry.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "cache/registry/registry.h"
#include "cache/workers/courtesy.h"

#define CHECK_INTERVAL_MS 100

static TimeoutId timer;
static Oid table;
static LOCKTAG watched;
static volatile sig_atomic_t gave_way;

static bool
lock_has_waiter(void)
{
	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		volatile PGPROC *proc = &ProcGlobal->allProcs[i];
		const LOCK *lock = proc->waitLock;

		if (proc != MyProc && lock != NULL && memcmp(&lock->tag, &watched, sizeof(LOCKTAG)) == 0 &&
			DoLockModesConflict(AccessShareLock, proc->waitLockMode))
			return true;
	}
	return false;
}

static void
on_timer(void)
{
	/* A loader that is terminated has no MyProc for its last moments. */
	if (proc_exit_inprogress)
		return;
	if (gave_way || (!lock_has_waiter() && registry_may_hold(table)))
		return;

	gave_way = true;
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

void
courtesy_init(void)
{
	timer = RegisterTimeout(USER_TIMEOUT, on_timer);
}

void
courtesy_begin(Oid relid)
{
	table = relid;
	SET_LOCKTAG_RELATION(watched, MyDatabaseId, relid);
	enable_timeout_every(timer,
						 TimestampTzPlusMilliseconds(GetCurrentTimestamp(), CHECK_INTERVAL_MS),
						 CHECK_INTERVAL_MS);
}

bool
courtesy_end(void)
{
	bool result;

	disable_timeout(timer, false);
	result = gave_way;
	gave_way = false;
	QueryCancelPending = false;
	return result;
}
