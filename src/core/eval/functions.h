/*
 * functions.h
 *	  The body of each row of FOR_EACH_FUNCTION, in core/wire/expressions.h.
 *
 * A body replaces call->a with its result, and returns false on a row error. No operand is NULL. A
 * string may have any form, such as reversed, so read it with text_byte().
 */
#ifndef CORE_EVAL_FUNCTIONS_H
#define CORE_EVAL_FUNCTIONS_H

#include "core/datetime/datetime.h"
#include "core/datetime/interval.h"
#include "core/json/json_match.h"
#include "core/json/json_values.h"
#include "core/protobuf/protobuf.h"
#include "core/regex/groups.h"
#include "core/scalar/decimal_root.h"
#include "core/scalar/floats.h"
#include "core/scalar/md5.h"
#include "core/scalar/rank_table.h"
#include "core/scalar/search.h"
#include "core/scalar/text_build.h"
#include "core/scalar/text_case.h"
#include "core/scalar/text_ends.h"

/* The form of a table's entry that is ENTRY_FAILS. */
#define FORM_FAILS UINT16_MAX

typedef struct Call
{
	Value a;
	Value b; /* for a node that has a table, that table on the device */
	Value c;
	uint32_t detail; /* these two are the node's */
	uint32_t number;
	const Arena *arena;
} Call;

CORE_FN bool
returns(Call *call, Value result)
{
	call->a = result;
	return true;
}

/* Makes the result a new string, and returns its bytes to fill; or NULL if there is no room. */
CORE_FN uint8_t *
returns_new_string(Call *call, uint64_t length)
{
	uint8_t *bytes = length <= MAX_STRING_BYTES ? arena_take(call->arena, length) : NULL;

	call->a = value_string(bytes, (uint32_t) length);
	return bytes;
}

CORE_FN bool
call_ROUND(Call *call)
{
	return decimal_round(call->a, call->b.i, (Rounding) call->detail, &call->a);
}

CORE_FN bool
call_SQRT(Call *call)
{
	return !(call->a.f < 0) && returns(call, value_float(sqrt(call->a.f)));
}

/* Makes a call that sets "result". That is a copy, so that the caller's can stay in registers. */
#define RETURN_RESULT_OF(succeeds)                  \
	do                                              \
	{                                               \
		Value result = call->a;                     \
                                                    \
		return (succeeds) && returns(call, result); \
	} while (0)

CORE_FN bool
call_DECIMAL_ROOT(Call *call)
{
	RETURN_RESULT_OF(decimal_root(call->a, &result));
}

CORE_FN bool
call_DECIMAL_SQRT(Call *call)
{
	RETURN_RESULT_OF(decimal_sqrt(call->a, &result));
}

CORE_FN bool
call_POWER(Call *call)
{
	RETURN_RESULT_OF(float_exact_power(call->a.f, call->b.f, &result.f));
}

CORE_FN bool
call_FLOAT_DIGITS(Call *call)
{
	RETURN_RESULT_OF(float_to_decimal(call->a.f, call->detail, &result));
}

CORE_FN bool
call_PARSE_NUMBER(Call *call)
{
	RETURN_RESULT_OF(parse_number(call->a, (NumberSyntax) call->detail, &result));
}

CORE_FN bool
call_PARSE_BOOLEAN(Call *call)
{
	RETURN_RESULT_OF(parse_boolean(call->a, &result));
}

CORE_FN bool
call_PARSE_TIME(Call *call)
{
	RETURN_RESULT_OF(parse_time(call->a, (TimePart) call->detail, &result));
}

CORE_FN bool
call_LIKE(Call *call)
{
	return returns(call,
				   value_int(text_like(call->a, call->b.bytes, call->b.length, call->detail)));
}

CORE_FN bool
call_REVERSE(Call *call)
{
	return returns(call, text_reversed(call->a, call->detail));
}

CORE_FN bool
call_LENGTH(Call *call)
{
	return returns(call, value_int(text_characters(call->a, call->detail)));
}

CORE_FN bool
call_SKIP(Call *call)
{
	return text_slice(&call->a, text_character_bytes(call->a, call->b.i, call->detail),
					  call->a.length);
}

CORE_FN bool
call_TAKE(Call *call)
{
	return text_slice(&call->a, 0, text_character_bytes(call->a, call->b.i, call->detail));
}

