/*
 * pb_descriptor.c
 *	  Reading a FileDescriptorSet, as protoc -o writes it.
 *
 * Registered files are read again whenever they are needed, so a file that one release accepts
 * every later release must accept. Nothing is checked that decoding does not rely on.
 */
#include "protobuf/schema/pb_schema.h"

#include "protobuf/schema/pb_forms.h"

#define PROTOC_HINT "Make the set with protoc --include_imports -o schema.pb schema.proto."

/* Field numbers and values from descriptor.proto. */
/* clang-format off */
enum { SET_FILE = 1, ANY_NAME = 1 };
enum { FILE_PACKAGE = 2, FILE_IMPORT = 3, FILE_MESSAGE = 4, FILE_ENUM = 5, FILE_EXTENSION = 7,
	   FILE_OPTIONS = 8, FILE_SYNTAX = 12, FILE_EDITION = 14 };
enum { MESSAGE_FIELD = 2, MESSAGE_MESSAGE = 3, MESSAGE_ENUM = 4, MESSAGE_EXTENSION = 6,
	   MESSAGE_OPTIONS = 7, MESSAGE_ONEOF = 8, ONEOF_OPTIONS = 2, OPTION_MAP_ENTRY = 7 };
enum { FIELD_EXTENDEE = 2, FIELD_NUMBER = 3, FIELD_LABEL = 4, FIELD_TYPE = 5, FIELD_TYPE_NAME = 6,
	   FIELD_DEFAULT = 7, FIELD_OPTIONS = 8, FIELD_ONEOF = 9, FIELD_JSON_NAME = 10,
	   FIELD_PROTO3_OPTIONAL = 17 };
enum { ENUM_VALUE = 2, ENUM_OPTIONS = 3, VALUE_NUMBER = 2, VALUE_OPTIONS = 3 };
enum { OPTION_JSON = 998, JSON_STRING = 1 }; /* (pb.enumvalue.json).string */
enum { FILE_FEATURES = 50, MESSAGE_FEATURES = 12, FIELD_FEATURES = 21, ONEOF_FEATURES = 1,
	   ENUM_FEATURES = 7 };
enum { FEATURE_PRESENCE = 1, FEATURE_ENUM_TYPE = 2, FEATURE_UTF8 = 4, FEATURE_ENCODING = 5 };
enum { EXPLICIT = 1, IMPLICIT = 2, LEGACY_REQUIRED = 3, OPEN = 1, CLOSED = 2, VERIFY = 2,
	   UNVERIFIED = 3, LENGTH_PREFIXED = 1, DELIMITED = 2 };
enum { LABEL_REQUIRED = 2, LABEL_REPEATED = 3, TYPE_GROUP = 10 };
enum { EDITION_PROTO2 = 998, EDITION_PROTO3 = 999, EDITION_2023 = 1000, EDITION_2026 = 1002 };
/* clang-format on */

typedef struct Features
{
	int32_t presence;
	int32_t enum_type;
	int32_t utf8;
	int32_t encoding;
} Features;

/* What a file or a message hands down to the things declared in it. */
typedef struct Scope
{
	PbFile *file;
	const char *name;
	const char *index; /* NULL for a file */
	Features features;
	int depth;
} Scope;

/* Runs through the fields that have one tag. */
typedef struct Cursor
{
	PbBytes message;
	uint32_t tag;
	uint32_t at;
	PbBytes value;
} Cursor;

static Cursor
each(PbBytes message, uint32_t number)
{
	return (Cursor){.message = message, .tag = number << 3 | PB_WIRE_LENGTH};
}

static bool
next(Cursor *cursor)
{
	uint32_t stack[PB_MAX_DEPTH];

	while (cursor->at < cursor->message.length)
	{
		PbField field =
			pb_read_field(cursor->message.bytes, cursor->at, cursor->message.length, 0, stack);

		pb_poll();
		if (field.status != PB_OK)
			pb_refuse("It is cut short or damaged, or is not a FileDescriptorSet.", PROTOC_HINT);
		cursor->at = field.next;
		if (field.tag == cursor->tag)
		{
			cursor->value = (PbBytes){cursor->message.bytes + field.begin, field.end - field.begin};
			return true;
		}
	}
	return false;
}

/* Its bytes are NULL if the field is absent. */
static PbBytes
get_bytes(PbBytes message, uint32_t number)
{
	Cursor cursor = each(message, number);

	while (next(&cursor))
		;
	return cursor.value;
}

static int32_t
get_int(PbBytes message, uint32_t number, int32_t absent)
{
	Cursor cursor = {.message = message, .tag = number << 3 | PB_WIRE_VARINT};

	while (next(&cursor))
		absent = (int32_t) (uint32_t) pb_varint(cursor.value.bytes, cursor.value.length);
	return absent;
}

