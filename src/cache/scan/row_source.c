/*
 * row_source.c
 *	  Opening a source whose rows all come from one of PostgreSQL's plans.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "cache/scan/query_job.h"

static void
open_without_parts(Engine *engine, TupleDesc descriptor, const AttrNumber *attnums, int n_columns)
{
	OpenRequest request = {.mode = OPEN_SOURCE, .n_columns = n_columns, .coded = true};
	ColumnKey *columns = palloc(n_columns * sizeof(ColumnKey));
	struct iovec message[] = {message_part(&request, sizeof(request)),
							  message_part(columns, n_columns * sizeof(ColumnKey))};

	for (int c = 0; c < n_columns; c++)
		columns[c] = (ColumnKey){
			.attnum = attnums[c],
			.value_type =
				cached_type(TupleDescAttr(descriptor, attnums[c] - 1)->atttypid)->value_type};
	engine_call(engine, REQUEST_OPEN, message, lengthof(message));
}

static BatchResult
send_rows(const CacheJob *job, PlanState *plan, BatchBuilder *batch)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext row = AllocSetContextCreate(job->context, "pg_gpu row", ALLOCSET_SMALL_SIZES);
	BatchResult result = BATCH_ADDED;

	while (result == BATCH_ADDED && job->engine->error == NULL)
	{
		MemoryContextSwitchTo(plan->state->es_query_cxt);

		TupleTableSlot *slot = ExecProcNode(plan);

		if (TupIsNull(slot))
			break;
		slot_getallattrs(slot);
		MemoryContextSwitchTo(row);
		result = batch_add_datums(batch, slot->tts_values, slot->tts_isnull);
		MemoryContextReset(row);
	}
	MemoryContextSwitchTo(caller);
	if (result == BATCH_ADDED)
		batch_finish(batch);
	return result;
}

bool
cache_job_add_rows(CacheJob *job, PlanState *plan, const AttrNumber *attnums, int n_columns,
				   Refusal *refusal)
{
	MemoryContext caller = MemoryContextSwitchTo(job->context);
	TupleDesc descriptor = ExecGetResultType(plan);

	if (job->engine == NULL)
		job->engine = engine_acquire();
	open_without_parts(job->engine, descriptor, attnums, n_columns);
	job->sources = lappend(job->sources, palloc0(sizeof(OpenSource)));

	BatchResult result =
		send_rows(job, plan, batch_create(job->engine, descriptor, attnums, n_columns, NULL));

	MemoryContextSwitchTo(caller);
	return job_took_rows(job, result, refusal);
}
