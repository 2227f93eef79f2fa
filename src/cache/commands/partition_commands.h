/*
 * partition_commands.h
 *	  Registering and unregistering the partitions of a partitioned table.
 */
#ifndef CACHE_COMMANDS_PARTITION_COMMANDS_H
#define CACHE_COMMANDS_PARTITION_COMMANDS_H

#include "cache/registry/partitions.h"

/* Provisionally enters a table's partitions in the registry. Lists them. */
extern List *partitions_register(const Registration *registration);

/* For callers that may meet thousands of partitions, whose own locks could fill the lock table. */
extern void partitions_lock_tree(Oid relid);

/* These take any table, partitioned or not, and cover all that is below it. */
extern void partitions_lock_registrations(Oid relid);
extern bool partitions_any_registered(Oid relid);
extern void partitions_unregister(Oid relid);

/* Makes sure that the registry has the registered tables, and returns their OIDs. */
extern List *partitions_enrol(Oid relid);

/* The table is becoming a partition of the parent, or ceasing to be one. */
extern void partition_moves(Oid relid, Oid parent);

#endif /* CACHE_COMMANDS_PARTITION_COMMANDS_H */
