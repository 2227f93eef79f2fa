/*
 * outliers.h
 *	  Which of a table's columns have a value that is long beside the rest of the column.
 */
#ifndef CACHE_REGISTRY_OUTLIERS_H
#define CACHE_REGISTRY_OUTLIERS_H

#include "access/attnum.h"

#include "core/wire/protocol.h"

/* Of more such columns, those with the longest values are kept. */
#define MAX_OUTLIERS 32

typedef struct Outlier
{
	AttrNumber attnum;
	uint16 size; /* the base 2 logarithm of the value's bytes, rounded up; 0 if unused */
} Outlier;

/* Small enough for shared memory, and coarse enough that a change is worth planning again for. */
typedef struct Outliers
{
	Outlier columns[MAX_OUTLIERS];
} Outliers;

extern Outliers outliers_summarize(const TableReply *table);
extern void outliers_add(Outliers *outliers, AttrNumber attnum, uint32 bytes);

/* At least the length of the column's longest value, or 0 if that is no outlier. */
extern uint32 outlier_bytes(const Outliers *outliers, AttrNumber attnum);

static inline bool
has_outliers(const Outliers *outliers)
{
	return outliers->columns[0].size > 0;
}

#endif /* CACHE_REGISTRY_OUTLIERS_H */
