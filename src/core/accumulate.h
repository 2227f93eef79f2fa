/*
 * accumulate.h
 *	  A group's running state: a few words, each of which merges in one atomic operation.
 *
 * Word 0 counts the rows. Each distinct aggregate argument, a measure, adds the words that its
 * aggregates need.
 *
 * A CUDA block or a host thread keeps its own copy of as many groups' words as fit in a GroupCache,
 * and merges them into the table at the end. If the table has more slots than the cache has lines,
 * the first groups to come claim the lines and the rest go straight to the table. A group that
 * holds many of the rows comes early, so contention stays out of global memory.
 */
#ifndef CORE_ACCUMULATE_H
#define CORE_ACCUMULATE_H

#include "core/program.h"

#define NO_WORD 0
#define NO_COLUMN (-1)
#define NO_SLOT UINT32_MAX

/* Lines that a group tries. With fewer, some groups of a few hundred would miss. */
#define CACHE_PROBES 4

typedef enum WordKind
{
	WORD_ADD,
	WORD_ADD_FLOAT,
	WORD_MAX,	/* of ranks; for a minimum, of their complements */
	WORD_LEAST, /* 1 + the id of the row with the least string or numeric, or 0 */
	WORD_GREATEST
} WordKind;

typedef struct Word
{
	WordKind kind;
	ValueType type; /* this and the rest are for WORD_LEAST and WORD_GREATEST */
	bool padded;
	Value *candidates; /* by row id, written before the id is */
} Word;

/* The scale of what is not a numeric. */
#define NO_SCALE UINT16_MAX

/* Numerics that all have one scale and fit 64 bits are accumulated as integers. */
typedef struct __attribute__((aligned(16))) Measure
{
	const Instruction *code;
	const struct StripInstruction *strip_code;
	union
	{
		double float_limit;
		uint64_t *largest_scale; /* met so far, by a sum of numerics that are not integers here */
	};
	int32_t column;	  /* if the argument is a bare column */
	uint8_t type;	  /* ValueType */
	uint8_t distinct; /* a value that its group has had before counts as NULL */
	uint16_t scale; /* of those integers; for other numerics, the scale at which they are summed */

	/* Word numbers, or NO_WORD. A sum that may be wide is kept 32 bits to a word, lowest first. */
	uint16_t nulls;
	uint16_t sum;
	uint16_t sum_high;
	uint16_t sum_top;
	uint16_t sum_form; /* the largest scale, or DECIMAL_NAN, which is larger still */
	uint16_t min;
	uint16_t max;
	uint16_t deviations; /* the sum of distances from the mean; the next word, of their squares */
} Measure;

typedef struct Accumulators
{
	uint64_t *state; /* [slots][n_words] */
	const Word *words;
	const Measure *measures;
	uint32_t n_words;
	uint32_t n_measures;
} Accumulators;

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

/* Where one group's words are. */
typedef struct Place
{
	uint64_t *first;
	uint32_t stride;
} Place;

CORE_FN size_t
cache_bytes(CacheShape shape, uint32_t n_words)
{
	return (size_t) shape.lines * shape.replicas * n_words * sizeof(uint64_t) +
		   (shape.tagged ? shape.lines * sizeof(uint32_t) : 0);
}

/* The best shape within a number of bytes, for a block of so many threads. */
CORE_FN CacheShape
cache_shape(uint32_t n_slots, uint32_t n_words, size_t bytes, uint32_t threads)
{
	CacheShape shape = {n_slots, 1, false};

	if (cache_bytes(shape, n_words) > bytes)
	{
		shape.tagged = true;
		shape.lines = 1u << 20;
		while (cache_bytes(shape, n_words) > bytes)
			shape.lines /= 2;
	}
	while (shape.replicas < threads && 2 * cache_bytes(shape, n_words) <= bytes)
		shape.replicas *= 2;
	return shape;
}

CORE_FN GroupCache
cache_attach(void *memory, CacheShape shape, uint32_t n_words, uint32_t thread)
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
cache_find(const GroupCache *cache, uint32_t slot)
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
cache_place(const GroupCache *cache, uint32_t found)
{
	Place place = {cache->state + found, cache->shape.lines * cache->shape.replicas};

	return place;
}

CORE_FN Place
table_place(const Accumulators *all, uint32_t slot)
{
	Place place = {all->state + (size_t) slot * all->n_words, 1};

	return place;
}

CORE_FN uint64_t *
place_word(Place place, uint32_t word)
{
	return place.first + (uint32_t) (word * place.stride);
}

CORE_FN uint64_t
word_identity(const Word *word)
{
	return word->kind == WORD_ADD_FLOAT ? SIGN_BIT : 0;
}

/* Reads a Value that another thread of this kernel may have written. */
CORE_FN Value
load_shared_value(const Value *from)
{
	uint64_t words[2] = {load_shared64((const uint64_t *) from),
						 load_shared64((const uint64_t *) from + 1)};
	Value value;

	memcpy(&value, words, sizeof(value));
	return value;
}

/* Makes the row hold the word if its value is better. If "stored", it is a candidate already. */
CORE_COLD void
offer_candidate(uint64_t *holder, const Word *word, Value value, uint32_t id, bool stored)
{
	for (;;)
	{
		uint64_t held = load_acquire64(holder);

		if (held != 0)
		{
			Value best = load_shared_value(&word->candidates[held - 1]);
			int order = word->padded ? text_compare(text_trimmed(value), text_trimmed(best))
									 : value_compare(value, best, word->type);

			if (word->kind == WORD_LEAST ? order >= 0 : order <= 0)
				return;
		}
		if (!stored)
			word->candidates[id] = value;
		stored = true;
		memory_fence();
		if (compare_swap64(holder, held, (uint64_t) id + 1) == held)
			return;
	}
}

