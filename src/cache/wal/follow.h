/*
 * follow.h
 *	  Bringing the record of changed pages up to a position in the WAL.
 */
#ifndef CACHE_WAL_FOLLOW_H
#define CACHE_WAL_FOLLOW_H

#include "cache/wal/changes.h"
#include "cache/wal/positions.h"

/* The bytes of WAL before this position that have not been read. 0 if no table is followed. */
extern uint64 follow_lag(XLogRecPtr end);

/* Records every change that ends by then, or marks it as lost. It flushes if it must. */
extern void follow_to(XLogRecPtr end);

/* The supervisor's share, which keeps others' short. Returns when to call it next. */
extern TimestampTz follow_in_background(void);

#endif /* CACHE_WAL_FOLLOW_H */
