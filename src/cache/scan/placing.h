/*
 * placing.h
 *	  Finding the places of a dictionary's newer entries among those that the engine has ranked.
 */
#ifndef CACHE_SCAN_PLACING_H
#define CACHE_SCAN_PLACING_H

#include "cache/registry/client.h"

/* A column of an open source. */
typedef struct RankedSource
{
	int source;
	int column;
	Oid collation;
	bool padded; /* it is a char(n) */
} RankedSource;

/* Pins the column's order. These return false if the engine fails. */
extern bool placing_begin(Engine *engine, const RankedSource *column, OrderReply *order);

/*
 * Places up to "most" of the entries that are not ranked, for this query or to be kept, and says
 * how many. They are fewer if their strings are long.
 */
extern bool placing_add(Engine *engine, const RankedSource *column, OrderReply order, uint32 most,
						bool keep, uint32 *n_placed);

#endif /* CACHE_SCAN_PLACING_H */
