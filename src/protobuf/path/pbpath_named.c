/*
 * pbpath_named.c
 *	  Reading a gpu.pbpath that is written by name.
 *
 *	path		= dotted-name [ ":" step { "." step } ]
 *	step		= field [ "[" ( integer | "*" | map-key | field "=" value ) "]" ]
 *	field		= name | "(" dotted-name ")"
 *	value		= string | integer | "true" | "false" | enum-name
 *
 * The value takes from the schema just what decoding needs, and its own text, written out in full.
 */
#include "postgres.h"

#include "core/protobuf/pb_scalar.h"
#include "protobuf/path/pbpath_syntax.h"

/* As many of an enum's names as an error lists. */
#define LISTED_NAMES 20

typedef struct NamedPath
{
	PathReader *reader;
	PathDraft *draft;
	StringInfoData name;
	PbFieldInfo field; /* what the steps so far lead to */
} NamedPath;

static bool
is_oneof(const PbFieldInfo *field)
{
	return field->number == 0 && field->n_members > 0;
}

static bool
is_message(const PbFieldInfo *field)
{
	return !is_oneof(field) && field->type == PB_TYPE_MESSAGE;
}

static const char *
describe(const PbFieldInfo *field)
{
	if (is_oneof(field))
		return psprintf("\"%s\" is a oneof", field->name);
	return psprintf("Field \"%s\" has type %s", field->name, pb_type_name(field->type));
}

/* Reads the name of one of path->field's own fields. */
static PbFieldInfo
read_field(NamedPath *path)
{
	PathReader *reader = path->reader;

	if (!is_message(&path->field))
		path_refuse(reader, psprintf("%s, and so has no fields.", describe(&path->field)),
					is_oneof(&path->field) ? "Name its member directly, as any other field."
										   : NULL);

	bool is_extension = path_take(reader, '(');
	const char *name = is_extension ? path_read_dotted_name(reader, "an extension's name")
									: path_read_name(reader, "a field's name");

	if (is_extension)
		path_expect(reader, ')');

	PbFieldInfo field = pb_resolve_field(path->field.message, name, is_extension);

	appendStringInfo(&path->name, field.is_extension ? "(%s)" : "%s", field.name);
	return field;
}

static void
add_siblings(NamedPath *path, const PbFieldInfo *field)
{
	for (int i = 0; i < field->n_members; i++)
		if (field->members[i].number != field->number)
			draft_add_member(path->draft, &field->members[i], 0);
}

static PbStep *
add_step(NamedPath *path, PbFieldInfo field)
{
	PathDraft *draft = path->draft;
	bool in_entry = draft->n_steps > 0 && (draft->steps[draft->n_steps - 1].flags & PB_STEP_MAP);
	PbStep *step = draft_add_step(draft, path->reader, field.number, 0);

	path->field = field;
	add_siblings(path, &field);
	if (is_oneof(&field))
	{
		step->selector = PB_SELECT_ONEOF;
		return step;
	}
	step->flags = field_wire_flags(&field) | (field.is_map ? PB_STEP_MAP : 0);
	if (field.type == PB_TYPE_STRING && !field.checks_utf8)
		step->flags |= PB_STEP_ANY_BYTES;
	if (in_entry)
		step->flags |= PB_STEP_ENTRY_HALF;
	else if (!field.has_presence && !field.is_repeated && field.type != PB_TYPE_MESSAGE)
		step->flags |= PB_STEP_IMPLICIT;
	return step;
}

static PbBytes
declared_default(const PbFieldInfo *field)
{
	if (pb_type_in(field->type, PB_TYPES_DELIMITED))
		return field->default_bytes.length > 0 ? field->default_bytes
											   : (PbBytes){(const uint8 *) "", 0};
	if (pb_type_in(field->type, PB_TYPES_FLOAT))
		return number_constant(double_to_bits(field->default_float));
	return number_constant(field->default_integer);
}

static PbBytes
enum_key(const NamedPath *path, const PbFieldInfo *field, PathLiteral literal)
{
	StringInfoData hint;

	initStringInfo(&hint);
	appendStringInfoString(&hint, "Its values are");
	for (int i = 0; i < field->n_values; i++)
	{
		const char *name = field->values[i].name;

		if (strlen(name) == literal.string.length &&
			memcmp(name, literal.string.bytes, literal.string.length) == 0)
			return number_constant((int64) field->values[i].number);
		if (i < LISTED_NAMES)
			appendStringInfo(&hint, "%s %s", i > 0 ? "," : "", name);
	}
	appendStringInfoString(&hint, field->n_values > LISTED_NAMES ? " and more." : ".");
	path_refuse(path->reader,
				psprintf("The enum of field \"%s\" has no value %s.", field->name,
						 path_shorten(literal.written)),
				hint.data);
}

/* Makes the last step choose the element whose field has the value that comes next. */
static void
read_match(NamedPath *path, PbStep *step, const PbFieldInfo *field)
{
	PathLiteral literal = path_read_literal(path->reader, "a value");
	PbType type = field->type;
	bool by_name = type == PB_TYPE_ENUM && literal.kind != LITERAL_INTEGER;
	PbBytes key =
		by_name ? enum_key(path, field, literal) : literal_key(path->reader, literal, type);
	Value sought = pb_constant(key, type);
	bool default_matches;

	if ((step->flags & PB_STEP_MAP) || !field->has_presence)
		default_matches = pb_scalars_equal(sought, pb_zero(key.bytes, type), type);
	else
		default_matches =
			field->has_default &&
			pb_scalars_equal(sought, pb_constant(declared_default(field), type), type);

	step->selector = PB_SELECT_MATCH;
	draft_add_key(path->draft, key);
	draft_add_member(path->draft, field, default_matches ? PB_STEP_DEFAULT_MATCHES : 0);
	add_siblings(path, field);
	if (by_name)
		appendStringInfoString(&path->name, (const char *) literal.string.bytes);
	else
		append_key(&path->name, key, type);
}

