/*
 * partitions.h
 *	  How registrations reach from a partitioned table to its partitions.
 */
#ifndef CACHE_REGISTRY_PARTITIONS_H
#define CACHE_REGISTRY_PARTITIONS_H

#include "cache/registry/catalog.h"
#include "cache/registry/registry.h"

/* partitions.c: these take no lock on a table, and pass over one that is gone. */

/* The top of a partition's tree; InvalidOid if the table is not a partition. */
extern Oid partition_root(Oid relid);

/* The same, but of a partitioned table, which may be the top itself. */
extern Oid partition_family(Relation parent);

/* The table itself, unless it is partitioned: then its partitions with storage, at any depth. */
extern List *stored_partitions(Oid relid);

/* A column's number in another table of the same tree. A negative number stays so. */
extern AttrNumber partition_attnum(Oid from, AttrNumber attnum, Oid to);
extern AttrNumber partition_same_column(Relation from, AttrNumber attnum, Relation to);

/* The registration under which the table is cached, its own or one from above; or NULL. */
extern Registration *registration_find(Oid relid);

/* One for each table with storage that is to be cached. */
extern List *registration_list(void);

/* Those of stored_partitions(), for a table that has this registration or inherits it. */
extern List *registration_expand(const Registration *registration);

/* Tells the engine of the family of a table that is to be loaded, if that is a partition. */
extern void partition_describe(Relation rel, OpenRequest *request, ColumnKey *columns);

/* Has the root's other tables loaded, in the background. */
extern void partition_load_siblings(Oid relid, Oid root);

/* partition_estimate.c: whether a query on that tree may read the partition from the cache. */
extern bool partition_can_serve(const CachedTable *table, Relation rel, Oid root);

/* partition_commands.c: provisionally enters a table's partitions in the registry. Lists them. */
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

#endif /* CACHE_REGISTRY_PARTITIONS_H */
