/*
 * patterns.h
 *	  Compiling a regular expression for the engine: see core/regex/automaton.h.
 */
#ifndef TRANSLATE_REGEX_PATTERNS_H
#define TRANSLATE_REGEX_PATTERNS_H

#include "lib/stringinfo.h"

#include "common/refusal.h"

typedef struct PatternKey
{
	const text *text;
	int flags; /* of pg_regcomp(), besides REG_ADVANCED */
	Oid collation;
	uint32 groups; /* a bit for each that is wanted; 0 if the pattern is only tested */
} PatternKey;

typedef struct Pattern
{
	const char *bytes; /* of a Regex */
	size_t length;
	bool has_groups;
} Pattern;

/* The result is valid until the next call. NULL if the pattern must stay with PostgreSQL. */
extern const Pattern *compile_pattern(PatternKey key, Refusal *refusal);

#endif /* TRANSLATE_REGEX_PATTERNS_H */
