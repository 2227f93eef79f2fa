/*
 * resolver.c
 *	  One recursive message "M" with every kind of field, each named by a letter.
 */
#include "postgres.h"

#include "protobuf/catalog/pb_resolver.h"

#define MESSAGE(name, fields) \
	.type = PB_TYPE_MESSAGE, .has_presence = true, .message = {name, fields}
#define ENUM .type = PB_TYPE_ENUM, .values = values, .n_values = lengthof(values)
#define MAP(fields) MESSAGE("M.Entry", fields), .is_repeated = true, .is_map = true
#define IN_ONEOF .has_presence = true, .members = members, .n_members = lengthof(members)

static const PbEnumValueInfo values[] = {{0, "Z"}, {5, "B"}, {-1, "A"}, {5, "C"}};

static const PbFieldInfo members[] = {
	{"a", 6, .type = PB_TYPE_MESSAGE},
	{"b", 7, .type = PB_TYPE_STRING},
	{"c", 8, ENUM, .is_closed = true},
};

static const PbFieldInfo no_fields[] = {{0}};
static const PbFieldInfo fields[32];

static const PbFieldInfo string_entry[] = {
	{"key", 1, .type = PB_TYPE_STRING, .checks_utf8 = true},
	{"value", 2, MESSAGE("M", fields)},
	{0},
};

static const PbFieldInfo integer_entry[] = {
	{"key", 1, .type = PB_TYPE_SINT32},
	{"value", 2, ENUM, .is_closed = true},
	{0},
};

static const PbFieldInfo fields[32] = {
	{"i", 1, .type = PB_TYPE_INT32},
	{"s", 2, .type = PB_TYPE_STRING, .checks_utf8 = true},
	{"m", 3, MESSAGE("M", fields)},
	{"r", 4, MESSAGE("M", fields), .is_repeated = true},
	{"g", 5, MESSAGE("M", fields), .is_group = true},
	{"a", 6, .type = PB_TYPE_MESSAGE, .message = {"M", fields}, IN_ONEOF},
	{"b", 7, .type = PB_TYPE_STRING, IN_ONEOF, .has_default = true,
	 .default_bytes = {(const uint8 *) "x", 1}},
	{"c", 8, ENUM, .is_closed = true, IN_ONEOF},
	{"o", 0, IN_ONEOF},
	{"p", 9, MAP(string_entry)},
	{"q", 10, MAP(integer_entry)},
	{"e", 11, ENUM, .is_closed = true, .is_repeated = true},
	{"f", 12, .type = PB_TYPE_FLOAT, .is_repeated = true},
	{"t", 13, MESSAGE("google.protobuf.Timestamp", no_fields)},
	{"w", 14, MESSAGE("google.protobuf.StringValue", no_fields), .is_repeated = true},
	{"v", 15, MESSAGE("google.protobuf.DoubleValue", no_fields)},
	{"u", 16, .type = PB_TYPE_UINT64, .has_presence = true, .has_default = true,
	 .default_integer = -1},
	{"n", 17, ENUM},
	{"y", 18, .type = PB_TYPE_BOOL},
	{"x.x", 100, .type = PB_TYPE_BYTES, .has_presence = true, .is_extension = true},
};

PbMessageInfo
pb_resolve_message(const char *name)
{
	if (strcmp(name, "M") != 0)
		ereport(ERROR, errmsg("no message \"%s\"", name));
	return (PbMessageInfo){"M", fields};
}

PbFieldInfo
pb_resolve_field(PbMessageInfo message, const char *name, bool is_extension)
{
	for (const PbFieldInfo *field = message.handle; field->name != NULL; field++)
		if (strcmp(field->name, name) == 0 && field->is_extension == is_extension)
			return *field;
	ereport(ERROR, errmsg("no field \"%s\"", name));
}

PbBytes
pb_schema_note(PbMessageInfo message)
{
	return (PbBytes){(const uint8 *) message.name, 1};
}

bool
pb_schema_note_is_valid(PbBytes note)
{
	return note.length == 1;
}
