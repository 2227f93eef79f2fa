/*
 * run.c
 *	  Starting one execution on the engine.
 *
 * The query runs again each time that rows turn out to need constants that it lacked.
 */
#include "postgres.h"

#include "access/table.h"
#include "common/int.h"
#include "executor/executor.h"

#include "common/settings.h"
#include "executor/constants.h"
#include "executor/parameters.h"
#include "executor/query_message.h"
#include "executor/ranks.h"

static bool
is_timed(const GpuState *state)
{
	const Instrumentation *instrument = state->custom.ss.ps.instrument;

	return instrument != NULL && instrument->need_timer;
}

static bool
is_reported(const GpuState *state)
{
	return !state->is_chain && state->custom.ss.ps.instrument != NULL;
}

/* Without a job, the request names its columns but lacks the results for their dictionaries. */
static bool
build_request(Constants *constants, uint64 limit, bool prefers_tables, CacheJob *job,
			  Request *request)
{
	Translator *translator = &request->translator;

	*request = (Request){.limit = limit};
	translator_init(translator, &constants->state->offload);
	translator->entries.preferred = prefers_tables;
	constants_attach(constants, translator);
	translator->entries.source = job ? supply_entries : NULL;
	translator->entries.source_context = &constants->state->entries;
	translator->collations.source = job ? supply_ranks : NULL;
	constants->state->entries.job = job;
	return request_build(request);
}

/* The positions in the input's plan, from 1, of these of its columns. */
static void
renumber_for_input(const OffloadScan *scan, AttrNumber *attnums, int n_columns)
{
	for (int c = 0; c < n_columns; c++)
	{
		int position = 0;

		while (list_nth_int(scan->plan_attnums, position) != attnums[c])
			position++;
		attnums[c] = (AttrNumber) (position + 1);
	}
}

static bool
open_input(GpuState *state, NodeSource *source, AttrNumber *attnums, int n_columns,
		   Refusal *refusal)
{
	MemoryContext caller = MemoryContextSwitchTo(source->input->state->es_query_cxt);

	if (source->has_run)
		ExecReScan(source->input);
	source->has_run = true;
	MemoryContextSwitchTo(caller);
	renumber_for_input(source->scan, attnums, n_columns);
	return cache_job_add_rows(state->reader.job, source->input, attnums, n_columns, refusal);
}

/* Adds the source to the job, and its pages to the counts. */
static bool
open_source(GpuState *state, NodeSource *source, Translator *translator, NodeTotals *counts,
			Refusal *refusal)
{
	List *columns = operator_state(translator, source->position)->attnums;
	AttrNumber *attnums = palloc(list_length(columns) * sizeof(AttrNumber));
	ListCell *cell;

	foreach (cell, columns)
		attnums[foreach_current_index(cell)] = (AttrNumber) lfirst_int(cell);
	if (source->input != NULL)
		return open_input(state, source, attnums, list_length(columns), refusal);

	CacheSource table = {.rel = table_open(source->scan->relid, AccessShareLock),
						 .relids = source->relids,
						 .attnums = attnums,
						 .n_columns = list_length(columns),
						 .allowance = source->allowance,
						 .query = query_view(&translator->query)};
	bool opened = cache_job_add_source(state->reader.job, &table,
									   state->custom.ss.ps.state->es_snapshot, refusal);

	table_close(table.rel, NoLock);
	if (!opened)
		state->blamed = source->scan->relid;
	counts->device = table.device;
	counts->partitions += source->scan->partitions != NIL ? list_length(source->relids) : 0;
	counts->cached_pages += table.cached_pages;
	counts->heap_pages += table.heap_pages;
	return opened;
}

static bool
open_job(GpuState *state, Translator *translator, NodeTotals *counts, Refusal *refusal)
{
	bool opened = true;

	*counts = (NodeTotals){0};
	stopwatch_start(&state->totals.validation);
	state->reader.job = cache_job_create();
	for (int s = 0; s < list_length(state->sources) && opened; s++)
		opened = open_source(state, list_nth(state->sources, s), translator, counts, refusal);
	stopwatch_stop(&state->totals.validation);
	if (!opened)
		row_reader_close(&state->reader);
	return opened;
}

