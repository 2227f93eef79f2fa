/*
 * dictionary_table.c
 *	  Finding and adding a dictionary's strings, on the host.
 *
 * In a large dictionary the cost is the processor's cache misses. So a short string lies in its
 * slot, and rows are looked up a slice at a time, in stages, so that their misses overlap.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/runtime/threads.h"
#include "engine/storage/dictionary_table.h"

#define MAX_BYTES (1u << 30)
#define MIN_SLOTS 1024

#define SLICE_ROWS 128
#define TASK_ROWS (512 * SLICE_ROWS)

/* So many stay in the processor's cache by themselves. */
#define CACHED_ENTRIES 8192

#define INLINE_BYTES 12
#define LONG_STRING (INLINE_BYTES + 2) /* a kind; a short string's is its length + 1 */
#define KIND_BITS 4
#define KIND_MASK ((1u << KIND_BITS) - 1)
#define NO_CODE UINT32_MAX

/* Spreads a short string's last bytes, so that they do not cancel out its first. */
#define TAIL_FACTOR 0xD6E8FEB86659FD93u

_Static_assert(MAX_ENTRIES <= UINT32_MAX >> KIND_BITS, "a code must fit beside its kind");

/* A string that is being looked for has this form too, with code 0. */
struct DictionarySlot
{
	uint64_t head; /* a short string's first bytes; a long one's hash << 32 | length */
	uint32_t tail; /* its last bytes; a long one's offset in the dictionary's bytes, or else 0 */
	uint32_t tag;  /* code << KIND_BITS | kind, or 0 if the slot is empty */
};

static inline bool
is_long(DictionarySlot slot)
{
	return (slot.tag & KIND_MASK) == LONG_STRING;
}

static inline uint32_t
hash_of(DictionarySlot slot)
{
	return is_long(slot)
			   ? slot.head >> 32
			   : hash_mix(slot.head, ((uint64_t) slot.tail << KIND_BITS | (slot.tag & KIND_MASK)) *
										 TAIL_FACTOR);
}

/* Memory may be read up to "readable". */
static inline DictionarySlot
key_of(Value text, const uint8_t *readable)
{
	static const uint8_t masks[2 * INLINE_BYTES] = {[0 ... INLINE_BYTES - 1] = 0xFF};
	DictionarySlot key = {.tag = text.length + 1};
	uint64_t head_mask;
	uint32_t tail_mask;
	uint8_t padded[INLINE_BYTES];

	if (text.length > INLINE_BYTES)
		return (DictionarySlot){text_hash(0, text) << 32 | text.length, 0, LONG_STRING};
	if (__builtin_expect(readable - text.bytes < INLINE_BYTES, false))
		text.bytes = memcpy(memset(padded, 0, sizeof(padded)), text.bytes, text.length);
	memcpy(&key.head, text.bytes, sizeof(key.head));
	memcpy(&key.tail, text.bytes + sizeof(key.head), sizeof(key.tail));
	memcpy(&head_mask, masks + INLINE_BYTES - text.length, sizeof(head_mask));
	memcpy(&tail_mask, masks + INLINE_BYTES - text.length + sizeof(head_mask), sizeof(tail_mask));
	key.head &= head_mask;
	key.tail &= tail_mask;
	return key;
}

void
grow_slots(Dictionary *dictionary)
{
	uint32_t n_slots = CORE_MAX(2 * dictionary->n_slots, MIN_SLOTS);
	size_t bytes = n_slots * sizeof(DictionarySlot);
	DictionarySlot *slots = memset(host_large(bytes), 0, bytes);

	for (uint32_t i = 0; i < dictionary->n_slots; i++)
	{
		DictionarySlot slot = dictionary->slots[i];
		uint32_t at = hash_of(slot);

		if (slot.tag == 0)
			continue;
		while (slots[at & (n_slots - 1)].tag != 0)
			at++;
		slots[at & (n_slots - 1)] = slot;
	}
	free(dictionary->slots);
	dictionary->slots = slots;
	dictionary->n_slots = n_slots;
	dictionary->offsets = host_resize(dictionary->offsets, n_slots / 2 + 1, sizeof(uint32_t));
	dictionary->offsets[0] = 0;
}

/* Up to SLICE_ROWS rows of a column, and what is looked up for them. */
typedef struct Slice
{
	const BatchColumn *column;
	uint32_t count;
	uint32_t rows[SLICE_ROWS];
	uint32_t hashes[SLICE_ROWS];
	DictionarySlot keys[SLICE_ROWS];
} Slice;

/* Makes the keys of the slice's rows, and starts to fetch what they will be compared with. */
static void
prepare(Slice *slice, const Dictionary *dictionary)
{
	const BatchColumn column = *slice->column;
	const uint8_t *readable = column.bytes + column.ends[column.n_rows - 1];
	const DictionarySlot *slots = dictionary->slots;
	uint32_t mask = dictionary->n_slots - 1;
	bool any_long = false;

	for (uint32_t i = 0, count = slice->count; i < count; i++)
	{
		DictionarySlot key = key_of(batch_string(&column, slice->rows[i]), readable);
		uint32_t hash = hash_of(key);

		slice->keys[i] = key;
		slice->hashes[i] = hash;
		any_long |= is_long(key);
		__builtin_prefetch(&slots[hash & mask]);
	}
	if (!any_long || dictionary->n_entries <= CACHED_ENTRIES)
		return;
	for (uint32_t i = 0; i < slice->count; i++)
	{
		const DictionarySlot *slot = &slots[slice->hashes[i] & mask];

		if (slot->head != slice->keys[i].head)
			slot = &slots[(slice->hashes[i] + 1) & mask];
		__builtin_prefetch(dictionary->bytes + (is_long(*slot) ? slot->tail : 0));
	}
}

