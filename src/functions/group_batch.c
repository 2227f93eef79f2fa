/*
 * group_batch.c
 *	  Rows of gpu.group_agg, gathered for the engine to add up.
 *
 * Each batch is a query of its own, so no connection is held between batches.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "cache/registry/client.h"
#include "cache/registry/registry.h"
#include "common/compat.h"
#include "common/numeric_value.h"
#include "common/query_builder.h"
#include "common/settings.h"
#include "functions/group_batch.h"

/* With numerics and keys of the most bytes, a batch takes under 7 MB. */
#define BATCH_ROWS (1 << 17)
#define BATCH_KEY_BYTES (4 << 20)
#define LONGEST_KEY 1024

/* An outer GROUP BY has a state for each of its groups. The others add up in the backend. */
#define MAX_BATCHES 4

typedef enum Input
{
	INPUT_KEY,
	INPUT_VALUE,
	N_INPUTS
} Input;

struct GroupBatch
{
	MemoryContext context;
	MemoryContextCallback on_free;
	GroupAggKinds kinds;
	uint32 n_rows;
	uint32 n_key_bytes;
	uint64 nulls[N_INPUTS][BATCH_ROWS / 64];
	union
	{
		int64 *keys;
		uint32 *key_ends;
	};
	char *key_bytes;
	union
	{
		Datum *words; /* an int8 or a float8 */
		Value *numerics;
	};
};

static int n_batches;

static void
count_freed(void *unused)
{
	n_batches--;
}

static size_t
key_width(GroupAggKinds kinds)
{
	return kinds.key == GROUP_KEY_TEXT ? sizeof(uint32) : sizeof(int64);
}

static size_t
value_width(GroupAggKinds kinds)
{
	return kinds.value == GROUP_VALUE_NUMERIC ? sizeof(Value) : sizeof(Datum);
}

GroupBatch *
group_batch_create(MemoryContext parent, GroupAggKinds kinds)
{
	/* Adding a row to its group takes the backend about as long as sending it does. */
	if (registry == NULL || gpu_offload < OFFLOAD_FORCE || n_batches == MAX_BATCHES)
		return NULL;

	MemoryContext context =
		AllocSetContextCreate(parent, "gpu.group_agg batch", ALLOCSET_SMALL_SIZES);
	GroupBatch *batch = MemoryContextAllocZero(context, sizeof(GroupBatch));

	batch->context = context;
	batch->kinds = kinds;
	batch->keys = MemoryContextAlloc(context, BATCH_ROWS * key_width(kinds));
	batch->words = MemoryContextAlloc(context, BATCH_ROWS * value_width(kinds));
	if (kinds.key == GROUP_KEY_TEXT)
		batch->key_bytes = MemoryContextAlloc(context, BATCH_KEY_BYTES);
	batch->on_free.func = count_freed;
	MemoryContextRegisterResetCallback(context, &batch->on_free);
	n_batches++;
	return batch;
}

void
group_batch_free(GroupBatch *batch)
{
	MemoryContextDelete(batch->context);
}

static bool
put_key(GroupBatch *batch, NullableDatum key)
{
	if (batch->kinds.key == GROUP_KEY_INT8)
	{
		batch->keys[batch->n_rows] = DatumGetInt64(key.value);
		return true;
	}
	if (!key.isnull)
	{
		const text *string = DatumGetTextPP(key.value);
		size_t length = VARSIZE_ANY_EXHDR(string);

		if (length > LONGEST_KEY)
			return false;
		memcpy(batch->key_bytes + batch->n_key_bytes, VARDATA_ANY(string), length);
		batch->n_key_bytes += length;
	}
	batch->key_ends[batch->n_rows] = batch->n_key_bytes;
	return true;
}

static bool
put_value(GroupBatch *batch, NullableDatum value)
{
	if (batch->kinds.value != GROUP_VALUE_NUMERIC)
	{
		batch->words[batch->n_rows] = value.value;
		return true;
	}
	batch->numerics[batch->n_rows] = value.isnull ? value_int(0) : numeric_to_value(value.value);
	return batch->numerics[batch->n_rows].form != DECIMAL_UNFIT;
}

bool
group_batch_add(GroupBatch *batch, const GroupRow *row)
{
	uint32 position = batch->n_rows;

	if (!put_value(batch, row->value) || !put_key(batch, row->key))
		return false;
	batch->nulls[INPUT_KEY][position / 64] |= (uint64) row->key.isnull << (position % 64);
	batch->nulls[INPUT_VALUE][position / 64] |= (uint64) row->value.isnull << (position % 64);
	batch->n_rows++;
	return true;
}

bool
group_batch_is_full(const GroupBatch *batch)
{
	return batch->n_rows == BATCH_ROWS || batch->n_key_bytes > BATCH_KEY_BYTES - LONGEST_KEY;
}

uint32
group_batch_count(const GroupBatch *batch)
{
	return batch->n_rows;
}

static bool
is_null(const GroupBatch *batch, Input input, uint32 position)
{
	return (batch->nulls[input][position / 64] >> (position % 64) & 1) != 0;
}

