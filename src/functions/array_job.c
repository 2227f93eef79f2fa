/*
 * array_job.c
 *	  Having the engine work through the elements of an array.
 *
 * A job is one query over batches. Each element travels with its ordinal, which breaks a sort's
 * ties, and otherwise says where its result belongs.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "cache/registry/client.h"
#include "cache/registry/registry.h"
#include "common/compat.h"
#include "common/query_builder.h"
#include "common/settings.h"
#include "functions/array_job.h"

/* For fewer elements the backend needs about as long as a round trip to the engine takes. */
#define MIN_ELEMENTS 32768

typedef enum JobColumn
{
	COLUMN_ELEMENT,
	COLUMN_ORDINAL
} JobColumn;

static const char *const task_names[] = {[TASK_REVERSE] = "reverse_all",
										 [TASK_ARGSORT] = "argsort",
										 [TASK_TAKE] = "take",
										 [TASK_LOOKUP] = "lookup"};

static ValueType
input_type(const ArrayJob *job)
{
	return job->task == TASK_TAKE ? VALUE_INT : VALUE_STRING;
}

static ValueType
result_type(const ArrayJob *job)
{
	return job->task == TASK_REVERSE || job->task == TASK_TAKE ? VALUE_STRING : VALUE_INT;
}

/* Sends as many elements as fill a batch, and returns how many. */
static int
send_batch(Engine *engine, const ArrayJob *job, int first)
{
	const Elements *input = job->input;
	bool of_strings = input_type(job) == VALUE_STRING;
	size_t room = Min((uint32) (input->count - first), BATCH_TARGET_ROWS);
	uint64 *present = palloc0(bitmap_bytes(room));
	uint64 *every = palloc0(bitmap_bytes(room));
	int64 *ordinals = palloc(room * sizeof(int64));
	int64 *positions = palloc(room * sizeof(int64));
	uint32 *ends = (uint32 *) positions;
	StringInfoData bytes;
	uint32 n = 0;

	initStringInfo(&bytes);
	for (; n < room && (uint32) bytes.len < BATCH_TARGET_BYTES; n++)
	{
		Datum value = input->values[first + n];
		bool is_null = input->nulls[first + n];

		present[n / 64] |= (uint64) !is_null << (n % 64);
		every[n / 64] |= UINT64CONST(1) << (n % 64);
		ordinals[n] = first + n;
		if (of_strings && !is_null)
			appendBinaryStringInfoNT(&bytes, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
		if (of_strings)
			ends[n] = bytes.len;
		else
			positions[n] = is_null ? 0 : DatumGetInt32(value) - 1;
	}

	BatchHeader header = {.n_rows = n};
	struct iovec parts[] = {
		message_part(&header, sizeof(header)),
		message_part(present, bitmap_bytes(n)),
		message_part(positions, n * (of_strings ? sizeof(uint32) : sizeof(int64))),
		message_part(bytes.data, bytes.len),
		message_part(every, bitmap_bytes(n)),
		message_part(ordinals, n * sizeof(int64))};

	engine_send(engine, REQUEST_BATCH, parts, lengthof(parts));
	pfree(present);
	pfree(every);
	pfree(ordinals);
	pfree(positions);
	pfree(bytes.data);
	return (int) n;
}

/* The query's constants are a TableEntry for each string, and then the array as it lies. */
static size_t
constant_bytes(const Elements *table)
{
	return table ? table->count * sizeof(TableEntry) + ARR_SIZE(table->array) : 0;
}

static void
add_table(StringInfo constants, const Elements *table)
{
	int64 start = (int64) (table->count * sizeof(TableEntry));

	enlargeStringInfo(constants, (int) constant_bytes(table));
	for (int i = 0; i < table->count; i++)
	{
		const char *string = DatumGetPointer(table->values[i]);
		TableEntry entry = {.state = ENTRY_NULL};

		if (!table->nulls[i])
			entry =
				(TableEntry){.number = start + (VARDATA_ANY(string) - (const char *) table->array),
							 .length = VARSIZE_ANY_EXHDR(string)};
		appendBinaryStringInfo(constants, (const char *) &entry, sizeof(entry));
	}
	appendBinaryStringInfo(constants, (const char *) table->array, (int) ARR_SIZE(table->array));
}

static int
add_result(QueryBuilder *query, const ArrayJob *job, int element)
{
	ExprNode node = {.type = result_type(job), .args = {element, NO_NODE, NO_NODE}};

	if (job->task == TASK_REVERSE)
	{
		node.op = EXPR_REVERSE;
		node.detail = GetDatabaseEncoding() == PG_UTF8;
		return query_add_node(query, node);
	}
	node.op = job->task == TASK_TAKE ? EXPR_ELEMENT : EXPR_SEARCH;
	node.length = job->table->count;
	add_table(&query->constants, job->table);
	return query_add_node(query, node);
}

static RowsReply *
run_query(Engine *engine, const ArrayJob *job)
{
	struct iovec parts[QUERY_PIECES];
	QueryBuilder query;

	query_builder_init(&query);

	int scan = query_add_operator(&query, OPERATOR_SCAN, NO_OPERATOR, 0);
	int element = query_add_column(&query, scan, COLUMN_ELEMENT, input_type(job));
	QueryTerm ordinal = {.node = query_add_column(&query, scan, COLUMN_ORDINAL, VALUE_INT)};
	int outputs = query_add_operator(&query, OPERATOR_PROJECT, scan, 0);

	if (job->task != TASK_ARGSORT)
		query_add_term(&query, (QueryTerm){.node = add_result(&query, job, element)});
	query_add_term(&query, ordinal);
	if (job->task == TASK_ARGSORT)
	{
		query_add_operator(&query, OPERATOR_SORT, outputs, 0);
		query_add_term(
			&query, (QueryTerm){.node = element, .flags = job->descending ? TERM_DESCENDING : 0});
		query_add_term(&query, ordinal);
	}
	query_finish(&query, false, parts);

	RowsReply *reply = engine_call(engine, REQUEST_RUN, parts, lengthof(parts));

	query_builder_free(&query);
	return reply;
}

static void
store_results(const ArrayJob *job, const RowsReply *reply, int n_before, Elements *results)
{
	const uint64 *cells = (const uint64 *) (reply + 1);

	if (job->task == TASK_ARGSORT)
	{
		for (uint32 row = 0; row < reply->n_rows; row++)
			results->values[n_before + row] = Int32GetDatum(cells[row] + 1);
		return;
	}

	const uint64 *ordinals = cells + reply->n_rows;
	const uint8 *nulls = (const uint8 *) (ordinals + reply->n_rows);

	for (uint32 row = 0; row < reply->n_rows; row++)
	{
		uint64 cell = cells[row];
		uint64 at = ordinals[row];

		results->nulls[at] = nulls[row] || (job->task == TASK_LOOKUP && cell == 0);
		if (result_type(job) == VALUE_INT)
			results->values[at] = Int32GetDatum(cell);
		else if (!nulls[row])
			results->values[at] = PointerGetDatum(
				cstring_to_text_with_len((const char *) reply + (uint32) cell, (int) (cell >> 32)));
	}
}

/* Only a sort gains: the backend does the other tasks in less time than sending the array takes. */
static bool
is_worth_sending(const ArrayJob *job)
{
	return job->input->count >= MIN_ELEMENTS &&
		   gpu_offload >= (job->task == TASK_ARGSORT ? OFFLOAD_AUTO : OFFLOAD_FORCE);
}

bool
array_job_run(const ArrayJob *job, Elements *results)
{
	int n_results = 0;

	if (registry == NULL || !is_worth_sending(job) ||
		constant_bytes(job->table) > QUERY_MAX_CONSTANT_BYTES)
		return false;

	ValueType types[] = {[COLUMN_ELEMENT] = input_type(job), [COLUMN_ORDINAL] = VALUE_INT};
	Engine *engine = engine_acquire();

	engine_open_rows(engine, types, lengthof(types));
	for (int first = 0; first < job->input->count && engine->error == NULL;)
	{
		CHECK_FOR_INTERRUPTS();
		first += send_batch(engine, job, first);
	}
	for (RowsReply *reply = run_query(engine, job); reply != NULL;
		 reply = reply->done ? NULL : engine_call(engine, REQUEST_FETCH, NULL, 0))
	{
		store_results(job, reply, n_results, results);
		n_results += (int) reply->n_rows;
	}
	engine_release(engine);

	if (engine->error != NULL)
		elog(DEBUG1, "gpu.%s: the backend does the work: %s", task_names[job->task], engine->error);
	else
		elog(DEBUG1, "gpu.%s: the engine returned %d elements", task_names[job->task], n_results);
	return engine->error == NULL;
}