static char *
to_text(PbBytes bytes)
{
	if (bytes.length > PB_MAX_NAME_BYTES || !pb_is_text(bytes))
		pb_refuse(pb_format("A name is not UTF-8, or has more than %d bytes.", PB_MAX_NAME_BYTES),
				  PROTOC_HINT);
	return pb_copy_string(bytes);
}

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool
is_identifier(const char *name, bool dotted)
{
	for (;; name++)
	{
		size_t length = strspn(name, NAME_CHARACTERS);

		if (length == 0 || (*name >= '0' && *name <= '9'))
			return false;
		name += length;
		if (*name != '.' || !dotted)
			return *name == '\0';
	}
}

static const char *
get_name(const Scope *scope, PbBytes declaration)
{
	const char *name = to_text(get_bytes(declaration, ANY_NAME));

	if (!is_identifier(name, false))
		pb_refuse_in(scope->file, "Name", name, "is not an identifier");
	return name;
}

/* NULL if the field is absent. */
static const char *
get_reference(const Scope *scope, PbBytes declaration, uint32_t number)
{
	const char *name = to_text(get_bytes(declaration, number));

	if (*name == '\0')
		return NULL;
	if (!is_identifier(name + (*name == '.'), true))
		pb_refuse_in(scope->file, "Name", name, "is not an identifier");
	return name;
}

static const char *
qualified(const Scope *scope, const char *name)
{
	const char *full = *scope->name != '\0' ? pb_format("%s.%s", scope->name, name) : name;

	if (strlen(full) >= PB_MAX_NAME_BYTES)
		pb_refuse_in(scope->file, "Name", name, "is too long, with its package");
	return full;
}

/* The inherited features, as a declaration's options change them. */
static Features
get_features(Features features, PbBytes declaration, uint32_t in_options, uint32_t in_features)
{
	for (Cursor options = each(declaration, in_options); next(&options);)
		for (Cursor set = each(options.value, in_features); next(&set);)
		{
			features.presence = get_int(set.value, FEATURE_PRESENCE, features.presence);
			features.enum_type = get_int(set.value, FEATURE_ENUM_TYPE, features.enum_type);
			features.utf8 = get_int(set.value, FEATURE_UTF8, features.utf8);
			features.encoding = get_int(set.value, FEATURE_ENCODING, features.encoding);
		}
	return features;
}

static PbTypeDef *
add_type(const Scope *scope, PbBytes declaration)
{
	PbTypeDef *type = pb_allocate(sizeof(PbTypeDef));

	type->name = qualified(scope, get_name(scope, declaration));
	type->file = scope->file;
	pb_append(&scope->file->types, type);
	return type;
}

static bool
has_sound_fields(PbBytes message)
{
	return pb_fields_are_sound(message.bytes, (PbSpan){0, message.length});
}

/* Nothing here refuses a file, since one that is registered must stay readable. */
static void
read_json_name(PbFile *file, PbBytes declaration, PbValueDef *value)
{
	PbBytes string = {0};
	bool has_option = false;

	for (Cursor options = each(declaration, VALUE_OPTIONS); next(&options);)
	{
		if (!has_sound_fields(options.value))
			continue;
		for (Cursor json = each(options.value, OPTION_JSON);
			 next(&json) && has_sound_fields(json.value);)
		{
			has_option = true;
			for (Cursor field = each(json.value, JSON_STRING); next(&field);)
				string = field.value;
		}
	}
	if (string.length > PB_MAX_NAME_BYTES || !pb_is_text(string))
		file->bad_json_value = value->name;
	else if (has_option)
		value->json_name = pb_copy_string(string);
}

static void
read_enum(const Scope *scope, PbBytes declaration)
{
	PbTypeDef *type = add_type(scope, declaration);

	type->is_enum = true;
	type->is_closed =
		get_features(scope->features, declaration, ENUM_OPTIONS, ENUM_FEATURES).enum_type == CLOSED;
	for (Cursor member = each(declaration, ENUM_VALUE); next(&member);)
	{
		PbValueDef *value = pb_allocate(sizeof(PbValueDef));

		value->name = get_name(scope, member.value);
		value->number = get_int(member.value, VALUE_NUMBER, 0);
		read_json_name(scope->file, member.value, value);
		pb_append(&type->declared, value);
	}
	if (type->declared.count == 0)
		pb_refuse_in(scope->file, "Enum", type->name, "has no values");
}

