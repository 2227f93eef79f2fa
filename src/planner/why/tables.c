/*
 * tables.c
 *	  What the cache lacks of a table that a query reads, and the call that would supply it.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cache/registry/client.h"
#include "common/access.h"
#include "common/choices.h"
#include "executor/parameters.h"
#include "planner/cost/cost.h"
#include "planner/why/why.h"

static List *
column_names(Oid relid, const Bitmapset *attnums)
{
	List *names = NIL;

	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
		if (OidIsValid(get_atttype(relid, (AttrNumber) attnum)))
			names = lappend(names, get_attname(relid, (AttrNumber) attnum, false));
	return names;
}

static char *
describe_columns(List *names, const char *state)
{
	return psprintf(list_length(names) > 1 ? "columns %s are %s" : "column %s is %s",
					enumerate_names(names, "and"), state);
}

static Bitmapset *
evicted_columns(Oid relid)
{
	TableKey key = {.database = MyDatabaseId, .relid = relid};
	struct iovec part = message_part(&key, sizeof(key));
	Engine *engine = engine_acquire();
	const TableReply *reply = engine_call(engine, REQUEST_DESCRIBE, &part, 1);
	Bitmapset *attnums = NULL;

	for (uint32 i = 0; reply != NULL && i < reply->n_columns; i++)
	{
		const ColumnReply *column = (const ColumnReply *) (reply + 1) + i;

		if (column->evicted && column->key.attnum > 0)
			attnums = bms_add_member(attnums, column->key.attnum);
	}
	engine_release(engine);
	return attnums;
}

Refusal
refusal_at_execution(const ScannedTable *table, ParamListInfo arguments)
{
	Oid relid = table->scan.relid;
	HeapAllowance allowance;
	Refusal refusal;

	if (is_supposing())
		return (Refusal){0};
	if (!table->estimate.loaded)
		return (Refusal){"the table is not loaded yet", "See gpu.cached_tables."};
	if (arguments != NULL && !parameters_select_enough(&table->scan, table_stored_relids(table),
													   arguments, &allowance, &refusal))
		return refusal;
	if (table_heap_memory_share(table) > 1)
		return memory_refusal(table);

	List *evicted =
		column_names(relid, bms_intersect(evicted_columns(relid), table_columns_needed(table)));

	if (evicted == NIL)
		return (Refusal){0};
	return (Refusal){describe_columns(evicted, "evicted from the cache"),
					 "Call gpu.refresh() on the table, or raise pg_gpu.memory_limit."};
}

/* With NIL, the call is for all columns. */
static char *
cache_hint(Oid relid, List *columns)
{
	const char *name = DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relid)));
	StringInfoData hint;
	ListCell *cell;

	initStringInfo(&hint);
	appendStringInfo(&hint, "%s SELECT gpu.cache(%s",
					 user_may_load(relid) ? "Run" : "Have a superuser run",
					 quote_literal_cstr(name));
	foreach (cell, columns)
		appendStringInfo(&hint, "%s%s%s", cell == list_head(columns) ? ", ARRAY[" : ", ",
						 quote_literal_cstr(lfirst(cell)), lnext(columns, cell) == NULL ? "]" : "");
	appendStringInfoString(&hint, ");");
	return hint.data;
}

static bool
blames_any(const Finding *finding, List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
		if (strstr(finding->refusal.reason,
				   describe_columns(list_make1(lfirst(cell)), "not cached")) != NULL)
			return true;
	return false;
}

/* The planner stops at the first column that is missing. This names them all. */
void
explain_uncached(List *findings, const ScannedTable *table)
{
	Oid relid = table->scan.relid;
	Bitmapset *needed = table_columns_needed(table);
	List *missing = column_names(relid, bms_difference(needed, table->estimate.columns));
	ListCell *cell;

	foreach (cell, findings)
	{
		Finding *finding = lfirst(cell);
		bool is_minor = finding->kind == CAUSE_MINOR;

		CHECK_FOR_INTERRUPTS();
		if (!is_refused(finding) || (finding->relid != relid && is_scan(finding)))
			continue;
		if (strcmp(finding->refusal.reason, NOT_CACHED_REASON) == 0 && !is_minor)
		{
			finding->refusal.hint = cache_hint(relid, NIL);
			finding->kind = CAUSE_UNCACHED;
		}
		else if (blames_any(finding, missing) && !is_minor)
			finding->refusal = (Refusal){
				describe_columns(missing, "not cached"),
				cache_hint(relid, column_names(relid, bms_union(needed, table->estimate.columns)))};
	}
}
