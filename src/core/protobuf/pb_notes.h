/*
 * pb_notes.h
 *	  Reading what a path knows of its schema: enums, and the other fields that a step looks at.
 */
#ifndef CORE_PROTOBUF_PB_NOTES_H
#define CORE_PROTOBUF_PB_NOTES_H

#include "core/protobuf/pb_scalar.h"

/* Enough of a field's description to tell its values from unknown fields. */
typedef struct PbMember
{
	uint32_t field;
	PbType type;
	uint32_t flags;
	const uint8_t *numbers; /* with PB_STEP_CLOSED */
} PbMember;

typedef struct PbStepNote
{
	PbBytes key;
	const uint8_t *members;
	const uint8_t *end;
} PbStepNote;

CORE_FN uint32_t
pb_enum_count(const uint8_t *numbers)
{
	return pb_fixed32(numbers);
}

CORE_FN int32_t
pb_enum_number(const uint8_t *numbers, uint32_t position)
{
	return (int32_t) pb_fixed32(numbers + 4 + 4 * position);
}

/* A number's position, or -1. */
CORE_COLD int32_t
pb_enum_find(const uint8_t *numbers, int32_t number)
{
	uint32_t low = 0;
	uint32_t high = pb_enum_count(numbers);

	/* Most enums count from 0. */
	if ((uint32_t) number < high && pb_enum_number(numbers, (uint32_t) number) == number)
		return number;
	while (low < high)
	{
		uint32_t middle = (low + high) / 2;
		int32_t found = pb_enum_number(numbers, middle);

		if (found == number)
			return (int32_t) middle;
		if (found < number)
			low = middle + 1;
		else
			high = middle;
	}
	return -1;
}

/* For a path with PB_HAS_ENUM. */
CORE_FN const uint8_t *
pb_path_enum(const uint8_t *path)
{
	return pb_path_known_note(path, PB_NOTE_ENUM).bytes;
}

/* Its name, or else its digits. */
CORE_COLD Value
pb_enum_text(const uint8_t *path, int32_t number)
{
	if (!pb_path_has(path, PB_HAS_ENUM))
		return value_digits(number);

	const uint8_t *numbers = pb_path_enum(path);
	int32_t position = pb_enum_find(numbers, number);

	if (position < 0)
		return value_digits(number);

	const uint8_t *ends = numbers + 4 + 4 * pb_enum_count(numbers);
	uint32_t begin = position == 0 ? 0 : pb_fixed32(ends + 4 * (position - 1));

	return value_string(ends + 4 * pb_enum_count(numbers) + begin,
						pb_fixed32(ends + 4 * position) - begin);
}

CORE_FN bool
pb_step_has_note(PbStep step)
{
	return step.selector != PB_SELECT_INDEX && step.operand != 0;
}

/* True if the step's members clear one another, and its own field. */
CORE_FN bool
pb_step_in_oneof(PbStep step)
{
	return step.operand != 0 &&
		   (step.selector == PB_SELECT_SINGULAR || step.selector == PB_SELECT_ONEOF);
}

CORE_FN PbStepNote
pb_step_note(const uint8_t *path, PbStep step)
{
	const uint8_t *data = path + step.operand;
	PbStepNote note;

	note.key.bytes = data + 4;
	note.key.length = pb_fixed32(data);
	note.members = note.key.bytes + note.key.length;
	note.end = data + pb_fixed32(data - 4);
	return note;
}

CORE_FN PbMember
pb_member(const uint8_t *at)
{
	PbMember member = {pb_fixed32(at), (PbType) at[4], at[5], at + PB_MEMBER_HEADER_SIZE};

	return member;
}

CORE_FN const uint8_t *
pb_member_next(PbMember member)
{
	return member.numbers +
		   (member.flags & PB_STEP_CLOSED ? 4 + 4 * pb_enum_count(member.numbers) : 0);
}

CORE_FN bool
pb_wire_is_message(uint32_t wire, uint32_t flags)
{
	return wire == PB_WIRE_LENGTH ? !(flags & PB_STEP_GROUP)
								  : wire == PB_WIRE_GROUP && !(flags & PB_STEP_NOT_GROUP);
}

/* Whether one value of this wire type is the member's, and not an unknown field. */
CORE_FN bool
pb_member_takes(PbMember member, uint32_t wire, const uint8_t *bytes, PbSpan span)
{
	if (member.type == PB_TYPE_MESSAGE)
		return pb_wire_is_message(wire, member.flags);
	if (wire != pb_type_wire(member.type))
		return false;
	return !(member.flags & PB_STEP_CLOSED) ||
		   pb_enum_find(member.numbers,
						(int32_t) pb_varint(bytes + span.begin, span.end - span.begin)) >= 0;
}

/* Whether a field is a value of one of the note's members. */
CORE_FN bool
pb_note_takes(PbStepNote note, const uint8_t *bytes, PbField field)
{
	PbSpan span = {field.begin, field.end};

	for (const uint8_t *at = note.members; at < note.end;)
	{
		PbMember member = pb_member(at);

		if (member.field == pb_tag_field(field.tag))
			return pb_member_takes(member, pb_tag_wire(field.tag), bytes, span);
		at = pb_member_next(member);
	}
	return false;
}

#endif /* CORE_PROTOBUF_PB_NOTES_H */
