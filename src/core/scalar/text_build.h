/*
 * text_build.h
 *	  String functions whose results are new bytes, not views.
 */
#ifndef CORE_SCALAR_TEXT_BUILD_H
#define CORE_SCALAR_TEXT_BUILD_H

#include "core/scalar/text.h"

#define KEY_WORD_BYTES 7
#define KEY_MAX_WORDS 4096

#define BLOCK_WORDS 8

/* All the loads come first, so that a device waits for its memory only once. */
CORE_FN void
copy_block(const uint8_t *bytes, uint64_t *out)
{
	uint64_t words[BLOCK_WORDS];

	CORE_UNROLL
	for (uint32_t i = 0; i < BLOCK_WORDS; i++)
		words[i] = load_bytes(bytes + 8 * i, 8);
	CORE_UNROLL
	for (uint32_t i = 0; i < BLOCK_WORDS; i++)
		out[i] = words[i];
}

/* Copies whole blocks from a position in a string of form 0. Gives how many bytes that was. */
CORE_COLD uint32_t
copy_blocks(Value text, uint32_t position, uint64_t *out)
{
	uint32_t n_words = (text.length - position) / sizeof(uint64_t[BLOCK_WORDS]) * BLOCK_WORDS;

	for (uint32_t w = 0; w < n_words; w += BLOCK_WORDS)
		copy_block(text.bytes + position + 8 * w, out + w);
	return 8 * n_words;
}

/* A device is slow to store single bytes, so "out" must be padded to whole words. */
CORE_FN void
text_concat(Value a, Value b, uint64_t *out)
{
	uint32_t length = a.length + b.length;

#ifndef __CUDA_ARCH__
	if ((a.form | b.form) == 0)
	{
		memcpy(out, a.bytes, a.length);
		memcpy((uint8_t *) out + a.length, b.bytes, b.length);
		return;
	}
#endif
	for (uint32_t first = 0; first < length; first += 8)
	{
		Value text = first < a.length ? a : b;
		uint32_t position = first < a.length ? first : first - a.length;

		if (text.length - position >= sizeof(uint64_t[BLOCK_WORDS]) && text.form == 0)
			first += copy_blocks(text, position, out + first / 8);
		if (first == length)
			break;

		uint32_t count = CORE_MIN(length - first, 8);
		uint32_t from_a = first < a.length ? CORE_MIN(a.length - first, count) : 0;
		uint64_t word = text_word(a, first, from_a);

		if (from_a < count)
			word |= text_word(b, first + from_a - a.length, count - from_a) << 8 * from_a;
		out[first / 8] = word;
	}
}

/*
 * Reverses the characters of what may not be UTF-8, into text.length bytes. A character's first
 * byte alone gives its width, and the last is cut short.
 */
CORE_FN void
text_reverse_broken(Value text, uint8_t *out)
{
	for (uint32_t at = 0; at < text.length;)
	{
		uint8_t first = text_byte(text, at);
		uint32_t width = first < 0xC2 || first > 0xF4 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;

		width = CORE_MIN(width, text.length - at);
		for (uint32_t i = 0; i < width; i++)
			out[text.length - at - width + i] = text_byte(text, at + i);
		at += width;
	}
}

/*
 * A word of gpu.sort_key: seven bytes, each as byte + 1 in nine bits, the first highest, and 0 past
 * the end. Users store these, so the format is fixed.
 */
CORE_FN int64_t
text_key_word(Value text, uint32_t number)
{
	int64_t word = 0;

	for (uint32_t at = number * KEY_WORD_BYTES; at < (number + 1) * KEY_WORD_BYTES; at++)
		word = word << 9 | (at < text.length ? text_byte(text, at) + 1 : 0);
	return word;
}

#endif /* CORE_SCALAR_TEXT_BUILD_H */
