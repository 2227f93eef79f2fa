/*
 * partitions.c
 *	  How registrations reach from a schema to its tables, and from a table to its partitions.
 *
 * The catalog has a row only for a table that a user has named. A partition without one follows
 * the nearest table above it that has, so one that is attached later needs no row, and one that is
 * detached leaves none behind. A table at the top that has no row follows its schema in the same
 * way. The registry and the engine know only tables with storage.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "cache/registry/partitions.h"
#include "cache/registry/schemas.h"

/* Nearest first. A partition that is being detached has none. */
static List *
ancestors_of(Oid relid)
{
	return get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;
}

Oid
partition_root(Oid relid)
{
	List *ancestors = ancestors_of(relid);

	return ancestors != NIL ? llast_oid(ancestors) : InvalidOid;
}

List *
stored_partitions(Oid relid)
{
	List *stored = NIL;
	ListCell *cell;

	if (get_rel_relkind(relid) != RELKIND_PARTITIONED_TABLE)
		return list_make1_oid(relid);
	foreach (cell, find_all_inheritors(relid, NoLock, NULL))
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			stored = lappend_oid(stored, lfirst_oid(cell));
	return stored;
}

AttrNumber
partition_attnum(Oid from, AttrNumber attnum, Oid to)
{
	if (from == to)
		return attnum;

	char *name = get_attname(from, (AttrNumber) abs(attnum), true);
	int found = name != NULL ? get_attnum(to, name) : InvalidAttrNumber;

	return (AttrNumber) (attnum < 0 ? -found : found);
}

/* Nearly always the number is the same. */
AttrNumber
partition_same_column(Relation from, AttrNumber attnum, Relation to)
{
	int index = abs(attnum) - 1;

	if (index < RelationGetNumberOfAttributes(to) &&
		namestrcmp(&TupleDescAttr(RelationGetDescr(to), index)->attname,
				   NameStr(TupleDescAttr(RelationGetDescr(from), index)->attname)) == 0)
		return attnum;
	return partition_attnum(RelationGetRelid(from), attnum, RelationGetRelid(to));
}

Oid
partition_family(Relation parent)
{
	Oid root = partition_root(RelationGetRelid(parent));

	return OidIsValid(root) ? root : RelationGetRelid(parent);
}

List *
top_tables(void)
{
	Relation classes = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(classes, InvalidOid, false, NULL, 0, NULL);
	List *tables = NIL;
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
	{
		Form_pg_class table = (Form_pg_class) GETSTRUCT(row);
		char kind = table->relkind;

		CHECK_FOR_INTERRUPTS();
		if (!table->relispartition &&
			(kind == RELKIND_RELATION || kind == RELKIND_MATVIEW ||
			 kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_FOREIGN_TABLE))
			tables = lappend(tables, memcpy(palloc(sizeof(*table)), table, CLASS_TUPLE_SIZE));
	}
	systable_endscan(scan);
	table_close(classes, AccessShareLock);
	return tables;
}

bool
schema_covers(Oid relid)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	Form_pg_class table = row != NULL ? (Form_pg_class) GETSTRUCT(row) : NULL;

	return table != NULL && class_is_cacheable(table) && schema_is_cached(table->relnamespace);
}

static Registration *
row_from_schema(Oid relid)
{
	Registration *registration = palloc(sizeof(Registration));

	*registration = (Registration){.relid = relid};
	return registration;
}

/* The table's own row, or the one that its schema stands for, or NULL. */
static Registration *
find_row(Oid relid)
{
	Registration *registration = catalog_find(relid);

	if (registration == NULL && !get_rel_relispartition(relid) && schema_covers(relid))
		return row_from_schema(relid);
	return registration;
}

/* The nearest row above the table, or NULL. */
static Registration *
find_above(Oid relid)
{
	ListCell *cell;

	foreach (cell, ancestors_of(relid))
	{
		Registration *registration = find_row(lfirst_oid(cell));

		if (registration != NULL)
			return registration;
	}
	return NULL;
}

