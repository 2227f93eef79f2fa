/*
 * carriers.c
 *	  The access method of the tables that carry what pg_gpu stores into and out of dumps.
 *
 * What pg_gpu stores is in materialized views, which no publication can include. pg_dump copies
 * only tables, so each store has a carrier: a table whose dump condition adds the store's rows.
 *
 * A carrier is always empty. It is a heap whose inserts go to the store, after the checks that
 * gpu.cache or gpu.pb_register would make, so anyone may insert. A trigger could not promise
 * this, since pg_restore --disable-triggers turns it off.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/namespace.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "cache/commands/carriers.h"
#include "cache/commands/restore.h"
#include "cache/commands/schema_commands.h"
#include "protobuf/sql/pb_restore.h"

PG_FUNCTION_INFO_V1(gpu_carrier_handler);

static bool
is_carrier(Relation rel, const char *name)
{
	return strcmp(RelationGetRelationName(rel), name) == 0 &&
		   RelationGetNamespace(rel) == get_namespace_oid("gpu", true);
}

static void
take_row(Relation rel, TupleTableSlot *slot, bool in_copy)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "restored row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(scratch);

	slot_getallattrs(slot);
	if (is_carrier(rel, REGISTRATION_CARRIER))
		restore_registration(slot);
	else if (is_carrier(rel, SCHEMA_CARRIER))
		restore_schema(slot);
	else if (is_carrier(rel, FILE_CARRIER))
		pb_restore_file(slot, in_copy);
	else
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("table \"%s\" cannot hold rows", RelationGetRelationName(rel)),
				errdetail("Its access method serves only the tables of pg_gpu."),
				errhint("Use ALTER TABLE ... SET ACCESS METHOD heap."));
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(scratch);
}

static void
insert_row(Relation rel, TupleTableSlot *slot, CommandId command, int options,
		   struct BulkInsertStateData *state)
{
	take_row(rel, slot, false);
}

/* COPY calls this, and then end_copy. */
static void
copy_rows(Relation rel, TupleTableSlot **slots, int n_slots, CommandId command, int options,
		  struct BulkInsertStateData *state)
{
	for (int i = 0; i < n_slots; i++)
		take_row(rel, slots[i], true);
}

static void
end_copy(Relation rel, int options)
{
	if (is_carrier(rel, FILE_CARRIER))
		pb_restore_end_copy();
}

static bool
needs_toast_table(Relation rel)
{
	return false;
}

/* ON CONFLICT's callbacks need an index, which heap's code refuses to build for another method. */
Datum
gpu_carrier_handler(PG_FUNCTION_ARGS)
{
	static TableAmRoutine routine;

	routine = *GetHeapamTableAmRoutine();
	routine.tuple_insert = insert_row;
	routine.multi_insert = copy_rows;
	routine.finish_bulk_insert = end_copy;
	routine.relation_needs_toast_table = needs_toast_table;
	PG_RETURN_POINTER(&routine);
}
