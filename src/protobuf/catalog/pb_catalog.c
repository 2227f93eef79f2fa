/*
 * pb_catalog.c
 *	  The store gpu.pb_file_store, which holds the registered protobuf schemas.
 *
 * Each role's files, imports included, make a pool of their own, so nothing that one role
 * registers can change or break what another's files mean.
 *
 * The store is a materialized view, so that no publication includes it. It is read and written as
 * a system catalog is, so its indexes must be plain. Every write invalidates its relcache entry,
 * and with that each backend's copy.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "common/compat.h"
#include "protobuf/catalog/pb_catalog.h"
#include "protobuf/catalog/pb_datum.h"

PG_FUNCTION_INFO_V1(gpu_pb_owner_in);
PG_FUNCTION_INFO_V1(gpu_pb_owner_out);
PG_FUNCTION_INFO_V1(gpu_pb_files_changed);
PG_FUNCTION_INFO_V1(gpu_pb_list_files);

/* Of the store, and of gpu.pb_files. */
enum
{
	COLUMN_OWNER,
	COLUMN_FILE,
	COLUMN_CREATED,
	COLUMN_CHANGED,
	COLUMN_MESSAGES,
	COLUMN_SINCE,
	COLUMN_DESCRIPTOR,
	N_COLUMNS
};

/* A role that is gone gets an OID from the top of the range, which clusters reach last. */
#define ORPHAN_OID_BITS 0xF0000000u

static struct
{
	Oid relid;
	bool is_current;
	MemoryContext context;
	List *rows;
	List *owners; /* of the pools linked so far */
	List *pools;
} copy;

char *
pb_from_utf8(const char *string)
{
	return pg_any_to_server(string, (int) strlen(string), PG_UTF8);
}

char *
pb_owner_name(Oid owner)
{
	char *name = GetUserNameFromId(owner, true);

	return name != NULL ? name : psprintf("unknown (OID=%u)", owner);
}

/* Unlike regrole, takes any name, so that a dump restores in a cluster that lacks the role. */
Datum
gpu_pb_owner_in(PG_FUNCTION_ARGS)
{
	const char *name = PG_GETARG_CSTRING(0);
	Oid role = get_role_oid(name, true);

	if (!OidIsValid(role))
		role = hash_bytes((const unsigned char *) name, (int) strlen(name)) | ORPHAN_OID_BITS;
	PG_RETURN_OID(role);
}

Datum
gpu_pb_owner_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(pb_owner_name(PG_GETARG_OID(0)));
}

/* The SQL of 0.1.0 names this, so pg_upgrade needs it. */
Datum
gpu_pb_files_changed(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "gpu.pb_files_changed was not called as a trigger");
	CacheInvalidateRelcache(((TriggerData *) fcinfo->context)->tg_relation);
	return PointerGetDatum(NULL);
}

static Relation
open_files(LOCKMODE mode)
{
	Relation files = NULL;

	/* ALTER EXTENSION may replace the store while we wait for the lock. */
	while (files == NULL)
	{
		Oid schema = get_namespace_oid("gpu", false);
		Oid relid = get_relname_relid("pb_file_store", schema);

		/* The upgrade from 0.1.0 reads the files from here. */
		if (!OidIsValid(relid))
			relid = get_relname_relid("pb_files", schema);
		if (!OidIsValid(relid))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("\"gpu.pb_file_store\" of extension \"pg_gpu\" does not exist"));
		files = try_table_open(relid, mode);
	}
	if (RelationGetNumberOfAttributes(files) != N_COLUMNS)
		elog(ERROR, "gpu.%s has been altered", RelationGetRelationName(files));
	return files;
}

