/*
 * dictionary_table.c
 *	  Finding and adding a dictionary's strings, on the host.
 */
#include <stdlib.h>

#include "engine/dictionary_table.h"
#include "engine/threads.h"

#define MAX_BYTES (1u << 30)

/* Rows that one thread looks up under one hold of the lock, and whose slots are fetched ahead. */
#define TASK_ROWS 4096
#define ENCODE_SLICE 256

/* So many stay in the processor's cache by themselves. */
#define CACHED_ENTRIES 16384

void
grow_slots(Dictionary *dictionary)
{
	uint32_t n_slots = CORE_MAX(2 * dictionary->n_slots, 256);
	uint64_t *slots = host_zeroed(n_slots, sizeof(uint64_t));

	for (uint32_t i = 0; i < dictionary->n_slots; i++)
	{
		uint64_t entry = dictionary->slots[i];
		uint32_t at = entry >> 32;

		if (entry == 0)
			continue;
		while (slots[at & (n_slots - 1)] != 0)
			at++;
		slots[at & (n_slots - 1)] = entry;
	}
	free(dictionary->slots);
	dictionary->slots = slots;
	dictionary->n_slots = n_slots;
	dictionary->offsets = host_resize(dictionary->offsets, n_slots / 2 + 1, sizeof(uint32_t));
	dictionary->offsets[0] = 0;
}

/* Returns the code, or -1 if there is no room. */
static int64_t
append(Dictionary *dictionary, uint64_t *slot, Value text, uint32_t hash)
{
	uint32_t code = dictionary->n_entries;
	uint64_t start = dictionary->offsets[code];
	uint64_t end = start + text.length;

	if (code == dictionary->entry_limit || end > MAX_BYTES)
		return -1;
	if (end >= dictionary->byte_capacity)
	{
		dictionary->byte_capacity = 2 * end + 1;
		dictionary->bytes = host_resize(dictionary->bytes, dictionary->byte_capacity, 1);
	}
	memcpy(dictionary->bytes + start, text.bytes, text.length);
	dictionary->offsets[code + 1] = end;
	*slot = (uint64_t) hash << 32 | (code + 1);
	if (2 * ++dictionary->n_entries == dictionary->n_slots)
		grow_slots(dictionary);
	return code;
}

/* The string's slot, or the empty one where it belongs. */
static inline uint64_t *
find_slot(const Dictionary *dictionary, Value text, uint32_t hash)
{
	for (uint32_t at = hash;; at++)
	{
		uint64_t *slot = &dictionary->slots[at & (dictionary->n_slots - 1)];

		if (*slot == 0)
			return slot;
		if (*slot >> 32 != hash)
			continue;

		const uint32_t *offset = &dictionary->offsets[(uint32_t) *slot - 1];

		if (offset[1] - offset[0] == text.length &&
			memcmp(dictionary->bytes + offset[0], text.bytes, text.length) == 0)
			return slot;
	}
}

/*
 * A lookup misses the processor's cache three times in a row. Done in stages, the misses overlap.
 * Unless this is inlined, gcc finds that it has no effect and drops the call.
 */
static inline __attribute__((always_inline)) void
prefetch_entries(const Dictionary *dictionary, const int64_t *hashes, uint32_t count)
{
	uint32_t guesses[ENCODE_SLICE];
	uint32_t mask = dictionary->n_slots - 1;

	for (uint32_t i = 0; i < count; i++)
	{
		uint64_t slot = dictionary->slots[hashes[i] & mask];
		uint64_t next = dictionary->slots[(hashes[i] + 1) & mask];

		slot = slot >> 32 == (uint64_t) hashes[i] ? slot : next;
		guesses[i] = (uint32_t) slot - (slot != 0);
		__builtin_prefetch(&dictionary->offsets[guesses[i]]);
	}
	for (uint32_t i = 0; i < count; i++)
		__builtin_prefetch(dictionary->bytes + dictionary->offsets[guesses[i]]);
}

/* The rows that are encoded under one hold of the lock. */
typedef struct Lookup
{
	const Dictionary *dictionary;
	const BatchColumn *column;
	int64_t *codes;
	uint32_t first;
	uint32_t end;
} Lookup;

/* Sets the codes of one task's rows, or for a new string its hash inverted. Changes no entry. */
static void
look_up(void *context, uint32_t task)
{
	const Lookup *lookup = context;
	const Dictionary *dictionary = lookup->dictionary;
	const BatchColumn *column = lookup->column;
	int64_t *codes = lookup->codes;
	uint32_t last = CORE_MIN(lookup->first + (task + 1) * TASK_ROWS, lookup->end);

	for (uint32_t first = lookup->first + task * TASK_ROWS; first < last; first += ENCODE_SLICE)
	{
		uint32_t end = CORE_MIN(first + ENCODE_SLICE, last);

		for (uint32_t i = first; i < end; i++)
		{
			codes[i] = (uint32_t) text_hash(0, batch_string(column, i));
			__builtin_prefetch(&dictionary->slots[codes[i] & (dictionary->n_slots - 1)]);
		}
		if (dictionary->n_entries > CACHED_ENTRIES)
			prefetch_entries(dictionary, codes + first, end - first);
		for (uint32_t i = first; i < end; i++)
		{
			if (!bitmap_test(column->valid, i))
				continue;

			uint64_t slot = *find_slot(dictionary, batch_string(column, i), codes[i]);

			codes[i] = slot != 0 ? (int64_t) (uint32_t) slot - 1 : ~codes[i];
		}
	}
}

static bool
append_new(Dictionary *dictionary, const Lookup *lookup)
{
	int64_t *codes = lookup->codes;

	for (uint32_t i = lookup->first; i < lookup->end; i++)
	{
		if (codes[i] >= 0)
			continue;

		Value text = batch_string(lookup->column, i);
		uint32_t hash = ~codes[i];
		uint64_t *slot = find_slot(dictionary, text, hash);

		codes[i] =
			*slot != 0 ? (int64_t) (uint32_t) *slot - 1 : append(dictionary, slot, text, hash);
		if (codes[i] < 0)
			return false;
	}
	return true;
}

/* Lookups in a large dictionary are most of a load's work, so they are shared among the threads. */
bool
encode_on_host(Dictionary *dictionary, const BatchColumn *column, int64_t *codes)
{
	Lookup lookup = {.dictionary = dictionary, .column = column, .codes = codes};
	bool room = true;

	for (; lookup.first < column->n_rows && room; lookup.first = lookup.end)
	{
		uint32_t n_tasks = dictionary->n_entries > CACHED_ENTRIES ? threads_count() : 1;

		lookup.end = CORE_MIN(lookup.first + n_tasks * TASK_ROWS, column->n_rows);
		pthread_mutex_lock(&dictionary->lock);
		threads_run(look_up, &lookup, divide_up(lookup.end - lookup.first, TASK_ROWS));
		room = append_new(dictionary, &lookup);
		pthread_mutex_unlock(&dictionary->lock);
	}
	return room;
}
