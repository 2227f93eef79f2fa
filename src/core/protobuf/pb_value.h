/*
 * pb_value.h
 *	  From the end of a path to one SQL value. After a fault the value means nothing.
 */
#ifndef CORE_PROTOBUF_PB_VALUE_H
#define CORE_PROTOBUF_PB_VALUE_H

#include "core/datetime/datetime_calendar.h"
#include "core/protobuf/pb_getter.h"
#include "core/protobuf/pb_walk.h"
#include "core/scalar/decimal.h"

/* A Timestamp runs from the year 1 to the year 9999. */
#define PB_MIN_SECONDS (-62135596800)
#define PB_MAX_SECONDS 253402300799
#define PB_NANOS_PER_SECOND 1000000000

#define PB_UNIX_EPOCH (UNIX_EPOCH_DAY * DAY_MICROS)

typedef struct PbRequest
{
	PbGetter getter;
	PbUnit unit;
} PbRequest;

CORE_FN Wide
pb_widen(int64_t integer, PbType type)
{
	return pb_type_in(type, PB_TYPES_UNSIGNED64) ? (Wide) (uint64_t) integer : (Wide) integer;
}

/* NULL if out of range. Parts of a microsecond are dropped, toward the past. */
CORE_COLD Value
pb_time_of_integer(int64_t integer, PbType type, PbUnit unit)
{
	Wide time = pb_widen(integer, type);

	if (unit != PB_UNIT_NS)
		time *= unit == PB_UNIT_S ? 1000000 : unit == PB_UNIT_MS ? 1000 : 1;
	else if (time >= 0)
		time = (uint64_t) integer / 1000;
	else
		time = (integer + 1) / 1000 - 1;
	time += PB_UNIX_EPOCH;
	return time >= FIRST_MICRO && time <= LAST_MICRO ? value_int((int64_t) time) : value_null();
}

CORE_FN Value
pb_time_of_timestamp(PbWalk *walk, PbPair pair)
{
	int64_t seconds = pb_scalar(walk->bytes, pair.first, PB_TYPE_INT64).i;
	int64_t nanos = pb_scalar(walk->bytes, pair.second, PB_TYPE_INT32).i;

	if (seconds < PB_MIN_SECONDS || seconds > PB_MAX_SECONDS)
		pb_fail(walk, PB_BAD_TIMESTAMP, pair.first.begin);
	else if (nanos < 0 || nanos >= PB_NANOS_PER_SECOND)
		pb_fail(walk, PB_BAD_TIMESTAMP, pair.second.begin);
	else
		return value_int(seconds * 1000000 + nanos / 1000 + PB_UNIX_EPOCH);
	return value_null();
}

/* For a value from pb_scalar(), which lies at this offset. A float stays one for PB_GET_NUMERIC. */
CORE_FN Value
pb_convert(PbWalk *walk, PbRequest request, Value value, PbMember field, uint32_t offset)
{
	bool is_unsigned = pb_type_in(field.type, PB_TYPES_UNSIGNED64);

	if (field.type == PB_TYPE_STRING &&
		(request.getter == PB_GET_TEXT || !(field.flags & PB_STEP_ANY_BYTES)))
	{
		uint32_t at = 0;
		PbStatus status =
			pb_check_string(value.bytes, &at, value.length, request.getter == PB_GET_BYTES);

		if (status != PB_OK)
			pb_fail(walk, status, offset == PB_IN_DEFAULT ? offset : offset + at);
	}
	if (pb_type_in(field.type, PB_TYPES_DELIMITED | PB_TYPES_FLOAT))
		return value;
	switch (request.getter)
	{
		case PB_GET_TEXT:
			return pb_enum_text(walk->path, (int32_t) value.i);
		case PB_GET_FLOAT8:
			return value_float(is_unsigned ? (double) (uint64_t) value.i : (double) value.i);
		case PB_GET_NUMERIC:
			return value_decimal(pb_widen(value.i, field.type), 0);
		case PB_GET_TIMESTAMPTZ:
			value = pb_time_of_integer(value.i, field.type, request.unit);
			if (value.is_null)
				pb_fail(walk, PB_TIME_OUT_OF_RANGE, offset);
			return value;
		default:
			if (is_unsigned && value.i < 0)
				pb_fail(walk, PB_OUT_OF_RANGE, offset);
			return value;
	}
}

