/*
 * pb_scalar.h
 *	  From the bytes of a field that the walk found to the value of its protobuf type.
 */
#ifndef CORE_PROTOBUF_PB_SCALAR_H
#define CORE_PROTOBUF_PB_SCALAR_H

#include "core/base/value.h"
#include "core/protobuf/pb_path.h"
#include "core/protobuf/pb_words.h"

/* Their values need all 64 bits of a uint64_t. */
#define PB_TYPES_UNSIGNED64 (PB_TYPE_BIT(UINT64) | PB_TYPE_BIT(FIXED64))

/* For an integer, enum or bool. The result's bits are a uint64_t for PB_TYPES_UNSIGNED64. */
CORE_FN int64_t
pb_integer(const uint8_t *bytes, uint32_t length, PbType type)
{
	uint64_t bits;

	if (pb_type_wire(type) == PB_WIRE_VARINT)
		bits = pb_varint(bytes, length);
	else
		bits = length == 8 ? pb_fixed64(bytes) : pb_fixed32(bytes);

	if (type == PB_TYPE_BOOL)
		return bits != 0;
	if (pb_type_in(type, PB_TYPE_BIT(INT32) | PB_TYPE_BIT(SFIXED32) | PB_TYPE_BIT(ENUM)))
		return (int32_t) (uint32_t) bits;
	if (pb_type_in(type, PB_TYPE_BIT(UINT32) | PB_TYPE_BIT(SINT32)))
		bits = (uint32_t) bits;
	if (pb_type_in(type, PB_TYPE_BIT(SINT32) | PB_TYPE_BIT(SINT64)))
		bits = (bits >> 1) ^ (0 - (bits & 1));
	return (int64_t) bits;
}

/* As a string, a float or an integer. */
CORE_FN Value
pb_scalar(const uint8_t *message, PbSpan span, PbType type)
{
	const uint8_t *bytes = message + span.begin;

	if (pb_type_in(type, PB_TYPES_DELIMITED))
		return value_string(bytes, span.end - span.begin);
	if (type == PB_TYPE_DOUBLE)
		return value_float(bits_to_double(pb_fixed64(bytes)));
	if (type == PB_TYPE_FLOAT)
	{
		uint32_t bits = pb_fixed32(bytes);
		float number;

		memcpy(&number, &bits, sizeof(number));
		return value_float(number);
	}
	return value_int(pb_integer(bytes, span.end - span.begin, type));
}

/* An empty string still points somewhere. */
CORE_FN Value
pb_zero(const uint8_t *anywhere, PbType type)
{
	return pb_type_in(type, PB_TYPES_DELIMITED) ? value_string(anywhere, 0) : value_int(0);
}

/* A key or a default of a path. */
CORE_FN Value
pb_constant(PbBytes constant, PbType type)
{
	if (pb_type_in(type, PB_TYPES_DELIMITED))
		return value_string(constant.bytes, constant.length);
	return value_int((int64_t) pb_fixed64(constant.bytes));
}

/* Floats compare by their bits. */
CORE_FN bool
pb_scalars_equal(Value a, Value b, PbType type)
{
	if (!pb_type_in(type, PB_TYPES_DELIMITED))
		return a.i == b.i;
	if (a.length != b.length)
		return false;
	for (uint32_t i = 0; i < a.length; i++)
		if (a.bytes[i] != b.bytes[i])
			return false;
	return true;
}

/* Whether a value of this type can be this integer, as pb_integer() gives it. */
CORE_FN bool
pb_type_holds(PbType type, int64_t integer)
{
	if (type == PB_TYPE_BOOL)
		return integer == 0 || integer == 1;
	if (pb_type_in(type, PB_TYPE_BIT(UINT32) | PB_TYPE_BIT(FIXED32)))
		return integer == (uint32_t) integer;
	if (pb_type_in(type, PB_TYPE_BIT(INT32) | PB_TYPE_BIT(SINT32) | PB_TYPE_BIT(SFIXED32) |
							 PB_TYPE_BIT(ENUM)))
		return integer == (int32_t) integer;
	return true;
}

/* The length of the character of two to four bytes that starts here, or 0 if it is not UTF-8. */
CORE_FN uint32_t
pb_utf8_width(const uint8_t *bytes, uint32_t available)
{
	uint8_t lead = bytes[0];
	uint32_t width = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;

	if (lead < 0xC2 || lead > 0xF4 || width > available)
		return 0;

	/* The second byte rules out overlong forms, surrogates and anything past U+10FFFF. */
	uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
	uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;

	if (bytes[1] < lowest || bytes[1] > highest)
		return 0;
	for (uint32_t i = 2; i < width; i++)
		if ((bytes[i] & 0xC0) != 0x80)
			return 0;
	return width;
}

/* Checks the string from *at to end. On a fault, leaves *at on it. */
CORE_FN PbStatus
pb_check_string(const uint8_t *bytes, uint32_t *at, uint32_t end, bool allow_nul)
{
	while (*at < end)
	{
		uint32_t width = pb_ascii_bytes(bytes + *at, CORE_MIN(end - *at, 8));

		PB_POLL();
		if (width == 0 && bytes[*at] == 0 && !allow_nul)
			return PB_NUL_IN_TEXT;
		if (width == 0)
			width = bytes[*at] == 0 ? 1 : pb_utf8_width(bytes + *at, end - *at);
		if (width == 0)
			return PB_BAD_UTF8;
		*at += width;
	}
	return PB_OK;
}

#endif /* CORE_PROTOBUF_PB_SCALAR_H */
