/*
 * text_ends.h
 *	  Trimming and padding the ends of strings.
 */
#ifndef CORE_SCALAR_TEXT_ENDS_H
#define CORE_SCALAR_TEXT_ENDS_H

#include "core/scalar/text_search.h"
#include "core/scalar/writer.h"

/* Bits that say which ends. */
#define AT_START 1
#define AT_END 2

/* One thread would take too long to pad a string to more characters. */
#define MAX_PADDED (1 << 16)

/* Trimming searches the set for each character, so a longer set has a limit on the product. */
#define SHORT_SET 256
#define MAX_STRIP_STEPS (1u << 24)

CORE_FN bool
has_character(Value set, Value text, uint32_t from, uint32_t to)
{
	if (to == from + 1)
		return text_find_bytes(set, text_byte(text, from), 0, 0) < set.length;
	return text_slice(&text, from, to) && text_find(set, text, 0) != NOT_FOUND;
}

/* As btrim() and its kin. False on a row error. */
CORE_FN bool
text_strip(Value *text, Value set, uint32_t ends, bool utf8)
{
	uint32_t from = 0;
	uint32_t to = text->length;

	if (set.length > SHORT_SET && (uint64_t) text->length * set.length > MAX_STRIP_STEPS)
		return false;
	while ((ends & AT_START) && from < to &&
		   has_character(set, *text, from, text_next_character(*text, from, utf8)))
		from = text_next_character(*text, from, utf8);
	while ((ends & AT_END) && from < to &&
		   has_character(set, *text, text_previous_character(*text, to, utf8), to))
		to = text_previous_character(*text, to, utf8);
	return text_slice(text, from, CORE_MAX(from, to));
}

/* As lpad() and rpad(), for a count of characters that is not negative. */
CORE_COLD void
write_padded(Writer *writer, Value text, uint32_t count, Value fill, uint32_t end, bool utf8)
{
	uint32_t kept = text_character_bytes(text, count, utf8);
	uint32_t n_fill = text_characters(fill, utf8);
	uint32_t missing = count - CORE_MIN(count, text_characters(text, utf8));

	if (end == AT_END)
		write_part(writer, text, 0, kept);
	for (; n_fill > 0 && missing >= n_fill; missing -= n_fill)
		write_part(writer, fill, 0, fill.length);
	write_part(writer, fill, 0, n_fill > 0 ? text_character_bytes(fill, missing, utf8) : 0);
	if (end != AT_END)
		write_part(writer, text, 0, kept);
}

#endif /* CORE_SCALAR_TEXT_ENDS_H */
