/*
 * partitions.h
 *	  How registrations reach from a schema to its tables, and from a table to its partitions.
 */
#ifndef CACHE_REGISTRY_PARTITIONS_H
#define CACHE_REGISTRY_PARTITIONS_H

#include "cache/registry/catalog.h"
#include "cache/registry/registry.h"

/* These take no lock on a table, and pass over one that is gone. */

/* The top of a partition's tree; InvalidOid if the table is not a partition. */
extern Oid partition_root(Oid relid);

/* The same, but of a partitioned table, which may be the top itself. */
extern Oid partition_family(Relation parent);

/* The table itself, unless it is partitioned: then its partitions with storage, at any depth. */
extern List *stored_partitions(Oid relid);

/* A column's number in another table of the same tree. A negative number stays so. */
extern AttrNumber partition_attnum(Oid from, AttrNumber attnum, Oid to);
extern AttrNumber partition_same_column(Relation from, AttrNumber attnum, Relation to);

/* A Form_pg_class for each table of any kind, and each materialized view, but for partitions. */
extern List *top_tables(void);

/* Would the table be cached for its schema's sake, if it had no row and were not a partition? */
extern bool schema_covers(Oid relid);

/* The registration under which the table is cached: its own, one from above, or its schema's. */
extern Registration *registration_find(Oid relid);

/* Would the partition be cached, if it had no row? */
extern bool is_registered_from_above(Oid relid);

/* One for each table with storage that is to be cached. */
extern List *registration_list(void);

/* Those of stored_partitions(), for a table that has this registration or inherits it. */
extern List *registration_expand(const Registration *registration);

/* Tells the engine of the family of a table that is to be loaded, if that is a partition. */
extern void partition_describe(Relation rel, OpenRequest *request, ColumnKey *columns);

/* Has the root's other tables loaded, in the background. */
extern void partition_load_siblings(Oid relid, Oid root);

#endif /* CACHE_REGISTRY_PARTITIONS_H */
