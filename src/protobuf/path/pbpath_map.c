/*
 * pbpath_map.c
 *	  Paths into a map, made from the path to it without the schemas that are registered now.
 */
#include "postgres.h"

#include "core/protobuf/pb_notes.h"
#include "core/protobuf/pb_path_check.h"
#include "protobuf/path/pbpath.h"
#include "protobuf/path/pbpath_build.h"

static StringInfoData
copy_step_note(PbBytes path, PbStep step)
{
	StringInfoData note = {0};

	if (pb_step_has_note(step))
	{
		const uint8 *data = path.bytes + step.operand;

		initStringInfo(&note);
		appendBinaryStringInfo(&note, (const char *) data,
							   (int) (pb_step_note(path.bytes, step).end - data));
	}
	return note;
}

/* The two fields of a map's entries. */
typedef enum Half
{
	HALF_KEY,
	HALF_VALUE,
	N_HALVES
} Half;

/* The map's path, and then a step to one half of its entries. With a key, of just that entry. */
static PbBytes
path_to_half(PbBytes map, const PbFieldInfo *halves, Half half, const PbBytes *key)
{
	PathDraft *draft = palloc0(sizeof(PathDraft));
	PathReader reader = {.input = pbpath_label(map)};

	draft->type = halves[half].type;
	draft->notes[PB_NOTE_NAME] = pb_path_note(map.bytes, map.length, PB_NOTE_NAME);
	for (; draft->n_steps < pb_path_n_steps(map.bytes); draft->n_steps++)
	{
		draft->steps[draft->n_steps] = pb_path_step(map.bytes, draft->n_steps);
		draft->step_notes[draft->n_steps] = copy_step_note(map, draft->steps[draft->n_steps]);
	}
	if (key != NULL)
	{
		draft->steps[draft->n_steps - 1].selector = PB_SELECT_MATCH;
		draft_add_key(draft, *key);
		draft_add_member(draft, &halves[HALF_KEY], key->length == 0 ? PB_STEP_DEFAULT_MATCHES : 0);
		draft_add_member(draft, &halves[HALF_VALUE], 0);
	}
	draft_add_step(draft, &reader, halves[half].number, PB_STEP_ENTRY_HALF);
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

	const uint8 *members = pb_step_note(map.bytes, last).members;
	PbFieldInfo halves[N_HALVES];

	for (size_t half = 0; half < N_HALVES; half++)
	{
		PbMember member = pb_member(members + half * PB_MEMBER_HEADER_SIZE);

		halves[half] = (PbFieldInfo){.number = member.field, .type = member.type};
	}
	paths->type = halves[HALF_VALUE].type;
	if (halves[HALF_KEY].type != PB_TYPE_STRING ||
		!pb_type_in(paths->type, PB_TYPE_BIT(STRING) | PB_TYPE_BIT(BOOL) | PB_TYPES_INTEGER))
		return false;
	paths->keys = path_to_half(map, halves, HALF_KEY, NULL);
	paths->values = path_to_half(map, halves, HALF_VALUE, NULL);
	paths->value = path_to_half(map, halves, HALF_VALUE, &key);
	return true;
}
