/*
 * pbpath_numbered.c
 *	  Reading and printing a gpu.pbpath that is written by number.
 *
 *	path		= step { "." step } ":" type
 *	step		= number [ "[" ( integer | "*" | predicate ) "]" ]
 *	predicate	= number [ ":" type ] "=" ( string | integer | "true" | "false" )
 *
 * A type's name may be in either case. A predicate with none has string, int64 or bool.
 */
#include "postgres.h"

#include "core/protobuf/pb_notes.h"
#include "protobuf/path/pbpath_syntax.h"

static const struct
{
	PbType type;
	const char *name;
} type_names[] = {
	{PB_TYPE_STRING, "string"},	  {PB_TYPE_BYTES, "bytes"},		  {PB_TYPE_MESSAGE, "message"},
	{PB_TYPE_BOOL, "bool"},		  {PB_TYPE_ENUM, "enum"},		  {PB_TYPE_INT32, "int32"},
	{PB_TYPE_INT64, "int64"},	  {PB_TYPE_UINT32, "uint32"},	  {PB_TYPE_UINT64, "uint64"},
	{PB_TYPE_SINT32, "sint32"},	  {PB_TYPE_SINT64, "sint64"},	  {PB_TYPE_FIXED32, "fixed32"},
	{PB_TYPE_FIXED64, "fixed64"}, {PB_TYPE_SFIXED32, "sfixed32"}, {PB_TYPE_SFIXED64, "sfixed64"},
	{PB_TYPE_FLOAT, "float"},	  {PB_TYPE_DOUBLE, "double"},
};

const char *
pb_type_name(PbType type)
{
	for (Size i = 0; i < lengthof(type_names); i++)
		if (type_names[i].type == type)
			return type_names[i].name;
	pg_unreachable();
}

pg_noreturn static void
refuse_type(const PathReader *reader, const char *detail)
{
	StringInfoData hint;

	initStringInfo(&hint);
	appendStringInfoString(&hint, "The types are");
	for (Size i = 0; i < lengthof(type_names); i++)
		appendStringInfo(&hint, " %s%c", type_names[i].name,
						 i + 1 < lengthof(type_names) ? ',' : '.');
	path_refuse(reader, detail, hint.data);
}

static PbType
read_type(PathReader *reader)
{
	if (path_peek(reader) == '\0')
		refuse_type(reader, "The path does not end in a colon and the field's type.");

	const char *name = path_read_name(reader, "a type");

	for (Size i = 0; i < lengthof(type_names); i++)
		if (pg_strcasecmp(name, type_names[i].name) == 0)
			return type_names[i].type;
	refuse_type(reader, psprintf("There is no type \"%s\".", path_shorten(name)));
}

static uint32
read_field_number(PathReader *reader)
{
	int64 field;

	if (!path_at_digit(reader))
		path_refuse_token(reader, "a field number");
	if (!path_literal_integer(path_read_literal(reader, "a field number"), PB_TYPE_INT32, &field) ||
		field < 1 || field > PB_MAX_FIELD)
		path_refuse(reader, psprintf("Field numbers run from 1 to %d.", PB_MAX_FIELD), NULL);
	return (uint32) field;
}

void
read_position(PathReader *reader, PbStep *step)
{
	int64 index;

	if (path_take(reader, '*'))
	{
		step->selector = PB_SELECT_ALL;
		return;
	}
	if (!path_at_digit(reader) && path_peek(reader) != '-')
		path_refuse_token(reader, "an index, \"*\" or a predicate");
	if (!path_literal_integer(path_read_literal(reader, "an index"), PB_TYPE_INT32, &index) ||
		index == PG_INT32_MIN)
		path_refuse(reader, psprintf("Indexes run from %d to %d.", -PG_INT32_MAX, PG_INT32_MAX),
					NULL);
	step->selector = PB_SELECT_INDEX;
	step->operand = (int32) index;
}

PbBytes
literal_key(const PathReader *reader, PathLiteral literal, PbType type)
{
	bool is_string = pb_type_in(type, PB_TYPES_DELIMITED);
	int64 integer;

	if (!pb_type_in(type, PB_TYPES_KEY))
		path_refuse(reader,
					psprintf("A predicate cannot test a field of type %s.", pb_type_name(type)),
					"Test a string, bytes, an integer, a bool or an enum.");
	if (is_string && literal.kind == LITERAL_STRING)
		return literal.string;
	if (!is_string && path_literal_integer(literal, type, &integer))
		return number_constant(integer);
	path_refuse(reader,
				psprintf("The value %s is not of type %s.", path_shorten(literal.written),
						 pb_type_name(type)),
				is_string ? "Put a string in double quotes." : NULL);
}

