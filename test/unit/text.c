/*
 * text.c
 *	  String views against the same strings written out: reversal, comparison and LIKE.
 */
#include <inttypes.h>

#include "core/scalar/text_build.h"

#include "unit.h"

#define N_CASES 50000
#define MAX_CHARACTERS 7
#define MAX_BYTES 64

/* Characters of every width, two that differ only in their last byte, and LIKE's special ones. */
static const char *const alphabet[] = {"a", "a", "b", "1", "-", "é", "è", "€", "😀", "%", "_", "\\"};

/* A view, and the bytes that it should stand for. */
typedef struct Sample
{
	Value view;
	uint8_t *owned;
	char plain[MAX_BYTES];
} Sample;

static size_t
character_width(const char *string, bool utf8)
{
	uint8_t lead = (uint8_t) string[0];

	return !utf8 || lead < 0x80 ? 1 : 2 + (lead >= 0xE0) + (lead >= 0xF0);
}

static void
append(char *string, const char *more)
{
	size_t length = strlen(string);

	(void) snprintf(string + length, MAX_BYTES - length, "%s", more);
}

static void
naive_reverse(char *string, bool utf8)
{
	char reversed[MAX_BYTES];
	size_t length = strlen(string);

	for (size_t at = 0, width; at < length; at += width)
	{
		width = character_width(string + at, utf8);
		memcpy(reversed + length - at - width, string + at, width);
	}
	memcpy(string, reversed, length);
}

static bool
naive_like(const char *string, const char *pattern, bool utf8)
{
	if (*pattern == '%' && naive_like(string, pattern + 1, utf8))
		return true;
	if (*pattern == '\0' || *string == '\0')
		return *pattern == *string;
	if (*pattern == '%' || *pattern == '_')
		return naive_like(string + character_width(string, utf8), pattern + (*pattern == '_'),
						  utf8);
	pattern += *pattern == '\\';
	return *pattern == *string && naive_like(string + 1, pattern + 1, utf8);
}

/* Stored bytes or a number's digits, reversed up to twice. The caller frees owned. */
static Sample
random_sample(bool utf8)
{
	static const int64_t numbers[] = {0, 1, -1, 11, -10, 1234567890, INT64_MAX, INT64_MIN};
	Sample sample = {.owned = NULL};

	if (random_below(8) == 0)
	{
		sample.view = value_digits(numbers[random_below(LENGTH_OF(numbers))]);
		(void) snprintf(sample.plain, MAX_BYTES, "%" PRId64, sample.view.i);
	}
	else
	{
		for (uint32_t n = random_below(MAX_CHARACTERS); n > 0; n--)
			append(sample.plain, alphabet[random_below(LENGTH_OF(alphabet))]);
		sample.owned = exact_copy(sample.plain, strlen(sample.plain));
		sample.view = value_string(sample.owned, strlen(sample.plain));
	}
	for (uint32_t n = random_below(3); n > 0; n--)
	{
		sample.view = text_reversed(sample.view, utf8);
		naive_reverse(sample.plain, utf8);
	}
	return sample;
}

static bool
copies_alike(const Sample *sample, bool utf8)
{
	Sample other = random_sample(utf8);
	uint64_t joined[MAX_BYTES / 4 + 1] = {0};
	uint32_t length = sample->view.length;
	uint32_t at = random_below(length + 1);
	uint32_t count = CORE_MIN(length - at, 8);
	uint64_t word = text_word(sample->view, at, count);

	text_concat(sample->view, other.view, joined);
	free(other.owned);
	return memcmp(joined, sample->plain, length) == 0 &&
		   strcmp((char *) joined + length, other.plain) == 0 &&
		   memcmp(&word, sample->plain + at, count) == 0;
}

static bool
compares_alike(const Sample *sample, bool utf8)
{
	Sample other = random_sample(utf8);
	Value written = value_string((const uint8_t *) sample->plain, strlen(sample->plain));
	int expected = strcmp(sample->plain, other.plain);
	int actual = text_compare(sample->view, other.view);
	bool same = (actual < 0) == (expected < 0) && (actual > 0) == (expected > 0) &&
				text_equal(sample->view, other.view) == (expected == 0) &&
				text_equal(sample->view, written);

	free(other.owned);
	return same;
}

