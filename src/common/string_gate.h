/*
 * string_gate.h
 *	  What the engine may do with strings, given their collation and encoding.
 */
#ifndef COMMON_STRING_GATE_H
#define COMMON_STRING_GATE_H

#include "common/refusal.h"

/* What an operation asks of strings, if it is given any. */
typedef enum StringNeeds
{
	NEEDS_NOTHING = 0,
	NEEDS_EQUALITY = 1,	  /* equal strings are equal bytes */
	NEEDS_ORDER = 2,	  /* the collation is byte order */
	NEEDS_CHARACTERS = 4, /* the engine can step through the server's encoding */
	NEEDS_UTF8 = 8
} StringNeeds;

extern bool gate_strings(int needs, Oid collation, Refusal *refusal);

#endif /* COMMON_STRING_GATE_H */
