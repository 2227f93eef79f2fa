/*
 * pb_schema.h
 *	  Protobuf schemas in memory, with every edition's features resolved.
 *
 * pb_descriptor.c reads files, pb_link.c joins them into a pool, and pb_carried.c writes the part
 * of a pool that a path carries. None of them needs more of the server than pb_host.h.
 *
 * Names are ASCII, but for those of files and those in JSON, which are UTF-8.
 */
#ifndef PROTOBUF_SCHEMA_PB_SCHEMA_H
#define PROTOBUF_SCHEMA_PB_SCHEMA_H

#include "protobuf/schema/pb_host.h"
#include "protobuf/schema/pb_vector.h"

#include "core/protobuf/pb_scalar.h"

/* Of a file, or of a type with its package. */
#define PB_MAX_NAME_BYTES 1000

#define PB_GOOGLE "google.protobuf."

/* Carried schemas store these. */
#define PB_FIELD_REPEATED 0x01
#define PB_FIELD_PRESENCE 0x02
#define PB_FIELD_UTF8 0x04
#define PB_FIELD_REQUIRED 0x08
#define PB_FIELD_GROUP 0x10
#define PB_FIELD_FLAGS 0x1F

typedef struct PbFieldDef
{
	const char *name; /* an extension's is in full */
	const char *json_key;
	uint32_t number;
	PbType type;
	uint32_t flags;			  /* PB_FIELD_* */
	uint32_t oneof;			  /* from 1, or 0 if it is in none */
	struct PbTypeDef *target; /* its message or enum */

	/* A carried schema has none of these, and its names are the JSON keys. */
	const struct PbFile *file;
	const char *type_name; /* as written */
	const char *extendee;  /* as written; NULL unless it is an extension */
	const char *scope;	   /* where those two are looked up */
	PbBytes default_text;  /* its bytes are NULL if none is declared */
	int64_t default_integer;
	double default_float;
	PbBytes default_bytes;
} PbFieldDef;

typedef struct PbValueDef
{
	const char *name;
	const char *json_name; /* NULL if it is the name, as it is in a carried schema */
	int32_t number;
} PbValueDef;

/* The types whose JSON is not that of their fields. */
typedef enum PbKnown
{
	PB_KNOWN_NOT,
	PB_KNOWN_ANY,
	PB_KNOWN_DURATION,
	PB_KNOWN_FIELD_MASK,
	PB_KNOWN_LIST_VALUE,
	PB_KNOWN_NULL_VALUE,
	PB_KNOWN_STRUCT,
	PB_KNOWN_TIMESTAMP,
	PB_KNOWN_VALUE,
	PB_KNOWN_WRAPPER
} PbKnown;

/* A message or an enum. */
typedef struct PbTypeDef
{
	const char *name; /* in full, with no leading dot */
	bool is_enum;
	bool is_closed;
	bool is_map_entry;
	const char *index; /* a message's Confluent index, such as "1.0"; NULL if built in or carried */
	PbKnown known;
	PbVector declared;	/* PbFieldDefs, the extensions last; or PbValueDefs */
	PbVector by_number; /* the same, less those whose number an earlier one has */
	PbVector oneofs;	/* names; NULL for one that only gives a proto3 field presence */
	const struct PbFile *file;
	const struct PbPool *pool;
	uint32_t position; /* among the pool's types */
} PbTypeDef;

typedef struct PbFile
{
	const char *name;
	PbBytes descriptor; /* a FileDescriptorProto; empty if the file is built in */
	PbVector imports;	/* names */
	PbVector types;		/* nested ones too */
	PbVector extensions;
	const char *bad_json_value; /* an enum's value whose JSON string is unusable, or NULL */
} PbFile;

typedef struct PbPool
{
	PbVector files;
	PbVector types; /* by name; where several files define one, the last file's comes first */
} PbPool;

/* pb_schema.c */
extern void pb_refuse_in(const PbFile *file, const char *what, const char *name, const char *fault)
	__attribute__((noreturn));
extern bool pb_same_bytes(PbBytes a, PbBytes b);
extern char *pb_copy_string(PbBytes bytes);
extern char *pb_camel_case(const char *name);
extern bool pb_is_text(PbBytes bytes);
extern void pb_sort_by_number(PbTypeDef *type);
extern void pb_sort_types(PbPool *pool);
extern const PbFieldDef *pb_field_by_number(const PbTypeDef *message, uint32_t number);
extern const PbValueDef *pb_value_by_number(const PbTypeDef *type, int32_t number);
extern bool pb_has_entry_shape(const PbTypeDef *message);
extern bool pb_is_nameable_message(const PbTypeDef *type);
extern bool pb_is_map(const PbFieldDef *field);
extern PbFile *pb_file_by_name(const PbVector *files, const char *name);
extern bool pb_file_imports(const PbFile *file, const char *name);

/* NULL if there is none. Other definitions of the name follow it in the pool. */
extern PbTypeDef *pb_type_by_name(const PbPool *pool, const char *name);

/* True if a later file defines the same name. */
extern bool pb_type_is_hidden(const PbTypeDef *type);

/* pb_descriptor.c. These take any bytes, which must outlive the result, and may pb_refuse(). */
extern PbVector pb_read_set(PbBytes set);
extern PbFile *pb_read_file(PbBytes descriptor);

/* pb_same_file.c. For files in no pool: whether they differ only in what is never read. */
extern bool pb_same_file(const PbFile *a, const PbFile *b);

/* pb_default.c. False if a linked field's default_text is no value of its type. */
extern bool pb_read_default(PbFieldDef *field);

/* pb_link.c. Takes files, oldest first, that are in no pool yet. May pb_refuse(). */
extern PbPool *pb_link(PbVector files);

/* pb_well_known.c */
extern PbVector pb_built_in_files(void);

/* For a linked type. Its fields are then as Google's files have them. */
extern PbKnown pb_classify(const PbTypeDef *type);

/* pb_carried.c. The reader takes any bytes, and gives the message or NULL. */
extern PbBytes pb_write_carried(const PbTypeDef *message);
extern const PbTypeDef *pb_read_carried(PbBytes bytes);

#endif /* PROTOBUF_SCHEMA_PB_SCHEMA_H */
