/*
 * shared_dictionaries.h
 *	  The dictionaries that the partitions of one table share.
 */
#ifndef ENGINE_STORAGE_SHARED_DICTIONARIES_H
#define ENGINE_STORAGE_SHARED_DICTIONARIES_H

#include "engine/storage/dictionary.h"

/* What a load knows of its table's family. The root is 0 unless the table is a partition. */
typedef struct Family
{
	uint32_t database;
	uint32_t root;
	uint64_t rows; /* a guess at all the partitions' together */
} Family;

/* The dictionary for a column of a table that is loaded afresh, or NULL if none would pay. */
extern Dictionary *family_dictionary(Family family, const ColumnKey *column,
									 const BatchColumn *sample);

/* Called when a load has made the table longer, with the column's dictionary or NULL. */
extern void family_add_rows(Family family, const ColumnKey *column, const Dictionary *dictionary,
							uint64_t n_rows);

/* May the table go on with this dictionary, which may be NULL? If not, it is loaded afresh. */
extern bool family_keeps(Family family, const ColumnKey *column, Dictionary *dictionary);

/* Gives up the family's dictionaries that are mostly dead, for its tables to leave. True if any. */
extern bool family_renew(Family family);

/* Called as a dictionary is freed. */
extern void family_forget(const Dictionary *dictionary);

#endif /* ENGINE_STORAGE_SHARED_DICTIONARIES_H */
