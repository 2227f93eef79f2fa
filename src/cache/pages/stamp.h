/*
 * stamp.h
 *	  What a version is published with: the WAL that it has, and the snapshots of its loads.
 */
#ifndef CACHE_PAGES_STAMP_H
#define CACHE_PAGES_STAMP_H

#include "access/xlogdefs.h"
#include "utils/snapshot.h"

typedef struct Stamp
{
	uint64 generation;	 /* from registry_next_number() */
	XLogRecPtr position; /* its pages have every change up to here */
	uint64 sequence;	 /* one more than that of the version whose pages it may have kept */
	uint64 n_words;		 /* of the whole stamp */
	uint64 snapshots[FLEXIBLE_ARRAY_MEMBER];
} Stamp;

/* The snapshot was taken after the load's last page was read. The base may be NULL. */
extern Stamp *stamp_create(const Stamp *base, XLogRecPtr position, Snapshot snapshot);

/* The sequence of the latest load of which the snapshot is known to see all that it saw; or 0. */
extern uint64 stamp_last_seen(const Stamp *stamp, Snapshot snapshot);

/* For an xid that is in use, or 0 for one that is not normal. */
extern uint64 widen_xid(TransactionId xid);

#endif /* CACHE_PAGES_STAMP_H */
