/*
 * courtesy.c
 *	  Cancels the loader's work when another process waits for its lock.
 *
 * PostgreSQL does this for autovacuum alone, and VACUUM offers no hook, so a timer looks instead.
 * A signal handler can take no lock and may see a wait that has just ended, which costs a retry.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "cache/courtesy.h"

#define CHECK_INTERVAL_MS 100

static TimeoutId timer;
static LOCKTAG watched;
static LOCKMODE held_mode;
static volatile sig_atomic_t gave_way;

static void
look_for_waiters(void)
{
	for (uint32 i = 0; i < ProcGlobal->allProcCount && !gave_way; i++)
	{
		volatile PGPROC *proc = &ProcGlobal->allProcs[i];
		const LOCK *lock = proc->waitLock;

		if (proc != MyProc && lock != NULL && memcmp(&lock->tag, &watched, sizeof(LOCKTAG)) == 0 &&
			DoLockModesConflict(held_mode, proc->waitLockMode))
		{
			gave_way = true;
			QueryCancelPending = true;
			InterruptPending = true;
			SetLatch(MyLatch);
		}
	}
}

void
courtesy_init(void)
{
	timer = RegisterTimeout(USER_TIMEOUT, look_for_waiters);
}

void
courtesy_begin(Oid relid, LOCKMODE held)
{
	SET_LOCKTAG_RELATION(watched, MyDatabaseId, relid);
	held_mode = held;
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
