/*
 * pace.h
 *	  How often a table is refreshed unasked.
 */
#ifndef CACHE_REGISTRY_PACE_H
#define CACHE_REGISTRY_PACE_H

#include "datatype/timestamp.h"
#include "storage/block.h"

/* A number, and when a survey last found it to have moved. */
typedef struct Watch
{
	uint64 value;
	TimestampTz moved;
} Watch;

/* Part of a CachedTable, under the registry's lock. */
typedef struct Pace
{
	TimestampTz rest_until;		  /* no automatic request before this */
	TimestampTz index_rest_until; /* nor an index scan for the sake of a few pages */
	TimestampTz last_refresh;
	TimestampTz behind_since; /* when a survey first found work to do after that, or 0 */
	int64 n_scans;			  /* of the whole table, as of then */
	Watch changes;			  /* moves with updates and deletions */
	Watch activity;			  /* moves with any write or VACUUM */
} Pace;

/* What one automatic refresh did. */
typedef struct Effort
{
	int64 work_ms;
	int64 index_vacuum_ms;	/* the part in a VACUUM that cleaned indexes */
	BlockNumber n_unmarked; /* pages that were not all-visible before it */
	BlockNumber n_gained;	/* by how many the cached pages grew */
} Effort;

extern void pace_rest(Pace *pace, Effort effort);
extern bool pace_allows_index_vacuum(const Pace *pace, BlockNumber n_unmarked,
									 BlockNumber n_blocks);

/* For a table that a survey finds behind. It takes the registry's lock. */
extern bool pace_allows_refresh(Oid relid, BlockNumber n_unmarked, uint64 vm_sum);

#endif /* CACHE_REGISTRY_PACE_H */
