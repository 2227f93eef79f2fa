/*
 * pb_wire.h
 *	  Protobuf's wire format: finding where a field ends, and reading its bits.
 *
 * Positions are offsets from the start of the outermost message, which is shorter than 2 GB. No
 * routine reads at or past the end that it is given. What is accepted is what upb accepts.
 */
#ifndef CORE_PROTOBUF_PB_WIRE_H
#define CORE_PROTOBUF_PB_WIRE_H

#include "core/base/portable.h"

/* A backend defines this first, so that a long message can be cancelled. */
#ifndef PB_POLL
#define PB_POLL() ((void) 0)
#endif

#define PB_MAX_DEPTH 100 /* sub-messages and groups open at once */
#define PB_MAX_FIELD 0x1FFFFFFF
#define PB_MAX_VARINT_BYTES 10
#define PB_MAX_VARINT32_BYTES 5 /* of a tag or a length */

/* The offset of a fault that lies in a field's declared default, and not in the message. */
#define PB_IN_DEFAULT UINT32_MAX

typedef enum PbWire
{
	PB_WIRE_VARINT = 0,
	PB_WIRE_FIXED64 = 1,
	PB_WIRE_LENGTH = 2,
	PB_WIRE_GROUP = 3,
	PB_WIRE_GROUP_END = 4,
	PB_WIRE_FIXED32 = 5
} PbWire;

typedef enum PbStatus
{
	PB_OK,

	/* The message is damaged. */
	PB_TRUNCATED,
	PB_LONG_VARINT,
	PB_FIELD_ZERO,
	PB_BAD_WIRE_TYPE,
	PB_STRAY_GROUP_END,
	PB_TOO_DEEP,
	PB_BAD_UTF8,
	PB_BAD_TIMESTAMP,

	/* The frame around the message is damaged, or is not what was asked for. */
	PB_BAD_FRAMING,
	PB_SHORT_FRAME,
	PB_AFTER_FRAME,
	PB_COMPRESSED_FRAME,
	PB_OTHER_TYPE,

	/* The message is sound, but the SQL type cannot hold the value. */
	PB_NUL_IN_TEXT,
	PB_OUT_OF_RANGE,
	PB_TIME_OUT_OF_RANGE,
	PB_TOO_MANY,

	PB_NO_ROOM /* the arena is full */
} PbStatus;

typedef struct PbSpan
{
	uint32_t begin;
	uint32_t end;
} PbSpan;

typedef struct PbField
{
	PbStatus status;
	uint32_t tag;
	uint32_t begin; /* the value, without a length or a group's tags; or where the fault is */
	uint32_t end;
	uint32_t next; /* the following field */
} PbField;

CORE_FN uint32_t
pb_tag_field(uint32_t tag)
{
	return tag >> 3;
}

CORE_FN uint32_t
pb_tag_wire(uint32_t tag)
{
	return tag & 7;
}

CORE_FN uint32_t
pb_fixed32(const uint8_t *bytes)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): as in pb_check_take() */
	return bytes[0] | (uint32_t) bytes[1] << 8 | (uint32_t) bytes[2] << 16 |
		   (uint32_t) bytes[3] << 24;
}

CORE_FN uint64_t
pb_fixed64(const uint8_t *bytes)
{
	return pb_fixed32(bytes) | (uint64_t) pb_fixed32(bytes + 4) << 32;
}

/* Reads a tag or a length, and moves *at past it. */
CORE_FN PbStatus
pb_read_varint32(const uint8_t *bytes, uint32_t *at, uint32_t end, uint32_t *value)
{
	if (*at >= end)
		return PB_TRUNCATED;

	uint32_t byte = bytes[(*at)++];

	*value = byte & 0x7F;
	for (uint32_t shift = 7; byte & 0x80; shift += 7)
	{
		if (*at >= end)
			return PB_TRUNCATED;
		byte = bytes[(*at)++];
		if (shift == 7 * (PB_MAX_VARINT32_BYTES - 1) && byte > 0x0F)
			return PB_LONG_VARINT;
		*value |= (byte & 0x7F) << shift;
	}
	return PB_OK;
}

CORE_FN PbStatus
pb_skip_varint(const uint8_t *bytes, uint32_t *at, uint32_t end)
{
	uint32_t longest = *at + PB_MAX_VARINT_BYTES;
	uint32_t limit = CORE_MIN(end, longest);

	while (*at < limit)
		if (bytes[(*at)++] < 0x80)
			return PB_OK;
	return limit == longest ? PB_LONG_VARINT : PB_TRUNCATED;
}

