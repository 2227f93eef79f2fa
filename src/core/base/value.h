/*
 * value.h
 *	  One SQL value, as the row logic sees it.
 *
 * A string is a view of bytes that something else owns, such as a column or the query's arena.
 * Read its bytes through core/scalar/text.h, which knows the forms.
 */
#ifndef CORE_BASE_VALUE_H
#define CORE_BASE_VALUE_H

#include "core/base/portable.h"

typedef enum ValueType
{
	VALUE_INT,	   /* bool (0 or 1), integers, dates and times, an enum's OID */
	VALUE_FLOAT,   /* float8, or a float4 widened */
	VALUE_STRING,  /* text, bytea, an array's list, and the bytes of any other type */
	VALUE_NUMERIC, /* see core/scalar/decimal.h */
	VALUE_TYPE_COUNT
} ValueType;

/* Bits of Value.form. With none set, the string is the bytes as they lie. */
#define FORM_REVERSED 1 /* last character first */
#define FORM_UTF8 2		/* with FORM_REVERSED: characters are UTF-8, not single bytes */
#define FORM_DIGITS 4	/* the digits of i; there are no bytes */
#define FORM_LOWER 8	/* the bytes are all ASCII, and their letters are in lower case */
#define FORM_UPPER 16	/* likewise */

/* PostgreSQL's limit on a value, less its header. */
#define MAX_STRING_BYTES ((1u << 30) - 5)

typedef struct __attribute__((aligned(8))) Value
{
	union
	{
		int64_t i;
		double f;
		const uint8_t *bytes;
	};
	uint32_t length;
	uint16_t form;
	uint16_t is_null;
} Value;

CORE_FN Value
value_int(int64_t i)
{
	Value value;

	value.i = i;
	value.length = 0;
	value.form = 0;
	value.is_null = false;
	return value;
}

CORE_FN Value
value_null(void)
{
	Value value = value_int(0);

	value.is_null = true;
	return value;
}

CORE_FN Value
value_float(double f)
{
	Value value = value_int(0);

	value.f = f;
	return value;
}

CORE_FN Value
value_string(const uint8_t *bytes, uint32_t length)
{
	Value value = value_int(0);

	value.bytes = bytes;
	value.length = length;
	return value;
}

/* The string that prints i in decimal. */
CORE_FN Value
value_digits(int64_t i)
{
	Value value = value_int(i);

	value.form = FORM_DIGITS;
	value.length = i < 0 ? 2 : 1;
	while ((i /= 10) != 0)
		value.length++;
	return value;
}

#endif /* CORE_BASE_VALUE_H */