/* The slot of the slice's ith string, or the empty one where it belongs. */
static inline DictionarySlot *
find_slot(const Dictionary *dictionary, const Slice *slice, uint32_t i)
{
	DictionarySlot key = slice->keys[i];

	for (uint32_t at = slice->hashes[i];; at++)
	{
		DictionarySlot *slot = &dictionary->slots[at & (dictionary->n_slots - 1)];

		if (slot->head == key.head && (slot->tag & KIND_MASK) == key.tag &&
			(is_long(key) ? memcmp(dictionary->bytes + slot->tail,
								   batch_string(slice->column, slice->rows[i]).bytes,
								   (uint32_t) key.head) == 0
						  : slot->tail == key.tail))
			return slot;
		if (slot->tag == 0)
			return slot;
	}
}

typedef struct Lookup
{
	const Dictionary *dictionary;
	const BatchColumn *column;
	uint32_t *codes;
	_Atomic bool any_new;
} Lookup;

/* Sets the codes of one task's rows, or for a new string NO_CODE. Changes no entry. */
static void
look_up(void *context, uint32_t task)
{
	Lookup *lookup = context;
	const BatchColumn *column = lookup->column;
	uint32_t end = CORE_MIN((task + 1) * TASK_ROWS, column->n_rows);
	uint32_t *codes = lookup->codes;
	bool any_new = false;
	Slice slice;

	slice.column = column;
	for (uint32_t first = task * TASK_ROWS; first < end; first += SLICE_ROWS)
	{
		uint32_t count = 0;

		for (uint32_t row = first; row < CORE_MIN(first + SLICE_ROWS, end); row++)
		{
			codes[row] = 0;
			slice.rows[count] = row;
			count += bitmap_test(column->valid, row);
		}
		slice.count = count;
		prepare(&slice, lookup->dictionary);
		for (uint32_t i = 0; i < count; i++)
		{
			uint32_t tag = find_slot(lookup->dictionary, &slice, i)->tag;

			codes[slice.rows[i]] = tag != 0 ? tag >> KIND_BITS : NO_CODE;
			any_new |= tag == 0;
		}
	}
	if (any_new)
		lookup->any_new = true;
}

/* Returns the code, or NO_CODE if there is no room. */
static uint32_t
append(Dictionary *dictionary, DictionarySlot *slot, DictionarySlot key, Value text)
{
	uint32_t code = dictionary->n_entries;
	uint64_t start = dictionary->offsets[code];
	uint64_t end = start + text.length;

	if (code >= dictionary->entry_limit || end > MAX_BYTES)
		return NO_CODE;
	if (end >= dictionary->byte_capacity)
	{
		dictionary->byte_capacity = 2 * end + 1;
		dictionary->bytes = host_resize(dictionary->bytes, dictionary->byte_capacity, 1);
	}
	memcpy(dictionary->bytes + start, text.bytes, text.length);
	dictionary->offsets[code + 1] = end;
	*slot =
		(DictionarySlot){key.head, is_long(key) ? start : key.tail, code << KIND_BITS | key.tag};
	atomic_store_explicit(&dictionary->n_entries, code + 1, memory_order_release);
	if (2 * (code + 1) == dictionary->n_slots && code + 1 < MAX_ENTRIES)
		grow_slots(dictionary);
	return code;
}

static bool
append_new(Dictionary *dictionary, const BatchColumn *column, uint32_t *codes)
{
	Slice slice;

	slice.column = column;
	for (uint32_t row = 0; row < column->n_rows;)
	{
		uint32_t count = 0;

		for (; row < column->n_rows && count < SLICE_ROWS; row++)
		{
			slice.rows[count] = row;
			count += codes[row] == NO_CODE;
		}
		slice.count = count;
		prepare(&slice, dictionary);
		for (uint32_t i = 0; i < count; i++)
		{
			DictionarySlot *slot = find_slot(dictionary, &slice, i);
			uint32_t *code = &codes[slice.rows[i]];

			*code = slot->tag != 0 ? slot->tag >> KIND_BITS
								   : append(dictionary, slot, slice.keys[i],
											batch_string(column, slice.rows[i]));
			if (*code == NO_CODE)
				return false;
		}
	}
	return true;
}

/* Lookups in a large dictionary are the engine's main work in a load, so threads share them. */
bool
encode_on_host(Dictionary *dictionary, const BatchColumn *column, uint32_t *codes)
{
	Lookup lookup = {.dictionary = dictionary, .column = column, .codes = codes};
	uint32_t n_tasks = divide_up(column->n_rows, TASK_ROWS);
	bool room = true;

	pthread_rwlock_rdlock(&dictionary->lock);
	if (dictionary->n_entries > CACHED_ENTRIES)
		threads_run(look_up, &lookup, n_tasks);
	else
		for (uint32_t task = 0; task < n_tasks; task++)
			look_up(&lookup, task);
	pthread_rwlock_unlock(&dictionary->lock);
	if (lookup.any_new)
	{
		pthread_rwlock_wrlock(&dictionary->lock);
		room = append_new(dictionary, column, codes);
		pthread_rwlock_unlock(&dictionary->lock);
	}
	return room;
}
