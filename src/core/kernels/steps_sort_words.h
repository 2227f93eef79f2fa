/*
 * steps_sort_words.h
 *	  The steps of a stable sort whose keys are numbers that pack into a few words.
 *
 * The words stand in for the keys, as integers. They are radix sorted from the last to the first,
 * each on just the bits that it uses.
 */
#ifndef CORE_KERNELS_STEPS_SORT_WORDS_H
#define CORE_KERNELS_STEPS_SORT_WORDS_H

#include "core/kernels/steps_sort.h"

/* Where a key goes. Its digit is its distance from the key that sorts first. */
typedef struct KeyField
{
	uint64_t first; /* as number_key() gives it */
	uint64_t null_digit;
	SortKey key; /* of integers or floats */
	uint8_t word;
	uint8_t bits;
} KeyField;

typedef struct WordSortStep
{
	EvaluateStep keys; /* light. Its values get the words, and not the keys */
	KeyField fields[QUERY_MAX_KEYS];
	uint32_t n_words;
	uint32_t word; /* the one to sort on next */
	uint64_t *radix_keys;
	uint32_t *items;
} WordSortStep;

/* For each item. It prepares the sort on the last word. */
CORE_FN void
step_pack_fields(const WordSortStep *step, uint64_t i)
{
	const EvaluateStep *keys = &step->keys;
	Row row = row_to_evaluate(keys, i);
	uint64_t word = 0;

	for (uint32_t k = 0; k < keys->n_programs; k++)
	{
		const KeyField *field = &step->fields[k];
		Value value = program_run_as(keys->programs[k], row, &keys->input, true);
		uint64_t distance = number_key(value, (ValueType) field->key.type) - field->first;
		uint64_t digit = value.is_null			 ? field->null_digit
						 : field->key.descending ? 0 - distance
												 : distance;

		if (k == 0 || step->fields[k - 1].word != field->word)
			word = digit;
		else
			word = word << field->bits | digit;
		if (k + 1 == keys->n_programs || step->fields[k + 1].word != field->word)
			keys->values[i * step->n_words + field->word] = number_of_rank(word, VALUE_INT);
	}
	step->radix_keys[i] = word;
	step->items[i] = (uint32_t) i;
}

/* For each place in the order so far. */
CORE_FN void
step_take_word(const WordSortStep *step, uint64_t i)
{
	step->radix_keys[i] = number_rank(
		step->keys.values[(size_t) step->items[i] * step->n_words + step->word], VALUE_INT);
}

#endif /* CORE_KERNELS_STEPS_SORT_WORDS_H */
