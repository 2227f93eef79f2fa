/*
 * rechecks.c
 *	  The results of checking a segment page by page, shared between queries.
 *
 * Between a VACUUM and the next load, every query would otherwise read every page header of the
 * segments that the VACUUM touched. A slot may be overwritten at any time, at the cost of a
 * recheck.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "cache/pages/rechecks.h"

#define TRANCHE "pg_gpu rechecks"

/* 2 MB, for 128 GB of heap. */
#define N_SLOTS 512

static Recheck *slots;
static LWLock *lock;

void
rechecks_request_memory(void)
{
	RequestAddinShmemSpace(N_SLOTS * sizeof(Recheck));
	RequestNamedLWLockTranche(TRANCHE, 1);
}

void
rechecks_attach(void)
{
	bool found;

	slots = ShmemInitStruct(TRANCHE, N_SLOTS * sizeof(Recheck), &found);
	lock = &GetNamedLWLockTranche(TRANCHE)->lock;
	if (!found)
		memset(slots, 0, N_SLOTS * sizeof(Recheck));
}

static Recheck *
slot_for(uint64 generation, uint32 segment)
{
	return &slots[(murmurhash32((uint32) generation) + segment) % N_SLOTS];
}

bool
rechecks_get(uint64 generation, uint32 segment, Recheck *recheck)
{
	const Recheck *slot = slot_for(generation, segment);
	bool found;

	LWLockAcquire(lock, LW_SHARED);
	found = slot->stamp.generation == generation && slot->segment == segment;
	if (found)
		*recheck = *slot;
	LWLockRelease(lock);
	return found;
}

void
rechecks_put(const Recheck *recheck)
{
	LWLockAcquire(lock, LW_EXCLUSIVE);
	*slot_for(recheck->stamp.generation, recheck->segment) = *recheck;
	LWLockRelease(lock);
}
