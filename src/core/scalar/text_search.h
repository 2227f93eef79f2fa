/*
 * text_search.h
 *	  Finding one string in another. In valid UTF-8 a match of bytes is a match of characters.
 */
#ifndef CORE_SCALAR_TEXT_SEARCH_H
#define CORE_SCALAR_TEXT_SEARCH_H

#include "core/scalar/text.h"

#define NOT_FOUND UINT32_MAX

/* A try that fails after so many equal bytes shows that the strings repeat themselves. */
#define LONG_TRY_BYTES 32
#define ROLLING_FACTOR UINT64_C(0x9E3779B97F4A7C15)

/* How many of the part's first bytes the text has from this place on. It is long enough for all. */
CORE_FN uint32_t
text_common_bytes(Value text, uint32_t from, Value part)
{
	uint32_t i = 0;

	while (i < part.length && text_byte(text, from + i) == text_byte(part, i))
		i++;
	return i;
}

/* As text_find(), for a part that is not empty. A rolling hash spares it nearly every try. */
CORE_COLD uint32_t
text_find_by_hash(Value text, Value part, uint32_t from)
{
	uint64_t wanted = 0;
	uint64_t hash = 0;
	uint64_t leaving = 1; /* the weight of a byte that has just left the window */

	for (uint32_t i = 0; i < part.length; i++, leaving *= ROLLING_FACTOR)
		wanted = wanted * ROLLING_FACTOR + text_byte(part, i);
	for (uint32_t end = from; end < text.length; end++)
	{
		hash = hash * ROLLING_FACTOR + text_byte(text, end);
		if (end - from >= part.length)
			hash -= leaving * text_byte(text, from++);
		if (hash == wanted && end + 1 - from == part.length &&
			text_common_bytes(text, from, part) == part.length)
			return from;
	}
	return NOT_FOUND;
}

/* The first place at or after "from" where the text has the part, or NOT_FOUND. */
CORE_FN uint32_t
text_find(Value text, Value part, uint32_t from)
{
	uint8_t second = part.length > 1 ? text_byte(part, 1) : 0;

	for (; from + part.length <= text.length; from++)
	{
		if (part.length > 0)
			from = text_find_bytes(text, text_byte(part, 0), second, from);
		if (from + part.length > text.length)
			break;

		uint32_t common = text_common_bytes(text, from, part);

		if (common == part.length)
			return from;
		if (common >= LONG_TRY_BYTES)
			return text_find_by_hash(text, part, from + 1);
	}
	return NOT_FOUND;
}

/* As strpos(). */
CORE_FN uint32_t
text_position(Value text, Value part, bool utf8)
{
	uint32_t at = text_find(text, part, 0);

	if (at == NOT_FOUND)
		return 0;
	return 1 + (text_slice(&text, 0, at) ? text_characters(text, utf8) : at);
}

/* As split_part(), for a field other than 0. Returns as text_slice() does. */
CORE_FN bool
text_split_part(Value *text, Value separator, int64_t field)
{
	uint32_t from = 0;

	if (separator.length == 0)
		return field == 1 || field == -1 || text_slice(text, 0, 0);

	/* Separators may overlap, so even fields counted from the end are found from the start. */
	if (field < 0)
	{
		field += 2;
		for (uint32_t at = 0; (at = text_find(*text, separator, at)) != NOT_FOUND;
			 at += separator.length)
			field++;
	}
	for (; field > 0; field--)
	{
		uint32_t at = text_find(*text, separator, from);

		if (field == 1)
			return text_slice(text, from, CORE_MIN(at, text->length));
		if (at == NOT_FOUND)
			break;
		from = at + separator.length;
	}
	return text_slice(text, 0, 0);
}

/* As replace(). Returns the result's length, and writes it too unless "out" is NULL. */
CORE_FN uint64_t
text_replace(Value text, Value old_part, Value new_part, uint8_t *out)
{
	uint64_t length = 0;

	for (uint32_t from = 0;;)
	{
		uint32_t at = old_part.length == 0 ? NOT_FOUND : text_find(text, old_part, from);
		uint32_t kept = CORE_MIN(at, text.length) - from;

		for (uint32_t i = 0; out != NULL && i < kept; i++)
			out[length + i] = text_byte(text, from + i);
		length += kept;
		if (at == NOT_FOUND)
			return length;
		for (uint32_t i = 0; out != NULL && i < new_part.length; i++)
			out[length + i] = text_byte(new_part, i);
		length += new_part.length;
		from = at + old_part.length;
	}
}

#endif /* CORE_SCALAR_TEXT_SEARCH_H */
