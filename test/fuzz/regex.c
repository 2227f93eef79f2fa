/*
 * regex.c
 *	  Fuzzes the running of regular expressions.
 *
 * An input is a string and a replacement with their lengths, and then the bytes of which a small
 * automaton is made. It need not be one that any pattern gives.
 */
#include "core/regex/groups.h"
#include "support/values.h"

#define N_COLORS (FIRST_COLOR + 2)
#define N_STATES 6
#define N_PARTS 5

typedef struct SmallRegex
{
	Regex header;
	ColorRange ranges[2];
	RegexPart parts[N_PARTS];
	uint32_t moves[N_STATES * N_COLORS];
} SmallRegex;

static uint32_t
take_byte(Value *input)
{
	if (input->length == 0)
		return 0;
	input->length--;
	return *input->bytes++;
}

static uint32_t
take_state(Value *input)
{
	uint32_t byte = take_byte(input);

	return byte % N_STATES * N_COLORS | (byte >= 0x80 ? STATE_MATCHED : 0);
}

static SmallRegex
take_regex(Value *input)
{
	SmallRegex regex = {
		{2, N_PARTS, N_STATES * N_COLORS, N_COLORS, N_COLORS, take_byte(input) & 1, {0}},
		{{ASCII_CODES, FIRST_COLOR}, {0x10000, COLOR_UNKNOWN}},
		{{0}},
		{0}};

	for (uint32_t code = 0; code < ASCII_CODES; code++)
		regex.header.ascii_colors[code] = FIRST_COLOR + code % 2;
	for (uint32_t i = N_COLORS; i < N_STATES * N_COLORS; i++)
		regex.moves[i] = take_state(input);
	for (RegexPart *part = regex.parts; part < regex.parts + N_PARTS; part++)
	{
		part->state = take_state(input);
		part->groups = take_byte(input);
		part->group = take_byte(input) % 4;
		part->kind = take_byte(input) % 8;
		part->children[0] = take_byte(input) % 8;
		part->children[1] = take_byte(input) % 8;
		part->prefers_shorter = take_byte(input) & 1;
	}
	return regex;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Value input = value_string(data, size);
	Value text = take_string(&input, false);
	Value replacement = take_string(&input, false);
	SmallRegex regex = take_regex(&input);

	for (uint32_t i = 0; i < 2 && regex_runs((const uint8_t *) &regex, sizeof(regex)); i++)
	{
		Value result = text;

		regex_test(&regex.header, text);
		if (regex_extract(&regex.header, &result, i))
			read_string(result);
		result = text;
		if (regex_replace(&regex.header, &result, replacement, i, fresh_arena()))
			read_string(result);
	}
	free_string(text);
	free_string(replacement);
	return 0;
}
