/*
 * positions.h
 *	  How far the WAL must be read for a snapshot, and how far it can be.
 */
#ifndef CACHE_WAL_POSITIONS_H
#define CACHE_WAL_POSITIONS_H

#include "access/xlogdefs.h"

extern void positions_request_memory(void);
extern void positions_attach(void);
extern void positions_watch_commits(void);

/* Of the WAL's page in which the position lies. */
extern size_t wal_page_header_bytes(XLogRecPtr position);

/* The end of what has been flushed or replayed. It may lie inside a record. */
extern XLogRecPtr wal_readable_end(void);

/* The end of the last record that has been inserted or replayed. */
extern XLogRecPtr wal_last_record_end(void);

/* Every change that a snapshot taken before this call can see ends at or before the result. */
extern XLogRecPtr wal_visible_end(void);

/* Flushes, if the position is not readable yet. */
extern void wal_make_readable(XLogRecPtr end);

#endif /* CACHE_WAL_POSITIONS_H */
