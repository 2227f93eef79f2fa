/*
 * dictionary_table.h
 *	  The inside of a dictionary, and its hash table on the host.
 */
#ifndef ENGINE_DICTIONARY_TABLE_H
#define ENGINE_DICTIONARY_TABLE_H

#include "engine/dictionary.h"

struct Dictionary
{
	_Atomic uint32_t references;
	uint32_t entry_limit;
	uint64_t identity; /* random, so that a restarted engine does not repeat one */

	pthread_mutex_t lock; /* for the host's copy, and for writing the image */
	_Atomic uint32_t n_entries;
	uint32_t n_slots; /* a power of two, at least twice the entries */
	uint64_t *slots;  /* hash << 32 | code + 1, or 0 */
	uint32_t *offsets;
	uint8_t *bytes;
	uint64_t byte_capacity;
	uint32_t n_uploaded;

	pthread_mutex_t
		image_lock; /* for the pointer alone, so that a query does not wait for a load */
	DictionaryImage *image;
};

extern void grow_slots(Dictionary *dictionary);

/* Sets the code of each row that is not NULL. False if there is no room for the new strings. */
extern bool encode_on_host(Dictionary *dictionary, const BatchColumn *column, int64_t *codes);

#endif /* ENGINE_DICTIONARY_TABLE_H */