/* Sets every flag that may apply. Linking clears those that the field's type rules out. */
static PbFieldDef *
read_field(const Scope *scope, PbBytes declaration, Features inherited)
{
	PbFieldDef *field = pb_allocate(sizeof(PbFieldDef));
	Features features = get_features(inherited, declaration, FIELD_OPTIONS, FIELD_FEATURES);
	int32_t label = get_int(declaration, FIELD_LABEL, 0);
	int32_t type = get_int(declaration, FIELD_TYPE, 0);
	PbBytes json_name = get_bytes(declaration, FIELD_JSON_NAME);

	field->name = get_name(scope, declaration);
	field->json_key = json_name.bytes != NULL ? to_text(json_name) : pb_camel_case(field->name);
	field->number = (uint32_t) get_int(declaration, FIELD_NUMBER, 0);
	field->type = type == TYPE_GROUP ? PB_TYPE_MESSAGE : (PbType) type;
	field->type_name = get_reference(scope, declaration, FIELD_TYPE_NAME);
	field->file = scope->file;
	field->scope = scope->name;
	field->default_text = get_bytes(declaration, FIELD_DEFAULT);

	if (type < 0 || type > PB_TYPE_SINT64 ||
		(field->type_name != NULL) !=
			(type == 0 || field->type == PB_TYPE_MESSAGE || field->type == PB_TYPE_ENUM))
		pb_refuse_in(scope->file, "Field", qualified(scope, field->name), "has no valid type");

	if (label == LABEL_REPEATED)
		field->flags = PB_FIELD_REPEATED;
	else if (label == LABEL_REQUIRED || features.presence == LEGACY_REQUIRED)
		field->flags = PB_FIELD_REQUIRED | PB_FIELD_PRESENCE;
	else if (features.presence != IMPLICIT || get_int(declaration, FIELD_PROTO3_OPTIONAL, 0) != 0)
		field->flags = PB_FIELD_PRESENCE;
	if (type == TYPE_GROUP || features.encoding == DELIMITED)
		field->flags |= PB_FIELD_GROUP;
	if (type == PB_TYPE_STRING && features.utf8 == VERIFY)
		field->flags |= PB_FIELD_UTF8;
	return field;
}

static void
read_extension(const Scope *scope, PbBytes declaration)
{
	PbFieldDef *field = read_field(scope, declaration, scope->features);

	field->name = qualified(scope, field->name);
	field->json_key = pb_format("[%s]", field->name);
	field->extendee = get_reference(scope, declaration, FIELD_EXTENDEE);
	if (field->extendee == NULL || (int32_t) field->number <= 0)
		pb_refuse_in(scope->file, "Extension", field->name, "has no number, or extends nothing");

	/* Only a MessageSet has larger numbers, and its items are read as unknown fields. */
	if (field->number <= PB_MAX_FIELD)
		pb_append(&scope->file->extensions, field);
}

static void
read_fields(const Scope *scope, PbBytes declaration, PbTypeDef *message)
{
	PbVector oneof_features = {0};

	for (Cursor oneof = each(declaration, MESSAGE_ONEOF); next(&oneof);)
	{
		Features *features = pb_allocate(sizeof(Features));

		*features = get_features(scope->features, oneof.value, ONEOF_OPTIONS, ONEOF_FEATURES);
		pb_append(&oneof_features, features);
		pb_append(&message->oneofs, get_name(scope, oneof.value));
	}

	bool *has_members = pb_allocate(message->oneofs.count);

	for (Cursor member = each(declaration, MESSAGE_FIELD); next(&member);)
	{
		uint32_t oneof = (uint32_t) get_int(member.value, FIELD_ONEOF, -1) + 1;
		bool in_oneof = oneof > 0 && oneof <= oneof_features.count;
		PbFieldDef *field =
			read_field(scope, member.value,
					   in_oneof ? *(Features *) oneof_features.items[oneof - 1] : scope->features);

		if (field->number == 0 || field->number > PB_MAX_FIELD)
			pb_refuse_in(scope->file, "Field", qualified(scope, field->name),
						 "has no valid number");
		if (oneof > 0 && (!in_oneof || (field->flags & (PB_FIELD_REPEATED | PB_FIELD_REQUIRED))))
			pb_refuse_in(scope->file, "Field", qualified(scope, field->name),
						 "cannot be in its oneof");
		if (in_oneof && get_int(member.value, FIELD_PROTO3_OPTIONAL, 0) == 0)
		{
			field->oneof = oneof;
			has_members[oneof - 1] = true;
		}
		pb_append(&message->declared, field);
	}
	for (uint32_t i = 0; i < message->oneofs.count; i++)
		if (!has_members[i])
			message->oneofs.items[i] = NULL;
}

static void read_message(const Scope *outer, PbBytes declaration, uint32_t position);

static void
read_declarations(const Scope *scope, PbBytes parent, uint32_t messages, uint32_t enums,
				  uint32_t extensions)
{
	uint32_t position = 0;

	for (Cursor cursor = each(parent, messages); next(&cursor);)
		read_message(scope, cursor.value, position++);
	for (Cursor cursor = each(parent, enums); next(&cursor);)
		read_enum(scope, cursor.value);
	for (Cursor cursor = each(parent, extensions); next(&cursor);)
		read_extension(scope, cursor.value);
}

