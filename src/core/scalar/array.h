/*
 * array.h
 *	  Elements that are ready to be unnested: a Value whose bytes point to "length" Values.
 */
#ifndef CORE_SCALAR_ARRAY_H
#define CORE_SCALAR_ARRAY_H

#include "core/scalar/list.h"

/* Makes *array one of so many elements, and returns those to fill; or NULL if there is no room. */
CORE_FN Value *
array_create(Value *array, uint32_t count, const Arena *arena)
{
	*array = value_string(arena_take(arena, (uint64_t) count * sizeof(Value)), count);
	return (Value *) array->bytes;
}

/* Replaces a list by its elements. */
CORE_COLD bool
array_of_list(Value *array, ValueType type, const Arena *arena)
{
	ListReader reader = list_reader(*array, type);
	int64_t count = list_count(*array, type);
	Value *element = count >= 0 ? array_create(array, (uint32_t) count, arena) : NULL;

	for (; element != NULL && list_next(&reader, element); element++)
		if (!list_take(&reader, element, arena))
			return false;
	return element != NULL;
}

/*
 * Replaces an array by its string of core/scalar/list.h. False if that is too long, or the arena
 * full.
 */
CORE_FN bool
array_to_list(Value *array, ValueType type, const Arena *arena)
{
	const Value *elements = (const Value *) array->bytes;
	uint64_t length = 0;

	for (uint32_t i = 0; i < array->length; i++)
		length += list_put(NULL, elements[i], type);

	/* PostgreSQL's form has a header, and may be longer for each element. */
	if (length + 16 * ((uint64_t) array->length + 2) > MAX_STRING_BYTES)
		return false;

	uint8_t *list = arena_take(arena, length);
	uint8_t *to = list;

	for (uint32_t i = 0; list != NULL && i < array->length; i++)
		to += list_put(to, elements[i], type);
	*array = value_string(list, (uint32_t) length);
	return list != NULL;
}

#endif /* CORE_SCALAR_ARRAY_H */
