/*
 * functions.h
 *	  The body of each row of FOR_EACH_FUNCTION, in core/wire/expressions.h.
 *
 * A body replaces call->a with its result, and returns false on a row error. No operand is NULL. A
 * string may be reversed or be an integer's digits, so read it with text_byte().
 */
#ifndef CORE_EVAL_FUNCTIONS_H
#define CORE_EVAL_FUNCTIONS_H

#include "core/datetime/datetime.h"
#include "core/protobuf/protobuf.h"
#include "core/scalar/array.h"
#include "core/scalar/decimal_root.h"
#include "core/scalar/items.h"
#include "core/scalar/search.h"
#include "core/scalar/text_build.h"
#include "core/scalar/text_search.h"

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

CORE_FN bool
call_DECIMAL_ROOT(Call *call)
{
	/* A copy, so that the caller's value can stay in registers. */
	Value root;

	return decimal_root(call->a, &root) && returns(call, root);
}

CORE_FN bool
call_ITEM(Call *call)
{
	Value value = call->a;
	uint8_t *bytes = returns_new_string(call, item_bytes(value, call->detail));

	if (bytes != NULL)
		item_write(bytes, value, call->detail);
	return bytes != NULL;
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
	uint8_t *bytes = returns_new_string(call, call->number * sizeof(int64_t));

	if (bytes == NULL)
		return false;
	for (uint32_t w = 0; w < call->number; w++)
	{
		int64_t word = text_key_word(text, w);

		for (int shift = 56; shift >= 0; shift -= 8)
			*bytes++ = (uint8_t) (word >> shift);
	}
	return true;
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
call_DATETIME(Call *call)
{
	return datetime_evaluate(&call->a, call->b.bytes);
}

CORE_FN bool
call_PROTOBUF(Call *call)
{
	return call->a.form == 0 &&
		   pb_evaluate(&call->a, call->b.bytes, (PbGetter) call->detail, call->number, call->arena);
}

/*
 * It gives an array of core/scalar/array.h. The compiler adds OP_ARRAY_TO_LIST where a list is
 * wanted.
 */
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

CORE_FN bool
call_LIST_LENGTH(Call *call)
{
	return returns(call, value_int(call->a.length));
}

#endif /* CORE_EVAL_FUNCTIONS_H */
