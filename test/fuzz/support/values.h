/*
 * values.h
 *	  What the targets of the engine's own parsers share.
 */
#ifndef _FUZZ_SUPPORT_VALUES_H
#define _FUZZ_SUPPORT_VALUES_H

#include <stdlib.h>

#include "core/base/arena.h"
#include "core/base/value.h"

#define CHECK(condition) ((condition) ? (void) 0 : abort())

/* Takes as many bytes as the first says, or all. AddressSanitizer guards the copy to the byte. */
static inline Value
take_string(Value *input, bool all)
{
	uint32_t skipped = !all && input->length > 0;
	uint32_t length = skipped ? CORE_MIN(input->bytes[0], input->length - 1) : input->length;

	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): an empty string has no byte */
	Value taken = value_string(memcpy(malloc(length), input->bytes + skipped, length), length);

	*input = value_string(input->bytes + skipped + length, input->length - skipped - length);
	return taken;
}

static inline void
free_string(Value string)
{
	free((void *) string.bytes);
}

/* Empty, and small enough to be filled. */
static inline const Arena *
fresh_arena(void)
{
	static uint64_t room[512];
	static uint64_t used;
	static const Arena arena = {(uint8_t *) room, &used, sizeof(room)};

	used = 0;
	return &arena;
}

/* So that AddressSanitizer sees a string that points anywhere else. */
static inline void
read_string(Value string)
{
	static volatile uint8_t byte;

	for (uint32_t i = 0; !string.is_null && !(string.form & FORM_DIGITS) && i < string.length; i++)
		byte ^= string.bytes[i];
}

#endif /* _FUZZ_SUPPORT_VALUES_H */
