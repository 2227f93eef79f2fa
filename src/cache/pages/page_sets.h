/*
 * page_sets.h
 *	  Sets of a table's pages, as bitmaps with no bit set past their end.
 */
#ifndef CACHE_PAGES_PAGE_SETS_H
#define CACHE_PAGES_PAGE_SETS_H

#include "port/pg_bitutils.h"
#include "storage/block.h"

#include "cache/registry/client.h"

static inline BlockNumber
pages_count(const uint64 *pages, BlockNumber n_blocks)
{
	return pg_popcount((const char *) pages, (int) bitmap_bytes(n_blocks));
}

static inline void
pages_remove(uint64 *pages, BlockNumber block)
{
	pages[block / 64] &= ~(UINT64CONST(1) << block % 64);
}

/* The first page from this one on that the set has, or lacks; or else n_blocks. */
static inline BlockNumber
pages_next(const uint64 *pages, BlockNumber n_blocks, uint64 from, bool in_set)
{
	for (; from < n_blocks; from = (from | 63) + 1)
	{
		uint64 rest = (in_set ? pages[from / 64] : ~pages[from / 64]) >> from % 64;

		if (rest != 0)
			return Min(from + pg_rightmost_one_pos64(rest), n_blocks);
	}
	return n_blocks;
}

/* Room for n_blocks, with the first n_taken of another set. NULL stands for one that has all. */
static inline uint64 *
pages_copy(const uint64 *from, BlockNumber n_taken, BlockNumber n_blocks)
{
	uint64 *pages = palloc0(bitmap_bytes(n_blocks));

	if (from != NULL)
		memcpy(pages, from, bitmap_bytes(n_taken));
	else
		memset(pages, 0xFF, bitmap_bytes(n_taken));
	if (n_taken % 64 != 0)
		pages[n_taken / 64] &= (UINT64CONST(1) << n_taken % 64) - 1;
	return pages;
}

#endif /* CACHE_PAGES_PAGE_SETS_H */
