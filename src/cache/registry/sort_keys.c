/*
 * sort_keys.c
 *	  Which columns are cached with their sort keys.
 *
 * Those whose own collation has keys always are. Another is once its owner's query has asked for
 * it, until the table is uncached or the server stops.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "cache/registry/partitions.h"
#include "cache/registry/sort_keys.h"
#include "common/access.h"

int
sort_keys_list(Relation rel, const CachedTable *table, AttrNumber *attnums)
{
	int n_columns = columns_list(rel, &table->columns, attnums);
	int count = n_columns;

	for (int i = 0; i < n_columns && count < TABLE_MAX_COLUMNS; i++)
	{
		Oid collation = TupleDescAttr(RelationGetDescr(rel), attnums[i] - 1)->attcollation;

		if (OidIsValid(collation) &&
			(columns_contain(&table->sort_keys, attnums[i]) || collation_has_sort_keys(collation)))
			attnums[count++] = SORT_KEYS_OF(attnums[i]);
	}
	return count;
}

static void
request_keys(Oid relid, AttrNumber attnum)
{
	LWLockAcquire(registry->lock, LW_EXCLUSIVE);

	CachedTable *table = registry_find(relid);

	if (table != NULL && !columns_contain(&table->sort_keys, attnum))
	{
		columns_add(&table->sort_keys, attnum);
		registry_request_load(table, false);
	}
	LWLockRelease(registry->lock);
}

bool
sort_keys_request(Oid relid, AttrNumber attnum)
{
	ListCell *cell;

	if (!user_may_load(relid))
		return false;

	foreach (cell, stored_partitions(relid))
		request_keys(lfirst_oid(cell), partition_attnum(relid, attnum, lfirst_oid(cell)));
	return true;
}
