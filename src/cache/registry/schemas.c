/*
 * schemas.c
 *	  The store gpu.schema_store, which lists the schemas whose tables are all to be cached.
 *
 * It is a materialized view, for the reasons in catalog.c. A schema is recorded by name because
 * pg_upgrade does not preserve its OID. Its tables get no rows anywhere, so creating one writes
 * nothing and takes no lock that another transaction could want.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cache/registry/catalog.h"
#include "cache/registry/schemas.h"
#include "common/compat.h"

PG_FUNCTION_INFO_V1(gpu_list_schemas);

#define STORE "schema_store"

static const char *
name_in(HeapTuple row)
{
	return NameStr(*(Name) GETSTRUCT(row));
}

/* Copies of all rows. There are few, so the index only keeps them unique. */
static List *
read_rows(void)
{
	Relation store = catalog_open_store(STORE, AccessShareLock);
	List *rows = NIL;
	HeapTuple row;

	if (store == NULL)
		return NIL;

	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	SysScanDesc scan = systable_beginscan(store, InvalidOid, false, snapshot, 0, NULL);

	while ((row = systable_getnext(scan)) != NULL)
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
	table_close(store, AccessShareLock);
	return rows;
}

static HeapTuple
find_row(const char *name)
{
	ListCell *cell;

	foreach (cell, read_rows())
		if (strcmp(name_in(lfirst(cell)), name) == 0)
			return lfirst(cell);
	return NULL;
}

List *
cached_schemas(void)
{
	List *schemas = NIL;
	ListCell *cell;

	foreach (cell, read_rows())
	{
		Oid schema = get_namespace_oid(name_in(lfirst(cell)), true);

		if (OidIsValid(schema))
			schemas = lappend_oid(schemas, schema);
	}
	return schemas;
}

bool
schema_is_cached(Oid schema)
{
	const char *name = get_namespace_name(schema);

	return name != NULL && find_row(name) != NULL;
}

bool
schemas_are_locked(void)
{
	Oid store = get_relname_relid(STORE, get_namespace_oid("gpu", true));

	if (!OidIsValid(store))
		return false;
	if (!ConditionalLockRelationOid(store, AccessShareLock))
		return true;
	UnlockRelationOid(store, AccessShareLock);
	return false;
}

void
schema_lock(Oid schema)
{
	LockDatabaseObject(NamespaceRelationId, schema, REGISTRATION_LOCK_SUBID, ExclusiveLock);
}

void
schema_store(const char *name)
{
	Relation store = catalog_open_store(STORE, RowExclusiveLock);
	Datum value = DirectFunctionCall1(namein, CStringGetDatum(name));
	bool is_null = false;

	if (store == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("\"gpu.%s\" of extension \"pg_gpu\" does not exist", STORE));
	if (find_row(name) == NULL)
		CatalogTupleInsert(store, heap_form_tuple(RelationGetDescr(store), &value, &is_null));
	table_close(store, NoLock);
	CommandCounterIncrement();
}

bool
schema_delete(const char *name)
{
	/* The lock keeps VACUUM FULL from moving the row once it has been found. */
	Relation store = catalog_open_store(STORE, RowExclusiveLock);
	HeapTuple row = store != NULL ? find_row(name) : NULL;

	if (row != NULL)
	{
		CatalogTupleDelete(store, &row->t_self);
		CommandCounterIncrement();
	}
	if (store != NULL)
		table_close(store, row != NULL ? NoLock : RowExclusiveLock);
	return row != NULL;
}

/* Every user may know them, as every user may read pg_namespace. */
Datum
gpu_list_schemas(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach (cell, read_rows())
		if (OidIsValid(get_namespace_oid(name_in(lfirst(cell)), true)))
			tuplestore_puttuple(result->setResult, lfirst(cell));
	return (Datum) 0;
}
