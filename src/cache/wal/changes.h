/*
 * changes.h
 *	  Where in the WAL each page of each cached table last changed.
 */
#ifndef CACHE_WAL_CHANGES_H
#define CACHE_WAL_CHANGES_H

#include "access/xlogdefs.h"

#include "cache/registry/registry.h"

extern void changes_request_memory(void);
extern void changes_attach(void);

/* The end of a record, up to which all changes are recorded. Invalid while no table is followed. */
extern XLogRecPtr changes_position(void);

/* In a loader: records changes to at least so many pages from now on. Returns to how many. */
extern BlockNumber changes_follow(const CachedTable *table, TableKey storage, BlockNumber n_blocks);

/* Stops following the storage that no table of the registry has any more. */
extern void changes_forget_orphans(void);

/* Recording lies between these two, and should take no more than a moment. */
extern void changes_begin(void);
extern void changes_end(XLogRecPtr position);

/* A storage's relid is ignored. With InvalidOid for a file, changes_lose means the database. */
extern void changes_record(TableKey storage, BlockNumber block, XLogRecPtr end);
extern void changes_lose(TableKey storage, XLogRecPtr end);
extern void changes_lose_all(XLogRecPtr end);

/*
 * Clears those of a bitmap's pages that have changed after this position. Returns false, and leaves
 * them, if changes since then may have gone unrecorded.
 */
extern bool changes_clear_pages(TableKey storage, XLogRecPtr since, uint64 *pages,
								BlockNumber n_blocks);

/* How far a table's last load is behind the recorded changes. */
typedef struct Backlog
{
	bool is_lost;		 /* changes may have been missed, so each page's LSN must be compared */
	bool has_changes;	 /* this and is_lost are exact, unlike the counts */
	BlockNumber n_pages; /* of the pages that the table had then, those that have changed */
	BlockNumber n_new;	 /* pages that have been added to it */
	TimestampTz since;	 /* when the first change was recorded, or 0 */
	TimestampTz last;	 /* the same; or if there is none, the first that an earlier load took in */
} Backlog;

extern Backlog changes_backlog(TableKey storage, XLogRecPtr since);

/* Starts counting afresh, after a load of so many pages as of this position. */
extern void changes_note_load(TableKey storage, XLogRecPtr position, BlockNumber n_blocks);

#endif /* CACHE_WAL_CHANGES_H */
