/*
 * parameters.c
 *	  Finding types for parameters that have none, as in the texts of pg_stat_statements.
 *
 * PostgreSQL infers a parameter's type as it does a quoted literal's. That fails where the literal
 * was a number or a boolean, as in "sum(CASE WHEN ... THEN $1 END)". Then each parameter is tried
 * with those types, until the analysis gets further than it did.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"

#include "planner/why/why.h"

/* For one error. The parameter at fault is among the last that were read. */
#define MAX_SUSPECTS 64

typedef struct Analysis
{
	const Subject *subject;
	Oid *types; /* as far as they were inferred: InvalidOid if unread, UNKNOWNOID if undecided */
	List *queries;
	ErrorData *error;
} Analysis;

static void
run_analysis(void *argument)
{
	Analysis *analysis = argument;
	const Subject *subject = analysis->subject;
	int n_params = subject->n_params;

	analysis->queries = pg_analyze_and_rewrite_varparams(
		copyObject(subject->statement), subject->text, &analysis->types, &n_params, NULL);
}

static Analysis
analyze(const Subject *subject)
{
	size_t bytes = subject->n_params * sizeof(Oid);
	Analysis analysis = {.subject = subject,
						 .types = memcpy(palloc(bytes), subject->param_types, bytes)};

	analysis.error = attempt(run_analysis, &analysis);
	return analysis;
}

static bool
has_error(const Analysis *analysis, int code)
{
	return analysis->error != NULL && analysis->error->sqlerrcode == code;
}

static bool
has_wrong_type(const Analysis *analysis)
{
	return has_error(analysis, ERRCODE_UNDEFINED_FUNCTION) ||
		   has_error(analysis, ERRCODE_AMBIGUOUS_FUNCTION) ||
		   has_error(analysis, ERRCODE_DATATYPE_MISMATCH) ||
		   has_error(analysis, ERRCODE_CANNOT_COERCE);
}

/* How far it got, by what it learned of the parameters that have no type in the subject. */
static int
progress(const Subject *subject, const Analysis *analysis)
{
	int steps = 0;

	for (int i = 0; i < subject->n_params; i++)
		if (!OidIsValid(subject->param_types[i]) && OidIsValid(analysis->types[i]))
			steps += analysis->types[i] == UNKNOWNOID ? 1 : 2;
	return steps;
}

static bool
retype_one(Subject *subject, const Analysis *failed)
{
	static const Oid guesses[] = {INT4OID, BOOLOID};
	int n_suspects = 0;

	for (int i = subject->n_params - 1; i >= 0 && n_suspects < MAX_SUSPECTS; i--)
	{
		if (OidIsValid(subject->param_types[i]) || !OidIsValid(failed->types[i]))
			continue;
		n_suspects++;
		for (size_t guess = 0; guess < lengthof(guesses); guess++)
		{
			subject->param_types[i] = guesses[guess];

			Analysis trial = analyze(subject);

			if (!has_wrong_type(&trial) || progress(subject, &trial) > progress(subject, failed))
				return true;
		}
		subject->param_types[i] = InvalidOid;
	}
	return false;
}

/* Any type will do for a parameter that is unused, or is as in "count($1)". */
static bool
settle_types(Subject *subject, const Analysis *failed)
{
	bool changed = false;

	for (int i = 0; i < subject->n_params; i++)
	{
		Oid type = failed->types[i];

		if (OidIsValid(subject->param_types[i]))
			continue;
		subject->param_types[i] = OidIsValid(type) && type != UNKNOWNOID ? type : TEXTOID;
		changed = true;
	}
	return changed;
}

static bool
count_parameters(Node *node, void *count)
{
	if (node == NULL)
		return false;
	if (IsA(node, ParamRef) && ((ParamRef *) node)->number > MAX_CLIENT_PARAMETERS)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER),
				errmsg("there is no parameter $%d", ((ParamRef *) node)->number));
	if (IsA(node, ParamRef))
		*(int *) count = Max(*(int *) count, ((ParamRef *) node)->number);
	return raw_expression_tree_walker(node, count_parameters, count);
}

/* With no types, substring(s, $1, $2) would be taken for the rare form that has a pattern. */
static bool
type_positions(Node *node, void *types)
{
	const FuncCall *call = node != NULL && IsA(node, FuncCall) ? (FuncCall *) node : NULL;
	ListCell *cell;

	if (call != NULL && list_length(call->args) == 3 &&
		strcmp(strVal(llast(call->funcname)), "substring") == 0)
	{
		for_each_from (cell, call->args, 1)
		{
			int number = IsA(lfirst(cell), ParamRef) ? lfirst_node(ParamRef, cell)->number : 0;

			if (number > 0 && !OidIsValid(((Oid *) types)[number - 1]))
				((Oid *) types)[number - 1] = INT4OID;
		}
	}
	return node != NULL && raw_expression_tree_walker(node, type_positions, types);
}

static void
make_room_for_types(Subject *subject)
{
	int count = subject->n_params;

	count_parameters(subject->statement->stmt, &count);

	Oid *types = palloc0(count * sizeof(Oid));

	for (int i = 0; i < subject->n_params; i++)
		types[i] = subject->param_types[i];
	subject->param_types = types;
	subject->n_params = count;
}

List *
analyze_subject(Subject *subject)
{
	bool has_equated = false;

	make_room_for_types(subject);
	type_positions(subject->statement->stmt, subject->param_types);
	for (;;)
	{
		Analysis analysis = analyze(subject);
		bool may_retry = false;

		if (analysis.error == NULL)
			return analysis.queries;
		if (has_wrong_type(&analysis))
			may_retry = retype_one(subject, &analysis);
		else if (has_error(&analysis, ERRCODE_INDETERMINATE_DATATYPE) ||
				 has_error(&analysis, ERRCODE_AMBIGUOUS_PARAMETER))
			may_retry = settle_types(subject, &analysis);
		else if (!has_equated && (has_error(&analysis, ERRCODE_GROUPING_ERROR) ||
								  has_error(&analysis, ERRCODE_INVALID_COLUMN_REFERENCE)))
		{
			equate_keys(subject->statement->stmt);
			may_retry = has_equated = true;
		}
		if (!may_retry)
			ReThrowError(analysis.error);
	}
}
