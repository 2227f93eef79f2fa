/*
 * pb_path.h
 *	  The bytes of a gpu.pbpath.
 *
 * Users' views, indexes and tables hold these bytes, so every value that was ever valid keeps its
 * meaning. Integers are little-endian on every machine, and nothing is aligned.
 *
 *	header	uint8 version		1
 *			uint8 type			PbType of the last step
 *			uint8 n_steps		0 for the whole message
 *			uint8 about			for a message, a wrapper's PbType, PB_WRAPS_TIMESTAMP or 0;
 *								for any other type, PB_HAS_* bits
 *	steps	uint32 field		n_steps times, outermost first; 0 for PB_SELECT_ONEOF
 *			uint8 selector		PbSelector
 *			uint8 flags			PB_STEP_*
 *			int32 operand		an index; or the offset of the data of its PB_NOTE_STEP; or 0
 *	notes	uint8 kind			PbNoteKind; in order of kind and step, to the end of the value
 *			uint8 step			0 unless the kind is PB_NOTE_STEP
 *			uint32 length
 *			uint8 data[length]
 *
 * Zero flags mean "no schema": presence is explicit, enums are open, strings are UTF-8, and a
 * sub-message may be length-delimited or a group. A constant, which is a key or a default, is a
 * string's bytes, or the 8 bytes of an int64 or a double.
 *
 * The format grows by giving meaning to what is now refused: see pb_path_check.h.
 */
#ifndef CORE_PROTOBUF_PB_PATH_H
#define CORE_PROTOBUF_PB_PATH_H

#include "core/protobuf/pb_wire.h"

#define PB_PATH_VERSION 1
#define PB_PATH_HEADER_SIZE 4
#define PB_PATH_STEP_SIZE 10
#define PB_PATH_MAX_STEPS (PB_MAX_DEPTH + 1)
#define PB_PATH_MAX_BYTES (64 << 20)
#define PB_NOTE_HEADER_SIZE 6
#define PB_MEMBER_HEADER_SIZE 6

#define PB_WRAPS_TIMESTAMP 0x20
#define PB_HAS_ENUM 0x40	/* there is a PB_NOTE_ENUM */
#define PB_HAS_DEFAULT 0x80 /* there is a PB_NOTE_DEFAULT */

/* Numbered as in descriptor.proto. A group, which is 10 there, is a PB_TYPE_MESSAGE here. */
typedef enum PbType
{
	PB_TYPE_DOUBLE = 1,
	PB_TYPE_FLOAT = 2,
	PB_TYPE_INT64 = 3,
	PB_TYPE_UINT64 = 4,
	PB_TYPE_INT32 = 5,
	PB_TYPE_FIXED64 = 6,
	PB_TYPE_FIXED32 = 7,
	PB_TYPE_BOOL = 8,
	PB_TYPE_STRING = 9,
	PB_TYPE_MESSAGE = 11,
	PB_TYPE_BYTES = 12,
	PB_TYPE_UINT32 = 13,
	PB_TYPE_ENUM = 14,
	PB_TYPE_SFIXED32 = 15,
	PB_TYPE_SFIXED64 = 16,
	PB_TYPE_SINT32 = 17,
	PB_TYPE_SINT64 = 18
} PbType;

/* Sets of types. */
#define PB_TYPE_BIT(name) (1u << PB_TYPE_##name)
#define PB_TYPES_FLOAT (PB_TYPE_BIT(DOUBLE) | PB_TYPE_BIT(FLOAT))
#define PB_TYPES_INTEGER                                                                       \
	(PB_TYPE_BIT(INT32) | PB_TYPE_BIT(INT64) | PB_TYPE_BIT(UINT32) | PB_TYPE_BIT(UINT64) |     \
	 PB_TYPE_BIT(SINT32) | PB_TYPE_BIT(SINT64) | PB_TYPE_BIT(FIXED32) | PB_TYPE_BIT(FIXED64) | \
	 PB_TYPE_BIT(SFIXED32) | PB_TYPE_BIT(SFIXED64))
