/*
 * group_agg.c
 *	  gpu.group_agg as an ordinary aggregate, for rows from any source.
 *
 * Rows go straight into a hash table. If offload is forced, later ones go to the engine in batches,
 * whose groups are merged into that table, while a batch has far fewer groups than rows. The final
 * function changes no total, so the aggregate also serves as a window function.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "common/compat.h"
#include "functions/group_batch.h"
#include "functions/group_partial.h"
#include "functions/group_table.h"

/* An input this short would not repay a round trip. */
#define ROWS_BEFORE_BATCH 32768
#define MIN_ROWS_TO_SEND 4096

/* Merging a group costs as much as adding up a few rows. */
#define MIN_ROWS_PER_GROUP 4

PG_FUNCTION_INFO_V1(gpu_group_agg_step);
PG_FUNCTION_INFO_V1(gpu_group_agg_final);
PG_FUNCTION_INFO_V1(gpu_group_agg_serialize);
PG_FUNCTION_INFO_V1(gpu_group_agg_deserialize);
PG_FUNCTION_INFO_V1(gpu_group_agg_combine);

typedef struct GroupInput
{
	GroupAggKinds kinds;
	Oid value_type;
	Oid collation;
} GroupInput;

typedef struct GroupState
{
	MemoryContext context;
	GroupInput input;
	GroupTable *table;
	GroupBatch *batch;	/* rows that are not in the table yet; or NULL */
	int rows_unbatched; /* since the last attempt to start a batch */
	bool backend_only;
} GroupState;

static GroupAggKinds
kinds_of(Oid key_type, Oid value_type)
{
	return (GroupAggKinds){.key = key_type == INT8OID ? GROUP_KEY_INT8 : GROUP_KEY_TEXT,
						   .value = group_agg_value_kind(value_type)};
}

static GroupState *
create_state(FunctionCallInfo fcinfo, GroupInput input)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "a part of gpu.group_agg was called outside an aggregate");

	GroupState *state = MemoryContextAllocZero(context, sizeof(GroupState));

	state->context = context;
	state->input = input;
	state->table = group_table_create(context, input.kinds, input.collation);
	return state;
}

static GroupInput
describe_input(FunctionCallInfo fcinfo)
{
	Oid value_type = get_fn_expr_argtype(fcinfo->flinfo, 2);

	return (GroupInput){.kinds = kinds_of(get_fn_expr_argtype(fcinfo->flinfo, 1), value_type),
						.value_type = value_type,
						.collation = PG_GET_COLLATION()};
}

static MemoryContext
create_scratch(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "gpu.group_agg merge",
								 ALLOCSET_DEFAULT_SIZES);
}

static void
add_batch_in_backend(GroupState *state)
{
	for (uint32 i = 0; i < group_batch_count(state->batch); i++)
	{
		GroupRow row = group_batch_row(state->batch, i);

		CHECK_FOR_INTERRUPTS();
		group_table_add(state->table, &row);
	}
}

/* Moves the batch's rows into the table. Returns whether the engine was of use. */
static bool
empty_batch(GroupState *state)
{
	MemoryContext scratch = create_scratch();
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	int n_rows = (int) group_batch_count(state->batch);
	List *groups = n_rows >= MIN_ROWS_TO_SEND ? group_batch_run(state->batch) : NIL;
	bool paid = groups != NIL && list_length(groups) <= n_rows / MIN_ROWS_PER_GROUP;
	ListCell *cell;

	if (groups == NIL)
		add_batch_in_backend(state);
	foreach (cell, groups)
	{
		CHECK_FOR_INTERRUPTS();
		group_table_merge(state->table, lfirst(cell));
	}
	group_batch_clear(state->batch);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return paid;
}

static void
end_batches(GroupState *state)
{
	if (state->batch == NULL)
		return;
	empty_batch(state);
	group_batch_free(state->batch);
	state->batch = NULL;
}

/* From such a value on, whether avg() overflows depends on each row in turn. */
static bool
may_overflow(const GroupState *state, NullableDatum value)
{
	return state->input.kinds.value == GROUP_VALUE_FLOAT8 && !value.isnull &&
		   fabs(DatumGetFloat8(value.value)) > GROUP_FLOAT_LIMIT &&
		   isfinite(DatumGetFloat8(value.value));
}

