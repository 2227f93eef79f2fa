/*
 * segments.h
 *	  Reading records from the WAL's files, without waiting for any and without raising an error.
 */
#ifndef CACHE_WAL_SEGMENTS_H
#define CACHE_WAL_SEGMENTS_H

#include "access/xlogreader.h"

/* The process's one reader, which goes no further than "end". That must be readable. */
extern XLogReaderState *segments_begin(XLogRecPtr end);

/* After a record could not be read: was that only because it does not end by then? */
extern bool segments_reached_end(void);
extern void segments_end(void);

#endif /* CACHE_WAL_SEGMENTS_H */
