/*
 * parse.c
 *	  Fuzzes the reading of numbers, booleans and times. An input is their text.
 */
#include "core/parse/parse.h"
#include "support/values.h"

/* The C library must find the same float. */
static void
check_float(Value text, Value number)
{
	char *copy = strndup((const char *) text.bytes, text.length);

	CHECK(number.form > FLOAT_CAST_SCALE || decimal_nearest_float(number, 8) == strtod(copy, NULL));
	free(copy);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Value input = value_string(data, size);
	Value text = take_string(&input, true);
	Value result;

	for (NumberSyntax syntax = SYNTAX_INTEGER; syntax <= SYNTAX_FLOAT; syntax++)
	{
		if (!parse_number(text, syntax, &result))
			continue;
		CHECK(decimal_is_valid(result) && (syntax != SYNTAX_INTEGER || result.form == 0));
		if (decimal_mantissa(result) != 0)
			check_float(text, result);
	}
	CHECK(!parse_boolean(text, &result) || (uint64_t) result.i <= 1);
	for (TimePart part = PARSED_DATE; part <= PARSED_TIME; part++)
		CHECK(!parse_time(text, part, &result) || result.is_null || micros_in_range(result.i));
	free_string(text);
	return 0;
}
