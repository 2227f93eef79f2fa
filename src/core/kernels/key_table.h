/*
 * key_table.h
 *	  A hash table of tuples of Values that many threads fill at once. Keys are always compared,
 *	  never just their hashes.
 */
#ifndef CORE_KERNELS_KEY_TABLE_H
#define CORE_KERNELS_KEY_TABLE_H

#include "core/kernels/accumulate.h"

/* A slot's state: these, or a part of its keys' hash with SLOT_READY set. */
#define SLOT_EMPTY 0u
#define SLOT_CLAIMED 1u
#define SLOT_READY 2u

/* A tuple's types are packed into a word, the first lowest. */
#define TYPE_BITS 2
static_assert(VALUE_TYPE_COUNT <= 1 << TYPE_BITS, "a tuple must tell every type apart");
static_assert(QUERY_MAX_KEYS * TYPE_BITS <= 32, "the keys' types must fit in a word");

typedef struct KeyTable
{
	uint32_t *states; /* NULL if there is no table */
	Value *keys;	  /* [n_slots][the tuples' length] */
	uint32_t n_slots; /* a power of two */
	uint32_t max_probes;
} KeyTable;

typedef struct Tuple
{
	const Value *values;
	uint32_t length;
	uint32_t types;
} Tuple;

CORE_FN ValueType
tuple_type(Tuple tuple, uint32_t i)
{
	return (ValueType) ((tuple.types >> (TYPE_BITS * i)) % (1u << TYPE_BITS));
}

CORE_FN bool
tuple_is_at(Tuple tuple, const Value *held)
{
	for (uint32_t i = 0; i < tuple.length; i++)
		if (!value_same(tuple.values[i], load_shared_value(&held[i]), tuple_type(tuple, i)))
			return false;
	return true;
}

CORE_FN uint64_t
tuple_hash(Tuple tuple)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < tuple.length; i++)
		hash = value_hash(hash, tuple.values[i], tuple_type(tuple, i));
	return hash;
}

/* The tuple's slot, or NO_SLOT if the table is too full. */
CORE_FN uint32_t
key_table_place_hashed(const KeyTable *table, Tuple tuple, uint64_t hash)
{
	uint32_t ready = (uint32_t) (hash >> 32) | SLOT_READY;

	/* A claimed slot is tried again: its claimer finishes without waiting for anyone. */
	for (uint32_t probe = 0; probe < table->max_probes;)
	{
		uint32_t slot = ((uint32_t) hash + probe) & (table->n_slots - 1);
		uint32_t *state = &table->states[slot];
		Value *keys = &table->keys[(size_t) slot * tuple.length];
		uint32_t seen = load_acquire32(state);

		if (seen == SLOT_EMPTY && compare_swap32(state, SLOT_EMPTY, SLOT_CLAIMED) == SLOT_EMPTY)
		{
			for (uint32_t i = 0; i < tuple.length; i++)
				keys[i] = tuple.values[i];
			memory_fence();
			compare_swap32(state, SLOT_CLAIMED, ready);
			return slot;
		}
		if (seen == ready && tuple_is_at(tuple, keys))
			return slot;
		if (seen & SLOT_READY)
			probe++;
	}
	return NO_SLOT;
}

CORE_FN uint32_t
key_table_place(const KeyTable *table, Tuple tuple)
{
	return key_table_place_hashed(table, tuple, tuple_hash(tuple));
}

#endif /* CORE_KERNELS_KEY_TABLE_H */
