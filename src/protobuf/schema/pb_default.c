/*
 * pb_default.c
 *	  A field's declared default, which a descriptor holds as text.
 */
#include <errno.h>
#include <stdlib.h>

#include "protobuf/schema/pb_schema.h"

#define TYPES_UNSIGNED \
	(PB_TYPE_BIT(UINT32) | PB_TYPE_BIT(FIXED32) | PB_TYPE_BIT(UINT64) | PB_TYPE_BIT(FIXED64))

/* Takes up to this many digits. Gives -1 if there is none. */
static int
take_digits(const char **cursor, int base, int most)
{
	char digits[4] = {0};
	char *end;

	for (int i = 0;
		 i < most && (*cursor)[i] != '\0' && strchr("0123456789abcdefABCDEF", (*cursor)[i]); i++)
		digits[i] = (*cursor)[i];

	long value = strtol(digits, &end, base);

	*cursor += end - digits;
	return end == digits ? -1 : (int) value;
}

/* What follows a backslash, as in C. Gives -1 if it is no escape. */
static int
take_escape(const char **cursor)
{
	static const char letters[] = "abfnrtv\\'\"?";
	const char *letter = **cursor != '\0' ? strchr(letters, **cursor) : NULL;

	if (letter == NULL && **cursor != 'x' && **cursor != 'X')
		return take_digits(cursor, 8, 3);
	(*cursor)++;
	return letter != NULL ? "\a\b\f\n\r\t\v\\'\"?"[letter - letters] : take_digits(cursor, 16, 2);
}

static bool
unescape(const char *text, PbBytes *result)
{
	uint8_t *bytes = pb_allocate(strlen(text) + 1);

	*result = (PbBytes){bytes, 0};
	while (*text != '\0')
	{
		int byte = (uint8_t) *text++;

		if (byte == '\\')
			byte = take_escape(&text);
		if (byte < 0 || byte > UINT8_MAX)
			return false;
		bytes[result->length++] = (uint8_t) byte;
	}
	return true;
}

static bool
read_integer(PbFieldDef *field, const char *text)
{
	bool is_unsigned = pb_type_in(field->type, TYPES_UNSIGNED);
	char *end;

	errno = 0;

	int64_t value = is_unsigned ? (int64_t) strtoull(text, &end, 0) : strtoll(text, &end, 0);

	field->default_integer = value;
	if (errno != 0 || end == text || *end != '\0' || (is_unsigned && strchr(text, '-') != NULL))
		return false;
	return pb_type_holds(field->type, value);
}

static bool
read_enum_value(PbFieldDef *field, const char *text)
{
	pb_poll();
	for (uint32_t i = 0; i < field->target->declared.count; i++)
	{
		const PbValueDef *value = field->target->declared.items[i];

		field->default_integer = value->number;
		if (strcmp(value->name, text) == 0)
			return true;
	}
	return false;
}

bool
pb_read_default(PbFieldDef *field)
{
	const char *text = pb_copy_string(field->default_text);
	char *end;

	switch (field->type)
	{
		case PB_TYPE_MESSAGE:
			return false;
		case PB_TYPE_STRING:
			field->default_bytes = field->default_text;
			return true;
		case PB_TYPE_BYTES:
			return unescape(text, &field->default_bytes);
		case PB_TYPE_BOOL:
			field->default_integer = strcmp(text, "true") == 0;
			return field->default_integer || strcmp(text, "false") == 0;
		case PB_TYPE_ENUM:
			return read_enum_value(field, text);
		case PB_TYPE_FLOAT:
		case PB_TYPE_DOUBLE:
			field->default_float =
				field->type == PB_TYPE_FLOAT ? strtof(text, &end) : strtod(text, &end);
			return end != text && *end == '\0';
		default:
			return read_integer(field, text);
	}
}