static void
read_predicate(NamedPath *path, PbStep *step)
{
	appendStringInfoChar(&path->name, '[');

	PbFieldInfo field = read_field(path);

	if (is_oneof(&field) || field.is_repeated)
		path_refuse(path->reader,
					psprintf("A predicate cannot test \"%s\", which is %s.", field.name,
							 field.is_repeated ? "repeated" : "a oneof"),
					NULL);
	if (path->field.is_map && field.number != 1)
		path_refuse(path->reader, "A map's entries can be selected only by key.", NULL);
	if (path_peek(path->reader) == '.')
		path_refuse(path->reader, "A predicate can test only a field of the element itself.", NULL);
	path_expect(path->reader, '=');
	appendStringInfoChar(&path->name, '=');
	read_match(path, step, &field);
	appendStringInfoChar(&path->name, ']');
}

/* Looks ahead, in a copy of the reader. A bare word is a map's key. */
static bool
at_predicate(PathReader reader, bool in_map)
{
	if (!path_at_name(&reader))
		return path_peek(&reader) == '(';
	path_read_name(&reader, "a field's name");
	return !in_map || path_peek(&reader) == '=';
}

/* Reads what follows a "[", up to its "]". If no selector is written, "[*]" is implied. */
static void
read_selector(NamedPath *path, PbStep *step, bool written)
{
	PathReader *reader = path->reader;
	PbFieldInfo field = path->field;
	bool by_key = false;

	if (written && at_predicate(*reader, field.is_map))
		read_predicate(path, step);
	else if (written && field.is_map && path_peek(reader) != '*')
	{
		PbFieldInfo key = pb_resolve_field(field.message, "key", false);

		by_key = true;
		appendStringInfoChar(&path->name, '[');
		read_match(path, step, &key);
		appendStringInfoChar(&path->name, ']');
	}
	else
	{
		step->selector = PB_SELECT_ALL;
		if (written)
			read_position(reader, step);
		append_position(&path->name, *step);
	}
	if (written)
		path_expect(reader, ']');
	if (!field.is_map)
		return;

	PbFieldInfo key = pb_resolve_field(field.message, "key", false);
	PbFieldInfo value = pb_resolve_field(field.message, "value", false);

	if (step->selector == PB_SELECT_ALL)
		draft_add_member(path->draft, &key, 0);
	draft_add_member(path->draft, &value, 0);
	if (by_key)
		add_step(path, value);
}

static void
read_step(NamedPath *path)
{
	PathReader *reader = path->reader;
	PbFieldInfo field = read_field(path);
	PbStep *step = add_step(path, field);
	bool has_selector = path_take(reader, '[');

	if (has_selector && !field.is_repeated)
		path_refuse(reader,
					psprintf("Field \"%s\" is not repeated, so it has no elements.", field.name),
					NULL);
	if (!has_selector && field.is_repeated && path_peek(reader) == '.')
		path_refuse(
			reader,
			psprintf("Field \"%s\" is %s.", field.name, field.is_map ? "a map" : "repeated"),
			psprintf("Write %s[*] for every element, or %s[%s] for one.", field.name, field.name,
					 field.is_map ? "key" : "0"));
	if (field.is_repeated)
		read_selector(path, step, has_selector);
}

static void
describe_end(const PbFieldInfo *field, PathDraft *draft)
{
	draft->type = is_oneof(field) ? PB_TYPE_ENUM : field->type;
	if (is_oneof(field))
	{
		PbEnumValueInfo *names = palloc(field->n_members * sizeof(PbEnumValueInfo));

		for (int i = 0; i < field->n_members; i++)
			names[i] = (PbEnumValueInfo){(int32) field->members[i].number, field->members[i].name};
		draft->notes[PB_NOTE_ENUM] = enum_note(names, field->n_members);
	}
	else if (field->type == PB_TYPE_MESSAGE)
	{
		draft->wraps = field->message.wraps;
		draft->notes[PB_NOTE_SCHEMA] = pb_schema_note(field->message);
	}
	else
	{
		if (field->type == PB_TYPE_ENUM)
			draft->notes[PB_NOTE_ENUM] = enum_note(field->values, field->n_values);
		if (field->has_default && !field->is_repeated)
			draft->notes[PB_NOTE_DEFAULT] = declared_default(field);
	}
}

void
read_named_path(PathReader *reader, PathDraft *draft)
{
	NamedPath path = {.reader = reader, .draft = draft, .field.type = PB_TYPE_MESSAGE};

	path.field.message =
		pb_resolve_message(path_read_dotted_name(reader, "a message's name or a field number"));
	initStringInfo(&path.name);
	appendStringInfoString(&path.name, path.field.message.name);
	for (char separator = ':'; path_take(reader, separator); separator = '.')
	{
		appendStringInfoChar(&path.name, separator);
		read_step(&path);
	}
	describe_end(&path.field, draft);
	draft->notes[PB_NOTE_NAME] = string_bytes(&path.name);
}
