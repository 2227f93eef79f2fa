/*
 * cpu_copies.c
 *	  Grouping strips on the CPU, with a copy of the whole table for each thread.
 *
 * Nothing is shared, so nothing is atomic and no key is too frequent. Each word is added to in a
 * loop of its own over a vector of rows, whose cache misses overlap. Nothing branches on a row: one
 * that is hidden or NULL goes to a spare line. Last, each thread merges a range of every copy.
 */
#include <stdatomic.h>

#include "engine/cpu.h"
#include "engine/cpu_vector.h"
#include "engine/threads.h"

/* Cancelling is looked for after so many tiles, and fewer do not repay waking a thread. */
#define TURN_TILES 32

/* The words that one task merges. */
#define MERGE_WORDS 65536

/* Successive rows take turns at a group's replicas, so that an addition need not await the last. */
#define MAX_REPLICAS 8
#define REPLICATED_BYTES (16u << 10)

/* Copies too large for a core's cache may have a slot for so many rows, and this of free memory. */
#define ROWS_PER_SLOT 2
#define MEMORY_SHARE 4

/* If no more than one row in so many is kept, only those are read. */
#define SPARSE_ROWS 4

typedef struct Copies
{
	Work *work;
	const Grouping *grouping;
	uint64_t *words; /* for each copy, [n_slots + 1][replicas][n_words] */
	size_t stride;
	uint32_t replicas;
	uint32_t merge_slots;
	_Atomic uint32_t n_used;
	_Atomic uint32_t next_tile;
} Copies;

/* Where in a copy each row's words begin. */
typedef struct Lines
{
	uint32_t at[VECTOR_ROWS];
} Lines;

CORE_FN uint32_t
line_of(const Copies *copies, uint32_t slot, uint32_t row)
{
	return (slot * copies->replicas + (row & (copies->replicas - 1))) *
		   copies->grouping->accumulators.n_words;
}

CORE_FN void
find_lines(const Copies *copies, VectorStack *stack, const VectorRows *rows, uint32_t *restrict at)
{
	const Grouping *grouping = copies->grouping;
	const Copies shape = {.grouping = grouping, .replicas = copies->replicas};
	uint32_t n = rows->count;

	memset(at, 0, n * sizeof(uint32_t));
	for (uint32_t k = 0; k < grouping->n_keys; k++)
	{
		const GroupKey *key = &grouping->keys[k];
		Vector *restrict keys = vector_run(stack, key->strip_code, key->column, rows);
		uint32_t min = (uint32_t) key->min;
		uint32_t radix = key->radix;

		FOR_BITS(n, ~keys->valid[w], keys->at[r] = min + radix - 1);
		for (uint32_t r = 0; r < n; r++)
			at[r] = at[r] * radix + ((uint32_t) keys->at[r] - min);
	}
	for (uint32_t r = 0; r < n; r++)
		at[r] = line_of(&shape, at[r], r);
}

CORE_FN void
check_floats(const Copies *copies, const Measure *measure, const uint64_t *values,
			 const uint32_t *at, uint32_t n)
{
	int64_t limit = (int64_t) double_to_bits(measure->float_limit);
	int64_t any = 0;

	for (uint32_t r = 0; r < n; r++)
		any |= limit - (int64_t) (values[r] & ~SIGN_BIT);
	for (uint32_t r = 0; any < 0 && r < n; r++)
		if (passes_float_limit(measure, bits_to_double(values[r])) &&
			at[r] < line_of(copies, copies->grouping->n_slots, 0))
			raise_fault(copies->grouping->input.faults, FAULT_ROW);
}

/* Runs "action" for each row r, with its place. */
#define FOR_PLACES(action)                                     \
	do                                                         \
	{                                                          \
		_Pragma("GCC unroll 4") for (size_t r = 0; r < n; r++) \
		{                                                      \
			Place place = {copy + lines.at[r], 1};             \
			action;                                            \
		}                                                      \
	} while (0)

/* As accumulate_number(), with its choices made once. */
CORE_FN void
add_measure(const Copies *copies, uint64_t *copy, Measure measure, const Vector *values,
			Lines lines, uint32_t n)
{
	uint32_t spare = line_of(copies, copies->grouping->n_slots, 0);
	const uint64_t *at = values->at;

	FOR_BITS(n, ~values->valid[w], {
		accumulate_null(&measure, (Place){copy + lines.at[r], 1}, SCOPE_LOCAL);
		lines.at[r] = spare;
	});
	if (measure.sum_high != NO_WORD)
		FOR_PLACES({
			*place_word(place, measure.sum) += (uint32_t) at[r];
			*place_word(place, measure.sum_high) += (uint64_t) ((int64_t) at[r] >> 32);
		});
	else if (measure.sum != NO_WORD && measure.type == VALUE_INT)
		FOR_PLACES(*place_word(place, measure.sum) += at[r]);
	else if (measure.sum != NO_WORD)
	{
		check_floats(copies, &measure, at, lines.at, n);
		FOR_PLACES(*(double *) place_word(place, measure.sum) += bits_to_double(at[r]));
	}
	if ((measure.min | measure.max) != NO_WORD)
		FOR_PLACES(accumulate_extremes(&measure, place, value_int((int64_t) at[r]), SCOPE_LOCAL));
}

