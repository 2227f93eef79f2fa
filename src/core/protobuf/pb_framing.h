/*
 * pb_framing.h
 *	  The headers that transports put before a protobuf message.
 *
 *	confluent	0 and a schema id of 4 bytes, or 1 and a schema GUID of 16; then the message index
 *	grpc		0, or 1 if the message is compressed; then a length of 4 bytes
 *	delimited	a length as a varint
 *	length32	a length of 4 bytes
 *
 * Fixed-width numbers are big-endian. A message index says which of its file's messages this is: a
 * position among the outermost, then one for each level of nesting. It is written as a count and
 * the positions, all zigzag varints, and a count of 0 stands for the one position 0. Its text is
 * the positions with dots between them.
 */
#ifndef CORE_PROTOBUF_PB_FRAMING_H
#define CORE_PROTOBUF_PB_FRAMING_H

#include "core/base/value.h"
#include "core/protobuf/pb_path.h"

#define PB_CONFLUENT_HAS_ID 0
#define PB_CONFLUENT_HAS_GUID 1
#define PB_GUID_BYTES 16
#define PB_GRPC_COMPRESSED 1

/* Ten digits and a dot for each position. */
#define PB_MAX_INDEX_TEXT (11 * PB_MAX_DEPTH)

typedef enum PbFraming
{
	PB_FRAMING_CONFLUENT,
	PB_FRAMING_GRPC,
	PB_FRAMING_DELIMITED,
	PB_FRAMING_LENGTH32,
	PB_FRAMING_COUNT
} PbFraming;

/* What to take from a frame. All but the payload are for Confluent's framing alone. */
typedef enum PbFramePart
{
	PB_PART_PAYLOAD,
	PB_PART_MESSAGE, /* the payload, which must have a given message index */
	PB_PART_INDEX,
	PB_PART_SCHEMA_ID,
	PB_PART_SCHEMA_GUID,
	PB_PART_COUNT
} PbFramePart;

typedef struct PbFrame
{
	PbStatus status;
	PbSpan payload; /* after a fault, it begins where the fault is */
} PbFrame;

/* A framing and a part, as one number. */
CORE_FN uint32_t
pb_unframe_mode(PbFraming framing, PbFramePart part)
{
	return (uint32_t) part * PB_FRAMING_COUNT + framing;
}

CORE_FN PbFraming
pb_mode_framing(uint32_t mode)
{
	return (PbFraming) (mode % PB_FRAMING_COUNT);
}

CORE_FN PbFramePart
pb_mode_part(uint32_t mode)
{
	return (PbFramePart) (mode / PB_FRAMING_COUNT);
}

CORE_FN bool
pb_mode_is_valid(uint32_t mode)
{
	return mode < PB_FRAMING_COUNT || (mode < (uint32_t) PB_PART_COUNT * PB_FRAMING_COUNT &&
									   pb_mode_framing(mode) == PB_FRAMING_CONFLUENT);
}

CORE_FN ValueType
pb_part_type(PbFramePart part)
{
	return part == PB_PART_SCHEMA_ID ? VALUE_INT : VALUE_STRING;
}

CORE_FN uint32_t
pb_big_endian32(const uint8_t *bytes)
{
	return (uint32_t) bytes[0] << 24 | (uint32_t) bytes[1] << 16 | (uint32_t) bytes[2] << 8 |
		   bytes[3];
}

CORE_FN PbFrame
pb_frame(PbStatus status, uint32_t begin, uint32_t end)
{
	PbFrame frame = {status, {begin, end}};

	return frame;
}

/* Where the message index begins, in a Confluent frame whose first byte is sound. */
CORE_FN uint32_t
pb_index_offset(const uint8_t *bytes)
{
	return 1 + (bytes[0] == PB_CONFLUENT_HAS_GUID ? PB_GUID_BYTES : 4);
}

CORE_FN PbFrame
pb_read_confluent_frame(PbBytes input)
{
	if (input.length == 0 || input.bytes[0] > PB_CONFLUENT_HAS_GUID ||
		input.length < pb_index_offset(input.bytes))
		return pb_frame(PB_BAD_FRAMING, 0, 0);

	uint32_t at = pb_index_offset(input.bytes);

	for (uint32_t i = 0, count = 0; i <= count; i++)
	{
		uint32_t start = at;
		uint32_t zigzag = 0;

		if (pb_read_varint32(input.bytes, &at, input.length, &zigzag) != PB_OK || (zigzag & 1) ||
			(i == 0 && zigzag >> 1 > PB_MAX_DEPTH))
			return pb_frame(PB_BAD_FRAMING, start, 0);
		if (i == 0)
			count = zigzag >> 1;
	}
	return pb_frame(PB_OK, at, input.length);
}

