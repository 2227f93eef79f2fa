/*
 * pb_json_known.c
 *	  The JSON of Google's well-known types. pb_classify() has checked their fields.
 */
#include <stdlib.h>
#include <time.h>

#include "core/protobuf/pb_value.h"
#include "protobuf/schema/pb_json.h"

#define LONGEST_DURATION 315576000000 /* 10000 years */

static bool
complain(PbJson *json, const char *complaint)
{
	json->complaint = complaint;
	return false;
}

static PbItem
field_item(const PbTypeDef *type, const PbContents *contents, uint32_t number)
{
	return pb_last_item(pb_field_by_number(type, number), pb_run_of(contents, number));
}

/* No digits, or 3, 6 or 9 after a point. */
static const char *
fraction(int nanos)
{
	if (nanos % 1000 != 0)
		return pb_format(".%09d", nanos);
	if (nanos % 1000000 != 0)
		return pb_format(".%06d", nanos / 1000);
	return nanos != 0 ? pb_format(".%03d", nanos / 1000000) : "";
}

static bool
put_timestamp(PbJson *json, int64_t seconds, int nanos)
{
	time_t moment = (time_t) seconds;
	struct tm utc;

	if (seconds < PB_MIN_SECONDS || seconds > PB_MAX_SECONDS || nanos < 0 ||
		nanos >= PB_NANOS_PER_SECOND || gmtime_r(&moment, &utc) == NULL)
	{
		json->input.status = PB_BAD_TIMESTAMP;
		return false;
	}
	return pb_json_word(json, PB_JSON_STRING,
						pb_format("%04d-%02d-%02dT%02d:%02d:%02d%sZ", utc.tm_year + 1900,
								  utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
								  fraction(nanos)));
}

static bool
put_duration(PbJson *json, int64_t seconds, int nanos)
{
	bool is_negative = seconds < 0 || nanos < 0;

	if (seconds < -LONGEST_DURATION || seconds > LONGEST_DURATION ||
		nanos <= -PB_NANOS_PER_SECOND || nanos >= PB_NANOS_PER_SECOND ||
		(is_negative && (seconds > 0 || nanos > 0)))
		return complain(
			json,
			"A Duration is at most 10000 years long, and its nanos are less than a second and of the same sign.");
	return pb_json_word(
		json, PB_JSON_STRING,
		pb_format("%s%lld%ss", is_negative ? "-" : "", llabs(seconds), fraction(abs(nanos))));
}

/* The paths in camel case, with commas between. */
static bool
put_field_mask(PbJson *json, PbRun paths)
{
	PbInput *input = &json->input;
	size_t room = 1;

	for (uint32_t i = 0; i < paths.count; i++)
		room += ((PbItem *) paths.items[i])->end - ((PbItem *) paths.items[i])->begin + 1;

	char *text = pb_allocate(room);
	char *out = text;

	for (uint32_t i = 0; i < paths.count; i++)
	{
		const PbItem *path = paths.items[i];

		pb_poll();
		input->offset = path->begin;
		input->status = pb_check_string(input->bytes, &input->offset, path->end, false);
		if (input->status != PB_OK)
			return false;
		if (i > 0)
			*out++ = ',';
		for (input->offset = path->begin; input->offset < path->end; input->offset++)
		{
			int c = input->bytes[input->offset];
			bool raised = c == '_';

			if (raised)
				c = input->offset + 1 < path->end ? input->bytes[++input->offset] : 0;
			if (raised ? c < 'a' || c > 'z' : c >= 'A' && c <= 'Z')
				return complain(
					json,
					"A FieldMask's paths must be in lower case, with a letter after each underscore.");
			*out++ = (char) (raised ? c - 'a' + 'A' : c);
		}
	}
	return pb_json_word(json, PB_JSON_STRING, text);
}

static bool
put_value(PbJson *json, const PbContents *contents, uint32_t depth)
{
	if (contents->items.count == 0)
		return pb_json_token(json, PB_JSON_NULL);

	PbRun run = pb_run_at(contents, 0);
	const PbItem *last = run.items[run.count - 1];

	if (last->field->type == PB_TYPE_DOUBLE && !isfinite(pb_item_float(&json->input, last)))
		return complain(json, "A Value's number must be finite.");
	return pb_json_value(json, last->field, run, depth);
}

/* The message that a type URL names, or NULL after a complaint. */
static const PbTypeDef *
find_held_type(PbJson *json, const PbTypeDef *any, PbItem url)
{
	const uint8_t *bytes = json->input.bytes;
	uint32_t start = url.end;

	while (start > url.begin && bytes[start - 1] != '/' && url.end - start < PB_MAX_NAME_BYTES)
		start--;

	char *name = pb_copy_string((PbBytes){bytes + start, url.end - start});
	const PbTypeDef *type = pb_type_by_name(any->pool, name);

	if (type != NULL && !type->is_enum)
		return type;
	for (char *c = name; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	json->input.offset = url.begin;
	json->complaint = pb_format(
		"An Any holds type \"%s\", which was not registered when the path was written.", name);
	json->remedy = "Register the type, as the role that registered the message. ";
	return NULL;
}

static bool
put_any(PbJson *json, const PbTypeDef *any, const PbContents *contents, uint32_t depth)
{
	PbItem url = field_item(any, contents, 1);
	PbItem held = field_item(any, contents, 2);
	void *piece = &held;

	if (!pb_json_token(json, PB_JSON_OBJECT))
		return false;
	if (url.begin == url.end && held.begin == held.end)
		return pb_json_token(json, PB_JSON_OBJECT_END);
	if (!pb_json_word(json, PB_JSON_KEY, "@type") || !pb_json_text(json, PB_JSON_STRING, &url))
		return false;

	const PbTypeDef *type = find_held_type(json, any, url);

	if (type == NULL ||
		!pb_check_message(&json->input, type, (PbSpan){held.begin, held.end}, depth + 1))
		return false;
	if (type->known != PB_KNOWN_NOT)
		return pb_json_word(json, PB_JSON_KEY, "value") &&
			   pb_json_message(json, type, (PbRun){&piece, 1}, depth + 1) &&
			   pb_json_token(json, PB_JSON_OBJECT_END);

	PbContents inner = pb_gather(&json->input, type, (PbRun){&piece, 1});
	bool ok = pb_json_fields(json, &inner, depth + 1) && pb_json_token(json, PB_JSON_OBJECT_END);

	pb_release_contents(&inner);
	return ok;
}

bool
pb_json_known(PbJson *json, const PbTypeDef *type, const PbContents *contents, uint32_t depth)
{
	const PbFieldDef *first = pb_field_by_number(type, 1);

	switch (type->known)
	{
		case PB_KNOWN_ANY:
			return put_any(json, type, contents, depth);
		case PB_KNOWN_FIELD_MASK:
			return put_field_mask(json, pb_run_of(contents, 1));
		case PB_KNOWN_LIST_VALUE:
		case PB_KNOWN_STRUCT:
			return pb_json_repeated(json, first, pb_run_of(contents, 1), depth);
		case PB_KNOWN_VALUE:
			return put_value(json, contents, depth);
		case PB_KNOWN_WRAPPER:
			return pb_json_value(json, first, pb_run_of(contents, 1), depth);
		default:
			break;
	}

	PbItem seconds = field_item(type, contents, 1);
	PbItem nanos = field_item(type, contents, 2);

	return (type->known == PB_KNOWN_TIMESTAMP ? put_timestamp : put_duration)(
		json, pb_item_integer(&json->input, &seconds), (int) pb_item_integer(&json->input, &nanos));
}
