/*
 * group_table.h
 *	  The groups of gpu.group_agg, in a hash table in the backend.
 */
#ifndef FUNCTIONS_GROUP_TABLE_H
#define FUNCTIONS_GROUP_TABLE_H

#include "functions/group_agg.h"

typedef struct GroupTable GroupTable;

extern GroupTable *group_table_create(MemoryContext context, GroupAggKinds kinds, Oid collation);

/*
 * Each copies what it keeps, may leave garbage in the current memory context, and fails once the
 * result is sure to be too large.
 */
extern void group_table_add(GroupTable *table, const GroupRow *row);
extern void group_table_merge(GroupTable *table, const GroupTotals *part);

/* The table's own list of its GroupTotals. */
extern List *group_table_groups(const GroupTable *table);

#endif /* FUNCTIONS_GROUP_TABLE_H */
