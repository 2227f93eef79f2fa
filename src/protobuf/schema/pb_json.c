/*
 * pb_json.c
 *	  Protobuf's canonical JSON for ordinary messages, as Python's json_format prints it.
 */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "protobuf/schema/pb_json.h"

#define NUMBER_BYTES 32

bool
pb_json_token(PbJson *json, PbToken token)
{
	return json->put(json, token, (PbBytes){0});
}

bool
pb_json_word(PbJson *json, PbToken token, const char *word)
{
	return json->put(json, token, (PbBytes){(const uint8_t *) word, (uint32_t) strlen(word)});
}

/* Even a string that parsing does not check must be text here. */
bool
pb_json_text(PbJson *json, PbToken token, const PbItem *item)
{
	PbInput *input = &json->input;

	input->offset = item->begin;
	input->status = pb_check_string(input->bytes, &input->offset, item->end, false);
	return input->status == PB_OK &&
		   json->put(json, token, (PbBytes){input->bytes + item->begin, item->end - item->begin});
}

PbItem
pb_last_item(const PbFieldDef *field, PbRun run)
{
	return run.count > 0 ? *(PbItem *) run.items[run.count - 1] : (PbItem){.field = field};
}

static bool
put_base64(PbJson *json, const uint8_t *bytes, uint32_t length)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint8_t *text = pb_allocate(divide_up(length, 3) * 4);
	uint32_t used = 0;

	for (uint32_t at = 0; at < length; at += 3)
	{
		uint32_t count = CORE_MIN(3, length - at);
		uint32_t bits = 0;

		pb_poll();
		for (uint32_t i = 0; i < count; i++)
			bits |= (uint32_t) bytes[at + i] << (16 - 8 * i);
		for (uint32_t i = 0; i < 4; i++)
			text[used++] = i <= count ? digits[(bits >> (18 - 6 * i)) & 63] : '=';
	}

	bool ok = json->put(json, PB_JSON_STRING, (PbBytes){text, used});

	pb_release(text);
	return ok;
}

/* The fewest digits that read back the same, but for a float at least FLT_DIG are tried. */
static bool
put_float(PbJson *json, double number, bool is_single)
{
	int precision = is_single ? FLT_DIG : fabs(number) < DBL_MIN ? 1 : DBL_DIG;
	char text[NUMBER_BYTES];

	if (!isfinite(number))
		return pb_json_word(json, PB_JSON_STRING,
							isnan(number) ? "NaN"
							: number > 0  ? "Infinity"
										  : "-Infinity");
	for (;; precision++)
	{
		(void) snprintf(text, sizeof(text), "%.*g", precision, number);
		if (precision >= DBL_DECIMAL_DIG ||
			(is_single ? (float) strtod(text, NULL) : strtod(text, NULL)) == number)
			return pb_json_word(json, PB_JSON_NUMBER, text);
	}
}

static bool
put_integer(PbJson *json, PbToken token, int64_t integer, PbType type)
{
	bool is_negative = integer < 0 && !pb_type_in(type, PB_TYPES_UNSIGNED64);
	uint64_t magnitude = is_negative ? 0 - (uint64_t) integer : (uint64_t) integer;
	char text[NUMBER_BYTES] = {0};
	char *start = text + sizeof(text) - 1;

	do
		*--start = (char) ('0' + magnitude % 10);
	while ((magnitude /= 10) > 0);
	if (is_negative)
		*--start = '-';
	return pb_json_word(json, token, start);
}

static bool
put_enum(PbJson *json, const PbTypeDef *type, int32_t number)
{
	const PbValueDef *value = pb_value_by_number(type, number);

	if (type->known == PB_KNOWN_NULL_VALUE)
		return pb_json_token(json, PB_JSON_NULL);
	return value != NULL ? pb_json_word(json, PB_JSON_STRING, value->name)
						 : put_integer(json, PB_JSON_NUMBER, number, PB_TYPE_ENUM);
}

static bool
put_scalar(PbJson *json, const PbItem *item)
{
	const uint8_t *bytes = json->input.bytes + item->begin;
	uint32_t length = item->end - item->begin;
	PbType type = item->field->type;

	switch (type)
	{
		case PB_TYPE_STRING:
			return pb_json_text(json, PB_JSON_STRING, item);
		case PB_TYPE_BYTES:
			return put_base64(json, bytes, length);
		case PB_TYPE_FLOAT:
		case PB_TYPE_DOUBLE:
			return put_float(json, pb_item_float(&json->input, item), type == PB_TYPE_FLOAT);
		case PB_TYPE_BOOL:
			return pb_json_token(json, pb_item_integer(&json->input, item) ? PB_JSON_TRUE
																		   : PB_JSON_FALSE);
		case PB_TYPE_ENUM:
			return put_enum(json, item->field->target,
							(int32_t) pb_item_integer(&json->input, item));
		case PB_TYPE_INT64:
		case PB_TYPE_UINT64:
		case PB_TYPE_SINT64:
		case PB_TYPE_FIXED64:
		case PB_TYPE_SFIXED64:
			return put_integer(json, PB_JSON_STRING, pb_item_integer(&json->input, item), type);
		default:
			return put_integer(json, PB_JSON_NUMBER, pb_item_integer(&json->input, item), type);
	}
}