GroupRow
group_batch_row(const GroupBatch *batch, uint32 position)
{
	GroupRow row = {.key.isnull = is_null(batch, INPUT_KEY, position),
					.value.isnull = is_null(batch, INPUT_VALUE, position)};

	if (batch->kinds.key == GROUP_KEY_TEXT)
	{
		uint32 start = position > 0 ? batch->key_ends[position - 1] : 0;

		row.key.value = PointerGetDatum(cstring_to_text_with_len(
			batch->key_bytes + start, (int) (batch->key_ends[position] - start)));
	}
	else
		row.key.value = Int64GetDatum(batch->keys[position]);
	row.value.value = batch->kinds.value == GROUP_VALUE_NUMERIC
						  ? NumericGetDatum(value_to_numeric(batch->numerics[position]))
						  : batch->words[position];
	return row;
}

void
group_batch_clear(GroupBatch *batch)
{
	batch->n_rows = 0;
	batch->n_key_bytes = 0;
	memset(batch->nulls, 0, sizeof(batch->nulls));
}

static ValueType
input_type(GroupAggKinds kinds, Input input)
{
	if (input == INPUT_KEY)
		return kinds.key == GROUP_KEY_TEXT ? VALUE_STRING : VALUE_INT;
	if (kinds.value == GROUP_VALUE_NUMERIC)
		return VALUE_NUMERIC;
	return kinds.value == GROUP_VALUE_FLOAT8 ? VALUE_FLOAT : VALUE_INT;
}

static struct iovec
present_rows(const GroupBatch *batch, Input input)
{
	size_t bytes = bitmap_bytes(batch->n_rows);
	uint64 *present = palloc(bytes);

	for (size_t i = 0; i < bytes / sizeof(uint64); i++)
		present[i] = ~batch->nulls[input][i];
	if (batch->n_rows % 64 != 0)
		present[batch->n_rows / 64] &= (UINT64CONST(1) << (batch->n_rows % 64)) - 1;
	return message_part(present, bytes);
}

static void
send_rows(Engine *engine, const GroupBatch *batch)
{
	BatchHeader header = {.n_rows = batch->n_rows};
	struct iovec parts[] = {message_part(&header, sizeof(header)),
							present_rows(batch, INPUT_KEY),
							message_part(batch->keys, batch->n_rows * key_width(batch->kinds)),
							message_part(batch->key_bytes, batch->n_key_bytes),
							present_rows(batch, INPUT_VALUE),
							message_part(batch->words, batch->n_rows * value_width(batch->kinds))};

	engine_send(engine, REQUEST_BATCH, parts, lengthof(parts));
}

/* The groups' columns are the GroupCells. */
static RowsReply *
run_query(Engine *engine, GroupAggKinds kinds)
{
	ValueType types[N_GROUP_CELLS] = {[GROUP_CELL_KEY] = input_type(kinds, INPUT_KEY)};
	ValueType value_type = input_type(kinds, INPUT_VALUE);
	struct iovec parts[QUERY_PIECES];
	QueryBuilder query;

	query_builder_init(&query);

	int scan = query_add_operator(&query, OPERATOR_SCAN, NO_OPERATOR, 0);
	int value = query_add_column(&query, scan, INPUT_VALUE, value_type);
	int groups = query_add_operator(&query, OPERATOR_AGGREGATE, scan, 0);

	query_add_key(&query, query_add_column(&query, scan, INPUT_KEY, types[GROUP_CELL_KEY]));
	for (int cell = GROUP_CELL_KEY + 1; cell < N_GROUP_CELLS; cell++)
	{
		QueryTerm aggregate = group_cell_aggregate(cell, value);

		types[cell] = aggregate_type(&aggregate, value_type);
		query_add_term(&query, aggregate);
	}
	query_add_operator(&query, OPERATOR_PROJECT, groups, 0);
	for (int cell = 0; cell < N_GROUP_CELLS; cell++)
		query_add_term(&query,
					   (QueryTerm){.node = query_add_column(&query, groups, cell, types[cell])});
	query_finish(&query, false, parts);

	RowsReply *reply = engine_call(engine, REQUEST_RUN, parts, lengthof(parts));

	query_builder_free(&query);
	return reply;
}

List *
group_batch_run(GroupBatch *batch)
{
	ValueType types[] = {input_type(batch->kinds, INPUT_KEY),
						 input_type(batch->kinds, INPUT_VALUE)};
	Engine *engine = engine_acquire();
	List *groups = NIL;

	engine_open_rows(engine, types, lengthof(types));
	send_rows(engine, batch);
	for (RowsReply *reply = run_query(engine, batch->kinds); reply != NULL;
		 reply = reply->done ? NULL : engine_call(engine, REQUEST_FETCH, NULL, 0))
	{
		for (uint32 row = 0; row < reply->n_rows; row++)
		{
			GroupTotals *group = palloc(sizeof(GroupTotals));

			*group = group_from_reply(reply, row, batch->kinds);
			if (batch->kinds.key == GROUP_KEY_TEXT && !group->key_is_null)
				group->key = datumCopy(group->key, false, -1);
			groups = lappend(groups, group);
		}
	}
	engine_release(engine);

	if (engine->error != NULL)
	{
		elog(DEBUG1, "gpu.group_agg: the backend adds up a batch of %u rows: %s", batch->n_rows,
			 engine->error);
		return NIL;
	}
	elog(DEBUG1, "gpu.group_agg: the engine made %d groups of a batch of %u rows",
		 list_length(groups), batch->n_rows);
	return groups;
}
