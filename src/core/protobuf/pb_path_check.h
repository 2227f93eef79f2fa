/*
 * pb_path_check.h
 *	  Which bytes are a gpu.pbpath.
 *
 * Every other routine needs a path that has passed here. Any flag, selector or note that is not
 * known is refused, and so is a path without a name that the numbered syntax cannot express.
 */
#ifndef CORE_PROTOBUF_PB_PATH_CHECK_H
#define CORE_PROTOBUF_PB_PATH_CHECK_H

#include "core/protobuf/pb_notes.h"

typedef struct PbCheck
{
	const uint8_t *path;
	uint32_t length;
	uint32_t at;	 /* the next note */
	bool needs_name; /* something was seen that only a schema can say */
} PbCheck;

CORE_FN bool
pb_is_type(uint32_t type)
{
	return type <= PB_TYPE_SINT64 && pb_type_in((PbType) type, PB_TYPES_ALL);
}

CORE_FN bool
pb_is_field(uint32_t field)
{
	return field > 0 && field <= PB_MAX_FIELD;
}

CORE_FN bool
pb_is_utf8(const uint8_t *bytes, uint32_t length, bool allow_nul)
{
	uint32_t at = 0;

	return pb_check_string(bytes, &at, length, allow_nul) == PB_OK;
}

/* Takes the next note if it is this one. Otherwise the bytes are NULL. */
CORE_FN PbBytes
pb_check_take(PbCheck *check, PbNoteKind kind, uint32_t step)
{
	const uint8_t *header = check->path + check->at;
	uint32_t left = check->length - check->at;
	PbBytes note = {NULL, 0};

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a note is ever NULL */
	if (left >= PB_NOTE_HEADER_SIZE && header[0] == kind && header[1] == step &&
		pb_fixed32(header + 2) <= left - PB_NOTE_HEADER_SIZE)
	{
		note.bytes = header + PB_NOTE_HEADER_SIZE;
		note.length = pb_fixed32(header + 2);
		check->at += PB_NOTE_HEADER_SIZE + note.length;
	}
	return note;
}

/* The flags that a field of this type may have, besides those for its place. */
CORE_FN bool
pb_check_flags(PbType type, uint32_t flags, uint32_t allowed)
{
	if (type == PB_TYPE_MESSAGE)
		allowed = (allowed & ~PB_STEP_IMPLICIT) |
				  (flags & PB_STEP_GROUP ? PB_STEP_GROUP : PB_STEP_NOT_GROUP);
	else if (type == PB_TYPE_ENUM)
		allowed |= PB_STEP_CLOSED;
	else if (type == PB_TYPE_STRING)
		allowed |= PB_STEP_ANY_BYTES;
	return (flags & ~allowed) == 0;
}

CORE_COLD bool
pb_check_numbers(const uint8_t *numbers, uint32_t room)
{
	if (room < 4 || pb_enum_count(numbers) > (room - 4) / 4)
		return false;
	for (uint32_t i = 1; i < pb_enum_count(numbers); i++)
		if (pb_enum_number(numbers, i - 1) >= pb_enum_number(numbers, i))
			return false;
	return true;
}

CORE_COLD bool
pb_check_enum(PbBytes note)
{
	if (!pb_check_numbers(note.bytes, note.length) ||
		pb_enum_count(note.bytes) > (note.length - 4) / 8)
		return false;

	uint32_t count = pb_enum_count(note.bytes);
	const uint8_t *names = note.bytes + 4 + 8 * count;
	uint32_t size = note.length - 4 - 8 * count;
	uint32_t begin = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t end = pb_fixed32(note.bytes + 4 + 4 * (count + i));

		if (end < begin || end > size || !pb_is_utf8(names + begin, end - begin, false))
			return false;
		begin = end;
	}
	return begin == size;
}

CORE_FN bool
pb_check_constant(PbBytes constant, PbType type)
{
	if (pb_type_in(type, PB_TYPES_DELIMITED))
		return type != PB_TYPE_MESSAGE;
	return constant.length == 8 && pb_type_holds(type, pb_constant(constant, type).i);
}

/* Their number, or 0 if they are not valid. */
CORE_COLD uint32_t
pb_check_members(PbCheck *check, PbStepNote note, uint32_t first_flags)
{
	uint32_t count = 0;

	for (const uint8_t *at = note.members; at < note.end; count++)
	{
		if (note.end - at < PB_MEMBER_HEADER_SIZE || !pb_is_type(at[4]))
			return 0;

		PbMember member = pb_member(at);

		if (!pb_is_field(member.field) ||
			!pb_check_flags(member.type, member.flags, count == 0 ? first_flags : 0) ||
			((member.flags & PB_STEP_CLOSED) &&
			 !pb_check_numbers(member.numbers, (uint32_t) (note.end - member.numbers))))
			return 0;
		check->needs_name |= member.flags != 0 || count > 0;
		at = pb_member_next(member);
	}
	return count;
}

