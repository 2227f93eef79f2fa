/*
 * pb_walk.c
 *	  The protobuf walker against a plain recursive decoder, on random and damaged messages.
 */
#include "core/protobuf/protobuf.h"

#define MAX_BYTES 4096

#include "pb_buffer.h"
#include "unit.h"

#define N_CASES 40000
#define MAX_LEVELS 3

/* Few, so that paths match often. The last needs a tag of two bytes. */
static const uint32_t field_numbers[] = {1, 2, 300};

static const PbType types[] = {PB_TYPE_INT64, PB_TYPE_FIXED32, PB_TYPE_DOUBLE, PB_TYPE_BYTES,
							   PB_TYPE_MESSAGE};

typedef struct Span
{
	const uint8_t *begin;
	const uint8_t *end;
} Span;

typedef struct Spans
{
	uint32_t count;
	Span items[MAX_BYTES];
} Spans;

typedef struct Path
{
	PbType type;
	uint32_t n_steps;
	PbStep steps[MAX_LEVELS];
} Path;

static void
put_random_bytes(Buffer *out, uint32_t count)
{
	while (count-- > 0)
		put_byte(out, random_below(256));
}

static void
put_random_message(Buffer *out, uint32_t levels)
{
	for (uint32_t n = random_below(7); n > 0; n--)
	{
		static const PbWire wires[] = {PB_WIRE_VARINT, PB_WIRE_FIXED32, PB_WIRE_FIXED64,
									   PB_WIRE_LENGTH, PB_WIRE_LENGTH,	PB_WIRE_GROUP};
		uint32_t field = field_numbers[random_below(LENGTH_OF(field_numbers))];
		PbWire wire = wires[random_below(LENGTH_OF(wires))];
		Buffer inner;

		put_varint(out, field << 3 | wire);
		if (wire == PB_WIRE_VARINT)
			put_varint(out, UINT64_MAX >> random_below(64));
		else if (wire == PB_WIRE_FIXED32 || wire == PB_WIRE_FIXED64)
			put_random_bytes(out, wire == PB_WIRE_FIXED32 ? 4 : 8);
		else if (wire == PB_WIRE_GROUP)
		{
			if (levels > 1)
				put_random_message(out, levels - 1);
			put_varint(out, field << 3 | PB_WIRE_GROUP_END);
		}
		else
		{
			inner.length = 0;
			if (levels > 1 && random_below(8) > 0)
				put_random_message(&inner, levels - 1);
			else
				put_random_bytes(&inner, 4 * random_below(5));
			put_varint(out, inner.length);
			for (uint32_t i = 0; i < inner.length; i++)
				put_byte(out, inner.bytes[i]);
		}
	}
}

static Path
random_path(void)
{
	Path path = {.type = types[random_below(LENGTH_OF(types))],
				 .n_steps = 1 + random_below(MAX_LEVELS)};

	for (uint32_t i = 0; i < path.n_steps; i++)
	{
		path.steps[i].field = field_numbers[random_below(LENGTH_OF(field_numbers))];
		if (random_below(3) == 0)
		{
			path.steps[i].selector = PB_SELECT_INDEX;
			path.steps[i].operand = (int32_t) random_below(4) - 2;
		}
		else if (random_below(3) == 0)
			path.steps[i].selector = PB_SELECT_ALL;
	}
	return path;
}

/* The reference. Each routine takes from the front of a span, and returns false on damage. */
static bool
take_varint(Span *in, int max_bytes, uint64_t *value)
{
	*value = 0;
	for (int i = 0; i < max_bytes && in->begin < in->end; i++)
	{
		*value |= (uint64_t) (*in->begin & 0x7F) << (7 * i);
		if (*in->begin++ < 0x80)
			return true;
	}
	return false;
}

static bool
take_value(Span *in, uint64_t wire, Span *value)
{
	uint64_t size = wire == PB_WIRE_FIXED32 ? 4 : 8;

	*value = *in;
	if (wire == PB_WIRE_VARINT)
	{
		bool sound = take_varint(in, 10, &size);

		value->end = in->begin;
		return sound;
	}
	if ((wire == PB_WIRE_LENGTH && !take_varint(in, 5, &size)) ||
		size > (uint64_t) (in->end - in->begin))
		return false;
	*value = (Span){in->begin, in->begin + size};
	in->begin = value->end;
	return true;
}

