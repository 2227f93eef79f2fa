/*
 * pb_view.c
 *	  gpu.pb_create_view.
 *
 * The view is made by an ordinary CREATE VIEW, with the caller's privileges. Each column is one
 * getter call with a literal path, which is what the planner can offload.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "common/choices.h"
#include "protobuf/catalog/pb_resolver.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/sql/pb_columns.h"
#include "protobuf/sql/pb_view_framing.h"
#include "protobuf/sql/protobuf.h"

PG_FUNCTION_INFO_V1(gpu_pb_create_view);

enum
{
	ARG_VIEW,
	ARG_REL,
	ARG_COL,
	ARG_TYPE,
	ARG_FRAMING,
	ARG_ON_ERROR,
	ARG_REPLACE,
	N_ARGS
};

typedef struct Output
{
	const char *name; /* NULL until it has one */
	const char *expression;
	Oid type;
	int32 typmod;
	Oid collation;
	const char *steps; /* of its path, from the colon; "" for a table's column; NULL if unknown */
} Output;

static Output *
find_output(List *outputs, const char *name)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, outputs)
	{
		Output *output = lfirst(cell);

		if (output->name != NULL && strcmp(output->name, name) == 0)
			return output;
	}
	return NULL;
}

static List *
columns_of(Relation relation)
{
	List *outputs = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), i);

		if (column->attisdropped)
			continue;

		Output *output = palloc(sizeof(Output));
		char *name = pstrdup(NameStr(column->attname));

		*output = (Output){.name = name,
						   .expression = quote_identifier(name),
						   .type = column->atttypid,
						   .typmod = column->atttypmod,
						   .collation = column->attcollation,
						   .steps = ""};
		outputs = lappend(outputs, output);
	}
	return outputs;
}

static void
check_message_column(List *outputs, const char *name, Relation table)
{
	const Output *column = find_output(outputs, name);
	List *choices = NIL;
	ListCell *cell;

	foreach (cell, outputs)
		if (getBaseType(((Output *) lfirst(cell))->type) == BYTEAOID)
			choices = lappend(choices, unconstify(char *, ((Output *) lfirst(cell))->name));
	if (column == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" does not exist", name,
					   RelationGetRelationName(table)),
				choices != NIL ? errhint("%s", suggest_names(name, choices, '.')) : 0);
	else if (getBaseType(column->type) != BYTEAOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" has type %s, not bytea", name, format_type_be(column->type)));
}

static const PbTypeDef *
resolve_type(const text *given)
{
	PbBytes path = pbpath_from_cstring(text_to_cstring(given));

	if (pb_path_n_steps(path.bytes) > 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("\"%s\" is a path to a field, not the name of a message", pbpath_label(path)));
	return pb_resolve_message(pbpath_label(path)).handle;
}

/* A name that is too long loses its start, since its end is the field's own name. */
static const char *
fitted(const char *prefix, const char *name, const char *suffix)
{
	int room = NAMEDATALEN - 1 - (int) (strlen(prefix) + strlen(suffix));
	const char *kept = name + Max(0, (int) strlen(name) - room);
	const char *word = strchr(kept, '_');

	if (kept > name && kept[-1] != '_' && word != NULL && word[1] != '\0')
		kept = word + 1;
	return psprintf("%s%s%s", prefix, kept, suffix);
}

/* A name that is taken gets the message column's as a prefix, and if need be a number. */
static const char *
free_name(List *outputs, const char *name, const char *column)
{
	char *prefix =
		psprintf("%.*s_", pg_mbcliplen(column, (int) strlen(column), NAMEDATALEN / 2), column);
	const char *candidate = fitted(prefix, name, "");

	for (int n = 2; find_output(outputs, candidate) != NULL; n++)
		candidate = fitted(prefix, name, psprintf("_%d", n));
	return candidate;
}

/* Adds the fields' columns. Shallower fields choose their names first. */
static List *
add_fields(List *outputs, const PbTypeDef *type, const char *column, PbViewSource rows)
{
	int first = list_length(outputs);
	List *fields = pb_columns(type, MaxHeapAttributeNumber - first);
	int deepest = 0;
	ListCell *cell;

	foreach (cell, fields)
	{
		const PbColumn *field = lfirst(cell);
		Output *output = palloc(sizeof(Output));

		*output = (Output){NULL,
						   psprintf("gpu.%s(%s, %s::gpu.pbpath%s)", field->getter, rows.message,
									quote_literal_cstr(field->path), rows.on_error),
						   field->type,
						   -1,
						   get_typcollation(field->type),
						   strchr(field->path, ':')};
		outputs = lappend(outputs, output);
		deepest = Max(deepest, field->depth);
	}
	for (int depth = 1; depth <= deepest + 1; depth++)
		foreach (cell, fields)
		{
			const PbColumn *field = lfirst(cell);
			Output *output = list_nth(outputs, first + foreach_current_index(cell));

			if (field->depth == depth && find_output(outputs, fitted("", field->name, "")) == NULL)
				output->name = fitted("", field->name, "");
			else if (depth > deepest && output->name == NULL)
				output->name = free_name(outputs, field->name, column);
		}
	return outputs;
}

