/*
 * pb_schema.c
 *	  Names in a protobuf schema, and finding things by them or by number.
 */
#include <stdlib.h>

#include "protobuf/schema/pb_schema.h"

void
pb_refuse_in(const PbFile *file, const char *what, const char *name, const char *fault)
{
	pb_refuse(pb_format("%s \"%s\" in file \"%s\" %s.", what, name, file->name, fault), NULL);
}

bool
pb_same_bytes(PbBytes a, PbBytes b)
{
	return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

char *
pb_copy_string(PbBytes bytes)
{
	char *string = pb_allocate((size_t) bytes.length + 1);

	if (bytes.length > 0)
		memcpy(string, bytes.bytes, bytes.length);
	return string;
}

char *
pb_camel_case(const char *name)
{
	char *result = pb_allocate(strlen(name) + 1);
	char *out = result;

	for (const char *c = name; *c != '\0'; c++)
		if (*c != '_')
			*out++ =
				(char) (c > name && c[-1] == '_' && *c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
	return result;
}

/* True for UTF-8 with no NUL. */
bool
pb_is_text(PbBytes bytes)
{
	uint32_t at = 0;

	return pb_check_string(bytes.bytes, &at, bytes.length, false) == PB_OK;
}

static int
compare_fields(const void *a, const void *b)
{
	return (int) ((const PbFieldDef *) a)->number - (int) ((const PbFieldDef *) b)->number;
}

static int
compare_values(const void *a, const void *b)
{
	int32_t left = ((const PbValueDef *) a)->number;
	int32_t right = ((const PbValueDef *) b)->number;

	return (left > right) - (left < right);
}

void
pb_sort_by_number(PbTypeDef *type)
{
	int (*compare)(const void *, const void *) = type->is_enum ? compare_values : compare_fields;
	PbVector sorted = {0};
	uint32_t kept = 0;

	for (uint32_t i = 0; i < type->declared.count; i++)
		pb_append(&sorted, type->declared.items[i]);
	pb_sort(&sorted, compare);
	for (uint32_t i = 0; i < sorted.count; i++)
		if (kept == 0 || compare(sorted.items[kept - 1], sorted.items[i]) != 0)
			sorted.items[kept++] = sorted.items[i];
	sorted.count = kept;
	type->by_number = sorted;
}

static int
compare_types(const void *a, const void *b)
{
	return strcmp(((const PbTypeDef *) a)->name, ((const PbTypeDef *) b)->name);
}

void
pb_sort_types(PbPool *pool)
{
	pb_sort(&pool->types, compare_types);
	for (uint32_t i = 0; i < pool->types.count; i++)
	{
		PbTypeDef *type = pool->types.items[i];

		type->pool = pool;
		type->position = i;
	}
}

/* The first item of a sorted list that equals the key, or NULL. */
static inline void *
search(const PbVector *list, const void *key, int (*compare)(const void *, const void *))
{
	uint32_t low = 0;
	uint32_t high = list->count;

	while (low < high)
	{
		uint32_t middle = low + (high - low) / 2;

		if (compare(list->items[middle], key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < list->count && compare(list->items[low], key) == 0 ? list->items[low] : NULL;
}

const PbFieldDef *
pb_field_by_number(const PbTypeDef *message, uint32_t number)
{
	PbFieldDef key = {.number = number};

	return search(&message->by_number, &key, compare_fields);
}

const PbValueDef *
pb_value_by_number(const PbTypeDef *type, int32_t number)
{
	PbValueDef key = {.number = number};

	return search(&type->by_number, &key, compare_values);
}

PbTypeDef *
pb_type_by_name(const PbPool *pool, const char *name)
{
	PbTypeDef key = {.name = name};

	return search(&pool->types, &key, compare_types);
}

bool
pb_type_is_hidden(const PbTypeDef *type)
{
	return type->position > 0 &&
		   compare_types(type->pool->types.items[type->position - 1], type) == 0;
}

bool
pb_is_nameable_message(const PbTypeDef *type)
{
	return !type->is_enum && !type->is_map_entry && !pb_type_is_hidden(type);
}

PbFile *
pb_file_by_name(const PbVector *files, const char *name)
{
	pb_poll();
	for (uint32_t i = 0; i < files->count; i++)
		if (strcmp(((PbFile *) files->items[i])->name, name) == 0)
			return files->items[i];
	return NULL;
}

bool
pb_file_imports(const PbFile *file, const char *name)
{
	pb_poll();
	for (uint32_t i = 0; i < file->imports.count; i++)
		if (strcmp(file->imports.items[i], name) == 0)
			return true;
	return false;
}

/* True if the fields are a key and a value, and nothing else. */
bool
pb_has_entry_shape(const PbTypeDef *message)
{
	const PbFieldDef *key = pb_field_by_number(message, 1);
	const PbFieldDef *value = pb_field_by_number(message, 2);

	return message->declared.count == 2 && key != NULL && value != NULL &&
		   pb_type_in(key->type, PB_TYPES_KEY & ~(PB_TYPE_BIT(BYTES) | PB_TYPE_BIT(ENUM))) &&
		   key->oneof == 0 && value->oneof == 0 &&
		   !((key->flags | value->flags) &
			 (PB_FIELD_REPEATED | PB_FIELD_REQUIRED | PB_FIELD_GROUP));
}

bool
pb_is_map(const PbFieldDef *field)
{
	return (field->flags & PB_FIELD_REPEATED) && field->target != NULL &&
		   field->target->is_map_entry;
}
