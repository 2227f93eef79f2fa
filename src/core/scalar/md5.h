/*
 * md5.h
 *	  The MD5 digest of RFC 1321, in hexadecimal.
 */
#ifndef CORE_SCALAR_MD5_H
#define CORE_SCALAR_MD5_H

#include "core/scalar/text.h"

#define MD5_DIGITS 32

/* Four bytes of the message, as it is after padding to "end". */
CORE_FN uint32_t
md5_word(Value text, uint32_t at, uint32_t end)
{
	if (at + 8 >= end)
		return (uint32_t) ((uint64_t) text.length * 8 >> (at + 8 == end ? 0 : 32));
	if (at + 4 <= text.length)
		return (uint32_t) text_word(text, at, 4);
	if (at > text.length)
		return 0;
	return (uint32_t) text_word(text, at, text.length - at) | 0x80u << 8 * (text.length - at);
}

CORE_FN void
md5_add_block(uint32_t *state, const uint32_t *block)
{
	/* The whole part of 2^32 * |sin(i + 1)|. */
	static const uint32_t sines[64] = {
		0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613,
		0xFD469501, 0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193,
		0xA679438E, 0x49B40821, 0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D,
		0x02441453, 0xD8A1E681, 0xE7D3FBC8, 0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED,
		0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A, 0xFFFA3942, 0x8771F681, 0x6D9D6122,
		0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70, 0x289B7EC6, 0xEAA127FA,
		0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665, 0xF4292244,
		0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
		0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB,
		0xEB86D391};
	static const uint8_t turns[16] = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
	uint32_t a = state[0];
	uint32_t b = state[1];
	uint32_t c = state[2];
	uint32_t d = state[3];

	CORE_UNROLL
	for (uint32_t i = 0; i < 64; i++)
	{
		uint32_t mixed = i < 16	  ? (b & c) | (~b & d)
						 : i < 32 ? (d & b) | (~d & c)
						 : i < 48 ? b ^ c ^ d
								  : c ^ (b | ~d);
		uint32_t word = i < 16 ? i : i < 32 ? 5 * i + 1 : i < 48 ? 3 * i + 5 : 7 * i;
		uint32_t sum = a + mixed + sines[i] + block[word % 16];
		uint32_t turn = turns[i / 16 * 4 + i % 4];

		a = d;
		d = c;
		c = b;
		b += sum << turn | sum >> (32 - turn);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

CORE_COLD void
text_md5(Value text, uint8_t *digits)
{
	uint32_t state[4] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
	uint32_t end = (uint32_t) round_up((uint64_t) text.length + 9, 64);

	for (uint32_t at = 0; at < end; at += 64)
	{
		uint32_t block[16];

		CORE_NO_UNROLL
		for (uint32_t w = 0; w < 16; w++)
			block[w] = md5_word(text, at + 4 * w, end);
		md5_add_block(state, block);
	}
	for (uint32_t i = 0; i < MD5_DIGITS; i++)
	{
		uint32_t digit = state[i / 8] >> 4 * (i % 8 ^ 1) & 15;

		digits[i] = (uint8_t) (digit < 10 ? '0' + digit : 'a' + digit - 10);
	}
}

#endif /* CORE_SCALAR_MD5_H */
