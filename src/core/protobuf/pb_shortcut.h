/*
 * pb_shortcut.h
 *	  Everyday getters of everyday messages, with little state.
 *
 * A shortcut is a path that the engine has reduced to the tags that it expects. It gives what
 * pb_get() would, or gives up: on any fault, a group, a field of an unexpected wire type, or a
 * sub-message in several pieces. The getter itself then runs.
 */
#ifndef CORE_PROTOBUF_PB_SHORTCUT_H
#define CORE_PROTOBUF_PB_SHORTCUT_H

#include "core/protobuf/pb_array.h"
#include "core/protobuf/pb_shared.h"

#define PB_SHORTCUT_TAG_BITS 16
#define PB_SHORTCUT_MAX_TAG ((1 << PB_SHORTCUT_TAG_BITS) - 1)

/* The form of the result of a shortcut that gave up. */
#define FORM_GAVE_UP UINT16_MAX

typedef struct PbShortcut
{
	uint64_t tags;	   /* of the steps, the first lowest */
	uint16_t type;	   /* PbType of the last step */
	uint16_t getter;   /* PbGetter */
	uint16_t repeated; /* the last step has a [*] */
	uint16_t implicit; /* as PB_STEP_IMPLICIT */
} PbShortcut;

/* The values of one field in one message. */
typedef struct PbFound
{
	bool ok;
	bool has_parent;
	uint32_t count;
	PbSpan span; /* the last value; or if they may be repeated, the fields that hold them all */
} PbFound;

CORE_FN PbFound
pb_found_whole(Value message)
{
	PbFound found = {true, true, 1, {0, message.length}};

	return found;
}

/* Whether the getter gives the field's value as pb_scalar() does. */
CORE_FN bool
pb_getter_keeps_value(PbGetter getter, PbType type)
{
	if (getter == PB_GET_TEXT)
		return type == PB_TYPE_STRING;
	if (getter == PB_GET_BYTES)
		return type != PB_TYPE_STRING;
	if (getter == PB_GET_FLOAT8)
		return pb_type_in(type, PB_TYPES_FLOAT);
	return getter == PB_GET_BIGINT || getter == PB_GET_BOOL || getter == PB_GET_COUNT;
}

/* For a path that the getter runs. False if it has no shortcut. */
CORE_FN bool
pb_shortcut_make(const uint8_t *path, PbGetter getter, PbShortcut *shortcut)
{
	uint32_t n_steps = pb_path_n_steps(path);
	PbType type = pb_path_type(path);

	if (n_steps == 0 || n_steps > 64 / PB_SHORTCUT_TAG_BITS || pb_path_wraps(path) != 0 ||
		pb_path_has(path, PB_HAS_DEFAULT) || !pb_getter_keeps_value(getter, type))
		return false;
	shortcut->tags = 0;
	shortcut->type = (uint16_t) type;
	shortcut->getter = (uint16_t) getter;
	for (uint32_t i = 0; i < n_steps; i++)
	{
		PbStep step = pb_path_step(path, i);
		bool is_last = i + 1 == n_steps;
		uint32_t tag = step.field << 3 | (is_last ? pb_type_wire(type) : PB_WIRE_LENGTH);

		shortcut->repeated = is_last && step.selector == PB_SELECT_ALL;
		shortcut->implicit = (step.flags & PB_STEP_IMPLICIT) && type != PB_TYPE_MESSAGE;
		if ((step.selector != PB_SELECT_SINGULAR && !shortcut->repeated) || step.operand != 0 ||
			(step.flags & ~(PB_STEP_NOT_GROUP | PB_STEP_IMPLICIT | PB_STEP_ANY_BYTES)) ||
			tag > PB_SHORTCUT_MAX_TAG)
			return false;
		shortcut->tags |= (uint64_t) tag << (i * PB_SHORTCUT_TAG_BITS);
	}
	return true;
}

