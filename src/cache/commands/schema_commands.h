/*
 * schema_commands.h
 *	  Caching whole schemas.
 */
#ifndef CACHE_COMMANDS_SCHEMA_COMMANDS_H
#define CACHE_COMMANDS_SCHEMA_COMMANDS_H

#include "executor/tuptable.h"

/* Takes a deformed row of gpu.schema_dump, or passes over it with a notice. */
extern void restore_schema(const TupleTableSlot *slot);

/* schema_ddl.c: for the object access hook. The current command has just done this. */
extern void table_created_or_altered(Oid relid);
extern void schema_altered(Oid schema);
extern void schema_dropped(Oid schema);

#endif /* CACHE_COMMANDS_SCHEMA_COMMANDS_H */