PbRow *
pb_decode_row(const Datum *values, bool with_descriptor)
{
	PbRow *row = palloc0(sizeof(PbRow));
	char *file = TextDatumGetCString(values[COLUMN_FILE]);
	ArrayIterator names =
		array_create_iterator(DatumGetArrayTypeP(values[COLUMN_MESSAGES]), 0, NULL);
	ArrayIterator moments =
		array_create_iterator(DatumGetArrayTypeP(values[COLUMN_SINCE]), 0, NULL);
	Datum name;
	Datum since;
	bool no_name;
	bool no_moment;

	row->owner = DatumGetObjectId(values[COLUMN_OWNER]);
	row->file = pg_server_to_any(file, (int) strlen(file), PG_UTF8);
	row->created = DatumGetInt64(values[COLUMN_CREATED]);
	row->changed = DatumGetInt64(values[COLUMN_CHANGED]);
	if (with_descriptor)
		row->descriptor =
			pb_datum_bytes(PointerGetDatum(DatumGetByteaPCopy(values[COLUMN_DESCRIPTOR])));
	while (array_iterate(names, &name, &no_name) && array_iterate(moments, &since, &no_moment) &&
		   !no_name && !no_moment)
	{
		PbClaim *claim = palloc(sizeof(PbClaim));

		*claim = (PbClaim){TextDatumGetCString(name), DatumGetInt64(since)};
		row->claims = lappend(row->claims, claim);
	}
	return row;
}

static int
compare_changed(const ListCell *a, const ListCell *b)
{
	const PbRow *left = lfirst(a);
	const PbRow *right = lfirst(b);

	/* Restored rows may share a moment. */
	if (left->changed == right->changed)
		return strcmp(left->file, right->file);
	return left->changed < right->changed ? -1 : 1;
}

void
pb_sort_rows(List *rows)
{
	list_sort(rows, compare_changed);
}

/* One role's rows, or with InvalidOid all rows without their descriptors. */
List *
pb_catalog_read(Oid owner)
{
	Relation files = open_files(AccessShareLock);
	SysScanDesc scan = systable_beginscan(files, InvalidOid, false, NULL, 0, NULL);
	List *rows = NIL;
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Datum values[N_COLUMNS];
		bool nulls[N_COLUMNS];

		CHECK_FOR_INTERRUPTS();
		heap_deform_tuple(tuple, RelationGetDescr(files), values, nulls);
		if (OidIsValid(owner) && DatumGetObjectId(values[COLUMN_OWNER]) != owner)
			continue;

		PbRow *row = pb_decode_row(values, OidIsValid(owner));

		row->tid = tuple->t_self;
		rows = lappend(rows, row);
	}
	systable_endscan(scan);
	table_close(files, AccessShareLock);
	pb_sort_rows(rows);
	return rows;
}

/* Every row, for dumps, and for a REFRESH of the store to put back. */
Datum
gpu_pb_list_files(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Relation files = open_files(AccessShareLock);
	SysScanDesc scan = systable_beginscan(files, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;

	InitMaterializedSRF(fcinfo, 0);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		tuple = toast_flatten_tuple(tuple, RelationGetDescr(files));
		tuplestore_puttuple(result->setResult, tuple);
		heap_freetuple(tuple);
	}
	systable_endscan(scan);
	table_close(files, AccessShareLock);
	return (Datum) 0;
}

static void
note_invalidation(Datum unused, Oid relid)
{
	if (relid == copy.relid || !OidIsValid(relid))
		copy.is_current = false;
}

static MemoryContext
create_context(void)
{
	return AllocSetContextCreate(CurTransactionContext, "protobuf schemas", ALLOCSET_SMALL_MINSIZE,
								 ALLOCSET_SMALL_INITSIZE, ALLOCSET_DEFAULT_MAXSIZE);
}

