/*
 * blank_pages.c
 *	  Pages that were added to a table and have never been used.
 *
 * From PostgreSQL 16, COPY and CREATE TABLE AS leave up to 63 of them behind. VACUUM never marks
 * one all-visible, so they would pass for changed pages for ever. Those at the table's end are left
 * out, as a page that is blank now has no row that an existing snapshot can see. Those that later
 * rows have enclosed are made empty pages.
 */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "cache/pages/blank_pages.h"

/* Twice the most that PostgreSQL adds at once. */
#define MAX_BLANK_PAGES 1024

static bool
is_blank(Relation rel, BlockNumber block)
{
	CHECK_FOR_INTERRUPTS();

	Buffer buffer = ReadBuffer(rel, block);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool blank = PageIsNew(BufferGetPage(buffer));

	UnlockReleaseBuffer(buffer);
	return blank;
}

BlockNumber
blocks_in_use(Relation rel)
{
	BlockNumber n_blocks = RelationGetNumberOfBlocks(rel);
	Buffer map = InvalidBuffer;

	while (n_blocks > 0 && !VM_ALL_VISIBLE(rel, n_blocks - 1, &map) && is_blank(rel, n_blocks - 1))
		n_blocks--;
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	return n_blocks;
}

/*
 * This is what the first writer to want such a page does, and is likewise not logged: VACUUM logs
 * an empty page that has no LSN before it marks it. A process that extends the table locks the page
 * that it will use before anyone can read it, and takes the others as it finds them.
 */
void
format_blank_pages(Relation rel, BlockNumber n_blocks, BlockNumber n_unmarked)
{
	BlockNumber left = Min(n_unmarked, MAX_BLANK_PAGES);
	Buffer map = InvalidBuffer;

	for (BlockNumber block = n_blocks; left > 0 && block-- > 0;)
	{
		Buffer buffer;

		CHECK_FOR_INTERRUPTS();
		if (VM_ALL_VISIBLE(rel, block, &map))
			continue;
		left--;
		buffer = ReadBuffer(rel, block);
		if (PageIsNew(BufferGetPage(buffer)) && ConditionalLockBuffer(buffer))
		{
			if (PageIsNew(BufferGetPage(buffer)))
			{
				PageInit(BufferGetPage(buffer), BLCKSZ, 0);
				MarkBufferDirty(buffer);
			}
			LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
		}
		ReleaseBuffer(buffer);
	}
	if (BufferIsValid(map))
		ReleaseBuffer(map);
}