CORE_COLD bool
pb_check_step_note(PbCheck *check, PbStep step, uint32_t position)
{
	PbBytes data = pb_check_take(check, PB_NOTE_STEP, position);
	bool matches = step.selector == PB_SELECT_MATCH;

	if (data.length < 4 || data.bytes - check->path != step.operand ||
		pb_fixed32(data.bytes) > data.length - 4)
		return false;

	PbStepNote note = pb_step_note(check->path, step);
	uint32_t n_members = pb_check_members(check, note, matches ? PB_STEP_DEFAULT_MATCHES : 0);

	if (n_members == 0)
		return false;

	PbType type = pb_member(note.members).type;

	check->needs_name |= !matches;
	if ((step.flags & PB_STEP_MAP) && (n_members != 2 || !pb_type_in(type, PB_TYPES_KEY)))
		return false;
	if (!matches)
		return note.key.length == 0;
	return pb_type_in(type, PB_TYPES_KEY) && pb_check_constant(note.key, type) &&
		   (!pb_type_in(type, PB_TYPES_DELIMITED) ||
			pb_is_utf8(note.key.bytes, note.key.length, true));
}

CORE_COLD bool
pb_check_step(PbCheck *check, uint32_t position)
{
	const uint8_t *path = check->path;

	if (path[pb_path_step_offset(position) + 4] > PB_SELECT_ONEOF)
		return false;

	PbStep step = pb_path_step(path, position);
	PbType type = position + 1 == pb_path_n_steps(path) ? pb_path_type(path) : PB_TYPE_MESSAGE;
	bool in_entry = position > 0 && (pb_path_step(path, position - 1).flags & PB_STEP_MAP);
	bool is_map = step.flags & PB_STEP_MAP;
	bool valid = false;

	switch (step.selector)
	{
		case PB_SELECT_SINGULAR:
			valid =
				pb_check_flags(type, step.flags, in_entry ? PB_STEP_ENTRY_HALF : PB_STEP_IMPLICIT);
			break;
		case PB_SELECT_INDEX:
			valid = pb_check_flags(type, step.flags, 0) && step.operand != INT32_MIN;
			break;
		case PB_SELECT_ALL:
			valid = pb_check_flags(type, step.flags, type == PB_TYPE_MESSAGE ? PB_STEP_MAP : 0) &&
					is_map == (step.operand != 0);
			break;
		case PB_SELECT_MATCH:
			valid = type == PB_TYPE_MESSAGE && pb_check_flags(type, step.flags, PB_STEP_MAP) &&
					step.operand != 0;
			break;
		case PB_SELECT_ONEOF:
			valid = type == PB_TYPE_ENUM && step.flags == 0 && step.operand != 0;
			break;
	}
	check->needs_name |= step.flags != 0;
	return valid &&
		   (step.selector == PB_SELECT_ONEOF ? step.field == 0 : pb_is_field(step.field)) &&
		   (!(step.flags & PB_STEP_CLOSED) || pb_path_has(path, PB_HAS_ENUM)) &&
		   (!pb_step_has_note(step) || pb_check_step_note(check, step, position));
}

CORE_FN bool
pb_check_header(const uint8_t *path, uint32_t length)
{
	if (length < PB_PATH_HEADER_SIZE || length > PB_PATH_MAX_BYTES || path[0] != PB_PATH_VERSION ||
		!pb_is_type(path[1]))
		return false;

	PbType type = pb_path_type(path);
	uint32_t n_steps = pb_path_n_steps(path);
	uint32_t wraps = pb_path_wraps(path);

	if (n_steps > pb_path_max_steps(type) || length < pb_path_step_offset(n_steps))
		return false;
	if (type != PB_TYPE_MESSAGE)
		return n_steps > 0 && wraps == 0;
	return wraps == 0 || wraps == PB_WRAPS_TIMESTAMP ||
		   (pb_is_type(wraps) && wraps != PB_TYPE_MESSAGE && wraps != PB_TYPE_ENUM);
}

/* Takes any bytes. It does not look inside a PB_NOTE_SCHEMA. */
CORE_COLD bool
pb_path_is_valid(const uint8_t *path, uint32_t length)
{
	if (!pb_check_header(path, length))
		return false;

	PbType type = pb_path_type(path);
	uint32_t n_steps = pb_path_n_steps(path);
	PbCheck check = {path, length, pb_path_step_offset(n_steps), path[3] != 0 || n_steps == 0};

	for (uint32_t i = 0; i < n_steps; i++)
		if (!pb_check_step(&check, i))
			return false;
	if (pb_path_has(path, PB_HAS_ENUM) &&
		(type != PB_TYPE_ENUM || !pb_check_enum(pb_check_take(&check, PB_NOTE_ENUM, 0))))
		return false;
	if (pb_path_has(path, PB_HAS_DEFAULT))
	{
		PbBytes constant = pb_check_take(&check, PB_NOTE_DEFAULT, 0);

		if (constant.bytes == NULL || !pb_check_constant(constant, type) ||
			pb_path_step(path, n_steps - 1).selector != PB_SELECT_SINGULAR)
			return false;
	}
	if (type == PB_TYPE_MESSAGE)
		check.needs_name |= pb_check_take(&check, PB_NOTE_SCHEMA, 0).bytes != NULL;

	PbBytes name = pb_check_take(&check, PB_NOTE_NAME, 0);

	for (uint32_t i = 0; i < name.length; i++)
		if (name.bytes[i] < ' ' || name.bytes[i] > '~')
			return false;
	return check.at == length && (name.bytes == NULL ? !check.needs_name : name.length > 0);
}

#endif /* CORE_PROTOBUF_PB_PATH_CHECK_H */
