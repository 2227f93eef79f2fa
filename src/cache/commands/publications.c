/*
 * publications.c
 *	  Keeps the carriers of carriers.c out of every publication.
 *
 * A carrier never changes, but a subscriber must have each table that is published. Only an
 * unlogged table escapes FOR ALL TABLES, and pg_dump on a standby leaves an unlogged table out.
 * So the carriers are unlogged exactly while a publication would cover them.
 *
 * One transaction may drop the last such publication while another creates one. Each locks the
 * carriers until it commits, and decides only once it has the lock.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_publication.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cache/commands/carriers.h"

PG_FUNCTION_INFO_V1(gpu_unpublish);

static void
run(const char *command)
{
	if (SPI_execute(command, false, 0) != SPI_OK_UTILITY)
		elog(ERROR, "could not run %s", command);
}

static bool
is_unlogged(Oid relid)
{
	return get_rel_persistence(relid) == RELPERSISTENCE_UNLOGGED;
}

static bool
is_covered(Oid schema)
{
	return GetAllTablesPublications() != NIL || GetSchemaPublications(schema) != NIL;
}

static void
unpublish(Oid schema, const char *name)
{
	Oid relid = get_relname_relid(name, schema);
	List *listing;

	if (!OidIsValid(relid))
		return;

	/* Two transactions that each raised a weak lock to the strong one would deadlock. */
	LockRelationOid(relid, is_unlogged(relid) != is_covered(schema) ? AccessExclusiveLock
																	: AccessShareLock);

	/* Each of these commands fires the event trigger again, which may shorten the list. */
	while ((listing = GetRelationPublications(relid)) != NIL)
	{
		const char *publication = get_publication_name(linitial_oid(listing), false);

		ereport(NOTICE,
				errmsg("leaving table \"gpu.%s\" out of publication \"%s\"", name, publication),
				errdetail("It belongs to pg_gpu, and is always empty."));
		run(psprintf("ALTER PUBLICATION %s DROP TABLE gpu.%s", quote_identifier(publication),
					 name));
	}
	if (is_unlogged(relid) != is_covered(schema))
		run(psprintf("ALTER TABLE gpu.%s SET %s", name,
					 is_unlogged(relid) ? "LOGGED" : "UNLOGGED"));
}

/* Both an event trigger and a function that the extension's scripts call. */
Datum
gpu_unpublish(PG_FUNCTION_ARGS)
{
	Oid schema = get_namespace_oid("gpu", true);

	SPI_connect();
	unpublish(schema, REGISTRATION_CARRIER);
	unpublish(schema, FILE_CARRIER);
	unpublish(schema, SCHEMA_CARRIER);
	SPI_finish();
	PG_RETURN_VOID();
}
