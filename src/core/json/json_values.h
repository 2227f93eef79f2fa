/*
 * json_values.h
 *	  Making SQL values of what a path has found in a jsonb document.
 */
#ifndef CORE_JSON_JSON_VALUES_H
#define CORE_JSON_JSON_VALUES_H

#include "core/json/json_text.h"
#include "core/scalar/array.h"

typedef enum JsonUse
{
	JSON_AS_JSONB,
	JSON_AS_TEXT, /* which may be an integer's digits */
	JSON_AS_NUMERIC,
	JSON_AS_PARSED, /* the numeric that its text would be read as */
	JSON_AS_BOOLEAN,
	JSON_AS_KIND,
	JSON_AS_LENGTH,
	N_JSON_USES
} JsonUse;

CORE_FN ValueType
json_use_type(JsonUse use)
{
	return use <= JSON_AS_TEXT ? VALUE_STRING : use <= JSON_AS_PARSED ? VALUE_NUMERIC : VALUE_INT;
}

CORE_FN Value
json_number(Json json)
{
	Value bytes = json_number_bytes(json);

	return json.kind == JSON_NUMBER ? stored_numeric_value(bytes.bytes, bytes.length)
									: value_decimal(0, DECIMAL_UNFIT);
}

/* A container is a document as it lies. */
CORE_FN bool
json_as_document(Json json, Value *result, const Arena *arena)
{
	uint64_t words = (uint64_t) (JSON_HAS_END | json.kind << JSON_KIND_SHIFT | json.length) << 32 |
					 JSON_MARKS_ARRAY | JSON_MARKS_SCALAR | 1;
	Writer writer = {NULL, sizeof(words) + json.length};

	*result = json_bytes(json);
	if (json_is_container(json))
		return true;
	if (!writer_reserve(&writer, arena, result))
		return false;
	*(uint64_t *) writer.bytes = words;
	writer.length = sizeof(words);
	write_part(&writer, json_bytes(json), 0, json.length);
	return true;
}

CORE_FN bool
json_as_text(Json json, Value *result, const Arena *arena)
{
	Writer writer = {NULL, 0};

	*result = json.kind == JSON_NULL ? value_null() : json_bytes(json);
	if (json.kind == JSON_NULL || json.kind == JSON_STRING)
		return true;

	Value number = json_number(json);

	if (number.form == 0 && decimal_is_narrow(number))
	{
		*result = value_digits(number.i);
		return true;
	}
	return write_json(&writer, json) && writer_reserve(&writer, arena, result) &&
		   write_json(&writer, json);
}

/* What is missing is NULL. False on a row error. */
CORE_COLD bool
json_value(Json json, JsonUse use, Value *result, const Arena *arena)
{
	*result = value_null();
	if (json.kind >= JSON_MISSING)
		return json.kind == JSON_MISSING;
	switch (use)
	{
		case JSON_AS_JSONB:
			return json_as_document(json, result, arena);
		case JSON_AS_TEXT:
			return json_as_text(json, result, arena);
		case JSON_AS_PARSED:
			if (json.kind == JSON_STRING)
				return parse_number(json_bytes(json), SYNTAX_FLOAT, result);
			return json.kind == JSON_NULL || (*result = json_number(json)).form != DECIMAL_UNFIT;
		case JSON_AS_NUMERIC:
			*result = json_number(json);
			return result->form != DECIMAL_UNFIT;
		case JSON_AS_BOOLEAN:
			*result = value_int(json.kind == JSON_TRUE);
			return json.kind == JSON_TRUE || json.kind == JSON_FALSE;
		case JSON_AS_KIND:
			*result = value_int(json.kind);
			return true;
		default:
			*result = value_int(json.kind == JSON_ARRAY ? json_count(json) : 0);
			return json.kind == JSON_ARRAY;
	}
}

/* As an array of core/scalar/array.h. */
CORE_COLD bool
json_elements(Json json, JsonUse use, Value *result, const Arena *arena)
{
	*result = value_null();
	if (json.kind != JSON_ARRAY)
		return json.kind == JSON_MISSING;

	Value *elements = array_create(result, json_count(json), arena);

	for (uint32_t i = 0; elements != NULL && i < result->length; i++)
		if (!json_value(json_child(json, i), use, &elements[i], arena))
			return false;
	return elements != NULL;
}

#endif /* CORE_JSON_JSON_VALUES_H */
