/*
 * json_text.h
 *	  Printing a jsonb value, as PostgreSQL does.
 */
#ifndef CORE_JSON_JSON_TEXT_H
#define CORE_JSON_JSON_TEXT_H

#include "core/json/jsonb.h"
#include "core/parse/parse.h"
#include "core/scalar/writer.h"

/* A value that nests deeper is a row error to print. */
#define MAX_PRINT_DEPTH 12

CORE_FN void
write_quoted(Writer *writer, Json string)
{
	write_byte(writer, '"');
	for (uint32_t i = 0; i < string.length; i++)
	{
		uint8_t byte = string.bytes[i];
		uint8_t letter = byte >= '\b' && byte <= '\r' ? (uint8_t) "btn\0fr"[byte - '\b'] : 0;

		if (byte < ' ' || byte == '"' || byte == '\\')
			write_byte(writer, '\\');
		if (byte >= ' ' || letter != 0)
			write_byte(writer, letter != 0 ? letter : byte);
		else
		{
			write_word(writer, word_of(byte < 16 ? "u000" : "u001"));
			write_byte(writer, (uint8_t) "0123456789abcdef"[byte % 16]);
		}
	}
	write_byte(writer, '"');
}

/* The decimal digit that stands for this power of ten. */
CORE_FN uint32_t
stored_decimal(const StoredNumeric *number, int32_t power)
{
	int32_t position = number->weight - (power >> 2);

	if (position < 0 || position >= number->n_digits)
		return 0;
	return stored_word(number->digits, position) / (uint32_t) power_of_ten(power & 3) % 10;
}

CORE_FN bool
write_number(Writer *writer, Json json)
{
	Value bytes = json_number_bytes(json);
	StoredNumeric number;

	if (!stored_numeric_open(bytes.bytes, bytes.length, &number))
		return false;

	int32_t power = CORE_MAX(BASE_DECIMALS * number.weight + 3, 0);

	while (power > 0 && stored_decimal(&number, power) == 0)
		power--;
	if (number.negative)
		write_byte(writer, '-');
	for (; power >= -number.scale; power--)
	{
		if (power == -1)
			write_byte(writer, '.');
		write_byte(writer, '0' + stored_decimal(&number, power));
	}
	return true;
}

CORE_COLD bool
write_scalar(Writer *writer, Json json)
{
	if (json.kind == JSON_NUMBER)
		return write_number(writer, json);
	if (json.kind == JSON_STRING)
		write_quoted(writer, json);
	else
		write_word(writer, json.kind == JSON_TRUE	 ? word_of("true")
						   : json.kind == JSON_FALSE ? word_of("false")
													 : word_of("null"));
	return json.kind <= JSON_NULL;
}

CORE_COLD bool
write_json(Writer *writer, Json json)
{
	Json open[MAX_PRINT_DEPTH];
	uint32_t done[MAX_PRINT_DEPTH];
	uint32_t depth = 0;

	while (writer->length <= MAX_STRING_BYTES)
	{
		if (json_is_container(json) ? depth == MAX_PRINT_DEPTH : !write_scalar(writer, json))
			return false;
		if (json_is_container(json))
		{
			write_byte(writer, json.kind == JSON_OBJECT ? '{' : '[');
			open[depth] = json;
			done[depth++] = 0;
		}
		while (depth > 0 && done[depth - 1] == json_count(open[depth - 1]))
			write_byte(writer, open[--depth].kind == JSON_OBJECT ? '}' : ']');
		if (depth == 0)
			return true;

		Json parent = open[depth - 1];
		uint32_t position = done[depth - 1]++;

		write_word(writer, position > 0 ? word_of(", ") : 0);
		json = json_child(parent, position);
		if (parent.kind == JSON_ARRAY)
			continue;
		if (!write_scalar(writer, json))
			return false;
		write_word(writer, word_of(": "));
		json = json_child(parent, json_count(parent) + position);
	}
	return false;
}

#endif /* CORE_JSON_JSON_TEXT_H */
