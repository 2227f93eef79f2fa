/*
 * items.h
 *	  The elements of an array that a query builds, as a string that can only be returned.
 *
 * Items follow one another, so concatenating strings makes an array. Each is a Value, which for a
 * string holds no address and is followed by the bytes.
 */
#ifndef CORE_SCALAR_ITEMS_H
#define CORE_SCALAR_ITEMS_H

#include "core/scalar/text.h"

CORE_FN uint64_t
item_bytes(Value value, bool is_string)
{
	return sizeof(Value) + (is_string ? value.length : 0);
}

CORE_FN void
item_write(uint8_t *to, Value value, bool is_string)
{
	Value header = is_string ? value_string(NULL, value.length) : value;

	memcpy(to, &header, sizeof(header));
	for (uint32_t i = 0; is_string && i < value.length; i++)
		to[sizeof(header) + i] = text_byte(value, i);
}

/* Reads the item at *at, and moves past it. */
CORE_FN Value
item_next(const uint8_t **at, bool is_string)
{
	Value value;

	memcpy(&value, *at, sizeof(value));
	if (is_string)
		value.bytes = *at + sizeof(value);
	*at += item_bytes(value, is_string);
	return value;
}

#endif /* CORE_SCALAR_ITEMS_H */
