/*
 * positions.c
 *	  How far the WAL must be read for a snapshot, and how far it can be.
 *
 * A commit is flushed before it becomes visible, with two exceptions: a transaction sees its own
 * changes, and an asynchronous commit is not waited for. Such a commit counts itself in before it
 * becomes visible, and raises a shared maximum to its end before it counts itself out. So a reader
 * who looks at the count first, and then at the maximum, misses neither.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
#include "storage/shmem.h"

#include "cache/wal/atomic_max.h"
#include "cache/wal/positions.h"

typedef struct AsyncCommits
{
	pg_atomic_uint32 n_under_way;
	pg_atomic_uint64 last_end;
} AsyncCommits;

static AsyncCommits *commits;
static bool is_counted;

void
positions_request_memory(void)
{
	RequestAddinShmemSpace(sizeof(AsyncCommits));
}

void
positions_attach(void)
{
	bool found;

	commits = ShmemInitStruct("pg_gpu commits", sizeof(AsyncCommits), &found);
	if (found)
		return;
	pg_atomic_init_u32(&commits->n_under_way, 0);
	pg_atomic_init_u64(&commits->last_end, InvalidXLogRecPtr);
}

static void
on_transaction(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_PRE_COMMIT && synchronous_commit == SYNCHRONOUS_COMMIT_OFF &&
		TransactionIdIsValid(GetTopTransactionIdIfAny()) && !is_counted)
	{
		pg_atomic_fetch_add_u32(&commits->n_under_way, 1);
		is_counted = true;
	}
	else if ((event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT) && is_counted)
	{
		atomic_raise(&commits->last_end, XactLastCommitEnd);
		pg_atomic_fetch_sub_u32(&commits->n_under_way, 1);
		is_counted = false;
	}
}

void
positions_watch_commits(void)
{
	RegisterXactCallback(on_transaction, NULL);
}

size_t
wal_page_header_bytes(XLogRecPtr position)
{
	bool is_first_page = XLogSegmentOffset(position, wal_segment_size) < XLOG_BLCKSZ;

	return is_first_page ? SizeOfXLogLongPHD : SizeOfXLogShortPHD;
}

XLogRecPtr
wal_readable_end(void)
{
	return RecoveryInProgress() ? GetXLogReplayRecPtr(NULL) : GetFlushRecPtr(NULL);
}

XLogRecPtr
wal_last_record_end(void)
{
	if (RecoveryInProgress())
		return GetXLogReplayRecPtr(NULL);

	XLogRecPtr next = GetXLogInsertRecPtr();
	size_t header = wal_page_header_bytes(next);

	/* The header of a page with no record yet has not been written. */
	return next % XLOG_BLCKSZ == header ? next - header : next;
}

XLogRecPtr
wal_visible_end(void)
{
	bool has_written = TransactionIdIsValid(GetTopTransactionIdIfAny());

	/* A parallel worker does not know where its leader's changes end. */
	if (RecoveryInProgress() || pg_atomic_read_u32(&commits->n_under_way) > 0 ||
		(has_written && IsParallelWorker()))
		return wal_last_record_end();
	pg_read_barrier();

	XLogRecPtr committed = pg_atomic_read_u64(&commits->last_end);
	XLogRecPtr flushed = GetFlushRecPtr(NULL);

	return Max(Max(flushed, committed), has_written ? XactLastRecEnd : InvalidXLogRecPtr);
}

void
wal_make_readable(XLogRecPtr end)
{
	if (!RecoveryInProgress())
		XLogFlush(end);
}
