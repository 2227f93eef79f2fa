/*
 * dictionaries.h
 *	  Which of a table's columns the engine keeps in dictionaries, and about how large those are.
 */
#ifndef CACHE_REGISTRY_DICTIONARIES_H
#define CACHE_REGISTRY_DICTIONARIES_H

#include "access/htup_details.h"

#include "core/wire/protocol.h"

#define DICTIONARY_SIZES 64

/* A column that is ranked in the engine. An entry with no column has 0 for both. */
typedef struct RankedColumn
{
	int32 attnum;
	Oid collation;
} RankedColumn;

#define MAX_RANKED_COLUMNS 16

/* Returns the column's entry, or else a free one, or else NULL. */
extern RankedColumn *ranked_entry(const RankedColumn *entries, AttrNumber attnum);

/* Small enough for shared memory, and coarse enough that a change is worth planning again for. */
typedef struct Dictionaries
{
	uint8 columns[MaxHeapAttributeNumber / 8 + 1];	 /* a bit for each attribute number */
	uint8 sort_keys[MaxHeapAttributeNumber / 8 + 1]; /* likewise, if the column's are loaded */

	/* Base 2 logarithms, rounded up, in the columns' order. The last covers all that remain. */
	uint8 sizes[DICTIONARY_SIZES];
	uint8 padding[2];

	RankedColumn ranked[MAX_RANKED_COLUMNS];
} Dictionaries;

extern Dictionaries dictionaries_summarize(const TableReply *table);

/* Columns are added in the order of their numbers. With 0 entries there is no dictionary. */
extern void dictionaries_add(Dictionaries *dictionaries, AttrNumber attnum, double n_entries,
							 bool with_sort_keys);

/* At least as many entries as the last load left, or 0 if the column has no dictionary. */
extern double dictionary_size(const Dictionaries *dictionaries, AttrNumber attnum);

extern bool has_sort_keys(const Dictionaries *dictionaries, AttrNumber attnum);

/* InvalidOid unless the column is ranked. */
extern Oid ranked_collation(const RankedColumn *entries, AttrNumber attnum);

#endif /* CACHE_REGISTRY_DICTIONARIES_H */