CORE_FN void
accumulate_wide_sum(const Measure *measure, Place place, int64_t i, Scope scope)
{
	atomic_add(place_word(place, measure->sum), (uint32_t) i, scope);
	if (i >> 32 != 0)
		atomic_add(place_word(place, measure->sum_high), (uint64_t) (i >> 32), scope);
}

CORE_FN bool
passes_float_limit(const Measure *measure, double f)
{
	return fabs(f) > measure->float_limit && !isinf(f);
}

CORE_FN void
accumulate_extremes(const Measure *measure, Place place, Value value, Scope scope)
{
	uint64_t rank = number_rank(value, (ValueType) measure->type);

	if (measure->min != NO_WORD)
		atomic_max(place_word(place, measure->min), ~rank, scope);
	if (measure->max != NO_WORD)
		atomic_max(place_word(place, measure->max), rank, scope);
}

CORE_FN void
accumulate_number(const Measure *measure, Place place, Value value, Scope scope, uint32_t *faults)
{
	if (measure->sum_high != NO_WORD)
		accumulate_wide_sum(measure, place, value.i, scope);
	else if (measure->sum != NO_WORD && measure->type == VALUE_INT)
		atomic_add(place_word(place, measure->sum), (uint64_t) value.i, scope);
	else if (measure->sum != NO_WORD)
	{
		if (passes_float_limit(measure, value.f))
			raise_fault(faults, FAULT_ROW);
		atomic_add_float(place_word(place, measure->sum), value.f, scope);
	}
	accumulate_extremes(measure, place, value, scope);
}

CORE_FN void
accumulate_decimal_sum(const Measure *measure, Place place, Value value, Scope scope,
					   uint32_t *faults)
{
	Wide mantissa = decimal_mantissa(value);

	if (value.form != DECIMAL_NAN && value.form > load_shared64(measure->largest_scale))
		atomic_max(measure->largest_scale, value.form, SCOPE_GLOBAL);
	if (value.form != DECIMAL_NAN &&
		(value.form > measure->scale || !mantissa_raise(&mantissa, measure->scale - value.form) ||
		 !mantissa_fits(mantissa)))
		raise_fault(faults, FAULT_SCALE);
	atomic_max(place_word(place, measure->sum_form), value.form, scope);
	atomic_add(place_word(place, measure->sum), (uint32_t) mantissa, scope);
	if (mantissa >> 32 != 0)
	{
		atomic_add(place_word(place, measure->sum_high), (uint32_t) (mantissa >> 32), scope);
		atomic_add(place_word(place, measure->sum_top), (uint64_t) (mantissa >> 64), scope);
	}
}

/* How many values a group's finished words stand for. */
CORE_FN uint64_t
measure_count(const Measure *measure, const uint64_t *state)
{
	return state[0] - (measure->nulls == NO_WORD ? 0 : state[measure->nulls]);
}

/* In a second pass, when the group's words in the table hold its whole sum. */
CORE_FN void
accumulate_deviation(const Measure *measure, Place place, const uint64_t *state, double f,
					 Scope scope)
{
	double distance =
		f - bits_to_double(state[measure->sum]) / (double) measure_count(measure, state);

	atomic_add_float(place_word(place, measure->deviations), distance, scope);
	atomic_add_float(place_word(place, measure->deviations + 1), distance * distance, scope);
}

CORE_FN void
accumulate_null(const Measure *measure, Place place, Scope scope)
{
	if (measure->nulls != NO_WORD)
		atomic_add(place_word(place, measure->nulls), 1, scope);
}

CORE_FN void
accumulate_candidate(const Measure *measure, const Word *words, Place place, Value value,
					 uint32_t id)
{
	if (measure->min != NO_WORD)
		offer_candidate(place_word(place, measure->min), &words[measure->min], value, id, false);
	if (measure->max != NO_WORD)
		offer_candidate(place_word(place, measure->max), &words[measure->max], value, id, false);
}

CORE_FN void
word_merge(uint64_t *into, const Word *word, uint64_t from, Scope scope)
{
	if (from == word_identity(word))
		return;
	if (word->kind == WORD_ADD)
		atomic_add(into, from, scope);
	else if (word->kind == WORD_ADD_FLOAT)
		atomic_add_float(into, bits_to_double(from), scope);
	else if (word->kind == WORD_MAX)
		atomic_max(into, from, scope);
	else
		offer_candidate(into, word, load_shared_value(&word->candidates[from - 1]),
						(uint32_t) from - 1, true);
}

/* Every thread that shares the cache calls this, and then waits for the others. */
CORE_FN void
cache_clear(const GroupCache *cache, const Accumulators *all, uint32_t thread, uint32_t threads)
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
cache_fold(const GroupCache *cache, const Accumulators *all, uint32_t half, uint32_t thread,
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
cache_flush(const GroupCache *cache, const Accumulators *all, uint32_t thread, uint32_t threads)
{
	CacheShape shape = cache->shape;

	for (uint32_t i = thread; i < all->n_words * shape.lines; i += threads)
	{
		uint32_t line = i / all->n_words;
		uint32_t slot = shape.tagged ? cache->tags[line] : line;
		uint32_t w = i % all->n_words;

		if (slot != NO_SLOT)
			word_merge(place_word(table_place(all, slot), w), &all->words[w],
					   *place_word(cache_place(cache, line * shape.replicas), w), SCOPE_GLOBAL);
	}
}

#endif /* CORE_ACCUMULATE_H */
