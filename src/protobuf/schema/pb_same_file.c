/*
 * pb_same_file.c
 *	  Whether two descriptors are one version of a protobuf file.
 *
 * Tools write one file in many ways: with or without source info, the JSON names that follow from
 * the fields' names, or options. So what was read from the files is compared, and not their bytes.
 */
#include "protobuf/schema/pb_schema.h"

typedef bool (*Comparer)(const void *a, const void *b);

static bool
same_each(const PbVector *a, const PbVector *b, Comparer same)
{
	if (a->count != b->count)
		return false;
	for (uint32_t i = 0; i < a->count; i++)
	{
		pb_poll();
		if (!same(a->items[i], b->items[i]))
			return false;
	}
	return true;
}

/* Either may be NULL. */
static bool
same_string(const void *a, const void *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static bool
same_value(const void *left, const void *right)
{
	const PbValueDef *a = left;
	const PbValueDef *b = right;

	return a->number == b->number && same_string(a->name, b->name) &&
		   same_string(a->json_name, b->json_name);
}

static bool
same_field(const void *left, const void *right)
{
	const PbFieldDef *a = left;
	const PbFieldDef *b = right;

	return a->number == b->number && a->type == b->type && a->flags == b->flags &&
		   a->oneof == b->oneof && same_string(a->name, b->name) &&
		   same_string(a->json_key, b->json_key) && same_string(a->type_name, b->type_name) &&
		   same_string(a->extendee, b->extendee) &&
		   (a->default_text.bytes == NULL) == (b->default_text.bytes == NULL) &&
		   pb_same_bytes(a->default_text, b->default_text);
}

static bool
same_type(const void *left, const void *right)
{
	const PbTypeDef *a = left;
	const PbTypeDef *b = right;

	return a->is_enum == b->is_enum && a->is_closed == b->is_closed &&
		   a->is_map_entry == b->is_map_entry && same_string(a->name, b->name) &&
		   same_each(&a->oneofs, &b->oneofs, same_string) &&
		   same_each(&a->declared, &b->declared, a->is_enum ? same_value : same_field);
}

bool
pb_same_file(const PbFile *a, const PbFile *b)
{
	return same_string(a->name, b->name) && same_each(&a->imports, &b->imports, same_string) &&
		   same_each(&a->types, &b->types, same_type) &&
		   same_each(&a->extensions, &b->extensions, same_field);
}
