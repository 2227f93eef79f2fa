/*
 * automata.h
 *	  Making the engine's deterministic automata from PostgreSQL's nondeterministic ones.
 */
#ifndef TRANSLATE_REGEX_AUTOMATA_H
#define TRANSLATE_REGEX_AUTOMATA_H

#include "lib/stringinfo.h"

/* PostgreSQL's header has an assert() of its own. */
#undef assert
#include "regex/regguts.h"

#include "core/regex/automaton.h"

typedef struct Automata
{
	Regex header;
	StringInfoData ranges;
	StringInfoData moves;
	int *colors; /* for each of PostgreSQL's, ours; or 0 if no character has it */
	int64 work;	 /* that may still be done */
} Automata;

/* The pattern must be the latest that PostgreSQL has compiled, whose collation it remembers. */
extern void automata_start(Automata *automata, struct colormap *map);

/* Returns the state that it starts in. If "stops", it need not look beyond its first match. */
extern uint32 automata_add(Automata *automata, const struct cnfa *nfa, bool stops);

static inline bool
automata_are_too_large(const Automata *automata)
{
	return automata->work < 0;
}

#endif /* TRANSLATE_REGEX_AUTOMATA_H */
