/*
 * array.h
 *	  An array getter's result within a program: a Value whose bytes point to "length" Values.
 */
#ifndef CORE_SCALAR_ARRAY_H
#define CORE_SCALAR_ARRAY_H

#include "core/base/arena.h"
#include "core/scalar/list.h"

/* As "sought = ANY (array)". */
CORE_COLD Value
array_contains(Value array, Value sought, ValueType type)
{
	bool unknown = array.is_null;

	for (uint32_t i = 0; !array.is_null && i < array.length; i++)
	{
		Value element = ((const Value *) array.bytes)[i];

		if (element.is_null || sought.is_null)
			unknown = true;
		else if (value_same(element, sought, type))
			return value_int(1);
	}
	return unknown ? value_null() : value_int(0);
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
