/*
 * pb_walk.h
 *	  Following a path through a message, from one leg to the next.
 *
 * The element that ends a leg is one run of bytes, and the next leg starts afresh inside it. A leg
 * is read a fixed number of times, so the time is linear in the message's size.
 */
#ifndef CORE_PROTOBUF_PB_WALK_H
#define CORE_PROTOBUF_PB_WALK_H

#include "core/protobuf/pb_leg.h"

/* The last values of a message's fields 1 and 2. One that is absent ends at 0. */
typedef struct PbPair
{
	PbSpan first;
	PbSpan second; /* a varint */
} PbPair;

/* What a predicate or a map's key sees of an element. */
typedef struct PbElement
{
	Value key;	 /* NULL if absent */
	bool counts; /* false after a fault, and for a map entry with an unknown field, as in upb */
} PbElement;

/* Checks the structure of one piece of a message, and updates the pair. */
CORE_COLD void
pb_read_piece(PbWalk *walk, PbSpan piece, uint32_t depth, uint32_t first_wire, PbPair *pair)
{
	PbField field;

	while (pb_take_field(walk, &piece, depth, &field))
	{
		PbSpan span = {field.begin, field.end};

		if (field.tag == (1 << 3 | first_wire))
			pair->first = span;
		else if (field.tag == (2 << 3 | PB_WIRE_VARINT))
			pair->second = span;
	}
}

/* For an element of the step at this position, which has a note. */
CORE_COLD PbElement
pb_read_element(PbWalk *walk, PbSpan left, uint32_t position)
{
	PbStep step = pb_path_step(walk->path, position);
	PbStepNote note = pb_step_note(walk->path, step);
	PbMember tested = pb_member(note.members);
	bool is_map = step.flags & PB_STEP_MAP;
	PbElement element = {value_null(), true};
	PbField field;

	while (pb_take_field(walk, &left, position + 1, &field))
	{
		PbSpan span = {field.begin, field.end};

		if (!pb_note_takes(note, walk->bytes, field))
			element.counts &= !is_map;
		else if (pb_tag_field(field.tag) == tested.field)
			element.key = pb_scalar(walk->bytes, span, tested.type);
		else if (!is_map)
			element.key = value_null();
	}
	element.counts &= walk->status == PB_OK;
	return element;
}

/* The leg that begins with this step, with all that a oneof clears ruled out. */
CORE_COLD void
pb_open_leg(PbWalk *walk, PbLeg *leg, PbSpan message, uint32_t first)
{
	uint32_t last = first;
	bool has_oneof = false;

	for (;; last++)
	{
		PbStep step = pb_path_step(walk->path, last);

		has_oneof |= pb_step_in_oneof(step);
		if (step.selector != PB_SELECT_SINGULAR || last + 1 == pb_path_n_steps(walk->path))
			break;
	}
	*leg = pb_leg(walk->path, message, first, last);
	if (!has_oneof)
		return;

	PbSpan value;
	PbPair ignored;

	leg->seeks_siblings = true;
	while (pb_leg_next(walk, leg, &value))
		if (leg->target.type == PB_TYPE_MESSAGE && leg->selector == PB_SELECT_SINGULAR)
			pb_read_piece(walk, value, last + 1, PB_WIRE_VARINT, &ignored);
	leg->seeks_siblings = false;
	leg->at = message.begin;
}

CORE_FN bool
pb_choose_by_index(PbWalk *walk, PbLeg *leg, PbSpan *chosen)
{
	int64_t index = pb_path_step(walk->path, leg->last).operand;
	bool found = false;
	PbSpan value;

	if (index < -1)
	{
		PbLeg counter = *leg;

		while (pb_leg_next(walk, &counter, &value))
			index++;
		if (index < 0)
			return false;
	}
	for (int64_t i = 0; pb_leg_next(walk, leg, &value); i++)
		if (i == index || index == -1)
		{
			*chosen = value;
			found = true;
		}
	return found;
}

CORE_FN bool
pb_choose_by_match(PbWalk *walk, PbLeg *leg, PbSpan *chosen)
{
	PbStepNote note = pb_step_note(walk->path, pb_path_step(walk->path, leg->last));
	PbMember tested = pb_member(note.members);
	Value key = pb_constant(note.key, tested.type);
	bool found = false;
	PbSpan value;

	while (pb_leg_next(walk, leg, &value))
	{
		PbElement element = pb_read_element(walk, value, leg->last);

		if (element.counts &&
			(element.key.is_null ? (tested.flags & PB_STEP_DEFAULT_MATCHES) != 0
								 : pb_scalars_equal(element.key, key, tested.type)))
		{
			*chosen = value;
			found = true;
		}
	}
	return found;
}

/*
 * Goes from this step, in this message, to the leg that ends in the next [*] or at the path's end.
 * False if an element on the way is missing, or on a fault.
 */
CORE_COLD bool
pb_descend(PbWalk *walk, PbLeg *leg, PbSpan message, uint32_t first)
{
	for (; first < pb_path_n_steps(walk->path); first = leg->last + 1)
	{
		pb_open_leg(walk, leg, message, first);
		if (leg->selector != PB_SELECT_INDEX && leg->selector != PB_SELECT_MATCH)
			return walk->status == PB_OK;

		bool found = leg->selector == PB_SELECT_INDEX ? pb_choose_by_index(walk, leg, &message)
													  : pb_choose_by_match(walk, leg, &message);

		if (!found || walk->status != PB_OK)
			return false;
	}
	*leg = pb_leg_of_value(walk->path, message);
	return true;
}

#endif /* CORE_PROTOBUF_PB_WALK_H */
