/*
 * dictionary.h
 *	  The distinct strings of one column, numbered in the order in which they came.
 *
 * All chunks and versions of the column share it, and so do the rows of changed pages that queries
 * send. It only grows, so a code keeps its meaning, and it holds strings that no query may see.
 */
#ifndef ENGINE_STORAGE_DICTIONARY_H
#define ENGINE_STORAGE_DICTIONARY_H

#include "engine/storage/batch.h"

typedef struct Dictionary Dictionary;

/* The dictionary on the device. Whoever holds it can read every code handed out before. */
typedef struct DictionaryImage
{
	_Atomic uint32_t references;
	uint32_t *offsets;
	uint8_t *bytes;
	uint64_t entry_capacity;
	uint64_t byte_capacity;
} DictionaryImage;

/* A dictionary of the sample's strings, or NULL if the column looks too diverse for one. */
extern Dictionary *dictionary_for(const BatchColumn *sample, uint64_t expected_rows);
extern Dictionary *dictionary_retain(Dictionary *dictionary);
extern void dictionary_release(Dictionary *dictionary);

/* False if it is being freed. */
extern bool dictionary_try_retain(Dictionary *dictionary);

/* An empty one. Its limit on entries follows the most rows that it has been told to expect. */
extern Dictionary *dictionary_create(uint64_t expected_rows);
extern void dictionary_expect(Dictionary *dictionary, uint64_t rows);

/* Whether a dictionary pays, from a sample's counts; and whether a new one would. */
extern bool looks_repetitive(double n_values, double n_distinct, double expected_rows);
extern bool dictionary_is_mostly_dead(Dictionary *dictionary, uint64_t rows);

/* Sets the code of each row that is not NULL. False if there is no room for the new strings. */
extern bool dictionary_encode(Dictionary *dictionary, const BatchColumn *column, uint32_t *codes);

/* Fills an EntriesReply of at most SHARED_BUFFER_BYTES, or of one entry, which the caller frees. */
extern EntriesReply *dictionary_entries(Dictionary *dictionary, uint32_t first, size_t *length);

extern uint32_t dictionary_size(Dictionary *dictionary);
extern uint64_t dictionary_bytes(Dictionary *dictionary);

/* NULL until something has been encoded. */
extern DictionaryImage *dictionary_image(Dictionary *dictionary);
extern void dictionary_image_release(DictionaryImage *image);

#endif /* ENGINE_STORAGE_DICTIONARY_H */