static void
read_predicate(PathReader *reader, PathDraft *draft)
{
	static const PbType usual_types[] = {[LITERAL_STRING] = PB_TYPE_STRING,
										 [LITERAL_INTEGER] = PB_TYPE_INT64,
										 [LITERAL_WORD] = PB_TYPE_BOOL};
	PbFieldInfo field = {.number = read_field_number(reader)};
	bool typed = path_take(reader, ':');

	if (typed)
		field.type = read_type(reader);
	path_expect(reader, '=');

	PathLiteral literal = path_read_literal(reader, "a value");

	if (!typed)
		field.type = usual_types[literal.kind];
	draft_add_key(draft, literal_key(reader, literal, field.type));
	draft_add_member(draft, &field, 0);
}

/* Looks ahead, in a copy of the reader. */
static bool
at_predicate(PathReader reader)
{
	if (!path_at_digit(&reader))
		return false;
	path_read_literal(&reader, "a field number");
	return path_take(&reader, '=') || (path_take(&reader, ':') && strchr(reader.at, '=') != NULL);
}

static void
read_step(PathReader *reader, PathDraft *draft)
{
	PbStep *step = draft_add_step(draft, reader, read_field_number(reader), 0);

	if (!path_take(reader, '['))
		return;
	if (path_peek(reader) == '"')
		path_refuse(
			reader, "A path by number does not know that a field is a map.",
			"Select the entry by its field 1, and read its field 2, as in '5[1=\"env\"].2:string'.");
	if (at_predicate(*reader))
	{
		step->selector = PB_SELECT_MATCH;
		read_predicate(reader, draft);
	}
	else
		read_position(reader, step);
	path_expect(reader, ']');
}

void
read_numbered_path(PathReader *reader, PathDraft *draft)
{
	do
		read_step(reader, draft);
	while (path_take(reader, '.'));
	if (!path_take(reader, ':') && path_peek(reader) != '\0')
		path_refuse_token(reader, "\".\" or \":\"");
	draft->type = read_type(reader);

	if (draft->steps[draft->n_steps - 1].selector != PB_SELECT_MATCH)
		return;
	if (draft->type != PB_TYPE_MESSAGE && draft->type != PB_TYPE_BYTES)
		path_refuse(
			reader,
			psprintf("A predicate selects a message, and no %s.", pb_type_name(draft->type)),
			"Go on to one of its fields, as in '5[1=\"env\"].2:string'.");
	draft->type = PB_TYPE_MESSAGE;
}

void
append_position(StringInfo out, PbStep step)
{
	if (step.selector == PB_SELECT_INDEX)
		appendStringInfo(out, "[%d]", step.operand);
	else if (step.selector == PB_SELECT_ALL)
		appendStringInfoString(out, "[*]");
}

void
append_key(StringInfo out, PbBytes key, PbType type)
{
	if (pb_type_in(type, PB_TYPES_DELIMITED))
		path_append_string(out, key);
	else if (type == PB_TYPE_BOOL)
		appendStringInfoString(out, pb_fixed64(key.bytes) != 0 ? "true" : "false");
	else if (pb_type_in(type, PB_TYPES_UNSIGNED64))
		appendStringInfo(out, UINT64_FORMAT, (uint64) pb_fixed64(key.bytes));
	else
		appendStringInfo(out, INT64_FORMAT, (int64) pb_fixed64(key.bytes));
}

static void
append_predicate(StringInfo out, PbStepNote note)
{
	PbMember field = pb_member(note.members);

	appendStringInfo(out, "[%u", field.field);
	if (!pb_type_in(field.type, PB_TYPE_BIT(STRING) | PB_TYPE_BIT(INT64) | PB_TYPE_BIT(BOOL)))
		appendStringInfo(out, ":%s", pb_type_name(field.type));
	appendStringInfoChar(out, '=');
	append_key(out, note.key, field.type);
	appendStringInfoChar(out, ']');
}

void
append_numbered_path(StringInfo out, const uint8 *path)
{
	for (uint32 i = 0; i < pb_path_n_steps(path); i++)
	{
		PbStep step = pb_path_step(path, i);

		appendStringInfo(out, "%s%u", i > 0 ? "." : "", step.field);
		if (step.selector == PB_SELECT_MATCH)
			append_predicate(out, pb_step_note(path, step));
		else
			append_position(out, step);
	}
	appendStringInfo(out, ":%s", pb_type_name(pb_path_type(path)));
}
