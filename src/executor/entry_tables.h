/*
 * entry_tables.h
 *	  Evaluating a function for each entry of a column's dictionary.
 */
#ifndef EXECUTOR_ENTRY_TABLES_H
#define EXECUTOR_ENTRY_TABLES_H

#include "translate/strings/dictionary_functions.h"

/* A node's results, which serve its later executions if the constants stay the same. */
typedef struct EntryTables
{
	MemoryContext context; /* lasts as long as the node */
	CacheJob *job;		   /* the current execution's, with all its batches sent */
	List *tables;
} EntryTables;

/* An EntrySource, whose context is the EntryTables. */
extern const EntryResults *supply_entries(void *context, const EntryFunction *function,
										  Refusal *refusal);

#endif /* EXECUTOR_ENTRY_TABLES_H */
