/*
 * outliers.h
 *	  Which of a table's columns have a value that is long beside the rest of the column.
 */
#ifndef CACHE_OUTLIERS_H
#define CACHE_OUTLIERS_H

#include "cache/columns.h"

/* Coarse enough that a change is worth planning again for. */
typedef struct Outliers
{
	ColumnSet columns;
	uint64 bytes; /* of the longest of them, rounded up to a power of two */
} Outliers;

extern Outliers outliers_summarize(const TableReply *table);

#endif /* CACHE_OUTLIERS_H */
