/*
 * getters.c
 *	  What must hold of every getter, for any valid path and any message.
 */
#include "postgres.h"

#include "core/protobuf/pb_shortcut.h"
#include "core/protobuf/protobuf.h"
#include "getters.h"
#include "server.h"

/* Slots and a map's keys, for the smallest elements, at each of a few levels. */
#define ARENA_PER_BYTE 256

typedef struct Call
{
	PbBytes path;
	PbRequest request;
	bool is_array;
} Call;

static PbResult
run(const Call *call, PbBytes message, uint64 room)
{
	uint64_t used = 0;
	Arena arena = {palloc(room), &used, room};
	PbResult result =
		pb_get_any(message.bytes, message.length, call->path.bytes, call->request, &arena);

	CHECK((result.status == PB_NO_ROOM) <= (used > room));
	CHECK(result.status == PB_OK || result.value.is_null);
	return result;
}

/* Reads every byte of both, so that a stray pointer is caught. */
static bool
same_value(Value a, Value b, PbGetter getter)
{
	if (a.is_null || b.is_null)
		return a.is_null == b.is_null;
	if (a.length != b.length || a.form != b.form)
		return false;
	if (pb_getter_type(getter) != VALUE_STRING || a.form == FORM_DIGITS)
		return a.i == b.i;
	return memcmp(a.bytes, b.bytes, a.length) == 0 &&
		   (getter != PB_GET_TEXT || pb_is_utf8(a.bytes, a.length, false));
}

static bool
same_result(const Call *call, PbResult a, PbResult b)
{
	if (a.status != b.status)
		return false;
	if (!call->is_array || a.value.is_null || b.value.is_null)
		return same_value(a.value, b.value, call->request.getter);
	if (a.value.length != b.value.length)
		return false;
	for (uint32 i = 0; i < a.value.length; i++)
		if (!same_value(((const Value *) a.value.bytes)[i], ((const Value *) b.value.bytes)[i],
						call->request.getter))
			return false;
	return true;
}

/* The message without the outermost fields that the path says cannot matter. NULL if damaged. */
static PbBytes
narrow(PbBytes message, PbBytes path)
{
	uint32_t numbers[4];
	uint32_t stack[PB_MAX_DEPTH];
	uint32 count = pb_path_outer_fields(path.bytes, numbers, lengthof(numbers));
	uint8 *kept = palloc(message.length);
	uint32 length = 0;

	for (uint32 at = 0; at < message.length;)
	{
		PbField field = pb_read_field(message.bytes, at, message.length, 0, stack);
		bool matters = count == 0;

		if (field.status != PB_OK)
			return (PbBytes){NULL, 0};
		for (uint32 i = 0; i < count; i++)
			matters |= numbers[i] == pb_tag_field(field.tag);
		for (; at < field.next; at++)
			if (matters)
				kept[length++] = message.bytes[at];
	}
	return fuzz_copy(kept, length);
}

static void
check_shortcut(const Call *call, PbBytes message, uint64 room, PbResult expected)
{
	uint64_t used = 0;
	Arena arena = {palloc(room), &used, room};
	PbShortcut shortcut;

	if (!pb_shortcut_make(call->path.bytes, call->request.getter, &shortcut))
		return;

	Value value = pb_shortcut_run(value_string(message.bytes, message.length), shortcut, &arena);

	CHECK(value.form == FORM_GAVE_UP || same_result(call, expected, pb_result(value, PB_OK, 0)));
}

static PbResult
check_call(const Call *call, PbBytes message, PbBytes narrowed)
{
	uint64 room = ARENA_PER_BYTE * (message.length + 1);
	PbResult result = run(call, message, room);
	PbResult cramped = run(call, message, 48);

	if (result.status == PB_NO_ROOM)
		return result;
	CHECK(cramped.status == PB_NO_ROOM || same_result(call, result, cramped));
	CHECK(narrowed.bytes == NULL ? result.status != PB_OK
								 : same_result(call, result, run(call, narrowed, room)));
	check_shortcut(call, message, room, result);
	if (pb_path_is_plain(call->path.bytes))
		CHECK(same_result(
			call, result,
			pb_get_plain(message.bytes, message.length, call->path.bytes, call->request)));
	return result;
}

void
check_getters(PbBytes message, PbBytes path)
{
	bool has_wildcard = pb_path_is_array(path.bytes);
	PbBytes narrowed = narrow(message, path);
	Call count_call = {path, {PB_GET_COUNT, PB_UNIT_NONE}, false};
	PbResult count = has_wildcard ? check_call(&count_call, message, narrowed) : (PbResult){0};

	for (PbGetter getter = 0; getter < PB_GET_COUNT; getter++)
	{
		PbUnit unit = getter != PB_GET_TIMESTAMPTZ || pb_path_is_timestamp(path.bytes, path.length)
						  ? PB_UNIT_NONE
						  : PB_UNIT_S + message.length % 4;
		Call call = {path, {getter, unit}, has_wildcard && getter != PB_GET_HAS};

		if (!pb_getter_reads(getter, unit, path.bytes, path.length))
			continue;

		PbResult result = check_call(&call, message, narrowed);

		if (call.is_array && result.status == PB_OK)
			CHECK(count.status == PB_OK && count.value.is_null == result.value.is_null &&
				  count.value.i == result.value.length);
	}
}