static Registration *
inherit(Oid relid, const Registration *above)
{
	Registration *registration = palloc(sizeof(Registration));

	*registration = *above;
	registration->relid = relid;
	registration->parent = above->excluded ? above->parent : above->relid;
	return registration;
}

/* Of a table's own row, which may be NULL. */
static Registration *
with_parent(Registration *own)
{
	Registration *above = own != NULL ? find_above(own->relid) : NULL;

	if (above != NULL && !above->excluded)
		own->parent = above->relid;
	return own;
}

Registration *
registration_find(Oid relid)
{
	Registration *registration = with_parent(find_row(relid));

	if (registration == NULL && (registration = find_above(relid)) != NULL)
		registration = inherit(relid, registration);
	return registration != NULL && !registration->excluded ? registration : NULL;
}

bool
is_registered_from_above(Oid relid)
{
	const Registration *above = find_above(relid);

	return above != NULL && !above->excluded;
}

/* Adds the stored tables that follow a row, from this table down to any that has its own. */
static List *
add_followers(List *found, Oid relid, const Registration *row)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, find_inheritance_children(relid, NoLock))
	{
		Oid child = lfirst_oid(cell);
		char kind = get_rel_relkind(child);

		CHECK_FOR_INTERRUPTS();
		if (catalog_find(child) != NULL)
			continue;
		if (kind == RELKIND_PARTITIONED_TABLE)
			found = add_followers(found, child, row);
		else if (kind == RELKIND_RELATION)
			found = lappend(found, inherit(child, row));
	}
	return found;
}

List *
registration_expand(const Registration *registration)
{
	if (get_rel_relkind(registration->relid) == RELKIND_PARTITIONED_TABLE)
		return add_followers(NIL, registration->relid, registration);
	return list_make1(unconstify(Registration *, registration));
}

/* The rows that the cached schemas stand for. */
static List *
rows_from_schemas(void)
{
	List *schemas = cached_schemas();
	List *rows = NIL;
	ListCell *cell;

	foreach (cell, schemas != NIL ? top_tables() : NIL)
	{
		Form_pg_class table = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (list_member_oid(schemas, table->relnamespace) && class_is_cacheable(table) &&
			catalog_find(table->oid) == NULL)
			rows = lappend(rows, row_from_schema(table->oid));
	}
	return rows;
}

List *
registration_list(void)
{
	List *found = NIL;
	ListCell *cell;

	foreach (cell, list_concat(catalog_list(), rows_from_schemas()))
	{
		const Registration *row = with_parent(lfirst(cell));

		if (!row->excluded)
			found = list_concat(found, registration_expand(row));
	}
	return found;
}

/* A table that waits for its first load is taken for a sibling of this one's size. */
static void
count_family_rows(OpenRequest *request)
{
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	request->root_rows = request->expected_rows;
	request->root_rows_known = true;
	LWLockAcquire(registry->lock, LW_SHARED);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
	{
		if (table->id.database != MyDatabaseId || table->id.relid == request->table.relid ||
			(table->loaded ? table->last.root != request->root
						   : table->completed >= table->requested))
			continue;
		request->root_rows += table->loaded ? table->last.rows : request->expected_rows;
		request->root_rows_known &= table->loaded && !table->loading;
	}
	LWLockRelease(registry->lock);
}

void
partition_describe(Relation rel, OpenRequest *request, ColumnKey *columns)
{
	Oid relid = RelationGetRelid(rel);

	request->root = partition_root(relid);
	if (!OidIsValid(request->root))
		return;
	for (uint32 i = 0; i < request->n_columns; i++)
		columns[i].root_attnum =
			partition_attnum(relid, (AttrNumber) columns[i].attnum, request->root);
	count_family_rows(request);
}

void
partition_load_siblings(Oid relid, Oid root)
{
	HASH_SEQ_STATUS scan;
	CachedTable *table;

	LWLockAcquire(registry->lock, LW_EXCLUSIVE);
	registry_scan_begin(&scan);
	while ((table = hash_seq_search(&scan)) != NULL)
		if (table->id.database == MyDatabaseId && table->id.relid != relid &&
			table->last.root == root)
			registry_request_load(table, false);
	LWLockRelease(registry->lock);
}
