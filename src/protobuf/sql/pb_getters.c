/*
 * pb_getters.c
 *	  The protobuf getters, called on one message in the backend.
 *
 * The decoding is core/protobuf/protobuf.h's. This file checks the call and makes the SQL values.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/path/pbpath_syntax.h"
#include "protobuf/sql/protobuf.h"

static const struct
{
	const char *name;
	Oid type;
} getters[] = {
	[PB_GET_TEXT] = {"gpu.pb_text", TEXTOID},
	[PB_GET_BYTES] = {"gpu.pb_bytes", BYTEAOID},
	[PB_GET_BIGINT] = {"gpu.pb_bigint", INT8OID},
	[PB_GET_FLOAT8] = {"gpu.pb_float8", FLOAT8OID},
	[PB_GET_BOOL] = {"gpu.pb_bool", BOOLOID},
	[PB_GET_HAS] = {"gpu.pb_has", BOOLOID},
	[PB_GET_NUMERIC] = {"gpu.pb_numeric", NUMERICOID},
	[PB_GET_TIMESTAMPTZ] = {"gpu.pb_timestamptz", TIMESTAMPTZOID},
	[PB_GET_COUNT] = {"gpu.pb_count", INT4OID},
};

typedef struct GetterCall
{
	PbGetter getter;
	bool is_array;
	PbBytes path;
	PbUnit unit;
	bool null_on_error;
} GetterCall;

/* In fn_extra: the last path that suited the call, since checking costs more than a walk. */
typedef struct CheckedPath
{
	PbUnit unit;
	uint32 length;
	uint8 bytes[FLEXIBLE_ARRAY_MEMBER];
} CheckedPath;

static const char *
getter_name(PbGetter getter, bool is_array)
{
	return psprintf("%s%s", getters[getter].name, is_array ? "_array" : "");
}

static const char *
suggest_getters(PbBytes path)
{
	StringInfoData choices;

	initStringInfo(&choices);
	for (PbGetter getter = 0; getter < PB_GET_COUNT; getter++)
		if (getter != PB_GET_HAS && pb_getter_reads(getter, PB_UNIT_NONE, path.bytes, path.length))
			appendStringInfo(&choices, "%s%s", choices.len > 0 ? " or " : "",
							 getter_name(getter, pb_path_is_array(path.bytes)));
	return psprintf("Use %s.", choices.data);
}

static void
check_path(const GetterCall *call)
{
	PbBytes path = call->path;
	PbUnit other_unit = call->unit == PB_UNIT_NONE ? PB_UNIT_S : PB_UNIT_NONE;
	const char *detail;
	const char *hint = NULL;

	if (!pb_getter_reads(call->getter, call->unit, path.bytes, path.length))
	{
		detail = pbpath_describe_target(path);
		if (pb_getter_reads(call->getter, other_unit, path.bytes, path.length))
			hint = call->unit == PB_UNIT_NONE ? "Pass unit => 's', 'ms', 'us' or 'ns'."
											  : "Leave out the unit.";
	}
	else if (pb_getter_fits_shape(call->getter, call->is_array, path.bytes))
		return;
	else if (pb_path_is_array(path.bytes))
	{
		detail = "The path has a [*], so it gives an array.";
		hint = psprintf("Use %s, or choose one element, as with [0].",
						getter_name(call->getter, true));
	}
	else
	{
		detail = "The path has no [*], so it gives one value.";
		hint =
			psprintf("Put [*] after a repeated field, or use %s.",
					 getter_name(call->getter == PB_GET_COUNT ? PB_GET_HAS : call->getter, false));
	}
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("%s cannot read protobuf path \"%s\"", getter_name(call->getter, call->is_array),
				   pbpath_label(path)),
			errdetail("%s", detail), errhint("%s", hint != NULL ? hint : suggest_getters(path)));
}

static void
read_path(FunctionCallInfo fcinfo, GetterCall *call)
{
	bytea *given = PG_GETARG_BYTEA_PP(1);
	CheckedPath *checked = fcinfo->flinfo->fn_extra;

	call->path = pb_datum_bytes(PointerGetDatum(given));
	if (checked != NULL && checked->unit == call->unit && checked->length == call->path.length &&
		memcmp(checked->bytes, call->path.bytes, checked->length) == 0)
		return;
	call->path = pbpath_from_datum(PointerGetDatum(given));
	check_path(call);

	Size size = offsetof(CheckedPath, bytes) + call->path.length;

	checked = checked != NULL ? repalloc(checked, size)
							  : MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, size);
	checked->unit = call->unit;
	checked->length = call->path.length;
	memcpy(checked->bytes, call->path.bytes, checked->length);
	fcinfo->flinfo->fn_extra = checked;
}

static PbUnit
read_unit(const text *word)
{
	PbUnit unit;

	if (!pb_parse_unit(word, &unit))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for unit: \"%s\"", text_to_cstring(word)),
				errhint("Use 's', 'ms', 'us' or 'ns'."));
	return unit;
}

