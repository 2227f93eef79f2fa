/*
 * pb_carried.c
 *	  The schema that a path to a message carries, in its PB_NOTE_SCHEMA.
 *
 * Views, indexes and dumps hold these bytes, so they keep their meaning. Every number is a varint
 * of up to 32 bits, and a string is its length and then UTF-8.
 *
 *	schema	version (1), number of types, types. The first is the path's message
 *	type	Kind, full name, number of members, then fields or values in order of number
 *	field	number, PbType, PB_FIELD_* flags, JSON key, oneof (from 1 in order of first use, or 0),
 *			and for a message or enum the position of its type
 *	value	number, name in JSON
 *
 * The types are those that the message reaches, in the order met, so that a change elsewhere in a
 * file leaves the bytes alone. An Any reaches every message of its pool.
 */
#include "protobuf/schema/pb_schema.h"

#define CARRIED_VERSION 1

typedef enum Kind
{
	KIND_MESSAGE = 0,
	KIND_MAP_ENTRY = 1,
	KIND_OPEN_ENUM = 2,
	KIND_CLOSED_ENUM = 3
} Kind;

typedef struct Writer
{
	uint8_t *bytes; /* NULL while measuring */
	size_t length;
	PbVector types;
	uint32_t *places; /* for each type of the pool, its position in "types" plus 1, or 0 */
} Writer;

static void
put_bytes(Writer *writer, const void *bytes, size_t length)
{
	if (writer->bytes != NULL)
		memcpy(writer->bytes + writer->length, bytes, length);
	writer->length += length;
}

static void
put_number(Writer *writer, uint32_t number)
{
	do
	{
		uint8_t byte = (number & 0x7F) | (number > 0x7F ? 0x80 : 0);

		put_bytes(writer, &byte, 1);
		number >>= 7;
	} while (number > 0);
}

static void
put_string(Writer *writer, const char *string)
{
	put_number(writer, (uint32_t) strlen(string));
	put_bytes(writer, string, strlen(string));
}

static void
reach(Writer *writer, const PbTypeDef *type)
{
	if (type != NULL && writer->places[type->position] == 0)
	{
		pb_append(&writer->types, type);
		writer->places[type->position] = writer->types.count;
	}
}

/* Leaves out descriptor.proto, which many sets include only for the sake of options. */
static bool
any_may_hold(const PbTypeDef *type)
{
	return pb_is_nameable_message(type) &&
		   strcmp(type->file->name, "google/protobuf/descriptor.proto") != 0;
}

static void
reach_all(Writer *writer, const PbTypeDef *message)
{
	const PbVector *pool = &message->pool->types;

	writer->places = pb_allocate(pool->count * sizeof(uint32_t));
	reach(writer, message);
	for (uint32_t t = 0; t < writer->types.count; t++)
	{
		const PbTypeDef *type = writer->types.items[t];

		pb_poll();
		for (uint32_t i = 0; !type->is_enum && i < type->by_number.count; i++)
			reach(writer, ((PbFieldDef *) type->by_number.items[i])->target);
		for (uint32_t i = 0; type->known == PB_KNOWN_ANY && i < pool->count; i++)
			if (any_may_hold(pool->items[i]))
				reach(writer, pool->items[i]);
	}
}

static void
put_fields(Writer *writer, const PbTypeDef *message)
{
	uint32_t *oneofs = pb_allocate((message->oneofs.count + 1) * sizeof(uint32_t));
	uint32_t n_oneofs = 0;

	for (uint32_t i = 0; i < message->by_number.count; i++)
	{
		const PbFieldDef *field = message->by_number.items[i];

		if (field->oneof != 0 && oneofs[field->oneof] == 0)
			oneofs[field->oneof] = ++n_oneofs;
		put_number(writer, field->number);
		put_number(writer, field->type);
		put_number(writer, field->flags);
		put_string(writer, field->json_key);
		put_number(writer, oneofs[field->oneof]);
		if (field->target != NULL)
			put_number(writer, writer->places[field->target->position] - 1);
	}
	pb_release(oneofs);
}

static void
put_schema(Writer *writer)
{
	put_number(writer, CARRIED_VERSION);
	put_number(writer, writer->types.count);
	for (uint32_t t = 0; t < writer->types.count; t++)
	{
		const PbTypeDef *type = writer->types.items[t];

		pb_poll();
		if (type->is_enum)
			put_number(writer, type->is_closed ? KIND_CLOSED_ENUM : KIND_OPEN_ENUM);
		else
			put_number(writer, type->is_map_entry ? KIND_MAP_ENTRY : KIND_MESSAGE);
		put_string(writer, type->name);
		put_number(writer, type->by_number.count);
		if (!type->is_enum)
			put_fields(writer, type);
		for (uint32_t i = 0; type->is_enum && i < type->by_number.count; i++)
		{
			const PbValueDef *value = type->by_number.items[i];

			put_number(writer, (uint32_t) value->number);
			put_string(writer, value->json_name != NULL ? value->json_name : value->name);
		}
	}
}

