/*
 * pbpath_syntax.c
 *	  Parsing the text of a gpu.pbpath.
 *
 *	path = step { "." step } ":" type
 *	step = number [ "[" [ "-" ] number "]" ]
 *
 * White space may surround any token, and a type's name may be in either case. Characters are
 * classified as ASCII, whatever the locale.
 */
#include "functions/pbpath_syntax.h"

#define LOWER_CASE_BIT 0x20

const PbTypeName pb_type_names[] = {
	{PB_TYPE_STRING, "string"},	  {PB_TYPE_BYTES, "bytes"},		  {PB_TYPE_MESSAGE, "message"},
	{PB_TYPE_BOOL, "bool"},		  {PB_TYPE_ENUM, "enum"},		  {PB_TYPE_INT32, "int32"},
	{PB_TYPE_INT64, "int64"},	  {PB_TYPE_UINT32, "uint32"},	  {PB_TYPE_UINT64, "uint64"},
	{PB_TYPE_SINT32, "sint32"},	  {PB_TYPE_SINT64, "sint64"},	  {PB_TYPE_FIXED32, "fixed32"},
	{PB_TYPE_FIXED64, "fixed64"}, {PB_TYPE_SFIXED32, "sfixed32"}, {PB_TYPE_SFIXED64, "sfixed64"},
	{PB_TYPE_FLOAT, "float"},	  {PB_TYPE_DOUBLE, "double"},	  {0, NULL},
};

const char *
pb_type_name(PbType type)
{
	const PbTypeName *entry = pb_type_names;

	while (entry->name != NULL && entry->type != type)
		entry++;
	return entry->name;
}

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static char
to_lower(char c)
{
	return (char) (c >= 'A' && c <= 'Z' ? c | LOWER_CASE_BIT : c);
}

static bool
starts_name(char c)
{
	return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_';
}

/* Moves to the next token and gives its first character. */
static char
peek(const char **cursor)
{
	*cursor += strspn(*cursor, " \t\n\r\f\v");
	return **cursor;
}

static bool
take(const char **cursor, char token)
{
	if (peek(cursor) != token)
		return false;
	(*cursor)++;
	return true;
}

/* Takes the digits at the cursor, unless their value is out of range. */
static bool
take_number(const char **cursor, int64_t lowest, int64_t highest, int64_t *number)
{
	const char *digit = *cursor;

	for (*number = 0; is_digit(*digit) && *number <= highest; digit++)
		*number = *number * 10 + (*digit - '0');
	if (*number < lowest || *number > highest)
		return false;
	*cursor = digit;
	return true;
}

/* What follows a "[". */
static PathFault
parse_index(const char **cursor, PbStep *step)
{
	char first = peek(cursor);

	if (first == '*')
		return PATH_USES_WILDCARD;
	if (first == '"' || (starts_name(first) && strchr(*cursor, '=') != NULL))
		return PATH_USES_KEY;

	bool negative = take(cursor, '-');
	int64_t index;

	if (!is_digit(peek(cursor)))
		return PATH_EXPECTED_INDEX;
	if (!take_number(cursor, 0, INT32_MAX, &index))
		return PATH_INDEX_RANGE;
	if (peek(cursor) == '=')
		return PATH_USES_KEY;
	step->selector = PB_SELECT_INDEX;
	step->operand = (int32_t) (negative ? -index : index);
	return take(cursor, ']') ? PATH_OK : PATH_EXPECTED_BRACKET;
}

static PathFault
parse_step(const char **cursor, PbStep *step)
{
	char first = peek(cursor);
	int64_t field;

	if (starts_name(first) || first == '(')
		return PATH_USES_NAME;
	if (!is_digit(first))
		return PATH_EXPECTED_FIELD;
	if (!take_number(cursor, 1, PB_MAX_FIELD, &field))
		return PATH_FIELD_RANGE;
	*step = (PbStep){.field = (uint32_t) field, .selector = PB_SELECT_SINGULAR};
	return take(cursor, '[') ? parse_index(cursor, step) : PATH_OK;
}

static PathFault
parse_type(const char **cursor, PbType *type)
{
	if (peek(cursor) == '\0')
		return PATH_NO_TYPE;
	for (const PbTypeName *entry = pb_type_names; entry->name != NULL; entry++)
	{
		const char *name = entry->name;
		const char *after = *cursor;

		for (; *name != '\0' && *name == to_lower(*after); name++)
			after++;
		if (*name == '\0' && !starts_name(*after) && !is_digit(*after))
		{
			*type = entry->type;
			*cursor = after;
			return PATH_OK;
		}
	}
	return PATH_UNKNOWN_TYPE;
}

PathFault
pbpath_parse(const char **cursor, ParsedPath *path)
{
	PathFault fault;

	path->n_steps = 0;
	do
	{
		if (path->n_steps == PB_PATH_MAX_STEPS)
			return PATH_TOO_DEEP;
		fault = parse_step(cursor, &path->steps[path->n_steps++]);
		if (fault != PATH_OK)
			return fault;
	} while (take(cursor, '.'));

	if (!take(cursor, ':'))
		return peek(cursor) == '\0' ? PATH_NO_TYPE : PATH_EXPECTED_SEPARATOR;
	fault = parse_type(cursor, &path->type);
	if (fault != PATH_OK)
		return fault;
	if (path->n_steps > pb_path_max_steps(path->type))
		return PATH_TOO_DEEP;
	return peek(cursor) == '\0' ? PATH_OK : PATH_EXPECTED_END;
}
