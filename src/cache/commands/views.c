/*
 * views.c
 *	  The functions behind gpu.cached_tables, gpu.cached_columns, gpu.load_progress and gpu.devices.
 */
#include "postgres.h"

#include "access/relation.h"
#include "funcapi.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "cache/commands/wait.h"
#include "cache/pages/validity.h"
#include "cache/registry/partitions.h"
#include "cache/wal/follow.h"
#include "common/access.h"
#include "common/compat.h"
#include "common/settings.h"

PG_FUNCTION_INFO_V1(gpu_list_tables);
PG_FUNCTION_INFO_V1(gpu_list_columns);
PG_FUNCTION_INFO_V1(gpu_list_loads);
PG_FUNCTION_INFO_V1(gpu_list_devices);

#define MAX_VIEW_COLUMNS 13
#define DEVICE_NOTE_COLUMN 5

#define NOT_PRELOADED \
	"pg_gpu is not preloaded; add it to shared_preload_libraries and restart the server"

typedef struct Row
{
	int n_columns;
	Datum values[MAX_VIEW_COLUMNS];
	bool nulls[MAX_VIEW_COLUMNS];
} Row;

static void
put_if(Row *row, bool known, Datum value)
{
	row->values[row->n_columns] = value;
	row->nulls[row->n_columns++] = !known;
}

static void
put(Row *row, Datum value)
{
	put_if(row, true, value);
}

static void
put_count(Row *row, uint64 count)
{
	put(row, Int64GetDatum((int64) count));
}

static void
put_text(Row *row, const char *text)
{
	put_if(row, text != NULL, text != NULL ? CStringGetTextDatum(text) : 0);
}

static void
emit(FunctionCallInfo fcinfo, Row *row)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

/* The table whose privileges let the user see this one: itself, its parent, or InvalidOid. */
static Oid
seen_through(const Registration *registration)
{
	if (user_may_see_counts(registration->relid))
		return registration->relid;
	return OidIsValid(registration->parent) && user_may_see_counts(registration->parent)
			   ? registration->parent
			   : InvalidOid;
}

static List *
readable_tables(void)
{
	List *readable = NIL;
	ListCell *cell;

	foreach (cell, registration_list())
		if (OidIsValid(seen_through(lfirst(cell))))
			readable = lappend(readable, lfirst(cell));
	return readable;
}

/* NULL if the engine does not hold the table. */
static const TableReply *
describe(Engine *engine, Oid relid)
{
	TableKey key = {.database = MyDatabaseId, .relid = relid};
	struct iovec part = message_part(&key, sizeof(key));

	return engine_call(engine, REQUEST_DESCRIBE, &part, 1);
}

/* Other loads may have evicted columns since the table's own. */
static void
count_evictions(Engine *engine, CachedTable *table)
{
	const TableReply *reply = describe(engine, table->id.relid);

	if (reply == NULL)
		return;
	table->last.bytes = reply->bytes;
	table->last.evicted_columns = reply->n_evicted;
}

/* Updates the copy to what a query would find now. A table that is locked stays as last loaded. */
static void
inspect(Oid relid, CachedTable *table)
{
	Relation rel;

	if (!ConditionalLockRelationOid(relid, AccessShareLock))
		return;

	rel = try_relation_open(relid, NoLock);
	if (rel != NULL && RELKIND_HAS_TABLE_AM(rel->rd_rel->relkind))
	{
		Refusal refusal;
		SourcePart part = {
			.rel = rel, .table = table, .version.n_blocks = RelationGetNumberOfBlocks(rel)};

		if (!table_is_cacheable(rel, &refusal))
		{
			table->loaded = false;
			table->error_code = ERRCODE_FEATURE_NOT_SUPPORTED;
			strlcpy(table->error, refusal.reason, sizeof(table->error));
		}
		if (table->loaded)
		{
			Engine *engine = engine_acquire();

			table->loaded = versions_open_source(engine, rel, NULL, 0, &part, 1, NULL) &&
							part.version.missing == MISSING_NOTHING;
			table->last.pages = table->loaded ? part.version.n_valid : 0;
			if (table->loaded)
				count_evictions(engine, table);
			engine_release(engine);
		}
		table->last.total_pages = part.version.n_blocks;
	}
	if (rel != NULL)
		relation_close(rel, NoLock);
	UnlockRelationOid(relid, AccessShareLock);
}

