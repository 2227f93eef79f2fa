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

#include "compat.h"
#include "cache/client.h"
#include "cache/registry.h"
#include "functions/array_job.h"
#include "pg_gpu.h"

/* For fewer elements the backend needs about as long as a round trip to the engine takes. */
#define MIN_ELEMENTS 32768

/* The query's nodes. The first two are also its columns. */
typedef enum JobNode
{
	NODE_ELEMENT,
	NODE_ORDINAL,
	NODE_RESULT
} JobNode;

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

static void
open_job(Engine *engine, const ArrayJob *job)
{
	ColumnKey columns[] = {[NODE_ELEMENT] = {.attnum = 1, .value_type = input_type(job)},
						   [NODE_ORDINAL] = {.attnum = 2, .value_type = VALUE_INT}};
	OpenRequest request = {.mode = OPEN_BATCHES, .n_columns = lengthof(columns)};
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(columns, sizeof(columns))};

	engine_call(engine, REQUEST_OPEN, parts, lengthof(parts));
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

static struct iovec
table_entries(const Elements *table)
{
	size_t size = table->count * sizeof(TableEntry);
	TableEntry *entries = palloc(size);

	for (int i = 0; i < table->count; i++)
	{
		const char *string = DatumGetPointer(table->values[i]);

		if (table->nulls[i])
			entries[i] = (TableEntry){.state = ENTRY_NULL};
		else
			entries[i] = (TableEntry){.number = (int64) size +
												(VARDATA_ANY(string) - (const char *) table->array),
									  .length = VARSIZE_ANY_EXHDR(string)};
	}
	return message_part(entries, size);
}

static ExprNode
column_node(JobNode column, ValueType type)
{
	return (ExprNode){
		.op = EXPR_COLUMN, .type = type, .args = {NO_NODE, NO_NODE, NO_NODE}, .number = column};
}

static ExprNode
result_node(const ArrayJob *job)
{
	ExprNode node = {.type = result_type(job), .args = {NODE_ELEMENT, NO_NODE, NO_NODE}};

	if (job->task == TASK_ARGSORT)
		return column_node(NODE_ORDINAL, VALUE_INT);
	if (job->task == TASK_REVERSE)
	{
		node.op = EXPR_REVERSE;
		node.detail = GetDatabaseEncoding() == PG_UTF8;
		return node;
	}
	node.op = job->task == TASK_TAKE ? EXPR_ELEMENT : EXPR_SEARCH;
	node.length = job->table->count;
	return node;
}

static RowsReply *
run_query(Engine *engine, const ArrayJob *job)
{
	const Elements *table = job->table;
	bool sorts = job->task == TASK_ARGSORT;
	RunRequest request = {0};
	ExprNode nodes[] = {column_node(NODE_ELEMENT, input_type(job)),
						column_node(NODE_ORDINAL, VALUE_INT), result_node(job)};
	QuerySortKey keys[] = {{.node = NODE_ELEMENT, .descending = job->descending},
						   {.node = NODE_ORDINAL}};
	int32 outputs[] = {NODE_RESULT, NODE_ORDINAL};
	QueryHeader header = {.limit = NO_LIMIT,
						  .filter = NO_NODE,
						  .having = NO_NODE,
						  .n_nodes = lengthof(nodes),
						  .n_sort_keys = sorts ? lengthof(keys) : 0,
						  .n_outputs = sorts ? 1 : lengthof(outputs),
						  .constant_bytes = constant_bytes(table)};
	struct iovec none = message_part(NULL, 0);
	struct iovec parts[] = {message_part(&request, sizeof(request)),
							message_part(&header, sizeof(header)),
							message_part(nodes, sizeof(nodes)),
							message_part(keys, header.n_sort_keys * sizeof(QuerySortKey)),
							message_part(outputs, header.n_outputs * sizeof(int32)),
							table ? table_entries(table) : none,
							table ? message_part(table->array, ARR_SIZE(table->array)) : none};

	return engine_call(engine, REQUEST_RUN, parts, lengthof(parts));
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

/* But for a sort, the backend does an element's work in less time than sending it takes. */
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

	Engine *engine = engine_acquire();

	open_job(engine, job);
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
