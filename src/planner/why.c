/*
 * why.c
 *	  gpu.why(): the planner's verdicts on a query, as rows.
 */
#include "postgres.h"

#include "commands/prepare.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"

#include "common/compat.h"
#include "planner/cost.h"

static const char *const operation_names[OPERATION_COUNT] = {
	[OPERATION_SCAN] = "scan",			 [OPERATION_FILTER] = "filter",
	[OPERATION_JOIN] = "join",			 [OPERATION_UNNEST] = "unnest",
	[OPERATION_AGGREGATE] = "aggregate", [OPERATION_WINDOW] = "window",
	[OPERATION_SORT] = "sort",
};

/*
 * The candidate that speaks for a table: the outermost that was chosen, unless one further out
 * failed to join or to unnest. An outer grouping that was not chosen leaves the inner query's
 * verdicts.
 */
static const Candidate *
reported_candidate(const ScannedTable *table)
{
	const Candidate *reported = NULL;
	ListCell *cell;

	foreach (cell, table->candidates)
	{
		const Candidate *candidate = lfirst(cell);

		if (candidate->is_part)
			continue;
		if (reported == NULL || candidate->plan != NULL ||
			((candidate->verdicts[OPERATION_JOIN].wanted ||
			  candidate->verdicts[OPERATION_UNNEST].wanted) &&
			 (reported->plan == NULL || reported->placement == PLACEMENT_TABLE)))
			reported = candidate;
	}
	return reported;
}

/* A node that joins can test conditions with subqueries, which the table's own could not. */
static Verdict
filter_verdict(const ScannedTable *table, const Candidate *reader)
{
	Verdict verdict = {.wanted = table->candidates != NIL &&
								 (table->filter != NIL || table->residual != NIL)};

	if (reader == NULL || list_length(list_difference_ptr(table->residual, reader->residual)) <
							  list_length(table->residual))
		verdict.refusal = table->filter_refusal;
	return verdict;
}

