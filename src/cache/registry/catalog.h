/*
 * catalog.h
 *	  The store gpu.registration_store, which says what is to be cached in this database.
 */
#ifndef CACHE_REGISTRY_CATALOG_H
#define CACHE_REGISTRY_CATALOG_H

#include "nodes/pg_list.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"

/* Sets our lock on an object apart from any of PostgreSQL's. No column has this number. */
#define REGISTRATION_LOCK_SUBID 0x6770

typedef struct Registration
{
	Oid relid;
	List *columns; /* their names, or NIL for all that can be cached */
	bool excluded; /* the row keeps a table out, though its schema or a table above it is cached */
	Oid parent;	   /* the nearest registered table above; only partitions.c fills it in */
} Registration;

/* The columns of the store, and of gpu.registration_dump. */
enum
{
	REGISTRATION_RELATION,
	REGISTRATION_COLUMNS,
	REGISTRATION_EXCLUDED,
	N_REGISTRATION_FIELDS
};

/* From a row of either, whose first column names this table. Points into the values. */
extern Registration *catalog_decode(Oid relid, const Datum *values, const bool *nulls);

/* Does the relation exist, and is it of a kind that can have a row? */
extern bool catalog_may_list(Oid relid);

/* Is the relation a member of the extension? */
extern bool catalog_is_ours(Oid relid);

/* One of schema gpu. NULL if the extension is not installed, lacks it, or is being dropped. */
extern Relation catalog_open_store(const char *name, LOCKMODE mode);

/* These see all that has committed, whatever the isolation level, and check no privilege. */
extern List *catalog_list(void);
extern Registration *catalog_find(Oid relid);

/* Held to the end of the transaction by whoever changes the table's registration. */
extern void catalog_lock(Oid relid);
extern void catalog_wait(Oid relid); /* for whoever holds that lock, without keeping it */
extern void catalog_store(const Registration *registration);
extern void catalog_delete(Oid relid);

#endif /* CACHE_REGISTRY_CATALOG_H */
