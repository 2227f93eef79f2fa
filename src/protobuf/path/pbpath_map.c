/*
 * pbpath_map.c
 *	  Paths into a map, made from the path to it without the schemas that are registered now.
 */
#include "postgres.h"

#include "core/protobuf/pb_path_check.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/path/pbpath_build.h"

/* A step's note has the length of its key, the key, and its members. */
#define KEY_LENGTH_SIZE 4
#define MEMBER_TYPE 4
#define MEMBER_FLAGS 5

static StringInfoData
copy_step_note(PbBytes path, PbStep step)
{
	StringInfoData note = {0};

	if (step.selector != PB_SELECT_INDEX && step.operand != 0)
	{
		initStringInfo(&note);
		appendBinaryStringInfo(&note, (const char *) path.bytes + step.operand,
							   (int) pb_fixed32(path.bytes + step.operand - sizeof(uint32)));
	}
	return note;
}

/* The map's path, and then a step to this member of its entries. With a key, of just that entry. */
static PbBytes
path_to_member(PbBytes map, const uint8 *members, uint32 half, const PbBytes *key)
{
	const uint8 *member = members + (size_t) half * PB_MEMBER_HEADER_SIZE;
	PathDraft *draft = palloc0(sizeof(PathDraft));
	PathReader reader = {.input = pbpath_label(map)};

	draft->type = member[MEMBER_TYPE];
	draft->notes[PB_NOTE_NAME] = pb_path_note(map.bytes, map.length, PB_NOTE_NAME);
	for (; draft->n_steps < pb_path_n_steps(map.bytes); draft->n_steps++)
	{
		draft->steps[draft->n_steps] = pb_path_step(map.bytes, draft->n_steps);
		draft->step_notes[draft->n_steps] = copy_step_note(map, draft->steps[draft->n_steps]);
	}
	if (key != NULL)
	{
		StringInfo note = &draft->step_notes[draft->n_steps - 1];

		draft->steps[draft->n_steps - 1].selector = PB_SELECT_MATCH;
		draft_add_key(draft, *key);
		appendBinaryStringInfo(note, (const char *) members, 2 * PB_MEMBER_HEADER_SIZE);
		if (key->length == 0)
			((uint8 *) note->data)[KEY_LENGTH_SIZE + MEMBER_FLAGS] |= PB_STEP_DEFAULT_MATCHES;
	}
	draft_add_step(draft, &reader, pb_fixed32(member), PB_STEP_ENTRY_HALF);
	return draft_finish(draft, &reader);
}

bool
pbpath_into_map(PbBytes map, PbBytes key, MapPaths *paths)
{
	uint32 n_steps = pb_path_n_steps(map.bytes);
	PbStep last = n_steps > 0 ? pb_path_step(map.bytes, n_steps - 1) : (PbStep){0};

	for (uint32 i = 0; i + 1 < n_steps; i++)
		if (pb_path_step(map.bytes, i).selector == PB_SELECT_ALL)
			return false;
	if (last.selector != PB_SELECT_ALL || !(last.flags & PB_STEP_MAP) ||
		key.length > (PB_PATH_MAX_BYTES - map.length) / 2)
		return false;

	const uint8 *members = map.bytes + last.operand + KEY_LENGTH_SIZE;

	paths->type = members[PB_MEMBER_HEADER_SIZE + MEMBER_TYPE];
	if (members[MEMBER_TYPE] != PB_TYPE_STRING ||
		!pb_type_in(paths->type, PB_TYPE_BIT(STRING) | PB_TYPE_BIT(BOOL) | PB_TYPES_INTEGER))
		return false;
	paths->keys = path_to_member(map, members, 0, NULL);
	paths->values = path_to_member(map, members, 1, NULL);
	paths->value = path_to_member(map, members, 1, &key);
	return true;
}
