/*
 * list.h
 *	  A SQL array, written as a string.
 *
 * The elements follow each other. A NULL is the byte LIST_NULL. Any other is LIST_VALUE and then
 *
 * 	an integer:	8 bytes, the highest first, with the sign bit inverted
 * 	a float:	its 8 bytes, the highest first
 * 	a numeric:	12 bytes of its mantissa and 2 of its form, likewise
 * 	a string:	its bytes, with 255 after each zero, then two zeros
 *
 * So joining two lists joins their arrays, and lists of integers or strings compare as PostgreSQL
 * compares the arrays in COLLATE "C".
 *
 * An array with several dimensions, another first subscript than 1, or a numeric that does not fit
 * is LIST_RAW and then PostgreSQL's own bytes. It can be returned, and all else is a row error.
 */
#ifndef CORE_SCALAR_LIST_H
#define CORE_SCALAR_LIST_H

#include "core/base/arena.h"
#include "core/scalar/compare.h"

#define LIST_VALUE 1
#define LIST_NULL 2
#define LIST_RAW 3

/* Comparing each element of a list with each of another takes no more steps than this. */
#define MAX_LIST_STEPS (1u << 26)

CORE_FN uint32_t
list_number_width(ValueType type)
{
	return type == VALUE_NUMERIC ? 14 : 8;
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
		UWide bits = type == VALUE_NUMERIC
						 ? (UWide) decimal_mantissa(value) << 16 | value.form
						 : (uint64_t) value.i ^ (type == VALUE_INT ? SIGN_BIT : 0);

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

/* It reads nothing outside the list, whatever the bytes. */
typedef struct ListReader
{
	Value list;
	uint32_t at;
	uint32_t n_zeros; /* in the latest element, if it is a string */
	ValueType type;
	bool failed; /* the list is raw, or damaged */
} ListReader;

CORE_FN ListReader
list_reader(Value list, ValueType type)
{
	ListReader reader = {list, 0, 0, type, list.form != 0};

	return reader;
}

CORE_FN Value
list_read_string(ListReader *reader)
{
	Value list = reader->list;
	uint32_t start = reader->at;
	uint32_t end = text_find_bytes(list, 0, 0, start);

	for (; end + 1 < list.length && list.bytes[end + 1] != 0; reader->n_zeros++)
		end = text_find_bytes(list, 0, 0, end + 2);
	reader->failed |= end + 1 >= list.length;
	reader->at = end + 2;
	return value_string(list.bytes + start, end - start);
}

CORE_FN Value
list_read_number(ListReader *reader)
{
	const uint8_t *bytes = reader->list.bytes + reader->at;

	reader->at += list_number_width(reader->type);
	reader->failed |= reader->at > reader->list.length;
	if (reader->failed)
		return value_null();

	uint64_t first = swap_bytes(load_bytes(bytes, 8));

	if (reader->type != VALUE_NUMERIC)
		return value_int((int64_t) (first ^ (reader->type == VALUE_INT ? SIGN_BIT : 0)));

	uint64_t rest = swap_bytes(load_bytes(bytes + 8, 6)) >> 16;
	Value number = value_decimal((Wide) ((UWide) first << 32 | rest >> 16), (uint16_t) rest);

	reader->failed |= !decimal_is_valid(number) || number.form == DECIMAL_UNFIT;
	return number;
}

/* False at the end, or if it has failed. A string is still as the list has it. */
CORE_COLD bool
list_next(ListReader *reader, Value *element)
{
	if (reader->failed || reader->at >= reader->list.length)
		return false;

	uint8_t tag = reader->list.bytes[reader->at++];

	reader->n_zeros = 0;
	reader->failed = tag != LIST_VALUE && tag != LIST_NULL;
	*element = tag != LIST_VALUE			  ? value_null()
			   : reader->type == VALUE_STRING ? list_read_string(reader)
											  : list_read_number(reader);
	return !reader->failed;
}

/* Copies the true bytes of the reader's latest string, and returns them. */
CORE_FN Value
list_unescape(uint8_t *to, Value element)
{
	uint32_t length = 0;

	for (uint32_t i = 0; i < element.length; i += 1 + (element.bytes[i] == 0))
		to[length++] = element.bytes[i];
	return value_string(to, length);
}

/* Makes the reader's latest element a value like any other. False if the arena is full. */
CORE_FN bool
list_take(const ListReader *reader, Value *element, const Arena *arena)
{
	if (reader->n_zeros == 0)
		return true;

	uint8_t *bytes = arena_take(arena, element->length - reader->n_zeros);

	if (bytes != NULL)
		*element = list_unescape(bytes, *element);
	return bytes != NULL;
}

/* Is the reader's latest element this value? Neither is NULL. */
CORE_FN bool
list_element_is(const ListReader *reader, Value element, Value sought)
{
	if (reader->n_zeros == 0)
		return value_same(element, sought, reader->type);
	if (element.length - reader->n_zeros != sought.length)
		return false;
	for (uint32_t i = 0, at = 0; i < sought.length; at += 1 + (element.bytes[at] == 0))
		if (element.bytes[at] != text_byte(sought, i++))
			return false;
	return true;
}

/* -1 if the list cannot be read. */
CORE_FN int64_t
list_count(Value list, ValueType type)
{
	ListReader reader = list_reader(list, type);
	Value element;
	int64_t count = 0;

	while (list_next(&reader, &element))
		count++;
	return reader.failed ? -1 : count;
}

/* This and the rest replace *list by their result, and are false on a row error. */
CORE_COLD bool
list_subscript(Value *list, ValueType type, int64_t subscript, const Arena *arena)
{
	ListReader reader = list_reader(*list, type);

	for (int64_t i = 1; list_next(&reader, list); i++)
		if (i == subscript)
			return list_take(&reader, list, arena);
	*list = value_null();
	return !reader.failed;
}

/* As "sought = ANY (list)", for a value that is not NULL. */
CORE_COLD bool
list_contains(Value *list, ValueType type, Value sought)
{
	ListReader reader = list_reader(*list, type);
	Value element;

	*list = value_int(0);
	while (list->i == 0 && list_next(&reader, &element))
	{
		if (element.is_null)
			*list = value_null();
		else if (list_element_is(&reader, element, sought))
			*list = value_int(1);
	}
	return !reader.failed;
}

/* As @>, or with "any" as &&. A NULL equals nothing. Two lists escape their strings alike. */
CORE_COLD bool
list_covers(Value *list, ValueType type, Value other, bool any)
{
	ListReader wanted = list_reader(other, type);
	Value whole = *list;
	Value sought;
	Value element;

	if ((uint64_t) whole.length * other.length > MAX_LIST_STEPS)
		return false;
	for (*list = value_int(!any); list->i != any && list_next(&wanted, &sought);)
	{
		ListReader reader = list_reader(whole, type);

		list->i = false;
		while (!list->i && !sought.is_null && list_next(&reader, &element))
			list->i = value_same(element, sought, type);
		if (reader.failed)
			return false;
	}
	return !wanted.failed;
}

#endif /* CORE_SCALAR_LIST_H */
