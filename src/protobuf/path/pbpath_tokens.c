/*
 * pbpath_tokens.c
 *	  Names, numbers and JSON strings in the text of a gpu.pbpath.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "core/protobuf/pb_scalar.h"
#include "protobuf/path/pbpath_tokens.h"

/* How much of a bad path an error repeats. */
#define QUOTED_MAX_BYTES 100

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define FORM_HINT \
	"Write names, as in 'shop.Order:items[0].sku', or numbers and a type, as in '3[0].1:string'."

char *
path_shorten(const char *string)
{
	int length = (int) strnlen(string, QUOTED_MAX_BYTES + 1);
	int kept = pg_mbcliplen(string, length, QUOTED_MAX_BYTES);

	return psprintf("%.*s%s", kept, string, kept < length ? "..." : "");
}

void
path_refuse(const PathReader *reader, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid protobuf path \"%s\"", path_shorten(reader->input)),
			errdetail("%s", detail), hint != NULL ? errhint("%s", hint) : 0);
}

void
path_refuse_token(const PathReader *reader, const char *expected)
{
	if (*reader->at == '\0')
		path_refuse(reader, psprintf("Expected %s, but the path ends.", expected), FORM_HINT);
	path_refuse(reader, psprintf("Expected %s at \"%s\".", expected, path_shorten(reader->at)),
				FORM_HINT);
}

char
path_peek(PathReader *reader)
{
	reader->at += strspn(reader->at, PBPATH_SPACES);
	return *reader->at;
}

bool
path_take(PathReader *reader, char token)
{
	if (path_peek(reader) != token)
		return false;
	reader->at++;
	return true;
}

void
path_expect(PathReader *reader, char token)
{
	if (!path_take(reader, token))
		path_refuse_token(reader, psprintf("\"%c\"", token));
}

bool
path_at_digit(PathReader *reader)
{
	return path_peek(reader) != '\0' && strchr(DIGITS, *reader->at) != NULL;
}

bool
path_at_name(PathReader *reader)
{
	return path_peek(reader) != '\0' && strchr(LETTERS, *reader->at) != NULL;
}

static char *
take_run(PathReader *reader, const char *characters)
{
	Size length = strspn(reader->at, characters);

	reader->at += length;
	return pnstrdup(reader->at - length, length);
}

char *
path_read_name(PathReader *reader, const char *what)
{
	if (!path_at_name(reader))
		path_refuse_token(reader, what);
	return take_run(reader, LETTERS DIGITS);
}

/* A leading dot, as descriptors have, is dropped. */
char *
path_read_dotted_name(PathReader *reader, const char *what)
{
	StringInfoData name;

	initStringInfo(&name);
	path_take(reader, '.');
	appendStringInfoString(&name, path_read_name(reader, what));
	while (path_take(reader, '.'))
	{
		CHECK_FOR_INTERRUPTS();
		appendStringInfo(&name, ".%s", path_read_name(reader, what));
	}
	return name.data;
}

/* Reads the four digits of a \u escape, or gives -1. */
static int32
take_code_unit(const char **at)
{
	char digits[5] = "";

	if (strncmp(*at, "\\u", 2) != 0 || strnlen(*at, 6) < 6)
		return -1;
	memcpy(digits, *at + 2, 4);
	if (strspn(digits, DIGITS "abcdefABCDEF") < 4)
		return -1;
	*at += 6;
	return (int32) strtol(digits, NULL, 16);
}

static bool
take_escape(const char **at, StringInfo out)
{
	static const char written[] = "\"\\/bfnrt";
	static const char meant[] = "\"\\/\b\f\n\r\t";
	const char *simple = strchr(written, (*at)[1]);

	if (simple != NULL)
	{
		appendStringInfoChar(out, meant[simple - written]);
		*at += 2;
		return true;
	}

	int32 code = take_code_unit(at);
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN];

	if (code < 0 || is_utf16_surrogate_second(code))
		return false;
	if (is_utf16_surrogate_first(code))
	{
		int32 second = take_code_unit(at);

		if (second < 0 || !is_utf16_surrogate_second(second))
			return false;
		code = (int32) surrogate_pair_to_codepoint(code, second);
	}
	unicode_to_utf8(code, utf8);
	appendBinaryStringInfo(out, (char *) utf8, pg_utf_mblen(utf8));
	return true;
}

