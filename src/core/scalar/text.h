/*
 * text.h
 *	  Reading, comparing, reversing and matching strings in any of their forms.
 *
 * Reversal moves no bytes: it flips a bit of the view, and text_byte() finds any byte of the
 * result in constant time. No routine reads outside its own string, even in broken UTF-8.
 */
#ifndef CORE_SCALAR_TEXT_H
#define CORE_SCALAR_TEXT_H

#include "core/base/value.h"

#define LIKE_ESCAPE '\\'

CORE_FN bool
utf8_is_continuation(uint8_t byte)
{
	return (byte & 0xC0) == 0x80;
}

/* The quotient if the lowest bit of "divides" is set, or else the number. */
CORE_FN uint64_t
divide_if(uint64_t number, uint64_t divisor, uint32_t divides)
{
	return number - (number - number / divisor) * (divides & 1);
}

CORE_COLD uint8_t
digit_byte(int64_t number, uint32_t length, uint32_t position)
{
	uint64_t digits = number < 0 ? 0 - (uint64_t) number : (uint64_t) number;
	uint32_t n_after = length - 1 - position;

	digits = divide_if(digits, UINT64_C(10000000000000000), n_after >> 4);
	digits = divide_if(digits, 100000000, n_after >> 3);
	digits = divide_if(digits, 10000, n_after >> 2);
	digits = divide_if(digits, 100, n_after >> 1);
	digits = divide_if(digits, 10, n_after);

	/* Where the sign goes, the digit is 0. */
	return (uint8_t) ('0' + digits % 10 - ('0' - '-') * ((number < 0) & (position == 0)));
}

