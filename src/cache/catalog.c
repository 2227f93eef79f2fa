/*
 * catalog.c
 *	  The table gpu.registration_store, which says what is to be cached in this database.
 *
 * It is read and written as a system catalog is, so it may have no index but its primary key.
 * Columns are recorded by name because a dump does not preserve their numbers.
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

#include "cache/access.h"
#include "compat.h"
#include "cache/catalog.h"

PG_FUNCTION_INFO_V1(gpu_list_registrations);

#define ATTNUM_RELATION 1
#define ATTNUM_COLUMNS 2
#define ATTNUM_EXCLUDED 3

/* Sets our lock on a relation apart from any of PostgreSQL's. No column has this number. */
#define LOCK_SUBID 0x6770

/* NULL if the extension is not installed, or is being dropped. */
static Relation
open_catalog(LOCKMODE mode)
{
	Oid schema = get_namespace_oid("gpu", true);
	Oid relid = OidIsValid(schema) ? get_relname_relid("registration_store", schema) : InvalidOid;
	Oid extension = OidIsValid(relid) ? get_extension_oid("pg_gpu", true) : InvalidOid;

	if (!OidIsValid(extension) || getExtensionOfObject(RelationRelationId, relid) != extension)
		return NULL;
	return try_table_open(relid, mode);
}

/* Copies of the table's row, or with InvalidOid of all rows, that need no snapshot to read. */
static List *
find_tuples(Relation catalog, Oid relid)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	Oid index = relation_primary_key(catalog);
	List *tuples = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, ATTNUM_RELATION, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, index, OidIsValid(index), snapshot,
							  OidIsValid(relid) ? 1 : 0, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
		tuples = lappend(tuples, toast_flatten_tuple(tuple, RelationGetDescr(catalog)));
	systable_endscan(scan);
	UnregisterSnapshot(snapshot);
	return tuples;
}

static Registration *
decode(Relation catalog, HeapTuple tuple)
{
	Registration *registration = palloc0(sizeof(Registration));
	TupleDesc descriptor = RelationGetDescr(catalog);
	bool is_null;
	Datum datum = heap_getattr(tuple, ATTNUM_RELATION, descriptor, &is_null);

	registration->relid = DatumGetObjectId(datum);
	registration->excluded =
		DatumGetBool(heap_getattr(tuple, ATTNUM_EXCLUDED, descriptor, &is_null));
	datum = heap_getattr(tuple, ATTNUM_COLUMNS, descriptor, &is_null);
	if (!is_null)
	{
		ArrayIterator names = array_create_iterator(DatumGetArrayTypeP(datum), 0, NULL);

		while (array_iterate(names, &datum, &is_null))
			if (!is_null)
				registration->columns = lappend(registration->columns, DatumGetName(datum)->data);
	}
	return registration;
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
		values[ATTNUM_COLUMNS - 1] = makeArrayResult(names, CurrentMemoryContext);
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

void
catalog_lock(Oid relid)
{
	LockDatabaseObject(RelationRelationId, relid, LOCK_SUBID, ExclusiveLock);
}

void
catalog_store(const Registration *registration)
{
	Relation catalog = open_catalog(RowExclusiveLock);
	List *old;

	if (catalog == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table \"gpu.registration_store\" of extension \"pg_gpu\" does not exist"));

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

/* The rows of the tables that the user may read. */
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
		if (user_may_know_table(decode(catalog, lfirst(cell))->relid))
			tuplestore_puttuple(result->setResult, lfirst(cell));
	table_close(catalog, AccessShareLock);
	return (Datum) 0;
}
