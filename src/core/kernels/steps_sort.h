/*
 * steps_sort.h
 *	  The steps of a stable sort on any keys, by rounds of radix sorts on one word for each item.
 *
 * Items that are still tied form runs. A round finds, for each run, the first point in the keys at
 * which any two of its items differ, sorts the run on a word packed from there, and passes on
 * only what is tied again. So a shared prefix costs no round, however long, and a run of equal
 * items ends at once.
 *
 * A point is key << 32 | offset. Offset 0 is whether the key is NULL, and 1 is a number or a
 * string's first byte. A numeric has two words, at 1 and 2.
 */
#ifndef CORE_KERNELS_STEPS_SORT_H
#define CORE_KERNELS_STEPS_SORT_H

#include "core/kernels/steps_select.h"

#define NO_DIFFERENCE UINT64_MAX

/* A string's word has this many bytes, and then a byte that says how many of them it really has. */
#define WORD_TEXT_BYTES 7

typedef struct SortKey
{
	uint8_t type; /* ValueType */
	uint8_t descending;
	uint8_t nulls_first;
} SortKey;

typedef struct SortKeys
{
	const Value *values; /* [items][count] */
	uint32_t count;
	SortKey keys[QUERY_MAX_KEYS];
} SortKeys;

/* An item that is still tied. The entries are in the order of their places. */
typedef struct Tied
{
	uint32_t place; /* in the result, which holds the item */
	uint32_t run;
} Tied;

typedef struct Run
{
	uint64_t equal_to; /* its items agree before this point */
	uint64_t split;	   /* the complement of the point at which they differ, so 0 if none */
	uint32_t first;	   /* its first entry */
} Run;

typedef struct SortStep
{
	SortKeys by;
	uint32_t *result; /* items, in order so far */
	Tied *tied;
	Run *runs;
	Tied *next_tied;
	Run *next_runs;
	uint32_t *items; /* by entry, as the round began */
	uint64_t *words;
	uint64_t *radix_keys; /* what the radix sort moves */
	uint32_t *entries;
	uint64_t *flags; /* tied again, and << 32 first of a new run; then their running sum */
	uint32_t n_tied;
} SortStep;

CORE_FN Value
sort_value(const SortKeys *by, uint32_t item, uint32_t key)
{
	return by->values[(size_t) item * by->count + key];
}

/* Below 0 if x sorts before y, and above if after. */
CORE_FN int
key_order(SortKey key, Value x, Value y)
{
	if (x.is_null || y.is_null)
		return key.nulls_first ? !x.is_null - !y.is_null : !y.is_null - !x.is_null;

	int order = value_compare(x, y, (ValueType) key.type);

	return key.descending ? -order : order;
}

/* The first point from "from" at which two items differ. It need not look as far as "bound". */
CORE_FN uint64_t
first_difference(const SortKeys *by, uint32_t a, uint32_t b, uint64_t from, uint64_t bound)
{
	for (; from < bound && (from >> 32) < by->count; from = ((from >> 32) + 1) << 32)
	{
		uint32_t key = (uint32_t) (from >> 32);
		uint64_t start = (uint64_t) key << 32;
		ValueType type = (ValueType) by->keys[key].type;
		Value x = sort_value(by, a, key);
		Value y = sort_value(by, b, key);

		if (x.is_null != y.is_null)
			return start;
		if (x.is_null)
			continue;
		if (type == VALUE_NUMERIC)
		{
			UWide differing = decimal_rank(x) ^ decimal_rank(y);

			if (differing != 0)
				return start + (differing >> 64 != 0 ? 1 : 2);
			continue;
		}
		if (type != VALUE_STRING)
		{
			if (number_key(x, type) != number_key(y, type))
				return start + 1;
			continue;
		}

		uint32_t common = CORE_MIN(x.length, y.length);
		uint32_t to = (uint32_t) CORE_MIN(common, bound - start - 1);
		uint32_t at = text_mismatch(x, y, CORE_MAX((uint32_t) from, 1) - 1, to);

		if (at < common || x.length != y.length)
			return start + 1 + at;
	}
	return NO_DIFFERENCE;
}

