/*
 * partition_commands.c
 *	  What the cache's commands, and PostgreSQL's, do to a tree of partitions.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "cache/commands/new_rows.h"
#include "cache/commands/partition_commands.h"
#include "cache/registry/transaction.h"

/* One lock serves a whole tree, as a change to one row reaches other tables. */
void
partitions_lock_tree(Oid relid)
{
	Oid root = partition_root(relid);

	catalog_lock(OidIsValid(root) ? root : relid);
}

void
partitions_lock_registrations(Oid relid)
{
	partitions_lock_tree(relid);
	catalog_lock(relid);
}

/* Those that the cache cannot hold are counted for one notice. */
typedef struct LeftOut
{
	int count;
	char *name; /* of the first */
	Refusal refusal;
} LeftOut;

/* NULL if the partition is gone, or cannot be cached. */
static Relation
open_partition(Oid relid, LeftOut *left_out)
{
	Relation rel = try_relation_open(relid, AccessShareLock);
	Refusal refusal;

	CHECK_FOR_INTERRUPTS();
	if (rel == NULL || table_is_cacheable(rel, &refusal))
		return rel;
	if (left_out->count++ == 0)
	{
		left_out->name = pstrdup(RelationGetRelationName(rel));
		left_out->refusal = refusal;
	}
	relation_close(rel, AccessShareLock);
	return NULL;
}

List *
partitions_register(const Registration *registration)
{
	List *relids = NIL;
	LeftOut left_out = {0};
	ListCell *cell;

	foreach (cell, registration_expand(registration))
	{
		Relation rel = open_partition(((Registration *) lfirst(cell))->relid, &left_out);

		if (rel == NULL)
			continue;

		ColumnSet columns = columns_resolve(rel, registration->columns);

		transaction_register(rel, &columns, false);
		relids = lappend_oid(relids, RelationGetRelid(rel));
		relation_close(rel, AccessShareLock);
	}
	if (left_out.count > 0)
		ereport(NOTICE,
				errmsg_plural("%d partition of \"%s\" cannot be cached",
							  "%d partitions of \"%s\" cannot be cached", left_out.count,
							  left_out.count, get_rel_name(registration->relid)),
				errdetail("Queries read \"%s\" from the heap: %s.", left_out.name,
						  left_out.refusal.reason),
				errhint("%s", left_out.refusal.hint));
	return relids;
}

List *
partitions_enrol(Oid relid)
{
	List *relids = NIL;
	LeftOut left_out = {0};
	ListCell *cell;

	foreach (cell, stored_partitions(relid))
	{
		Relation rel = registration_find(lfirst_oid(cell)) != NULL
						   ? open_partition(lfirst_oid(cell), &left_out)
						   : NULL;

		if (rel == NULL)
			continue;
		if (!registry_enrol(RelationGetRelid(rel)))
			registry_report_full(RelationGetRelationName(rel));
		relids = lappend_oid(relids, RelationGetRelid(rel));
		relation_close(rel, AccessShareLock);
	}
	return relids;
}

static List *
whole_tree(Oid relid)
{
	if (get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE)
		return list_make1_oid(relid);
	return find_all_inheritors(relid, NoLock, NULL);
}

bool
partitions_any_registered(Oid relid)
{
	ListCell *cell;

	foreach (cell, whole_tree(relid))
		if (registration_find(lfirst_oid(cell)) != NULL)
			return true;
	return false;
}

void
partitions_unregister(Oid relid)
{
	ListCell *cell;

	foreach (cell, whole_tree(relid))
	{
		CHECK_FOR_INTERRUPTS();
		if (catalog_find(lfirst_oid(cell)) != NULL)
			catalog_delete(lfirst_oid(cell));
		if (registry != NULL && get_rel_relkind(lfirst_oid(cell)) != RELKIND_PARTITIONED_TABLE)
			transaction_forget_at_commit(MyDatabaseId, lfirst_oid(cell));
	}
	if (registration_find(relid) != NULL)
		catalog_store(&(Registration){.relid = relid, .excluded = true});
	CacheInvalidateRelcacheByRelid(relid);
}

/*
 * Loads a table that has moved again, for the dictionaries of its new family, or forgets it.
 * "covered" says whether it is to be cached if it has no row of its own.
 */
static void
follow_move(Oid relid, bool covered)
{
	const Registration *own = catalog_find(relid);
	char kind = get_rel_relkind(relid);
	ListCell *cell;

	check_stack_depth();
	if (own != NULL)
		covered = !own->excluded;
	if (kind == RELKIND_PARTITIONED_TABLE)
	{
		foreach (cell, find_inheritance_children(relid, NoLock))
			follow_move(lfirst_oid(cell), covered);
	}
	else if (!covered && registry_may_hold(relid))
		transaction_forget_at_commit(MyDatabaseId, relid);
	else if (covered && kind == RELKIND_RELATION &&
			 get_rel_persistence(relid) == RELPERSISTENCE_PERMANENT)
		transaction_enrol_at_commit(relid);
}

void
partition_moves(Oid relid, Oid parent)
{
	if (get_rel_relkind(parent) != RELKIND_PARTITIONED_TABLE)
		return;

	bool attached = new_row(InheritsRelationId, InheritsRelidSeqnoIndexId,
							Anum_pg_inherits_inhrelid, relid) != NULL;
	const Registration *own = catalog_find(relid);

	if (!attached && own != NULL && own->excluded)
	{
		catalog_lock(relid);
		catalog_delete(relid);
	}
	follow_move(relid, attached ? registration_find(parent) != NULL : schema_covers(relid));
}
