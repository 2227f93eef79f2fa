/*
 * search.h
 *	  Finding a value in a list of constants, through a hash table of fixed-width keys.
 *
 * A number's key is the number. So is a string's, if no string in the list is longer than
 * PACKED_BYTES. Otherwise the key is a hash, and a string whose key matches is compared too.
 */
#ifndef CORE_SCALAR_SEARCH_H
#define CORE_SCALAR_SEARCH_H

#include "core/base/atomic.h"
#include "core/scalar/compare.h"

#define PACKED_BYTES 15

typedef struct __attribute__((aligned(16))) SearchKey
{
	uint64_t low;
	uint64_t high;
} SearchKey;

typedef struct SearchTable
{
	const Value *values;
	SearchKey *keys; /* of each value */
	uint32_t *slots; /* positions from 1, or 0; at least half are empty */
	uint32_t slot_mask;
	uint32_t max_length;
	ValueType type;
} SearchTable;

/* A string must be no longer than the table's longest. */
CORE_FN SearchKey
search_key(const SearchTable *table, Value value)
{
	SearchKey key = {0, 0};

	if (table->type == VALUE_NUMERIC)
	{
		UWide rank = decimal_rank(value);

		key.low = (uint64_t) rank;
		key.high = (uint64_t) (rank >> 64);
	}
	else if (table->type != VALUE_STRING)
		key.low = number_key(value, table->type);
	else if (table->max_length > PACKED_BYTES)
		key.low = text_hash(0, value);
	else
	{
		key.low = value.length;
		for (uint32_t i = 0; i < value.length; i++)
		{
			key.high = key.high << 8 | key.low >> 56;
			key.low = key.low << 8 | text_byte(value, i);
		}
	}
	return key;
}

CORE_FN uint32_t
search_start(SearchKey key)
{
	return (uint32_t) hash_mix(hash_mix(0, key.high), key.low);
}

CORE_FN bool
search_matches(const SearchTable *table, uint32_t position, SearchKey key, Value value)
{
	SearchKey held = table->keys[position - 1];

	return held.low == key.low && held.high == key.high &&
		   (table->max_length <= PACKED_BYTES || text_equal(table->values[position - 1], value));
}

/* The first position of a value that is not NULL, or 0. */
CORE_FN uint32_t
search_find(const SearchTable *table, Value value)
{
	if (table->type == VALUE_STRING && value.length > table->max_length)
		return 0;

	SearchKey key = search_key(table, value);

	for (uint32_t at = search_start(key);; at++)
	{
		uint32_t position = table->slots[at & table->slot_mask];

		if (position == 0 || search_matches(table, position, key, value))
			return position;
	}
}

/* This and the next are for each value. */
CORE_FN void
step_pack_key(const SearchTable *table, uint64_t i)
{
	if (!table->values[i].is_null)
		table->keys[i] = search_key(table, table->values[i]);
}

CORE_FN void
step_insert_key(const SearchTable *table, uint64_t i)
{
	Value value = table->values[i];
	uint32_t position = (uint32_t) i + 1;

	if (value.is_null)
		return;
	for (uint32_t at = search_start(table->keys[i]);;)
	{
		uint32_t *slot = &table->slots[at & table->slot_mask];
		uint32_t held = load_shared32(slot);

		if (held != 0 && !search_matches(table, held, table->keys[i], value))
			at++;
		else if ((held != 0 && held < position) || compare_swap32(slot, held, position) == held)
			return;
	}
}

#endif /* CORE_SCALAR_SEARCH_H */
