/*
 * getters.c
 *	  Translating the protobuf getters, and the functions that read a frame.
 *
 * Equal message expressions become one node, as any equal expressions do. The engine reads such a
 * message once for all its getters.
 */
#include "postgres.h"

#include "common/compat.h"
#include "protobuf/sql/pb_framings.h"
#include "protobuf/sql/protobuf.h"
#include "translate/calls.h"
#include "translate/emit.h"

/* The arguments that follow the message. */
typedef struct Settings
{
	NullableDatum path;
	bool null_on_error;
	PbUnit unit;
	bool gives_null;
} Settings;

static ConstantState
read_on_error(Translator *translator, Expr *expr, Settings *settings)
{
	NullableDatum word;
	ConstantState state = constant_value(translator, expr, "on_error", &word);

	settings->gives_null |= word.isnull;
	if (!word.isnull && !pb_parse_on_error(DatumGetTextPP(word.value), &settings->null_on_error))
		(void) REFUSE(translator, "Use 'error' or 'null'.", "the value of on_error is not valid");
	return state;
}

/* A NULL unit is the default. One that is not known yet leaves the path unchecked. */
static ConstantState
read_unit(Translator *translator, Expr *expr, Settings *settings)
{
	NullableDatum word;
	ConstantState state = constant_value(translator, expr, "the unit", &word);

	settings->gives_null |= state != CONSTANT_KNOWN;
	if (!word.isnull && !pb_parse_unit(DatumGetTextPP(word.value), &settings->unit))
		(void) REFUSE(translator, "Use 's', 'ms', 'us' or 'ns'.", "the unit is not valid");
	return state;
}

/* False if one of them is a trap. */
static bool
read_settings(Translator *translator, List *args, Settings *settings)
{
	ConstantState path =
		constant_value(translator, lsecond(args), "the protobuf path", &settings->path);

	settings->gives_null = settings->path.isnull;
	return path != CONSTANT_TRAP &&
		   read_on_error(translator, lthird(args), settings) != CONSTANT_TRAP &&
		   (list_length(args) < 4 ||
			read_unit(translator, lfourth(args), settings) != CONSTANT_TRAP);
}

/* The node has the function's operation even if its result is NULL, as a list's users require. */
int
translate_getter(Translator *translator, const SqlCall *call)
{
	int message = translate_operand(translator, call, 0);
	PbGetter getter = call->function->detail;
	bool is_array = call->function->op == EXPR_PROTOBUF_LIST;
	Settings settings = {0};
	int path;

	if (!read_settings(translator, call->args, &settings))
	{
		message = emit_after(translator, message, emit_trap(translator, VALUE_STRING));
		settings.gives_null = true;
	}

	uint32 options = pb_options(settings.null_on_error, settings.unit);

	if (settings.gives_null)
		path = emit_null(translator, VALUE_STRING);
	else
	{
		bytea *steps = DatumGetByteaPP(settings.path.value);

		if (!pb_path_runs((const uint8 *) VARDATA_ANY(steps), VARSIZE_ANY_EXHDR(steps), getter,
						  options, is_array))
			return REFUSE(translator, "Use the getter that fits the field's type.",
						  "the protobuf path is not supported with this getter");
		path = emit_bytes(translator, PointerGetDatum(steps));
	}
	return emit(translator, (ExprNode){.op = call->function->op,
									   .type = is_array ? VALUE_STRING : pb_getter_type(getter),
									   .detail = getter,
									   .args = {message, path, NO_NODE},
									   .number = options});
}

/*
 * The function's detail is a PbFramePart. on_error is its last argument. Of three, the second is
 * the message index for PB_PART_MESSAGE, and otherwise the framing.
 */
int
translate_unframe(Translator *translator, const SqlCall *call)
{
	int message = translate_operand(translator, call, 0);
	PbFramePart part = call->function->detail;
	ValueType type = pb_part_type(part);
	PbFraming framing = PB_FRAMING_CONFLUENT;
	Settings settings = {0};
	NullableDatum second = {0};
	const char *what = part == PB_PART_MESSAGE ? "the message index" : "the framing";

	if ((list_length(call->args) > 2 &&
		 constant_value(translator, lsecond(call->args), what, &second) == CONSTANT_TRAP) ||
		read_on_error(translator, llast(call->args), &settings) == CONSTANT_TRAP)
		return emit_after(translator, message, emit_trap(translator, type));
	if (settings.gives_null || second.isnull)
		return emit_after(translator, message, emit_null(translator, type));
	if (list_length(call->args) > 2 &&
		!(part == PB_PART_MESSAGE ? pb_index_text_is_valid(pb_datum_bytes(second.value))
								  : pb_parse_sized_framing(DatumGetTextPP(second.value), &framing)))
		return REFUSE(translator, REWRITE_HINT, "%s is not valid", what);

	int index = part == PB_PART_MESSAGE ? emit_bytes(translator, second.value)
										: emit_string(translator, "", 0);

	return emit(translator, (ExprNode){.op = EXPR_UNFRAME,
									   .type = type,
									   .detail = pb_unframe_mode(framing, part),
									   .args = {message, index, NO_NODE},
									   .number = pb_options(settings.null_on_error, PB_UNIT_NONE)});
}
