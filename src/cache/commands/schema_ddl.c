/*
 * schema_ddl.c
 *	  Follows tables into and out of cached schemas, and those schemas' renames and drops.
 *
 * For a table this only asks for work at the commit, so the user's command neither waits nor fails
 * for want of an engine or of room. A table that it misses, such as one that was created while its
 * schema was being cached, is found by the next survey.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "cache/commands/new_rows.h"
#include "cache/commands/schema_commands.h"
#include "cache/registry/columns.h"
#include "cache/registry/schemas.h"
#include "cache/registry/transaction.h"
#include "common/compat.h"

/* pg_upgrade creates the objects first, and brings the store's rows later. */
static bool
may_have_cached_schemas(void)
{
	return !IsBinaryUpgrade && OidIsValid(get_namespace_oid("gpu", true));
}

/* The schema that decides whether the table of this row of pg_class is cached, or InvalidOid. */
static Oid
deciding_schema(HeapTuple row)
{
	Form_pg_class table = row != NULL ? (Form_pg_class) GETSTRUCT(row) : NULL;

	return table != NULL && class_is_cacheable(table) ? table->relnamespace : InvalidOid;
}

void
table_created_or_altered(Oid relid)
{
	if (!may_have_cached_schemas())
		return;

	HeapTuple before = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	HeapTuple after = new_row(RelationRelationId, ClassOidIndexId, Anum_pg_class_oid, relid);
	Oid old_schema = deciding_schema(before);
	Oid new_schema = deciding_schema(after);

	if (old_schema == new_schema)
		return;
	if (schemas_are_locked())
		transaction_survey_at_commit();
	else if (before != NULL)
	{
		if (schema_is_cached(old_schema) != schema_is_cached(new_schema))
			transaction_survey_at_commit();
	}
	else if (RELKIND_HAS_STORAGE(((Form_pg_class) GETSTRUCT(after))->relkind) &&
			 schema_is_cached(new_schema))
		transaction_adopt_at_commit(relid);
}

void
schema_altered(Oid schema)
{
	if (!may_have_cached_schemas())
		return;

	const char *old_name = get_namespace_name(schema);
	HeapTuple row =
		new_row(NamespaceRelationId, NamespaceOidIndexId, Anum_pg_namespace_oid, schema);

	if (old_name == NULL || row == NULL)
		return;

	const char *new_name = NameStr(((Form_pg_namespace) GETSTRUCT(row))->nspname);

	if (strcmp(old_name, new_name) == 0)
		return;
	schema_lock(schema);
	if (schema_delete(old_name))
		schema_store(new_name);
}

void
schema_dropped(Oid schema)
{
	const char *name = may_have_cached_schemas() ? get_namespace_name(schema) : NULL;

	if (name == NULL)
		return;
	schema_lock(schema);
	schema_delete(name);
}
