/*
 * groups.h
 *	  Finding a match of a regular expression, and its groups, as PostgreSQL chooses them.
 *
 * The match that begins first is taken, and of those the longest or the shortest. Each part then
 * gives its first child as much, or as little, as leaves a match for the second. That may try many
 * places, so a string has a number of steps in proportion to its length. One that needs more is a
 * row error.
 */
#ifndef CORE_REGEX_GROUPS_H
#define CORE_REGEX_GROUPS_H

#include "core/regex/automaton.h"
#include "core/scalar/writer.h"

/* A cancel waits for the row, so only a string's first bytes earn many steps. */
#define LEAST_STEPS 65536
#define STEPS_FOR_BYTE 32
#define FIRST_BYTES 4096
#define STEPS_FOR_FIRST_BYTE 256

#define MAX_GROUP 9

/* Bytes from "begin" to before "end". It is unset if begin is NO_PLACE. */
typedef struct Stretch
{
	uint32_t begin;
	uint32_t end;
} Stretch;

CORE_FN RegexRun
start_run(const Regex *regex, Value text)
{
	int64_t first = CORE_MIN(text.length, FIRST_BYTES);
	int64_t steps =
		LEAST_STEPS + first * STEPS_FOR_FIRST_BYTE + (text.length - first) * STEPS_FOR_BYTE;
	RegexRun run = {regex, text, regex->n_parts > 0 ? steps : -1};

	return run;
}

CORE_FN uint32_t
next_place(const RegexRun *run, uint32_t place)
{
	return text_next_character(run->text, place, run->regex->utf8);
}

/* The first at or after "from". A pattern that must begin the string needs no search. */
CORE_COLD Stretch
find_match(RegexRun *run, uint32_t from)
{
	const RegexPart *whole = regex_parts(run->regex);
	uint32_t length = run->text.length;
	uint32_t last = from;
	Stretch match = {from, NO_PLACE};

	for (; match.begin <= last && run->steps >= 0; match.begin = next_place(run, match.begin))
	{
		match.end = find_end(run, whole->state, match.begin, 0, length, whole->prefers_shorter);
		if (match.end != NO_PLACE)
			return match;
		if (match.begin == from)
			last = find_end(run, run->regex->search, from, 0, length, true);
		if (last == NO_PLACE)
			break;
	}
	match.begin = NO_PLACE;
	return match;
}

CORE_FN bool
part_matches(RegexRun *run, const RegexPart *part, uint32_t begin, uint32_t end)
{
	return find_end(run, part->state, begin, end, end, true) == end;
}

/* Where the first of two parts ends. */
CORE_FN uint32_t
find_middle(RegexRun *run, const RegexPart *first, const RegexPart *second, Stretch both)
{
	uint32_t least = both.begin;
	uint32_t most = both.end;

	while (run->steps >= 0)
	{
		uint32_t middle =
			find_end(run, first->state, both.begin, least, most, first->prefers_shorter);

		if (middle != NO_PLACE && part_matches(run, second, middle, both.end))
			return middle;
		if (middle == NO_PLACE || middle == (first->prefers_shorter ? both.end : both.begin))
			break;
		if (first->prefers_shorter)
			least = middle + 1;
		else
			most = middle - 1;
	}
	run->steps = -1;
	return both.begin;
}

/* Goes down through the parts that hold the group. */
CORE_COLD Stretch
find_group(RegexRun *run, Stretch stretch, uint32_t group)
{
	const RegexPart *parts = regex_parts(run->regex);
	Stretch unset = {NO_PLACE, NO_PLACE};

	for (const RegexPart *part = parts; group != 0 && run->steps >= 0;)
	{
		if (part->group == group)
			break;
		if (!(part->groups >> group & 1) || part->kind == PART_LEAF)
			return unset;

		const RegexPart *first = &parts[part->children[0]];
		bool takes_second = false;

		if (part->kind == PART_PAIR)
		{
			uint32_t middle = find_middle(run, first, &parts[part->children[1]], stretch);

			takes_second = !(first->groups >> group & 1);
			*(takes_second ? &stretch.begin : &stretch.end) = middle;
		}
		else if (part->kind == PART_CHOICE)
			takes_second = !part_matches(run, first, stretch.begin, stretch.end);
		else if (part->kind == PART_OPTION && stretch.begin == stretch.end)
		{
			/* Whether it was left out, or matched nothing, differs between versions. */
			if (part_matches(run, first, stretch.begin, stretch.end))
				run->steps = -1;
			return unset;
		}
		part = &parts[part->children[takes_second]];
	}
	return stretch;
}