static bool
rank_new_entries(CacheJob *job, List *columns, Refusal *refusal)
{
	List *done = NIL;
	ListCell *cell;

	foreach (cell, columns)
	{
		const RankedSource *column = lfirst(cell);
		int place = column->source * TABLE_MAX_COLUMNS + column->column;

		if (!list_member_int(done, place) && !cache_job_rank(job, column, refusal))
			return false;
		done = lappend_int(done, place);
	}
	return true;
}

/* On the open job. If it fails, the reader has no reply. */
static void
send_request(Constants *constants, bool prefers_tables, Request *request, Refusal *refusal)
{
	GpuState *state = constants->state;
	RowReader *reader = &state->reader;
	Translator *translator = &request->translator;

	reader->reply = NULL;
	if ((translator->entries.exprs != NIL || translator->collations.ranked != NIL) &&
		!build_request(constants, request->limit, prefers_tables, reader->job, request))
	{
		*refusal = translator->refusal;
		return;
	}
	if (!rank_new_entries(reader->job, translator->collations.kept, refusal))
		return;
	translator->query.header.reported = is_reported(state);
	stopwatch_start(&reader->waiting);
	reader->reply = cache_job_run(reader->job, &translator->query, is_timed(state), refusal);
	stopwatch_stop(&reader->waiting);
}

static bool
is_worth_running(GpuState *state, Refusal *refusal)
{
	ParamListInfo parameters = state->custom.ss.ps.state->es_param_list_info;
	ListCell *cell;

	foreach (cell, state->sources)
	{
		NodeSource *source = lfirst(cell);

		source->allowance = ANY_HEAP_PAGES;
		if (gpu_offload == OFFLOAD_AUTO &&
			!parameters_select_enough(source->scan, source->relids, parameters, &source->allowance,
									  refusal))
			return false;
	}
	return true;
}

RunResult
run_on_engine(GpuState *state, uint64 limit, Refusal *refusal)
{
	RowReader *reader = &state->reader;
	Constants constants = {.state = state};
	bool prefers_tables = true;
	NodeTotals counts;
	Request request;

	if (!is_worth_running(state, refusal))
		return RUN_DECLINED;
	state->totals.validation.enabled = reader->waiting.enabled = is_timed(state);
	for (;;)
	{
		if (!build_request(&constants, limit, prefers_tables, NULL, &request))
		{
			*refusal = request.translator.refusal;
			return RUN_FAILED;
		}
		if (!open_job(state, &request.translator, &counts, refusal))
			return RUN_DECLINED;

		bool has_tables = request.translator.entries.exprs != NIL;

		send_request(&constants, prefers_tables, &request, refusal);
		if (reader->reply != NULL)
			break;

		/* Changed rows may have outgrown a dictionary that the query can do without. */
		bool drops_tables = prefers_tables && has_tables && cache_job_passed_limit(reader->job);
		uint32 traps = cache_job_traps(reader->job);

		row_reader_close(reader);
		prefers_tables &= !drops_tables;
		if (!drops_tables && (traps == 0 || !constants_settle(&constants, traps, refusal)))
			return RUN_FAILED;
	}

	row_reader_start(reader, state->outputs, request.forms, request.n_cells);
	state->totals.ran_on_device = true;
	state->totals.used_ranks |=
		request.translator.collations.ranked != NIL || request.translator.collations.kept != NIL;
	state->totals.used_keys |= request.translator.collations.used_keys;
	state->totals.device = counts.device;
	state->totals.partitions += counts.partitions;
	state->totals.cached_pages += counts.cached_pages;
	state->totals.heap_pages += counts.heap_pages;
	state->report_due = is_reported(state);
	return RUN_OK;
}

void
collect_report(GpuState *state)
{
	const OperatorReport *latest = state->report_due ? cache_job_report(state->reader.job) : NULL;
	int n_operators = list_length(state->offload.operators);
	NodeTotals *totals = &state->totals;

	state->report_due = false;
	if (latest == NULL)
		return;
	if (totals->n_reported++ == 0)
		totals->reports = MemoryContextAllocZero(state->custom.ss.ps.state->es_query_cxt,
												 n_operators * sizeof(OperatorReport));
	for (int o = 0; o < n_operators; o++)
		totals->reports[o] = (OperatorReport){.rows = totals->reports[o].rows + latest[o].rows,
											  .time = totals->reports[o].time + latest[o].time,
											  .inputs = {latest[o].inputs[0], latest[o].inputs[1]}};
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
