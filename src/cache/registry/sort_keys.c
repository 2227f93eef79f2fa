/*
 * sort_keys.c
 *	  Which columns are cached with their sort keys, or ranked.
 *
 * Those whose own collation has keys always are. Another is once a reader's query has asked for it,
 * until the table is uncached or the server stops. So each column can be made to cost one more load
 * for its keys, and one for its ranks.
 */
#include "postgres.h"

#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "cache/registry/partitions.h"
#include "cache/registry/sort_keys.h"
#include "common/access.h"

bool order_requests_are_ignored;

int
sort_keys_list(Relation rel, const CachedTable *table, AttrNumber *attnums)
{
	int n_columns = columns_list(rel, &table->columns, attnums);
	int count = n_columns;

	for (int i = 0; i < n_columns && count < TABLE_MAX_COLUMNS; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), attnums[i] - 1);
		Oid collation = attribute->attcollation;

		if (type_is_text(attribute->atttypid) &&
			(columns_contain(&table->sort_keys, attnums[i]) || collation_has_sort_keys(collation)))
			attnums[count++] = SORT_KEYS_OF(attnums[i]);
	}
	return count;
}

/* Ranks are in the first collation that is asked for, until a query asks for the column's own. */
static bool
add_request(CachedTable *table, AttrNumber attnum, Oid collation, bool is_own, bool has_keys)
{
	RankedColumn *entry = ranked_entry(table->ranked, attnum);

	if (has_keys
			? columns_contain(&table->sort_keys, attnum)
			: entry == NULL || entry->collation == collation || (entry->attnum != 0 && !is_own))
		return false;
	if (has_keys)
		columns_add(&table->sort_keys, attnum);
	else
		*entry = (RankedColumn){attnum, collation};
	return true;
}

void
request_order(Oid relid, AttrNumber attnum, Oid collation)
{
	bool has_keys = collation_has_sort_keys(collation);
	ListCell *cell;
	Oid type;
	int32 typmod;
	Oid own;

	if (order_requests_are_ignored || !user_may_read_column(relid, attnum))
		return;
	get_atttypetypmodcoll(relid, attnum, &type, &typmod, &own);
	foreach (cell, stored_partitions(relid))
	{
		AttrNumber stored = partition_attnum(relid, attnum, lfirst_oid(cell));

		LWLockAcquire(registry->lock, LW_EXCLUSIVE);

		CachedTable *table = registry_find(lfirst_oid(cell));

		if (table != NULL && add_request(table, stored, collation, collation == own, has_keys))
			registry_request_load(table, false);
		LWLockRelease(registry->lock);
	}
}
