/*
 * segments.h
 *	  Reading records from the WAL's files, without waiting for any and without raising an error.
 */
#ifndef CACHE_WAL_SEGMENTS_H
#define CACHE_WAL_SEGMENTS_H

#include "access/xlogreader.h"

/* The reader gives up on a record that goes on for more than this past its first page. */
#define LONG_RECORD_BYTES (4 * 1024 * 1024)

typedef enum ReadStop
{
	STOP_FAILED,
	STOP_AT_END, /* the record does not end by then */
	STOP_AT_LONG_RECORD
} ReadStop;

/* The process's one reader, which goes no further than "end". That must be readable. */
extern XLogReaderState *segments_begin(XLogRecPtr end);

/* Why the reader has just returned no record. */
extern ReadStop segments_stop(void);

/* Reads bytes of one page as they are. False if its file is gone. */
extern bool segments_read(XLogRecPtr position, void *buffer, size_t length);
extern void segments_end(void);

#endif /* CACHE_WAL_SEGMENTS_H */