static void
add_verdicts(ReturnSetInfo *result, const ScannedTable *table)
{
	static const Verdict scan_alone[OPERATION_COUNT] = {[OPERATION_SCAN].wanted = true};
	const Candidate *candidate = reported_candidate(table);
	const Candidate *reader = reader_of(table);
	const Verdict *verdicts = candidate != NULL ? candidate->verdicts : scan_alone;

	for (int operation = 0; operation < OPERATION_COUNT; operation++)
	{
		Verdict verdict =
			operation == OPERATION_FILTER ? filter_verdict(table, reader) : verdicts[operation];
		Refusal refusal = verdict.refusal;
		bool reads = operation == OPERATION_SCAN || operation == OPERATION_FILTER;

		if (!verdict.wanted)
			continue;
		if (!table_is_readable(table) && (refusal.reason == NULL || !reads))
			refusal = table->refusal;
		else if (refusal.reason == NULL && candidate == NULL)
			refusal.reason = reader == NULL ? "its partitions are planned one by one" : NULL;
		else if (refusal.reason == NULL && (reads ? reader == NULL : candidate->plan == NULL))
			refusal = cost_refusal(
				candidate->placement != PLACEMENT_NONE ? candidate : linitial(table->candidates));

		Datum values[] = {ObjectIdGetDatum(table->scan.relid),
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

/* A query, and all else that its plan depends on. */
typedef struct Subject
{
	RawStmt *statement;
	const char *text;
	int cursor_options;
	Oid *param_types;
	int n_params;
	ParamListInfo params; /* or NULL */
} Subject;

/* Arguments that are not constants stay unknown, as nothing may be run. */
static ParamListInfo
bind_arguments(const Subject *subject, const ExecuteStmt *execute)
{
	ParseState *parser = make_parsestate(NULL);
	ParamListInfo params = makeParamList(subject->n_params);

	parser->p_sourcetext = subject->text;
	if (list_length(execute->params) != subject->n_params)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg_plural("prepared statement \"%s\" takes %d argument",
							  "prepared statement \"%s\" takes %d arguments", subject->n_params,
							  execute->name, subject->n_params));
	for (int i = 0; i < subject->n_params; i++)
	{
		Oid type = subject->param_types[i];
		Node *given =
			transformExpr(parser, list_nth(execute->params, i), EXPR_KIND_EXECUTE_PARAMETER);
		Node *value = coerce_to_target_type(parser, given, exprType(given), type, -1,
											COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);

		if (value == NULL)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("argument %d has type %s, but must be %s", i + 1,
						   format_type_be(exprType(given)), format_type_be(type)));
		assign_expr_collations(parser, value);
		value = eval_const_expressions(NULL, value);
		params->params[i] = (ParamExternData){.ptype = InvalidOid};
		if (IsA(value, Const))
			params->params[i] = (ParamExternData){.value = ((Const *) value)->constvalue,
												  .isnull = ((Const *) value)->constisnull,
												  .pflags = PARAM_FLAG_CONST,
												  .ptype = type};
	}
	return params;
}

static void
take_prepared(Subject *subject, const ExecuteStmt *execute)
{
	const CachedPlanSource *source = FetchPreparedStatement(execute->name, true)->plansource;
	size_t bytes = source->num_params * sizeof(Oid);

	if (source->raw_parse_tree == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("prepared statement \"%s\" is empty", execute->name));
	subject->n_params = source->num_params;
	if (bytes > 0)
		subject->param_types = memcpy(palloc(bytes), source->param_types, bytes);
	if (execute->params != NIL)
		subject->params = bind_arguments(subject, execute);
	if (plan_cache_mode == PLAN_CACHE_MODE_FORCE_GENERIC_PLAN)
		subject->params = NULL;
	subject->statement = copyObject(source->raw_parse_tree);
	subject->text = pstrdup(source->query_string);
}

/* Finds the query that a command such as EXPLAIN or CREATE TABLE AS would run. */
static void
unwrap(Subject *subject)
{
	Node **command = &subject->statement->stmt;

	check_stack_depth();
	if (IsA(*command, ExplainStmt))
		*command = ((ExplainStmt *) *command)->query;
	else if (IsA(*command, CreateTableAsStmt))
		*command = ((CreateTableAsStmt *) *command)->query;
	else if (IsA(*command, CopyStmt) && ((CopyStmt *) *command)->query != NULL)
		*command = ((CopyStmt *) *command)->query;
	else if (IsA(*command, DeclareCursorStmt))
	{
		subject->cursor_options = ((DeclareCursorStmt *) *command)->options;
		*command = ((DeclareCursorStmt *) *command)->query;
	}
	else if (IsA(*command, ExecuteStmt))
		take_prepared(subject, (ExecuteStmt *) *command);
	else
	{
		if (IsA(*command, SelectStmt))
			((SelectStmt *) *command)->intoClause = NULL;
		return;
	}
	unwrap(subject);
}

PG_FUNCTION_INFO_V1(gpu_why);

Datum
gpu_why(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ErrorContextCallback context = {error_context_stack, query_error_context, sql};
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

	Subject subject = {
		.statement = linitial(statements), .text = sql, .cursor_options = CURSOR_OPT_PARALLEL_OK};

	unwrap(&subject);
	context.arg = unconstify(char *, subject.text);
	foreach (query, pg_analyze_and_rewrite_varparams(subject.statement, subject.text,
													 &subject.param_types, &subject.n_params, NULL))
	{
		List *tables = NIL;

		if (lfirst_node(Query, query)->commandType == CMD_UTILITY)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("gpu.why takes a query, not a utility command"));

		PlannedStmt *plan = plan_with_tables(lfirst(query), subject.text, subject.cursor_options,
											 subject.params, &tables);

		require_table_privileges(plan);
		foreach (cell, tables)
			add_verdicts((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell));
	}
	error_context_stack = context.previous;
	return (Datum) 0;
}
