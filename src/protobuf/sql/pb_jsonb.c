/*
 * pb_jsonb.c
 *	  gpu.pb_to_jsonb and gpu.pb_is_valid, which read whole messages by the schema in a path.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/path/pbpath_syntax.h"
#include "protobuf/schema/pb_json.h"
#include "protobuf/sql/protobuf.h"

PG_FUNCTION_INFO_V1(gpu_pb_to_jsonb);
PG_FUNCTION_INFO_V1(gpu_pb_is_valid);

/* What a call site keeps of its last path. */
typedef struct CallPlan
{
	MemoryContext context;
	struct varlena *argument; /* as it was passed, perhaps compressed; NULL while being replaced */
	PbBytes path;
	const PbTypeDef *type;
	bool has_required;
} CallPlan;

/* The schema that the path carries. Fails if it has none. */
static PbBytes
schema_of(PbBytes path, PGFunction function)
{
	PbBytes note = pb_path_note(path.bytes, path.length, PB_NOTE_SCHEMA);

	if (note.bytes != NULL)
		return note;

	bool is_message = pb_path_type(path.bytes) == PB_TYPE_MESSAGE;

	ereport(
		ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		errmsg("%s cannot read protobuf path \"%s\"",
			   function == gpu_pb_is_valid ? "gpu.pb_is_valid" : "gpu.pb_to_jsonb",
			   pbpath_label(path)),
		is_message ? errdetail("A numbered path has no schema.")
				   : errdetail("%s", pbpath_describe_target(path)),
		is_message
			? errhint("Register the schema with gpu.pb_register, and write the path by name.")
			: errhint(
				  "Give the path of a message, or read this field with a getter and to_jsonb."));
	pg_unreachable();
}

void
pb_check_message_call(PGFunction function, List *args)
{
	Datum path;

	if ((function == gpu_pb_to_jsonb || function == gpu_pb_is_valid) &&
		pb_constant_argument(args, 1, &path))
		(void) schema_of(pbpath_from_datum(path), function);
}

static const CallPlan *
get_plan(FunctionCallInfo fcinfo, PGFunction function)
{
	struct varlena *argument = (struct varlena *) PG_GETARG_POINTER(1);
	CallPlan *plan = fcinfo->flinfo->fn_extra;

	if (VARATT_IS_EXTERNAL(argument))
		argument = PG_DETOAST_DATUM(PG_GETARG_DATUM(1));

	Size size = VARSIZE_ANY(argument);

	if (plan == NULL)
	{
		plan = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallPlan));
		plan->context = AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "protobuf schema",
											  ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = plan;
	}
	if (plan->argument != NULL && VARSIZE_ANY(plan->argument) == size &&
		memcmp(plan->argument, argument, size) == 0)
		return plan;
	plan->argument = NULL;
	MemoryContextReset(plan->context);

	MemoryContext outer = MemoryContextSwitchTo(plan->context);

	argument = memcpy(palloc(size), argument, size);
	plan->path = pbpath_from_datum(PointerGetDatum(argument));
	plan->type = pb_read_carried(schema_of(plan->path, function));
	if (plan->type == NULL)
		elog(ERROR, "protobuf path \"%s\" carries a damaged schema", pbpath_label(plan->path));
	plan->has_required = pb_pool_has_required(plan->type->pool);
	plan->argument = argument;
	MemoryContextSwitchTo(outer);
	return plan;
}

/* The messages that a path leads to: one, or with [*] any number. An absent one has no pieces. */
typedef struct Found
{
	bool is_absent;
	uint32 count;
	PbRun *messages;
} Found;

static bool
check_pieces(PbInput *input, const CallPlan *plan, Value spans, PbRun *run)
{
	uint32 count = spans.is_null ? 0 : spans.length;
	PbItem *items = pb_allocate(count * sizeof(PbItem));
	void **pieces = (void **) pb_allocate(count * sizeof(void *));

	CHECK_FOR_INTERRUPTS();
	*run = (PbRun){pieces, count};
	for (uint32 i = 0; i < count; i++)
	{
		PbSpan span = ((const PbSpan *) spans.bytes)[i];

		if (!pb_check_message(input, plan->type, span, pb_path_n_steps(plan->path.bytes)))
			return false;
		items[i] = (PbItem){.begin = span.begin, .end = span.end};
		pieces[i] = &items[i];
	}
	return true;
}

/* False on a fault. */
static bool
find_messages(FunctionCallInfo fcinfo, const CallPlan *plan, PbInput *input, Found *found)
{
	PbBytes message = pb_datum_bytes(PG_GETARG_DATUM(0));
	PbResult result = pb_run(message, plan->path, PB_GET_PIECES, PB_UNIT_NONE);
	bool is_array = pb_path_is_array(plan->path.bytes);

	*input = (PbInput){message.bytes, result.status, result.offset};
	*found = (Found){.is_absent = result.value.is_null};
	if (found->is_absent)
		return result.status == PB_OK;

	const Value *each = is_array ? (const Value *) result.value.bytes : &result.value;

	found->count = is_array ? result.value.length : 1;
	found->messages = pb_allocate(found->count * sizeof(PbRun));
	for (uint32 i = 0; i < found->count; i++)
		if (!check_pieces(input, plan, each[i], &found->messages[i]))
			return false;
	return true;
}

