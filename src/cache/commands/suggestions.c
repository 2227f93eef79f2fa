/*
 * suggestions.c
 *	  The function behind gpu.suggestions: the uncached tables that PostgreSQL scans at length.
 *
 * The cache takes the place of sequential scans, so the rows that those have read measure the gain.
 * No table is locked or read.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_index.h"
#include "funcapi.h"
#include "pgstat.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "cache/commands/memory_guess.h"
#include "cache/registry/partitions.h"
#include "common/access.h"

PG_FUNCTION_INFO_V1(gpu_list_suggestions);

/* PostgreSQL reads a smaller table in about the time that a request to the engine takes. */
#define LEAST_ROWS 10000

/* Scans that read fewer on average have stopped early, as for LIMIT or EXISTS. */
#define LEAST_ROWS_PER_SCAN 1000

/* The count of a table's rows is an estimate, and may be this far below what an index build read.
 */
#define ROWS_MARGIN 1.1

/* Of a table, or of all its uncached partitions. */
typedef struct Usage
{
	double rows;
	int64 scans;
	int64 rows_read;
	double rows_indexed; /* the rows that one build of each index reads */
	int64 rows_written;
	double bytes;
} Usage;

static int64
counted(PGFunction counter, Oid relid)
{
	return DatumGetInt64(DirectFunctionCall1(counter, ObjectIdGetDatum(relid)));
}

static int
count_indexes(Oid relid)
{
	Relation indexes = table_open(IndexRelationId, AccessShareLock);
	ScanKeyData key;
	int count = 0;

	ScanKeyInit(&key, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));

	SysScanDesc scan = systable_beginscan(indexes, IndexIndrelidIndexId, true, NULL, 1, &key);

	while (systable_getnext(scan) != NULL)
		count++;
	systable_endscan(scan);
	table_close(indexes, AccessShareLock);
	return count;
}

static void
add_usage(Usage *usage, Oid relid, Oid top)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	Form_pg_class table = row != NULL ? (Form_pg_class) GETSTRUCT(row) : NULL;

	if (table == NULL || !class_is_cacheable(table) || registration_find(relid) != NULL)
		return;

	double rows =
		table->reltuples > 0 ? table->reltuples : (double) counted(pg_stat_get_live_tuples, relid);

	/* One query scans many partitions, so their scans are not added up. */
	usage->scans = Max(usage->scans, counted(pg_stat_get_numscans, relid));
	usage->rows += rows;
	usage->rows_read += counted(pg_stat_get_tuples_returned, relid);
	usage->rows_indexed += ROWS_MARGIN * rows * count_indexes(relid);
	usage->rows_written += counted(pg_stat_get_tuples_inserted, relid) +
						   counted(pg_stat_get_tuples_updated, relid) +
						   counted(pg_stat_get_tuples_deleted, relid);
	usage->bytes += guess_memory(table, rows, top);
}

static void
suggest(ReturnSetInfo *result, const FormData_pg_class *table)
{
	const char *schema = get_namespace_name(table->relnamespace);
	Usage usage = {0};
	ListCell *cell;

	if (schema == NULL || !class_is_cacheable(table) || !user_may_see_counts(table->oid) ||
		registration_find(table->oid) != NULL)
		return;
	foreach (cell, stored_partitions(table->oid))
	{
		CHECK_FOR_INTERRUPTS();
		add_usage(&usage, lfirst_oid(cell), table->oid);
	}

	/*
	 * The statistics count an index build as a scan. An index may also be older than they are, or
	 * than the rows, so the counts are shown as they stand.
	 */
	int64 rows_queried = usage.rows_read - (int64) usage.rows_indexed;

	if (usage.rows < LEAST_ROWS || rows_queried < Max(usage.scans, 1) * LEAST_ROWS_PER_SCAN)
		return;

	char *name = quote_qualified_identifier(schema, NameStr(table->relname));
	Datum values[] = {
		ObjectIdGetDatum(table->oid),
		Int64GetDatum((int64) usage.rows),
		Int64GetDatum(usage.scans),
		Int64GetDatum(usage.rows_read),
		Int64GetDatum(usage.rows_written),
		Int64GetDatum((int64) usage.bytes),
		CStringGetTextDatum(psprintf("SELECT gpu.cache(%s);", quote_literal_cstr(name)))};
	bool nulls[lengthof(values)] = {0};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
gpu_list_suggestions(PG_FUNCTION_ARGS)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "suggestion", ALLOCSET_DEFAULT_SIZES);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, top_tables())
	{
		MemoryContext outer = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		suggest((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell));
		MemoryContextSwitchTo(outer);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	return (Datum) 0;
}