CORE_FN bool
call_POSITION(Call *call)
{
	return returns(call, value_int(text_position(call->a, call->b, call->detail)));
}

CORE_FN bool
call_STARTS_WITH(Call *call)
{
	return returns(call, value_int(text_has_prefix(call->a, call->b)));
}

CORE_FN bool
call_TRIM(Call *call)
{
	return returns(call, text_trimmed(call->a));
}

CORE_FN bool
call_SPLIT_PART(Call *call)
{
	return text_split_part(&call->a, call->b, (int32_t) call->number);
}

CORE_FN bool
call_CONCAT(Call *call)
{
	Value first = call->a;
	uint8_t *bytes = returns_new_string(call, (uint64_t) first.length + call->b.length);

	if (bytes != NULL)
		text_concat(first, call->b, (uint64_t *) bytes);
	return bytes != NULL;
}

CORE_FN bool
call_REPLACE(Call *call)
{
	Value text = call->a;
	uint8_t *bytes = returns_new_string(call, text_replace(text, call->b, call->c, NULL));

	if (bytes != NULL)
		text_replace(text, call->b, call->c, bytes);
	return bytes != NULL;
}

CORE_FN bool
call_CHANGE_CASE(Call *call)
{
	return text_change_case(&call->a, (const CaseMap *) call->b.bytes, call->arena);
}

CORE_FN bool
call_STRIP(Call *call)
{
	return text_strip(&call->a, call->b, call->number, call->detail);
}

CORE_FN bool
call_PAD(Call *call)
{
	Value text = call->a;
	uint32_t count = (uint32_t) CORE_MAX(call->b.i, 0);
	Writer writer = {NULL, 0};

	if (call->b.i > MAX_PADDED)
		return false;
	write_padded(&writer, text, count, call->c, call->number, call->detail);
	if (!writer_reserve(&writer, call->arena, &call->a))
		return false;
	write_padded(&writer, text, count, call->c, call->number, call->detail);
	return true;
}

CORE_FN bool
call_MD5(Call *call)
{
	Value text = call->a;
	uint8_t *digits = returns_new_string(call, MD5_DIGITS);

	if (digits != NULL)
		text_md5(text, digits);
	return digits != NULL;
}

CORE_FN bool
call_MATCHES(Call *call)
{
	call->a = regex_test((const Regex *) call->b.bytes, call->a);
	return !call->a.is_null;
}

CORE_FN bool
call_EXTRACT(Call *call)
{
	return regex_extract((const Regex *) call->b.bytes, &call->a, call->number);
}

CORE_FN bool
call_SUBSTITUTE(Call *call)
{
	return regex_replace((const Regex *) call->b.bytes, &call->a, call->c, call->number,
						 call->arena);
}

CORE_FN bool
call_REVERSE_UTF8(Call *call)
{
	Value text = call->a;
	uint8_t *bytes = returns_new_string(call, text.length);

	if (bytes != NULL)
		text_reverse_broken(text, bytes);
	return bytes != NULL;
}

CORE_FN bool
call_SORT_KEY(Call *call)
{
	Value text = call->a;
	uint8_t *to = returns_new_string(call, call->number * list_put(NULL, value_int(0), VALUE_INT));

	for (uint32_t w = 0; to != NULL && w < call->number; w++)
		to += list_put(to, value_int(text_key_word(text, w)), VALUE_INT);
	return to != NULL;
}

CORE_FN bool
call_SEARCH(Call *call)
{
	return returns(call, value_int(search_find((const SearchTable *) call->b.bytes, call->a)));
}

CORE_FN bool
call_ELEMENT(Call *call)
{
	if ((uint64_t) call->a.i >= call->b.length)
		return false;
	call->a = ((const Value *) call->b.bytes)[call->a.i];
	return call->a.form != FORM_FAILS;
}

CORE_FN bool
call_RANK(Call *call)
{
	return rank_of_code((const RankTable *) call->b.bytes, &call->a);
}

CORE_FN bool
call_RANKED(Call *call)
{
	return string_of_rank((const RankTable *) call->b.bytes, &call->a);
}

CORE_FN bool
call_DATETIME(Call *call)
{
	return datetime_evaluate(&call->a, call->b.bytes);
}

CORE_FN bool
call_MAKE_DATE(Call *call)
{
	int32_t day;

	return calendar_day(call->a.i, call->b.i, call->c.i, &day) && returns(call, value_int(day));
}