static const char *
state_name(const CachedTable *table, const char *error)
{
	if (table->loading && !table->loaded)
		return "loading";
	if (error != NULL)
		return "failed";
	if (!table->loaded)
		return "waiting";
	return table->last.refused_pages > 0 || table->last.evicted_columns > 0 ? "partial" : "ready";
}

/* Since the oldest change that the cache lacks, or since a load last had to leave pages out. */
static Datum
time_behind(const CachedTable *table)
{
	TimestampTz since = changes_backlog(table->last.storage, table->last.position).since;
	Interval *behind = palloc0(sizeof(Interval));

	if (table->last.unsettled_pages > 0)
		since = table->last.finished;
	behind->time = since != 0 ? Max(GetCurrentTimestamp() - since, 0) : 0;
	return IntervalPGetDatum(behind);
}

Datum
gpu_list_tables(PG_FUNCTION_ARGS)
{
	const char *failure =
		registry != NULL ? wait_for_engine(registry->supervisor == NULL) : NOT_PRELOADED;
	List *registrations = readable_tables();
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (registry != NULL && registrations != NIL)
		follow_to(wal_visible_end());
	foreach (cell, registrations)
	{
		const Registration *registration = lfirst(cell);
		Oid relid = registration->relid;
		CachedTable table = {0};
		const char *error;
		BlockNumber pages;
		Row row = {0};

		CHECK_FOR_INTERRUPTS();

		bool is_enrolled = registry_get(relid, &table);

		inspect(relid, &table);
		error = table.error_code != 0 ? table.error : failure;
		if (error == NULL && !is_enrolled && registry->n_tables >= gpu_max_tables)
			error = "the limit of cached tables has been reached; raise pg_gpu.max_tables";
		pages = table.loaded ? table.last.pages : 0;

		put(&row, ObjectIdGetDatum(relid));
		put_if(&row, OidIsValid(registration->parent), ObjectIdGetDatum(registration->parent));
		put_text(&row, state_name(&table, error));
		put_count(&row, table.loaded ? table.last.rows : 0);
		put_count(&row, pages);
		put_count(&row, table.last.total_pages - pages);
		put_count(&row, table.last.total_pages);
		put_count(&row, table.loaded ? table.last.bytes : 0);
		put_count(&row, pg_atomic_read_u64(&table.hits));
		put_count(&row, pg_atomic_read_u64(&table.fallbacks));
		put_if(&row, table.last.finished != 0, TimestampTzGetDatum(table.last.finished));
		put_text(&row, error);
		put_if(&row, table.loaded, table.loaded ? time_behind(&table) : 0);
		emit(fcinfo, &row);
	}
	return (Datum) 0;
}

static void
emit_column(FunctionCallInfo fcinfo, Oid relid, Oid seen_as, const ColumnReply *column)
{
	static const char *const encodings[] = {[ENCODING_PLAIN] = "plain",
											[ENCODING_PACKED] = "packed",
											[ENCODING_DICTIONARY] = "dictionary",
											[ENCODING_MIXED] = "mixed"};
	bool is_keys = column->key.attnum < 0;
	AttrNumber attnum = (AttrNumber) abs(column->key.attnum);
	HeapTuple attribute = SearchSysCacheCopyAttNum(relid, attnum);
	Row row = {0};

	if (attribute == NULL ||
		!user_may_read_column(seen_as, partition_attnum(relid, attnum, seen_as)))
		return;

	put(&row, ObjectIdGetDatum(relid));
	put(&row, NameGetDatum(&((Form_pg_attribute) GETSTRUCT(attribute))->attname));
	put_text(&row, column->evicted ? "evicted"
				   : is_keys	   ? "sort keys"
								   : encodings[column->encoding]);
	put_count(&row, column->bytes);
	put_if(&row, column->key.value_type == VALUE_STRING && !column->evicted,
		   Int64GetDatum(column->max_length));
	emit(fcinfo, &row);
}

