/*
 * dictionaries.c
 *	  What the planner knows of a table's dictionaries.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "cache/registry/dictionaries.h"

static bool
has_dictionary(const Dictionaries *dictionaries, int attnum)
{
	return (dictionaries->columns[attnum / 8] >> (attnum % 8) & 1) != 0;
}

bool
has_sort_keys(const Dictionaries *dictionaries, AttrNumber attnum)
{
	return (dictionaries->sort_keys[attnum / 8] >> (attnum % 8) & 1) != 0;
}

static int
size_position(const Dictionaries *dictionaries, int attnum)
{
	int position = 0;

	for (int earlier = 1; earlier < attnum; earlier++)
		position += has_dictionary(dictionaries, earlier);
	return Min(position, DICTIONARY_SIZES - 1);
}

Dictionaries
dictionaries_summarize(const TableReply *table)
{
	const ColumnReply *columns = (const ColumnReply *) (table + 1);
	const ColumnReply *end = columns + table->n_columns;
	Dictionaries summary = {0};

	for (const ColumnReply *column = columns; column < end; column++)
	{
		if (column->key.attnum < 0)
			summary.sort_keys[-column->key.attnum / 8] |= 1 << (-column->key.attnum % 8);
		else if (column->encoding == ENCODING_DICTIONARY)
			summary.columns[column->key.attnum / 8] |= 1 << (column->key.attnum % 8);
	}
	for (const ColumnReply *column = columns; column < end; column++)
	{
		if (column->key.attnum < 0 || column->encoding != ENCODING_DICTIONARY)
			continue;

		uint8 *size = &summary.sizes[size_position(&summary, column->key.attnum)];

		*size = Max(*size, pg_ceil_log2_32(column->n_entries));
	}
	return summary;
}

void
dictionaries_add(Dictionaries *dictionaries, AttrNumber attnum, double n_entries,
				 bool with_sort_keys)
{
	dictionaries->sort_keys[attnum / 8] |= with_sort_keys << (attnum % 8);
	if (n_entries == 0)
		return;

	uint8 *size = &dictionaries->sizes[size_position(dictionaries, attnum)];

	dictionaries->columns[attnum / 8] |= 1 << (attnum % 8);
	*size = Max(*size, pg_ceil_log2_32((uint32) n_entries));
}

double
dictionary_size(const Dictionaries *dictionaries, AttrNumber attnum)
{
	if (!has_dictionary(dictionaries, attnum))
		return 0;
	return exp2(dictionaries->sizes[size_position(dictionaries, attnum)]);
}

RankedColumn *
ranked_entry(const RankedColumn *entries, AttrNumber attnum)
{
	for (const RankedColumn *entry = entries; entry < entries + MAX_RANKED_COLUMNS; entry++)
		if (entry->attnum == attnum || entry->attnum == 0)
			return unconstify(RankedColumn *, entry);
	return NULL;
}

Oid
ranked_collation(const RankedColumn *entries, AttrNumber attnum)
{
	const RankedColumn *entry = ranked_entry(entries, attnum);

	return entry != NULL ? entry->collation : InvalidOid;
}
