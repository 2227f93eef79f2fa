/*
 * protobuf.h
 *	  Reading values out of a protobuf message.
 *
 * The SQL functions and both back ends all go through pb_get() and pb_unframe(), so they cannot
 * disagree. A string in a result points into the message, the path or the arena.
 */
#ifndef CORE_PROTOBUF_PROTOBUF_H
#define CORE_PROTOBUF_PROTOBUF_H

#include "core/protobuf/pb_array.h"
#include "core/protobuf/pb_framing.h"

typedef struct PbResult
{
	Value value; /* NULL unless the status is PB_OK */
	PbStatus status;
	uint32_t offset; /* of the fault */
} PbResult;

CORE_FN PbResult
pb_result(Value value, PbStatus status, uint32_t offset)
{
	PbResult result = {status == PB_OK ? value : value_null(), status, offset};

	return result;
}

/* True for the common case: a scalar under singular fields, none of them in a oneof. */
CORE_FN bool
pb_path_is_plain(const uint8_t *path)
{
	for (uint32_t i = 0; i < pb_path_n_steps(path); i++)
	{
		PbStep step = pb_path_step(path, i);

		if (step.selector != PB_SELECT_SINGULAR || step.operand != 0)
			return false;
	}
	return pb_path_type(path) != PB_TYPE_MESSAGE;
}

/* What pb_get_any() would give, in one pass whose state stays in registers. */
CORE_COLD PbResult
pb_get_plain(const uint8_t *message, uint32_t length, const uint8_t *path, PbRequest request)
{
	uint32_t stack[PB_MAX_DEPTH];
	PbWalk walk = {message, path, NULL, stack, PB_OK, 0};
	PbSpan whole = {0, length};
	PbSpan last = {0, 0};
	PbLeg leg = pb_leg(path, whole, 0, pb_path_n_steps(path) - 1);

	while (pb_leg_advance(&walk, &leg, &last, true))
		continue;

	Value value = pb_scalar_value(&walk, request, leg.target, last, leg.has_parent);

	return pb_result(value, walk.status, walk.offset);
}

CORE_COLD PbResult
pb_get_any(const uint8_t *message, uint32_t length, const uint8_t *path, PbRequest request,
		   const Arena *arena)
{
	uint32_t stack[PB_MAX_DEPTH];
	PbWalk walk = {message, path, arena, stack, PB_OK, 0};
	PbSpan whole = {0, length};
	Value value = pb_path_is_array(path) ? pb_array_value(&walk, request, whole)
										 : pb_value(&walk, request, whole, 0);

	return pb_result(value, walk.status, walk.offset);
}

/* The getter must suit the path: see pb_getter.h. Text is UTF-8. The arena may be NULL. */
CORE_FN PbResult
pb_get(const uint8_t *message, uint32_t length, const uint8_t *path, PbGetter getter,
	   uint32_t options, const Arena *arena)
{
	PbRequest request = {getter, pb_options_unit(options)};

	if (pb_path_is_plain(path))
		return pb_get_plain(message, length, path, request);
	return pb_get_any(message, length, path, request, arena);
}

/* One position needs no memory, as its digits are a form of string. */
CORE_FN PbResult
pb_index_text(PbIndexReader reader, const Arena *arena)
{
	if (reader.left == 1)
		return pb_result(value_digits(pb_index_take(&reader)), PB_OK, 0);

	uint32_t length = pb_index_print(reader, NULL);
	uint8_t *text = arena_take(arena, length);

	if (text == NULL)
		return pb_result(value_null(), PB_NO_ROOM, 0);
	return pb_result(value_string(text, pb_index_print(reader, text)), PB_OK, 0);
}

/*
 * A part of the one frame that the input is: see pb_unframe_mode(). Only PB_PART_MESSAGE reads the
 * text of an index, and only PB_PART_INDEX uses the arena.
 */
CORE_COLD PbResult
pb_unframe(PbBytes input, uint32_t mode, PbBytes index, const Arena *arena)
{
	PbFrame frame = pb_read_only_frame(input, pb_mode_framing(mode));
	PbSpan payload = frame.payload;
	Value value = value_null();

	if (frame.status != PB_OK)
		return pb_result(value, frame.status, payload.begin);
	switch (pb_mode_part(mode))
	{
		case PB_PART_INDEX:
			return pb_index_text(pb_index_reader(input), arena);
		case PB_PART_SCHEMA_ID:
			if (input.bytes[0] == PB_CONFLUENT_HAS_ID)
				value = value_int((int32_t) pb_big_endian32(input.bytes + 1));
			break;
		case PB_PART_SCHEMA_GUID:
			if (input.bytes[0] == PB_CONFLUENT_HAS_GUID)
				value = value_string(input.bytes + 1, PB_GUID_BYTES);
			break;
		default:
			if (pb_mode_part(mode) == PB_PART_MESSAGE &&
				!pb_index_equals(pb_index_reader(input), index))
				return pb_result(value, PB_OTHER_TYPE, pb_index_offset(input.bytes));
			value = value_string(input.bytes + payload.begin, payload.end - payload.begin);
			break;
	}
	return pb_result(value, PB_OK, 0);
}

CORE_FN bool
pb_deliver(Value *value, PbResult result, uint32_t options)
{
	*value = result.value;
	return result.status == PB_OK ||
		   (result.status != PB_NO_ROOM && pb_options_null_on_error(options));
}

/*
 * Replaces *value, a message that is not NULL and has form 0, by what the getter gives. The caller
 * has checked pb_path_runs(). False if the SQL function would raise an error, or the arena is full.
 */
CORE_FN bool
pb_evaluate(Value *value, const uint8_t *path, PbGetter getter, uint32_t options,
			const Arena *arena)
{
	return pb_deliver(value, pb_get(value->bytes, value->length, path, getter, options, arena),
					  options);
}

/* Likewise for an array getter. Afterwards *value is NULL, or "bytes" points to "length" Values. */
CORE_FN bool
pb_evaluate_array(Value *value, const uint8_t *path, PbGetter getter, uint32_t options,
				  const Arena *arena)
{
	PbRequest request = {getter, pb_options_unit(options)};

	return pb_deliver(value, pb_get_any(value->bytes, value->length, path, request, arena),
					  options);
}

/* Likewise for a function of a frame. The mode is valid, and the index has form 0. */
CORE_FN bool
pb_evaluate_unframe(Value *value, Value index, uint32_t mode, uint32_t options, const Arena *arena)
{
	PbBytes input = {value->bytes, value->length};
	PbBytes wanted = {index.bytes, index.length};

	return pb_deliver(value, pb_unframe(input, mode, wanted, arena), options);
}

#endif /* CORE_PROTOBUF_PROTOBUF_H */
