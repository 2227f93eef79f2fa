/*
 * pb_framings.c
 *	  The SQL functions that take protobuf messages out of their frames.
 *
 * The decoding is core/protobuf/pb_framing.h's. This file checks the call and words the errors.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/uuid.h"

#include "common/compat.h"
#include "protobuf/schema/pb_forms.h"
#include "protobuf/sql/pb_framings.h"
#include "protobuf/sql/protobuf.h"

PG_FUNCTION_INFO_V1(gpu_pb_unframe);
PG_FUNCTION_INFO_V1(gpu_pb_split);
PG_FUNCTION_INFO_V1(gpu_pb_confluent_payload);
PG_FUNCTION_INFO_V1(gpu_pb_confluent_message);
PG_FUNCTION_INFO_V1(gpu_pb_confluent_index);
PG_FUNCTION_INFO_V1(gpu_pb_confluent_schema_id);
PG_FUNCTION_INFO_V1(gpu_pb_confluent_schema_guid);

static const struct
{
	const char *word;
	const char *title;
	const char *header;
} framings[] = {
	[PB_FRAMING_CONFLUENT] =
		{"confluent", "Confluent framing",
		 "A zero and a four-byte schema id, or a one and a GUID, and then a message index must come before the message."},
	[PB_FRAMING_GRPC] = {"grpc", "gRPC framing",
						 "A zero and a four-byte length must come before the message."},
	[PB_FRAMING_DELIMITED] = {"delimited", "length prefix",
							  "A varint of up to 32 bits must come before the message."},
	[PB_FRAMING_LENGTH32] = {"length32", "length prefix",
							 "A four-byte length must come before the message."},
};

const char *
pb_framing_word(PbFraming framing)
{
	return framings[framing].word;
}

bool
pb_parse_sized_framing(const text *word, PbFraming *framing)
{
	for (*framing = PB_FRAMING_LENGTH32; *framing != PB_FRAMING_CONFLUENT; (*framing)--)
		if (pb_word_is(word, framings[*framing].word))
			return true;
	return false;
}

static PbFraming
read_framing(Datum argument)
{
	const text *word = DatumGetTextPP(argument);
	PbFraming framing;

	if (!pb_parse_sized_framing(word, &framing))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for framing: \"%s\"", text_to_cstring(word)),
			errhint(
				"Use 'grpc', 'delimited' or 'length32'. For Confluent's framing, call gpu.pb_confluent_message."));
	return framing;
}

static PbBytes
read_index(Datum argument)
{
	PbBytes index = pb_datum_bytes(argument);

	if (!pb_index_text_is_valid(index))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid Confluent message index: \"%s\"", TextDatumGetCString(argument)),
			errhint(
				"Write '0' for a file's first message, or '1.0' for the first one inside its second."));
	return index;
}

void
pb_check_framing_call(PGFunction function, List *args)
{
	Datum second;

	if (!pb_constant_argument(args, 1, &second))
		return;
	if (function == gpu_pb_unframe || function == gpu_pb_split)
		(void) read_framing(second);
	else if (function == gpu_pb_confluent_message)
		(void) read_index(second);
}

static void
report_other_type(PbBytes input, PbBytes wanted)
{
	uint8 found[PB_MAX_INDEX_TEXT];
	int length = (int) pb_index_print(pb_index_reader(input), found);

	ereport(
		ERROR, errcode(ERRCODE_MOST_SPECIFIC_TYPE_MISMATCH),
		errmsg("Confluent message has index %.*s, not %.*s", length, (const char *) found,
			   (int) wanted.length, (const char *) wanted.bytes),
		errdetail(
			"The index is the position of a message's type in its .proto file, so this message is of another type."),
		errhint(
			"To skip other types, pass framing => 'confluent_mixed' to gpu.pb_create_view, or pass on_error => 'null' to get NULL for them."));
}

static void
report_bad_frame(PbBytes input, PbFraming framing, PbStatus status, uint32 offset)
{
	const char *detail = framings[framing].header;
	const char *hint = PB_ON_ERROR_HINT;
	PbGuess guess = pb_guess_form(input, true);

	if (status == PB_SHORT_FRAME)
		detail = "The length is more than the number of bytes that follow.";
	else if (status == PB_AFTER_FRAME)
		detail = "More bytes follow the message.";
	else if (status == PB_COMPRESSED_FRAME)
	{
		detail = "The frame is marked as compressed.";
		hint = PB_DECOMPRESS_HINT;
	}
	if (guess.form != NULL && strcmp(guess.remedy, hint) != 0)
	{
		detail = psprintf("%s The value looks like %s.", detail, guess.form);
		hint = guess.remedy;
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid %s at byte offset %u", framings[framing].title, offset),
			errdetail("%s", detail), errhint("%s", hint));
}

static Datum
part_datum(PbFramePart part, Value value)
{
	if (part == PB_PART_SCHEMA_ID)
		return Int32GetDatum((int32) value.i);
	if (part == PB_PART_SCHEMA_GUID)
		return PointerGetDatum(memcpy(palloc(UUID_LEN), value.bytes, UUID_LEN));
	if (value.form == FORM_DIGITS)
		return CStringGetTextDatum(psprintf(INT64_FORMAT, value.i));
	return pb_bytes_datum((PbBytes){value.bytes, value.length});
}

/* The message is the call's first argument, and on_error its last. */
static Datum
unframe(FunctionCallInfo fcinfo, PbFraming framing, PbFramePart part, PbBytes index)
{
	bool null_on_error = pb_null_on_error(PG_GETARG_TEXT_PP(PG_NARGS() - 1));
	PbBytes input = pb_datum_bytes(PG_GETARG_DATUM(0));
	uint8 room[TYPEALIGN(8, PB_MAX_INDEX_TEXT)];
	uint64_t used = 0;
	Arena arena = {room, &used, sizeof(room)};
	PbResult result = pb_unframe(input, pb_unframe_mode(framing, part), index, &arena);

	Assert(result.status != PB_NO_ROOM);
	if (result.status == PB_OTHER_TYPE && !null_on_error)
		report_other_type(input, index);
	else if (result.status != PB_OK && !null_on_error)
		report_bad_frame(input, framing, result.status, result.offset);
	if (result.value.is_null)
		PG_RETURN_NULL();
	return part_datum(part, result.value);
}

