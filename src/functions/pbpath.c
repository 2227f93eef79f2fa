/*
 * pbpath.c
 *	  Input and output of gpu.pbpath.
 *
 * Dumps hold the printed form, so whatever is printed here must read back in every later release.
 */
#include "postgres.h"

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"

#include "compat.h"
#include "functions/pbpath.h"
#include "functions/pbpath_syntax.h"

/* How much of a bad path an error repeats. */
#define QUOTED_MAX_BYTES 100

#define FORM_HINT "Write field numbers and a type, as in '2.1:string' or '3[0].1:int64'."

PG_FUNCTION_INFO_V1(gpu_pbpath_in);
PG_FUNCTION_INFO_V1(gpu_pbpath_out);
PG_FUNCTION_INFO_V1(gpu_pbpath_recv);
PG_FUNCTION_INFO_V1(gpu_pbpath_send);

static char *
shortened(const char *string)
{
	int length = (int) strnlen(string, QUOTED_MAX_BYTES + 1);
	int kept = pg_mbcliplen(string, length, QUOTED_MAX_BYTES);

	return psprintf("%.*s%s", kept, string, kept < length ? "..." : "");
}

static char *
expected(const char *what, const char *rest)
{
	if (*rest == '\0')
		return psprintf("Expected %s, but the path ends.", what);
	return psprintf("Expected %s at \"%s\".", what, shortened(rest));
}

static const char *
fault_detail(PathFault fault, const char *rest)
{
	switch (fault)
	{
		case PATH_EXPECTED_FIELD:
			return expected("a field number", rest);
		case PATH_EXPECTED_INDEX:
			return expected("an index", rest);
		case PATH_EXPECTED_BRACKET:
			return expected("\"]\"", rest);
		case PATH_EXPECTED_SEPARATOR:
			return expected("\".\" or \":\"", rest);
		case PATH_EXPECTED_END:
			return expected("nothing more", rest);
		case PATH_NO_TYPE:
			return "The path does not end in a colon and the field's type.";
		case PATH_UNKNOWN_TYPE:
			return psprintf("There is no type \"%s\".", shortened(rest));
		case PATH_FIELD_RANGE:
			return psprintf("Field numbers run from 1 to %d.", PB_MAX_FIELD);
		case PATH_INDEX_RANGE:
			return psprintf("Indexes run from %d to %d.", -INT32_MAX, INT32_MAX);
		case PATH_TOO_DEEP:
			return psprintf("Messages may be nested at most %d deep.", PB_MAX_DEPTH);
		case PATH_USES_NAME:
			return "Messages and fields cannot be given by name.";
		case PATH_USES_WILDCARD:
			return "\"[*]\" cannot be used; an index selects one element.";
		case PATH_USES_KEY:
			return "Elements cannot be selected by key or by a field's value.";
		case PATH_OK:
			break;
	}
	pg_unreachable();
}

static char *
types_hint(void)
{
	StringInfoData hint;

	initStringInfo(&hint);
	appendStringInfoString(&hint, "The types are");
	for (const PbTypeName *entry = pb_type_names; entry->name != NULL; entry++)
		appendStringInfo(&hint, " %s%c", entry->name, entry[1].name != NULL ? ',' : '.');
	return hint.data;
}

static void
report_fault(PathFault fault, const char *input, const char *rest)
{
	bool unsupported =
		fault == PATH_USES_NAME || fault == PATH_USES_WILDCARD || fault == PATH_USES_KEY;
	bool about_type = fault == PATH_NO_TYPE || fault == PATH_UNKNOWN_TYPE;
	int code = ERRCODE_INVALID_TEXT_REPRESENTATION;

	if (unsupported)
		code = ERRCODE_FEATURE_NOT_SUPPORTED;
	else if (fault == PATH_TOO_DEEP)
		code = ERRCODE_PROGRAM_LIMIT_EXCEEDED;
	ereport(ERROR, errcode(code),
			errmsg(unsupported ? "protobuf path \"%s\" is not supported"
							   : "invalid protobuf path \"%s\"",
				   shortened(input)),
			errdetail("%s", fault_detail(fault, rest)),
			fault == PATH_TOO_DEEP ? 0 : errhint("%s", about_type ? types_hint() : FORM_HINT));
}

const uint8 *
pbpath_bytes(Datum value)
{
	struct varlena *stored = PG_DETOAST_DATUM_PACKED(value);
	const uint8 *path = (const uint8 *) VARDATA_ANY(stored);

	if (!pb_path_is_valid(path, VARSIZE_ANY_EXHDR(stored)))
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid binary value of type gpu.pbpath"),
				errdetail("The value is damaged, or comes from a later release of pg_gpu."));
	return path;
}

char *
pbpath_to_cstring(const uint8 *path)
{
	StringInfoData out;

	initStringInfo(&out);
	for (uint32 i = 0; i < pb_path_n_steps(path); i++)
	{
		PbStep step = pb_path_step(path, i);

		appendStringInfo(&out, "%s%u", i > 0 ? "." : "", step.field);
		if (step.selector == PB_SELECT_INDEX)
			appendStringInfo(&out, "[%d]", step.operand);
	}
	appendStringInfo(&out, ":%s", pb_type_name(pb_path_type(path)));
	return out.data;
}

static struct varlena *
allocate_path(Size length)
{
	struct varlena *value = palloc(VARHDRSZ + length);

	SET_VARSIZE(value, VARHDRSZ + length);
	return value;
}

Datum
gpu_pbpath_in(PG_FUNCTION_ARGS)
{
	const char *input = PG_GETARG_CSTRING(0);
	const char *cursor = input;
	ParsedPath parsed;
	PathFault fault = pbpath_parse(&cursor, &parsed);

	if (fault != PATH_OK)
		report_fault(fault, input, cursor);

	struct varlena *value = allocate_path(pb_path_step_offset(parsed.n_steps));

	pb_path_write((uint8 *) VARDATA(value), parsed.type, parsed.steps, parsed.n_steps);
	PG_RETURN_POINTER(value);
}

Datum
gpu_pbpath_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(pbpath_to_cstring(pbpath_bytes(PG_GETARG_DATUM(0))));
}

Datum
gpu_pbpath_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length = message->len - message->cursor;
	struct varlena *value = allocate_path(length);

	pq_copymsgbytes(message, VARDATA(value), length);
	(void) pbpath_bytes(PointerGetDatum(value));
	PG_RETURN_POINTER(value);
}

Datum
gpu_pbpath_send(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}
