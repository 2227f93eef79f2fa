/*
 * blank_pages.h
 *	  Pages that were added to a table and have never been used.
 */
#ifndef CACHE_PAGES_BLANK_PAGES_H
#define CACHE_PAGES_BLANK_PAGES_H

#include "storage/block.h"
#include "utils/relcache.h"

/* The table's size, less the blank pages at its end. A query has taken its snapshot before. */
extern BlockNumber blocks_in_use(Relation rel);

/* Looks at the last of the pages that VACUUM could mark, so at none in recovery. */
extern void format_blank_pages(Relation rel, BlockNumber n_blocks, BlockNumber n_unmarked);

#endif /* CACHE_PAGES_BLANK_PAGES_H */
