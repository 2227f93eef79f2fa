/*
 * node.c
 *	  The executor's side of a Gpu node.
 *
 * An execution first tries the engine. If that declines, for any reason, no row has left yet and
 * the fallback runs in its place. The fallback yields the node's finished rows, so they skip the
 * node's conditions and projection.
 */
#include "postgres.h"

#include "cache/registry/registry.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "common/compat.h"
#include "common/settings.h"
#include "executor/node.h"
#include "executor/privileges.h"
#include "executor/pruning.h"

/* The values of a RowBlock, unless one row has more. */
#define BLOCK_VALUES 384

static TupleTableSlot *exec_unprojected(PlanState *node);

void
report_not_offloaded(Oid relid, const Refusal *refusal)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot offload the query on \"%s\": %s", get_rel_name(relid), refusal->reason),
			errdetail("pg_gpu.offload is set to require."),
			refusal->hint ? errhint("%s", refusal->hint) : 0);
}

/* NULLs may follow them, as they do in place of keys that nothing reads. */
static bool
returns_outputs_as_they_are(const GpuState *state)
{
	const Plan *plan = state->custom.ss.ps.plan;
	int n_outputs = list_length(state->outputs);
	ListCell *cell;

	foreach (cell, plan->targetlist)
	{
		const TargetEntry *entry = lfirst(cell);

		if (entry->resno > n_outputs
				? !is_null_constant(entry->expr)
				: !IsA(entry->expr, Var) || ((Var *) entry->expr)->varattno != entry->resno)
			return false;
	}
	return plan->qual == NIL && list_length(plan->targetlist) >= n_outputs;
}

static void
init_fallback(GpuState *state)
{
	PlanState *node = &state->custom.ss.ps;
	int flags_served_by_spool = EXEC_FLAG_BACKWARD | EXEC_FLAG_REWIND;

	state->fallback = ExecInitNode(linitial(((CustomScan *) node->plan)->custom_plans), node->state,
								   state->eflags & ~flags_served_by_spool);
}

/*
 * An input's plan is one of the statement's subplans, which are ready before any that reads them.
 */
static void
init_sources(GpuState *state, const EState *estate)
{
	ListCell *cell;

	foreach (cell, state->offload.operators)
	{
		const OffloadScan *scan = ((OffloadOperator *) lfirst(cell))->scan;

		if (scan == NULL)
			continue;

		NodeSource *source = palloc(sizeof(NodeSource));

		*source = (NodeSource){.position = foreach_current_index(cell), .scan = scan};
		state->sources = lappend(state->sources, source);
		if (scan->is_input)
		{
			source->input = list_nth(estate->es_subplanstates, scan->plan_id - 1);
			state->custom.custom_ps = lappend(state->custom.custom_ps, source->input);
		}
		else if (!OidIsValid(state->blamed))
			state->blamed = scan->relid;
	}
}

static void
begin_node(CustomScanState *node, EState *estate, int eflags)
{
	GpuState *state = (GpuState *) node;

	/* WHERE CURRENT OF would take the node for a scan that knows where its row lies. */
	node->ss.ss_currentRelation = NULL;

	state->offload = offload_load((CustomScan *) node->ss.ps.plan);
	state->is_chain = offload_is_chain(&state->offload);
	init_sources(state, estate);
	state->outputs = offload_top(&state->offload, OPERATOR_PROJECT)->exprs;

	const OffloadOperator *grouping = offload_top(&state->offload, OPERATOR_AGGREGATE);

	if (grouping != NULL && grouping->assembled)
		state->assembled = linitial(grouping->aggregates);
	state->eflags = eflags;

	/* Preparing the ordinary plan raises the error, if PostgreSQL needs the privilege. */
	if (!may_execute_all(&state->offload))
		init_fallback(state);
	state->entries.context = estate->es_query_cxt;
	state->projects = !returns_outputs_as_they_are(state);
	state->run_context =
		AllocSetContextCreate(estate->es_query_cxt, "pg_gpu execution", ALLOCSET_DEFAULT_SIZES);

	if ((eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_REWIND)) && !(eflags & EXEC_FLAG_EXPLAIN_ONLY))
	{
		state->spool = tuplestore_begin_heap(eflags & EXEC_FLAG_BACKWARD, false, work_mem);
		state->spool_slot =
			ExecInitExtraTupleSlot(estate, ExecGetResultType(&node->ss.ps), &TTSOpsMinimalTuple);
	}
	else if (!state->projects)
		node->ss.ps.ExecProcNode = exec_unprojected;
}

