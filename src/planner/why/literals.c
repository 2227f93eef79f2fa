/*
 * literals.c
 *	  Parameters where the grammar wants a string, as pg_stat_statements writes "interval $1".
 *
 * Each such parameter is found by the syntax error that it causes. It is overwritten with an empty
 * string of the same width, so that every position in the text stays right.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "tcop/tcopprot.h"

#include "planner/why/why.h"

/* Every type that EXTRACT takes has this field. */
#define ANY_FIELD "epoch"

typedef struct Parsing
{
	char *text;
	List *statements;
} Parsing;

static void
parse(void *argument)
{
	Parsing *parsing = argument;

	parsing->statements = pg_parse_query(parsing->text);
}

/* An error's position counts characters from 1. gpu.why reports it as an internal one. */
static int
error_offset(const char *text, const ErrorData *error)
{
	return pg_mbcharcliplen(text, (int) strlen(text), Max(error->internalpos - 1, 0));
}

/* NULL unless there is a parameter at this offset. */
static ParamRef *
overwrite_parameter(char *text, int offset)
{
	char *token = text + offset;
	size_t n_digits = token[0] == '$' ? strspn(token + 1, "0123456789") : 0;

	if (n_digits == 0)
		return NULL;

	ParamRef *parameter = makeNode(ParamRef);
	long number = strtol(token + 1, NULL, 10);

	parameter->number = (int) Min(number, INT_MAX);
	parameter->location = offset;
	memset(token, ' ', n_digits + 1);
	token[0] = token[1] = '\'';
	return parameter;
}

List *
parse_normalized(const char *text, List **places)
{
	Parsing parsing = {.text = pstrdup(text)};
	ErrorData *previous = NULL;
	ErrorData *error;

	while ((error = attempt(parse, &parsing)) != NULL)
	{
		ParamRef *parameter = overwrite_parameter(parsing.text, error_offset(text, error));

		/* Where a string is wrong too, the error is to name the parameter. */
		if (parameter == NULL)
			ReThrowError(previous != NULL && previous->internalpos == error->internalpos ? previous
																						 : error);
		previous = error;
		*places = lappend(*places, parameter);
	}
	return parsing.statements;
}

static ParamRef *
parameter_behind(const Node *node, List *places)
{
	ListCell *cell;

	foreach (cell, node != NULL && IsA(node, A_Const) ? places : NIL)
		if (lfirst_node(ParamRef, cell)->location == ((const A_Const *) node)->location)
			return lfirst(cell);
	return NULL;
}

static bool
restore_in(Node *node, void *places)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	ParamRef *operand =
		IsA(node, TypeCast) ? parameter_behind(((TypeCast *) node)->arg, places) : NULL;

	if (operand != NULL)
		((TypeCast *) node)->arg = (Node *) operand;
	else if (parameter_behind(node, places) != NULL)
	{
		((A_Const *) node)->val.sval.sval = pstrdup(ANY_FIELD);
		((A_Const *) node)->location = -1;
	}
	return raw_expression_tree_walker(node, restore_in, places);
}

bool
stands_for_parameter(const Node *node)
{
	const A_Const *constant = (const A_Const *) node;

	return IsA(node, A_Const) && constant->location < 0 && IsA(&constant->val, String) &&
		   strcmp(constant->val.sval.sval, ANY_FIELD) == 0;
}

void
restore_parameters(Node *query, List *places)
{
	if (places != NIL)
		restore_in(query, places);
}
