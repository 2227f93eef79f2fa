/*
 * strings.h
 *	  What the planner and the executor share with the string functions.
 */
#ifndef FUNCTIONS_STRINGS_H
#define FUNCTIONS_STRINGS_H

#include "core/scalar/text_build.h"

static inline bool
key_words_are_valid(int n_words)
{
	return n_words >= 1 && n_words <= KEY_MAX_WORDS;
}

/* The bigint[] that gpu.sort_key returns. */
extern Datum key_from_words(Datum *words, int n_words);

#endif /* FUNCTIONS_STRINGS_H */