Datum
gpu_list_columns(PG_FUNCTION_ARGS)
{
	List *registrations = readable_tables();
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, registrations)
	{
		const Registration *registration = lfirst(cell);
		Engine *engine = engine_acquire();
		const TableReply *reply = describe(engine, registration->relid);

		for (uint32 i = 0; reply != NULL && i < reply->n_columns; i++)
			emit_column(fcinfo, registration->relid, seen_through(registration),
						(const ColumnReply *) (reply + 1) + i);
		engine_release(engine);
	}
	return (Datum) 0;
}

static void
emit_load(FunctionCallInfo fcinfo, const LoaderSlot *loader)
{
	static const char *const phases[] = {[LOAD_STARTING] = "starting",
										 [LOAD_CHECKING] = "checking pages",
										 [LOAD_READING] = "reading pages",
										 [LOAD_PUBLISHING] = "publishing"};
	const LoadProgress *progress = &loader->progress;
	bool counted = progress->phase >= LOAD_READING;
	Row row = {0};

	put(&row, ObjectIdGetDatum(loader->relid));
	put(&row, Int32GetDatum(loader->pid));
	put(&row, TimestampTzGetDatum(progress->started));
	put_text(&row, phases[progress->phase]);
	put_if(&row, counted, Int64GetDatum(progress->pages_read));
	put_if(&row, counted, Int64GetDatum(progress->pages_to_read));
	emit(fcinfo, &row);
}

/* A first load's registration is not yet committed, so the catalog is not consulted. */
Datum
gpu_list_loads(PG_FUNCTION_ARGS)
{
	LoaderSlot loaders[MAX_LOADERS];

	InitMaterializedSRF(fcinfo, 0);
	if (registry == NULL)
		return (Datum) 0;

	LWLockAcquire(registry->lock, LW_SHARED);
	memcpy(loaders, registry->loaders, sizeof(loaders));
	LWLockRelease(registry->lock);
	for (const LoaderSlot *loader = loaders; loader < loaders + MAX_LOADERS; loader++)
		if (loader->database == MyDatabaseId && loader->pid != 0 && OidIsValid(loader->relid) &&
			user_may_see_counts(loader->relid))
			emit_load(fcinfo, loader);
	return (Datum) 0;
}

/* Only the note is known. */
static void
emit_missing_preload(FunctionCallInfo fcinfo)
{
	Row row = {0};

	while (row.n_columns < DEVICE_NOTE_COLUMN)
		put_if(&row, false, 0);
	put_text(&row, NOT_PRELOADED);
	emit(fcinfo, &row);
}

/* No row if the engine cannot start. */
Datum
gpu_list_devices(PG_FUNCTION_ARGS)
{
	const DeviceReply *reply;
	Engine *engine;
	Row row = {0};

	InitMaterializedSRF(fcinfo, 0);
	if (registry == NULL)
		emit_missing_preload(fcinfo);
	if (registry == NULL || wait_for_engine(true) != NULL)
		return (Datum) 0;

	engine = engine_acquire();
	reply = engine_call(engine, REQUEST_DEVICE, NULL, 0);
	if (reply != NULL)
	{
		put_text(&row, reply->kind == DEVICE_CUDA ? "cuda" : "cpu");
		put_text(&row, pnstrdup(reply->name, sizeof(reply->name)));
		put_count(&row, reply->memory_total);
		put_count(&row, reply->memory_used);
		put(&row, Int32GetDatum(reply->pid));
		put_text(&row, reply->note[0] ? pnstrdup(reply->note, sizeof(reply->note)) : NULL);
		emit(fcinfo, &row);
	}
	engine_release(engine);
	return (Datum) 0;
}