#define PB_TYPES_DELIMITED (PB_TYPE_BIT(STRING) | PB_TYPE_BIT(BYTES) | PB_TYPE_BIT(MESSAGE))
#define PB_TYPES_ALL \
	(PB_TYPES_FLOAT | PB_TYPES_INTEGER | PB_TYPES_DELIMITED | PB_TYPE_BIT(BOOL) | PB_TYPE_BIT(ENUM))

/* What a map's key or a predicate's field may be. */
#define PB_TYPES_KEY (PB_TYPES_ALL & ~(PB_TYPES_FLOAT | PB_TYPE_BIT(MESSAGE)))

typedef enum PbSelector
{
	PB_SELECT_SINGULAR = 0, /* the last value, or all pieces of a sub-message */
	PB_SELECT_INDEX = 1,	/* one element, from 0; negative from the end */
	PB_SELECT_ALL = 2,		/* every element */
	PB_SELECT_MATCH = 3,	/* the last element whose first member equals the key */
	PB_SELECT_ONEOF = 4		/* the number of the member that is set, as an enum */
} PbSelector;

#define PB_STEP_NOT_GROUP 0x01	/* a message that is length-delimited */
#define PB_STEP_GROUP 0x02		/* a message that is a group */
#define PB_STEP_IMPLICIT 0x04	/* no presence: absent is zero, and zero is absent */
#define PB_STEP_CLOSED 0x08		/* an enum whose unknown numbers are unknown fields */
#define PB_STEP_ANY_BYTES 0x10	/* a string that need not be UTF-8 */
#define PB_STEP_MAP 0x20		/* entries, whose key and value are the two members */
#define PB_STEP_ENTRY_HALF 0x40 /* an entry's key or value: if absent, it is present and zero */
#define PB_STEP_DEFAULT_MATCHES 0x80 /* an element whose first member is absent matches */

typedef enum PbNoteKind
{
	/*
	 * The other fields that a step looks at: uint32 key_length, the key, then members to the end.
	 * They are a singular field's oneof siblings; all of a oneof; a map entry's key and value; or
	 * a predicate's field and then its oneof siblings. A member is uint32 field, uint8 type, uint8
	 * flags as for a step, and, if it is closed, its numbers as in PB_NOTE_ENUM.
	 */
	PB_NOTE_STEP = 1,

	/* uint32 n, int32 numbers[n] ascending, uint32 name_ends[n], then the names end to end. */
	PB_NOTE_ENUM = 2,
	PB_NOTE_DEFAULT = 3, /* the last step's declared default */
	PB_NOTE_SCHEMA = 4,	 /* of the message that the path leads to; the row logic does not read it */
	PB_NOTE_NAME = 5	 /* the path by name, in printable ASCII; only a numbered path has none */
} PbNoteKind;

typedef struct PbStep
{
	uint32_t field;
	PbSelector selector;
	int32_t operand;
	uint32_t flags;
} PbStep;

typedef struct PbBytes
{
	const uint8_t *bytes;
	uint32_t length;
} PbBytes;

CORE_FN bool
pb_type_in(PbType type, uint32_t set)
{
	return (set >> type) & 1;
}

CORE_FN PbWire
pb_type_wire(PbType type)
{
	if (pb_type_in(type, PB_TYPES_DELIMITED))
		return PB_WIRE_LENGTH;
	if (pb_type_in(type, PB_TYPE_BIT(DOUBLE) | PB_TYPE_BIT(FIXED64) | PB_TYPE_BIT(SFIXED64)))
		return PB_WIRE_FIXED64;
	if (pb_type_in(type, PB_TYPE_BIT(FLOAT) | PB_TYPE_BIT(FIXED32) | PB_TYPE_BIT(SFIXED32)))
		return PB_WIRE_FIXED32;
	return PB_WIRE_VARINT;
}

