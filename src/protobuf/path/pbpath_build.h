/*
 * pbpath_build.h
 *	  Putting together the bytes of a gpu.pbpath.
 */
#ifndef PROTOBUF_PATH_PBPATH_BUILD_H
#define PROTOBUF_PATH_PBPATH_BUILD_H

#include "protobuf/catalog/pb_resolver.h"
#include "protobuf/path/pbpath_tokens.h"

/* Zeroed to begin with. A note whose bytes are NULL is left out. */
typedef struct PathDraft
{
	PbType type;
	uint32 wraps;
	uint32 n_steps;
	PbStep steps[PB_PATH_MAX_STEPS];
	StringInfoData step_notes[PB_PATH_MAX_STEPS];
	PbBytes notes[PB_NOTE_NAME + 1]; /* by kind, past PB_NOTE_STEP */
} PathDraft;

/* The step flags that say which values on the wire are this field's. */
extern uint32 field_wire_flags(const PbFieldInfo *field);

extern PbStep *draft_add_step(PathDraft *draft, const PathReader *reader, uint32 field,
							  uint32 flags);

/* These write the note of the last step so far. A key comes before any member. */
extern void draft_add_key(PathDraft *draft, PbBytes key);
extern void draft_add_member(PathDraft *draft, const PbFieldInfo *field, uint32 more_flags);

/* The bits of an integer or a double, as a key or a default. */
extern PbBytes number_constant(uint64 bits);
extern PbBytes enum_note(const PbEnumValueInfo *values, int n_values);

extern void append_uint32(StringInfo out, uint32 number);
extern void append_note(StringInfo out, PbNoteKind kind, uint32 step, PbBytes data);

extern PbBytes draft_finish(PathDraft *draft, const PathReader *reader);

static inline PbBytes
string_bytes(const StringInfoData *string)
{
	return (PbBytes){(const uint8 *) string->data, string->len};
}

#endif /* PROTOBUF_PATH_PBPATH_BUILD_H */
