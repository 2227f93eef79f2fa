/*
 * protobuf.h
 *	  Reading one value out of a protobuf message.
 *
 * The SQL functions and both back ends all go through pb_get(), so they cannot disagree.
 */
#ifndef CORE_PROTOBUF_H
#define CORE_PROTOBUF_H

#include "core/arena.h"
#include "core/pb_scalar.h"
#include "core/pb_walk.h"
#include "core/value.h"

typedef enum PbGetter
{
	PB_GET_TEXT,
	PB_GET_BYTES,
	PB_GET_BIGINT,
	PB_GET_FLOAT8,
	PB_GET_BOOL,
	PB_GET_HAS,
	PB_GET_NUMERIC,
	PB_GET_TIMESTAMPTZ,
	PB_GET_COUNT, /* its path has a [*], but it is no array getter */
	PB_GETTER_COUNT
} PbGetter;

/* Of an integer that gpu.pb_timestamptz reads. */
typedef enum PbUnit
{
	PB_UNIT_NONE,
	PB_UNIT_S,
	PB_UNIT_MS,
	PB_UNIT_US,
	PB_UNIT_NS
} PbUnit;

/* A call's other arguments, as one number. */
CORE_FN uint32_t
pb_options(bool null_on_error, PbUnit unit)
{
	return (uint32_t) unit << 1 | null_on_error;
}

/* Of the result, or of an array getter's elements. */
CORE_FN ValueType
pb_getter_type(PbGetter getter)
{
	if (getter == PB_GET_NUMERIC)
		return VALUE_NUMERIC;
	if (getter == PB_GET_TEXT || getter == PB_GET_BYTES)
		return VALUE_STRING;
	return getter == PB_GET_FLOAT8 ? VALUE_FLOAT : VALUE_INT;
}

/* The set of types that a getter reads. */
CORE_FN uint32_t
pb_getter_reads(PbGetter getter)
{
	switch (getter)
	{
		case PB_GET_TEXT:
			return PB_TYPE_BIT(STRING) | PB_TYPE_BIT(ENUM);
		case PB_GET_BYTES:
			return PB_TYPES_DELIMITED;
		case PB_GET_BIGINT:
			return PB_TYPES_INTEGER | PB_TYPE_BIT(ENUM);
		case PB_GET_FLOAT8:
			return PB_TYPES_INTEGER | PB_TYPES_FLOAT;
		case PB_GET_BOOL:
			return PB_TYPE_BIT(BOOL);
		case PB_GET_HAS:
			return PB_TYPES_ALL;
		default:
			return 0;
	}
}

/* True if these bytes, at any alignment, are a pbpath that pb_evaluate() can run for the getter. */
CORE_FN bool
pb_path_runs(const uint8_t *path, uint32_t length, PbGetter getter, uint32_t options, bool is_array)
{
	return !is_array && options <= 1 && pb_path_is_valid(path, length) &&
		   pb_type_in(pb_path_type(path), pb_getter_reads(getter));
}

typedef struct PbResult
{
	Value value; /* NULL unless the status is PB_OK */
	PbStatus status;
	uint32_t offset; /* of the fault */
	bool in_pieces;	 /* a merged message: value has only its length, and pb_walk() can join it */
} PbResult;

/* The getter's value for a field that is present. */
CORE_FN PbResult
pb_convert(const uint8_t *message, PbFound found, PbType type, PbGetter getter)
{
	const uint8_t *bytes = message + found.begin;
	uint32_t length = found.end - found.begin;
	PbResult result = {value_string(bytes, length), PB_OK, found.begin, false};

	if (type == PB_TYPE_STRING)
		result.status = pb_check_string(message, &result.offset, found.end, getter == PB_GET_BYTES);
	else if (type == PB_TYPE_MESSAGE && found.total_length != length)
	{
		result.value = value_string(NULL, found.total_length);
		result.in_pieces = true;
	}
	else if (getter == PB_GET_FLOAT8)
		result.value = value_float(pb_double(bytes, length, type));
	else if (getter != PB_GET_BYTES)
	{
		int64_t integer = pb_integer(bytes, length, type);

		result.value = getter == PB_GET_TEXT ? value_digits(integer) : value_int(integer);
		if (integer < 0 && pb_type_in(type, PB_TYPES_UNSIGNED64))
			result.status = PB_OUT_OF_RANGE;
	}
	if (result.status != PB_OK)
		result.value = value_null();
	return result;
}

/* The caller has checked pb_path_runs(). Text is UTF-8. */
CORE_COLD PbResult
pb_get(const uint8_t *message, uint32_t length, const uint8_t *path, PbGetter getter)
{
	PbFound found = pb_walk(message, length, path, NULL);
	PbResult result = {value_null(), found.status, found.begin, false};

	if (found.status != PB_OK)
		return result;
	if (getter == PB_GET_HAS)
		result.value = value_int(found.n_taken > 0);
	else if (found.n_taken > 0)
		return pb_convert(message, found, pb_path_type(path), getter);
	return result;
}

/*
 * Replaces *value, a message that is not NULL and has form 0, by what the getter gives. Returns
 * false if the SQL function would raise an error, or if the result cannot be given as a view.
 */
CORE_FN bool
pb_evaluate(Value *value, const uint8_t *path, PbGetter getter, uint32_t options,
			const Arena *arena)
{
	PbResult result = pb_get(value->bytes, value->length, path, getter);

	*value = result.in_pieces ? value_null() : result.value;
	return result.status == PB_OK ? !result.in_pieces : options & 1;
}

/* Likewise for an array getter. Afterwards *value is NULL, or "bytes" points to "length" Values. */
CORE_FN bool
pb_evaluate_array(Value *value, const uint8_t *path, PbGetter getter, uint32_t options,
				  const Arena *arena)
{
	return false;
}

/* Likewise for gpu.pb_confluent_payload. */
CORE_FN bool
pb_evaluate_confluent(Value *value, uint32_t options)
{
	return false;
}

/* The outermost fields that can affect the result; 0 if that is all of them, or more than room. */
CORE_FN uint32_t
pb_path_outer_fields(const uint8_t *path, uint32_t *numbers, uint32_t room)
{
	if (room == 0)
		return 0;
	numbers[0] = pb_path_step(path, 0).field;
	return 1;
}

#endif /* CORE_PROTOBUF_H */
