/*
 * new_rows.c
 *	  Rows of the system catalogs as the current command has left them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_attribute.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "cache/commands/new_rows.h"

static HeapTuple
first_match(Oid catalog, Oid index, ScanKeyData *keys, int n_keys)
{
	Relation rel = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(rel, index, true, SnapshotSelf, n_keys, keys);
	HeapTuple row = heap_copytuple(systable_getnext(scan));

	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return row;
}

HeapTuple
new_row(Oid catalog, Oid index, AttrNumber oid_column, Oid object)
{
	ScanKeyData key;

	ScanKeyInit(&key, oid_column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	return first_match(catalog, index, &key, 1);
}

HeapTuple
new_attribute_row(Oid relid, AttrNumber attnum)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], Anum_pg_attribute_attrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	ScanKeyInit(&keys[1], Anum_pg_attribute_attnum, BTEqualStrategyNumber, F_INT2EQ,
				Int16GetDatum(attnum));
	return first_match(AttributeRelationId, AttributeRelidNumIndexId, keys, lengthof(keys));
}
