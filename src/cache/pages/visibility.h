/*
 * visibility.h
 *	  Reading the visibility map into bitmaps of pages.
 */
#ifndef CACHE_PAGES_VISIBILITY_H
#define CACHE_PAGES_VISIBILITY_H

#include "storage/bufmgr.h"

#include "core/wire/protocol.h"

/*
 * A segment is the heap pages under one page of the visibility map. That is not a multiple of 64,
 * so bitmaps of pages are handled as 32-bit words, which on a little-endian machine is the same.
 */
#define SEGMENT_WORDS ((BLCKSZ - MAXALIGN(SizeOfPageHeaderData)) / sizeof(uint64))
#define SEGMENT_PAGES (SEGMENT_WORDS * 32)

/* The visibility map, as it was read once. */
typedef struct Visibility
{
	BlockNumber n_blocks;
	uint32 n_segments;
	SegmentStamp *stamps; /* with no generation */
	uint32 *pages;		  /* those that were all-visible, or NULL for all */
} Visibility;

typedef struct VisibilitySummary
{
	BlockNumber n_blocks;
	BlockNumber n_visible;
	uint64 lsn_sum; /* changes when any bit is set */
} VisibilitySummary;

static inline uint32
segment_pages(BlockNumber n_blocks, uint32 segment)
{
	return Min(SEGMENT_PAGES, n_blocks - segment * SEGMENT_PAGES);
}

static inline uint32
segment_words(BlockNumber n_blocks, uint32 segment)
{
	return divide_up(segment_pages(n_blocks, segment), 32);
}

extern void visibility_read(Visibility *now, Relation rel);
extern VisibilitySummary visibility_summarize(Relation rel);

/* Returns now->pages, which is then no longer NULL. */
extern uint32 *spell_out_pages(Visibility *now);

extern BlockNumber count_pages(const uint32 *pages, size_t n_words);
extern void intersect_pages(uint32 *restrict pages, const uint32 *restrict others, size_t n_words);

/* Clears all but the first n_kept pages. */
extern void truncate_pages(uint32 *pages, size_t n_words, BlockNumber n_kept);

#endif /* CACHE_PAGES_VISIBILITY_H */
