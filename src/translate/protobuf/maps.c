/*
 * maps.c
 *	  Translating ->> on a protobuf map's jsonb as a getter.
 *
 * gpu.pb_to_jsonb fails if any key or value is not text, so the engine reads those too.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"

#include "common/compat.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/sql/protobuf.h"
#include "translate/emit.h"
#include "translate/json.h"

extern Datum gpu_pb_to_jsonb(PG_FUNCTION_ARGS);

/* False unless it is a call of gpu.pb_to_jsonb with constant settings. */
static bool
read_settings(const FuncExpr *call, PbBytes *path, bool *null_on_error)
{
	FmgrInfo function;
	Datum steps;
	Datum on_error;

	if (!IsA(call, FuncExpr) || call->funcid < FirstNormalObjectId)
		return false;
	fmgr_info(call->funcid, &function);
	if (function.fn_addr != gpu_pb_to_jsonb || !pb_constant_argument(call->args, 1, &steps) ||
		!pb_constant_argument(call->args, 2, &on_error))
		return false;
	*path = pbpath_from_datum(steps);
	return pb_parse_on_error(DatumGetTextPP(on_error), null_on_error);
}

static int
emit_getter(Translator *translator, int message, PbBytes path, PbGetter getter, bool null_on_error)
{
	bool is_array = pb_path_is_array(path.bytes);
	int steps = emit_string(translator, (const char *) path.bytes, path.length);

	return emit(translator, (ExprNode){.op = is_array ? EXPR_PROTOBUF_LIST : EXPR_PROTOBUF,
									   .type = is_array ? VALUE_STRING : pb_getter_type(getter),
									   .detail = getter,
									   .args = {message, steps, NO_NODE},
									   .number = pb_options(null_on_error, PB_UNIT_NONE)});
}

/* An unsigned value beyond a bigint is a row error. */
static int
emit_value_text(Translator *translator, int message, const MapPaths *paths)
{
	if (paths->type == PB_TYPE_STRING)
		return emit_getter(translator, message, paths->value, PB_GET_TEXT, false);
	if (paths->type != PB_TYPE_BOOL)
		return emit_cast(translator, VALUE_STRING,
						 emit_getter(translator, message, paths->value, PB_GET_BIGINT, false));

	TableEntry words[] = {string_entry(translator, "false", 5),
						  string_entry(translator, "true", 4)};

	return emit_table(translator, EXPR_ELEMENT, VALUE_STRING,
					  emit_getter(translator, message, paths->value, PB_GET_BOOL, false), words,
					  lengthof(words));
}

static int
emit_if_readable(Translator *translator, int message, PbBytes strings, bool null_on_error,
				 int value)
{
	int all = emit_getter(translator, message, strings, PB_GET_TEXT, null_on_error);

	return emit_if(translator, emit_is_null(translator, all), emit_null(translator, VALUE_STRING),
				   value);
}

bool
translate_map_value(Translator *translator, Expr *map, Expr *key, int *node)
{
	bool null_on_error;
	MapPaths paths;
	PbBytes path;
	Datum text;

	if (!read_settings((FuncExpr *) map, &path, &null_on_error) || is_scan_constant(map) ||
		!pbpath_into_map(path, (PbBytes){0}, &paths) ||
		!gate_strings(NEEDS_UTF8, InvalidOid, &(Refusal){0}))
		return false;

	int message = *node = translate_expr(translator, linitial(((FuncExpr *) map)->args));

	if (!constant_argument(translator, key, "a key of jsonb", VALUE_STRING, node, &text))
		*node = emit_if_readable(translator, message, paths.keys, null_on_error, *node);
	else if (pbpath_into_map(path, pb_datum_bytes(text), &paths))
		*node = emit_if_readable(translator, message, paths.keys, null_on_error,
								 emit_value_text(translator, message, &paths));
	else
		*node = REFUSE(translator, NULL, "a map's key is too long");
	if (paths.type == PB_TYPE_STRING)
		*node = emit_if_readable(translator, message, paths.values, null_on_error, *node);
	return true;
}
