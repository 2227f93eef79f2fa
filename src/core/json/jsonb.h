/*
 * jsonb.h
 *	  Finding values in a jsonb document, in PostgreSQL's stored form.
 *
 * A container is a header word, a word for each child, and the children's bytes. An object lists
 * its keys, sorted by length and then by bytes, before their values. A child's word has its kind,
 * and its length or, now and then, its end. A document that is one scalar is a marked array of
 * that.
 *
 * Nothing here reads outside the document, whatever its bytes.
 */
#ifndef CORE_JSON_JSONB_H
#define CORE_JSON_JSONB_H

#include "core/scalar/stored_numeric.h"
#include "core/scalar/text.h"

#define JSON_SIZE_MASK 0x0FFFFFFFu
#define JSON_KIND_SHIFT 28
#define JSON_HAS_END 0x80000000u

#define JSON_MARKS_SCALAR 0x10000000u
#define JSON_MARKS_OBJECT 0x20000000u
#define JSON_MARKS_ARRAY 0x40000000u

/* As they are stored, except that all containers are stored as JSON_ARRAY. */
typedef enum JsonKind
{
	JSON_STRING,
	JSON_NUMBER,
	JSON_FALSE,
	JSON_TRUE,
	JSON_NULL,
	JSON_ARRAY,
	JSON_OBJECT,
	JSON_MISSING,
	JSON_DAMAGED
} JsonKind;

/* A container's header and words are known to lie within its length. */
typedef struct Json
{
	const uint8_t *bytes;
	uint32_t length;
	uint32_t kind; /* JsonKind */
} Json;

CORE_FN Json
json_none(JsonKind kind)
{
	Json none = {NULL, 0, (uint32_t) kind};

	return none;
}

CORE_FN bool
json_is_container(Json json)
{
	return json.kind == JSON_ARRAY || json.kind == JSON_OBJECT;
}

/* Word 0 is the header. */
CORE_FN uint32_t
json_word(Json container, uint32_t position)
{
	return (uint32_t) load_bytes(container.bytes + 4 * (size_t) position, 4);
}

/* Of elements, or of pairs. */
CORE_FN uint32_t
json_count(Json container)
{
	return json_word(container, 0) & JSON_SIZE_MASK;
}

CORE_FN uint32_t
json_data_start(Json container)
{
	return 4 + json_count(container) * (container.kind == JSON_OBJECT ? 8 : 4);
}

CORE_FN Json
json_container(const uint8_t *bytes, uint32_t length)
{
	Json json = {bytes, length, JSON_ARRAY};

	if (length < 4)
		return json_none(JSON_DAMAGED);
	if (json_word(json, 0) & JSON_MARKS_OBJECT)
		json.kind = JSON_OBJECT;
	return json_data_start(json) <= length ? json : json_none(JSON_DAMAGED);
}

/* An object's values come after all its keys. The position must be one that it has. */
CORE_COLD Json
json_child(Json container, uint32_t position)
{
	uint32_t word = json_word(container, 1 + position);
	uint32_t kind = word >> JSON_KIND_SHIFT & 7;
	uint32_t data = json_data_start(container);
	uint64_t start = 0;

	for (uint32_t before = 0; position > 0 && !(before & JSON_HAS_END); position--)
	{
		before = json_word(container, position);
		start += before & JSON_SIZE_MASK;
	}

	uint64_t end = (word & JSON_SIZE_MASK) + ((word & JSON_HAS_END) ? 0 : start);

	if (kind == JSON_NUMBER || kind == JSON_ARRAY)
		start = round_up(start, 4);
	if (start > end || end > container.length - data || kind > JSON_ARRAY)
		return json_none(JSON_DAMAGED);

	Json child = {container.bytes + data + start, (uint32_t) (end - start), kind};

	return kind == JSON_ARRAY ? json_container(child.bytes, child.length) : child;
}

CORE_FN Json
json_of_document(Value document)
{
	Json root = json_container(document.bytes, document.form == 0 ? document.length : 0);

	if (root.kind != JSON_ARRAY || !(json_word(root, 0) & JSON_MARKS_SCALAR))
		return root;
	return json_count(root) == 1 ? json_child(root, 0) : json_none(JSON_DAMAGED);
}

CORE_FN Value
json_bytes(Json json)
{
	return value_string(json.bytes, json.length);
}

/* A number's stored form, less the header of its size, which has one byte or four. */
CORE_FN Value
json_number_bytes(Json number)
{
	uint32_t header = number.length > 0 && (number.bytes[0] & 1) ? 1 : CORE_MIN(number.length, 4);

	return value_string(number.bytes + header, number.length - header);
}

CORE_COLD Json
json_member(Json object, Value key)
{
	uint32_t count = json_count(object);

	for (uint32_t low = 0, high = count; low < high;)
	{
		uint32_t middle = (low + high) / 2;
		Json other = json_child(object, middle);

		if (other.kind != JSON_STRING)
			return json_none(JSON_DAMAGED);

		int order = other.length != key.length ? (other.length < key.length ? -1 : 1)
											   : text_compare(json_bytes(other), key);

		if (order == 0)
			return json_child(object, count + middle);
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return json_none(JSON_MISSING);
}

/* Bits that say what a step of a path may enter. */
#define ENTERS_OBJECT 1
#define ENTERS_ARRAY 2
#define ENTERS_SCALAR 4 /* as an array of one */

/* A path is steps end to end. Each is followed by its key, padded to a multiple of 4 bytes. */
typedef struct JsonStep
{
	uint32_t enters;
	int32_t index; /* from the end, if it is negative */
	uint32_t key_length;
} JsonStep;

CORE_FN uint64_t
json_step_bytes(const JsonStep *step)
{
	return sizeof(JsonStep) + round_up(step->key_length, 4);
}

CORE_FN bool
json_path_runs(const uint8_t *path, uint32_t length)
{
	uint64_t at = 0;

	while (at + sizeof(JsonStep) <= length)
		at += json_step_bytes((const JsonStep *) (path + at));
	return at == length;
}

CORE_FN Json
json_take_step(Json json, const JsonStep *step)
{
	if (json.kind == JSON_OBJECT)
		return (step->enters & ENTERS_OBJECT)
				   ? json_member(json, value_string((const uint8_t *) (step + 1), step->key_length))
				   : json_none(JSON_MISSING);

	bool is_array = json.kind == JSON_ARRAY;
	int64_t count = is_array ? json_count(json) : 1;
	int64_t index = step->index < 0 ? count + step->index : step->index;

	if (!(step->enters & (is_array ? ENTERS_ARRAY : ENTERS_SCALAR)) || index < 0 || index >= count)
		return json_none(JSON_MISSING);
	return is_array ? json_child(json, (uint32_t) index) : json;
}

CORE_COLD Json
json_follow(Value document, Value path)
{
	Json json = json_of_document(document);

	for (uint64_t at = 0; at < path.length && json.kind < JSON_MISSING;)
	{
		const JsonStep *step = (const JsonStep *) (path.bytes + at);

		json = json_take_step(json, step);
		at += json_step_bytes(step);
	}
	return json;
}

#endif /* CORE_JSON_JSONB_H */
