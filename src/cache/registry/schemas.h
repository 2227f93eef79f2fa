/*
 * schemas.h
 *	  The store gpu.schema_store, which lists the schemas whose tables are all to be cached.
 */
#ifndef CACHE_REGISTRY_SCHEMAS_H
#define CACHE_REGISTRY_SCHEMAS_H

#include "nodes/pg_list.h"

/* These see all that has committed, and check no privilege. */
extern List *cached_schemas(void);
extern bool schema_is_cached(Oid schema);

/* Would those two have to wait for a lock, as they do while the extension is being altered? */
extern bool schemas_are_locked(void);

/* Held to the end of the transaction by whoever changes the schema's row. */
extern void schema_lock(Oid schema);
extern void schema_store(const char *name);

/* Returns whether there was a row. */
extern bool schema_delete(const char *name);

#endif /* CACHE_REGISTRY_SCHEMAS_H */