List *
pb_catalog_rows(void)
{
	/* Taking the lock reads the pending invalidations. */
	Relation files = open_files(AccessShareLock);

	if (!OidIsValid(copy.relid))
		CacheRegisterRelcacheCallback(note_invalidation, 0);
	copy.relid = RelationGetRelid(files);
	table_close(files, AccessShareLock);
	if (copy.context != NULL && copy.is_current)
		return copy.rows;

	/* Callers may still hold parts of the old copy. */
	if (copy.context != NULL)
		MemoryContextSetParent(copy.context, TopTransactionContext);
	copy.context = NULL;
	copy.owners = copy.pools = NIL;

	/* Set first, so that a change made while we read is not lost. */
	copy.is_current = true;

	MemoryContext context = create_context();
	MemoryContext outer = MemoryContextSwitchTo(context);

	copy.rows = pb_catalog_read(InvalidOid);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(context, CacheMemoryContext);
	copy.context = context;
	return copy.rows;
}

List *
pb_catalog_owners(void)
{
	List *rows = pb_catalog_rows();
	List *owners = NIL;
	ListCell *cell;

	foreach (cell, rows)
		owners = list_append_unique_oid(owners, ((PbRow *) lfirst(cell))->owner);
	return owners;
}

const PbPool *
pb_catalog_pool(Oid owner)
{
	ListCell *cell;

	(void) pb_catalog_rows();
	foreach (cell, copy.owners)
		if (lfirst_oid(cell) == owner)
			return list_nth(copy.pools, foreach_current_index(cell));

	MemoryContext context = create_context();
	MemoryContext outer = MemoryContextSwitchTo(context);
	List *rows = pb_catalog_read(owner);
	PbVector files = {0};

	foreach (cell, rows)
		pb_append(&files, pb_read_file(((PbRow *) lfirst(cell))->descriptor));

	PbPool *pool = pb_link(files);

	MemoryContextSetParent(context, copy.context);
	MemoryContextSwitchTo(copy.context);
	copy.pools = lappend(copy.pools, pool);
	copy.owners = lappend_oid(copy.owners, owner);
	MemoryContextSwitchTo(outer);
	return pool;
}

/* Writers take turns until they commit. Readers never wait. */
void
pb_catalog_lock(const char *function)
{
	PreventCommandIfReadOnly(function);
	table_close(open_files(ShareRowExclusiveLock), NoLock);
}

static void
finish_write(Relation files)
{
	CacheInvalidateRelcache(files);
	table_close(files, NoLock);
	CommandCounterIncrement();
}

void
pb_catalog_store(PbRow *row)
{
	Relation files = open_files(RowExclusiveLock);
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ArrayBuildState *moments = initArrayResult(INT8OID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach (cell, row->claims)
	{
		const PbClaim *claim = lfirst(cell);

		accumArrayResult(names, CStringGetTextDatum(claim->message), false, TEXTOID,
						 CurrentMemoryContext);
		accumArrayResult(moments, Int64GetDatum(claim->since), false, INT8OID,
						 CurrentMemoryContext);
	}

	bool nulls[N_COLUMNS] = {0};
	Datum values[N_COLUMNS] = {
		[COLUMN_OWNER] = ObjectIdGetDatum(row->owner),
		[COLUMN_FILE] = CStringGetTextDatum(pb_from_utf8(row->file)),
		[COLUMN_CREATED] = Int64GetDatum(row->created),
		[COLUMN_CHANGED] = Int64GetDatum(row->changed),
		[COLUMN_MESSAGES] = makeArrayResult(names, CurrentMemoryContext),
		[COLUMN_SINCE] = makeArrayResult(moments, CurrentMemoryContext),
		[COLUMN_DESCRIPTOR] = pb_bytes_datum(row->descriptor),
	};
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(files), values, nulls);

	if (ItemPointerIsValid(&row->tid))
		CatalogTupleUpdate(files, &row->tid, tuple);
	else
		CatalogTupleInsert(files, tuple);
	finish_write(files);
}

void
pb_catalog_delete(PbRow *row)
{
	Relation files = open_files(RowExclusiveLock);

	CatalogTupleDelete(files, &row->tid);
	finish_write(files);
}
