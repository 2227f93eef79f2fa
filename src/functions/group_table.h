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

extern int group_table_count(const GroupTable *table);

/* The nth, from 0. Its numerics may be made in the current memory context. */
extern GroupTotals group_table_group(const GroupTable *table, int n);

#endif /* FUNCTIONS_GROUP_TABLE_H */
