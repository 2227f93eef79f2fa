/*
 * blank_pages.h
 *	  Pages that were added to a table and have never been used.
 */
#ifndef CACHE_BLANK_PAGES_H
#define CACHE_BLANK_PAGES_H

#include "storage/block.h"
#include "utils/relcache.h"

/* The table's size, less the blank pages at its end. A query has taken its snapshot before. */
extern BlockNumber blocks_in_use(Relation rel);

/* How many of the pages outside this bitmap are blank. */
extern BlockNumber count_blank_pages(Relation rel, const uint32 *visible, BlockNumber n_blocks);

#endif /* CACHE_BLANK_PAGES_H */
