/*
 * why.c
 *	  gpu.why(): the planner's verdicts on a query, as rows.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/extensible.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"

#include "compat.h"
#include "planner/candidate.h"

static const char *const operation_names[OPERATION_COUNT] = {
	[OPERATION_SCAN] = "scan",	   [OPERATION_FILTER] = "filter",
	[OPERATION_UNNEST] = "unnest", [OPERATION_AGGREGATE] = "aggregate",
	[OPERATION_SORT] = "sort",
};

static const Refusal costs_more = {.reason = "the ordinary plan is estimated to cost less",
								   .hint = "Set pg_gpu.offload to force to offload it anyway."};

static void
add_verdicts(ReturnSetInfo *result, const Candidate *candidate)
{
	const Refusal *scan = &candidate->verdicts[OPERATION_SCAN].refusal;

	for (int operation = 0; operation < OPERATION_COUNT; operation++)
	{
		const Verdict *verdict = &candidate->verdicts[operation];
		Refusal refusal = verdict->refusal;

		if (!verdict->wanted)
			continue;
		if (refusal.reason == NULL && candidate->plan == NULL)
			refusal = scan->reason ? *scan : costs_more;

		Datum values[] = {ObjectIdGetDatum(candidate->relid),
						  CStringGetTextDatum(operation_names[operation]),
						  BoolGetDatum(refusal.reason == NULL),
						  refusal.reason ? CStringGetTextDatum(refusal.reason) : 0,
						  refusal.hint ? CStringGetTextDatum(refusal.hint) : 0};
		bool nulls[] = {false, false, false, refusal.reason == NULL, refusal.hint == NULL};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
}

/* Points a syntax error at the query's text, not at the call of gpu.why. */
static void
query_error_context(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

/* The query that a command such as EXPLAIN or CREATE TABLE AS would run, or else the command. */
static Node *
inner_query(Node *command)
{
	if (IsA(command, ExplainStmt))
		return inner_query(((ExplainStmt *) command)->query);
	if (IsA(command, CreateTableAsStmt))
		return inner_query(((CreateTableAsStmt *) command)->query);
	if (IsA(command, DeclareCursorStmt))
		return inner_query(((DeclareCursorStmt *) command)->query);
	if (IsA(command, CopyStmt) && ((CopyStmt *) command)->query != NULL)
		return inner_query(((CopyStmt *) command)->query);
	if (IsA(command, SelectStmt))
		((SelectStmt *) command)->intoClause = NULL;
	return command;
}

PG_FUNCTION_INFO_V1(gpu_why);

Datum
gpu_why(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ErrorContextCallback context = {error_context_stack, query_error_context, sql};
	Oid *param_types = NULL;
	int n_params = 0;
	ListCell *query;
	ListCell *cell;

	if (GetCustomScanMethods("GpuScan", true) == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("pg_gpu is not preloaded, so no query is offloaded"),
				errhint("Add pg_gpu to shared_preload_libraries and restart the server."));

	InitMaterializedSRF(fcinfo, 0);
	error_context_stack = &context;

	List *statements = pg_parse_query(sql);

	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("gpu.why takes one query, but was given %d", list_length(statements)));

	RawStmt *statement = linitial(statements);

	statement->stmt = inner_query(statement->stmt);
	foreach (query, pg_analyze_and_rewrite_varparams(statement, sql, &param_types, &n_params, NULL))
	{
		List *candidates = NIL;

		if (lfirst_node(Query, query)->commandType == CMD_UTILITY)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("gpu.why takes a query, not a utility command"));

		PlannedStmt *plan = plan_with_candidates(lfirst(query), sql, &candidates);

		require_table_privileges(plan);
		foreach (cell, candidates)
			add_verdicts((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell));
	}
	error_context_stack = context.previous;
	return (Datum) 0;
}
