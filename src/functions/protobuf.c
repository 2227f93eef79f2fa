/*
 * protobuf.c
 *	  The protobuf getters, called on one message in the backend.
 *
 * The decoding is core/protobuf.h's. This file adds the errors and the SQL types.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/shortest_dec.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "compat.h"
#include "core/protobuf.h"
#include "functions/pbpath.h"
#include "functions/pbpath_syntax.h"
#include "functions/protobuf.h"
#include "numeric_value.h"

PG_FUNCTION_INFO_V1(gpu_pb_text);
PG_FUNCTION_INFO_V1(gpu_pb_bytes);
PG_FUNCTION_INFO_V1(gpu_pb_bigint);
PG_FUNCTION_INFO_V1(gpu_pb_numeric);
PG_FUNCTION_INFO_V1(gpu_pb_float8);
PG_FUNCTION_INFO_V1(gpu_pb_bool);
PG_FUNCTION_INFO_V1(gpu_pb_has);

static const char *const getter_names[] = {
	[PB_GET_TEXT] = "gpu.pb_text",		 [PB_GET_BYTES] = "gpu.pb_bytes",
	[PB_GET_BIGINT] = "gpu.pb_bigint",	 [PB_GET_FLOAT8] = "gpu.pb_float8",
	[PB_GET_BOOL] = "gpu.pb_bool",		 [PB_GET_HAS] = "gpu.pb_has",
	[PB_GET_NUMERIC] = "gpu.pb_numeric",
};

typedef struct GetterCall
{
	const uint8 *message;
	uint32 length;
	const uint8 *path;
	bool null_on_error;
} GetterCall;

static bool
word_is(const char *bytes, Size length, const char *word)
{
	return length == strlen(word) && pg_strncasecmp(bytes, word, length) == 0;
}

bool
pb_parse_on_error(const text *word, bool *null_on_error)
{
	const char *bytes = VARDATA_ANY(word);
	Size length = VARSIZE_ANY_EXHDR(word);

	for (; length > 0 && bytes[0] == ' '; length--)
		bytes++;
	while (length > 0 && bytes[length - 1] == ' ')
		length--;
	*null_on_error = word_is(bytes, length, "null");
	return *null_on_error || word_is(bytes, length, "error");
}

static bool
getter_reads(PbGetter getter, PbType type)
{
	if (getter == PB_GET_NUMERIC)
		return pb_type_in(type, pb_getter_reads(PB_GET_BIGINT) | pb_getter_reads(PB_GET_FLOAT8));
	return pb_type_in(type, pb_getter_reads(getter));
}

static void
report_wrong_getter(PbGetter getter, const uint8 *path)
{
	PbType type = pb_path_type(path);
	StringInfoData choices;

	initStringInfo(&choices);
	for (PbGetter other = 0; other <= PB_GET_NUMERIC; other++)
		if (other != PB_GET_HAS && getter_reads(other, type))
			appendStringInfo(&choices, "%s%s", choices.len > 0 ? " or " : "", getter_names[other]);
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("%s cannot read protobuf path \"%s\"", getter_names[getter],
				   pbpath_to_cstring(path)),
			errdetail("The field has type %s.", pb_type_name(type)),
			errhint("Use %s.", choices.data));
}

static GetterCall
read_arguments(FunctionCallInfo fcinfo, PbGetter getter)
{
	GetterCall call = {.path = pbpath_bytes(PG_GETARG_DATUM(1))};
	text *on_error = PG_GETARG_TEXT_PP(2);

	if (!getter_reads(getter, pb_path_type(call.path)))
		report_wrong_getter(getter, call.path);
	if (!pb_parse_on_error(on_error, &call.null_on_error))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for on_error: \"%s\"", text_to_cstring(on_error)),
				errhint("Use 'error' or 'null'."));

	bytea *message = PG_GETARG_BYTEA_PP(0);

	call.message = (const uint8 *) VARDATA_ANY(message);
	call.length = VARSIZE_ANY_EXHDR(message);
	return call;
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
	[PB_NUL_IN_TEXT] = {ERRCODE_UNTRANSLATABLE_CHARACTER, "NUL character in protobuf string",
						"The type text cannot hold a NUL.", "Use gpu.pb_bytes to read it. "},
	[PB_OUT_OF_RANGE] = {ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
						 "protobuf value is out of range for type bigint",
						 "The value is unsigned, and at least 2^63.",
						 "Use gpu.pb_numeric to read it. "},
};

/* Returns only if the caller asked for NULL in place of an error. */
static void
report_fault(const GetterCall *call, PbStatus status, uint32 offset)
{
	const FaultReport *report = &fault_reports[status];

	if (status != PB_OK && !call->null_on_error)
		ereport(
			ERROR, errcode(report->code), errmsg("%s at byte offset %u", report->message, offset),
			errdetail("%s The path is \"%s\".", report->detail, pbpath_to_cstring(call->path)),
			errhint("%sPass on_error => 'null' to get NULL for such messages.", report->remedy));
}

