/*
 * follow.c
 *	  Bringing the record of changed pages up to a position in the WAL.
 *
 * Any record that names a block of a table's main fork changes that page, but for a few kinds that
 * are known to leave every snapshot's rows as they are. Truncation needs nothing: the rows were
 * deleted before, and a reader asks for the table's size.
 */
#include "postgres.h"

#include "access/heapam_xlog.h"
#include "catalog/pg_control.h"
#include "catalog/storage_xlog.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "cache/wal/follow.h"
#include "cache/wal/long_records.h"
#include "cache/wal/segments.h"

/* Read under one lock, in about a fifth of a millisecond. */
#define SLICE_BYTES (256 * 1024)

/* The supervisor reads no more than this before it sees to its other work. */
#define TURN_BYTES (16 * 1024 * 1024)

/* It looks again after the first while WAL is being written, and ever later while none is. */
#define BUSY_POLL_MS 10
#define IDLE_POLL_MS 160

/* From PostgreSQL 17 on all three are pruning. Before, they are pruning, vacuuming and freezing. */
#define HEAP2_FIRST_CLEANUP 0x10
#define HEAP2_LAST_CLEANUP 0x30

static bool
leaves_rows_alone(XLogReaderState *record)
{
	uint8 info = XLogRecGetInfo(record) & ~XLR_INFO_MASK;
	uint8 heap_kind = info & XLOG_HEAP_OPMASK;

	switch (XLogRecGetRmid(record))
	{
		case RM_XLOG_ID:
			return info == XLOG_FPI_FOR_HINT;
		case RM_HEAP_ID:
			return heap_kind == XLOG_HEAP_LOCK;
		case RM_HEAP2_ID:
			return heap_kind == XLOG_HEAP2_VISIBLE || heap_kind == XLOG_HEAP2_LOCK_UPDATED ||
				   (heap_kind >= HEAP2_FIRST_CLEANUP && heap_kind <= HEAP2_LAST_CLEANUP);
		default:
			return false;
	}
}

/* A file that is made afresh, alone or with its database, may have no record for each page. */
static void
note_new_files(XLogReaderState *record)
{
	const char *data = XLogRecGetData(record);

	/* Each of those records begins with the database's OID. */
	if (XLogRecGetRmid(record) == RM_DBASE_ID)
		changes_lose((TableKey){.database = *(const Oid *) data}, record->EndRecPtr);
	if (XLogRecGetRmid(record) == RM_SMGR_ID &&
		(XLogRecGetInfo(record) & ~XLR_INFO_MASK) == XLOG_SMGR_CREATE &&
		((const xl_smgr_create *) data)->forkNum == MAIN_FORKNUM)
		changes_lose(storage_key(created_file((const xl_smgr_create *) data)), record->EndRecPtr);
}

static void
note_record(XLogReaderState *record)
{
	note_new_files(record);
	for (int id = 0; id <= XLogRecMaxBlockId(record) && !leaves_rows_alone(record); id++)
	{
		RelFileLocator file;
		ForkNumber fork;
		BlockNumber block;

		if (XLogRecGetBlockTagExtended(record, id, &file, &fork, &block, NULL) &&
			fork == MAIN_FORKNUM)
			changes_record(storage_key(file), block, record->EndRecPtr);
	}
}

/* Another process may have read the record before its file went. Returns where to go on. */
static XLogRecPtr
skip_lost_wal(XLogRecPtr from, const char *message)
{
	XLogRecPtr next = wal_last_record_end();

	if (changes_position() > from)
		return from;
	ereport(LOG,
			errmsg("pg_gpu could not read the WAL at %X/%X: %s", LSN_FORMAT_ARGS(from),
				   message != NULL ? message : "its file is gone"),
			errdetail("Cached tables will be compared with their pages."));
	changes_lose_all(next);
	return next;
}

/* Moves past a record that the reader did not return. False if it does not end by "end". */
static bool
pass_unread_record(XLogRecPtr *position, XLogRecPtr end, const char *message)
{
	ReadStop stop = segments_stop();
	XLogRecPtr after =
		stop == STOP_AT_LONG_RECORD ? long_record_follow(*position, end) : InvalidXLogRecPtr;

	if (stop == STOP_AT_END || after > end)
		return false;
	*position = XLogRecPtrIsInvalid(after) ? skip_lost_wal(*position, message) : after;
	return true;
}

/* False once no whole record is left before the end. */
static bool
read_slice(XLogRecPtr end)
{
	XLogReaderState *reader = segments_begin(end);
	char *message = NULL;

	changes_begin();

	XLogRecPtr start = changes_position();
	XLogRecPtr position = start;
	bool can_read = !XLogRecPtrIsInvalid(start);
	bool has_more = true;

	if (can_read)
		XLogBeginRead(reader, start);
	while (can_read && position < Min(end, start + SLICE_BYTES))
	{
		can_read = XLogReadRecord(reader, &message) != NULL;
		if (can_read)
		{
			note_record(reader);
			position = reader->EndRecPtr;
		}
		else
			has_more = pass_unread_record(&position, end, message);
	}
	changes_end(position);
	segments_end();
	return has_more;
}

uint64
follow_lag(XLogRecPtr end)
{
	XLogRecPtr position = changes_position();

	return XLogRecPtrIsInvalid(position) || position >= end ? 0 : end - position;
}

void
follow_to(XLogRecPtr end)
{
	if (follow_lag(end) > 0)
		wal_make_readable(end);

	/* The reader outlives the query, and allocates as it reads. */
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	while (follow_lag(end) > 0 && read_slice(end))
		CHECK_FOR_INTERRUPTS();
	MemoryContextSwitchTo(caller);
}

TimestampTz
follow_in_background(void)
{
	static int poll_ms = BUSY_POLL_MS;
	static XLogRecPtr last_end;

	changes_forget_orphans();

	XLogRecPtr start = changes_position();

	if (XLogRecPtrIsInvalid(start))
		return DT_NOEND;

	/* A record may be longer than a turn, so the end is never cut short. */
	XLogRecPtr end = wal_readable_end();
	bool has_more = follow_lag(end) > 0;

	while (has_more && changes_position() < start + TURN_BYTES)
		has_more = read_slice(end) && follow_lag(end) > 0;

	poll_ms = end != last_end ? BUSY_POLL_MS : Min(2 * poll_ms, IDLE_POLL_MS);
	last_end = end;
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), has_more ? 0 : poll_ms);
}
