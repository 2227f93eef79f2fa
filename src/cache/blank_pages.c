/*
 * blank_pages.c
 *	  Pages that were added to a table and have never been used.
 *
 * From PostgreSQL 16, COPY and CREATE TABLE AS leave up to 63 of them behind. VACUUM never marks
 * one all-visible, so they would pass for changed pages for ever. A page that is blank now has no
 * row that an existing snapshot can see.
 */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

#include "cache/blank_pages.h"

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

BlockNumber
count_blank_pages(Relation rel, const uint32 *visible, BlockNumber n_blocks)
{
	BlockNumber count = 0;

	for (BlockNumber block = 0; block < n_blocks; block++)
		count += (visible[block / 32] >> (block % 32) & 1) == 0 && is_blank(rel, block);
	return count;
}
