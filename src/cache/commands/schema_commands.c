/*
 * schema_commands.c
 *	  gpu.cache_schema and gpu.uncache_schema.
 *
 * Neither locks a table or waits for a load, so that neither holds up a schema that is being built.
 * The tables are loaded in the background, and evict no column that queries are using.
 */
#include "postgres.h"

#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cache/commands/commands.h"
#include "cache/commands/partition_commands.h"
#include "cache/commands/schema_commands.h"
#include "cache/commands/wait.h"
#include "cache/registry/schemas.h"
#include "cache/registry/transaction.h"
#include "common/access.h"

PG_FUNCTION_INFO_V1(gpu_cache_schema);
PG_FUNCTION_INFO_V1(gpu_uncache_schema);

static char *
existing_name(Oid schema)
{
	char *name = get_namespace_name(schema);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA),
				errmsg("schema with OID %u does not exist", schema));
	return name;
}

/* Checks the owner before it locks, so that a stranger cannot hold the lock. Returns the name. */
static char *
lock_own_schema(FunctionCallInfo fcinfo, const char *function)
{
	require_argument(fcinfo, 0, "schema");

	Oid schema = PG_GETARG_OID(0);
	char *name = existing_name(schema);

	if (!user_owns_schema(schema))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_SCHEMA, name);
	require_writable(function);
	schema_lock(schema);

	/* It may have been renamed or dropped meanwhile. */
	return existing_name(schema);
}

static bool
holds_users_tables(Oid schema)
{
	return !IsCatalogNamespace(schema) && !IsToastNamespace(schema) &&
		   !isAnyTempNamespace(schema) && schema != get_namespace_oid("gpu", true);
}

static void
report_uncacheable(Oid schema, const char *name)
{
	const char *example = NULL;
	int count = 0;
	ListCell *cell;

	foreach (cell, top_tables())
	{
		Form_pg_class table = lfirst(cell);

		if (table->relnamespace == schema && !class_is_cacheable(table) && count++ == 0)
			example = NameStr(table->relname);
	}
	if (count > 0)
		ereport(NOTICE,
				errmsg_plural("%d table of schema \"%s\" cannot be cached",
							  "%d tables of schema \"%s\" cannot be cached", count, count, name),
				errdetail("\"%s\" is unlogged, foreign or not stored as a heap.", example));
}

Datum
gpu_cache_schema(PG_FUNCTION_ARGS)
{
	char *name = lock_own_schema(fcinfo, "gpu.cache_schema");
	Oid schema = PG_GETARG_OID(0);

	if (!holds_users_tables(schema))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot cache schema \"%s\"", name),
				errdetail("It is temporary, or belongs to PostgreSQL or to pg_gpu."));
	require_preload(name);
	require_engine(name, false);
	schema_store(name);
	transaction_survey_at_commit();
	report_uncacheable(schema, name);
	PG_RETURN_VOID();
}

/* Those that no longer keep a table out of anything would come back to life with the schema. */
static void
drop_exclusions(Oid schema)
{
	ListCell *cell;

	foreach (cell, catalog_list())
	{
		const Registration *row = lfirst(cell);
		Oid root = partition_root(row->relid);

		CHECK_FOR_INTERRUPTS();
		if (!row->excluded || get_rel_namespace(OidIsValid(root) ? root : row->relid) != schema)
			continue;
		partitions_lock_tree(row->relid);
		row = catalog_find(row->relid);
		if (row != NULL && row->excluded && !is_registered_from_above(row->relid))
			catalog_delete(row->relid);
	}
}

Datum
gpu_uncache_schema(PG_FUNCTION_ARGS)
{
	char *name = lock_own_schema(fcinfo, "gpu.uncache_schema");
	List *before = registry != NULL ? registration_list() : NIL;
	ListCell *cell;

	if (!schema_delete(name))
	{
		ereport(NOTICE, errmsg("schema \"%s\" is not cached, skipping", name));
		PG_RETURN_VOID();
	}
	drop_exclusions(PG_GETARG_OID(0));
	foreach (cell, before)
	{
		Oid relid = ((Registration *) lfirst(cell))->relid;

		CHECK_FOR_INTERRUPTS();
		if (registration_find(relid) == NULL)
			transaction_forget_at_commit(MyDatabaseId, relid);
	}
	PG_RETURN_VOID();
}

/* NULL if the user may cache the schema. */
static const char *
find_obstacle(Oid schema)
{
	const Oid arguments[] = {REGNAMESPACEOID};

	if (!OidIsValid(schema))
		return "It does not exist.";
	if (!holds_users_tables(schema))
		return "It is temporary, or belongs to PostgreSQL or to pg_gpu.";
	if (!user_owns_schema(schema))
		return "Only its owner may cache it.";
	if (!user_may_execute("cache_schema", arguments, lengthof(arguments)))
		return "The current user may not execute gpu.cache_schema.";
	return NULL;
}

void
restore_schema(const TupleTableSlot *slot)
{
	const char *name = NameStr(*DatumGetName(slot->tts_values[0]));
	Oid schema = get_namespace_oid(name, true);
	const char *obstacle = find_obstacle(schema);

	if (obstacle != NULL)
	{
		ereport(NOTICE, errmsg("schema \"%s\" will not be cached", name),
				errdetail("%s", obstacle));
		return;
	}
	schema_lock(schema);
	schema_store(existing_name(schema));
	if (registry != NULL)
		transaction_survey_at_commit();
}
