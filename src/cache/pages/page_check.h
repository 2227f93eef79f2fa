/*
 * page_check.h
 *	  Compares heap pages, one by one, with those that a version was loaded from.
 */
#ifndef CACHE_PAGES_PAGE_CHECK_H
#define CACHE_PAGES_PAGE_CHECK_H

#include "cache/pages/validity.h"

/* Their fingerprints take 16 MB. */
#define CHECK_MAX_SEGMENTS 64

typedef struct PageCheck
{
	Engine *engine; /* with the version open */
	uint32 part;
	Relation rel;
	BlockNumber n_blocks; /* that both the version and the heap have */
	uint32 first_segment;
	uint64 segments; /* bit i stands for first_segment + i */
	uint32 *valid;	 /* the whole table's candidates */
} PageCheck;

/* Clears those of the segments' pages that have changed. False with engine->error set. */
extern bool check_pages(const PageCheck *check);

extern uint64 page_fingerprint(Buffer buffer);

#endif /* CACHE_PAGES_PAGE_CHECK_H */