/* open is the tag that may end the enclosing group, or 0. */
static bool
take_field(Span *in, uint64_t open, uint64_t *tag, Span *value)
{
	if (!take_varint(in, 5, tag) || *tag > UINT32_MAX || *tag < 8 || (*tag & 7) > PB_WIRE_FIXED32)
		return false;
	if ((*tag & 7) == PB_WIRE_GROUP_END)
		return *tag == open;
	if ((*tag & 7) != PB_WIRE_GROUP)
		return take_value(in, *tag & 7, value);

	uint64_t inner_tag = 0;
	Span inner;

	for (value->begin = in->begin; inner_tag != *tag + 1;)
	{
		value->end = in->begin;
		if (!take_field(in, *tag + 1, &inner_tag, &inner))
			return false;
	}
	return true;
}

static bool
collect(Span message, PbStep step, PbType type, Spans *values)
{
	uint64_t wanted = pb_type_wire(type);

	while (message.begin < message.end)
	{
		uint64_t tag;
		Span value;

		if (!take_field(&message, 0, &tag, &value))
			return false;
		if (tag >> 3 != step.field)
			continue;
		if ((tag & 7) == wanted || ((tag & 7) == PB_WIRE_GROUP && type == PB_TYPE_MESSAGE))
			values->items[values->count++] = value;
		else if ((tag & 7) == PB_WIRE_LENGTH && step.selector != PB_SELECT_SINGULAR)
			while (value.begin < value.end)
				if (!take_value(&value, wanted, &values->items[values->count++]))
					return false;
	}
	return true;
}

/* Replaces the pieces of a message by the values that one step takes from them. */
static bool
follow(Spans *spans, PbStep step, PbType type)
{
	static Spans values;

	values.count = 0;
	for (uint32_t i = 0; i < spans->count; i++)
		if (!collect(spans->items[i], step, type, &values))
			return false;
	spans->count = 0;
	for (uint32_t i = 0; i < values.count; i++)
		if (step.selector != PB_SELECT_INDEX || i == (uint32_t) step.operand ||
			i == values.count + step.operand)
			spans->items[spans->count++] = values.items[i];
	return true;
}

/* What a path gives: how many values, and each one written out. */
typedef struct Answer
{
	bool has_parent;
	uint32_t count;
	Buffer values;
} Answer;

static void
put_answer(Answer *answer, Value value, PbType type)
{
	bool is_string = pb_type_in(type, PB_TYPES_DELIMITED);

	answer->count++;
	put_byte(&answer->values, value.is_null);
	if (!value.is_null)
		put_varint(&answer->values, is_string ? value.length : (uint64_t) value.i);
	for (uint32_t i = 0; !value.is_null && is_string && i < value.length; i++)
		put_byte(&answer->values, value.bytes[i]);
}

static bool
reference_value(const Spans *spans, PbType type, Answer *answer)
{
	static Spans none;
	static Buffer joined;

	joined.length = 0;
	for (uint32_t i = 0; i < spans->count; i++)
	{
		if (type != PB_TYPE_MESSAGE)
			joined.length = 0;
		else if (!collect(spans->items[i], (PbStep){0}, PB_TYPE_MESSAGE, &none))
			return false;
		for (const uint8_t *byte = spans->items[i].begin; byte < spans->items[i].end; byte++)
			put_byte(&joined, *byte);
	}
	put_answer(answer,
			   spans->count == 0 ? value_null()
								 : pb_scalar(joined.bytes, (PbSpan){0, joined.length}, type),
			   type);
	return true;
}

static bool
reference(Span message, const Path *path, uint32_t first, Answer *answer)
{
	Spans spans;

	spans.count = 1;
	spans.items[0] = message;
	for (uint32_t i = first; i < path->n_steps; i++)
	{
		bool is_wildcard = path->steps[i].selector == PB_SELECT_ALL;

		answer->has_parent |= is_wildcard && spans.count > 0;
		if (!follow(&spans, path->steps[i], i + 1 < path->n_steps ? PB_TYPE_MESSAGE : path->type))
			return false;
		for (uint32_t e = 0; is_wildcard && e < spans.count; e++)
			if (!reference(spans.items[e], path, i + 1, answer))
				return false;
		if (is_wildcard)
			return true;
	}
	return reference_value(&spans, path->type, answer);
}