static const char *
steps_of(const Expr *expression)
{
	if (IsA(expression, Var))
		return "";
	if (!IsA(expression, FuncExpr) || list_length(((FuncExpr *) expression)->args) < 2)
		return NULL;

	PbBytes path = pbpath_named_constant(lsecond(((FuncExpr *) expression)->args));

	return path.bytes != NULL ? strchr(pbpath_label(path), ':') : NULL;
}

static List *
columns_of_view(Relation view)
{
	List *outputs = columns_of(view);
	ListCell *output;
	ListCell *target;

	forboth (output, outputs, target, get_view_query(view)->targetList)
		((Output *) lfirst(output))->steps = steps_of(lfirst_node(TargetEntry, target)->expr);
	return outputs;
}

/* A new field or column may have taken an older one's name. */
static bool
can_replace(const Output *output, const Output *old)
{
	return output->type == old->type && output->typmod == old->typmod &&
		   output->collation == old->collation &&
		   (old->steps == NULL || strcmp(output->steps, old->steps) == 0);
}

/* The old view's columns first, as CREATE OR REPLACE needs; or NIL if one is gone or changed. */
static List *
in_old_order(List *outputs, List *old_columns)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach (cell, old_columns)
	{
		const Output *old = lfirst(cell);
		Output *output = find_output(outputs, old->name);

		if (output == NULL || !can_replace(output, old))
			return NIL;
		ordered = lappend(ordered, output);
	}
	return list_concat_unique_ptr(ordered, outputs);
}

/* Not through SPI, which would repeat the whole command in every error. */
static void
execute(const char *command)
{
	PlannedStmt *statement = makeNode(PlannedStmt);

	statement->commandType = CMD_UTILITY;
	statement->utilityStmt = linitial_node(RawStmt, pg_parse_query(command))->stmt;
	ProcessUtility(statement, command, false, PROCESS_UTILITY_QUERY, NULL, NULL, None_Receiver,
				   NULL);
	CommandCounterIncrement();
}

/* Orders the columns so that they can replace a view's. If no order will do, drops the view. */
static List *
make_way(RangeVar *view, List *outputs, Oid source)
{
	Oid relid;

	(void) RangeVarGetAndCheckCreationNamespace(view, AccessExclusiveLock, &relid);
	if (!OidIsValid(relid) || get_rel_relkind(relid) != RELKIND_VIEW)
		return outputs;
	if (relid == source)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("view \"%s\" cannot be made from itself", view->relname));

	Relation old = relation_open(relid, NoLock);
	List *ordered = in_old_order(outputs, columns_of_view(old));

	relation_close(old, NoLock);
	if (ordered != NIL)
		return ordered;
	ereport(
		NOTICE, errmsg("dropping view \"%s\" to create it anew", view->relname),
		errdetail(
			"One of its columns is gone, has another type or would show other data. Privileges on the view are not kept."));
	execute(psprintf(
		"DROP VIEW %s",
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)), view->relname)));
	return outputs;
}

Datum
gpu_pb_create_view(PG_FUNCTION_ARGS)
{
	for (int i = 0; i < N_ARGS; i++)
		if (PG_ARGISNULL(i))
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("argument %d of gpu.pb_create_view must not be null", i + 1));

	RangeVar *view = makeRangeVarFromNameList(textToQualifiedNameList(PG_GETARG_TEXT_PP(ARG_VIEW)));
	Relation table = relation_open(PG_GETARG_OID(ARG_REL), AccessShareLock);
	const char *source = quote_qualified_identifier(get_namespace_name(RelationGetNamespace(table)),
													RelationGetRelationName(table));
	const char *column = NameStr(*PG_GETARG_NAME(ARG_COL));
	bool null_on_error = pb_null_on_error(PG_GETARG_TEXT_PP(ARG_ON_ERROR));
	List *outputs = columns_of(table);
	StringInfoData command;
	ListCell *cell;

	check_message_column(outputs, column, table);
	relation_close(table, NoLock);

	const PbTypeDef *type = resolve_type(PG_GETARG_TEXT_PP(ARG_TYPE));
	PbViewSource rows = pb_view_source(column, type, PG_GETARG_TEXT_PP(ARG_FRAMING), null_on_error);

	outputs = add_fields(outputs, type, column, rows);

	initStringInfo(&command);
	appendStringInfo(&command, "CREATE %sVIEW %s WITH (security_invoker = true) AS SELECT",
					 PG_GETARG_BOOL(ARG_REPLACE) ? "OR REPLACE " : "",
					 quote_qualified_identifier(view->schemaname, view->relname));
	if (PG_GETARG_BOOL(ARG_REPLACE))
		outputs = make_way(view, outputs, PG_GETARG_OID(ARG_REL));
	foreach (cell, outputs)
	{
		const Output *output = lfirst(cell);

		appendStringInfo(&command, "%s\n  %s AS %s", foreach_current_index(cell) > 0 ? "," : "",
						 output->expression, quote_identifier(output->name));
	}
	appendStringInfo(&command, "\nFROM %s%s", source, rows.where);
	execute(command.data);
	PG_RETURN_VOID();
}
