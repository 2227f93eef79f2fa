/*
 * protobuf.c
 *	  Running core/protobuf/protobuf.h in the backend: its arguments, its memory and its errors.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "common/compat.h"

#define PB_POLL() CHECK_FOR_INTERRUPTS()

#include "protobuf/path/pbpath.h"
#include "protobuf/schema/pb_forms.h"
#include "protobuf/sql/protobuf.h"

/* Enough for an array of 64. */
#define FIRST_ARENA_BYTES 1024

/* Spaces around a word, and its case, do not matter. */
bool
pb_word_is(const text *given, const char *word)
{
	const char *bytes = VARDATA_ANY(given);
	Size length = VARSIZE_ANY_EXHDR(given);

	for (; length > 0 && bytes[0] == ' '; length--)
		bytes++;
	while (length > 0 && bytes[length - 1] == ' ')
		length--;
	return length == strlen(word) && pg_strncasecmp(bytes, word, length) == 0;
}

bool
pb_parse_on_error(const text *word, bool *null_on_error)
{
	*null_on_error = pb_word_is(word, "null");
	return *null_on_error || pb_word_is(word, "error");
}

bool
pb_null_on_error(const text *word)
{
	bool null_on_error;

	if (!pb_parse_on_error(word, &null_on_error))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for on_error: \"%s\"", text_to_cstring(word)),
				errhint("Use 'error' or 'null'."));
	return null_on_error;
}

bool
pb_parse_unit(const text *word, PbUnit *unit)
{
	static const char *const names[] = {
		[PB_UNIT_S] = "s", [PB_UNIT_MS] = "ms", [PB_UNIT_US] = "us", [PB_UNIT_NS] = "ns"};

	for (*unit = PB_UNIT_NS; *unit != PB_UNIT_NONE; (*unit)--)
		if (pb_word_is(word, names[*unit]))
			return true;
	return false;
}

typedef struct FaultReport
{
	int code;
	const char *message;
	const char *detail;
	const char *remedy;
} FaultReport;

#define DAMAGED ERRCODE_INVALID_BINARY_REPRESENTATION, "invalid protobuf message"

static const FaultReport fault_reports[] = {
	[PB_TRUNCATED] = {DAMAGED, "A field runs past the end of what contains it.", ""},
	[PB_LONG_VARINT] = {DAMAGED, "A varint is too long.", ""},
	[PB_FIELD_ZERO] = {DAMAGED, "A field has the number 0.", ""},
	[PB_BAD_WIRE_TYPE] = {DAMAGED, "A field has wire type 6 or 7, which do not exist.", ""},
	[PB_STRAY_GROUP_END] = {DAMAGED, "A group ends that is not the one last begun.", ""},
	[PB_TOO_DEEP] = {ERRCODE_PROGRAM_LIMIT_EXCEEDED, "protobuf message is nested too deeply",
					 "Messages and groups may be nested at most " CppAsString2(
						 PB_MAX_DEPTH) " deep.",
					 ""},
	[PB_BAD_UTF8] = {ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "invalid UTF-8 in protobuf string",
					 "A field of type string must be UTF-8.",
					 "Use gpu.pb_bytes and the type bytes to read it as it is. "},
	[PB_BAD_TIMESTAMP] = {ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "invalid protobuf Timestamp",
						  "A Timestamp lies in the years 1 to 9999, and has 0 to 999999999 nanos.",
						  ""},
	[PB_NUL_IN_TEXT] = {ERRCODE_UNTRANSLATABLE_CHARACTER, "NUL character in protobuf string",
						"The type text cannot hold a NUL.", "Use gpu.pb_bytes to read it. "},
	[PB_OUT_OF_RANGE] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
						 "protobuf value is out of range for type bigint",
						 "The value is unsigned, and at least 2^63.",
						 "Use gpu.pb_numeric to read it. "},
	[PB_TIME_OUT_OF_RANGE] = {ERRCODE_DATETIME_VALUE_OUT_OF_RANGE,
							  "protobuf value is out of range for type timestamp with time zone",
							  "The integer is too far from 1970.", "Check the unit. "},
	[PB_TOO_MANY] = {ERRCODE_PROGRAM_LIMIT_EXCEEDED, "protobuf message has too many elements",
					 "A [*] may match at most " CppAsString2(PB_MAX_ELEMENTS) " elements.", ""},
};

void
pb_report_fault(PbStatus status, uint32 offset, PbBytes message, PbBytes path)
{
	const FaultReport *report = &fault_reports[status];

	Assert(report->message != NULL);
	if (offset == PB_IN_DEFAULT)
		ereport(
			ERROR, errcode(report->code),
			errmsg("cannot read the default of protobuf field \"%s\"", pbpath_label(path)),
			errdetail(
				"The message lacks the field, so its value is the default that the schema declares. %s",
				report->detail),
			errhint("%s" PB_ON_ERROR_HINT, report->remedy));

	/* If the value is in another form, every row is, and on_error would only make them all NULL. */
	PbGuess guess = status != PB_TOO_DEEP ? pb_guess_form(message, false) : (PbGuess){0};

	ereport(ERROR, errcode(report->code), errmsg("%s at byte offset %u", report->message, offset),
			errdetail("%s The path is \"%s\".",
					  guess.form != NULL ? psprintf("The value looks like %s.", guess.form)
										 : report->detail,
					  pbpath_label(path)),
			guess.form != NULL ? errhint("%s", guess.remedy)
							   : errhint("%s" PB_ON_ERROR_HINT, report->remedy));
}

PbResult
pb_run(PbBytes message, PbBytes path, PbGetter getter, PbUnit unit)
{
	uint64_t used = 0;
	Arena arena = {.used = &used};

	if (getter == PB_GET_PIECES || pb_path_is_array(path.bytes))
	{
		arena.size = FIRST_ARENA_BYTES;
		arena.bytes = palloc(arena.size);
	}
	for (;;)
	{
		PbResult result = pb_get(message.bytes, message.length, path.bytes, getter,
								 pb_options(false, unit), &arena);

		if (result.status != PB_NO_ROOM)
			return result;
		if (arena.bytes != NULL)
			pfree(arena.bytes);
		arena.size = Max(2 * used, FIRST_ARENA_BYTES);
		arena.bytes = palloc_extended(arena.size, MCXT_ALLOC_HUGE);
		used = 0;
	}
}

/* True if the database's encoding has every character of this valid UTF-8 string. */
static bool
is_translatable(PbBytes string)
{
	int encoding = GetDatabaseEncoding();

	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return true;

	Oid conversion = FindDefaultConversionProc(PG_UTF8, encoding);
	Size size = (Size) string.length * MAX_CONVERSION_GROWTH + 1;
	unsigned char *scratch = palloc(size);

	return OidIsValid(conversion) &&
		   pg_do_encoding_conversion_buf(conversion, PG_UTF8, encoding,
										 unconstify(uint8 *, string.bytes), (int) string.length,
										 scratch, (int) size, true) == (int) string.length;
}

text *
pb_utf8_to_text(PbBytes string, bool null_on_error)
{
	if (null_on_error && !is_translatable(string))
		return NULL;

	const char *utf8 = (const char *) string.bytes;
	const char *converted = pg_any_to_server(utf8, (int) string.length, PG_UTF8);

	return converted != utf8 ? cstring_to_text(converted)
							 : cstring_to_text_with_len(utf8, (int) string.length);
}
