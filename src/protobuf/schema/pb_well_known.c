/*
 * pb_well_known.c
 *	  Google's well-known types, for the sets that import them without including them.
 */
#include "protobuf/schema/pb_schema.h"

/* A field, or an enum's one value. Those of a type, and of a file, are together and in order. */
typedef struct Member
{
	const char *file;
	const char *owner;
	const char *name; /* NULL if the message has no fields */
	const char *type_name;
	PbKnown known;
	PbType type;
	uint32_t flags;
} Member;

/* clang-format off */
static const Member members[] = {
	{"any", "Any", "type_url", NULL, PB_KNOWN_ANY, PB_TYPE_STRING, 0},
	{"any", "Any", "value", NULL, PB_KNOWN_ANY, PB_TYPE_BYTES, 0},
	{"duration", "Duration", "seconds", NULL, PB_KNOWN_DURATION, PB_TYPE_INT64, 0},
	{"duration", "Duration", "nanos", NULL, PB_KNOWN_DURATION, PB_TYPE_INT32, 0},
	{"empty", "Empty", NULL, NULL, PB_KNOWN_NOT, 0, 0},
	{"field_mask", "FieldMask", "paths", NULL, PB_KNOWN_FIELD_MASK, PB_TYPE_STRING, PB_FIELD_REPEATED},
	{"struct", "Struct", "fields", "Struct.FieldsEntry", PB_KNOWN_STRUCT, PB_TYPE_MESSAGE, PB_FIELD_REPEATED},
	{"struct", "Struct.FieldsEntry", "key", NULL, PB_KNOWN_NOT, PB_TYPE_STRING, 0},
	{"struct", "Struct.FieldsEntry", "value", "Value", PB_KNOWN_NOT, PB_TYPE_MESSAGE, 0},
	{"struct", "Value", "null_value", "NullValue", PB_KNOWN_VALUE, PB_TYPE_ENUM, 0},
	{"struct", "Value", "number_value", NULL, PB_KNOWN_VALUE, PB_TYPE_DOUBLE, 0},
	{"struct", "Value", "string_value", NULL, PB_KNOWN_VALUE, PB_TYPE_STRING, 0},
	{"struct", "Value", "bool_value", NULL, PB_KNOWN_VALUE, PB_TYPE_BOOL, 0},
	{"struct", "Value", "struct_value", "Struct", PB_KNOWN_VALUE, PB_TYPE_MESSAGE, 0},
	{"struct", "Value", "list_value", "ListValue", PB_KNOWN_VALUE, PB_TYPE_MESSAGE, 0},
	{"struct", "ListValue", "values", "Value", PB_KNOWN_LIST_VALUE, PB_TYPE_MESSAGE, PB_FIELD_REPEATED},
	{"struct", "NullValue", "NULL_VALUE", NULL, PB_KNOWN_NULL_VALUE, 0, 0},
	{"timestamp", "Timestamp", "seconds", NULL, PB_KNOWN_TIMESTAMP, PB_TYPE_INT64, 0},
	{"timestamp", "Timestamp", "nanos", NULL, PB_KNOWN_TIMESTAMP, PB_TYPE_INT32, 0},
	{"wrappers", "DoubleValue", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_DOUBLE, 0},
	{"wrappers", "FloatValue", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_FLOAT, 0},
	{"wrappers", "Int64Value", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_INT64, 0},
	{"wrappers", "UInt64Value", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_UINT64, 0},
	{"wrappers", "Int32Value", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_INT32, 0},
	{"wrappers", "UInt32Value", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_UINT32, 0},
	{"wrappers", "BoolValue", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_BOOL, 0},
	{"wrappers", "StringValue", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_STRING, 0},
	{"wrappers", "BytesValue", "value", NULL, PB_KNOWN_WRAPPER, PB_TYPE_BYTES, 0},
};
/* clang-format on */

#define N_MEMBERS (sizeof(members) / sizeof(members[0]))

static PbTypeDef *
add_type(PbFile *file, const Member *member)
{
	PbTypeDef *type = pb_allocate(sizeof(PbTypeDef));

	type->name = pb_format(PB_GOOGLE "%s", member->owner);
	type->file = file;
	type->is_enum = member->known == PB_KNOWN_NULL_VALUE;
	type->is_map_entry = strchr(member->owner, '.') != NULL;
	if (member->known == PB_KNOWN_VALUE)
		pb_append(&type->oneofs, "kind");
	pb_append(&file->types, type);
	return type;
}

static void
add_member(PbTypeDef *type, const Member *member)
{
	if (type->is_enum)
	{
		PbValueDef *value = pb_allocate(sizeof(PbValueDef));

		value->name = member->name;
		pb_append(&type->declared, value);
		return;
	}

	PbFieldDef *field = pb_allocate(sizeof(PbFieldDef));

	*field = (PbFieldDef){
		.name = member->name,
		.json_key = pb_camel_case(member->name),
		.number = type->declared.count + 1,
		.type = member->type,
		.flags = member->flags | (member->type == PB_TYPE_STRING ? PB_FIELD_UTF8 : 0),
		.oneof = type->oneofs.count,
		.file = type->file,
		.type_name = member->type_name,
		.scope = "google.protobuf",
	};
	pb_append(&type->declared, field);
}

PbVector
pb_built_in_files(void)
{
	PbVector files = {0};
	PbFile *file = NULL;
	PbTypeDef *type = NULL;

	for (const Member *member = members; member < members + N_MEMBERS; member++)
	{
		if (file == NULL || strcmp(member->file, member[-1].file) != 0)
		{
			file = pb_allocate(sizeof(PbFile));
			file->name = pb_format("google/protobuf/%s.proto", member->file);
			pb_append(&files, file);
		}
		if (type == NULL || strcmp(member->owner, member[-1].owner) != 0)
			type = add_type(file, member);
		if (member->name != NULL)
			add_member(type, member);
	}
	return files;
}

PbKnown
pb_classify(const PbTypeDef *type)
{
	PbKnown known = PB_KNOWN_NOT;
	uint32_t n_fields = 0;

	if (strncmp(type->name, PB_GOOGLE, strlen(PB_GOOGLE)) != 0 || type->is_map_entry)
		return PB_KNOWN_NOT;
	for (const Member *member = members; member < members + N_MEMBERS; member++)
	{
		if (strcmp(member->owner, type->name + strlen(PB_GOOGLE)) != 0)
			continue;
		known = member->known;
		if (type->is_enum || known == PB_KNOWN_NULL_VALUE)
			return type->is_enum && known == PB_KNOWN_NULL_VALUE ? known : PB_KNOWN_NOT;

		const PbFieldDef *field = pb_field_by_number(type, ++n_fields);

		if (field == NULL || field->type != member->type ||
			(field->flags & PB_FIELD_REPEATED) != member->flags)
			return PB_KNOWN_NOT;
	}
	return !type->is_enum && n_fields == type->by_number.count ? known : PB_KNOWN_NOT;
}