static void
start_fallback(GpuState *state, uint64 limit)
{
	if (state->fallback == NULL)
		init_fallback(state);
	else
		ExecReScan(state->fallback);
	state->custom.custom_ps = list_append_unique_ptr(state->custom.custom_ps, state->fallback);
	ExecSetTupleBound(limit == NO_LIMIT ? -1 : (int64) limit, state->fallback);
}

static void
choose_relids(GpuState *state)
{
	ListCell *cell;

	foreach (cell, state->sources)
	{
		NodeSource *source = lfirst(cell);
		const OffloadScan *scan = source->scan;

		if (scan->partitions != NIL)
			source->relids =
				prune_partitions(scan->relid, scan->partitions, state->custom.ss.ps.ps_ExprContext);
		else if (!scan->is_input)
			source->relids = list_make1_oid(scan->relid);
	}
}

static void
count_execution(const GpuState *state, bool hit)
{
	ListCell *source;
	ListCell *cell;

	foreach (source, state->sources)
		foreach (cell, ((NodeSource *) lfirst(source))->relids)
			cache_count_execution(lfirst_oid(cell), hit);
}

static void
start_execution(GpuState *state)
{
	ScanState *node = &state->custom.ss;
	MemoryContext caller = MemoryContextSwitchTo(state->run_context);
	uint64 limit = evaluate_limit(state);
	Refusal refusal = {0};

	choose_relids(state);

	RunResult result = run_on_engine(state, node->ps.qual ? NO_LIMIT : limit, &refusal);
	bool hit = result == RUN_OK;

	count_execution(state, hit);
	MemoryContextSwitchTo(node->ps.state->es_query_cxt);
	state->phase = hit ? PHASE_ENGINE : PHASE_FALLBACK;
	if (!hit)
	{
		if (state->totals.fallback_reason != NULL)
			pfree(state->totals.fallback_reason);
		state->totals.fallback_reason = pstrdup(refusal.reason);
		start_fallback(state, limit);
	}
	if (!hit && gpu_offload == OFFLOAD_REQUIRE)
	{
		/* If PostgreSQL has an error of its own to raise, that says more. */
		for (uint64 rows = 0; result == RUN_FAILED && rows < limit; rows++)
		{
			TupleTableSlot *slot = ExecProcNode(state->fallback);

			if (TupIsNull(slot))
				break;
		}
		report_not_offloaded(state->blamed, &refusal);
	}
	MemoryContextSwitchTo(caller);
}

static void
release_engine(GpuState *state)
{
	collect_report(state);
	state->totals.times = times_so_far(state);
	state->reader.times = (QueryTimes){0};
	state->block.at = state->block.end;
	row_reader_close(&state->reader);
}

/*
 * The scan tuple ends with a column for EXPLAIN, and the result may end with NULLs. Each row needs
 * them afresh, since a trigger above the node may have stored its own row in the slot.
 */
static inline void
end_with_nulls(const GpuState *state, TupleTableSlot *slot)
{
	for (int i = state->reader.n_columns; i < slot->tts_tupleDescriptor->natts; i++)
		slot->tts_isnull[i] = true;
}