CORE_FN Value
pb_give_up(void)
{
	Value value = value_null();

	value.form = FORM_GAVE_UP;
	return value;
}

/* False for a fault or a group. */
CORE_FN bool
pb_read_value_field(const uint8_t *bytes, uint32_t start, uint32_t end, PbField *field)
{
	if (pb_read_short_field(bytes, start, end, field))
		return true;
	*field = pb_read_flat_field(bytes, start, end);
	return field->status == PB_OK && pb_tag_wire(field->tag) != PB_WIRE_GROUP &&
		   pb_tag_wire(field->tag) != PB_WIRE_GROUP_END;
}

/* Counts the elements of a field whose wire type is not theirs. False unless it is a packed run. */
CORE_FN bool
pb_count_packed(const uint8_t *bytes, PbField field, uint32_t wire, uint32_t *count)
{
	bool ok = pb_tag_wire(field.tag) == PB_WIRE_LENGTH;

	for (; ok && field.begin < field.end; ++*count)
		ok = pb_skip_number(bytes, &field.begin, field.end, wire) == PB_OK;
	return ok;
}

/* "repeated" is a constant. No field has the tag 0, so that only checks the message. */
CORE_FN PbFound
pb_find(const uint8_t *bytes, PbSpan message, uint32_t tag, bool repeated)
{
	PbFound found = {false, true, 0, {0, 0}};
	uint32_t at = message.begin;

	for (PbField field; at < message.end; at = field.next)
	{
		if (!pb_read_value_field(bytes, at, message.end, &field))
			break;
		if (pb_tag_field(field.tag) != pb_tag_field(tag))
			continue;
		if (field.tag == tag)
			found.count++;
		else if (!repeated || !pb_count_packed(bytes, field, pb_tag_wire(tag), &found.count))
			break;
		if (repeated && found.count > 1 && tag < 0x80 && pb_tag_wire(tag) == PB_WIRE_VARINT)
			found.count += pb_skip_repeats(bytes, &field.next, message.end, tag);
		if (!repeated || found.span.end == 0)
			found.span.begin = repeated ? at : field.begin;
		found.span.end = field.next;
	}
	found.ok = at == message.end;
	return found;
}

/* Follows the tags from a message that was found, or not, to the last one's values. */
CORE_FN PbFound
pb_follow(const uint8_t *bytes, PbFound found, uint64_t tags)
{
	for (; tags != 0 && found.ok && found.count == 1; tags >>= PB_SHORTCUT_TAG_BITS)
		found = pb_find(bytes, found.span, tags & PB_SHORTCUT_MAX_TAG, false);
	found.has_parent = tags == 0;
	found.ok &= found.has_parent || found.count == 0;
	return found;
}

/* One value or element. */
CORE_FN Value
pb_shortcut_value(const uint8_t *bytes, PbSpan span, PbType type)
{
	Value value = pb_scalar(bytes, span, type);
	bool ok = !pb_type_in(type, PB_TYPES_UNSIGNED64) || value.i >= 0;

	if (type == PB_TYPE_STRING)
		ok = pb_check_string(bytes, &span.begin, span.end, false) == PB_OK;
	else if (type == PB_TYPE_MESSAGE)
		ok = pb_find(bytes, span, 0, false).ok;
	return ok ? value : pb_give_up();
}

/* Checks the elements in fields that pb_find() has read. Stores them unless "values" is NULL. */
CORE_FN bool
pb_shortcut_elements(const uint8_t *bytes, PbSpan fields, uint32_t tag, PbType type, Value *values)
{
	bool ok = true;

	for (PbField field; ok && fields.begin < fields.end; fields.begin = field.next)
	{
		pb_read_value_field(bytes, fields.begin, fields.end, &field);

		bool is_packed = field.tag != tag;
		bool has_more =
			pb_tag_field(field.tag) == pb_tag_field(tag) && (!is_packed || field.begin < field.end);

		for (PbSpan span = {field.begin, field.end}; has_more; span.begin = span.end)
		{
			if (is_packed)
			{
				span.end = span.begin;
				pb_skip_number(bytes, &span.end, field.end, pb_tag_wire(tag));
			}

			Value value = pb_shortcut_value(bytes, span, type);

			ok &= value.form != FORM_GAVE_UP;
			if (values != NULL)
				*values++ = value;
			has_more = span.end < field.end;
		}
	}
	return ok;
}

