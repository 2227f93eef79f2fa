/*
 * commands.c
 *	  gpu.cache, gpu.refresh and gpu.uncache.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "parser/scansup.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "cache/commands/commands.h"
#include "cache/commands/partition_commands.h"
#include "cache/commands/wait.h"
#include "cache/registry/transaction.h"
#include "common/choices.h"
#include "common/compat.h"

PG_FUNCTION_INFO_V1(gpu_cache);
PG_FUNCTION_INFO_V1(gpu_refresh);
PG_FUNCTION_INFO_V1(gpu_uncache);
PG_FUNCTION_INFO_V1(gpu_registrations_changed);

void
require_argument(FunctionCallInfo fcinfo, int position, const char *name)
{
	if (PG_ARGISNULL(position))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("argument \"%s\" must not be null", name));
}

/* Checked before any lock is taken, so that a stranger cannot hold one. Returns the name. */
static char *
require_owner(Oid relid)
{
	char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	if (!user_owns_relation(relid))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)), name);
	return name;
}

void
require_preload(const char *name)
{
	if (registry == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot cache \"%s\": pg_gpu was not loaded at server start", name),
				errhint("Add pg_gpu to shared_preload_libraries and restart the server."));
}

void
require_writable(const char *function)
{
	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot execute %s during recovery", function),
				errhint("Run it on the primary. A standby caches what its primary does."));
	PreventCommandIfReadOnly(function);
}

static bool
is_partitioned(Relation rel)
{
	return rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
}

static Relation
open_cacheable(Oid relid)
{
	Relation rel = relation_open(relid, AccessShareLock);
	Refusal refusal;

	if (!(is_partitioned(rel) ? table_is_lasting(rel, &refusal)
							  : table_is_cacheable(rel, &refusal)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot cache \"%s\": %s", RelationGetRelationName(rel), refusal.reason),
				errhint("%s", refusal.hint));
	return rel;
}

static int
hint_at_columns(Relation rel, const char *given)
{
	List *names = NIL;

	if (strchr(given, ',') != NULL)
		return errhint("Give each column as an element of its own, as in ARRAY['a', 'b'].");
	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), i);

		if (!attribute->attisdropped)
			names = lappend(names, NameStr(attribute->attname));
	}
	return names != NIL ? errhint("%s", suggest_names(given, names, '.')) : 0;
}

/* A name that matches only when its case is folded is taken as SQL would take it, unquoted. */
static AttrNumber
find_column(Relation rel, const char *name)
{
	Oid relid = RelationGetRelid(rel);
	AttrNumber attnum = get_attnum(relid, name);

	if (attnum == InvalidAttrNumber)
		attnum = get_attnum(relid, downcase_truncate_identifier(name, (int) strlen(name), false));
	if (attnum == InvalidAttrNumber)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" does not exist", name,
					   RelationGetRelationName(rel)),
				hint_at_columns(rel, name));
	if (attnum < 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot cache system column \"%s\"", name),
				errhint("Leave it out of the list."));
	return attnum;
}

/* The columns' names, each once. */
static List *
parse_columns(Relation rel, ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Bitmapset *attnums = NULL;
	List *names = NIL;
	Datum name;
	bool is_null;

	while (array_iterate(iterator, &name, &is_null))
	{
		CHECK_FOR_INTERRUPTS();
		if (is_null)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("a column name must not be null"));
		attnums = bms_add_member(attnums, find_column(rel, NameStr(*DatumGetName(name))));
	}
	if (attnums == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot cache \"%s\": the list of columns is empty",
					   RelationGetRelationName(rel)),
				errhint("Name a column, or leave the list out to cache them all."));

	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
		names = lappend(names, get_attname(RelationGetRelid(rel), (AttrNumber) attnum, false));
	return names;
}

static bool
holds_lock_on_any(const List *relids)
{
	ListCell *cell;
	LOCKTAG tag;

	foreach (cell, relids)
	{
		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		if (lock_is_held(&tag, AccessShareLock, true))
			return true;
	}
	return false;
}

/*
 * Loads the table, or those partitions of it. Closes it, and releases the lock that open_cacheable
 * took. Returns the counts of pages, which are 0 unless it has waited.
 */
static LoadResult
load(Relation rel, const List *relids, bool wait)
{
	char *name = pstrdup(RelationGetRelationName(rel));
	ListCell *cell;

	relation_close(rel, AccessShareLock);
	if (wait && !holds_lock_on_any(relids))
		return wait_for_loads(relids, name);

	foreach (cell, relids)
		transaction_load_at_commit(lfirst_oid(cell));
	if (wait)
		ereport(NOTICE, errmsg("\"%s\" will be loaded after this transaction commits", name),
				errdetail("The transaction holds a lock on it."));
	return (LoadResult){0};
}