static void
add_row(GroupState *state, const GroupRow *row)
{
	if (unlikely(may_overflow(state, row->value)))
	{
		end_batches(state);
		state->backend_only = true;
	}
	if (state->batch == NULL || !group_batch_add(state->batch, row))
		group_table_add(state->table, row);

	if (state->batch == NULL)
	{
		if (!state->backend_only && ++state->rows_unbatched == ROWS_BEFORE_BATCH)
		{
			state->batch = group_batch_create(state->context, state->input.kinds);
			state->rows_unbatched = 0;
		}
	}
	else if (group_batch_is_full(state->batch) && !empty_batch(state))
	{
		end_batches(state);
		state->backend_only = true;
	}
}

Datum
gpu_group_agg_step(PG_FUNCTION_ARGS)
{
	GroupState *state = PG_ARGISNULL(0) ? create_state(fcinfo, describe_input(fcinfo))
										: (GroupState *) PG_GETARG_POINTER(0);
	GroupRow row = {.key = fcinfo->args[1], .value = fcinfo->args[2]};

	if (state->input.value_type == INT2OID)
		row.value.value = Int64GetDatum(PG_GETARG_INT16(2));
	else if (state->input.value_type == INT4OID)
		row.value.value = Int64GetDatum(PG_GETARG_INT32(2));
	add_row(state, &row);
	PG_RETURN_POINTER(state);
}

/* Returns how many there are. */
static int
finish_groups(GroupState *state)
{
	end_batches(state);
	state->rows_unbatched = 0;
	return group_table_count(state->table);
}

/* Strict, so no rows give NULL. */
Datum
gpu_group_agg_final(PG_FUNCTION_ARGS)
{
	GroupState *state = (GroupState *) PG_GETARG_POINTER(0);
	GroupAggBuilder *builder = group_agg_builder_create(get_fn_expr_rettype(fcinfo->flinfo));

	for (int i = 0, n = finish_groups(state); i < n; i++)
	{
		GroupTotals group = group_table_group(state->table, i);

		group_agg_builder_add(builder, &group);
	}
	return group_agg_builder_finish(builder, &fcinfo->isnull);
}

Datum
gpu_group_agg_serialize(PG_FUNCTION_ARGS)
{
	GroupState *state = (GroupState *) PG_GETARG_POINTER(0);
	StringInfoData buffer;

	pq_begintypsend(&buffer);
	pq_sendbytes(&buffer, (const char *) &state->input, sizeof(GroupInput));
	for (int i = 0, n = finish_groups(state); i < n; i++)
	{
		GroupTotals group = group_table_group(state->table, i);

		group_partial_put(&buffer, state->input.kinds, &group);
	}
	PG_RETURN_BYTEA_P(pq_endtypsend(&buffer));
}

/* Only the combine function sees the result, and that reads the groups straight from the bytes. */
Datum
gpu_group_agg_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}

Datum
gpu_group_agg_combine(PG_FUNCTION_ARGS)
{
	GroupState *state = PG_ARGISNULL(0) ? NULL : (GroupState *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(1))
	{
		fcinfo->isnull = state == NULL;
		PG_RETURN_POINTER(state);
	}

	bytea *partial = (bytea *) PG_GETARG_POINTER(1);
	StringInfoData buffer = {.data = VARDATA_ANY(partial), .len = (int) VARSIZE_ANY_EXHDR(partial)};
	GroupInput input;

	pq_copymsgbytes(&buffer, (char *) &input, sizeof(input));
	if (state == NULL)
		state = create_state(fcinfo, input);

	MemoryContext scratch = create_scratch();
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	while (buffer.cursor < buffer.len)
	{
		GroupTotals part = group_partial_get(&buffer, input.kinds);

		group_table_merge(state->table, &part);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	PG_RETURN_POINTER(state);
}

/* By the code that would run, since a name proves nothing. */
static bool
is_our_function(Oid function, PGFunction address)
{
	FmgrInfo info;

	if (!OidIsValid(function))
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == address;
}

bool
group_agg_recognize(const Aggref *aggref, GroupAggKinds *kinds)
{
	if (list_length(aggref->aggargtypes) != 2)
		return false;

	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggref->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggref->aggfnoid);

	Form_pg_aggregate aggregate = (Form_pg_aggregate) GETSTRUCT(tuple);
	bool ours = is_our_function(aggregate->aggtransfn, gpu_group_agg_step) &&
				is_our_function(aggregate->aggfinalfn, gpu_group_agg_final);

	ReleaseSysCache(tuple);
	*kinds = kinds_of(linitial_oid(aggref->aggargtypes), lsecond_oid(aggref->aggargtypes));
	return ours;
}