CORE_FN PbStatus
pb_skip_bytes(uint32_t *at, uint32_t end, uint32_t length)
{
	if (length > end - *at)
		return PB_TRUNCATED;
	*at += length;
	return PB_OK;
}

/* Moves *at past a varint or a fixed-width value. */
CORE_FN PbStatus
pb_skip_number(const uint8_t *bytes, uint32_t *at, uint32_t end, uint32_t wire)
{
	if (wire == PB_WIRE_VARINT)
		return pb_skip_varint(bytes, at, end);
	return pb_skip_bytes(at, end, wire == PB_WIRE_FIXED64 ? 8 : 4);
}

CORE_FN PbField
pb_field_fault(PbStatus status, uint32_t at)
{
	PbField field = {status, 0, at, at, at};

	return field;
}

/* The field that starts here, taking each of a group's two tags as a field with no value. */
CORE_FN PbField
pb_read_flat_field(const uint8_t *bytes, uint32_t start, uint32_t end)
{
	uint32_t at = start;
	uint32_t tag = 0;
	PbStatus status = pb_read_varint32(bytes, &at, end, &tag);

	PB_POLL();
	if (status != PB_OK)
		return pb_field_fault(status, start);

	uint32_t wire = pb_tag_wire(tag);
	uint32_t begin = at;

	if (pb_tag_field(tag) == 0)
		status = PB_FIELD_ZERO;
	else if (wire == PB_WIRE_LENGTH)
	{
		uint32_t length = 0;

		status = pb_read_varint32(bytes, &at, end, &length);
		begin = at;
		if (status == PB_OK)
			status = pb_skip_bytes(&at, end, length);
	}
	else if (wire < PB_WIRE_LENGTH || wire == PB_WIRE_FIXED32)
		status = pb_skip_number(bytes, &at, end, wire);
	else if (wire > PB_WIRE_FIXED32)
		status = PB_BAD_WIRE_TYPE;
	if (status != PB_OK)
		return pb_field_fault(status, start);

	PbField field = {PB_OK, tag, begin, at, at};

	return field;
}

/*
 * The whole of the group whose opening or stray closing tag starts here, in a message at this
 * depth. Overwrites stack[depth] to stack[PB_MAX_DEPTH - 1].
 */
CORE_COLD PbField
pb_read_group(const uint8_t *bytes, uint32_t start, uint32_t end, uint32_t depth, uint32_t *stack)
{
	PbField group = pb_read_flat_field(bytes, start, end);
	uint32_t open = depth;

	for (uint32_t at = start; at < end;)
	{
		PbField field = pb_read_flat_field(bytes, at, end);

		if (field.status != PB_OK)
			return field;
		if (pb_tag_wire(field.tag) == PB_WIRE_GROUP)
		{
			if (open == PB_MAX_DEPTH)
				return pb_field_fault(PB_TOO_DEEP, at);
			stack[open++] = pb_tag_field(field.tag);
		}
		else if (pb_tag_wire(field.tag) == PB_WIRE_GROUP_END)
		{
			if (open == depth || stack[--open] != pb_tag_field(field.tag))
				return pb_field_fault(PB_STRAY_GROUP_END, at);
			if (open == depth)
			{
				group.end = at;
				group.next = field.next;
				return group;
			}
		}
		at = field.next;
	}
	return pb_field_fault(PB_TRUNCATED, start);
}

/* The field that starts here. For depth and stack, see pb_read_group(). */
CORE_FN PbField
pb_read_field(const uint8_t *bytes, uint32_t start, uint32_t end, uint32_t depth, uint32_t *stack)
{
	PbField field = pb_read_flat_field(bytes, start, end);
	uint32_t wire = pb_tag_wire(field.tag);

	if (wire == PB_WIRE_GROUP || wire == PB_WIRE_GROUP_END)
		return pb_read_group(bytes, start, end, depth, stack);
	return field;
}

/* True if these bytes are whole fields. Nothing inside a length-delimited one is looked at. */
CORE_FN bool
pb_fields_are_sound(const uint8_t *bytes, PbSpan left)
{
	uint32_t stack[PB_MAX_DEPTH];

	while (left.begin < left.end)
	{
		PbField field = pb_read_field(bytes, left.begin, left.end, 0, stack);

		if (field.status != PB_OK)
			return false;
		left.begin = field.next;
	}
	return true;
}

#endif /* CORE_PROTOBUF_PB_WIRE_H */