Datum
gpu_pb_is_valid(PG_FUNCTION_ARGS)
{
	const CallPlan *plan = get_plan(fcinfo, gpu_pb_is_valid);
	PbInput input;
	Found found;

	if (!find_messages(fcinfo, plan, &input, &found))
		PG_RETURN_BOOL(false);
	if (found.is_absent)
		PG_RETURN_NULL();
	for (uint32 i = 0; plan->has_required && i < found.count; i++)
		if (found.messages[i].count > 0 && !pb_is_complete(&input, plan->type, found.messages[i]))
			PG_RETURN_BOOL(false);
	PG_RETURN_BOOL(true);
}

typedef struct Builder
{
	PbJson json;
	bool null_on_error;
	JsonbParseState *state;
	JsonbValue result;
} Builder;

static bool
make_scalar(const Builder *builder, PbToken token, PbBytes word, JsonbValue *value)
{
	if (token == PB_JSON_KEY || token == PB_JSON_STRING)
	{
		text *string = pb_utf8_to_text(word, builder->null_on_error);

		if (string == NULL)
			return false;
		value->type = jbvString;
		value->val.string.val = VARDATA_ANY(string);
		value->val.string.len = (int) VARSIZE_ANY_EXHDR(string);
	}
	else if (token == PB_JSON_NUMBER)
	{
		value->type = jbvNumeric;
		value->val.numeric =
			DatumGetNumeric(DirectFunctionCall3(numeric_in, PointerGetDatum(word.bytes),
												ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	}
	else
	{
		value->type = token == PB_JSON_NULL ? jbvNull : jbvBool;
		value->val.boolean = token == PB_JSON_TRUE;
	}
	return true;
}

static bool
put_token(PbJson *json, PbToken token, PbBytes word)
{
	static const JsonbIteratorToken brackets[] = {
		[PB_JSON_OBJECT] = WJB_BEGIN_OBJECT,
		[PB_JSON_OBJECT_END] = WJB_END_OBJECT,
		[PB_JSON_ARRAY] = WJB_BEGIN_ARRAY,
		[PB_JSON_ARRAY_END] = WJB_END_ARRAY,
	};
	Builder *builder = (Builder *) json;
	JsonbValue value = {0};

	if (token < lengthof(brackets))
		builder->result = *pushJsonbValue(&builder->state, brackets[token], NULL);
	else if (!make_scalar(builder, token, word, &value))
		return false;
	else if (builder->state == NULL)
		builder->result = value;
	else if (builder->state->contVal.type == jbvArray)
		(void) pushJsonbValue(&builder->state, WJB_ELEM, &value);
	else
		(void) pushJsonbValue(&builder->state, token == PB_JSON_KEY ? WJB_KEY : WJB_VALUE, &value);
	return true;
}

/* True if the path's only [*] is on its last step, and that is a map. */
static bool
leads_to_map(const CallPlan *plan)
{
	uint32 n_steps = pb_path_n_steps(plan->path.bytes);

	for (uint32 i = 0; i < n_steps; i++)
		if (pb_path_step(plan->path.bytes, i).selector == PB_SELECT_ALL)
			return i + 1 == n_steps && plan->type->is_map_entry;
	return false;
}

static bool
put_found(PbJson *json, const CallPlan *plan, const Found *found)
{
	uint32 depth = pb_path_n_steps(plan->path.bytes);

	if (!pb_path_is_array(plan->path.bytes))
		return pb_json_message(json, plan->type, found->messages[0], depth);

	bool is_map = leads_to_map(plan);
	bool ok = pb_json_token(json, is_map ? PB_JSON_OBJECT : PB_JSON_ARRAY);

	for (uint32 i = 0; ok && i < found->count; i++)
	{
		PbRun pieces = found->messages[i];

		CHECK_FOR_INTERRUPTS();
		if (is_map)
			ok = pb_json_entry(json, plan->type, pieces, depth);
		else if (pieces.count == 0)
			ok = pb_json_token(json, PB_JSON_NULL);
		else
			ok = pb_json_message(json, plan->type, pieces, depth);
	}
	return ok && pb_json_token(json, is_map ? PB_JSON_OBJECT_END : PB_JSON_ARRAY_END);
}

static void
report_fault(const PbJson *json, PbBytes message, PbBytes path)
{
	if (json->input.status != PB_OK)
		pb_report_fault(json->input.status, json->input.offset, message, path);
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("protobuf value at byte offset %u has no JSON form", json->input.offset),
			errdetail("%s The path is \"%s\".", json->complaint, pbpath_label(path)),
			errhint("%s" PB_ON_ERROR_HINT, json->remedy != NULL ? json->remedy : ""));
}

Datum
gpu_pb_to_jsonb(PG_FUNCTION_ARGS)
{
	const CallPlan *plan = get_plan(fcinfo, gpu_pb_to_jsonb);
	Builder builder = {{.put = put_token}, .null_on_error = pb_null_on_error(PG_GETARG_TEXT_PP(2))};
	Found found;
	bool ok = find_messages(fcinfo, plan, &builder.json.input, &found) &&
			  (found.is_absent || put_found(&builder.json, plan, &found));

	if (!ok && !builder.null_on_error)
		report_fault(&builder.json, pb_datum_bytes(PG_GETARG_DATUM(0)), plan->path);
	if (!ok || found.is_absent)
		PG_RETURN_NULL();
	PG_RETURN_JSONB_P(JsonbValueToJsonb(&builder.result));
}
