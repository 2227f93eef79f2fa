/*
 * entry_tables.c
 *	  Evaluating a function for each entry of a column's dictionary.
 *
 * An entry may belong to no row that the query can see. So an error is caught, neither reported nor
 * logged, and marks the entry; if a row reaches that, the ordinary plan runs and raises the error
 * afresh. A subtransaction cannot begin in a parallel query, and the listed functions need none:
 * all they can hold is a catalog entry, which a resource owner gives back.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "cache/registry/columns.h"
#include "common/compat.h"
#include "executor/entry_tables.h"
#include "translate/emit.h"

/* A table is kept in the backend, and sent with every execution. */
#define MAX_TABLE_BYTES (64u << 20)

typedef struct Bytes
{
	const char *data; /* NULL once they are among the table's strings, at "offset" */
	uint32 offset;
	uint32 length;
} Bytes;

typedef struct StringSlot
{
	Bytes key;
	uint32 hash;
	char status;
} StringSlot;

static const char *
bytes_data(const StringInfoData *strings, Bytes bytes)
{
	return bytes.data ? bytes.data : strings->data + bytes.offset;
}

static bool
bytes_equal(const StringInfoData *strings, Bytes a, Bytes b)
{
	return a.length == b.length &&
		   memcmp(bytes_data(strings, a), bytes_data(strings, b), a.length) == 0;
}

#define SH_PREFIX distinct
#define SH_ELEMENT_TYPE StringSlot
#define SH_KEY_TYPE Bytes
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) (key).data, (int) (key).length)
#define SH_EQUAL(table, a, b) bytes_equal((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct EntryTable
{
	const Expr *original;
	MemoryContext context; /* of all that follows */
	Expr *bound;		   /* NULL if there are no results */
	uint64 dictionary;
	EntryResults results;
	distinct_hash *distinct; /* the results' strings, so that each is stored once */
	bool too_large;
} EntryTable;

/* One pass over new entries. */
typedef struct Evaluation
{
	EntryTable *table;
	ExprState *expr;
	ExprContext *econtext;
	ResourceOwner owner;
	const CachedType *column;
	Oid type;
	const CachedType *cached;
} Evaluation;

static uint32
table_count(const EntryTable *table)
{
	return table->results.entries.len / sizeof(TableEntry);
}

/* What a function raises over a value, as opposed to a cancel or a fault of the server. */
static bool
is_about_value(int sqlstate)
{
	switch (ERRCODE_TO_CATEGORY(sqlstate))
	{
		case ERRCODE_DATA_EXCEPTION:
		case ERRCODE_FEATURE_NOT_SUPPORTED:
		case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
		case ERRCODE_PROGRAM_LIMIT_EXCEEDED:
			return true;
		default:
			return sqlstate == ERRCODE_INTERNAL_ERROR || sqlstate == ERRCODE_OUT_OF_MEMORY;
	}
}

/* From PostgreSQL 17 on, an owner that has been released can take nothing more. */
static void
drop_owner(ResourceOwner owner)
{
	ResourceOwnerRelease(owner, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	ResourceOwnerRelease(owner, RESOURCE_RELEASE_LOCKS, false, false);
	ResourceOwnerRelease(owner, RESOURCE_RELEASE_AFTER_LOCKS, false, false);
	ResourceOwnerDelete(owner);
}

static ResourceOwner
create_owner(void)
{
	return ResourceOwnerCreate(CurrentResourceOwner, "pg_gpu entries");
}

/* False if the expression raised an error. */
static bool
try_evaluate(Evaluation *evaluation, NullableDatum *result)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner caller = CurrentResourceOwner;
	uint32 holdoff = InterruptHoldoffCount;
	volatile bool succeeded = true;

	CurrentResourceOwner = evaluation->owner;
	PG_TRY();
	{
		result->value = ExecEvalExpr(evaluation->expr, evaluation->econtext, &result->isnull);
	}
	PG_CATCH();
	{
		CurrentResourceOwner = caller;
		if (!is_about_value(geterrcode()))
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		InterruptHoldoffCount = holdoff;
		drop_owner(evaluation->owner);
		evaluation->owner = create_owner();
		succeeded = false;
	}
	PG_END_TRY();
	CurrentResourceOwner = caller;
	return succeeded;
}

static TableEntry
store_string(EntryTable *table, const char *data, uint32 length)
{
	StringInfo strings = &table->results.strings;
	bool found;

	if (length > MAX_TABLE_BYTES - strings->len)
	{
		table->too_large = true;
		return (TableEntry){.state = ENTRY_FAILS};
	}

	StringSlot *slot =
		distinct_insert(table->distinct, (Bytes){.data = data, .length = length}, &found);

	if (!found)
	{
		slot->key = (Bytes){.offset = strings->len, .length = length};
		appendBinaryStringInfo(strings, data, (int) length);
	}
	return (TableEntry){.number = slot->key.offset, .length = length};
}

