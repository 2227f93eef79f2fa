/*
 * pb_walk.h
 *	  Following a path through a message.
 *
 * A later field can replace or add to an earlier one, so every message on the path is read to its
 * end, and its structure is checked on the way. Messages off the path are stepped over unread.
 *
 * A path is cut after each index into legs. Within a leg every piece of every sub-message is
 * entered, which is what merging means. The element that ends a leg is one run of bytes, and the
 * next leg starts afresh inside it. So a walk needs one counter however many indexes there are.
 */
#ifndef CORE_PB_WALK_H
#define CORE_PB_WALK_H

#include "core/pb_path.h"

#define PB_NO_ELEMENT UINT32_MAX

/* In the stack of enclosing messages' ends: the message being read is a group, with a closing tag.
 */
#define PB_IN_GROUP 0x80000000u

typedef struct PbFound
{
	PbStatus status;
	uint32_t begin; /* the last value taken; or where the fault is */
	uint32_t end;
	uint32_t n_taken;	   /* 0 if absent; more than 1 for repeats of a singular field */
	uint32_t n_seen;	   /* values of the field, taken or not */
	uint32_t total_length; /* of the values taken */
} PbFound;

typedef struct PbLeg
{
	uint32_t begin; /* the message that holds the first step's field */
	uint32_t end;
	uint32_t first; /* steps; a step's position is also the depth of its message */
	uint32_t last;
	PbType type;  /* of the last step */
	bool indexed; /* take one element, not every value */
	bool ends_path;
	uint32_t element; /* from 0; or PB_NO_ELEMENT, just to count */
	uint8_t *joined;  /* if not NULL, the values taken are copied here end to end */
} PbLeg;

CORE_FN PbFound
pb_found_nothing(PbStatus status, uint32_t at)
{
	PbFound found = {status, at, at, 0, 0, 0};

	return found;
}

/* Counts one value of the leg's last field. True if it is wanted. */
CORE_FN bool
pb_offer(const uint8_t *bytes, const PbLeg *leg, uint32_t begin, uint32_t end, PbFound *found)
{
	uint32_t element = found->n_seen++;

	if (leg->indexed && element != leg->element)
		return false;
	if (leg->joined != NULL)
		memcpy(leg->joined + found->total_length, bytes + begin, end - begin);
	found->begin = begin;
	found->end = end;
	found->n_taken++;
	found->total_length += end - begin;
	return true;
}

/* Offers a field that has the number of the last step, whose type is not a message. */
CORE_FN void
pb_offer_scalars(const uint8_t *bytes, const PbLeg *leg, PbField field, PbFound *found)
{
	uint32_t wire = pb_type_wire(leg->type);

	if (pb_tag_wire(field.tag) == wire)
		pb_offer(bytes, leg, field.begin, field.end, found);
	else if (pb_tag_wire(field.tag) == PB_WIRE_LENGTH && leg->indexed)
	{
		for (uint32_t at = field.begin; at < field.end;)
		{
			uint32_t begin = at;
			PbStatus status = pb_skip_number(bytes, &at, field.end, wire);

			if (status != PB_OK)
			{
				*found = pb_found_nothing(status, begin);
				return;
			}
			pb_offer(bytes, leg, begin, at, found);
		}
	}
}

/* The field sought at this depth. Inside a message that is itself the result it is 0, so none. */
CORE_FN uint32_t
pb_leg_field(const uint8_t *path, const PbLeg *leg, uint32_t depth)
{
	return depth <= leg->last ? pb_path_step(path, depth).field : 0;
}

/* True if the walk goes into this field, which has the number sought at this depth. */
CORE_FN bool
pb_visit(const uint8_t *bytes, const PbLeg *leg, uint32_t depth, PbField field, PbFound *found)
{
	if (depth == leg->last && leg->type != PB_TYPE_MESSAGE)
	{
		pb_offer_scalars(bytes, leg, field, found);
		return false;
	}
	if (pb_tag_wire(field.tag) != PB_WIRE_LENGTH && pb_tag_wire(field.tag) != PB_WIRE_GROUP)
		return false;
	return depth < leg->last ||
		   (pb_offer(bytes, leg, field.begin, field.end, found) && leg->ends_path);
}

CORE_FN PbFound
pb_walk_leg(const uint8_t *bytes, const uint8_t *path, const PbLeg *leg)
{
	uint32_t stack[PB_MAX_DEPTH];
	PbFound found = pb_found_nothing(PB_OK, 0);
	uint32_t depth = leg->first;
	uint32_t at = leg->begin;
	uint32_t end = leg->end;
	uint32_t sought = pb_leg_field(path, leg, depth);

	for (;;)
	{
		if (at == end)
		{
			if (depth == leg->first)
				return found;

			uint32_t outer = stack[--depth];

			end = outer & ~PB_IN_GROUP;
			if (outer & PB_IN_GROUP)
				pb_skip_varint(bytes, &at, end);
			sought = pb_leg_field(path, leg, depth);
			continue;
		}

		PbField field = pb_read_field(bytes, at, end, depth, stack);

		if (field.status != PB_OK)
			return pb_found_nothing(field.status, field.begin);
		at = field.next;
		if (pb_tag_field(field.tag) != sought)
			continue;
		if (pb_visit(bytes, leg, depth, field, &found))
		{
			stack[depth++] = end | (field.end != field.next ? PB_IN_GROUP : 0);
			at = field.begin;
			end = field.end;
			sought = pb_leg_field(path, leg, depth);
		}
		else if (found.status != PB_OK)
			return found;
	}
}

/*
 * Finds the value at the end of a valid path. If joined is not NULL, it has room for the
 * total_length that an earlier call found.
 */
CORE_FN PbFound
pb_walk(const uint8_t *bytes, uint32_t length, const uint8_t *path, uint8_t *joined)
{
	uint32_t last_step = pb_path_n_steps(path) - 1;
	uint32_t n_elements = 0; /* once counted, for an index from the end */
	PbLeg leg;

	leg.begin = 0;
	leg.end = length;
	leg.first = 0;
	leg.last = 0;
	for (;;)
	{
		while (leg.last < last_step && pb_path_step(path, leg.last).selector == PB_SELECT_SINGULAR)
			leg.last++;

		PbStep step = pb_path_step(path, leg.last);
		bool counting = step.operand < 0 && n_elements == 0;

		leg.ends_path = leg.last == last_step;
		leg.type = leg.ends_path ? pb_path_type(path) : PB_TYPE_MESSAGE;
		leg.indexed = step.selector == PB_SELECT_INDEX;
		leg.element = counting ? PB_NO_ELEMENT : n_elements + (uint32_t) step.operand;
		leg.joined = leg.ends_path ? joined : NULL;

		PbFound found = pb_walk_leg(bytes, path, &leg);

		if (counting && (int64_t) found.n_seen + step.operand >= 0)
		{
			n_elements = found.n_seen;
			continue;
		}
		if (found.n_taken == 0 || leg.ends_path)
			return found;
		leg.begin = found.begin;
		leg.end = found.end;
		leg.first = ++leg.last;
		n_elements = 0;
	}
}

#endif /* CORE_PB_WALK_H */