/* Sets *whole if items with equal words are equal in this key. */
CORE_FN uint64_t
sort_word(const SortKeys *by, uint32_t item, uint64_t point, bool *whole)
{
	SortKey key = by->keys[point >> 32];
	Value value = sort_value(by, item, (uint32_t) (point >> 32));
	uint32_t offset = (uint32_t) point;
	uint64_t word = 0;

	*whole = true;
	if (value.is_null)
		return key.nulls_first ? 0 : UINT64_MAX;
	if (key.type == VALUE_STRING)
	{
		uint32_t first = CORE_MAX(offset, 1) - 1;
		uint32_t left = value.length - first;

		word = swap_bytes(text_word(value, first, CORE_MIN(left, WORD_TEXT_BYTES)));
		word |= 1 + CORE_MIN(left, WORD_TEXT_BYTES + 1);
		*whole = left <= WORD_TEXT_BYTES;
	}
	else if (key.type == VALUE_NUMERIC)
	{
		*whole = offset == 2;
		word = (uint64_t) (decimal_rank(value) >> (*whole ? 0 : 64));
	}
	else
	{
		word = number_key(value, (ValueType) key.type);

		/* Beside NULLs, the extreme numbers give way, and the next round tells them apart. */
		if (offset == 0 && (word <= 1 || word >= UINT64_MAX - 1))
		{
			word = word <= 1 ? 1 : UINT64_MAX - 1;
			*whole = false;
		}
	}
	return key.descending ? ~word : word;
}

/* For each item. They begin as one run. */
CORE_FN void
step_begin_sort(const SortStep *step, uint64_t i)
{
	Tied tied = {(uint32_t) i, 0};
	Run run = {0, 0, 0};

	step->result[i] = (uint32_t) i;
	step->tied[i] = tied;
	if (i == 0)
		step->runs[0] = run;
}

/* This and the next four are for each entry. */
CORE_FN void
step_find_split(const SortStep *step, uint64_t i)
{
	Run *run = &step->runs[step->tied[i].run];
	uint32_t item = step->result[step->tied[i].place];
	uint32_t first = step->result[step->tied[run->first].place];
	uint64_t bound = ~load_shared64(&run->split);

	step->items[i] = item;
	if (item != first)
		atomic_max(&run->split, ~first_difference(&step->by, item, first, run->equal_to, bound),
				   SCOPE_GLOBAL);
}

CORE_FN void
step_pack_word(const SortStep *step, uint64_t i)
{
	uint64_t split = ~step->runs[step->tied[i].run].split;
	bool whole;

	step->words[i] =
		split == NO_DIFFERENCE ? 0 : sort_word(&step->by, step->items[i], split, &whole);
	step->radix_keys[i] = step->words[i];
	step->entries[i] = (uint32_t) i;
}

/* Sorting on these, stably, gathers the runs again after the sort on words. */
CORE_FN void
step_pack_run(const SortStep *step, uint64_t i)
{
	step->radix_keys[i] = step->tied[step->entries[i]].run;
}

CORE_FN bool
still_tied(const SortStep *step, uint64_t i, uint64_t j)
{
	return step->tied[i].run == step->tied[j].run &&
		   step->words[step->entries[i]] == step->words[step->entries[j]];
}

CORE_FN void
step_place_item(const SortStep *step, uint64_t i)
{
	uint32_t item = step->items[step->entries[i]];
	uint64_t split = ~step->runs[step->tied[i].run].split;
	bool follows = i > 0 && still_tied(step, i, i - 1);
	bool tied =
		split != NO_DIFFERENCE && (follows || (i + 1 < step->n_tied && still_tied(step, i, i + 1)));

	if (tied && (split >> 32) + 1 == step->by.count)
	{
		bool whole;

		sort_word(&step->by, item, split, &whole);
		tied = !whole;
	}
	step->result[step->tied[i].place] = item;
	step->flags[i] = tied ? 1 | (uint64_t) !follows << 32 : 0;
}

CORE_FN void
step_keep_tied(const SortStep *step, uint64_t i)
{
	uint64_t before = step->flags[i];
	uint64_t after = step->flags[i + 1];
	Tied tied = {step->tied[i].place, (uint32_t) (after >> 32) - 1};

	if (after == before)
		return;
	step->next_tied[(uint32_t) before] = tied;
	if (after >> 32 != before >> 32)
	{
		Run run = {~step->runs[step->tied[i].run].split, 0, (uint32_t) before};

		step->next_runs[tied.run] = run;
	}
}

#endif /* CORE_KERNELS_STEPS_SORT_H */
