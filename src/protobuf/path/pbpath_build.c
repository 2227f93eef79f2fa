/*
 * pbpath_build.c
 *	  Putting together the bytes that core/protobuf/pb_path.h describes.
 *
 * Paths compare by their bytes, so nothing here may depend on the order of a schema's declarations.
 */
#include "postgres.h"

#include "core/protobuf/pb_path_check.h"
#include "protobuf/path/pbpath_build.h"

static void
refuse_limit(const PathReader *reader, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("invalid protobuf path \"%s\"", path_shorten(reader->input)),
			errdetail("%s", detail));
}

static void
refuse_depth(const PathReader *reader)
{
	refuse_limit(reader, psprintf("Messages may be nested at most %d deep.", PB_MAX_DEPTH));
}

void
append_uint32(StringInfo out, uint32 number)
{
	for (int shift = 0; shift < 32; shift += 8)
		appendStringInfoChar(out, (char) (number >> shift));
}

void
append_note(StringInfo out, PbNoteKind kind, uint32 step, PbBytes data)
{
	appendStringInfoChar(out, (char) kind);
	appendStringInfoChar(out, (char) step);
	append_uint32(out, data.length);
	appendBinaryStringInfo(out, (const char *) data.bytes, (int) data.length);
}

PbBytes
number_constant(uint64 bits)
{
	StringInfoData out;

	initStringInfo(&out);
	append_uint32(&out, (uint32) bits);
	append_uint32(&out, (uint32) (bits >> 32));
	return string_bytes(&out);
}

/* By number, and then as declared. */
static int
compare_enum_values(const void *left, const void *right)
{
	const PbEnumValueInfo *a = *(const PbEnumValueInfo *const *) left;
	const PbEnumValueInfo *b = *(const PbEnumValueInfo *const *) right;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return (a > b) - (a < b);
}

static void
append_enum(StringInfo out, const PbEnumValueInfo *values, int n_values, bool with_names)
{
	const PbEnumValueInfo **sorted = palloc(n_values * sizeof(PbEnumValueInfo *));
	int count = 0;
	uint32 end = 0;

	for (int i = 0; i < n_values; i++)
		sorted[i] = &values[i];
	qsort(sorted, n_values, sizeof(PbEnumValueInfo *), compare_enum_values);
	for (int i = 0; i < n_values; i++)
		if (count == 0 || sorted[i]->number != sorted[count - 1]->number)
			sorted[count++] = sorted[i];

	append_uint32(out, count);
	for (int i = 0; i < count; i++)
		append_uint32(out, sorted[i]->number);
	for (int i = 0; with_names && i < count; i++)
		append_uint32(out, end += strlen(sorted[i]->name));
	for (int i = 0; with_names && i < count; i++)
		appendStringInfoString(out, sorted[i]->name);
	pfree(sorted);
}

PbBytes
enum_note(const PbEnumValueInfo *values, int n_values)
{
	StringInfoData out;

	initStringInfo(&out);
	append_enum(&out, values, n_values, true);
	return string_bytes(&out);
}

uint32
field_wire_flags(const PbFieldInfo *field)
{
	if (field->type == PB_TYPE_MESSAGE)
		return field->is_group ? PB_STEP_GROUP : PB_STEP_NOT_GROUP;
	return field->type == PB_TYPE_ENUM && field->is_closed ? PB_STEP_CLOSED : 0;
}

PbStep *
draft_add_step(PathDraft *draft, const PathReader *reader, uint32 field, uint32 flags)
{
	if (draft->n_steps == PB_PATH_MAX_STEPS)
		refuse_depth(reader);
	draft->steps[draft->n_steps] = (PbStep){.field = field, .flags = flags};
	return &draft->steps[draft->n_steps++];
}

void
draft_add_key(PathDraft *draft, PbBytes key)
{
	StringInfo note = &draft->step_notes[draft->n_steps - 1];

	initStringInfo(note);
	append_uint32(note, key.length);
	appendBinaryStringInfo(note, (const char *) key.bytes, (int) key.length);
}

void
draft_add_member(PathDraft *draft, const PbFieldInfo *field, uint32 more_flags)
{
	StringInfo note = &draft->step_notes[draft->n_steps - 1];
	uint32 flags = field_wire_flags(field) | more_flags;

	CHECK_FOR_INTERRUPTS();
	if (note->data == NULL)
		draft_add_key(draft, (PbBytes){(const uint8 *) "", 0});
	append_uint32(note, field->number);
	appendStringInfoChar(note, (char) field->type);
	appendStringInfoChar(note, (char) flags);
	if (flags & PB_STEP_CLOSED)
		append_enum(note, field->values, field->n_values, false);
}

PbBytes
draft_finish(PathDraft *draft, const PathReader *reader)
{
	StringInfoData out;

	if (draft->n_steps > pb_path_max_steps(draft->type))
		refuse_depth(reader);
	initStringInfo(&out);
	appendStringInfoSpaces(&out, (int) pb_path_step_offset(draft->n_steps));
	for (uint32 i = 0; i < draft->n_steps; i++)
		if (draft->step_notes[i].data != NULL)
		{
			draft->steps[i].operand = out.len + PB_NOTE_HEADER_SIZE;
			append_note(&out, PB_NOTE_STEP, i, string_bytes(&draft->step_notes[i]));
		}
	for (PbNoteKind kind = PB_NOTE_ENUM; kind <= PB_NOTE_NAME; kind++)
		if (draft->notes[kind].bytes != NULL)
			append_note(&out, kind, 0, draft->notes[kind]);

	uint32 about = draft->wraps | (draft->notes[PB_NOTE_ENUM].bytes != NULL ? PB_HAS_ENUM : 0) |
				   (draft->notes[PB_NOTE_DEFAULT].bytes != NULL ? PB_HAS_DEFAULT : 0);

	pb_path_write((uint8 *) out.data, draft->type, about, draft->steps, draft->n_steps);
	if (out.len > PB_PATH_MAX_BYTES)
		refuse_limit(reader,
					 psprintf("A path may take at most %d MB, with what it needs of its schema.",
							  PB_PATH_MAX_BYTES >> 20));
	if (!pb_path_is_valid((uint8 *) out.data, out.len))
		path_refuse(reader, "A path cannot hold these fields as their schema declares them.", NULL);
	return string_bytes(&out);
}
