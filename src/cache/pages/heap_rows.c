/*
 * heap_rows.c
 *	  Reading the pages that a version does not serve.
 *
 * Pages with long values are only measured at first, and are read again once all have been. So a
 * query that cannot afford them finds that out before it has detoasted any.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "pgstat.h"

#include "cache/pages/heap_rows.h"
#include "cache/pages/page_sets.h"
#include "common/compat.h"

/* Appends the page's number to "deferred" if it has long values. */
static BatchResult
try_page(BatchBuilder *batch, TableScanDesc scan, BlockNumber block, List **deferred)
{
	HeapScanDesc heap = (HeapScanDesc) scan;

	heap_scan_read_page(scan, block);
	for (int i = 0; i < (int) heap->rs_ntuples; i++)
		pgstat_count_heap_getnext(scan->rs_rd);

	BatchResult result = batch_try_rows(batch, BufferGetPage(heap->rs_cbuf), heap->rs_vistuples,
										(int) heap->rs_ntuples);

	if (result != BATCH_DEFERRED)
		return result;
	*deferred = lappend_int(*deferred, (int) block);
	return BATCH_ADDED;
}

static BatchResult
add_deferred_page(BatchBuilder *batch, TableScanDesc scan, BlockNumber block)
{
	HeapScanDesc heap = (HeapScanDesc) scan;

	heap_scan_read_page(scan, block);
	return batch_add_rows(batch, BufferGetPage(heap->rs_cbuf), heap->rs_vistuples,
						  (int) heap->rs_ntuples);
}

BatchResult
heap_rows_add(const Engine *engine, const PinnedVersion *version, Relation rel, Snapshot snapshot,
			  BatchBuilder *batch)
{
	TableScanDesc heap = table_beginscan_strat(rel, snapshot, 0, NULL, true, false);
	BatchResult result = BATCH_ADDED;
	List *deferred = NIL;

	for (BlockNumber block = 0;
		 result == BATCH_ADDED && engine->error == NULL &&
		 (block = pages_next(version->valid, version->n_blocks, block, false)) < version->n_blocks;
		 block++)
		result = try_page(batch, heap, block, &deferred);
	for (int i = 0; i < list_length(deferred) && result == BATCH_ADDED && engine->error == NULL;
		 i++)
		result = add_deferred_page(batch, heap, (BlockNumber) list_nth_int(deferred, i));
	list_free(deferred);
	table_endscan(heap);
	return result;
}
