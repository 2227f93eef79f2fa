/*
 * subject.c
 *	  Finding the query in the text that gpu.why is given.
 */
#include "postgres.h"

#include "commands/prepare.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"

#include "planner/why/why.h"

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
		subject->params = subject->arguments = bind_arguments(subject, execute);
	if (plan_cache_mode == PLAN_CACHE_MODE_FORCE_GENERIC_PLAN)
		subject->params = NULL;
	subject->history = (PlanHistory){.n_custom_plans = source->num_custom_plans,
									 .total_custom_cost = source->total_custom_cost,
									 .generic_cost = source->generic_cost};
	subject->statement = copyObject(source->raw_parse_tree);
	subject->text = pstrdup(source->query_string);
}

static void
take_declared_types(Subject *subject, const PrepareStmt *prepare)
{
	ListCell *cell;

	subject->n_params = list_length(prepare->argtypes);
	subject->param_types = palloc(subject->n_params * sizeof(Oid));
	foreach (cell, prepare->argtypes)
		subject->param_types[foreach_current_index(cell)] = typenameTypeId(NULL, lfirst(cell));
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
	else if (IsA(*command, PrepareStmt))
	{
		take_declared_types(subject, (PrepareStmt *) *command);
		*command = ((PrepareStmt *) *command)->query;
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

bool
read_subject(const char *text, Subject *subject)
{
	List *places = NIL;
	List *statements = parse_normalized(text, &places);

	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("gpu.why takes one query, but was given %d", list_length(statements)));
	*subject = (Subject){
		.statement = linitial(statements), .text = text, .cursor_options = CURSOR_OPT_PARALLEL_OK};
	unwrap(subject);

	Node *query = subject->statement->stmt;

	if (!IsA(query, SelectStmt) && !IsA(query, InsertStmt) && !IsA(query, UpdateStmt) &&
		!IsA(query, DeleteStmt) && !IsA(query, MergeStmt))
		return false;
	restore_parameters(query, places);
	return true;
}
