/*
 * pb_getter.h
 *	  The getters, and which paths each of them reads.
 */
#ifndef CORE_PROTOBUF_PB_GETTER_H
#define CORE_PROTOBUF_PB_GETTER_H

#include "core/protobuf/pb_path_check.h"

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
	PB_GETTER_COUNT,

	PB_GET_PIECES /* no SQL function: a message as "length" PbSpans, at "bytes" */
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

CORE_FN bool
pb_options_null_on_error(uint32_t options)
{
	return options & 1;
}

CORE_FN PbUnit
pb_options_unit(uint32_t options)
{
	return (PbUnit) (options >> 1);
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

/* The type of the value that a getter converts: the last step's, or what a wrapper holds. */
CORE_FN PbType
pb_value_type(const uint8_t *path, PbGetter getter)
{
	uint32_t wraps = pb_path_wraps(path);

	if (wraps == 0 || wraps == PB_WRAPS_TIMESTAMP || getter == PB_GET_PIECES ||
		(getter == PB_GET_BYTES && !pb_type_in((PbType) wraps, PB_TYPES_DELIMITED)))
		return pb_path_type(path);
	return (PbType) wraps;
}

CORE_FN bool
pb_path_is_oneof(const uint8_t *path)
{
	uint32_t n_steps = pb_path_n_steps(path);

	return n_steps > 0 && pb_path_step(path, n_steps - 1).selector == PB_SELECT_ONEOF;
}

/* A message by number is taken for a Timestamp, as nothing says otherwise. */
CORE_FN bool
pb_path_is_timestamp(const uint8_t *path, uint32_t length)
{
	return pb_path_type(path) == PB_TYPE_MESSAGE &&
		   (pb_path_wraps(path) == PB_WRAPS_TIMESTAMP ||
			pb_path_note(path, length, PB_NOTE_NAME).bytes == NULL);
}

/* Whether the getter reads what is at the end of this valid path. */
CORE_FN bool
pb_getter_reads(PbGetter getter, PbUnit unit, const uint8_t *path, uint32_t length)
{
	PbType type = pb_value_type(path, getter);
	uint32_t integers = pb_path_is_oneof(path) ? 0 : PB_TYPES_INTEGER | PB_TYPE_BIT(ENUM);

	switch (getter)
	{
		case PB_GET_TEXT:
			return type == PB_TYPE_STRING || type == PB_TYPE_ENUM;
		case PB_GET_BYTES:
			return pb_type_in(type, PB_TYPES_DELIMITED);
		case PB_GET_BIGINT:
			return pb_type_in(type, integers);
		case PB_GET_NUMERIC:
			return pb_type_in(type, integers | PB_TYPES_FLOAT);
		case PB_GET_FLOAT8:
			return pb_type_in(type, PB_TYPES_INTEGER | PB_TYPES_FLOAT);
		case PB_GET_BOOL:
			return type == PB_TYPE_BOOL;
		case PB_GET_TIMESTAMPTZ:
			return unit == PB_UNIT_NONE ? pb_path_is_timestamp(path, length)
										: pb_type_in(type, PB_TYPES_INTEGER);
		default:
			return getter == PB_GET_HAS || getter == PB_GET_COUNT;
	}
}

/* Whether the path has a [*] if the getter needs one, and none if it gives one value. */
CORE_FN bool
pb_getter_fits_shape(PbGetter getter, bool is_array, const uint8_t *path)
{
	if (getter == PB_GET_HAS || getter == PB_GET_COUNT)
		return !is_array && (getter == PB_GET_HAS || pb_path_is_array(path));
	return is_array == pb_path_is_array(path);
}

/*
 * True if these bytes, at any alignment, are a pbpath that pb_evaluate() or pb_evaluate_array() can
 * run for the getter. The shortest decimal of a float is the backend's to find.
 */
CORE_FN bool
pb_path_runs(const uint8_t *path, uint32_t length, PbGetter getter, uint32_t options, bool is_array)
{
	return options <= pb_options(true, getter == PB_GET_TIMESTAMPTZ ? PB_UNIT_NS : PB_UNIT_NONE) &&
		   pb_path_is_valid(path, length) && pb_getter_fits_shape(getter, is_array, path) &&
		   pb_getter_reads(getter, pb_options_unit(options), path, length) &&
		   !(getter == PB_GET_NUMERIC && pb_type_in(pb_value_type(path, getter), PB_TYPES_FLOAT));
}

/* The outermost fields that can affect the result; 0 if that is all of them, or more than room. */
CORE_FN uint32_t
pb_path_outer_fields(const uint8_t *path, uint32_t *numbers, uint32_t room)
{
	if (pb_path_n_steps(path) == 0 || room == 0)
		return 0;

	PbStep step = pb_path_step(path, 0);
	uint32_t count = 0;

	if (step.field != 0)
		numbers[count++] = step.field;
	if (!pb_step_in_oneof(step))
		return count;

	PbStepNote note = pb_step_note(path, step);

	for (const uint8_t *at = note.members; at < note.end; at = pb_member_next(pb_member(at)))
	{
		if (count == room)
			return 0;
		numbers[count++] = pb_member(at).field;
	}
	return count;
}

#endif /* CORE_PROTOBUF_PB_GETTER_H */
