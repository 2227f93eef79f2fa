/*
 * list.c
 *	  Fuzzes the reading of lists. An input is a list with its length, and another.
 */
#include "core/scalar/array.h"
#include "support/values.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Value input = value_string(data, size);
	Value other = take_string(&input, false);
	Value list = take_string(&input, true);

	for (ValueType type = 0; type < VALUE_TYPE_COUNT; type++)
	{
		int64_t count = list_count(list, type);
		Value result = list;

		if (list_subscript(&result, type, count, fresh_arena()) && type == VALUE_STRING)
			read_string(result);
		result = list;
		list_contains(&result, type, type == VALUE_STRING ? other : value_decimal(1, 0));
		for (int any = 0; any < 2; any++)
		{
			result = list;
			list_covers(&result, type, other, any);
		}
		result = list;
		CHECK(!array_of_list(&result, type, fresh_arena()) || result.length == count);
	}
	free_string(other);
	free_string(list);
	return 0;
}