VECTORISED static void
add_vector(const Copies *copies, uint64_t *copy, const Tile *tile, uint32_t i)
{
	const Grouping *grouping = copies->grouping;
	const Accumulators *all = &grouping->accumulators;
	uint32_t spare = line_of(copies, grouping->n_slots, 0);
	uint64_t kept[VECTOR_WORDS];
	uint16_t picks[VECTOR_ROWS];
	VectorRows rows = vector_rows(tile, i, kept);
	VectorStack stack;
	Lines lines;
	uint32_t n = 0;

	if (grouping->kept != NULL)
		memcpy(kept, grouping->kept + (tile->first_id + i) / 64, sizeof(kept));
	for (uint32_t w = 0; w < VECTOR_WORDS; w++)
		n += count_bits(kept[w]);
	if (n == 0)
		return;
	if (n * SPARSE_ROWS <= rows.count)
	{
		n = 0;
		FOR_BITS(rows.count, kept[w], picks[n++] = r);
		rows = (VectorRows){rows.first, n, picks};
		memset(kept, 0xFF, sizeof(kept));
	}
	n = rows.count;

	find_lines(copies, &stack, &rows, lines.at);
	FOR_BITS(n, ~kept[w], lines.at[r] = spare);
	FOR_PLACES(*place.first += 1);
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Measure *measure = &all->measures[m];

		add_measure(copies, copy, *measure,
					vector_run(&stack, measure->strip_code, measure->column, &rows), lines, n);
	}
}

static uint64_t *
take_copy(Copies *copies)
{
	const Accumulators *all = &copies->grouping->accumulators;
	uint64_t *copy = copies->words + copies->n_used++ * copies->stride;
	size_t n_words = line_of(copies, copies->grouping->n_slots + 1, 0);

	for (uint32_t w = 0; w < all->n_words; w++)
		copy[w] = word_identity(&all->words[w]);
	for (size_t done = all->n_words; done < n_words; done *= 2)
		memcpy(copy + done, copy, CORE_MIN(done, n_words - done) * sizeof(uint64_t));
	return copy;
}

/* A thread that comes too late for any tile takes no copy. */
static void
fill_task(void *context, uint32_t task)
{
	Copies *copies = context;
	const Input *input = &copies->grouping->input;
	uint64_t *copy = NULL;

	for (uint32_t first;
		 (first = atomic_fetch_add(&copies->next_tile, TURN_TILES)) < input->source.n_tiles &&
		 load_shared32(input->faults) == 0 && work_continues(copies->work);)
	{
		if (copy == NULL)
			copy = take_copy(copies);
		for (uint32_t t = first; t < CORE_MIN(first + TURN_TILES, input->source.n_tiles); t++)
		{
			Tile tile = source_tile(&input->source, t);

			for (uint32_t i = 0; i < tile.n_rows; i += VECTOR_ROWS)
				add_vector(copies, copy, &tile, i);
		}
	}
}

static void
merge_task(void *context, uint32_t task)
{
	Copies *copies = context;
	const Accumulators all = copies->grouping->accumulators;
	uint32_t first = task * copies->merge_slots;
	uint32_t end = CORE_MIN(first + copies->merge_slots, copies->grouping->n_slots);
	uint32_t replicas = copies->replicas;

	for (uint32_t c = 0; c < copies->n_used && !work_failed(copies->work); c++)
	{
		const uint64_t *line = copies->words + c * copies->stride + line_of(copies, first, 0);

		for (uint32_t slot = first; slot < end; slot++)
			for (uint32_t replica = 0; replica < replicas; replica++, line += all.n_words)
				for (uint32_t w = 0; line[0] != 0 && w < all.n_words; w++)
					word_merge(place_word(table_place(&all, slot), w), &all.words[w], line[w],
							   SCOPE_LOCAL);
	}
}

bool
cpu_group_in_copies(Work *work, const Grouping *grouping)
{
	uint64_t n_tiles = grouping->input.source.n_tiles;
	uint64_t n_copies = CORE_MIN(threads_count(), divide_up(n_tiles, TURN_TILES));
	uint64_t n_words = ((uint64_t) grouping->n_slots + 1) * grouping->accumulators.n_words;
	uint64_t bytes = n_words * sizeof(uint64_t);
	Copies copies = {.work = work, .grouping = grouping, .replicas = 1};

	if (grouping->loop != LOOP_STRIPS && grouping->loop != LOOP_COLUMNS)
		return false;
	if (bytes > CORE_CACHE_BYTES &&
		(n_words > UINT32_MAX ||
		 n_copies * grouping->n_slots > n_tiles * TILE_ROWS / ROWS_PER_SLOT ||
		 n_copies * bytes > (memory_limit() - memory_used()) / MEMORY_SHARE))
		return false;
	while (copies.replicas < MAX_REPLICAS && bytes * copies.replicas * 2 <= REPLICATED_BYTES)
		copies.replicas *= 2;

	/* Copies lie whole cache lines apart. */
	copies.stride = round_up(n_words * copies.replicas, 16) + 16;
	copies.merge_slots = divide_up(MERGE_WORDS, n_copies * grouping->accumulators.n_words);
	copies.words = work_allocate(work, n_copies * copies.stride * sizeof(uint64_t));
	if (copies.words == NULL)
		return true;
	threads_run(fill_task, &copies, n_copies);
	threads_run(merge_task, &copies, divide_up(grouping->n_slots, copies.merge_slots));
	work_release(work, copies.words);
	return true;
}
