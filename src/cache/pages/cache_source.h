/*
 * cache_source.h
 *	  A table for a query to read, and how much of it may come from the heap.
 */
#ifndef CACHE_PAGES_CACHE_SOURCE_H
#define CACHE_PAGES_CACHE_SOURCE_H

#include "nodes/pg_list.h"
#include "storage/block.h"
#include "utils/relcache.h"

#include "common/query_builder.h"
#include "core/wire/protocol.h"

/* A scan of n pages is worth its while if at most share * n - pages of them come from the heap. */
typedef struct HeapAllowance
{
	double share;
	double pages;
} HeapAllowance;

#define ANY_HEAP_PAGES ((HeapAllowance){.share = 1})

typedef struct CacheSource
{
	/* Set by the caller. */
	Relation rel;
	const List *relids;		   /* its own OID, or those of the partitions to read */
	const AttrNumber *attnums; /* EXPR_COLUMN numbers are positions in this */
	int n_columns;
	HeapAllowance allowance;
	QueryView query; /* the one that is run may differ from this only in its tables */

	DeviceKind device;
	BlockNumber cached_pages;
	BlockNumber heap_pages;
} CacheSource;

static inline double
heap_pages_allowed(const CacheSource *source)
{
	double pages = (double) source->cached_pages + source->heap_pages;

	return source->allowance.share * pages - source->allowance.pages;
}

#endif /* CACHE_PAGES_CACHE_SOURCE_H */
