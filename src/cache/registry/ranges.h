/*
 * ranges.h
 *	  The least and greatest values of a table's integers, times and numerics, for estimates.
 */
#ifndef CACHE_REGISTRY_RANGES_H
#define CACHE_REGISTRY_RANGES_H

#include "access/attnum.h"

#include "core/wire/protocol.h"

/* Of more such columns, the first are kept. */
#define MAX_RANGES 32

typedef struct ColumnRange
{
	int32 attnum; /* 0 if unused */
	float least;
	float greatest;
} ColumnRange;

typedef struct Ranges
{
	ColumnRange columns[MAX_RANGES];
} Ranges;

extern Ranges ranges_summarize(const TableReply *table);

/* Widens the column's range to hold this one. */
extern void ranges_add(Ranges *ranges, ColumnRange range);

/* NULL if it is not known. */
extern const ColumnRange *range_of_column(const Ranges *ranges, AttrNumber attnum);

#endif /* CACHE_REGISTRY_RANGES_H */
