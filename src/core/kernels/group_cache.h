/*
 * group_cache.h
 *	  A CUDA block's or a host thread's own copy of as many groups' words as fit.
 *
 * It is merged into the table at the end. If the table has more slots than the cache has lines, the
 * first groups to come claim the lines and the rest go straight to the table. A group that holds
 * many of the rows comes early, so contention stays out of global memory.
 */
#ifndef CORE_KERNELS_GROUP_CACHE_H
#define CORE_KERNELS_GROUP_CACHE_H

#include "core/kernels/accumulate.h"

/* Lines that a group tries. With fewer, some groups of a few hundred would miss. */
#define CACHE_PROBES 4

/* Replicas of a line spread the threads of a block over separate words. */
typedef struct CacheShape
{
	uint32_t lines;	   /* a power of two, if tagged */
	uint32_t replicas; /* a power of two */
	uint32_t tagged;
} CacheShape;

typedef struct GroupCache
{
	uint64_t *state; /* [n_words][lines][replicas] */
	uint32_t *tags;	 /* the slot that holds each line */
	CacheShape shape;
	uint32_t replica; /* this thread's */
} GroupCache;

CORE_FN size_t
group_cache_bytes(CacheShape shape, uint32_t n_words)
{
	return (size_t) shape.lines * shape.replicas * n_words * sizeof(uint64_t) +
		   (shape.tagged ? shape.lines * sizeof(uint32_t) : 0);
}

/* The best shape within a number of bytes, for a block of so many threads. */
CORE_FN CacheShape
group_cache_shape(uint32_t n_slots, uint32_t n_words, size_t bytes, uint32_t threads)
{
	CacheShape shape = {n_slots, 1, false};

	if (group_cache_bytes(shape, n_words) > bytes)
	{
		shape.tagged = true;
		shape.lines = 1u << 20;
		while (group_cache_bytes(shape, n_words) > bytes)
			shape.lines /= 2;
	}
	while (shape.replicas < threads && 2 * group_cache_bytes(shape, n_words) <= bytes)
		shape.replicas *= 2;
	return shape;
}

CORE_FN GroupCache
group_cache_attach(void *memory, CacheShape shape, uint32_t n_words, uint32_t thread)
{
	GroupCache cache;

	cache.state = (uint64_t *) memory;
	cache.tags = (uint32_t *) (cache.state + (size_t) shape.lines * shape.replicas * n_words);
	cache.shape = shape;
	cache.replica = thread & (shape.replicas - 1);
	return cache;
}

/* The place in the cache of a slot's word 0, or NO_SLOT. */
CORE_FN uint32_t
group_cache_find(const GroupCache *cache, uint32_t slot)
{
	if (!cache->shape.tagged)
		return slot * cache->shape.replicas + cache->replica;

	uint32_t found = NO_SLOT;

	/* Unrolled, and with one exit, or a device's lanes would not meet again after it. */
	CORE_UNROLL
	for (uint32_t probe = 0; probe < CACHE_PROBES; probe++)
	{
		uint32_t line = (((slot * 0x9E3779B1u) >> 12) + probe) & (cache->shape.lines - 1);

		if (found == NO_SLOT)
		{
			uint32_t tag = load_shared32(&cache->tags[line]);

			if (tag == NO_SLOT)
				tag = compare_swap32(&cache->tags[line], NO_SLOT, slot);
			if (tag == NO_SLOT || tag == slot)
				found = line * cache->shape.replicas + cache->replica;
		}
	}
	return found;
}

CORE_FN Place
group_cache_place(const GroupCache *cache, uint32_t found)
{
	Place place = {cache->state + found, cache->shape.lines * cache->shape.replicas};

	return place;
}

/* Every thread that shares the cache calls this, and then waits for the others. */
CORE_FN void
group_cache_clear(const GroupCache *cache, const Accumulators *all, uint32_t thread,
				  uint32_t threads)
{
	uint32_t places = cache->shape.lines * cache->shape.replicas;

	for (uint32_t w = 0; w < all->n_words; w++)
	{
		uint64_t identity = word_identity(&all->words[w]);

		for (uint32_t i = thread; i < places; i += threads)
			cache->state[w * places + i] = identity;
	}
	for (uint32_t line = thread; cache->shape.tagged && line < cache->shape.lines; line += threads)
		cache->tags[line] = NO_SLOT;
}

/*
 * Merges the second "half" replicas of each line into the first. Every thread that shares the cache
 * calls this for half of the replicas, a quarter and so on, waiting for the others before each.
 */
CORE_FN void
group_cache_fold(const GroupCache *cache, const Accumulators *all, uint32_t half, uint32_t thread,
				 uint32_t threads)
{
	CacheShape shape = cache->shape;

	for (uint32_t i = thread; i < all->n_words * shape.lines * half; i += threads)
	{
		uint64_t *into = &cache->state[i / half * shape.replicas + i % half];

		word_merge(into, &all->words[i / half / shape.lines], into[half], SCOPE_LOCAL);
	}
}

/* Every thread that shares the cache calls this, once all have folded it. */
CORE_FN void
group_cache_flush(const GroupCache *cache, const Accumulators *all, uint32_t thread,
				  uint32_t threads)
{
	CacheShape shape = cache->shape;

	for (uint32_t i = thread; i < all->n_words * shape.lines; i += threads)
	{
		uint32_t line = i / all->n_words;
		uint32_t slot = shape.tagged ? cache->tags[line] : line;
		uint32_t w = i % all->n_words;

		if (slot != NO_SLOT)
			word_merge(place_word(table_place(all, slot), w), &all->words[w],
					   *place_word(group_cache_place(cache, line * shape.replicas), w),
					   SCOPE_GLOBAL);
	}
}

#endif /* CORE_KERNELS_GROUP_CACHE_H */
