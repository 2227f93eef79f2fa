/*
 * pb_leg.h
 *	  Going through the values of one field, under any number of singular parents.
 *
 * A later field can replace or add to an earlier one, so every message on the path is read to its
 * end, and its structure is checked on the way. Messages off the path are stepped over unread.
 *
 * A path is cut after each repeated step into legs. Within a leg every piece of every sub-message
 * is entered, which is what merging means. So a oneof sibling, at any depth of the leg, clears all
 * of the leg that lies before it.
 */
#ifndef CORE_PROTOBUF_PB_LEG_H
#define CORE_PROTOBUF_PB_LEG_H

#include "core/base/arena.h"
#include "core/protobuf/pb_notes.h"

/* In the stack of enclosing messages' ends: the inner message is a group, with a closing tag. */
#define PB_IN_GROUP 0x80000000u

/* One getter's work on one message. After a fault, every routine finds nothing. */
typedef struct PbWalk
{
	const uint8_t *bytes;
	const uint8_t *path;
	const Arena *arena;
	uint32_t *stack; /* PB_MAX_DEPTH long; a leg leaves alone what is above its first step */
	PbStatus status;
	uint32_t offset; /* of the fault */
} PbWalk;

/* A step's position is also the depth of the message that holds its field. */
typedef struct PbLeg
{
	uint32_t first;
	uint32_t last;
	PbSelector selector; /* of the last step */
	PbMember target;	 /* likewise */

	uint32_t at;
	uint32_t end;
	uint32_t depth;
	PbSpan run;		   /* what is left of a packed run */
	bool run_is_value; /* the leg has no steps, and "run" is its one value */

	bool has_parent; /* a message that could hold the target has been entered, and not cleared */
	bool seeks_siblings;
	uint32_t cleared; /* fields that end here or before do not count */
	uint32_t sibling; /* the last one beside the target, or 0 */
} PbLeg;

/* Returns false, for the caller to pass on. */
CORE_FN bool
pb_fail(PbWalk *walk, PbStatus status, uint32_t offset)
{
	if (walk->status == PB_OK)
	{
		walk->status = status;
		walk->offset = offset;
	}
	return false;
}

/* Memory from the arena, or NULL after failing the walk. */
CORE_FN uint8_t *
pb_take_memory(PbWalk *walk, uint64_t length)
{
	uint8_t *memory = walk->arena == NULL ? NULL : arena_take(walk->arena, length);

	if (memory == NULL)
		pb_fail(walk, PB_NO_ROOM, 0);
	return memory;
}

/* Takes the first of the fields that are left of a message at this depth. */
CORE_FN bool
pb_take_field(PbWalk *walk, PbSpan *left, uint32_t depth, PbField *field)
{
	if (left->begin == left->end)
		return false;
	*field = pb_read_field(walk->bytes, left->begin, left->end, depth, walk->stack);
	left->begin = field->next;
	return field->status == PB_OK || pb_fail(walk, field->status, field->begin);
}

/* A leg from step "first" to step "last", in this message. */
CORE_FN PbLeg
pb_leg(const uint8_t *path, PbSpan message, uint32_t first, uint32_t last)
{
	PbStep step = pb_path_step(path, last);
	PbLeg leg;

	leg.first = first;
	leg.last = last;
	leg.selector = step.selector;
	leg.target.field = step.field;
	leg.target.type = last + 1 == pb_path_n_steps(path) ? pb_path_type(path) : PB_TYPE_MESSAGE;
	leg.target.flags = step.flags;
	leg.target.numbers = step.flags & PB_STEP_CLOSED ? pb_path_enum(path) : NULL;
	leg.at = message.begin;
	leg.end = message.end;
	leg.depth = first;
	leg.run.begin = leg.run.end = 0;
	leg.run_is_value = false;
	leg.has_parent = last == first ||
					 (last == first + 1 && (pb_path_step(path, first).flags & PB_STEP_ENTRY_HALF));
	leg.seeks_siblings = false;
	leg.cleared = 0;
	leg.sibling = 0;
	return leg;
}

/* A leg that gives just this value, which is the end of the path. */
CORE_FN PbLeg
pb_leg_of_value(const uint8_t *path, PbSpan value)
{
	uint32_t n_steps = pb_path_n_steps(path);
	PbLeg leg;

	memset(&leg, 0, sizeof(leg));
	leg.target.type = pb_path_type(path);
	leg.target.flags = n_steps > 0 ? pb_path_step(path, n_steps - 1).flags : 0;
	leg.run = value;
	leg.run_is_value = true;
	return leg;
}

