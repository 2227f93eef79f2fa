/*
 * dictionary_table.h
 *	  The inside of a dictionary, and its hash table on the host.
 */
#ifndef ENGINE_STORAGE_DICTIONARY_TABLE_H
#define ENGINE_STORAGE_DICTIONARY_TABLE_H

#include "engine/storage/ordering.h"

#define MAX_ENTRIES (1u << 26)

typedef struct DictionarySlot DictionarySlot;

struct Dictionary
{
	_Atomic uint32_t references;
	_Atomic uint32_t entry_limit;
	uint64_t identity; /* random, so that a restarted engine does not repeat one */

	pthread_rwlock_t lock; /* for the host's copy, and for writing the image */
	_Atomic uint32_t n_entries;
	uint32_t n_slots; /* a power of two, at least twice the entries */
	DictionarySlot *slots;
	uint32_t *offsets;
	uint8_t *bytes;
	uint64_t byte_capacity;
	_Atomic int64_t n_uploaded; /* -1 while there is no image */

	/* For the pointers alone, so that a query does not wait for a load. */
	pthread_mutex_t image_lock;
	DictionaryImage *image;
	Ordering *ordering; /* or NULL */
};

/* Of an EntriesReply with so many entries, whose strings add up to n_bytes. */
static inline size_t
entries_reply_bytes(uint32_t count, uint64_t n_bytes)
{
	return sizeof(EntriesReply) + round_up(count * sizeof(uint32_t), 8) + round_up(n_bytes, 8);
}

extern void grow_slots(Dictionary *dictionary);

/* Sets the code of each row that is not NULL. False if there is no room for the new strings. */
extern bool encode_on_host(Dictionary *dictionary, const BatchColumn *column, uint32_t *codes);

#endif /* ENGINE_STORAGE_DICTIONARY_TABLE_H */
