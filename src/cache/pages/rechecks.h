/*
 * rechecks.h
 *	  The results of checking a segment page by page, shared between queries.
 */
#ifndef CACHE_PAGES_RECHECKS_H
#define CACHE_PAGES_RECHECKS_H

#include "cache/pages/validity.h"

/* Which pages of one version's segment were unchanged, checked after the stamp was read. */
typedef struct Recheck
{
	SegmentStamp stamp; /* its generation is the version's */
	uint32 segment;
	uint32 pages[SEGMENT_WORDS];
} Recheck;

extern void rechecks_request_memory(void);
extern void rechecks_attach(void);
extern bool rechecks_get(uint64 generation, uint32 segment, Recheck *recheck);
extern void rechecks_put(const Recheck *recheck);

#endif /* CACHE_PAGES_RECHECKS_H */