static void
read_message(const Scope *outer, PbBytes declaration, uint32_t position)
{
	PbTypeDef *message = add_type(outer, declaration);

	message->index = outer->index != NULL ? pb_format("%s.%u", outer->index, position)
										  : pb_format("%u", position);

	Scope scope = {outer->file, message->name, message->index,
				   get_features(outer->features, declaration, MESSAGE_OPTIONS, MESSAGE_FEATURES),
				   outer->depth + 1};

	if (scope.depth > PB_MAX_DEPTH)
		pb_refuse_in(outer->file, "Message", get_name(outer, declaration), "is nested too deeply");
	for (Cursor options = each(declaration, MESSAGE_OPTIONS); next(&options);)
		message->is_map_entry =
			get_int(options.value, OPTION_MAP_ENTRY, message->is_map_entry) != 0;
	read_fields(&scope, declaration, message);
	read_declarations(&scope, declaration, MESSAGE_MESSAGE, MESSAGE_ENUM, MESSAGE_EXTENSION);
}

static Features
edition_defaults(const Scope *scope, PbBytes descriptor)
{
	const char *syntax = to_text(get_bytes(descriptor, FILE_SYNTAX));
	int32_t edition = get_int(descriptor, FILE_EDITION, 0);

	if (*syntax == '\0' || strcmp(syntax, "proto2") == 0)
		edition = EDITION_PROTO2;
	else if (strcmp(syntax, "proto3") == 0)
		edition = EDITION_PROTO3;
	else if (strcmp(syntax, "editions") != 0)
		pb_refuse_in(scope->file, "Syntax", syntax, "is unknown");

	if (edition == EDITION_PROTO2)
		return (Features){EXPLICIT, CLOSED, UNVERIFIED, LENGTH_PREFIXED};
	if (edition == EDITION_PROTO3)
		return (Features){IMPLICIT, OPEN, VERIFY, LENGTH_PREFIXED};
	if (edition < EDITION_2023 || edition > EDITION_2026)
		pb_refuse_in(scope->file, "Edition", pb_format("%d", edition),
					 "is not one of 2023 to 2026");
	return (Features){EXPLICIT, OPEN, VERIFY, LENGTH_PREFIXED};
}

PbFile *
pb_read_file(PbBytes descriptor)
{
	PbFile *file = pb_allocate(sizeof(PbFile));
	Scope scope = {.file = file, .name = to_text(get_bytes(descriptor, FILE_PACKAGE))};

	file->descriptor = descriptor;
	file->name = to_text(get_bytes(descriptor, ANY_NAME));
	if (*file->name == '\0')
		pb_refuse("A file has no name.", PROTOC_HINT);
	if (*scope.name != '\0' && !is_identifier(scope.name, true))
		pb_refuse_in(file, "Package", scope.name, "is not an identifier");
	for (Cursor import = each(descriptor, FILE_IMPORT); next(&import);)
		pb_append(&file->imports, to_text(import.value));
	scope.features =
		get_features(edition_defaults(&scope, descriptor), descriptor, FILE_OPTIONS, FILE_FEATURES);
	read_declarations(&scope, descriptor, FILE_MESSAGE, FILE_ENUM, FILE_EXTENSION);
	return file;
}

/* Field 1 is a file in a set, and a file's own name in the file. Only a name is printable. */
static void
refuse_lone_file(PbBytes first_field)
{
	if (first_field.length > 0 && first_field.bytes[0] != '\n' && pb_is_printable(first_field))
		pb_refuse(
			"It is a lone FileDescriptorProto, and not a FileDescriptorSet.",
			"Add it and its imports to the field \"file\" of a FileDescriptorSet, as protoc --include_imports -o does.");
}

/* Sets may be joined end to end, so a file may come twice. */
PbVector
pb_read_set(PbBytes set)
{
	PbVector files = {0};

	for (Cursor cursor = each(set, SET_FILE); next(&cursor);)
	{
		if (files.count == 0)
			refuse_lone_file(cursor.value);

		PbFile *file = pb_read_file(cursor.value);
		const PbFile *twin = pb_file_by_name(&files, file->name);

		if (file->bad_json_value != NULL)
			pb_refuse_in(
				file, "Enum value", file->bad_json_value,
				pb_format(
					"has a JSON string that is not UTF-8, holds a NUL or has more than %d bytes",
					PB_MAX_NAME_BYTES));
		if (twin == NULL)
			pb_append(&files, file);
		else if (!pb_same_file(twin, file))
			pb_refuse(pb_format("It holds two versions of file \"%s\".", file->name), NULL);
	}
	if (files.count == 0)
		pb_refuse("It holds no files.", PROTOC_HINT);
	return files;
}