/* As substring(text FROM pattern), which gives this group. False on a row error. */
CORE_FN bool
regex_extract(const Regex *regex, Value *text, uint32_t group)
{
	RegexRun run = start_run(regex, *text);
	Stretch found = find_match(&run, 0);

	if (found.begin != NO_PLACE)
		found = find_group(&run, found, group);
	if (found.begin == NO_PLACE)
		*text = value_null();
	return run.steps >= 0 && (text->is_null || text_slice(text, found.begin, found.end));
}

/* The group that a replacement names at this place, or more than MAX_GROUP. */
CORE_FN uint32_t
named_group(Value replacement, uint32_t at)
{
	if (at + 1 >= replacement.length || text_byte(replacement, at) != '\\')
		return NO_PLACE;

	uint8_t name = text_byte(replacement, at + 1);

	return name == '&' ? 0 : name == '0' ? NO_PLACE : (uint32_t) name - '0';
}

CORE_FN void
write_replacement(Writer *writer, RegexRun *run, Stretch match, Value replacement)
{
	for (uint32_t at = 0; at < replacement.length; at++)
	{
		uint8_t byte = text_byte(replacement, at);
		uint32_t group = named_group(replacement, at);

		if (group <= MAX_GROUP)
		{
			Stretch found = find_group(run, match, group);

			/* An empty group writes nothing, so the result's length does not bound these. */
			run->steps--;
			if (found.begin != NO_PLACE)
				write_part(writer, run->text, found.begin, found.end);
		}
		else
			write_byte(writer, byte);
		at += group <= MAX_GROUP || (byte == '\\' && at + 1 < replacement.length &&
									 text_byte(replacement, at + 1) == '\\');
	}
}

/* The match is the first. After an empty one, the next search begins a character later. */
CORE_COLD bool
write_replaced(Writer *writer, RegexRun run, Stretch match, Value replacement, bool all)
{
	uint32_t done = 0;

	while (match.begin != NO_PLACE && run.steps >= 0 && writer->length <= MAX_STRING_BYTES)
	{
		uint32_t from = match.begin == match.end ? next_place(&run, match.end) : match.end;

		write_part(writer, run.text, done, match.begin);
		write_replacement(writer, &run, match, replacement);
		done = match.end;
		if (!all || from > run.text.length)
			break;
		match = find_match(&run, from);
	}
	write_part(writer, run.text, done, run.text.length);
	return run.steps >= 0;
}

/* As regexp_replace(). If one group replaces all of the string, the result is a view of that. */
CORE_FN bool
regex_replace(const Regex *regex, Value *text, Value replacement, bool all, const Arena *arena)
{
	RegexRun run = start_run(regex, *text);
	Stretch match = find_match(&run, 0);
	Writer writer = {NULL, 0};

	if (match.begin == NO_PLACE)
		return run.steps >= 0;
	if (!all && match.begin == 0 && match.end == text->length && replacement.length == 2 &&
		named_group(replacement, 0) <= MAX_GROUP)
	{
		match = find_group(&run, match, named_group(replacement, 0));
		if (match.begin == NO_PLACE)
			match.begin = match.end = 0;
		return run.steps >= 0 && text_slice(text, match.begin, match.end);
	}
	return write_replaced(&writer, run, match, replacement, all) &&
		   writer_reserve(&writer, arena, text) &&
		   write_replaced(&writer, run, match, replacement, all);
}

#endif /* CORE_REGEX_GROUPS_H */