CORE_COLD Value
pb_shortcut_array(Value message, PbShortcut shortcut, const Arena *arena)
{
	uint32_t shift = 0;

	pb_prefetch(message.bytes, message.length);
	while (shortcut.tags >> shift > PB_SHORTCUT_MAX_TAG)
		shift += PB_SHORTCUT_TAG_BITS;

	uint32_t tag = (uint32_t) (shortcut.tags >> shift);
	PbFound parent =
		pb_follow(message.bytes, pb_found_whole(message), shortcut.tags ^ (uint64_t) tag << shift);

	if (!parent.ok || parent.count != 1)
		return parent.ok && parent.count == 0 ? value_null() : pb_give_up();

	PbFound found = pb_find(message.bytes, parent.span, tag, true);
	PbType type = (PbType) shortcut.type;
	bool counts = shortcut.getter == PB_GET_COUNT;
	Value *values = NULL;

	found.ok &= found.count <= PB_MAX_ELEMENTS;
	if (found.ok && !counts)
	{
		values = (Value *) arena_take(arena, (uint64_t) found.count * sizeof(Value));
		found.ok = values != NULL;
	}
	if (found.ok && (!counts || type == PB_TYPE_MESSAGE))
		found.ok = pb_shortcut_elements(message.bytes, found.span, tag, type, values);
	if (!found.ok)
		return pb_give_up();
	return counts ? value_int(found.count) : value_string((const uint8_t *) values, found.count);
}

/*
 * For a shortcut that is not repeated. It takes its first step from the walk, unless that is NULL.
 */
CORE_FN Value
pb_shortcut_singular(Value message, PbShortcut shortcut, PbSharedWalk *walk, uint32_t wanted)
{
	PbType type = (PbType) shortcut.type;
	PbFound found = pb_found_whole(message);
	uint32_t tag = shortcut.tags & PB_SHORTCUT_MAX_TAG;

	if (message.is_null || message.form != 0)
		return message.is_null ? value_null() : pb_give_up();
	if (walk == NULL || !pb_shared_prepare(walk, message, wanted))
		pb_prefetch(message.bytes, message.length);
	else if (!(walk->seen & pb_shared_bit(pb_tag_field(tag))))
	{
		found.count = 0;
		shortcut.tags >>= PB_SHORTCUT_TAG_BITS;
	}
	else
	{
		PbSharedSpan span = walk->spans[pb_tag_field(tag) % PB_SHARED_SPANS];

		found.span.begin = span.tag == tag ? span.value_begin : span.begin;
		found.span.end = span.end;
		shortcut.tags >>= span.tag == tag ? PB_SHORTCUT_TAG_BITS : 0;
	}
	found = pb_follow(message.bytes, found, shortcut.tags);
	if (!found.ok || (found.count > 1 && type == PB_TYPE_MESSAGE))
		return pb_give_up();
	if (found.count == 0)
		return found.has_parent && shortcut.implicit ? pb_zero(message.bytes, type) : value_null();
	return pb_shortcut_value(message.bytes, found.span, type);
}

/* What pb_evaluate() or pb_evaluate_array() would give, unless its form is FORM_GAVE_UP. */
CORE_FN Value
pb_shortcut_run(Value message, PbShortcut shortcut, const Arena *arena)
{
	if (shortcut.repeated && !message.is_null && message.form == 0)
		return pb_shortcut_array(message, shortcut, arena);
	return pb_shortcut_singular(message, shortcut, NULL, 0);
}

#endif /* CORE_PROTOBUF_PB_SHORTCUT_H */
