/*
 * strings.h
 *	  The lengths of key that gpu.sort_key accepts, offloaded or not.
 */
#ifndef FUNCTIONS_STRINGS_H
#define FUNCTIONS_STRINGS_H

#include "core/scalar/text_build.h"

static inline bool
key_words_are_valid(int n_words)
{
	return n_words >= 1 && n_words <= KEY_MAX_WORDS;
}

#endif /* FUNCTIONS_STRINGS_H */
