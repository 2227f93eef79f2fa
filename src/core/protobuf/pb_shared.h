/*
 * pb_shared.h
 *	  One walk over a message, for all the getters that read it.
 *
 * The walk notes where each wanted field first begins and last ends. The bytes between are a
 * message too, in which a getter of that field finds just what it would in the whole. Fields are
 * known by their numbers modulo PB_SHARED_SPANS, so a span may be wider than it need be.
 */
#ifndef CORE_PROTOBUF_PB_SHARED_H
#define CORE_PROTOBUF_PB_SHARED_H

#include "core/base/value.h"
#include "core/protobuf/pb_words.h"

#define PB_SHARED_SPANS 32

/* The messages of one row that are remembered at once. */
#define PB_SHARED_WALKS 2

typedef struct __attribute__((aligned(16))) PbSharedSpan
{
	uint32_t begin;
	uint32_t value_begin; /* this and the tag are the field's, if it is the only one */
	uint32_t end;
	uint32_t tag; /* otherwise 0 */
} PbSharedSpan;

typedef struct __attribute__((aligned(16))) PbSharedWalk
{
	const uint8_t *message; /* NULL until there has been a walk */
	uint32_t length;
	uint32_t wanted;
	uint32_t seen; /* a bit for each span that is set */
	bool damaged;
	PbSharedSpan spans[PB_SHARED_SPANS];
} PbSharedWalk;

typedef struct PbSharedWalks
{
	PbSharedWalk of[PB_SHARED_WALKS];
} PbSharedWalks;

CORE_FN uint32_t
pb_shared_bit(uint32_t field)
{
	return 1u << (field % PB_SHARED_SPANS);
}

CORE_FN PbSharedWalks *
pb_shared_forget(PbSharedWalks *walks)
{
	for (int i = 0; i < PB_SHARED_WALKS; i++)
	{
		walks->of[i].message = NULL;
		walks->of[i].length = walks->of[i].wanted = 0;
	}
	return walks;
}

CORE_FN void
pb_shared_walk(PbSharedWalk *walk, const uint8_t *message, uint32_t length, uint32_t wanted)
{
	uint32_t stack[PB_MAX_DEPTH];
	uint32_t seen = 0;
	uint32_t at = 0;

	pb_prefetch(message, length);
	while (at < length)
	{
		PbField field;

		if (!pb_read_short_field(message, at, length, &field))
		{
			field = pb_read_field(message, at, length, 0, stack);
			if (field.status != PB_OK)
				break;
		}

		uint32_t number = pb_tag_field(field.tag);
		uint32_t bit = wanted & pb_shared_bit(number);
		PbSharedSpan *span = &walk->spans[number % PB_SHARED_SPANS];
		PbSharedSpan sole = {at, field.begin, field.next, field.tag};

		if (bit & ~seen)
			*span = sole;
		if (bit & seen)
		{
			span->end = field.next;
			span->tag = 0;
		}
		seen |= bit;
		at = field.next;
	}
	walk->message = message;
	walk->length = length;
	walk->wanted = wanted;
	walk->seen = seen;
	walk->damaged = at < length;
}

/* Walks the message unless that has been done. False for one that cannot be taken apart. */
CORE_FN bool
pb_shared_prepare(PbSharedWalk *walk, Value message, uint32_t wanted)
{
	if (message.is_null || message.form != 0 || message.length == 0)
		return false;
	if ((walk->message != message.bytes) | (walk->length != message.length) |
		(walk->wanted != wanted))
		pb_shared_walk(walk, message.bytes, message.length, wanted);
	return !walk->damaged;
}

/*
 * The part of a message that holds "fields", which are among those wanted. A damaged message stays
 * whole, so that each getter meets the fault itself.
 */
CORE_FN Value
pb_shared_part(PbSharedWalk *walk, Value message, uint32_t wanted, uint32_t fields)
{
	PbSpan part = {message.length, 0};

	if (!pb_shared_prepare(walk, message, wanted))
		return message;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a row for getters has walks */
	for (uint32_t left = fields & walk->seen; left != 0; left &= left - 1)
	{
		PbSharedSpan span = walk->spans[lowest_bit(left)];

		part.begin = CORE_MIN(part.begin, span.begin);
		part.end = CORE_MAX(part.end, span.end);
	}
	return value_string(message.bytes + part.begin, part.end == 0 ? 0 : part.end - part.begin);
}

#endif /* CORE_PROTOBUF_PB_SHARED_H */
