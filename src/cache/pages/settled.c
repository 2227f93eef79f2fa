/*
 * settled.c
 *	  Copying a heap page for a load, if no open transaction has written to it.
 *
 * A commit writes nothing about the pages that it makes visible. So a page is cached only once the
 * fate of all its writers is known: it then has the same rows for every snapshot that sees as much.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/pages/settled.h"
#include "cache/pages/stamp.h"

static bool
has_ended(TransactionId xid, Snapshot snapshot, TransactionId *newest)
{
	if (!TransactionIdIsNormal(xid) || xid == *newest)
		return true;
	if (!TransactionIdIsValid(*newest) || TransactionIdFollows(xid, *newest))
		*newest = xid;
	return !XidInMVCCSnapshot(xid, snapshot);
}

/* A speculative insertion that was taken back has no xmin. */
static bool
writers_have_ended(HeapTupleHeader tuple, Snapshot snapshot, TransactionId *newest)
{
	if (HeapTupleHeaderXminInvalid(tuple) || !TransactionIdIsValid(HeapTupleHeaderGetXmin(tuple)))
		return true;
	return has_ended(HeapTupleHeaderGetXmin(tuple), snapshot, newest) &&
		   ((tuple->t_infomask & HEAP_XMAX_INVALID) != 0 ||
			HEAP_XMAX_IS_LOCKED_ONLY(tuple->t_infomask) ||
			has_ended(HeapTupleHeaderGetUpdateXid(tuple), snapshot, newest));
}

static bool
list_rows(Relation rel, Buffer buffer, Snapshot snapshot, SettledPage *copy, TransactionId *newest)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);

	/* As in PostgreSQL's own scans, the flag is not believed in recovery. */
	bool all_visible = PageIsAllVisible(page) && !snapshot->takenDuringRecovery;

	if (last > MaxHeapTuplesPerPage)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("page %u has too many line pointers", copy->entry.block));
	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (!ItemIdIsNormal(item))
			continue;
		if (!all_visible)
		{
			HeapTupleData tuple = {.t_len = ItemIdGetLength(item),
								   .t_tableOid = RelationGetRelid(rel),
								   .t_data = (HeapTupleHeader) PageGetItem(page, item)};

			ItemPointerSet(&tuple.t_self, copy->entry.block, offset);
			if (!writers_have_ended(tuple.t_data, snapshot, newest))
				return false;
			if (!HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer))
				continue;
		}
		copy->offsets[copy->entry.n_rows++] = offset;
	}
	return true;
}

bool
copy_settled_page(Relation rel, Buffer buffer, Snapshot snapshot, SettledPage *copy)
{
	TransactionId newest = InvalidTransactionId;

	copy->entry = (BatchPage){.block = BufferGetBlockNumber(buffer)};
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool is_settled = list_rows(rel, buffer, snapshot, copy, &newest);

	if (is_settled)
		memcpy(copy->contents.data, BufferGetPage(buffer), BLCKSZ);
	copy->entry.lsn = BufferGetLSNAtomic(buffer);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	copy->entry.newest_xid = widen_xid(newest);
	return is_settled;
}