/* Returns the tables to load. */
static List *
register_table(Relation rel, const Registration *registration)
{
	ColumnSet columns = columns_resolve(rel, registration->columns);
	List *relids = list_make1_oid(registration->relid);

	if (columns_to_bitmapset(&columns) == NULL)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot cache \"%s\": it has no stored column", RelationGetRelationName(rel)));
	require_engine(RelationGetRelationName(rel), false);

	partitions_lock_registrations(registration->relid);
	if (is_partitioned(rel))
		relids = partitions_register(registration);
	else
		transaction_register(rel, &columns, registration_find(registration->relid) != NULL);
	catalog_store(registration);
	CacheInvalidateRelcache(rel);
	return relids;
}

/* Loads the table again without the columns that queries can only return, if it has some. */
static void
leave_out_passengers(Registration *registration, LoadResult *loaded)
{
	Relation rel = open_cacheable(registration->relid);
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), i);
		char *name = pstrdup(NameStr(attribute->attname));

		if (attribute->attisdropped)
			continue;
		if (attribute->attlen < 0 && cached_type(attribute->atttypid)->is_opaque)
			appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", quote_identifier(name));
		else
			registration->columns = lappend(registration->columns, name);
	}
	if (names.len == 0 || registration->columns == NIL)
	{
		relation_close(rel, AccessShareLock);
		return;
	}
	ereport(NOTICE,
			errmsg("\"%s\" does not fit in the cache, so these columns are left out: %s",
				   RelationGetRelationName(rel), names.data),
			errdetail("The engine cannot compute on their types."),
			errhint("Raise pg_gpu.memory_limit, or give gpu.cache the list of columns."));
	*loaded = load(rel, register_table(rel, registration), true);
}

Datum
gpu_cache(PG_FUNCTION_ARGS)
{
	Registration registration = {0};
	Relation rel;
	char *name;

	require_argument(fcinfo, 0, "rel");
	require_argument(fcinfo, 2, "wait");
	registration.relid = PG_GETARG_OID(0);
	name = require_owner(registration.relid);
	require_preload(name);
	require_writable("gpu.cache");

	rel = open_cacheable(registration.relid);
	if (!PG_ARGISNULL(1))
		registration.columns = parse_columns(rel, PG_GETARG_ARRAYTYPE_P(1));

	List *relids = register_table(rel, &registration);

	if (!is_partitioned(rel) && find_inheritance_children(registration.relid, NoLock) != NIL)
		ereport(NOTICE,
				errmsg("caching \"%s\" does not cover the tables that inherit from it", name),
				errhint("Call gpu.cache on each of them too. pg_inherits lists them."));

	LoadResult loaded = load(rel, relids, PG_GETARG_BOOL(2));

	if (registration.columns == NIL && loaded.refused_pages > loaded.oversized_pages)
		leave_out_passengers(&registration, &loaded);
	report_left_out(name, &loaded);
	PG_RETURN_VOID();
}

Datum
gpu_refresh(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Relation rel;
	char *name;

	require_argument(fcinfo, 0, "rel");
	require_argument(fcinfo, 1, "wait");
	name = require_owner(relid);
	require_preload(name);
	rel = open_cacheable(relid);
	if (!partitions_any_registered(relid))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("\"%s\" is not cached", name), errhint("Use gpu.cache first."));
	require_engine(name, false);

	/* No survey may have found it yet. */
	LoadResult loaded = load(rel, partitions_enrol(relid), PG_GETARG_BOOL(1));

	report_left_out(name, &loaded);
	PG_RETURN_VOID();
}

Datum
gpu_uncache(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	char *name;

	require_argument(fcinfo, 0, "rel");
	name = require_owner(relid);
	require_writable("gpu.uncache");
	relation_close(relation_open(relid, AccessShareLock), NoLock);
	partitions_lock_registrations(relid);
	if (partitions_any_registered(relid))
		partitions_unregister(relid);
	else
		ereport(NOTICE, errmsg("\"%s\" is not cached, skipping", name));
	PG_RETURN_VOID();
}

/* The SQL of 0.1.0 names this, so pg_upgrade needs it. */
Datum
gpu_registrations_changed(PG_FUNCTION_ARGS)
{
	if (registry != NULL)
		transaction_survey_at_commit();
	return PointerGetDatum(NULL);
}
