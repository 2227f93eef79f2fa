/*
 * run.c
 *	  Starting one execution on the engine.
 *
 * The query runs again each time that rows turn out to need constants that it lacked.
 */
#include "postgres.h"

#include "common/int.h"

#include "common/settings.h"
#include "executor/constants.h"
#include "executor/query_message.h"
#include "executor/ranks.h"

static bool
is_timed(const GpuState *state)
{
	const Instrumentation *instrument = state->custom.ss.ps.instrument;

	return instrument != NULL && instrument->need_timer;
}

/* Without a job, the request names its columns but lacks the results for their dictionaries. */
static bool
build_request(Constants *constants, uint64 limit, CacheJob *job, Request *request)
{
	Translator *translator = &request->translator;

	*request = (Request){.limit = limit};
	translator_init(translator, &constants->state->offload);
	constants_attach(constants, translator);
	translator->entries.source = job ? supply_entries : NULL;
	translator->entries.source_context = &constants->state->entries;
	translator->collations.source = job ? supply_ranks : NULL;
	constants->state->entries.job = job;
	return request_build(request);
}

/* Opens the job, whose one source is the node's table. */
static bool
open_job(GpuState *state, Translator *translator, CacheSource *source, Refusal *refusal)
{
	List *columns = operator_state(translator, 0)->attnums;
	AttrNumber *attnums = palloc(list_length(columns) * sizeof(AttrNumber));
	ListCell *cell;

	foreach (cell, columns)
		attnums[foreach_current_index(cell)] = (AttrNumber) lfirst_int(cell);
	*source = (CacheSource){.rel = state->table,
							.relids = state->relids,
							.attnums = attnums,
							.n_columns = list_length(columns),
							.allowance = gpu_offload == OFFLOAD_AUTO ? state->scan->allowance
																	 : ANY_HEAP_PAGES,
							.query = query_view(&translator->query)};
	stopwatch_start(&state->totals.validation);
	state->reader.job = cache_job_create();

	bool opened = cache_job_add_source(state->reader.job, source,
									   state->custom.ss.ps.state->es_snapshot, refusal);

	stopwatch_stop(&state->totals.validation);
	if (!opened)
		row_reader_close(&state->reader);
	return opened;
}

RunResult
run_on_engine(GpuState *state, uint64 limit, Refusal *refusal)
{
	RowReader *reader = &state->reader;
	Constants constants = {.state = state};
	CacheSource source;
	Request request;

	state->totals.validation.enabled = reader->waiting.enabled = is_timed(state);
	for (;;)
	{
		if (!build_request(&constants, limit, NULL, &request))
		{
			*refusal = request.translator.refusal;
			return RUN_FAILED;
		}
		if (!open_job(state, &request.translator, &source, refusal))
			return RUN_DECLINED;
		if ((request.translator.entries.exprs != NIL ||
			 request.translator.collations.ranked != NIL) &&
			!build_request(&constants, limit, reader->job, &request))
		{
			*refusal = request.translator.refusal;
			row_reader_close(reader);
			return RUN_FAILED;
		}
		stopwatch_start(&reader->waiting);
		reader->reply =
			cache_job_run(reader->job, &request.translator.query, is_timed(state), refusal);
		stopwatch_stop(&reader->waiting);
		if (reader->reply != NULL)
			break;

		uint32 traps = cache_job_traps(reader->job);

		row_reader_close(reader);
		if (traps == 0 || !constants_settle(&constants, traps, refusal))
			return RUN_FAILED;
	}

	row_reader_start(reader, state->outputs, request.forms, request.n_cells);
	state->totals.ran_on_device = true;
	state->totals.used_ranks |= request.translator.collations.ranked != NIL;
	state->totals.used_keys |= request.translator.collations.used_keys;
	state->totals.device = source.device;
	state->totals.partitions += list_length(state->relids);
	state->totals.cached_pages += source.cached_pages;
	state->totals.heap_pages += source.heap_pages;
	return RUN_OK;
}

/* The Limit node has evaluated both expressions by now, and has refused negative values. */
uint64
evaluate_limit(GpuState *state)
{
	const OffloadOperator *limit = offload_top(&state->offload, OPERATOR_LIMIT);
	NullableDatum count = {.isnull = true};
	NullableDatum offset = {.isnull = true};
	int64 rows;

	if (limit != NULL)
		count = evaluate_constant(state, linitial(limit->exprs));
	if (limit != NULL && lsecond(limit->exprs) != NULL)
		offset = evaluate_constant(state, lsecond(limit->exprs));
	if (count.isnull || pg_add_s64_overflow(DatumGetInt64(count.value),
											offset.isnull ? 0 : DatumGetInt64(offset.value), &rows))
		return NO_LIMIT;
	return rows;
}
