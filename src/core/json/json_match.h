/*
 * json_match.h
 *	  Equality and containment of jsonb values.
 */
#ifndef CORE_JSON_JSON_MATCH_H
#define CORE_JSON_JSON_MATCH_H

#include "core/json/jsonb.h"

/* Containers that are compared at once. A deeper match, or a longer one, is a row error. */
#define MAX_MATCH_DEPTH 8
#define MAX_MATCH_STEPS (1u << 18)

typedef enum JsonTest
{
	JSON_EQUALS,
	JSON_CONTAINS,
	JSON_HAS_KEY /* of text, as the operator ? */
} JsonTest;

typedef enum Match
{
	MATCH_NO,
	MATCH_YES,
	MATCH_FAILS,
	MATCH_IF_CHILDREN
} Match;

CORE_FN Match
match_numbers(Json a, Json b)
{
	Value x = json_number_bytes(a);
	Value y = json_number_bytes(b);
	StoredNumeric first;
	StoredNumeric second;

	if (!stored_numeric_open(x.bytes, x.length, &first) ||
		!stored_numeric_open(y.bytes, y.length, &second))
		return MATCH_FAILS;
	return (Match) (text_equal(value_string(first.digits, 2 * (uint32_t) first.n_digits),
							   value_string(second.digits, 2 * (uint32_t) second.n_digits)) &&
					(first.n_digits == 0 ||
					 (first.weight == second.weight && first.negative == second.negative)));
}

CORE_COLD Match
match_outside(Json a, Json b, JsonTest test)
{
	if (a.kind == JSON_DAMAGED || b.kind == JSON_DAMAGED)
		return MATCH_FAILS;
	if (a.kind != b.kind)
		return MATCH_NO;
	if (json_is_container(a))
		return test == JSON_EQUALS && json_count(a) != json_count(b) ? MATCH_NO : MATCH_IF_CHILDREN;
	if (a.kind == JSON_NUMBER)
		return match_numbers(a, b);
	return (Match) (a.kind != JSON_STRING || text_equal(json_bytes(a), json_bytes(b)));
}

/* Two containers of one kind. Each child of b needs a match among those of a. */
typedef struct MatchLevel
{
	Json a;
	Json b;
	uint32_t wanted; /* the child of b */
	uint32_t tried;	 /* the element of a, if any may contain it */
} MatchLevel;

/* Sets the level's next two children, unless its outcome is known. */
CORE_FN Match
next_children(const MatchLevel *level, JsonTest test, Json *a, Json *b)
{
	uint32_t count = json_count(level->b);
	uint32_t position = test == JSON_EQUALS ? level->wanted : level->tried;

	if (level->wanted == count)
		return MATCH_YES;
	*b = json_child(level->b, level->wanted);
	if (level->b.kind == JSON_OBJECT)
	{
		*a = b->kind == JSON_STRING ? json_member(level->a, json_bytes(*b))
									: json_none(JSON_DAMAGED);
		*b = json_child(level->b, count + level->wanted);
	}
	else if (position < json_count(level->a))
		*a = json_child(level->a, position);
	else
		return MATCH_NO;
	return MATCH_IF_CHILDREN;
}

CORE_COLD Match
json_match(Json a, Json b, JsonTest test)
{
	MatchLevel levels[MAX_MATCH_DEPTH];
	uint32_t depth = 0;
	Match match = match_outside(a, b, test);

	for (uint32_t steps = 0; match != MATCH_FAILS && steps < MAX_MATCH_STEPS; steps++)
	{
		if (match == MATCH_IF_CHILDREN)
		{
			MatchLevel entered = {a, b, 0, 0};

			if (depth == MAX_MATCH_DEPTH)
				break;
			levels[depth++] = entered;
		}
		if (depth == 0)
			return match;

		MatchLevel *level = &levels[depth - 1];
		bool tries_again = level->a.kind == JSON_ARRAY && test != JSON_EQUALS;

		level->wanted += match == MATCH_YES;
		level->tried = match == MATCH_NO ? level->tried + 1 : 0;
		if (match != MATCH_NO || tries_again)
			match = next_children(level, test, &a, &b);
		if (match == MATCH_IF_CHILDREN)
			match = match_outside(a, b, test);
		else
			depth--;
	}
	return MATCH_FAILS;
}

/* At the top alone, an array contains a scalar that is among its elements. */
CORE_FN Match
json_test(Json json, Value operand, JsonTest test)
{
	Json other = {operand.bytes, operand.length, JSON_STRING};
	Match match = MATCH_NO;

	if (test != JSON_HAS_KEY)
		other = json_of_document(operand);
	else if (operand.form != 0)
		return MATCH_FAILS;
	else if (json.kind == JSON_OBJECT)
	{
		uint32_t kind = json_member(json, operand).kind;

		return kind == JSON_DAMAGED ? MATCH_FAILS : (Match) (kind != JSON_MISSING);
	}
	if (test == JSON_EQUALS || json.kind != JSON_ARRAY || json_is_container(other))
		return json_match(json, other, test);
	for (uint32_t i = 0; match == MATCH_NO && i < json_count(json); i++)
		match = match_outside(json_child(json, i), other, test);
	return match;
}

#endif /* CORE_JSON_JSON_MATCH_H */