/* A float or double becomes the shortest decimal that reads back as it; a cast would round. */
static Datum
numeric_datum(Value value, PbType type)
{
	if (!pb_type_in(type, PB_TYPES_FLOAT))
		return NumericGetDatum(value_to_numeric(value));

	char *digits = type == PB_TYPE_FLOAT ? float_to_shortest_decimal((float) value.f)
										 : double_to_shortest_decimal(value.f);

	return DirectFunctionCall3(numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

/* For a value that is not NULL. False if on_error asks for NULL in its place. */
static bool
make_datum(const GetterCall *call, Value value, Datum *datum)
{
	switch (getters[call->getter].type)
	{
		case TEXTOID:
			if (value.form == FORM_DIGITS)
				*datum = CStringGetTextDatum(psprintf(INT64_FORMAT, value.i));
			else
				*datum = PointerGetDatum(
					pb_utf8_to_text((PbBytes){value.bytes, value.length}, call->null_on_error));
			return DatumGetPointer(*datum) != NULL;
		case BYTEAOID:
			*datum = pb_bytes_datum((PbBytes){value.bytes, value.length});
			break;
		case NUMERICOID:
			*datum = numeric_datum(value, pb_value_type(call->path.bytes, call->getter));
			break;
		case FLOAT8OID:
			*datum = Float8GetDatum(value.f);
			break;
		case BOOLOID:
			*datum = BoolGetDatum(value.i != 0);
			break;
		case INT4OID:
			*datum = Int32GetDatum((int32) value.i);
			break;
		default:
			*datum = Int64GetDatum(value.i);
			break;
	}
	return true;
}

static bool
make_array(const GetterCall *call, Value list, Datum *array)
{
	const Value *values = (const Value *) list.bytes;
	Oid type = getters[call->getter].type;
	int count = (int) list.length;
	Datum *datums = palloc0(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));
	int lower_bound = 1;
	int16 length;
	bool by_value;
	char alignment;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		nulls[i] = values[i].is_null;
		if (!nulls[i] && !make_datum(call, values[i], &datums[i]))
			return false;
	}
	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	*array = PointerGetDatum(construct_md_array(datums, nulls, 1, &count, &lower_bound, type,
												length, by_value, alignment));
	return true;
}

static Datum
call_getter(FunctionCallInfo fcinfo, PbGetter getter, bool is_array)
{
	GetterCall call = {.getter = getter, .is_array = is_array};
	Datum datum = 0;

	/* gpu.pb_timestamptz is not strict, because of its unit. */
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_NULL();
	if (getter == PB_GET_TIMESTAMPTZ && !PG_ARGISNULL(3))
		call.unit = read_unit(PG_GETARG_TEXT_PP(3));
	read_path(fcinfo, &call);
	call.null_on_error = pb_null_on_error(PG_GETARG_TEXT_PP(2));

	PbBytes message = pb_datum_bytes(PG_GETARG_DATUM(0));
	PbResult result = pb_run(message, call.path, getter, call.unit);

	if (result.status != PB_OK && !call.null_on_error)
		pb_report_fault(result.status, result.offset, message, call.path);
	if (result.value.is_null || !(is_array ? make_array : make_datum)(&call, result.value, &datum))
		PG_RETURN_NULL();
	return datum;
}

/* clang-format off */
#define EACH_GETTER(X) \
	X(gpu_pb_has, PB_GET_HAS, false) \
	X(gpu_pb_count, PB_GET_COUNT, false) \
	X(gpu_pb_text, PB_GET_TEXT, false) \
	X(gpu_pb_text_array, PB_GET_TEXT, true) \
	X(gpu_pb_bytes, PB_GET_BYTES, false) \
	X(gpu_pb_bytes_array, PB_GET_BYTES, true) \
	X(gpu_pb_bigint, PB_GET_BIGINT, false) \
	X(gpu_pb_bigint_array, PB_GET_BIGINT, true) \
	X(gpu_pb_numeric, PB_GET_NUMERIC, false) \
	X(gpu_pb_numeric_array, PB_GET_NUMERIC, true) \
	X(gpu_pb_float8, PB_GET_FLOAT8, false) \
	X(gpu_pb_float8_array, PB_GET_FLOAT8, true) \
	X(gpu_pb_bool, PB_GET_BOOL, false) \
	X(gpu_pb_bool_array, PB_GET_BOOL, true) \
	X(gpu_pb_timestamptz, PB_GET_TIMESTAMPTZ, false) \
	X(gpu_pb_timestamptz_array, PB_GET_TIMESTAMPTZ, true)

#define GETTER_FUNCTION(symbol, getter, is_array) \
	PG_FUNCTION_INFO_V1(symbol); \
	Datum symbol(PG_FUNCTION_ARGS) { return call_getter(fcinfo, getter, is_array); }
#define GETTER_ROW(symbol, getter_, is_array_) \
	{symbol, {.getter = (getter_), .is_array = (is_array_)}},

EACH_GETTER(GETTER_FUNCTION)

static const struct
{
	PGFunction function;
	GetterCall call;
} getter_functions[] = {EACH_GETTER(GETTER_ROW)};
/* clang-format on */

/* A unit that is not known until execution is taken to be one that suits the path. */
static void
check_constants(GetterCall call, List *args)
{
	Datum path;
	Datum unit;

	if (pb_constant_argument(args, 3, &unit))
		call.unit = read_unit(DatumGetTextPP(unit));
	if (!pb_constant_argument(args, 1, &path))
		return;
	call.path = pbpath_from_datum(path);
	if (call.getter == PB_GET_TIMESTAMPTZ && !IsA(lfourth(args), Const) &&
		pb_getter_reads(call.getter, PB_UNIT_S, call.path.bytes, call.path.length))
		call.unit = PB_UNIT_S;
	check_path(&call);
}

void
pb_check_getter_call(PGFunction function, List *args)
{
	for (size_t i = 0; i < lengthof(getter_functions); i++)
		if (getter_functions[i].function == function)
			check_constants(getter_functions[i].call, args);
}
