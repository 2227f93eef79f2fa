/*
 * stamp.c
 *	  The snapshots of a version's loads, and whether another snapshot sees all that they saw.
 *
 * The latest alone would be exact. But a query may have begun before it, and beside a long writer
 * its xmin would then rule out most pages that were ever refreshed. So earlier ones are kept too,
 * ever fewer as they age.
 */
#include "postgres.h"

#include "access/transam.h"

#include "cache/pages/stamp.h"
#include "cache/registry/registry.h"

/* No snapshot is kept for more than twice this many loads. */
#define LONGEST_STEP 4096

/* They follow one another, newest first. */
typedef struct LoadSnapshot
{
	uint64 sequence;
	uint64 xmax;
	uint64 n_running;
	uint64 running[FLEXIBLE_ARRAY_MEMBER]; /* 32-bit xids, in ascending order */
} LoadSnapshot;

uint64
widen_xid(TransactionId xid)
{
	if (!TransactionIdIsNormal(xid))
		return 0;

	uint64 next = U64FromFullTransactionId(ReadNextFullTransactionId());

	return next + (int32) (xid - (TransactionId) next);
}

/* A subtransaction runs for as long as its parent, which is always listed. */
static const TransactionId *
running_xids(Snapshot snapshot, uint32 *count)
{
	*count = snapshot->takenDuringRecovery ? (uint32) snapshot->subxcnt : snapshot->xcnt;
	return snapshot->takenDuringRecovery ? snapshot->subxip : snapshot->xip;
}

static int
compare_words(const void *a, const void *b)
{
	return (*(const uint64 *) a > *(const uint64 *) b) -
		   (*(const uint64 *) a < *(const uint64 *) b);
}

static const LoadSnapshot *
next_snapshot(const Stamp *stamp, const LoadSnapshot *last)
{
	const uint64 *next = last != NULL ? last->running + last->n_running : stamp->snapshots;

	return next < (const uint64 *) stamp + stamp->n_words ? (const LoadSnapshot *) next : NULL;
}

/* A load whose sequence is an odd multiple of 2^k stays for 2^(k+1) loads. */
static bool
is_still_kept(uint64 sequence, uint64 newest)
{
	return newest - sequence < 2 * Min(sequence & -sequence, LONGEST_STEP);
}

Stamp *
stamp_create(const Stamp *base, XLogRecPtr position, Snapshot snapshot)
{
	uint32 n_running;
	const TransactionId *running = running_xids(snapshot, &n_running);
	size_t n_words = (sizeof(Stamp) + sizeof(LoadSnapshot)) / sizeof(uint64) + n_running;
	Stamp *stamp = palloc((n_words + (base != NULL ? base->n_words : 0)) * sizeof(uint64));
	LoadSnapshot *own = (LoadSnapshot *) stamp->snapshots;

	stamp->generation = registry_next_number();
	stamp->position = position;
	stamp->sequence = own->sequence = base != NULL ? base->sequence + 1 : 1;
	own->xmax = widen_xid(snapshot->xmax);
	own->n_running = n_running;
	for (uint32 i = 0; i < n_running; i++)
		own->running[i] = running[i];
	qsort(own->running, n_running, sizeof(uint64), compare_words);

	for (const LoadSnapshot *old = NULL; base != NULL && (old = next_snapshot(base, old)) != NULL;)
	{
		size_t bytes = sizeof(LoadSnapshot) + old->n_running * sizeof(uint64);

		if (!is_still_kept(old->sequence, stamp->sequence))
			continue;
		memcpy((uint64 *) stamp + n_words, old, bytes);
		n_words += bytes / sizeof(uint64);
	}
	stamp->n_words = n_words;
	return stamp;
}

/* Had every transaction that had ended for the load also ended for the snapshot? */
static bool
sees_all(Snapshot snapshot, uint64 xmax, const LoadSnapshot *load)
{
	uint32 n_running;
	const TransactionId *running = running_xids(snapshot, &n_running);

	if (xmax < load->xmax)
		return false;
	for (uint32 i = 0; i < n_running; i++)
	{
		uint64 xid = running[i];

		if (xmax - (TransactionId) (snapshot->xmax - running[i]) < load->xmax &&
			bsearch(&xid, load->running, load->n_running, sizeof(uint64), compare_words) == NULL)
			return false;
	}
	return true;
}

uint64
stamp_last_seen(const Stamp *stamp, Snapshot snapshot)
{
	uint64 xmax = widen_xid(snapshot->xmax);

	for (const LoadSnapshot *load = NULL; (load = next_snapshot(stamp, load)) != NULL;)
		if (sees_all(snapshot, xmax, load))
			return load->sequence;
	return 0;
}
