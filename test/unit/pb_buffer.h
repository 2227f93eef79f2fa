/*
 * pb_buffer.h
 *	  Writes a protobuf message for a test. Bytes past the buffer's end are dropped.
 *
 * The test defines MAX_BYTES, the buffer's size, before it includes this.
 */
#ifndef PB_BUFFER_H
#define PB_BUFFER_H

#include <stdint.h>

typedef struct Buffer
{
	uint32_t length;
	uint8_t bytes[MAX_BYTES];
} Buffer;

static inline void
put_byte(Buffer *out, uint32_t byte)
{
	if (out->length < MAX_BYTES)
		out->bytes[out->length++] = (uint8_t) byte;
}

static inline void
put_varint(Buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		put_byte(out, (value & 0x7F) | 0x80);
	put_byte(out, (uint32_t) value);
}

#endif
