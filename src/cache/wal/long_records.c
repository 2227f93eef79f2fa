/*
 * long_records.c
 *	  Finding the pages that a very long WAL record changes, without reading all of it.
 *
 * A logical message, or an old row under REPLICA IDENTITY FULL, may take 1 GB. PostgreSQL's reader
 * would hold two copies of it, and could not be interrupted. But a record names its pages in its
 * first few hundred bytes, as access/xlogrecord.h describes, and its length tells where it ends.
 *
 * Its checksum goes unchecked. Instead, its last page must continue it by just the bytes that are
 * left, which would not be so if a crash had cut it short.
 */
#include "postgres.h"

#include "access/xlog_internal.h"

#include "cache/wal/changes.h"
#include "cache/wal/long_records.h"
#include "cache/wal/positions.h"
#include "cache/wal/segments.h"

#define MAX_BLOCKS (XLR_MAX_BLOCK_ID + 1)

/* So a long record has main data, whose header ends the list of its blocks. */
StaticAssertDecl(LONG_RECORD_BYTES >
					 MAX_BLOCKS * (MaxSizeOfXLogRecordBlockHeader + BLCKSZ + PG_UINT16_MAX),
				 "a record's blocks alone must not make it long");

typedef struct RecordStart
{
	XLogRecord header;
	char block_headers[MAX_BLOCKS * MaxSizeOfXLogRecordBlockHeader];
} RecordStart;

StaticAssertDecl(offsetof(RecordStart, block_headers) == SizeOfXLogRecord, "there is no padding");

static XLogRecPtr
skip_page_header(XLogRecPtr position)
{
	return position % XLOG_BLCKSZ == 0 ? position + wal_page_header_bytes(position) : position;
}

static uint32
rest_of_page(XLogRecPtr position)
{
	return XLOG_BLCKSZ - position % XLOG_BLCKSZ;
}

static bool
read_start(XLogRecPtr position, RecordStart *start)
{
	for (size_t done = 0; done < sizeof(RecordStart);)
	{
		size_t length = Min(sizeof(RecordStart) - done, rest_of_page(position));

		if (!segments_read(position, (char *) start + done, length))
			return false;
		done += length;
		position = skip_page_header(position + length);
	}
	return true;
}

/* If the record is not all readable, this checks the last page that is. */
static XLogRecPtr
find_end(XLogRecPtr position, uint32 length, XLogRecPtr readable_end)
{
	XLogPageHeaderData header;
	XLogRecPtr page;

	do
	{
		length -= rest_of_page(position);
		page = position + rest_of_page(position);
		position = skip_page_header(page);
	} while (length > rest_of_page(position) && page + XLOG_BLCKSZ < readable_end);

	if (!segments_read(page, &header, sizeof(header)) || header.xlp_pageaddr != page ||
		(header.xlp_info & XLP_FIRST_IS_CONTRECORD) == 0 || header.xlp_rem_len != length)
		return InvalidXLogRecPtr;
	return position + MAXALIGN(length);
}

/* Returns what follows the field. */
static const char *
take(const char *next, void *field, size_t size)
{
	memcpy(field, next, size);
	return next + size;
}

static void
record_blocks(const char *next, XLogRecPtr end)
{
	RelFileLocator file = {0};

	for (int i = 0; i < MAX_BLOCKS && (uint8) *next <= XLR_MAX_BLOCK_ID; i++)
	{
		XLogRecordBlockHeader header;
		XLogRecordBlockImageHeader image = {0};
		BlockNumber block;

		next = take(next, &header, SizeOfXLogRecordBlockHeader);
		if ((header.fork_flags & BKPBLOCK_HAS_IMAGE) != 0)
			next = take(next, &image, SizeOfXLogRecordBlockImageHeader);
		if ((image.bimg_info & BKPIMAGE_HAS_HOLE) != 0 && BKPIMAGE_COMPRESSED(image.bimg_info))
			next += SizeOfXLogRecordBlockCompressHeader;
		if ((header.fork_flags & BKPBLOCK_SAME_REL) == 0)
			next = take(next, &file, sizeof(file));
		next = take(next, &block, sizeof(block));
		if ((header.fork_flags & BKPBLOCK_FORK_MASK) == MAIN_FORKNUM)
			changes_record(storage_key(file), block, end);
	}
}

XLogRecPtr
long_record_follow(XLogRecPtr from, XLogRecPtr readable_end)
{
	XLogRecPtr position = skip_page_header(from);
	RecordStart start;

	if (!read_start(position, &start) || start.header.xl_tot_len <= LONG_RECORD_BYTES)
		return InvalidXLogRecPtr;

	XLogRecPtr end = find_end(position, start.header.xl_tot_len, readable_end);

	if (!XLogRecPtrIsInvalid(end) && end <= readable_end)
		record_blocks(start.block_headers, end);
	return end;
}