Datum
gpu_pb_unframe(PG_FUNCTION_ARGS)
{
	return unframe(fcinfo, read_framing(PG_GETARG_DATUM(1)), PB_PART_PAYLOAD, (PbBytes){0});
}

Datum
gpu_pb_confluent_payload(PG_FUNCTION_ARGS)
{
	return unframe(fcinfo, PB_FRAMING_CONFLUENT, PB_PART_PAYLOAD, (PbBytes){0});
}

Datum
gpu_pb_confluent_message(PG_FUNCTION_ARGS)
{
	return unframe(fcinfo, PB_FRAMING_CONFLUENT, PB_PART_MESSAGE, read_index(PG_GETARG_DATUM(1)));
}

Datum
gpu_pb_confluent_index(PG_FUNCTION_ARGS)
{
	return unframe(fcinfo, PB_FRAMING_CONFLUENT, PB_PART_INDEX, (PbBytes){0});
}

Datum
gpu_pb_confluent_schema_id(PG_FUNCTION_ARGS)
{
	return unframe(fcinfo, PB_FRAMING_CONFLUENT, PB_PART_SCHEMA_ID, (PbBytes){0});
}

Datum
gpu_pb_confluent_schema_guid(PG_FUNCTION_ARGS)
{
	return unframe(fcinfo, PB_FRAMING_CONFLUENT, PB_PART_SCHEMA_GUID, (PbBytes){0});
}

typedef struct Stream
{
	PbBytes input;
	uint32 at;
	PbFraming framing;
	bool null_on_error;
} Stream;

/* Nothing says where the frame after a bad one begins, so one NULL stands for all that is left. */
Datum
gpu_pb_split(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;

	if (SRF_IS_FIRSTCALL())
	{
		call = SRF_FIRSTCALL_INIT();

		MemoryContext outer = MemoryContextSwitchTo(call->multi_call_memory_ctx);

		call->user_fctx = palloc(sizeof(Stream));
		*(Stream *) call->user_fctx =
			(Stream){.input = pb_datum_bytes(PG_GETARG_DATUM(0)),
					 .framing = read_framing(PG_GETARG_DATUM(1)),
					 .null_on_error = pb_null_on_error(PG_GETARG_TEXT_PP(2))};
		MemoryContextSwitchTo(outer);
	}
	call = SRF_PERCALL_SETUP();

	Stream *stream = call->user_fctx;

	if (stream->at == stream->input.length)
		SRF_RETURN_DONE(call);

	PbFrame frame = pb_read_sized_frame(stream->input, stream->at, stream->framing);
	PbSpan span = frame.payload;

	if (frame.status != PB_OK)
	{
		if (!stream->null_on_error)
			report_bad_frame(stream->input, stream->framing, frame.status, span.begin);
		stream->at = stream->input.length;
		SRF_RETURN_NEXT_NULL(call);
	}
	stream->at = span.end;
	SRF_RETURN_NEXT(
		call, pb_bytes_datum((PbBytes){stream->input.bytes + span.begin, span.end - span.begin}));
}
