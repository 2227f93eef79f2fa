/*
 * demand.h
 *	  What a query needs of its changed rows' long values, and how much of them it can afford.
 */
#ifndef CACHE_PAGES_DEMAND_H
#define CACHE_PAGES_DEMAND_H

#include "cache/pages/cache_source.h"
#include "core/wire/needs.h"

typedef struct Demand
{
	uint32 source; /* its number in the job */
	int n_columns;

	/* For each of the query's columns: */
	uint8 *needs;		/* a Need */
	bool *read_through; /* the ordinary plan detoasts its value in every row */

	/* The bytes that may still be detoasted, and more for the columns that are read through. */
	double spare_bytes;
	double read_through_bytes;
} Demand;

/* What the last loads of the scan's tables left in the cache. */
typedef struct CachedSize
{
	uint64 pages;
	uint64 rows;
	uint64 bytes;
} CachedSize;

/* For a scan that has counted its pages, and found itself worthwhile. */
extern Demand *demand_create(const CacheSource *source, uint32 number, CachedSize cached);

/* Were the rows sent with all that this query needs? */
extern bool demand_covers(const Demand *demand, const QueryView *query);

/* Counts bytes of a column as detoasted. False if the ordinary plan would now cost less. */
extern bool demand_spend(Demand *demand, int column, uint64 bytes);

#endif /* CACHE_PAGES_DEMAND_H */
