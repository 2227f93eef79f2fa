/*
 * new_rows.h
 *	  Rows of the system catalogs as the current command has left them.
 *
 * An object access hook runs before the command's changes show in the catalog caches.
 */
#ifndef CACHE_COMMANDS_NEW_ROWS_H
#define CACHE_COMMANDS_NEW_ROWS_H

#include "access/attnum.h"
#include "access/htup.h"

/* Each returns a copy, or NULL. The index must begin with the column of the object's OID. */
extern HeapTuple new_row(Oid catalog, Oid index, AttrNumber oid_column, Oid object);
extern HeapTuple new_attribute_row(Oid relid, AttrNumber attnum);

#endif /* CACHE_COMMANDS_NEW_ROWS_H */
