/*
 * outliers.c
 *	  What the planner knows of a table's longest values.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "cache/registry/outliers.h"

/* A shorter value takes less time than a request. */
#define LEAST_OUTLIER_BYTES 256

/* A GPU's thread reads one value in about the time that a backend reads this many like it. */
#define OUTLIER_SHARE 512

Outliers
outliers_summarize(const TableReply *table)
{
	const ColumnReply *columns = (const ColumnReply *) (table + 1);
	Outliers outliers = {0};

	for (const ColumnReply *column = columns; column < columns + table->n_columns; column++)
	{
		if (column->key.attnum > 0 && column->max_length >= column->bytes / OUTLIER_SHARE)
			outliers_add(&outliers, (AttrNumber) column->key.attnum, column->max_length);
	}
	return outliers;
}

void
outliers_add(Outliers *outliers, AttrNumber attnum, uint32 bytes)
{
	Outlier *place = outliers->columns;

	if (bytes < LEAST_OUTLIER_BYTES)
		return;
	for (int i = 1; i < MAX_OUTLIERS && place->attnum != attnum; i++)
		if (outliers->columns[i].attnum == attnum || outliers->columns[i].size < place->size)
			place = &outliers->columns[i];
	if (pg_ceil_log2_32(bytes) > place->size)
		*place = (Outlier){.attnum = attnum, .size = (uint16) pg_ceil_log2_32(bytes)};
}

uint32
outlier_bytes(const Outliers *outliers, AttrNumber attnum)
{
	for (int i = 0; i < MAX_OUTLIERS && outliers->columns[i].size > 0; i++)
		if (outliers->columns[i].attnum == attnum)
			return 1u << outliers->columns[i].size;
	return 0;
}
