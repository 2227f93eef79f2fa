/*
 * segments.c
 *	  Reading records from the WAL's files, without waiting for any and without raising an error.
 *
 * Nothing holds the files back. One that has been recycled is missing, or fails the reader's checks
 * of each page's address and each record's checksum.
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

/* A record may take 1 GB. A reader whose buffer has grown past this is not kept. */
#define KEEP_BUFFER_BYTES (1024 * 1024)

static XLogReaderState *reader;
static XLogRecPtr readable_end;
static bool reached_end;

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

static int
read_page(XLogReaderState *state, XLogRecPtr page, int least, XLogRecPtr record, char *buffer)
{
	reached_end = page + least > readable_end;
	if (reached_end)
		return -1;
	if (file < 0 || file_segment != page / wal_segment_size)
		open_segment(page / wal_segment_size);

	int length = (int) Min(readable_end - page, XLOG_BLCKSZ);

	if (file < 0 ||
		pread(file, buffer, length, (off_t) XLogSegmentOffset(page, wal_segment_size)) != length)
		return -1;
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
	reached_end = false;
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

bool
segments_reached_end(void)
{
	return reached_end;
}
