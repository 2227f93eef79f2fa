/*
 * node.h
 *	  GpuScan, GpuJoin, GpuAgg, GpuWindow and GpuSort: five names for one executor node.
 */
#ifndef EXECUTOR_NODE_H
#define EXECUTOR_NODE_H

#include "nodes/extensible.h"

#include "cache/scan/cache.h"
#include "common/compat.h"
#include "executor/entry_tables.h"
#include "executor/rows.h"
#include "translate/offload.h"

/* Where the node's next row comes from. */
typedef enum Phase
{
	PHASE_START,
	PHASE_ENGINE,
	PHASE_FALLBACK,
	PHASE_DONE
} Phase;

/* Sums over the node's executions, for EXPLAIN. */
typedef struct NodeTotals
{
	bool ran_on_device;
	bool used_ranks;
	bool used_keys;
	DeviceKind device;
	uint64 partitions;
	uint64 cached_pages;
	uint64 heap_pages;
	QueryTimes times; /* of the executions that have ended */
	Stopwatch validation;
	char *fallback_reason; /* the latest, or NULL */

	/* Unless it is a chain, under ANALYZE. The inputs are those of the latest execution. */
	OperatorReport *reports;
	uint64 n_reported;
} NodeTotals;

/* What one scan operator reads. */
typedef struct NodeSource
{
	int position;
	const OffloadScan *scan;
	PlanState *input; /* or NULL, for a cached table */
	bool has_run;	  /* the input */
	List *relids;	  /* in this execution: the table, or the partitions that pruning leaves */
	HeapAllowance allowance; /* in this execution */
} NodeSource;

/* Rows that are formed together. The result slot's arrays point at each in turn. */
typedef struct RowBlock
{
	Datum *values; /* NULL until it is needed; then it lasts as long as the slot */
	bool *nulls;
	size_t width;
	size_t at; /* the next row's first value */
	size_t end;
} RowBlock;

typedef struct GpuState
{
	CustomScanState custom;
	Offload offload;
	bool is_chain;
	List *sources;	   /* of NodeSource */
	List *outputs;	   /* the columns of the scan tuple */
	Aggref *assembled; /* the call of gpu.group_agg whose array the groups make up, or NULL */
	int eflags;
	bool projects;			/* false if the engine's rows are the node's result as they are */
	PlanState *fallback;	/* NULL until it is needed */
	Tuplestorestate *spool; /* the rows so far, if they may be read again */
	TupleTableSlot *spool_slot;
	NodeTotals totals;
	EntryTables entries;

	/* One execution, from a start or rescan to the next. */
	MemoryContext run_context;
	Phase phase;
	Oid blamed;		 /* the table that an error under "require" names */
	bool report_due; /* the engine has counts for the totals */
	RowReader reader;
	RowBlock block;
} GpuState;

static inline QueryTimes
times_so_far(const GpuState *state)
{
	QueryTimes ended = state->totals.times;
	QueryTimes running = state->reader.times;

	return (QueryTimes){ended.kernels + running.kernels,
						ended.output + running.output,
						ended.copies + running.copies,
						{ended.loops.compiled + running.loops.compiled,
						 ended.loops.uncompiled + running.loops.uncompiled}};
}

extern const CustomScanMethods gpu_scan_methods;
extern const CustomScanMethods gpu_join_methods;
extern const CustomScanMethods gpu_agg_methods;
extern const CustomScanMethods gpu_sort_methods;
extern const CustomScanMethods gpu_window_methods;

/* The error that pg_gpu.offload = require asks for. */
pg_noreturn extern void report_not_offloaded(Oid relid, const Refusal *refusal);

typedef enum RunResult
{
	RUN_OK,
	RUN_DECLINED, /* by the gate or the cache */
	RUN_FAILED	  /* perhaps where PostgreSQL raises an error */
} RunResult;

/* run.c: sends the query and readies the reader, or gives the reason why the fallback must run. */
extern RunResult run_on_engine(GpuState *state, uint64 limit, Refusal *refusal);

/* run.c: adds the engine's counts to the totals. No more rows may be read after that. */
extern void collect_report(GpuState *state);

/* run.c: the most rows that the Limit node above can ask for, or NO_LIMIT. */
extern uint64 evaluate_limit(GpuState *state);

/* explain.c */
extern void explain_gpu_node(CustomScanState *node, List *ancestors, ExplainState *es);

#endif /* EXECUTOR_NODE_H */
