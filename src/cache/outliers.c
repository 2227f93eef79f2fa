/*
 * outliers.c
 *	  What the planner knows of a table's longest values.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "cache/outliers.h"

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
		if (column->key.attnum < 0 || column->max_length < LEAST_OUTLIER_BYTES ||
			column->max_length < column->bytes / OUTLIER_SHARE)
			continue;
		columns_add(&outliers.columns, (AttrNumber) column->key.attnum);
		outliers.bytes = Max(outliers.bytes, pg_nextpower2_32(column->max_length));
	}
	return outliers;
}