CORE_FN PbType
pb_path_type(const uint8_t *path)
{
	return (PbType) path[1];
}

CORE_FN uint32_t
pb_path_n_steps(const uint8_t *path)
{
	return path[2];
}

CORE_FN uint32_t
pb_path_wraps(const uint8_t *path)
{
	return path[3] & ~(PB_HAS_ENUM | PB_HAS_DEFAULT);
}

CORE_FN bool
pb_path_has(const uint8_t *path, uint32_t note)
{
	return (path[3] & note) != 0;
}

/* Where a step begins; for the number of steps, where they end. */
CORE_FN uint32_t
pb_path_step_offset(uint32_t step)
{
	return PB_PATH_HEADER_SIZE + step * PB_PATH_STEP_SIZE;
}

CORE_FN PbStep
pb_path_step(const uint8_t *path, uint32_t position)
{
	const uint8_t *bytes = path + pb_path_step_offset(position);
	PbStep step;

	step.field = pb_fixed32(bytes);
	step.selector = (PbSelector) bytes[4];
	step.flags = bytes[5];
	step.operand = (int32_t) pb_fixed32(bytes + 6);
	return step;
}

/* Every step but the last enters a message, and so does the last if it is one. */
CORE_FN uint32_t
pb_path_max_steps(PbType type)
{
	return type == PB_TYPE_MESSAGE ? PB_MAX_DEPTH : PB_PATH_MAX_STEPS;
}

/* True if the path has a [*]. */
CORE_FN bool
pb_path_is_array(const uint8_t *path)
{
	for (uint32_t i = 0; i < pb_path_n_steps(path); i++)
		if (pb_path_step(path, i).selector == PB_SELECT_ALL)
			return true;
	return false;
}

/* The first note of a kind, of which the path has one. */
CORE_FN PbBytes
pb_path_known_note(const uint8_t *path, PbNoteKind kind)
{
	const uint8_t *header = path + pb_path_step_offset(pb_path_n_steps(path));

	while (header[0] != kind)
		header += PB_NOTE_HEADER_SIZE + pb_fixed32(header + 2);

	PbBytes note = {header + PB_NOTE_HEADER_SIZE, pb_fixed32(header + 2)};

	return note;
}

/* The first note of a kind; its bytes are NULL if there is none. */
CORE_FN PbBytes
pb_path_note(const uint8_t *path, uint32_t length, PbNoteKind kind)
{
	PbBytes note = {NULL, 0};

	for (uint32_t at = pb_path_step_offset(pb_path_n_steps(path)); at < length;)
	{
		uint32_t size = pb_fixed32(path + at + 2);

		if (path[at] == kind)
		{
			note.bytes = path + at + PB_NOTE_HEADER_SIZE;
			note.length = size;
			break;
		}
		at += PB_NOTE_HEADER_SIZE + size;
	}
	return note;
}

/* Writes pb_path_step_offset(n_steps) bytes. */
CORE_FN void
pb_path_write(uint8_t *path, PbType type, uint32_t about, const PbStep *steps, uint32_t n_steps)
{
	path[0] = PB_PATH_VERSION;
	path[1] = (uint8_t) type;
	path[2] = (uint8_t) n_steps;
	path[3] = (uint8_t) about;
	for (uint32_t i = 0; i < n_steps; i++)
	{
		uint8_t *bytes = path + pb_path_step_offset(i);

		bytes[4] = (uint8_t) steps[i].selector;
		bytes[5] = (uint8_t) steps[i].flags;
		for (uint32_t b = 0; b < 4; b++)
		{
			bytes[b] = (uint8_t) (steps[i].field >> (8 * b));
			bytes[6 + b] = (uint8_t) ((uint32_t) steps[i].operand >> (8 * b));
		}
	}
}

#endif /* CORE_PROTOBUF_PB_PATH_H */
