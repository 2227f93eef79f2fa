/*
 * survey.c
 *	  Finds the tables of this database that need loading, refreshing or forgetting.
 *
 * A survey only makes requests. Each load reads the catalog for itself, so a survey that races with
 * a change costs no more than a needless load.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "cache/pages/pace.h"
#include "cache/registry/partitions.h"
#include "cache/workers/workers.h"
#include "common/settings.h"

static bool
needs_reload(Relation rel, const Registration *registration, const CachedTable *table)
{
	ColumnSet columns = columns_resolve(rel, registration->columns);
	Refusal refusal;

	if (!table_is_cacheable(rel, &refusal))
		return table->loaded;
	return !table->loaded || columns_shape(rel, &columns) != table->last.shape ||
		   partition_root(registration->relid) != table->last.root;
}

static void
survey_table(const Registration *registration, const CachedTable *table)
{
	Relation rel;

	if (gpu_refresh_interval == 0 || table->provisional ||
		!ConditionalLockRelationOid(registration->relid, AccessShareLock))
		return;

	rel = try_relation_open(registration->relid, NoLock);
	if (rel == NULL || needs_reload(rel, registration, table))
		registry_request_refresh(registration->relid);
	else if (table->loaded && pace_refresh_is_due(table, RelationGetNumberOfBlocks(rel)))
		registry_request_after(table);
	if (rel != NULL)
		relation_close(rel, NoLock);
	UnlockRelationOid(registration->relid, AccessShareLock);
}

/* The load will find that they are not in the catalog, and forget them. */
static void
request_unlisted(const Oid *listed, size_t n_listed)
{
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
		if (table->id.database == MyDatabaseId && !table->provisional &&
			bsearch(&table->id.relid, listed, n_listed, sizeof(Oid), oid_cmp) == NULL)
			registry_request_load(table, false);
	LWLockRelease(registry->lock);
}

int
survey_database(void)
{
	List *registrations = registration_list();
	Oid *listed = palloc(list_length(registrations) * sizeof(Oid));
	size_t n_listed = 0;
	int n_left_out = 0;
	ListCell *cell;

	foreach (cell, registrations)
	{
		const Registration *registration = lfirst(cell);
		CachedTable table;

		CHECK_FOR_INTERRUPTS();
		if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(registration->relid)))
			continue;
		listed[n_listed++] = registration->relid;
		if (registry_get(registration->relid, &table))
			survey_table(registration, &table);
		else if (get_rel_persistence(registration->relid) == RELPERSISTENCE_PERMANENT &&
				 !registry_enrol(registration->relid))
			n_left_out++;
	}
	qsort(listed, n_listed, sizeof(Oid), oid_cmp);
	request_unlisted(listed, n_listed);
	return n_left_out;
}
