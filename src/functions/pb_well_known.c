/*
 * pb_well_known.c
 *	  Google's well-known types, for the sets that import them without including them.
 */
#include "functions/pb_schema.h"

/* A field, or the one value of an enum. Those of a type, and of a file, are together and in order.
 */
typedef struct Member
{
	const char *file;
	const char *owner;
	PbKnown known;
	const char *name; /* NULL if the message has no fields */
	PbType type;
	const char *type_name;
	uint32_t flags;
} Member;

/* clang-format off */
static const Member members[] = {
	{"any", "Any", PB_KNOWN_ANY, "type_url", PB_TYPE_STRING, NULL, 0},
	{"any", "Any", PB_KNOWN_ANY, "value", PB_TYPE_BYTES, NULL, 0},
	{"duration", "Duration", PB_KNOWN_DURATION, "seconds", PB_TYPE_INT64, NULL, 0},
	{"duration", "Duration", PB_KNOWN_DURATION, "nanos", PB_TYPE_INT32, NULL, 0},
	{"empty", "Empty", PB_KNOWN_NOT, NULL, 0, NULL, 0},
	{"field_mask", "FieldMask", PB_KNOWN_FIELD_MASK, "paths", PB_TYPE_STRING, NULL, PB_FIELD_REPEATED},
	{"struct", "Struct", PB_KNOWN_STRUCT, "fields", PB_TYPE_MESSAGE, "Struct.FieldsEntry", PB_FIELD_REPEATED},
	{"struct", "Struct.FieldsEntry", PB_KNOWN_NOT, "key", PB_TYPE_STRING, NULL, 0},
	{"struct", "Struct.FieldsEntry", PB_KNOWN_NOT, "value", PB_TYPE_MESSAGE, "Value", 0},
	{"struct", "Value", PB_KNOWN_VALUE, "null_value", PB_TYPE_ENUM, "NullValue", 0},
	{"struct", "Value", PB_KNOWN_VALUE, "number_value", PB_TYPE_DOUBLE, NULL, 0},
	{"struct", "Value", PB_KNOWN_VALUE, "string_value", PB_TYPE_STRING, NULL, 0},
	{"struct", "Value", PB_KNOWN_VALUE, "bool_value", PB_TYPE_BOOL, NULL, 0},
	{"struct", "Value", PB_KNOWN_VALUE, "struct_value", PB_TYPE_MESSAGE, "Struct", 0},
	{"struct", "Value", PB_KNOWN_VALUE, "list_value", PB_TYPE_MESSAGE, "ListValue", 0},
	{"struct", "ListValue", PB_KNOWN_LIST_VALUE, "values", PB_TYPE_MESSAGE, "Value", PB_FIELD_REPEATED},
	{"struct", "NullValue", PB_KNOWN_NULL_VALUE, "NULL_VALUE", 0, NULL, 0},
	{"timestamp", "Timestamp", PB_KNOWN_TIMESTAMP, "seconds", PB_TYPE_INT64, NULL, 0},
	{"timestamp", "Timestamp", PB_KNOWN_TIMESTAMP, "nanos", PB_TYPE_INT32, NULL, 0},
	{"wrappers", "DoubleValue", PB_KNOWN_WRAPPER, "value", PB_TYPE_DOUBLE, NULL, 0},
	{"wrappers", "FloatValue", PB_KNOWN_WRAPPER, "value", PB_TYPE_FLOAT, NULL, 0},
	{"wrappers", "Int64Value", PB_KNOWN_WRAPPER, "value", PB_TYPE_INT64, NULL, 0},
	{"wrappers", "UInt64Value", PB_KNOWN_WRAPPER, "value", PB_TYPE_UINT64, NULL, 0},
	{"wrappers", "Int32Value", PB_KNOWN_WRAPPER, "value", PB_TYPE_INT32, NULL, 0},
	{"wrappers", "UInt32Value", PB_KNOWN_WRAPPER, "value", PB_TYPE_UINT32, NULL, 0},
	{"wrappers", "BoolValue", PB_KNOWN_WRAPPER, "value", PB_TYPE_BOOL, NULL, 0},
	{"wrappers", "StringValue", PB_KNOWN_WRAPPER, "value", PB_TYPE_STRING, NULL, 0},
	{"wrappers", "BytesValue", PB_KNOWN_WRAPPER, "value", PB_TYPE_BYTES, NULL, 0},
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