PbBytes
pb_write_carried(const PbTypeDef *message)
{
	Writer writer = {0};

	reach_all(&writer, message);
	put_schema(&writer);
	if (writer.length > PB_PATH_MAX_BYTES)
		pb_refuse(
			pb_format("Message \"%s\" reaches more types than a path can hold.", message->name),
			NULL);
	writer.bytes = pb_allocate(writer.length);
	writer.length = 0;
	put_schema(&writer);
	return (PbBytes){writer.bytes, (uint32_t) writer.length};
}

/* After a fault, every number is 0 and every string is empty. */
typedef struct Reader
{
	PbBytes input;
	uint32_t at;
	bool ok;
	PbTypeDef *types;
	uint32_t n_types;
} Reader;

static uint32_t
take_number(Reader *reader, uint32_t highest)
{
	uint32_t number = 0;

	reader->ok = reader->ok &&
				 pb_read_varint32(reader->input.bytes, &reader->at, reader->input.length,
								  &number) == PB_OK &&
				 number <= highest;
	return reader->ok ? number : 0;
}

static const char *
take_string(Reader *reader)
{
	PbBytes string = {.length = take_number(reader, PB_MAX_NAME_BYTES + sizeof("[]"))};

	string.bytes = reader->input.bytes + reader->at;
	reader->ok =
		reader->ok && string.length <= reader->input.length - reader->at && pb_is_text(string);
	if (!reader->ok)
		return "";
	reader->at += string.length;
	return pb_copy_string(string);
}

static PbFieldDef *
take_field(Reader *reader, PbTypeDef *message)
{
	PbFieldDef *field = pb_allocate(sizeof(PbFieldDef));

	field->number = take_number(reader, PB_MAX_FIELD);
	field->type = (PbType) take_number(reader, PB_TYPE_SINT64);
	field->flags = take_number(reader, PB_FIELD_FLAGS);
	field->name = field->json_key = take_string(reader);
	field->oneof = take_number(reader, message->oneofs.count + 1);
	if (field->oneof > message->oneofs.count)
		pb_append(&message->oneofs, "");
	if (field->type == PB_TYPE_MESSAGE || field->type == PB_TYPE_ENUM)
		field->target = &reader->types[take_number(reader, reader->n_types - 1)];
	reader->ok &= field->number != 0 && pb_type_in(field->type, PB_TYPES_ALL) &&
				  (field->type == PB_TYPE_MESSAGE || !(field->flags & PB_FIELD_GROUP)) &&
				  (field->oneof == 0 || !(field->flags & PB_FIELD_REPEATED));
	return field;
}

static void
take_type(Reader *reader, PbTypeDef *type)
{
	Kind kind = (Kind) take_number(reader, KIND_CLOSED_ENUM);

	type->is_enum = kind >= KIND_OPEN_ENUM;
	type->is_closed = kind == KIND_CLOSED_ENUM;
	type->is_map_entry = kind == KIND_MAP_ENTRY;
	type->name = take_string(reader);
	for (uint32_t n = take_number(reader, UINT32_MAX); reader->ok && n > 0; n--)
	{
		pb_poll();
		if (type->is_enum)
		{
			PbValueDef *value = pb_allocate(sizeof(PbValueDef));

			value->number = (int32_t) take_number(reader, UINT32_MAX);
			value->name = take_string(reader);
			pb_append(&type->declared, value);
		}
		else
			pb_append(&type->declared, take_field(reader, type));
	}
	pb_sort_by_number(type);
	reader->ok &= type->by_number.count == type->declared.count &&
				  (!type->is_map_entry || pb_has_entry_shape(type));
}

static bool
targets_fit(const PbTypeDef *type)
{
	for (uint32_t i = 0; !type->is_enum && i < type->declared.count; i++)
	{
		const PbFieldDef *field = type->declared.items[i];

		if (field->target != NULL && field->target->is_enum != (field->type == PB_TYPE_ENUM))
			return false;
	}
	return true;
}

const PbTypeDef *
pb_read_carried(PbBytes bytes)
{
	Reader reader = {.input = bytes, .ok = true};
	PbPool *pool = pb_allocate(sizeof(PbPool));

	if (take_number(&reader, CARRIED_VERSION) != CARRIED_VERSION)
		return NULL;

	/* A type takes at least three bytes. */
	reader.n_types = take_number(&reader, bytes.length / 3);
	if (reader.n_types == 0)
		return NULL;
	reader.types = pb_allocate(reader.n_types * sizeof(PbTypeDef));
	for (uint32_t t = 0; reader.ok && t < reader.n_types; t++)
	{
		take_type(&reader, &reader.types[t]);
		pb_append(&pool->types, &reader.types[t]);
	}
	if (!reader.ok || reader.at != bytes.length || reader.types[0].is_enum)
		return NULL;
	for (uint32_t t = 0; t < reader.n_types; t++)
	{
		if (!targets_fit(&reader.types[t]))
			return NULL;
		reader.types[t].known = pb_classify(&reader.types[t]);
	}
	pb_sort_types(pool);
	return &reader.types[0];
}