/* For a scalar field whose last value is here. If it has none, the span ends at 0. */
CORE_FN Value
pb_scalar_value(PbWalk *walk, PbRequest request, PbMember field, PbSpan span, bool has_parent)
{
	Value zero = pb_zero(walk->path, field.type);
	Value value = value_null();
	uint32_t offset = span.end != 0 ? span.begin : PB_IN_DEFAULT;

	if (span.end != 0)
		value = pb_scalar(walk->bytes, span, field.type);
	else if (has_parent && (field.flags & (PB_STEP_IMPLICIT | PB_STEP_ENTRY_HALF)))
		value = zero;
	else if (has_parent && request.getter != PB_GET_HAS && pb_path_has(walk->path, PB_HAS_DEFAULT))
		value = pb_constant(pb_path_known_note(walk->path, PB_NOTE_DEFAULT), field.type);

	if (request.getter == PB_GET_HAS)
		return value_int(!value.is_null && !((field.flags & PB_STEP_IMPLICIT) &&
											 pb_scalars_equal(value, zero, field.type)));
	return value.is_null ? value : pb_convert(walk, request, value, field, offset);
}

CORE_FN Value
pb_join_pieces(PbWalk *walk, PbLeg *leg, uint32_t length)
{
	uint8_t *joined = pb_take_memory(walk, length);
	uint32_t at = 0;

	for (PbSpan piece; joined != NULL && pb_leg_next(walk, leg, &piece);
		 at += piece.end - piece.begin)
		memcpy(joined + at, walk->bytes + piece.begin, piece.end - piece.begin);
	return value_string(joined, length);
}

/* A map entry's missing value is one empty piece. */
CORE_FN Value
pb_list_pieces(PbWalk *walk, PbLeg *leg, uint32_t count)
{
	PbSpan *pieces = (PbSpan *) pb_take_memory(walk, (uint64_t) count * sizeof(PbSpan));
	PbSpan piece = {0, 0};

	for (uint32_t i = 0; pieces != NULL && i < count; i++)
	{
		pb_leg_next(walk, leg, &piece);
		pieces[i] = piece;
	}
	return value_string((const uint8_t *) pieces, count);
}

CORE_FN Value
pb_message_value(PbWalk *walk, PbRequest request, PbLeg *leg)
{
	PbMember wrapped = {1, pb_value_type(walk->path, request.getter), PB_STEP_IMPLICIT, NULL};
	uint32_t first_wire =
		wrapped.type == PB_TYPE_MESSAGE ? PB_WIRE_VARINT : pb_type_wire(wrapped.type);
	PbLeg again = *leg;
	PbPair pair = {{0, 0}, {0, 0}};
	PbSpan piece = {0, 0};
	uint32_t count = 0;
	uint32_t length = 0;

	for (; pb_leg_next(walk, leg, &piece); count++)
	{
		pb_read_piece(walk, piece, pb_path_n_steps(walk->path), first_wire, &pair);
		length += piece.end - piece.begin;
	}
	if (count == 0 && (leg->target.flags & PB_STEP_ENTRY_HALF))
		count = 1;

	if (request.getter == PB_GET_HAS)
		return value_int(count > 0);
	if (count == 0 || walk->status != PB_OK)
		return value_null();
	if (wrapped.type != PB_TYPE_MESSAGE)
		return pb_scalar_value(walk, request, wrapped, pair.first, true);
	if (request.getter == PB_GET_TIMESTAMPTZ)
		return pb_time_of_timestamp(walk, pair);
	if (request.getter == PB_GET_PIECES)
		return pb_list_pieces(walk, &again, count);
	if (length == piece.end - piece.begin)
		return value_string(walk->bytes + piece.begin, length);
	return pb_join_pieces(walk, &again, length);
}

/* Follows the path from this step, in this message or element. No [*] is left. */
CORE_COLD Value
pb_value(PbWalk *walk, PbRequest request, PbSpan message, uint32_t first)
{
	PbLeg leg;
	PbSpan last = {0, 0};

	if (!pb_descend(walk, &leg, message, first))
		return request.getter == PB_GET_HAS ? value_int(0) : value_null();
	if (leg.selector == PB_SELECT_ONEOF)
	{
		if (request.getter == PB_GET_HAS)
			return value_int(leg.sibling != 0);
		return leg.sibling == 0 ? value_null() : pb_enum_text(walk->path, (int32_t) leg.sibling);
	}
	if (leg.target.type == PB_TYPE_MESSAGE)
		return pb_message_value(walk, request, &leg);
	for (PbSpan span; pb_leg_next(walk, &leg, &span);)
		last = span;
	return pb_scalar_value(walk, request, leg.target, last, leg.has_parent);
}

#endif /* CORE_PROTOBUF_PB_VALUE_H */
