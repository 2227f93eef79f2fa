/*
 * catalog.c
 *	  The store gpu.registration_store, which says what is to be cached in this database.
 *
 * It is a materialized view, so that no publication includes it. It is read and written as a
 * system catalog is, so its indexes must be plain. Columns are recorded by name because a dump
 * does not preserve their numbers.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "cache/registry/catalog.h"
#include "common/access.h"
#include "common/compat.h"

PG_FUNCTION_INFO_V1(gpu_list_registrations);

bool
catalog_is_ours(Oid relid)
{
	Oid extension = OidIsValid(relid) ? get_extension_oid("pg_gpu", true) : InvalidOid;

	return OidIsValid(extension) && getExtensionOfObject(RelationRelationId, relid) == extension;
}

Relation
catalog_open_store(const char *name, LOCKMODE mode)
{
	Relation catalog = NULL;

	/* ALTER EXTENSION may replace the store while we wait for the lock. */
	while (catalog == NULL)
	{
		Oid relid = get_relname_relid(name, get_namespace_oid("gpu", true));

		if (!catalog_is_ours(relid))
			return NULL;
		catalog = try_table_open(relid, mode);
	}
	return catalog;
}

static Relation
open_catalog(LOCKMODE mode)
{
	return catalog_open_store("registration_store", mode);
}

/* Copies of the table's row, or with InvalidOid of all rows, that need no snapshot to read. */
static List *
find_tuples(Relation catalog, Oid relid)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	Oid index = get_relname_relid("registration_store_pkey", RelationGetNamespace(catalog));
	List *tuples = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, REGISTRATION_RELATION + 1, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, index, OidIsValid(index), snapshot,
							  OidIsValid(relid) ? 1 : 0, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
		tuples = lappend(tuples, toast_flatten_tuple(tuple, RelationGetDescr(catalog)));
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
	return tuples;
}

Registration *
catalog_decode(Oid relid, const Datum *values, const bool *nulls)
{
	Registration *registration = palloc0(sizeof(Registration));

	registration->relid = relid;
	registration->excluded = DatumGetBool(values[REGISTRATION_EXCLUDED]);
	if (!nulls[REGISTRATION_COLUMNS])
	{
		ArrayIterator names =
			array_create_iterator(DatumGetArrayTypeP(values[REGISTRATION_COLUMNS]), 0, NULL);
		Datum name;
		bool is_null;

		while (array_iterate(names, &name, &is_null))
			if (!is_null)
				registration->columns = lappend(registration->columns, DatumGetName(name)->data);
	}
	return registration;
}

static Registration *
decode(Relation catalog, HeapTuple tuple)
{
	Datum values[N_REGISTRATION_FIELDS];
	bool nulls[N_REGISTRATION_FIELDS];

	for (int i = 0; i < N_REGISTRATION_FIELDS; i++)
		values[i] = heap_getattr(tuple, i + 1, RelationGetDescr(catalog), &nulls[i]);
	return catalog_decode(DatumGetObjectId(values[REGISTRATION_RELATION]), values, nulls);
}

static HeapTuple
encode(Relation catalog, const Registration *registration)
{
	Datum values[] = {ObjectIdGetDatum(registration->relid), 0,
					  BoolGetDatum(registration->excluded)};
	bool nulls[] = {false, registration->columns == NIL, false};
	ArrayBuildState *names = NULL;
	ListCell *cell;

	foreach (cell, registration->columns)
		names = accumArrayResult(names, DirectFunctionCall1(namein, CStringGetDatum(lfirst(cell))),
								 false, NAMEOID, CurrentMemoryContext);
	if (names != NULL)
		values[REGISTRATION_COLUMNS] = makeArrayResult(names, CurrentMemoryContext);
	return heap_form_tuple(RelationGetDescr(catalog), values, nulls);
}

static List *
read_registrations(Oid relid)
{
	Relation catalog = open_catalog(AccessShareLock);
	List *registrations = NIL;
	List *tuples;
	ListCell *cell;

	if (catalog == NULL)
		return NIL;
	tuples = find_tuples(catalog, relid);
	foreach (cell, tuples)
		registrations = lappend(registrations, decode(catalog, lfirst(cell)));
	table_close(catalog, AccessShareLock);
	return registrations;
}

List *
catalog_list(void)
{
	return read_registrations(InvalidOid);
}

Registration *
catalog_find(Oid relid)
{
	List *registrations = read_registrations(relid);

	return registrations != NIL ? linitial(registrations) : NULL;
}

bool
catalog_may_list(Oid relid)
{
	char kind = get_rel_relkind(relid);

	return (kind == RELKIND_RELATION || kind == RELKIND_MATVIEW ||
			kind == RELKIND_PARTITIONED_TABLE) &&
		   get_rel_persistence(relid) != RELPERSISTENCE_TEMP;
}

void
catalog_lock(Oid relid)
{
	LockDatabaseObject(RelationRelationId, relid, REGISTRATION_LOCK_SUBID, ExclusiveLock);
}

void
catalog_wait(Oid relid)
{
	catalog_lock(relid);
	UnlockDatabaseObject(RelationRelationId, relid, REGISTRATION_LOCK_SUBID, ExclusiveLock);
}

void
catalog_store(const Registration *registration)
{
	Relation catalog = open_catalog(RowExclusiveLock);
	List *old;

	if (catalog == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("\"gpu.registration_store\" of extension \"pg_gpu\" does not exist"));

	old = find_tuples(catalog, registration->relid);
	if (old != NIL)
		CatalogTupleUpdate(catalog, &((HeapTuple) linitial(old))->t_self,
						   encode(catalog, registration));
	else
		CatalogTupleInsert(catalog, encode(catalog, registration));
	table_close(catalog, NoLock);
	CommandCounterIncrement();
}

void
catalog_delete(Oid relid)
{
	Relation catalog = open_catalog(RowExclusiveLock);
	List *old;

	if (catalog == NULL)
		return;
	old = find_tuples(catalog, relid);
	if (old != NIL)
		CatalogTupleDelete(catalog, &((HeapTuple) linitial(old))->t_self);
	table_close(catalog, NoLock);
	CommandCounterIncrement();
}

/* The rows of the tables that the user may read. A REFRESH, as the store's owner, needs all. */
Datum
gpu_list_registrations(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Relation catalog = open_catalog(AccessShareLock);
	List *tuples;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (catalog == NULL)
		return (Datum) 0;
	tuples = find_tuples(catalog, InvalidOid);
	foreach (cell, tuples)
	{
		Oid relid = decode(catalog, lfirst(cell))->relid;

		if (user_owns_relation(RelationGetRelid(catalog)) ? catalog_may_list(relid)
														  : user_may_know_table(relid))
			tuplestore_puttuple(result->setResult, lfirst(cell));
	}
	table_close(catalog, AccessShareLock);
	return (Datum) 0;
}
