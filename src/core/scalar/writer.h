/*
 * writer.h
 *	  Building a string in two passes: one that measures it, and one that writes it.
 */
#ifndef CORE_SCALAR_WRITER_H
#define CORE_SCALAR_WRITER_H

#include "core/base/arena.h"
#include "core/scalar/text.h"

typedef struct Writer
{
	uint8_t *bytes; /* NULL while it only measures */
	uint64_t length;
} Writer;

CORE_FN void
write_byte(Writer *writer, uint32_t byte)
{
	if (writer->bytes != NULL)
		writer->bytes[writer->length] = (uint8_t) byte;
	writer->length++;
}

CORE_FN void
write_part(Writer *writer, Value text, uint32_t from, uint32_t to)
{
	for (uint32_t i = from; writer->bytes != NULL && i < to; i++)
		writer->bytes[writer->length + (i - from)] = text_byte(text, i);
	writer->length += to - from;
}

/* Up to eight characters, the first lowest, as far as the first zero. */
CORE_FN void
write_word(Writer *writer, uint64_t word)
{
	for (; word != 0; word >>= 8)
		write_byte(writer, (uint8_t) word);
}

/* Ends the first pass. The result is the string that the second will write. False without room. */
CORE_FN bool
writer_reserve(Writer *writer, const Arena *arena, Value *result)
{
	writer->bytes = writer->length <= MAX_STRING_BYTES ? arena_take(arena, writer->length) : NULL;
	*result = value_string(writer->bytes, (uint32_t) writer->length);
	writer->length = 0;
	return writer->bytes != NULL;
}

#endif /* CORE_SCALAR_WRITER_H */
