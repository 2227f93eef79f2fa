/*
 * validity.h
 *	  Decides which of a version's pages still match the heap.
 */
#ifndef CACHE_VALIDITY_H
#define CACHE_VALIDITY_H

#include "storage/bufmgr.h"

#include "cache/client.h"
#include "cache/registry.h"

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
	uint32 *pages;		  /* those that were all-visible */
} Visibility;

typedef struct VisibilitySummary
{
	BlockNumber n_blocks;
	BlockNumber n_visible;
	uint64 lsn_sum; /* changes when any bit is set */
} VisibilitySummary;

/* A version that is pinned in the engine, and what it is good for. */
typedef struct Version
{
	uint32 part; /* its place in a job over partitions, else 0 */
	Oid root;	 /* in a load, of the table's tree of partitions */
	DeviceKind device;
	int threads;
	Visibility now;
	uint32 *valid; /* of now.n_blocks: the all-visible pages that it holds as they are now */
	BlockNumber n_valid;
	BlockNumber n_offered; /* to a load: the pages that the engine is willing to keep */
	bool outdated;		   /* a VACUUM has run since it was loaded */
} Version;

extern bool version_open(Version *version, Engine *engine, Relation rel, const CachedTable *table,
						 OpenMode mode, const AttrNumber *attnums, int n_columns);
extern bool version_validate(Version *version, Engine *engine, Relation rel,
							 const CachedTable *table, const VersionReply *reply);
extern VisibilitySummary visibility_summarize(Relation rel);

#endif /* CACHE_VALIDITY_H */
