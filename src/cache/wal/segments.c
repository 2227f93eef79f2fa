/*
 * segments.c
 *	  Reading records from the WAL's files, without waiting for any and without raising an error.
 *
 * Nothing holds the files back. One that has been recycled is missing, or fails the reader's checks
 * of each page's address and each record's checksum. Bytes that are read without the reader have no
 * such checks, so PostgreSQL is asked afterwards whether it has recycled their file.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "access/timeline.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
#include "storage/fd.h"
#include "utils/memutils.h"

#include "cache/wal/segments.h"

/* A reader whose buffer has grown past this is not kept. */
#define KEEP_BUFFER_BYTES (1024 * 1024)

static XLogReaderState *reader;
static XLogRecPtr readable_end;
static ReadStop stop;

static TimeLineID timeline;
static List *history; /* of that timeline */

static int file = -1;
static XLogSegNo file_segment;

static void
close_segment(void)
{
	if (file >= 0)
		close(file);
	file = -1;
}

/* Where a timeline begins, its file also has the old one's records. */
static void
open_segment(XLogSegNo segment)
{
	XLogRecPtr last_byte = (segment + 1) * wal_segment_size - 1;
	char path[MAXPGPATH];

	close_segment();
	XLogFilePath(path, tliOfPointInHistory(last_byte, history), segment, wal_segment_size);
	file = BasicOpenFile(path, O_RDONLY | PG_BINARY);
	file_segment = segment;
}

static bool
read_bytes(XLogRecPtr position, void *buffer, size_t length)
{
	off_t offset = (off_t) XLogSegmentOffset(position, wal_segment_size);

	if (file < 0 || file_segment != position / wal_segment_size)
		open_segment(position / wal_segment_size);
	return file >= 0 && pread(file, buffer, length, offset) == (ssize_t) length;
}

bool
segments_read(XLogRecPtr position, void *buffer, size_t length)
{
	return read_bytes(position, buffer, length) && XLogGetLastRemovedSegno() < file_segment;
}

static int
give_up(ReadStop reason)
{
	stop = reason;
	return -1;
}

/* The reader asks for a record's second page before it makes room for the whole. */
static int
read_page(XLogReaderState *state, XLogRecPtr page, int least, XLogRecPtr record, char *buffer)
{
	const XLogPageHeaderData *header = (const XLogPageHeaderData *) buffer;

	if (page + least > readable_end)
		return give_up(STOP_AT_END);

	int length = (int) Min(readable_end - page, XLOG_BLCKSZ);

	if (!read_bytes(page, buffer, length))
		return give_up(STOP_FAILED);
	if (page > record && header->xlp_rem_len > LONG_RECORD_BYTES)
		return give_up(STOP_AT_LONG_RECORD);
	return length;
}

static TimeLineID
current_timeline(void)
{
	TimeLineID replayed;

	if (!RecoveryInProgress())
		return GetWALInsertionTimeLine();
	GetXLogReplayRecPtr(&replayed);
	return replayed;
}

XLogReaderState *
segments_begin(XLogRecPtr end)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	TimeLineID current = current_timeline();

	if (current != timeline)
	{
		history = readTimeLineHistory(current);
		timeline = current;
	}
	if (reader == NULL)
		reader =
			XLogReaderAllocate(wal_segment_size, NULL, XL_ROUTINE(.page_read = read_page), NULL);
	MemoryContextSwitchTo(caller);
	if (reader == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	close_segment();
	readable_end = end;
	stop = STOP_FAILED;
	return reader;
}

void
segments_end(void)
{
	close_segment();
	if (reader->readRecordBufSize <= KEEP_BUFFER_BYTES)
		return;

	/* XLogReaderFree would leave the decoded copy of a long record behind. */
	XLogReleasePreviousRecord(reader);
	XLogReaderFree(reader);
	reader = NULL;
}

ReadStop
segments_stop(void)
{
	return stop;
}
