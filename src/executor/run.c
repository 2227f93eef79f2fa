/*
 * run.c
 *	  Starting one execution on the engine.
 *
 * The query runs again each time that rows turn out to need constants that it lacked.
 */
#include "postgres.h"

#include "common/int.h"

#include "executor/constants.h"
#include "executor/ranks.h"
#include "executor/request.h"
#include "pg_gpu.h"

static bool
is_timed(const GpuState *state)
{
	const Instrumentation *instrument = state->custom.ss.ps.instrument;

	return instrument != NULL && instrument->need_timer;
}

/* Without a scan, the request names its columns but lacks the results for their dictionaries. */
static bool
build_request(Constants *constants, uint64 limit, CacheScan *scan, Request *request)
{
	Translator *translator = &request->translator;

	*request = (Request){.limit = limit};
	translator_init(translator, &constants->state->offload);
	constants_attach(constants, translator);
	translator->entries.source = scan ? supply_entries : NULL;
	translator->entries.source_context = &constants->state->entries;
	translator->collations.source = scan ? supply_ranks : NULL;
	constants->state->entries.scan = scan;
	return request_build(request);
}

static CacheScan *
open_scan(GpuState *state, Request *request, CacheScanInfo *info, Refusal *refusal)
{
	Snapshot snapshot = state->custom.ss.ps.state->es_snapshot;
	List *columns = operator_state(&request->translator, 0)->attnums;
	AttrNumber *attnums = palloc(list_length(columns) * sizeof(AttrNumber));
	ListCell *cell;

	foreach (cell, columns)
		attnums[foreach_current_index(cell)] = (AttrNumber) lfirst_int(cell);
	if (state->scan->partitions != NIL)
		return cache_scan_open_partitions(state->table, state->relids, snapshot, attnums,
										  list_length(columns), info, refusal);
	return cache_scan_open(state->table, snapshot, attnums, list_length(columns), info, refusal);
}

RunResult
run_on_engine(GpuState *state, uint64 limit, Refusal *refusal)
{
	RowReader *reader = &state->reader;
	Constants constants = {.state = state};
	CacheScanInfo info = {.allowance = gpu_offload == OFFLOAD_AUTO ? state->scan->allowance
																   : ANY_HEAP_PAGES};
	Request request;
	struct iovec pieces[QUERY_PIECES];

	state->totals.validation.enabled = reader->waiting.enabled = is_timed(state);
	for (;;)
	{
		if (!build_request(&constants, limit, NULL, &request))
		{
			*refusal = request.translator.refusal;
			return RUN_FAILED;
		}
		info.query = (const QueryHeader *) request.message.data;
		stopwatch_start(&state->totals.validation);
		reader->scan = open_scan(state, &request, &info, refusal);
		stopwatch_stop(&state->totals.validation);
		if (reader->scan == NULL)
			return RUN_DECLINED;
		if ((request.translator.entries.exprs != NIL ||
			 request.translator.collations.ranked != NIL) &&
			!build_request(&constants, limit, reader->scan, &request))
		{
			*refusal = request.translator.refusal;
			row_reader_close(reader);
			return RUN_FAILED;
		}
		query_finish(&request.translator.query, is_timed(state), pieces);
		stopwatch_start(&reader->waiting);
		reader->reply = cache_scan_run(reader->scan, pieces, refusal);
		stopwatch_stop(&reader->waiting);
		if (reader->reply != NULL)
			break;

		uint32 traps = cache_scan_traps(reader->scan);

		row_reader_close(reader);
		if (traps == 0 || !constants_settle(&constants, traps, refusal))
			return RUN_FAILED;
	}

	row_reader_start(reader, state->outputs, request.forms, request.n_cells);
	state->totals.ran_on_device = true;
	state->totals.used_ranks |= request.translator.collations.ranked != NIL;
	state->totals.used_keys |= request.translator.collations.used_keys;
	state->totals.device = info.device;
	state->totals.partitions += list_length(state->relids);
	state->totals.cached_pages += info.cached_pages;
	state->totals.heap_pages += info.heap_pages;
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
