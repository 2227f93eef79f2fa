/*
 * pb_forms.c
 *	  Telling what bytes are, when they are not the protobuf message that was expected.
 *
 * A guess only words an error. Nothing is ever decoded on the strength of one.
 */
#include "protobuf/schema/pb_host.h"

#include "core/protobuf/pb_framing.h"
#include "protobuf/schema/pb_forms.h"

/* Shorter text is as likely to be a damaged message. */
#define LEAST_TEXT_BYTES 4

#define WHITE_SPACE " \t\n\v\f\r"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BASE64_DIGITS HEX_DIGITS "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ+/=\r\n"

static bool
begins_with(PbBytes bytes, const char *prefix)
{
	return bytes.length >= strlen(prefix) && memcmp(bytes.bytes, prefix, strlen(prefix)) == 0;
}

static bool
is_among(uint8_t byte, const char *characters)
{
	return byte != 0 && strchr(characters, byte) != NULL;
}

static bool
consists_of(PbBytes bytes, uint32_t from, const char *characters)
{
	for (uint32_t i = from; i < bytes.length; i++)
	{
		pb_poll();
		if (!is_among(bytes.bytes[i], characters))
			return false;
	}
	return true;
}

const char *
pb_compression_name(PbBytes bytes)
{
	static const struct
	{
		const char *name;
		const char *magic;
	} formats[] = {
		{"gzip", "\x1F\x8B"},		{"zstd", "\x28\xB5\x2F\xFD"}, {"lz4", "\x04\x22\x4D\x18"},
		{"xz", "\xFD\x37\x7A\x58"}, {"bzip2", "BZh91AY&SY"},	  {"zip", "PK\x03\x04"},
		{"snappy", "\x82SNAPPY"},	{"zlib", "\x78\x9C"},
	};

	for (size_t i = 0; i < sizeof(formats) / sizeof(formats[0]); i++)
		if (begins_with(bytes, formats[i].magic))
			return formats[i].name;
	return NULL;
}

bool
pb_is_printable(PbBytes bytes)
{
	for (uint32_t i = 0; i < bytes.length; i++)
	{
		pb_poll();
		if (bytes.bytes[i] < ' ' && !is_among(bytes.bytes[i], WHITE_SPACE))
			return false;
	}
	return true;
}

bool
pb_looks_like_json(PbBytes bytes)
{
	uint32_t first = 0;
	uint32_t end = bytes.length;

	for (; first < end && is_among(bytes.bytes[first], WHITE_SPACE); first++)
		pb_poll();
	for (; first < end && is_among(bytes.bytes[end - 1], WHITE_SPACE); end--)
		pb_poll();
	return first < end && is_among(bytes.bytes[first], "{[") &&
		   is_among(bytes.bytes[end - 1], "}]") && pb_is_printable(bytes);
}

/* The form, if the bytes are text. A message often begins with a line feed, and text seldom. */
static PbGuess
guess_text(PbBytes bytes)
{
	if (pb_looks_like_json(bytes))
		return (PbGuess){"JSON", "Read it with convert_from(..., 'UTF8')::jsonb."};
	if (bytes.length < LEAST_TEXT_BYTES || bytes.bytes[0] == '\n' || !pb_is_printable(bytes))
		return (PbGuess){0};
	if (begins_with(bytes, "\\x") && consists_of(bytes, 2, HEX_DIGITS))
		return (PbGuess){"the text of a bytea", "Decode it with convert_from(..., 'UTF8')::bytea."};
	if (bytes.length % 2 == 0 && consists_of(bytes, 0, HEX_DIGITS))
		return (PbGuess){"hexadecimal text",
						 "Decode it with decode(convert_from(..., 'UTF8'), 'hex')."};
	if (consists_of(bytes, 0, BASE64_DIGITS))
		return (PbGuess){"base64 text",
						 "Decode it with decode(convert_from(..., 'UTF8'), 'base64')."};
	if (consists_of(bytes, 0, BASE64_DIGITS "-_"))
		return (PbGuess){
			"base64 text for URLs",
			"Turn - and _ into + and /, pad it with =, and decode it with decode(..., 'base64')."};
	return (PbGuess){
		"text", "Store messages in the binary format. protoc --encode converts the text format."};
}

static bool
holds_message(PbBytes bytes, PbFrame frame)
{
	return frame.status == PB_OK && pb_fields_are_sound(bytes.bytes, frame.payload);
}

/* How many frames the bytes are, if each holds a message and the first is not empty; else 0. */
static uint32_t
count_frames(PbBytes bytes, PbFraming framing)
{
	uint32_t count = 0;

	for (uint32_t at = 0; at < bytes.length; count++)
	{
		PbFrame frame = pb_read_sized_frame(bytes, at, framing);

		pb_poll();
		if (!holds_message(bytes, frame))
			return 0;

		/* A run of zeros would pass for empty messages, but gRPC does send one alone. */
		if (count == 0 && frame.payload.begin == frame.payload.end &&
			(framing != PB_FRAMING_GRPC || frame.payload.end < bytes.length))
			return 0;
		at = frame.payload.end;
	}
	return count;
}

/* clang-format off */
#define SIZED_FORMS(word, one, many) { \
	{one, "Read it through gpu.pb_unframe(..., '" word "'), or pass framing => '" word "' to gpu.pb_create_view."}, \
	{many, "Split it with gpu.pb_split(..., '" word "')."}}
/* clang-format on */

static PbGuess
guess_framing(PbBytes bytes)
{
	static const PbGuess sized[PB_FRAMING_COUNT][2] = {
		[PB_FRAMING_GRPC] =
			SIZED_FORMS("grpc", "a message in gRPC's framing", "a stream of gRPC frames"),
		[PB_FRAMING_DELIMITED] =
			SIZED_FORMS("delimited", "a message after its length as a varint",
						"a stream of messages, each after its length as a varint"),
		[PB_FRAMING_LENGTH32] =
			SIZED_FORMS("length32", "a message after its length in four bytes",
						"a stream of messages, each after its length in four bytes"),
	};

	/* Lengths that add up say more than Confluent's header, which has none. */
	for (PbFraming framing = PB_FRAMING_GRPC; framing < PB_FRAMING_COUNT; framing++)
	{
		uint32_t count = count_frames(bytes, framing);

		if (count > 0)
			return sized[framing][count > 1];
	}
	if (holds_message(bytes, pb_read_confluent_frame(bytes)))
		return (PbGuess){
			"a message in Confluent's framing",
			"Read it through gpu.pb_confluent_message, or pass framing => 'confluent' to gpu.pb_create_view."};
	if (pb_read_sized_frame(bytes, 0, PB_FRAMING_GRPC).status == PB_COMPRESSED_FRAME)
		return (PbGuess){"a compressed gRPC frame", PB_DECOMPRESS_HINT};
	return (PbGuess){0};
}

PbGuess
pb_guess_form(PbBytes bytes, bool is_framed)
{
	const char *compression = pb_compression_name(bytes);
	bool is_message = pb_fields_are_sound(bytes.bytes, (PbSpan){0, bytes.length});

	/* Then the fault lies deeper, in what is a message after all. */
	if (is_message && (!is_framed || bytes.length == 0))
		return (PbGuess){0};
	if (compression != NULL)
		return (PbGuess){pb_format("%s data", compression), PB_DECOMPRESS_HINT};

	PbGuess guess = guess_text(bytes);

	if (guess.form == NULL && is_message)
		return (PbGuess){"a message with no framing",
						 "Read it as it is, or pass framing => 'none' to gpu.pb_create_view."};
	return guess.form != NULL ? guess : guess_framing(bytes);
}