static TableEntry
store_result(Evaluation *evaluation, NullableDatum result)
{
	if (result.isnull || evaluation->cached->value_type != VALUE_STRING)
		return datum_entry(NULL, evaluation->type, result);

	Value string = datum_to_value(evaluation->cached, result.value);

	return store_string(evaluation->table, (const char *) string.bytes, string.length);
}

/* data is NULL for the column's NULL. */
static TableEntry
evaluate_entry(Evaluation *evaluation, const char *data, uint32 length)
{
	ExprContext *econtext = evaluation->econtext;
	MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	TableEntry entry = {.state = ENTRY_FAILS};
	NullableDatum result;

	CHECK_FOR_INTERRUPTS();
	econtext->domainValue_isNull = data == NULL;
	if (data != NULL)
		econtext->domainValue_datum =
			value_to_datum(evaluation->column, value_string((const uint8 *) data, length));
	if (try_evaluate(evaluation, &result))
		entry = store_result(evaluation, result);
	MemoryContextSwitchTo(caller);
	ResetExprContext(econtext);
	return entry;
}

/* Evaluates those of the reply's entries, which begin at "first", that the table lacks. */
static void
add_entries(Evaluation *evaluation, const EntriesReply *reply, uint32 first)
{
	EntryTable *table = evaluation->table;
	const uint32 *ends = (const uint32 *) (reply + 1);
	const char *bytes = (const char *) ends + round_up(reply->count * sizeof(uint32), 8);

	for (uint32 i = table_count(table) - first; i < reply->count && !table->too_large; i++)
	{
		uint32 start = i > 0 ? ends[i - 1] : 0;
		TableEntry entry = evaluate_entry(evaluation, bytes + start, ends[i] - start);

		appendBinaryStringInfo(&table->results.entries, (const char *) &entry, sizeof(entry));
	}
}

static void
restart_table(Evaluation *evaluation, const EntryFunction *function, uint64 dictionary)
{
	EntryTable *table = evaluation->table;

	MemoryContextReset(table->context);

	MemoryContext caller = MemoryContextSwitchTo(table->context);

	table->bound = copyObject(function->bound);
	table->dictionary = dictionary;
	table->too_large = false;
	table->distinct = distinct_create(table->context, 64, &table->results.strings);
	initStringInfo(&table->results.entries);
	initStringInfo(&table->results.strings);
	MemoryContextSwitchTo(caller);
	table->results.of_null = evaluate_entry(evaluation, NULL, 0);
}

/* Others may add entries meanwhile, but none of the query's rows has their codes. */
static bool
complete_table(Evaluation *evaluation, const EntryFunction *function, CacheJob *job,
			   Refusal *refusal)
{
	EntryTable *table = evaluation->table;
	const EntriesReply *reply =
		cache_job_entries(job, function->source, function->column, 0, refusal);

	if (reply == NULL)
		return false;

	uint32 total = reply->total;

	if (table->dictionary != reply->dictionary || !equal(table->bound, function->bound))
		restart_table(evaluation, function, reply->dictionary);
	table->too_large |= total >= MAX_TABLE_BYTES / sizeof(TableEntry);
	add_entries(evaluation, reply, 0);
	while (table_count(table) < total && !table->too_large)
	{
		reply =
			cache_job_entries(job, function->source, function->column, table_count(table), refusal);
		if (reply == NULL)
			return false;
		add_entries(evaluation, reply, table_count(table));
	}
	return !table->too_large ||
		   gate_refuse(refusal, "Compute shorter strings.",
					   "the results for a column's dictionary exceed %u bytes", MAX_TABLE_BYTES);
}

static EntryTable *
find_table(EntryTables *tables, const Expr *original)
{
	ListCell *cell;

	foreach (cell, tables->tables)
	{
		if (equal(((EntryTable *) lfirst(cell))->original, original))
			return lfirst(cell);
	}

	MemoryContext caller = MemoryContextSwitchTo(tables->context);
	EntryTable *table = palloc0(sizeof(EntryTable));

	table->original = copyObjectImpl(original);
	table->context =
		AllocSetContextCreate(tables->context, "pg_gpu entries", ALLOCSET_DEFAULT_SIZES);
	tables->tables = lappend(tables->tables, table);
	MemoryContextSwitchTo(caller);
	return table;
}

const EntryResults *
supply_entries(void *context, const EntryFunction *function, Refusal *refusal)
{
	EntryTables *tables = context;
	Oid type = base_type(exprType((Node *) function->bound));
	Evaluation evaluation = {
		.table = find_table(tables, function->original),
		.expr = ExecInitExpr(function->bound, NULL),
		.econtext = CreateStandaloneExprContext(),
		.owner = create_owner(),
		.column = cached_type(function->column_type),
		.type = type,
		.cached = cached_type(type),
	};
	bool complete = complete_table(&evaluation, function, tables->job, refusal);

	drop_owner(evaluation.owner);
	FreeExprContext(evaluation.econtext, true);
	return complete ? &evaluation.table->results : NULL;
}