/* The frame that starts here, in a framing that has a length. Others may follow it. */
CORE_FN PbFrame
pb_read_sized_frame(PbBytes input, uint32_t start, PbFraming framing)
{
	uint32_t at = start;
	uint32_t length = 0;

	if (framing == PB_FRAMING_DELIMITED)
	{
		if (pb_read_varint32(input.bytes, &at, input.length, &length) != PB_OK)
			return pb_frame(PB_BAD_FRAMING, start, 0);
	}
	else
	{
		if (pb_skip_bytes(&at, input.length, framing == PB_FRAMING_GRPC ? 5 : 4) != PB_OK ||
			(framing == PB_FRAMING_GRPC && input.bytes[start] > PB_GRPC_COMPRESSED))
			return pb_frame(PB_BAD_FRAMING, start, 0);
		length = pb_big_endian32(input.bytes + at - 4);
	}
	if (length > input.length - at)
		return pb_frame(PB_SHORT_FRAME, start, 0);
	if (framing == PB_FRAMING_GRPC && input.bytes[start] == PB_GRPC_COMPRESSED)
		return pb_frame(PB_COMPRESSED_FRAME, start, 0);
	return pb_frame(PB_OK, at, at + length);
}

/* The one frame that the input must be. */
CORE_FN PbFrame
pb_read_only_frame(PbBytes input, PbFraming framing)
{
	if (framing == PB_FRAMING_CONFLUENT)
		return pb_read_confluent_frame(input);

	PbFrame frame = pb_read_sized_frame(input, 0, framing);

	if (frame.status == PB_OK && frame.payload.end < input.length)
		return pb_frame(PB_AFTER_FRAME, frame.payload.end, 0);
	return frame;
}

/* Runs through the positions of the message index of a sound Confluent frame. */
typedef struct PbIndexReader
{
	PbBytes input;
	uint32_t at;
	uint32_t left;
} PbIndexReader;

CORE_FN uint32_t
pb_index_take(PbIndexReader *reader)
{
	uint32_t zigzag = 0;

	(void) pb_read_varint32(reader->input.bytes, &reader->at, reader->input.length, &zigzag);
	reader->left--;
	return zigzag >> 1;
}

CORE_FN PbIndexReader
pb_index_reader(PbBytes input)
{
	PbIndexReader reader = {input, pb_index_offset(input.bytes), 1};
	PbIndexReader past_count = reader;
	uint32_t count = pb_index_take(&past_count);

	/* A count of 0 is read again, as the position 0. */
	past_count.left = count;
	return count == 0 ? reader : past_count;
}

/* Gives the length of the index's text, and writes the text unless "out" is NULL. */
CORE_FN uint32_t
pb_index_print(PbIndexReader reader, uint8_t *out)
{
	uint32_t length = 0;

	while (reader.left > 0)
	{
		uint32_t position = pb_index_take(&reader);
		uint32_t digits = value_digits(position).length;

		for (uint32_t i = digits; out != NULL && i-- > 0; position /= 10)
			out[length + i] = (uint8_t) ('0' + position % 10);
		length += digits;
		if (out != NULL && reader.left > 0)
			out[length] = '.';
		length += reader.left > 0;
	}
	return length;
}

/* Takes the digits at *at, and a dot after them. -1 if they are none, or too large a position. */
CORE_FN int64_t
pb_index_parse(PbBytes text, uint32_t *at)
{
	uint32_t start = *at;
	int64_t position = 0;

	for (; *at < text.length && text.bytes[*at] != '.'; (*at)++)
	{
		uint32_t digit = text.bytes[*at] - (uint32_t) '0';

		position = position * 10 + digit;
		if (digit > 9 || position > INT32_MAX)
			return -1;
	}
	return (*at)++ == start ? -1 : position;
}

CORE_FN bool
pb_index_text_is_valid(PbBytes text)
{
	for (uint32_t at = 0; at <= text.length;)
		if (text.length > PB_MAX_INDEX_TEXT || pb_index_parse(text, &at) < 0)
			return false;
	return true;
}

/* The text may be any bytes. */
CORE_FN bool
pb_index_equals(PbIndexReader reader, PbBytes text)
{
	uint32_t at = 0;

	while (reader.left > 0)
		if (pb_index_parse(text, &at) != pb_index_take(&reader))
			return false;
	return at > text.length;
}

#endif /* CORE_PROTOBUF_PB_FRAMING_H */
