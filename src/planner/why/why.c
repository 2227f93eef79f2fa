/*
 * why.c
 *	  gpu.why(): the planner's verdicts on a query, as rows.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/extensible.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "planner/why/why.h"

PG_FUNCTION_INFO_V1(gpu_why);

static void
put_finding(ReturnSetInfo *result, const Finding *finding)
{
	const Refusal *refusal = &finding->refusal;
	Datum values[] = {ObjectIdGetDatum(finding->relid), CStringGetTextDatum(finding->operation),
					  BoolGetDatum(!is_refused(finding)),
					  refusal->reason ? CStringGetTextDatum(refusal->reason) : 0,
					  refusal->hint ? CStringGetTextDatum(refusal->hint) : 0};
	bool nulls[] = {!OidIsValid(finding->relid), false, false, refusal->reason == NULL,
					refusal->hint == NULL};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static List *
examine(Subject subject, const Query *query)
{
	Outcome outcome = plan_and_judge(&subject, query);

	require_table_privileges(outcome.plan);
	outcome = follow_plan_cache(&subject, query, outcome);
	if (count_refused(outcome.findings) == 0)
		return outcome.findings;
	mark_repeats(outcome.findings);
	outcome.findings = add_hidden_causes(&subject, query, outcome.findings);
	check_remedies(&subject, query, &outcome);
	return outcome.findings;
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

Datum
gpu_why(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ErrorContextCallback context = {error_context_stack, query_error_context, sql};
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Subject subject;
	List *findings = NIL;
	ListCell *cell;

	if (GetCustomScanMethods("GpuScan", true) == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("pg_gpu is not preloaded, so no query is offloaded"),
				errhint("Add pg_gpu to shared_preload_libraries and restart the server."));

	InitMaterializedSRF(fcinfo, 0);
	error_context_stack = &context;

	bool is_query = read_subject(sql, &subject);
	int n_declared = subject.n_params;

	context.arg = unconstify(char *, subject.text);
	foreach (cell, is_query ? analyze_subject(&subject) : NIL)
	{
		if (lfirst_node(Query, cell)->commandType == CMD_UTILITY)
			continue;
		supply_sample_values(lfirst(cell), n_declared);
		findings = list_concat(findings, examine(subject, lfirst(cell)));
	}
	error_context_stack = context.previous;

	/* This is no error, so that all the texts of pg_stat_statements can be given in one query. */
	if (findings == NIL)
		put_finding(result, &(Finding){.operation = "scan",
									   .refusal.reason = "the statement has no query to plan"});
	foreach (cell, findings)
		put_finding(result, lfirst(cell));
	return (Datum) 0;
}