static bool
matches_alike(const Sample *sample, bool utf8)
{
	static const char *const parts[] = {"%", "%", "%",	 "_",	"_",	"a",  "1",
										"é", "😀", "\\%", "\\_", "\\\\", "\\€"};
	char pattern[MAX_BYTES] = "";

	for (uint32_t n = random_below(6); n > 0; n--)
		append(pattern, parts[random_below(LENGTH_OF(parts))]);

	uint32_t length = strlen(pattern);
	uint8_t *bytes = exact_copy(pattern, length);
	bool same =
		like_pattern_is_valid(bytes, length) &&
		text_like(sample->view, bytes, length, utf8) == naive_like(sample->plain, pattern, utf8);

	if (!same)
		show("pattern", bytes, length);
	free(bytes);
	return same;
}

static void
test_random(bool (*holds)(const Sample *, bool), const char *name)
{
	bool passed = true;

	for (int i = 0; i < N_CASES && passed; i++)
	{
		bool utf8 = random_below(4) > 0;
		Sample sample = random_sample(utf8);

		passed = holds(&sample, utf8);
		if (!passed)
			show(utf8 ? "UTF-8" : "bytes", (const uint8_t *) sample.plain, strlen(sample.plain));
		free(sample.owned);
	}
	ok(passed, name);
}

/* A read outside the string is AddressSanitizer's to catch. */
static void
test_broken_utf8(void)
{
	static const uint8_t choices[] = {'a', 0x80, 0xBF, 0xC3, 0xE2, 0xF0, 0xFF};
	bool passed = true;

	for (int i = 0; i < N_CASES; i++)
	{
		uint8_t bytes[MAX_CHARACTERS];
		uint32_t length = random_below(MAX_CHARACTERS);

		for (uint32_t at = 0; at < length; at++)
			bytes[at] = choices[random_below(LENGTH_OF(choices))];

		uint8_t *copy = exact_copy(bytes, length);
		Value reversed = text_reversed(value_string(copy, length), true);

		for (uint32_t at = 0; at < length; at++)
			passed &= memchr(bytes, text_byte(reversed, at), length) != NULL;
		passed &= text_like(reversed, (const uint8_t *) "%_", 2, true) == (length > 0);
		free(copy);
	}
	ok(passed, "broken UTF-8 is read within its bounds");
}

/* One string is reversed, or the host would only call memcpy(). */
static void
test_long_concat(void)
{
	uint8_t bytes[200];
	bool passed = true;

	for (uint32_t at = 0; at < sizeof(bytes); at++)
		bytes[at] = (uint8_t) at;
	for (int i = 0; i < N_CASES; i++)
	{
		uint64_t joined[sizeof(bytes) / 4];
		uint8_t *copies[2];
		Value parts[2];

		for (int p = 0; p < 2; p++)
		{
			uint32_t length = random_below(sizeof(bytes));

			copies[p] = exact_copy(bytes, length);
			parts[p] = value_string(copies[p], length);
		}
		parts[i % 2] = text_reversed(parts[i % 2], false);
		text_concat(parts[0], parts[1], joined);
		passed &= text_equal(parts[0], value_string((uint8_t *) joined, parts[0].length)) &&
				  text_equal(parts[1],
							 value_string((uint8_t *) joined + parts[0].length, parts[1].length));
		free(copies[0]);
		free(copies[1]);
	}
	ok(passed, "long strings are joined");
}

int
main(void)
{
	test_random(copies_alike, "a view's bytes");
	test_random(compares_alike, "comparison");
	test_random(matches_alike, "LIKE");
	test_broken_utf8();
	test_long_concat();
	ok(!like_pattern_is_valid((const uint8_t *) "a\\\\\\", 4),
	   "a pattern may not end in an escape");
	return done_testing();
}