static PbBytes
read_string(PathReader *reader)
{
	const char *begin = ++reader->at;
	StringInfoData out;

	while (*reader->at != '"' && *reader->at != '\0')
		reader->at += reader->at[0] == '\\' && reader->at[1] != '\0' ? 2 : 1;
	if (*reader->at == '\0')
		path_refuse_token(reader, "a closing quote");

	int length = (int) (reader->at++ - begin);
	const char *at = pg_server_to_any(pnstrdup(begin, length), length, PG_UTF8);

	initStringInfo(&out);
	while (*at != '\0')
	{
		CHECK_FOR_INTERRUPTS();
		if (*at != '\\')
			appendStringInfoChar(&out, *at++);
		else if (!take_escape(&at, &out))
			path_refuse(reader, "A string has an escape that is not valid.",
						"Strings are quoted as in JSON.");
	}
	return (PbBytes){(uint8 *) out.data, out.len};
}

PathLiteral
path_read_literal(PathReader *reader, const char *what)
{
	PathLiteral literal = {.kind = path_at_name(reader) ? LITERAL_WORD : LITERAL_INTEGER};
	const char *begin = reader->at;

	if (*begin == '"')
	{
		literal.kind = LITERAL_STRING;
		literal.string = read_string(reader);
		literal.written = pnstrdup(begin, reader->at - begin);
		return literal;
	}
	if (literal.kind == LITERAL_WORD)
		literal.written = path_read_name(reader, what);
	else
	{
		bool negative = path_take(reader, '-');

		if (!path_at_digit(reader))
			path_refuse_token(reader, what);
		literal.written = psprintf("%s%s", negative ? "-" : "", take_run(reader, DIGITS));
	}
	literal.string = (PbBytes){(const uint8 *) literal.written, strlen(literal.written)};
	return literal;
}

bool
path_literal_integer(PathLiteral literal, PbType type, int64 *integer)
{
	const char *word = (const char *) literal.string.bytes;

	if (strlen(word) != literal.string.length)
		return false;
	if (type == PB_TYPE_BOOL)
	{
		*integer = pg_strcasecmp(word, "true") == 0;
		return *integer != 0 || pg_strcasecmp(word, "false") == 0;
	}

	bool negative = *word == '-';
	const char *digits = word + negative;
	bool is_unsigned = pb_type_in(type, PB_TYPES_UNSIGNED64);

	if (*digits == '\0' || digits[strspn(digits, DIGITS)] != '\0')
		return false;
	errno = 0;

	uint64 magnitude = strtoull(digits, NULL, 10);
	uint64 most = is_unsigned ? (negative ? 0 : PG_UINT64_MAX) : (uint64) PG_INT64_MAX + negative;

	*integer = (int64) (negative ? 0 - magnitude : magnitude);
	return errno == 0 && magnitude <= most && pb_type_holds(type, *integer);
}

void
path_append_string(StringInfo out, PbBytes string)
{
	appendStringInfoChar(out, '"');
	for (uint32 at = 0; at < string.length; at += pg_utf_mblen(string.bytes + at))
	{
		pg_wchar code = utf8_to_unicode(string.bytes + at);

		CHECK_FOR_INTERRUPTS();
		if (code == '"' || code == '\\')
			appendStringInfo(out, "\\%c", (char) code);
		else if (code >= ' ' && code <= '~')
			appendStringInfoChar(out, (char) code);
		else if (code <= 0xFFFF)
			appendStringInfo(out, "\\u%04x", code);
		else
			appendStringInfo(out, "\\u%04x\\u%04x", 0xD800 + ((code - 0x10000) >> 10),
							 0xDC00 + (code & 0x3FF));
	}
	appendStringInfoChar(out, '"');
}