static PbGetter
getter_for(PbType type)
{
	if (pb_type_in(type, PB_TYPES_DELIMITED))
		return PB_GET_BYTES;
	return type == PB_TYPE_DOUBLE ? PB_GET_FLOAT8 : PB_GET_BIGINT;
}

/* False if the message is damaged. */
static bool
walk(Value message, const uint8_t *path, PbGetter getter, Answer *answer)
{
	static Value memory[MAX_BYTES];
	uint64_t used = 0;
	Arena arena = {(uint8_t *) memory, &used, sizeof(memory)};
	bool is_array = pb_path_is_array(path);
	Value count = message;

	if (!(is_array ? pb_evaluate_array : pb_evaluate)(&message, path, getter, 0, &arena))
		return false;
	answer->has_parent = is_array && !message.is_null;
	if (!is_array)
		put_answer(answer, message, pb_path_type(path));
	for (uint32_t i = 0; is_array && i < message.length; i++)
		put_answer(answer, ((const Value *) message.bytes)[i], pb_path_type(path));
	return !is_array || (pb_evaluate(&count, path, PB_GET_COUNT, 0, &arena) &&
						 count.is_null == message.is_null && count.i == message.length);
}

typedef enum Outcome
{
	DIFFERENT,
	DAMAGED,
	ABSENT,
	PRESENT,
	N_OUTCOMES
} Outcome;

static Outcome
compare(const Buffer *buffer, const Path *path)
{
	static Answer expected;
	static Answer actual;
	uint8_t path_bytes[PB_PATH_HEADER_SIZE + MAX_LEVELS * PB_PATH_STEP_SIZE] = {0};
	uint32_t path_length = pb_path_step_offset(path->n_steps);
	uint8_t *message = exact_copy(buffer->bytes, buffer->length);

	pb_path_write(path_bytes, path->type, 0, path->steps, path->n_steps);
	expected = actual = (Answer){0};

	bool sound = reference((Span){message, message + buffer->length}, path, 0, &expected);
	bool same = sound == walk(value_string(message, buffer->length), path_bytes,
							  getter_for(path->type), &actual);

	if (same && sound)
		same = expected.has_parent == actual.has_parent && expected.count == actual.count &&
			   memcmp(&expected.values, &actual.values, sizeof(Buffer)) == 0;
	free(message);
	if (!same)
	{
		show("message", buffer->bytes, buffer->length);
		show("path", path_bytes, path_length);
		return DIFFERENT;
	}
	if (!sound)
		return DAMAGED;
	return expected.values.length > expected.count ? PRESENT : ABSENT;
}

static void
leave_alone(Buffer *message)
{
	(void) message;
}

static void
cut_short(Buffer *message)
{
	message->length = random_below(message->length + 1);
}

static void
overwrite_a_byte(Buffer *message)
{
	if (message->length > 0)
		message->bytes[random_below(message->length)] = (uint8_t) random_below(256);
}

static void
test_random(void (*damage)(Buffer *), const char *name)
{
	uint32_t counts[N_OUTCOMES] = {0};

	for (int i = 0; i < N_CASES && counts[DIFFERENT] == 0; i++)
	{
		static Buffer message;
		Path path = random_path();

		message.length = 0;
		put_random_message(&message, MAX_LEVELS);
		damage(&message);
		counts[compare(&message, &path)]++;
	}
	printf("# %u damaged, %u absent, %u present\n", counts[DAMAGED], counts[ABSENT],
		   counts[PRESENT]);
	ok(counts[DIFFERENT] == 0 && counts[DAMAGED] > 500 && counts[ABSENT] > 500 &&
		   counts[PRESENT] > 50,
	   name);
}

int
main(void)
{
	test_random(leave_alone, "whole messages");
	test_random(cut_short, "truncated messages");
	test_random(overwrite_a_byte, "damaged messages");
	return done_testing();
}
