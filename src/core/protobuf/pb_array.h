/*
 * pb_array.h
 *	  Paths with a [*].
 *
 * Each [*] in turn replaces a list of messages by the list of their elements: count, then fill. So
 * there is no recursion, and no state for each depth.
 */
#ifndef CORE_PROTOBUF_PB_ARRAY_H
#define CORE_PROTOBUF_PB_ARRAY_H

#include "core/protobuf/pb_map.h"
#include "core/protobuf/pb_value.h"

/* Their slots take a gigabyte. */
#define PB_MAX_ELEMENTS 67108864

/* Messages or elements, in each of which the path goes on at step "next". */
typedef struct PbList
{
	PbSlot *slots;
	uint32_t count;
	uint32_t next;
} PbList;

typedef struct PbTally
{
	uint32_t count;
	bool has_parent;
	bool has_value;
} PbTally;

/* The next step with a [*], or the number of steps. */
CORE_FN uint32_t
pb_next_wildcard(const uint8_t *path, uint32_t step)
{
	while (step < pb_path_n_steps(path) && pb_path_step(path, step).selector != PB_SELECT_ALL)
		step++;
	return step;
}

/* Whether the rest of the path is present in an element. This checks all that a getter would. */
CORE_FN bool
pb_element_has(PbWalk *walk, PbSpan element, uint32_t next)
{
	PbRequest request = {PB_GET_HAS, PB_UNIT_NONE};

	if (next == pb_path_n_steps(walk->path) && pb_path_type(walk->path) != PB_TYPE_MESSAGE)
		return true;
	return pb_value(walk, request, element, next).i != 0;
}

/* Counts the elements of the next [*], every entry of a map included, and maybe looks into them. */
CORE_COLD PbTally
pb_tally(PbWalk *walk, PbList parents, bool looks)
{
	PbTally tally = {0, false, false};
	PbLeg leg;

	for (uint32_t i = 0; i < parents.count && walk->status == PB_OK; i++)
	{
		PB_POLL();
		if (!pb_descend(walk, &leg, parents.slots[i].span, parents.next))
			continue;
		for (PbSpan element; pb_leg_next(walk, &leg, &element); tally.count++)
			if (looks)
				tally.has_value |= pb_element_has(walk, element, leg.last + 1);
		tally.has_parent |= leg.has_parent;
	}
	return tally;
}

/* The elements of the next [*], of which pb_tally() counted this many. */
CORE_COLD PbList
pb_expand(PbWalk *walk, PbList parents, uint32_t count)
{
	PbList list = {NULL, 0, pb_next_wildcard(walk->path, parents.next) + 1};
	PbLeg leg;

	if (count > PB_MAX_ELEMENTS)
		pb_fail(walk, PB_TOO_MANY, 0);
	if (count == 0 || walk->status != PB_OK)
		return list;
	list.slots = (PbSlot *) pb_take_memory(walk, (uint64_t) count * sizeof(PbSlot));
	for (uint32_t i = 0; i < parents.count && list.slots != NULL && walk->status == PB_OK; i++)
	{
		PbSlot *slots = list.slots + list.count;
		uint32_t n = 0;

		if (!pb_descend(walk, &leg, parents.slots[i].span, parents.next))
			continue;
		for (PbSpan element; pb_leg_next(walk, &leg, &element);)
			slots[n++].span = element;
		list.count += leg.target.flags & PB_STEP_MAP ? pb_map_settle(walk, leg.last, slots, n) : n;
	}
	return list;
}

/*
 * For PB_GET_HAS, whether any element has the rest of the path. For PB_GET_COUNT, the number of
 * elements. For the others, "length" Values at "bytes".
 */
CORE_COLD Value
pb_array_value(PbWalk *walk, PbRequest request, PbSpan message)
{
	bool summary = request.getter == PB_GET_HAS || request.getter == PB_GET_COUNT;
	uint32_t n_steps = pb_path_n_steps(walk->path);
	PbSlot whole;
	PbList list = {&whole, 1, 0};
	bool has_value = false;

	whole.span = message;
	for (uint32_t step = pb_next_wildcard(walk->path, 0); step < n_steps;)
	{
		uint32_t following = pb_next_wildcard(walk->path, step + 1);
		bool suffices = summary && following == n_steps &&
						!(pb_path_step(walk->path, step).flags & PB_STEP_MAP);
		PbTally tally = pb_tally(walk, list, suffices);

		if (list.next == 0 && !tally.has_parent)
			return request.getter == PB_GET_HAS ? value_int(0) : value_null();
		if (suffices)
			return value_int(request.getter == PB_GET_HAS ? tally.has_value : tally.count);
		list = pb_expand(walk, list, tally.count);
		step = following;
	}

	for (uint32_t i = 0; i < list.count && walk->status == PB_OK; i++)
	{
		PB_POLL();
		if (summary)
			has_value |= pb_element_has(walk, list.slots[i].span, list.next);
		else
			list.slots[i].value = pb_value(walk, request, list.slots[i].span, list.next);
	}
	if (summary)
		return value_int(request.getter == PB_GET_HAS ? has_value : list.count);
	return value_string((const uint8_t *) list.slots, list.count);
}

#endif /* CORE_PROTOBUF_PB_ARRAY_H */
