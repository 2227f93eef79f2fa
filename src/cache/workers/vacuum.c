/*
 * vacuum.c
 *	  The loader's VACUUM, whose purpose is to mark pages all-visible.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/memutils.h"

#include "cache/workers/courtesy.h"
#include "cache/workers/workers.h"

/* VACUUM does not mark a page while the commit of one of its rows is still in the WAL buffers. */
static void
flush_wal(void)
{
	XLogRecPtr lsn = GetXLogInsertRecPtr();
	bool first_page = XLogSegmentOffset(lsn, wal_segment_size) < XLOG_BLCKSZ;
	size_t header = first_page ? SizeOfXLogLongPHD : SizeOfXLogShortPHD;

	/* The header of a page with no record yet has not been written. */
	XLogFlush(lsn % XLOG_BLCKSZ == header ? lsn - header : lsn);
}

static DefElem *
option(char *name, int value)
{
	return makeDefElem(name, (Node *) makeInteger(value), -1);
}

/*
 * Unless it cleans the indexes, dead rows that they point to keep their pages unmarked. A wait for
 * the lock is long enough to displace autovacuum. It commits the caller's transaction, and starts
 * another.
 */
void
vacuum_table(Oid relid, bool clean_indexes, bool wait_for_lock)
{
	MemoryContext caller = MemoryContextSwitchTo(PortalContext);
	VacuumStmt *statement = makeNode(VacuumStmt);

	statement->is_vacuumcmd = true;
	statement->rels = list_make1(makeVacuumRelation(NULL, relid, NIL));
	statement->options = list_make5(option("index_cleanup", clean_indexes),
									option("truncate", false), option("process_toast", false),
									option("parallel", 0), option("skip_locked", !wait_for_lock));
	MemoryContextSwitchTo(caller);

	flush_wal();
	courtesy_begin(relid, ShareUpdateExclusiveLock);
	ExecVacuum(make_parsestate(NULL), statement, true);
}
