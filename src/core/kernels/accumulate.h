/*
 * accumulate.h
 *	  Taking a row's values into the words of its group.
 *
 * Word 0 counts the rows. Each distinct aggregate argument, a measure, adds the words that its
 * aggregates need.
 */
#ifndef CORE_KERNELS_ACCUMULATE_H
#define CORE_KERNELS_ACCUMULATE_H

#include "core/eval/program.h"
#include "core/kernels/words.h"

#define NO_WORD 0
#define NO_COLUMN (-1)
#define NO_SLOT UINT32_MAX

typedef struct Word
{
	Merge merge;
	ValueType type; /* this and the rest are for MERGE_LEAST and MERGE_GREATEST */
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
	int32_t column; /* if the argument is a bare column */
	uint8_t type;	/* ValueType */
	uint16_t scale; /* of those integers; for other numerics, the scale at which they are summed */
	uint16_t partner;				 /* the measure for WORD_PRODUCTS */
	uint16_t words[WORD_KIND_COUNT]; /* each kind's place among the group's words, or NO_WORD */
} Measure;

typedef struct Accumulators
{
	uint64_t *state; /* [slots][n_words] */
	const Word *words;
	const Measure *measures;
	uint32_t n_words;
	uint32_t n_measures;
} Accumulators;

/* Where one group's words are. */
typedef struct Place
{
	uint64_t *first;
	uint32_t stride;
} Place;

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

CORE_FN bool
measure_has(const Measure *measure, WordKind kind)
{
	return measure->words[kind] != NO_WORD;
}

CORE_FN uint64_t *
measure_word(const Measure *measure, WordKind kind, Place place)
{
	return place_word(place, measure->words[kind]);
}

CORE_FN uint64_t
word_identity(const Word *word)
{
	return merge_identity(word->merge);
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

			if (word->merge == MERGE_LEAST ? order >= 0 : order <= 0)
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

/* The measure has this word of numbers. */
CORE_FN void
accumulate_word(const Measure *measure, WordKind kind, Place place, uint64_t bits, Scope scope)
{
	word_update(measure_word(measure, kind, place), kind, value_int((int64_t) bits),
				(ValueType) measure->type, scope);
}

CORE_FN void
accumulate_number(const Measure *measure, Place place, Value value, Scope scope, uint32_t *faults)
{
	if (measure_has(measure, WORD_SUM_FLOAT) && passes_limit(value.f, measure->float_limit))
		raise_fault(faults, FAULT_ROW);
#define UPDATE_WORD(name, ...)             \
	if (measure_has(measure, WORD_##name)) \
		accumulate_word(measure, WORD_##name, place, (uint64_t) value.i, scope);
	FOR_EACH_NUMBER_WORD(UPDATE_WORD)
#undef UPDATE_WORD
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
	atomic_max(measure_word(measure, WORD_SUM_FORM, place), value.form, scope);
	atomic_add(measure_word(measure, WORD_SUM_LOW, place), (uint32_t) mantissa, scope);
	if (mantissa >> 32 != 0)
	{
		atomic_add(measure_word(measure, WORD_SUM_HIGH, place), (uint32_t) (mantissa >> 32), scope);
		atomic_add(measure_word(measure, WORD_SUM_TOP, place), (uint64_t) (mantissa >> 64), scope);
	}
}

/* How many values a group's finished words stand for. */
CORE_FN uint64_t
measure_count(const Measure *measure, const uint64_t *state)
{
	return state[0] - (measure_has(measure, WORD_NULLS) ? state[measure->words[WORD_NULLS]] : 0);
}

/* In a second pass, when the group's words in the table hold its whole sum. */
CORE_FN double
measure_mean(const Measure *measure, const uint64_t *state)
{
	return bits_to_double(state[measure->words[WORD_SUM_FLOAT]]) /
		   (double) measure_count(measure, state);
}

CORE_FN void
accumulate_null(const Measure *measure, Place place, Scope scope)
{
	if (measure_has(measure, WORD_NULLS))
		atomic_add(measure_word(measure, WORD_NULLS, place), 1, scope);
}

CORE_FN void
accumulate_candidate(const Measure *measure, const Word *words, Place place, Value value,
					 uint32_t id)
{
	if (measure_has(measure, WORD_LEAST))
		offer_candidate(measure_word(measure, WORD_LEAST, place),
						&words[measure->words[WORD_LEAST]], value, id, false);
	if (measure_has(measure, WORD_GREATEST))
		offer_candidate(measure_word(measure, WORD_GREATEST, place),
						&words[measure->words[WORD_GREATEST]], value, id, false);
}

CORE_FN void
word_merge(uint64_t *into, const Word *word, uint64_t from, Scope scope)
{
	if (from == word_identity(word))
		return;
	if (word->merge == MERGE_LEAST || word->merge == MERGE_GREATEST)
		offer_candidate(into, word, load_shared_value(&word->candidates[from - 1]),
						(uint32_t) from - 1, true);
	else
		merge_number(into, word->merge, from, scope);
}

#endif /* CORE_KERNELS_ACCUMULATE_H */
