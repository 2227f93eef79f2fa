/*
 * columns.c
 *	  Which tables and columns can be cached, and how the engine knows them.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cache/registry/columns.h"
#include "common/compat.h"

/* All that is asked of a partitioned table, since an unlogged one may have logged partitions. */
bool
table_is_lasting(Relation rel, Refusal *refusal)
{
	return rel->rd_rel->relpersistence != RELPERSISTENCE_TEMP ||
		   refuse(refusal, "changes to a temporary table cannot be detected",
				  "Use a permanent table.");
}

bool
table_is_cacheable(Relation rel, Refusal *refusal)
{
	switch (rel->rd_rel->relkind)
	{
		case RELKIND_RELATION:
		case RELKIND_MATVIEW:
			break;
		case RELKIND_PARTITIONED_TABLE:
			return refuse(refusal, "a partitioned table has no rows of its own",
						  "Read its partitions through it.");
		case RELKIND_VIEW:
			return refuse(refusal, "a view has no rows of its own",
						  "Cache the tables that it reads.");
		case RELKIND_FOREIGN_TABLE:
			return refuse(refusal, "a foreign table's rows are stored elsewhere",
						  "Cache the table on its own server, or a materialized view of it here.");
		default:
			return refuse(refusal, "it is not a table", "Name a table or a materialized view.");
	}

	if (rel->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED)
		return refuse(refusal, "changes to an unlogged table cannot be detected",
					  "Use ALTER TABLE ... SET LOGGED.");
	if (!table_is_lasting(rel, refusal))
		return false;
	if (IsCatalogRelation(rel))
		return refuse(refusal, "system catalogs are updated in place",
					  "Cache a copy made with CREATE TABLE ... AS.");
	if (rel->rd_tableam != GetHeapamTableAmRoutine())
		return refuse(refusal, "the table's access method is not heap",
					  "Use ALTER TABLE ... SET ACCESS METHOD heap.");
	if (snapshots_may_expire())
		return refuse(refusal, "old_snapshot_threshold is on",
					  "Set old_snapshot_threshold to -1 and restart the server.");
	return true;
}

/* What can be told of that from a row of pg_class, with no lock. A partitioned table passes. */
bool
class_is_cacheable(const FormData_pg_class *table)
{
	if (table->relkind == RELKIND_PARTITIONED_TABLE)
		return table->relpersistence != RELPERSISTENCE_TEMP;
	return (table->relkind == RELKIND_RELATION || table->relkind == RELKIND_MATVIEW) &&
		   table->relpersistence == RELPERSISTENCE_PERMANENT && table->relam == HEAP_TABLE_AM_OID &&
		   !IsCatalogRelationOid(table->oid);
}

static bool
is_supported(Form_pg_attribute attribute)
{
	/* The planner replaces a virtual column with its expression. */
	return !attribute->attisdropped && attribute->attgenerated != ATTRIBUTE_GENERATED_VIRTUAL &&
		   cached_type(attribute->atttypid) != NULL;
}

static bool
is_named(Form_pg_attribute attribute, const List *names)
{
	ListCell *cell;

	foreach (cell, names)
		if (namestrcmp(&attribute->attname, lfirst(cell)) == 0)
			return true;
	return false;
}

/* The supported columns among those named, or with NIL among all. */
ColumnSet
columns_resolve(Relation rel, const List *names)
{
	ColumnSet columns = {0};

	for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(rel); attnum++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), attnum - 1);

		if (is_supported(attribute) && (names == NIL || is_named(attribute, names)))
			columns_add(&columns, (AttrNumber) attnum);
	}
	return columns;
}

Bitmapset *
columns_to_bitmapset(const ColumnSet *columns)
{
	Bitmapset *set = NULL;

	for (int i = 0; i < (int) lengthof(columns->words); i++)
		for (uint64 word = columns->words[i]; word != 0; word &= word - 1)
			set = bms_add_member(set, i * 64 + pg_rightmost_one_pos64(word));
	return set;
}

/* Lists the members that can still be cached, and returns their number. */
int
columns_list(Relation rel, const ColumnSet *columns, AttrNumber *attnums)
{
	int n_columns = 0;

	for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(rel); attnum++)
		if (columns_contain(columns, (AttrNumber) attnum) &&
			is_supported(TupleDescAttr(RelationGetDescr(rel), attnum - 1)))
			attnums[n_columns++] = (AttrNumber) attnum;
	return n_columns;
}

/* A hash of the storage and the columns. It only tells when to reload, so it may collide. */
uint64
columns_shape(Relation rel, const ColumnSet *columns)
{
	AttrNumber attnums[MaxHeapAttributeNumber];
	int n_columns = columns_list(rel, columns, attnums);
	TableKey table = table_key(rel);
	uint64 shape = hash_bytes_extended((const uint8 *) &table, sizeof(table), 0);

	for (int i = 0; i < n_columns; i++)
	{
		ColumnKey column = column_key(rel, attnums[i]);

		shape = hash_bytes_extended((const uint8 *) &column, sizeof(column), shape);
	}
	return shape;
}

/* A negative number stands for a column's sort keys. */
ColumnKey
column_key(Relation rel, AttrNumber attnum)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(rel), abs(attnum) - 1);
	ValueType value_type;

	if (!cache_value_type(attribute->atttypid, &value_type))
		elog(ERROR, "column %d of \"%s\" cannot be cached", attnum, RelationGetRelationName(rel));

	return (ColumnKey){.attnum = attnum,
					   .type_oid = attribute->atttypid,
					   .typmod = attribute->atttypmod,
					   .collation = attribute->attcollation,
					   .value_type = value_type};
}

TableKey
table_key(Relation rel)
{
	TableKey key = storage_key(relation_file(rel));

	key.relid = RelationGetRelid(rel);
	return key;
}

ColumnKey *
column_keys(Relation rel, const AttrNumber *attnums, int n_columns)
{
	ColumnKey *columns = palloc(n_columns * sizeof(ColumnKey));

	for (int i = 0; i < n_columns; i++)
		columns[i] = column_key(rel, attnums[i]);
	return columns;
}