CORE_FN void
pb_leg_enter(PbWalk *walk, PbLeg *leg, PbField field)
{
	walk->stack[leg->depth++] = leg->end | (field.end != field.next ? PB_IN_GROUP : 0);
	leg->at = field.begin;
	leg->end = field.end;
	leg->has_parent |= leg->depth == leg->last;
}

CORE_FN void
pb_leg_leave(PbWalk *walk, PbLeg *leg)
{
	uint32_t outer = walk->stack[--leg->depth];

	leg->end = outer & ~PB_IN_GROUP;
	if (outer & PB_IN_GROUP)
		pb_skip_varint(walk->bytes, &leg->at, leg->end);
}

/* For a field that is not the one sought at its depth. */
CORE_FN void
pb_leg_meet_other(const PbWalk *walk, PbLeg *leg, PbField field)
{
	PbStep step = pb_path_step(walk->path, leg->depth);

	if (!pb_step_in_oneof(step) ||
		!pb_note_takes(pb_step_note(walk->path, step), walk->bytes, field))
		return;
	leg->cleared = field.next;
	leg->has_parent = leg->depth == leg->last;
	leg->sibling = leg->has_parent ? pb_tag_field(field.tag) : 0;
}

CORE_FN bool
pb_leg_unpack(PbWalk *walk, PbLeg *leg, PbSpan *value)
{
	uint32_t wire = pb_type_wire(leg->target.type);

	while (leg->run.begin < leg->run.end)
	{
		value->begin = leg->run.begin;

		PbStatus status = pb_skip_number(walk->bytes, &leg->run.begin, leg->run.end, wire);

		PB_POLL();
		if (status != PB_OK)
			return pb_fail(walk, status, value->begin);
		value->end = leg->run.begin;
		if (pb_member_takes(leg->target, wire, walk->bytes, *value))
			return true;
	}
	return false;
}

/*
 * The next value or piece of the target; false at the end, or on a fault. "plain" is a constant:
 * the target is singular and the leg has no oneof, so that most of this compiles to nothing.
 */
CORE_FN bool
pb_leg_advance(PbWalk *walk, PbLeg *leg, PbSpan *value, bool plain)
{
	uint32_t sought = pb_path_step(walk->path, leg->depth).field;

	for (;;)
	{
		if (leg->at == leg->end)
		{
			if (leg->depth == leg->first)
				return false;
			pb_leg_leave(walk, leg);
			sought = pb_path_step(walk->path, leg->depth).field;
			continue;
		}

		PbField field = pb_read_field(walk->bytes, leg->at, leg->end, leg->depth, walk->stack);
		uint32_t wire = pb_tag_wire(field.tag);
		PbSpan span = {field.begin, field.end};

		if (field.status != PB_OK)
			return pb_fail(walk, field.status, field.begin);
		leg->at = field.next;
		if (pb_tag_field(field.tag) != sought)
		{
			if (!plain && leg->seeks_siblings)
				pb_leg_meet_other(walk, leg, field);
		}
		else if (!plain && field.next <= leg->cleared)
			continue;
		else if (leg->depth < leg->last)
		{
			if (pb_wire_is_message(wire, pb_path_step(walk->path, leg->depth).flags))
				pb_leg_enter(walk, leg, field);
			sought = pb_path_step(walk->path, leg->depth).field;
		}
		else if (pb_member_takes(leg->target, wire, walk->bytes, span))
		{
			*value = span;
			return true;
		}
		else if (!plain && wire == PB_WIRE_LENGTH && leg->selector != PB_SELECT_SINGULAR &&
				 leg->target.type != PB_TYPE_MESSAGE)
		{
			leg->run = span;
			if (pb_leg_unpack(walk, leg, value))
				return true;
			if (walk->status != PB_OK)
				return false;
		}
	}
}

/* As pb_leg_advance(), for any leg. */
CORE_COLD bool
pb_leg_next(PbWalk *walk, PbLeg *leg, PbSpan *value)
{
	if (leg->run_is_value)
	{
		*value = leg->run;
		leg->run.begin = leg->run.end;
		leg->run_is_value = false;
		return true;
	}
	if (pb_leg_unpack(walk, leg, value))
		return true;
	if (walk->status != PB_OK || (leg->at == leg->end && leg->depth == leg->first))
		return false;

	/* Copies, which the device keeps in registers. */
	PbWalk own_walk = *walk;
	PbLeg own_leg = *leg;
	bool found = pb_leg_advance(&own_walk, &own_leg, value, false);

	*leg = own_leg;
	return found || pb_fail(walk, own_walk.status, own_walk.offset);
}

#endif /* CORE_PROTOBUF_PB_LEG_H */
