/*
 * list.h
 *	  A one-dimensional SQL array, written as a string.
 *
 * The elements follow each other. A NULL is the byte LIST_NULL. Any other is LIST_VALUE and then
 *
 *	an integer:	8 bytes, the highest first, with the sign bit inverted
 *	a numeric:	likewise in 12 bytes; it must be a whole number of scale 0
 *	a float:	its 8 bytes, the highest first
 *	a string:	its bytes, with 255 after each zero, then two zeros
 *
 * So lists of anything but floats compare as PostgreSQL compares the arrays in COLLATE "C", and may
 * be grouped, sorted and returned like any other string.
 */
#ifndef CORE_SCALAR_LIST_H
#define CORE_SCALAR_LIST_H

#include "core/scalar/compare.h"

#define LIST_VALUE 1
#define LIST_NULL 2

CORE_FN uint32_t
list_number_width(ValueType type)
{
	return type == VALUE_NUMERIC ? 12 : 8;
}

/* Floats have no bit inverted. */
CORE_FN UWide
list_sign_bit(ValueType type)
{
	return (UWide) (type != VALUE_FLOAT) << (8 * list_number_width(type) - 1);
}

/* Returns the element's length in a list, and writes it unless "to" is NULL. */
CORE_FN uint64_t
list_put(uint8_t *to, Value value, ValueType type)
{
	uint64_t length = 1;

	if (to != NULL)
		to[0] = value.is_null ? LIST_NULL : LIST_VALUE;
	if (value.is_null)
		return length;
	if (type != VALUE_STRING)
	{
		uint32_t width = list_number_width(type);
		UWide bits = (UWide) (type == VALUE_NUMERIC ? decimal_mantissa(value) : value.i);

		bits ^= list_sign_bit(type);
		for (uint32_t i = 0; to != NULL && i < width; i++)
			to[width - i] = (uint8_t) (bits >> (8 * i));
		return length + width;
	}

	for (uint32_t i = 0; i < value.length; i++)
	{
		uint8_t byte = text_byte(value, i);

		if (to != NULL)
		{
			to[length] = byte;
			to[length + 1] = 255; /* overwritten unless the byte is zero */
		}
		length += 1 + (byte == 0);
	}
	if (to != NULL)
		to[length] = to[length + 1] = 0;
	return length + 2;
}

/*
 * Reads the element at *at, which is before the end, and moves past it. A string is still as the
 * list has it, less the two zeros: see list_unescape(). It never reads past the end, whatever the
 * bytes.
 */
CORE_FN Value
list_next(const uint8_t **at, const uint8_t *end, ValueType type)
{
	if (*(*at)++ != LIST_VALUE)
		return value_null();

	const uint8_t *start = *at;

	if (type == VALUE_STRING)
	{
		const uint8_t *last = start;

		while (end - last > 2 && (last[0] != 0 || last[1] != 0))
			last += 1 + (last[0] == 0);
		*at = end - last > 2 ? last + 2 : end;
		return value_string(start, (uint32_t) (last - start));
	}

	UWide bits = 0;

	while (*at < end && *at < start + list_number_width(type))
		bits = bits << 8 | *(*at)++;
	if (type == VALUE_NUMERIC)
		return value_decimal((Wide) bits - (Wide) list_sign_bit(type), 0);
	return value_int((int64_t) (uint64_t) (bits ^ list_sign_bit(type)));
}

/* Copies the true bytes of a string from list_next(), and returns how many they are. */
CORE_FN uint32_t
list_unescape(uint8_t *to, Value element)
{
	uint32_t length = 0;

	for (uint32_t i = 0; i < element.length; i += 1 + (element.bytes[i] == 0))
		to[length++] = element.bytes[i];
	return length;
}

#endif /* CORE_SCALAR_LIST_H */
