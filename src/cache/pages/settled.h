/*
 * settled.h
 *	  Copying a heap page for a load, if no open transaction has written to it.
 */
#ifndef CACHE_PAGES_SETTLED_H
#define CACHE_PAGES_SETTLED_H

#include "access/htup_details.h"
#include "storage/bufmgr.h"
#include "utils/snapshot.h"

#include "core/wire/protocol.h"

typedef struct SettledPage
{
	PGAlignedBlock contents;
	BatchPage entry;
	OffsetNumber offsets[MaxHeapTuplesPerPage]; /* of the entry.n_rows that the snapshot sees */
} SettledPage;

/* False if it is not settled. The caller has the buffer pinned, and not locked. */
extern bool copy_settled_page(Relation rel, Buffer buffer, Snapshot snapshot, SettledPage *copy);

#endif /* CACHE_PAGES_SETTLED_H */
