/*
 * memory_guess.h
 *	  About how much of the cache a table would take.
 */
#ifndef CACHE_COMMANDS_MEMORY_GUESS_H
#define CACHE_COMMANDS_MEMORY_GUESS_H

#include "catalog/pg_class.h"

/*
 * In bytes, for all columns of a table with storage. It takes no lock. It uses the statistics of
 * only those columns that the user may read in "seen_as", which is the table or one above it.
 */
extern double guess_memory(const FormData_pg_class *table, double rows, Oid seen_as);

#endif /* CACHE_COMMANDS_MEMORY_GUESS_H */
