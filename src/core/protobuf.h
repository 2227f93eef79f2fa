/*
 * protobuf.h
 *	  Reading values out of a protobuf message.
 *
 * The SQL functions and both back ends all go through pb_get(), so they cannot disagree. A string
 * in a result points into the message, the path or the arena.
 */
#ifndef CORE_PROTOBUF_H
#define CORE_PROTOBUF_H

#include "core/pb_array.h"

/* A zero byte and a schema's id. */
#define PB_CONFLUENT_HEADER_SIZE 5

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

/* After the header come a count and that many indexes: zigzag varints, none negative. */
CORE_COLD PbResult
pb_get_confluent(const uint8_t *framed, uint32_t length)
{
	if (length < PB_CONFLUENT_HEADER_SIZE || framed[0] != 0)
		return pb_result(value_null(), PB_BAD_FRAMING, 0);

	uint32_t at = PB_CONFLUENT_HEADER_SIZE;

	for (uint32_t i = 0, count = 0; i <= count; i++)
	{
		uint32_t start = at;
		uint32_t zigzag = 0;

		PB_POLL();
		if (pb_read_varint32(framed, &at, length, &zigzag) != PB_OK || (zigzag & 1))
			return pb_result(value_null(), PB_BAD_FRAMING, start);
		if (i == 0)
			count = zigzag >> 1;
	}
	return pb_result(value_string(framed + at, length - at), PB_OK, 0);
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

/* Likewise for gpu.pb_confluent_payload. */
CORE_FN bool
pb_evaluate_confluent(Value *value, uint32_t options)
{
	return pb_deliver(value, pb_get_confluent(value->bytes, value->length), options);
}

#endif /* CORE_PROTOBUF_H */