/* The one value that these items make, in a message that lies this deep. No items make zero. */
bool
pb_json_value(PbJson *json, const PbFieldDef *field, PbRun run, uint32_t depth)
{
	PbItem last = pb_last_item(field, run);

	pb_poll();
	if (field->type == PB_TYPE_MESSAGE)
		return pb_json_message(json, field->target, run, depth + 1);
	return put_scalar(json, &last);
}

bool
pb_json_entry(PbJson *json, const PbTypeDef *type, PbRun pieces, uint32_t depth)
{
	PbContents contents = pb_gather(&json->input, type, pieces);
	PbItem key = pb_last_item(pb_field_by_number(type, 1), pb_run_of(&contents, 1));
	bool ok;

	if (key.field->type == PB_TYPE_STRING)
		ok = pb_json_text(json, PB_JSON_KEY, &key);
	else if (key.field->type == PB_TYPE_BOOL)
		ok =
			pb_json_word(json, PB_JSON_KEY, pb_item_integer(&json->input, &key) ? "true" : "false");
	else
		ok = put_integer(json, PB_JSON_KEY, pb_item_integer(&json->input, &key), key.field->type);
	ok = ok && pb_json_value(json, pb_field_by_number(type, 2), pb_run_of(&contents, 2), depth);
	pb_release_contents(&contents);
	return ok;
}

/* Takes a packed run's next value that its enum does not ignore. False at the end. */
static bool
take_packed(const PbJson *json, PbItem *left, PbItem *value)
{
	while (left->begin < left->end)
	{
		*value = (PbItem){.field = left->field, .begin = left->begin};
		(void) pb_skip_number(json->input.bytes, &left->begin, left->end,
							  pb_type_wire(left->field->type));
		value->end = left->begin;
		pb_poll();
		if (pb_item_is_known(&json->input, value))
			return true;
	}
	return false;
}

/* An array, or for a map an object. */
bool
pb_json_repeated(PbJson *json, const PbFieldDef *field, PbRun run, uint32_t depth)
{
	bool is_map = pb_is_map(field);
	bool ok = pb_json_token(json, is_map ? PB_JSON_OBJECT : PB_JSON_ARRAY);

	for (uint32_t i = 0; ok && i < run.count; i++)
	{
		PbRun one = {run.items + i, 1};
		PbItem left = *(PbItem *) run.items[i];
		PbItem value;

		if (is_map)
			ok = pb_json_entry(json, field->target, one, depth + 1);
		else if (!left.is_packed)
			ok = pb_json_value(json, field, one, depth);
		while (ok && left.is_packed && take_packed(json, &left, &value))
			ok = put_scalar(json, &value);
	}
	return ok && pb_json_token(json, is_map ? PB_JSON_OBJECT_END : PB_JSON_ARRAY_END);
}

/* Empty lists are left out, and so are zeros in fields without presence; -0.0 is no zero. */
static bool
is_printed(const PbJson *json, const PbFieldDef *field, PbRun run)
{
	PbItem item = pb_last_item(field, run);
	PbItem value;

	if (field->flags & PB_FIELD_REPEATED)
	{
		for (uint32_t i = 0; i < run.count; i++)
		{
			item = *(PbItem *) run.items[i];
			if (!item.is_packed || take_packed(json, &item, &value))
				return true;
		}
		return false;
	}
	if ((field->flags & PB_FIELD_PRESENCE) || field->type == PB_TYPE_MESSAGE)
		return true;
	if (pb_type_in(field->type, PB_TYPES_DELIMITED))
		return item.end > item.begin;
	return pb_item_integer(&json->input, &item) != 0;
}

/* Keys and values, without the braces. */
bool
pb_json_fields(PbJson *json, const PbContents *contents, uint32_t depth)
{
	bool ok = true;
	PbRun run;

	for (uint32_t i = 0; ok && i < contents->items.count; i += run.count)
	{
		run = pb_run_at(contents, i);

		const PbFieldDef *field = ((PbItem *) run.items[0])->field;

		if (is_printed(json, field, run))
			ok = pb_json_word(json, PB_JSON_KEY, field->json_key) &&
				 (field->flags & PB_FIELD_REPEATED ? pb_json_repeated(json, field, run, depth)
												   : pb_json_value(json, field, run, depth));
	}
	return ok;
}

bool
pb_json_message(PbJson *json, const PbTypeDef *type, PbRun pieces, uint32_t depth)
{
	PbContents contents = pb_gather(&json->input, type, pieces);
	bool ok;

	if (pieces.count > 0)
		json->input.offset = ((PbItem *) pieces.items[0])->begin;
	if (type->known != PB_KNOWN_NOT)
		ok = pb_json_known(json, type, &contents, depth);
	else
		ok = pb_json_token(json, PB_JSON_OBJECT) && pb_json_fields(json, &contents, depth) &&
			 pb_json_token(json, PB_JSON_OBJECT_END);
	pb_release_contents(&contents);
	return ok;
}
