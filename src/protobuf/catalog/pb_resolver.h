/*
 * pb_resolver.h
 *	  What the parser of gpu.pbpath asks of the registered schemas.
 *
 * Results are palloc'd, or outlive the parse. A name that is unknown or ambiguous raises an error
 * that lists the near choices.
 */
#ifndef PROTOBUF_CATALOG_PB_RESOLVER_H
#define PROTOBUF_CATALOG_PB_RESOLVER_H

#include "core/protobuf/pb_path.h"

typedef struct PbMessageInfo
{
	const char *name;	/* in full, with no leading dot */
	const void *handle; /* the resolver's own */
	uint32 wraps;		/* as pb_path_wraps() gives it */
} PbMessageInfo;

typedef struct PbEnumValueInfo
{
	int32 number;
	const char *name;
} PbEnumValueInfo;

/* A field, with its edition's features resolved; or a oneof, which has only a name and members. */
typedef struct PbFieldInfo
{
	const char *name; /* an extension's is in full, without parentheses */
	uint32 number;	  /* 0 for a oneof */
	PbType type;
	bool is_extension;
	bool is_repeated;
	bool is_map; /* also repeated; the entry's fields are then looked up as "key" and "value" */
	bool is_group;
	bool has_presence;
	bool checks_utf8;
	bool is_closed;
	bool has_default; /* declared */

	PbMessageInfo message; /* for PB_TYPE_MESSAGE */

	const PbEnumValueInfo *values; /* of an enum, as declared; the first alias is the name */
	int n_values;

	/*
	 * All of its oneof, itself included, in order of number. Each needs name, number, type,
	 * is_group and its enum.
	 */
	int n_members;
	const struct PbFieldInfo *members;

	int64 default_integer; /* also a bool, an enum's number, or a uint64's bits */
	double default_float;  /* for a float, already rounded to one */
	PbBytes default_bytes;
} PbFieldInfo;

/* By a full name, or a short one that is unique. */
extern PbMessageInfo pb_resolve_message(const char *name);

/* A field or a oneof; or an extension, by what stood between the parentheses. */
extern PbFieldInfo pb_resolve_field(PbMessageInfo message, const char *name, bool is_extension);

/* The data of a PB_NOTE_SCHEMA: this message and what it reaches, and no more. */
extern PbBytes pb_schema_note(PbMessageInfo message);

/* Takes any bytes. Every gpu.pbpath has passed here on input. */
extern bool pb_schema_note_is_valid(PbBytes note);

#endif /* PROTOBUF_CATALOG_PB_RESOLVER_H */