/* Stores the engine's next row in a virtual slot. */
static bool
read_engine_row(GpuState *state, TupleTableSlot *slot)
{
	ExecClearTuple(slot);
	if (state->assembled != NULL && state->phase == PHASE_ENGINE)
	{
		MemoryContext caller = MemoryContextSwitchTo(state->run_context);

		slot->tts_values[0] =
			row_reader_assemble(&state->reader, state->assembled, &slot->tts_isnull[0]);
		MemoryContextSwitchTo(caller);
		release_engine(state);
		state->phase = PHASE_DONE;
	}
	else if (state->phase == PHASE_DONE ||
			 !row_reader_next(&state->reader, slot->tts_values, slot->tts_isnull,
							  state->custom.ss.ps.ps_ExprContext->ecxt_per_tuple_memory))
	{
		release_engine(state);
		state->phase = PHASE_DONE;
		return false;
	}
	end_with_nulls(state, slot);
	ExecStoreVirtualTuple(slot);
	return true;
}

static TupleTableSlot *
next_from_engine(GpuState *state)
{
	ScanState *node = &state->custom.ss;
	ExprContext *context = node->ps.ps_ExprContext;
	TupleTableSlot *slot = state->projects ? node->ss_ScanTupleSlot : node->ps.ps_ResultTupleSlot;

	for (;;)
	{
		ResetExprContext(context);
		if (!read_engine_row(state, slot))
			return NULL;
		if (!state->projects)
			return slot;
		context->ecxt_scantuple = slot;
		if (ExecQual(node->ps.qual, context))
			return ExecProject(node->ps.ps_ProjInfo);
		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
}

/* The node's parent counts on a virtual slot. This one shares the source's values. */
static TupleTableSlot *
as_result(GpuState *state, TupleTableSlot *source)
{
	TupleTableSlot *result = state->custom.ss.ps.ps_ResultTupleSlot;
	int n_columns = result->tts_tupleDescriptor->natts;

	ExecClearTuple(result);
	if (TupIsNull(source))
		return NULL;
	slot_getallattrs(source);
	memcpy(result->tts_values, source->tts_values, n_columns * sizeof(Datum));
	memcpy(result->tts_isnull, source->tts_isnull, n_columns * sizeof(bool));
	return ExecStoreVirtualTuple(result);
}

static TupleTableSlot *
next_row(GpuState *state)
{
	if (unlikely(state->phase == PHASE_START))
		start_execution(state);
	if (state->phase != PHASE_FALLBACK)
		return next_from_engine(state);

	TupleTableSlot *slot = as_result(state, ExecProcNode(state->fallback));

	if (slot == NULL)
		state->phase = PHASE_DONE;
	return slot;
}

static TupleTableSlot *
next_through_spool(GpuState *state)
{
	bool forward = ScanDirectionIsForward(state->custom.ss.ps.state->es_direction);

	/* At the spool's end but not the result's, the last row is the current one: step over it. */
	if (!forward && tuplestore_ateof(state->spool) && state->phase != PHASE_DONE &&
		!tuplestore_advance(state->spool, false))
		return NULL;
	if (!(forward && tuplestore_ateof(state->spool)) &&
		tuplestore_gettupleslot(state->spool, forward, false, state->spool_slot))
		return as_result(state, state->spool_slot);
	if (!forward)
		return NULL;

	TupleTableSlot *slot = next_row(state);

	if (slot != NULL)
		tuplestore_puttupleslot(state->spool, slot);
	return slot;
}

static TupleTableSlot *
exec_node(CustomScanState *node)
{
	GpuState *state = (GpuState *) node;

	return state->spool ? next_through_spool(state) : next_row(state);
}

/* False if the next row needs memory or another reply. */
static bool
fill_block(GpuState *state, const TupleTableSlot *slot)
{
	RowBlock *block = &state->block;

	if (!row_reader_has_plain(&state->reader))
		return false;
	block->width = Max(slot->tts_tupleDescriptor->natts, 1);

	size_t n_values = Max(BLOCK_VALUES, block->width);

	if (block->values == NULL)
	{
		block->values = MemoryContextAllocZero(slot->tts_mcxt, n_values * sizeof(Datum));
		block->nulls = MemoryContextAlloc(slot->tts_mcxt, n_values);
	}
	block->at = 0;
	block->end = block->width * row_reader_next_plain(&state->reader, block->values, block->nulls,
													  block->width, n_values / block->width);
	return true;
}

static inline TupleTableSlot *
point_at_next(RowBlock *block, TupleTableSlot *slot)
{
	Datum *values = block->values + block->at;
	bool *nulls = block->nulls + block->at;

	block->at += block->width;
	slot->tts_values = values;
	slot->tts_isnull = nulls;
	return slot;
}

static pg_noinline TupleTableSlot *
next_unprojected(GpuState *state, TupleTableSlot *slot)
{
	CHECK_FOR_INTERRUPTS();
	ExecClearTuple(slot);
	if (state->block.at == state->block.end && !fill_block(state, slot))
		return next_row(state);
	return ExecStoreVirtualTuple(point_at_next(&state->block, slot));
}

/* Millions of rows may pass here, so one takes the last one's place in the slot, with no call. */
static TupleTableSlot *
exec_unprojected(PlanState *node)
{
	GpuState *state = (GpuState *) node;
	TupleTableSlot *slot = node->ps_ResultTupleSlot;

	if (unlikely(state->block.at == state->block.end || TTS_EMPTY(slot) || TTS_SHOULDFREE(slot) ||
				 INTERRUPTS_PENDING_CONDITION()))
		return next_unprojected(state, slot);
	return point_at_next(&state->block, slot);
}

/*
 * The node and its fallback share the plan of a hashed subquery but each has its own table, and
 * only the first to use it would notice a changed parameter.
 */
static void
invalidate_subqueries(GpuState *state)
{
	ListCell *cell;

	foreach (cell, state->custom.ss.ps.subPlan)
	{
		PlanState *subquery = lfirst_node(SubPlanState, cell)->planstate;

		UpdateChangedParamSet(subquery, subquery->plan->extParam);
	}
}

static void
rescan_node(CustomScanState *node)
{
	GpuState *state = (GpuState *) node;
	Bitmapset *changed = node->ss.ps.chgParam;

	ExecClearTuple(node->ss.ps.ps_ResultTupleSlot);
	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	if (state->spool != NULL)
	{
		ExecClearTuple(state->spool_slot);
		if (changed == NULL)
		{
			tuplestore_rescan(state->spool);
			return;
		}
		tuplestore_clear(state->spool);
	}
	if (state->fallback != NULL)
	{
		UpdateChangedParamSet(state->fallback, changed);
		invalidate_subqueries(state);
	}
	release_engine(state);
	MemoryContextReset(state->run_context);
	state->phase = PHASE_START;
}

static void
end_node(CustomScanState *node)
{
	GpuState *state = (GpuState *) node;

	release_engine(state);
	if (state->spool != NULL)
		tuplestore_end(state->spool);
	ExecEndNode(state->fallback);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Gpu",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = exec_node,
	.ReScanCustomScan = rescan_node,
	.EndCustomScan = end_node,
	.ExplainCustomScan = explain_gpu_node,
};

static Node *
create_state(CustomScan *plan)
{
	GpuState *state = (GpuState *) newNode(sizeof(GpuState), T_CustomScanState);

	state->custom.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods gpu_scan_methods = {"GpuScan", create_state};
const CustomScanMethods gpu_join_methods = {"GpuJoin", create_state};
const CustomScanMethods gpu_agg_methods = {"GpuAgg", create_state};
const CustomScanMethods gpu_sort_methods = {"GpuSort", create_state};
const CustomScanMethods gpu_window_methods = {"GpuWindow", create_state};
