/*
 * ranges.c
 *	  What the planner knows of the ranges of a table's columns.
 */
#include "postgres.h"

#include <math.h>

#include "cache/registry/ranges.h"

Ranges
ranges_summarize(const TableReply *table)
{
	const ColumnReply *columns = (const ColumnReply *) (table + 1);
	Ranges ranges = {0};

	/* Each is rounded outward. */
	for (const ColumnReply *column = columns; column < columns + table->n_columns; column++)
	{
		if (column->encoding == ENCODING_PACKED && !column->evicted &&
			column->least <= column->greatest)
			ranges_add(&ranges, (ColumnRange){column->key.attnum,
											  nextafterf((float) column->least, -INFINITY),
											  nextafterf((float) column->greatest, INFINITY)});
	}
	return ranges;
}

void
ranges_add(Ranges *ranges, ColumnRange range)
{
	for (ColumnRange *known = ranges->columns; known < ranges->columns + MAX_RANGES; known++)
	{
		if (known->attnum == 0)
			*known = range;
		if (known->attnum != range.attnum)
			continue;
		known->least = Min(known->least, range.least);
		known->greatest = Max(known->greatest, range.greatest);
		return;
	}
}

const ColumnRange *
range_of_column(const Ranges *ranges, AttrNumber attnum)
{
	for (int i = 0; i < MAX_RANGES && ranges->columns[i].attnum != 0; i++)
		if (ranges->columns[i].attnum == attnum)
			return &ranges->columns[i];
	return NULL;
}
