/*
 * cpu_primitives.c
 *	  The running sum and the radix sort that CUB gives the CUDA back end.
 *
 * Both cut the array into slices, count in each, sum the counts, and go through the slices again.
 */
#include <stdlib.h>

#include "engine/cpu/cpu.h"
#include "engine/runtime/threads.h"

/* A smaller slice does not repay waking a thread. */
#define SLICE_ITEMS 65536

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

typedef struct Slices
{
	uint64_t n_items;
	uint64_t *items;
	uint64_t *totals; /* for each slice; in a sort, for each slice and digit */
	Pairs *pairs;
	int shift;
} Slices;

static uint64_t
slice_start(const Slices *slices, uint32_t slice)
{
	return CORE_MIN((uint64_t) slice * SLICE_ITEMS, slices->n_items);
}

static void
sum_slice(void *context, uint32_t slice)
{
	Slices *slices = context;
	uint64_t total = 0;

	for (uint64_t i = slice_start(slices, slice), end = slice_start(slices, slice + 1); i < end;
		 i++)
		total += slices->items[i];
	slices->totals[slice] = total;
}

static uint64_t
sum_in_place(uint64_t *items, uint64_t from, uint64_t to, uint64_t total)
{
	for (uint64_t i = from; i < to; i++)
	{
		uint64_t item = items[i];

		items[i] = total;
		total += item;
	}
	return total;
}

static void
spread_slice(void *context, uint32_t slice)
{
	Slices *slices = context;

	sum_in_place(slices->items, slice_start(slices, slice), slice_start(slices, slice + 1),
				 slices->totals[slice]);
}

void
cpu_running_sum(Work *work, uint64_t *counts, uint64_t n)
{
	uint32_t n_slices = divide_up(n, SLICE_ITEMS);
	Slices slices = {
		.n_items = n, .items = counts, .totals = host_zeroed(n_slices, sizeof(uint64_t))};

	threads_run(sum_slice, &slices, n_slices);
	counts[n] = sum_in_place(slices.totals, 0, n_slices, 0);
	threads_run(spread_slice, &slices, n_slices);
	free(slices.totals);
}

static void
tally_digits(void *context, uint32_t slice)
{
	Slices *slices = context;
	const uint64_t *keys = slices->pairs->keys;
	uint64_t counts[DIGITS] = {0};
	int shift = slices->shift;

	for (uint64_t i = slice_start(slices, slice), end = slice_start(slices, slice + 1); i < end;
		 i++)
		counts[(keys[i] >> shift) % DIGITS]++;
	memcpy(slices->totals + (size_t) slice * DIGITS, counts, sizeof(counts));
}

static void
move_pairs(void *context, uint32_t slice)
{
	Slices *slices = context;
	Pairs pairs = *slices->pairs;
	uint64_t *next = slices->totals + (size_t) slice * DIGITS;
	int shift = slices->shift;

	for (uint64_t i = slice_start(slices, slice), end = slice_start(slices, slice + 1); i < end;
		 i++)
	{
		uint64_t to = next[(pairs.keys[i] >> shift) % DIGITS]++;

		pairs.spare_keys[to] = pairs.keys[i];
		pairs.spare_values[to] = pairs.values[i];
	}
}

/* Turns counts into first places. False if all keys have the same digit, so that none need move. */
static bool
place_digits(Slices *slices, uint32_t n_slices)
{
	uint64_t total = 0;

	for (uint32_t digit = 0; digit < DIGITS; digit++)
	{
		uint64_t before = total;

		for (size_t at = digit; at < (size_t) n_slices * DIGITS; at += DIGITS)
			total = sum_in_place(slices->totals, at, at + 1, total);
		if (total - before == slices->n_items)
			return false;
	}
	return true;
}

void
cpu_sort_pairs(Work *work, Pairs *pairs, uint32_t n, int bits)
{
	uint32_t n_slices = divide_up(n, SLICE_ITEMS);
	Slices slices = {
		.n_items = n, .pairs = pairs, .totals = host_zeroed(n_slices, DIGITS * sizeof(uint64_t))};

	for (; slices.shift < bits && work_continues(work); slices.shift += DIGIT_BITS)
	{
		threads_run(tally_digits, &slices, n_slices);
		if (!place_digits(&slices, n_slices))
			continue;
		threads_run(move_pairs, &slices, n_slices);
		*pairs = (Pairs){pairs->spare_keys, pairs->spare_values, pairs->keys, pairs->values};
	}
	free(slices.totals);
}
