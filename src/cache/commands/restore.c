/*
 * restore.c
 *	  Registers the tables that a dump lists.
 *
 * A row that cannot be restored is never an error, which would undo all of a restore in one
 * transaction. The table is not locked, so that a parallel restore does not wait for its data.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "cache/commands/partition_commands.h"
#include "cache/commands/restore.h"
#include "cache/registry/transaction.h"
#include "common/access.h"
#include "common/compat.h"

/* Unlike to_regclass, raises no error for a schema that the user may not use. */
static Oid
find_relation(text *name)
{
	RangeVar *parts = makeRangeVarFromNameList(textToQualifiedNameList(name));

	if (parts->schemaname == NULL)
		return RelnameGetRelid(parts->relname);
	return get_relname_relid(parts->relname, get_namespace_oid(parts->schemaname, true));
}

/* NULL if the user may register the relation. */
static const char *
find_obstacle(Oid relid)
{
	if (!OidIsValid(relid))
		return "It does not exist.";
	if (!catalog_may_list(relid))
		return "It is not a permanent table or materialized view.";
	if (!user_owns_relation(relid))
		return "Only its owner may cache it.";
	if (!user_may_load(relid))
		return "The current user may not execute gpu.cache.";
	return NULL;
}

void
restore_registration(const TupleTableSlot *slot)
{
	text *name = DatumGetTextPP(slot->tts_values[REGISTRATION_RELATION]);
	Oid relid = find_relation(name);
	const char *obstacle = find_obstacle(relid);

	if (obstacle != NULL)
	{
		ereport(NOTICE, errmsg("relation %s will not be cached", text_to_cstring(name)),
				errdetail("%s", obstacle));
		return;
	}

	partitions_lock_registrations(relid);
	catalog_store(catalog_decode(relid, slot->tts_values, slot->tts_isnull));
	if (registry == NULL)
		return;

	/* A survey finds the new tables. Those that are cached already may now have other columns. */
	ListCell *cell;

	transaction_survey_at_commit();
	foreach (cell, stored_partitions(relid))
		if (registry_may_hold(lfirst_oid(cell)))
			transaction_load_at_commit(lfirst_oid(cell));
}