static PbResult
get(const GetterCall *call, PbGetter getter)
{
	PbResult result = pb_get(call->message, call->length, call->path, getter);

	report_fault(call, result.status, result.offset);
	return result;
}

static Value
get_value(FunctionCallInfo fcinfo, PbGetter getter)
{
	GetterCall call = read_arguments(fcinfo, getter);
	Value value = get(&call, getter).value;

	fcinfo->isnull = value.is_null;
	return value;
}

/* True if the database's encoding has every character of this valid UTF-8 string. */
static bool
is_translatable(Value string)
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

Datum
gpu_pb_text(PG_FUNCTION_ARGS)
{
	GetterCall call = read_arguments(fcinfo, PB_GET_TEXT);
	Value value = get(&call, PB_GET_TEXT).value;

	if (value.is_null)
		PG_RETURN_NULL();
	if (value.form == FORM_DIGITS)
		PG_RETURN_TEXT_P(cstring_to_text(psprintf(INT64_FORMAT, value.i)));
	if (call.null_on_error && !is_translatable(value))
		PG_RETURN_NULL();

	const char *utf8 = (const char *) value.bytes;
	const char *converted = pg_any_to_server(utf8, (int) value.length, PG_UTF8);

	if (converted != utf8)
		PG_RETURN_TEXT_P(cstring_to_text(converted));
	PG_RETURN_TEXT_P(cstring_to_text_with_len(utf8, (int) value.length));
}

Datum
gpu_pb_bytes(PG_FUNCTION_ARGS)
{
	GetterCall call = read_arguments(fcinfo, PB_GET_BYTES);
	PbResult result = get(&call, PB_GET_BYTES);

	if (result.value.is_null)
		PG_RETURN_NULL();

	bytea *bytes = palloc(VARHDRSZ + result.value.length);

	SET_VARSIZE(bytes, VARHDRSZ + result.value.length);
	if (result.in_pieces)
		pb_walk(call.message, call.length, call.path, (uint8 *) VARDATA(bytes));
	else
		memcpy(VARDATA(bytes), result.value.bytes, result.value.length);
	PG_RETURN_BYTEA_P(bytes);
}

Datum
gpu_pb_bigint(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(get_value(fcinfo, PB_GET_BIGINT).i);
}

/* A float or double becomes the shortest decimal that reads back as it; a cast would round. */
Datum
gpu_pb_numeric(PG_FUNCTION_ARGS)
{
	GetterCall call = read_arguments(fcinfo, PB_GET_NUMERIC);
	PbFound found = pb_walk(call.message, call.length, call.path, NULL);

	report_fault(&call, found.status, found.begin);
	if (found.n_taken == 0)
		PG_RETURN_NULL();

	PbType type = pb_path_type(call.path);
	const uint8 *bytes = call.message + found.begin;
	uint32 length = found.end - found.begin;

	if (pb_type_in(type, PB_TYPES_FLOAT))
	{
		double number = pb_double(bytes, length, type);
		char *digits = type == PB_TYPE_FLOAT ? float_to_shortest_decimal((float) number)
											 : double_to_shortest_decimal(number);

		return DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
								   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	}

	int64 integer = pb_integer(bytes, length, type);

	if (pb_type_in(type, PB_TYPES_UNSIGNED64))
		PG_RETURN_NUMERIC(wide_to_numeric((uint64) integer));
	PG_RETURN_NUMERIC(int64_to_numeric(integer));
}

Datum
gpu_pb_float8(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(get_value(fcinfo, PB_GET_FLOAT8).f);
}

Datum
gpu_pb_bool(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(get_value(fcinfo, PB_GET_BOOL).i != 0);
}

Datum
gpu_pb_has(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(get_value(fcinfo, PB_GET_HAS).i != 0);
}
