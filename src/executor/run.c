/*
 * run.c
 *	  Starting one execution on the engine.
 *
 * PostgreSQL evaluates the subexpressions that read no column, and the engine gets their values.
 * But one that can fail, such as 1 / $1 or a scalar subquery, must not be evaluated unless the
 * ordinary plan would reach it. Where that depends on the rows, the engine is asked: the query runs
 * with a trap in the constant's place, and a row that reaches it means that it is needed.
 * Constants are settled in the order of evaluation, so those that guard one already have values.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "common/int.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "executor/node.h"
#include "executor/ranks.h"
#include "executor/request.h"
#include "pg_gpu.h"

typedef struct Constant
{
	Expr *expr;
	NullableDatum value;
} Constant;

typedef struct Constants
{
	GpuState *state;
	List *settled; /* of Constant */
	Expr *trapped; /* the first that this translation could not settle */
	bool saw_row;
} Constants;

/* The value lives in the current memory context. */
static NullableDatum
evaluate(GpuState *state, Expr *expr)
{
	NullableDatum result;

	result.value =
		ExecEvalExpr(ExecInitExpr(expr, NULL), state->custom.ss.ps.ps_ExprContext, &result.isnull);
	return result;
}

static bool
may_fail(Node *node, EState *estate)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		return estate->es_param_exec_vals[((Param *) node)->paramid].execPlan != NULL;
	return !gate_is_harmless(node) || expression_tree_walker(node, may_fail, estate);
}

static bool
table_has_row(Constants *constants)
{
	GpuState *state = constants->state;

	for (int i = 0; i < list_length(state->relids) && !constants->saw_row; i++)
	{
		Relation table = table_open(list_nth_oid(state->relids, i), AccessShareLock);
		TupleTableSlot *slot = table_slot_create(table, NULL);
		TableScanDesc scan = table_beginscan_strat(table, state->custom.ss.ps.state->es_snapshot, 0,
												   NULL, true, false);

		constants->saw_row = table_scan_getnextslot(scan, ForwardScanDirection, slot);
		ExecDropSingleTupleTableSlot(slot);
		table_endscan(scan);
		table_close(table, AccessShareLock);
	}
	return constants->saw_row;
}

static NullableDatum
settle(Constants *constants, Expr *expr, bool needed)
{
	Constant *constant = palloc(sizeof(Constant));

	constant->expr = expr;
	constant->value = needed ? evaluate(constants->state, expr) : (NullableDatum){.isnull = true};
	constants->settled = lappend(constants->settled, constant);
	return constant->value;
}

static ConstantState
supply_constant(void *context, Expr *expr, Reach reach, NullableDatum *value)
{
	Constants *constants = context;
	ListCell *cell;

	foreach (cell, constants->settled)
	{
		if (((Constant *) lfirst(cell))->expr == expr)
		{
			*value = ((Constant *) lfirst(cell))->value;
			return CONSTANT_KNOWN;
		}
	}
	if (reach == REACH_ALWAYS || !may_fail((Node *) expr, constants->state->custom.ss.ps.state))
		*value = settle(constants, expr, true);
	else if (constants->trapped != NULL)
		return CONSTANT_UNKNOWN;
	else if (reach == REACH_ANY_ROW)
		*value = settle(constants, expr, table_has_row(constants));
	else
	{
		constants->trapped = expr;
		return CONSTANT_TRAP;
	}
	return CONSTANT_KNOWN;
}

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
	*request = (Request){
		.offload = &constants->state->offload, .limit = limit, .timed = is_timed(constants->state)};
	translator_init(&request->translator, RelationGetRelid(constants->state->table));
	request->translator.source = supply_constant;
	request->translator.source_context = constants;
	request->translator.entries = (EntryUse){.allowed = true,
											 .leakproof_only = request->offload->secret_entries,
											 .source = scan ? supply_entries : NULL,
											 .source_context = &constants->state->entries};
	request->translator.collations =
		(CollationUse){.keyed = request->offload->keyed, .source = scan ? supply_ranks : NULL};
	constants->state->entries.scan = scan;
	constants->trapped = NULL;
	return request_build(request);
}

static CacheScan *
open_scan(GpuState *state, const Request *request, CacheScanInfo *info, Refusal *refusal)
{
	Snapshot snapshot = state->custom.ss.ps.state->es_snapshot;

	if (state->offload.partitions != NIL)
		return cache_scan_open_partitions(state->table, state->relids, snapshot, request->attnums,
										  request->n_attnums, info, refusal);
	return cache_scan_open(state->table, snapshot, request->attnums, request->n_attnums, info,
						   refusal);
}

RunResult
run_on_engine(GpuState *state, uint64 limit, Refusal *refusal)
{
	RowReader *reader = &state->reader;
	Constants constants = {.state = state};
	CacheScanInfo info = {.allowance = gpu_offload == OFFLOAD_AUTO ? state->offload.allowance
																   : ANY_HEAP_PAGES};
	Request request;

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
		stopwatch_start(&reader->waiting);
		reader->reply =
			cache_scan_run(reader->scan, request.message.data, request.message.len, refusal);
		stopwatch_stop(&reader->waiting);
		if (constants.trapped == NULL ||
			(reader->reply == NULL && !cache_scan_was_trapped(reader->scan)))
			break;
		row_reader_close(reader);
		settle(&constants, constants.trapped, reader->reply == NULL);
	}
	if (reader->reply == NULL)
	{
		row_reader_close(reader);
		return RUN_FAILED;
	}

	row_reader_start(reader, state->offload.outputs, request.forms, request.n_cells);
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
	const Offload *offload = &state->offload;
	NullableDatum count = {.isnull = true};
	NullableDatum offset = {.isnull = true};
	int64 rows;

	if (offload->limit_count != NULL)
		count = evaluate(state, offload->limit_count);
	if (offload->limit_offset != NULL)
		offset = evaluate(state, offload->limit_offset);
	if (count.isnull || pg_add_s64_overflow(DatumGetInt64(count.value),
											offset.isnull ? 0 : DatumGetInt64(offset.value), &rows))
		return NO_LIMIT;
	return rows;
}