CORE_FN bool
call_ADD_MONTHS(Call *call)
{
	Move move = move_make(MOVE_ADD_MONTHS, call->b.i, 0);

	return micros_in_range(call->a.i) && int_fits(call->b.i, 4) &&
		   move_by_months(&move, &call->a.i);
}

CORE_FN bool
returns_interval(Call *call, IntervalFields fields)
{
	IntervalFields *stored = (IntervalFields *) returns_new_string(call, sizeof(fields));

	if (stored != NULL)
		*stored = fields;
	return stored != NULL;
}

CORE_FN bool
call_INTERVAL(Call *call)
{
	IntervalFields fields = {call->c.i, (int32_t) call->b.i, (int32_t) call->a.i};

	return interval_fits(call->a.i, call->b.i) && returns_interval(call, fields);
}

CORE_FN bool
call_INTERVAL_FIELD(Call *call)
{
	IntervalFields fields;

	return interval_read(call->a, &fields) &&
		   returns(call, value_int(call->detail == INTERVAL_MICROS ? fields.micros
								   : call->detail == INTERVAL_DAYS ? fields.days
																   : fields.months));
}

CORE_FN bool
call_SCALE_INTERVAL(Call *call)
{
	IntervalFields fields;

	return interval_read(call->a, &fields) && scale_interval(&fields, call->b.f, call->detail) &&
		   returns_interval(call, fields);
}

CORE_FN bool
call_LIST_OF(Call *call)
{
	Value element = call->a;
	uint8_t *list = returns_new_string(call, list_put(NULL, element, (ValueType) call->detail));

	if (list != NULL)
		list_put(list, element, (ValueType) call->detail);
	return list != NULL;
}

CORE_FN bool
call_LIST_CHECK(Call *call)
{
	return call->a.length == 0 || text_byte(call->a, 0) != LIST_RAW;
}

CORE_FN bool
call_LIST_LENGTH(Call *call)
{
	call->a = value_int(list_count(call->a, (ValueType) call->detail));
	return call->a.i >= 0;
}

CORE_FN bool
call_SUBSCRIPT(Call *call)
{
	RETURN_RESULT_OF(list_subscript(&result, (ValueType) call->detail, call->b.i, call->arena));
}

CORE_FN bool
call_LIST_CONTAINS(Call *call)
{
	RETURN_RESULT_OF(list_contains(&result, (ValueType) call->detail, call->b));
}

CORE_FN bool
call_LIST_COVERS(Call *call)
{
	RETURN_RESULT_OF(list_covers(&result, (ValueType) call->detail, call->b, call->number));
}

/*
 * Those that give elements return an array of core/scalar/array.h. The compiler adds
 * OP_ARRAY_TO_LIST where a list is wanted.
 */
CORE_FN bool
call_LIST_ELEMENTS(Call *call)
{
	RETURN_RESULT_OF(array_of_list(&result, (ValueType) call->detail, call->arena));
}

CORE_FN bool
call_JSON_GET(Call *call)
{
	RETURN_RESULT_OF(
		json_value(json_follow(call->a, call->b), (JsonUse) call->detail, &result, call->arena));
}

CORE_FN bool
call_JSON_TEST(Call *call)
{
	Json json = json_follow(call->a, call->b);

	if (json.kind == JSON_MISSING)
		return returns(call, value_null());
	call->a = value_int(json_test(json, call->c, (JsonTest) call->detail));
	return call->a.i != MATCH_FAILS;
}

CORE_FN bool
call_JSON_ELEMENTS(Call *call)
{
	RETURN_RESULT_OF(
		json_elements(json_follow(call->a, call->b), (JsonUse) call->detail, &result, call->arena));
}

CORE_FN bool
call_PROTOBUF(Call *call)
{
	return call->a.form == 0 &&
		   pb_evaluate(&call->a, call->b.bytes, (PbGetter) call->detail, call->number, call->arena);
}

CORE_FN bool
call_PROTOBUF_LIST(Call *call)
{
	return call->a.form == 0 && pb_evaluate_array(&call->a, call->b.bytes, (PbGetter) call->detail,
												  call->number, call->arena);
}

CORE_FN bool
call_UNFRAME(Call *call)
{
	return call->a.form == 0 &&
		   pb_evaluate_unframe(&call->a, call->b, call->detail, call->number, call->arena);
}

#undef RETURN_RESULT_OF

#endif /* CORE_EVAL_FUNCTIONS_H */
