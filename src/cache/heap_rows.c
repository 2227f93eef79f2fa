/*
 * heap_rows.c
 *	  Reading the pages that a version does not serve.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "pgstat.h"
#include "port/pg_bitutils.h"

#include "cache/heap_rows.h"
#include "compat.h"

static bool
add_visible_rows(Batch *batch, TableScanDesc scan, BlockNumber block)
{
	HeapScanDesc heap = (HeapScanDesc) scan;

	heap_scan_read_page(scan, block);
	for (int i = 0; i < (int) heap->rs_ntuples; i++)
		pgstat_count_heap_getnext(scan->rs_rd);
	return batch_add_rows(batch, BufferGetPage(heap->rs_cbuf), heap->rs_vistuples,
						  (int) heap->rs_ntuples);
}

bool
heap_rows_add(const Engine *engine, const Version *version, Relation rel, Snapshot snapshot,
			  Batch *batch)
{
	const uint64 *valid = (const uint64 *) version->valid;
	uint64 n_blocks = version->now.n_blocks;
	TableScanDesc heap = table_beginscan_strat(rel, snapshot, 0, NULL, true, false);
	bool fits = true;

	for (uint64 first = 0; first < n_blocks && fits && engine->error == NULL; first += 64)
	{
		for (uint64 rest = ~valid[first / 64]; rest != 0 && fits; rest &= rest - 1)
		{
			uint64 block = first + pg_rightmost_one_pos64(rest);

			if (block >= n_blocks)
				break;
			fits = add_visible_rows(batch, heap, block);
		}
	}
	table_endscan(heap);
	return fits;
}