/* The byte as far from the end of its character as bytes[position] is from the start. */
CORE_FN uint8_t
utf8_mirrored_byte(const uint8_t *bytes, uint32_t length, uint32_t position)
{
	uint32_t first = position;
	uint32_t last = position;

	while (first > 0 && position - first < 3 && utf8_is_continuation(bytes[first]))
		first--;
	while (last + 1 < length && last - first < 3 && utf8_is_continuation(bytes[last + 1]))
		last++;
	return bytes[first + (last - position)];
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Up to eight bytes of ASCII, in the case that the form asks for. */
CORE_FN uint64_t
in_case(uint64_t word, uint32_t form)
{
	if (!(form & (FORM_LOWER | FORM_UPPER)))
		return word;

	uint32_t first = (form & FORM_LOWER) ? 'A' : 'a';
	uint64_t changing = (word + EACH_BYTE(0x80 - first)) & ~(word + EACH_BYTE(0x80 - first - 26));

	return word ^ (changing & EACH_BYTE(0x80)) >> 2;
}

/* The caller keeps position below the length. */
CORE_FN uint8_t
text_byte(Value text, uint32_t position)
{
	if (text.form == 0)
		return text.bytes[position];
	if (text.form & FORM_REVERSED)
		position = text.length - 1 - position;
	if (text.form & FORM_DIGITS)
		return digit_byte(text.i, text.length, position);

	uint8_t byte = text.bytes[position];

	if (byte < 0x80 || !(text.form & FORM_UTF8))
		return (uint8_t) in_case(byte, text.form);
	return utf8_mirrored_byte(text.bytes, text.length, position);
}

CORE_FN Value
text_reversed(Value text, bool utf8)
{
	if (text.form & FORM_REVERSED)
		text.form &= ~(FORM_REVERSED | FORM_UTF8);
	else
		text.form |= FORM_REVERSED | (utf8 ? FORM_UTF8 : 0);
	return text;
}

CORE_COLD uint64_t
text_bytes_one_by_one(Value text, uint32_t position, uint32_t count)
{
	uint64_t word = 0;

	for (uint32_t i = 0; i < count; i++)
		word |= (uint64_t) text_byte(text, position + i) << (8 * i);
	return word;
}

/* One to eight bytes, the first lowest. A device's allocations end at a multiple of 8. */
CORE_FN uint64_t
load_bytes(const uint8_t *bytes, uint32_t count)
{
	uint64_t word = 0;

#ifdef __CUDA_ARCH__
	uint32_t skipped = (uintptr_t) bytes % 8;
	const uint64_t *words = (const uint64_t *) (bytes - skipped);

	word = words[0] >> (8 * skipped);
	if (skipped + count > 8)
		word |= words[1] << (64 - 8 * skipped);
	return word & UINT64_MAX >> (64 - 8 * count);
#else
	if (count == 8)
		memcpy(&word, bytes, 8);
	else
		while (count-- > 0)
			word = word << 8 | bytes[count];
	return word;
#endif
}

/* Asks a device's memory for the start, middle and end of the string. */
CORE_FN void
text_prefetch(Value text)
{
#ifdef __CUDA_ARCH__
	for (uint32_t half = 0; half <= 2 && text.length > 0 && !(text.form & FORM_DIGITS); half++)
		asm volatile("prefetch.global.L1 [%0];" ::"l"(text.bytes + (text.length - 1) * half / 2));
#endif
}

/* Up to eight bytes from within the string, the first lowest. */
CORE_FN uint64_t
text_word(Value text, uint32_t position, uint32_t count)
{
	if (count == 0)
		return 0;
	if (text.form & FORM_DIGITS)
		return text_bytes_one_by_one(text, position, count);
	if (!(text.form & FORM_REVERSED))
		return in_case(load_bytes(text.bytes + position, count), text.form);

	uint64_t word = load_bytes(text.bytes + (text.length - position - count), count);

	if ((text.form & FORM_UTF8) && (word & 0x8080808080808080) != 0)
		return text_bytes_one_by_one(text, position, count);
	return in_case(swap_bytes(word) >> (64 - 8 * count), text.form);
}

/* The first position in [from, to) at which the strings differ, or "to". */
CORE_FN uint32_t
text_mismatch(Value a, Value b, uint32_t from, uint32_t to)
{
	if (a.i == b.i && a.length == b.length && a.form == b.form)
		return to;
	while (from < to)
	{
		uint32_t count = CORE_MIN(to - from, 8);
		uint64_t differing = text_word(a, from, count) ^ text_word(b, from, count);

		if (differing != 0)
			return from + lowest_bit(differing) / 8;
		from += count;
	}
	return from;
}

CORE_FN bool
text_equal(Value a, Value b)
{
	return a.length == b.length && text_mismatch(a, b, 0, a.length) == a.length;
}

/* Byte order; a prefix sorts first. */
CORE_FN int
text_compare(Value a, Value b)
{
	uint32_t common = CORE_MIN(a.length, b.length);
	uint32_t at = text_mismatch(a, b, 0, common);

	if (at < common)
		return (int) text_byte(a, at) - (int) text_byte(b, at);
	return (a.length > b.length) - (a.length < b.length);
}

/* Where the character after the one at position begins. */
CORE_FN uint32_t
text_next_character(Value text, uint32_t position, bool utf8)
{
	do
		position++;
	while (utf8 && position < text.length && utf8_is_continuation(text_byte(text, position)));
	return position;
}

/* Returns the code of the character at *position, which is within the string, and moves past it. */
CORE_FN uint32_t
text_read_character(Value text, uint32_t *position, bool utf8)
{
	uint32_t code = text_byte(text, (*position)++);

	if (!utf8 || code < 0xC0)
		return code;
	code &= code < 0xE0 ? 0x1F : code < 0xF0 ? 0x0F : 0x07;
	while (*position < text.length && utf8_is_continuation(text_byte(text, *position)))
		code = code << 6 | (text_byte(text, (*position)++) & 0x3F);
	return code;
}

/* Where the character before a position above 0 begins. */
CORE_FN uint32_t
text_previous_character(Value text, uint32_t position, bool utf8)
{
	do
		position--;
	while (utf8 && position > 0 && utf8_is_continuation(text_byte(text, position)));
	return position;
}

/*
 * The first place at or after "from" that has the first byte and then, unless it is 0, the second;
 * or the length.
 */
CORE_FN uint32_t
text_find_bytes(Value text, uint8_t first, uint8_t second, uint32_t from)
{
	uint64_t heeded = second != 0 ? UINT64_MAX : 0;

	/* A word's last byte lacks the one after, so it is tried again as the next word's first. */
	for (; from < text.length; from += 7)
	{
		uint64_t word = text_word(text, from, CORE_MIN(text.length - from, 8));
		uint64_t differing = (word ^ EACH_BYTE(first)) | ((word >> 8 ^ EACH_BYTE(second)) & heeded);
		uint64_t zeros = (differing - EACH_BYTE(1)) & ~differing & EACH_BYTE(0x80);

		if (zeros != 0)
			return CORE_MIN(from + lowest_bit(zeros) / 8, text.length);
	}
	return text.length;
}

/* The bytes in the first n characters. */
CORE_FN uint32_t
text_character_bytes(Value text, int64_t n, bool utf8)
{
	uint32_t position = 0;

	if (!utf8 || n >= text.length)
		return (uint32_t) CORE_MIN(CORE_MAX(n, 0), text.length);
	for (; n > 0 && position < text.length; n--)
		position = text_next_character(text, position, true);
	return position;
}

/* The bytes that continue a character of UTF-8. */
CORE_FN uint32_t
count_continuations(uint64_t word)
{
	return (uint32_t) (((word & ~(word << 1)) >> 7 & EACH_BYTE(1)) * EACH_BYTE(1) >> 56);
}

CORE_FN uint32_t
text_characters(Value text, bool utf8)
{
	uint32_t n = text.length;

	if (!utf8 || (text.form & FORM_DIGITS))
		return n;

	/* The words in the middle are aligned. */
	uint32_t i = CORE_MIN((uint32_t) (0 - (uintptr_t) text.bytes) % 8, text.length);

	if (i > 0)
		n -= count_continuations(load_bytes(text.bytes, i));
	for (; text.length - i >= 8; i += 8)
		n -= count_continuations(*(const uint64_t *) (text.bytes + i));
	if (i < text.length)
		n -= count_continuations(load_bytes(text.bytes + i, text.length - i));
	return n;
}

/* Cuts between characters. False for a part of an integer's digits, which has no view. */
CORE_FN bool
text_slice(Value *text, uint32_t from, uint32_t to)
{
	if (text->form & FORM_DIGITS)
		return from == 0 && to == text->length;
	text->bytes += (text->form & FORM_REVERSED) ? text->length - to : from;
	text->length = to - from;
	return true;
}

CORE_FN Value
text_trimmed(Value text)
{
	uint32_t end = text.length;

	while (end > 0 && text_byte(text, end - 1) == ' ')
		end--;
	text_slice(&text, 0, end);
	return text;
}

CORE_FN bool
text_has_prefix(Value text, Value prefix)
{
	return prefix.length <= text.length &&
		   text_mismatch(text, prefix, 0, prefix.length) == prefix.length;
}

/* False if the pattern ends in an escape with nothing to escape. */
CORE_FN bool
like_pattern_is_valid(const uint8_t *pattern, uint32_t length)
{
	uint32_t i = 0;

	while (i < length)
		i += pattern[i] == LIKE_ESCAPE ? 2 : 1;
	return i == length;
}

CORE_FN bool
like_is_literal(uint8_t byte)
{
	return byte != '%' && byte != '_' && byte != LIKE_ESCAPE;
}

/* SQL's LIKE, for a valid pattern. Only the latest % is ever retried, which is enough. */
CORE_FN bool
text_like(Value text, const uint8_t *pattern, uint32_t length, bool utf8)
{
	uint32_t t = 0;
	uint32_t p = 0;
	uint32_t retry_t = 0;
	uint32_t retry_p = 0; /* just after the latest %, or 0 */

	while (t < text.length)
	{
		if (p < length)
		{
			uint8_t wanted = pattern[p++];

			if (wanted == '%')
			{
				if (p == length)
					return true;
				retry_p = p;
				retry_t = t;
				continue;
			}
			if (wanted == '_')
			{
				t = text_next_character(text, t, utf8);
				continue;
			}
			if (wanted == LIKE_ESCAPE)
				wanted = pattern[p++];
			if (wanted == text_byte(text, t++))
				continue;
		}
		if (retry_p == 0)
			return false;
		t = retry_t = text_next_character(text, retry_t, utf8);
		p = retry_p;
		if (like_is_literal(pattern[p]))
			t = retry_t = text_find_bytes(
				text, pattern[p],
				p + 1 < length && like_is_literal(pattern[p + 1]) ? pattern[p + 1] : 0, t);
	}
	while (p < length && pattern[p] == '%')
		p++;
	return p == length;
}

#endif /* CORE_SCALAR_TEXT_H */
