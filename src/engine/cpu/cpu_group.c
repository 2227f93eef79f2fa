/*
 * cpu_group.c
 *	  Adding up integers and floats by group on the CPU, a vector of rows at a time.
 *
 * Each thread has its own copy of the table, so nothing is atomic and no key is too frequent. Each
 * word is added to in a loop of its own, whose cache misses overlap. Nothing branches on a row: one
 * that is hidden or NULL goes to a spare line. Last, each thread merges a range of every copy.
 *
 * If whole copies would be too large, a copy has lines only for the groups that come first, as a
 * GroupCache does. The other rows, the strays, go to the table with atomics.
 */
#include <stdatomic.h>

#include "engine/cpu/cpu.h"
#include "engine/cpu/cpu_slots.h"
#include "engine/runtime/threads.h"

/* The tiles that a thread takes at once. Fewer do not repay waking it. */
#define TURN_TILES 16

/* The words that one task merges. */
#define MERGE_WORDS 65536

/* Successive rows take turns at a group's replicas, so that an addition need not await the last. */
#define MAX_REPLICAS 8
#define REPLICATED_BYTES (16u << 10)

/* Copies too large for a core's cache may have a slot for so many rows, and this of free memory. */
#define ROWS_PER_SLOT 2
#define MEMORY_SHARE 4

/* The lines of a partial copy. Groups that are rarer than one row in so many seldom collide. */
#define TAGGED_LINES 2048

typedef struct Copies
{
	Work *work;
	const Grouping *grouping;
	uint64_t *words; /* for each copy, [n_lines + 1][replicas][n_words] */
	size_t stride;
	uint32_t n_lines;
	uint32_t replicas;
	uint32_t merge_slots;
	bool partial;
	_Atomic uint32_t n_used;
	_Atomic uint32_t next_tile;
} Copies;

/* One thread's. */
typedef struct Adder
{
	GroupedRows grouped;
	uint64_t *copy;
	uint32_t spare;				  /* where the spare line begins in the copy */
	uint32_t starts[VECTOR_ROWS]; /* and where each row's does */
	uint16_t strays[VECTOR_ROWS];
	uint32_t n_strays;
	uint32_t tags[TAGGED_LINES]; /* the slot that holds each line of a partial copy */
} Adder;

/* Runs "action" for each row r, with its place in the copy. */
#define FOR_PLACES(action)                       \
	do                                           \
	{                                            \
		_Pragma("GCC unroll 4") FOR_ROWS (r)     \
		{                                        \
			Place place = {copy + starts[r], 1}; \
			action;                              \
		}                                        \
	} while (0)

CORE_FN void
check_floats(const Adder *adder, const Measure *measure, const uint64_t *values,
			 const uint32_t *starts, size_t n)
{
	int64_t limit = (int64_t) double_to_bits(measure->float_limit);
	int64_t any = 0;

	FOR_ROWS (r)
		any |= limit - (int64_t) (values[r] & ~SIGN_BIT);
	for (size_t r = 0; any < 0 && r < n; r++)
		if (passes_limit(bits_to_double(values[r]), measure->float_limit) &&
			starts[r] < adder->spare)
			raise_fault(adder->grouped.grouping->input.faults, FAULT_ROW);
}

/* As accumulate_number(), with its choices made once. */
CORE_FN void
add_to_copy(const Adder *adder, Measure measure, const Vector *values)
{
	const uint64_t *at = values->at;
	uint64_t *copy = adder->copy;
	uint32_t n = adder->grouped.rows.count;
	uint32_t starts[VECTOR_ROWS];

	memcpy(starts, adder->starts, n * sizeof(uint32_t));
	FOR_BITS(n, ~values->valid[w], {
		accumulate_null(&measure, (Place){copy + starts[r], 1}, SCOPE_LOCAL);
		starts[r] = adder->spare;
	});
	if (measure_has(&measure, WORD_SUM_FLOAT))
		check_floats(adder, &measure, at, starts, n);
#define UPDATE_WORD(name, ...)              \
	if (measure_has(&measure, WORD_##name)) \
		FOR_PLACES(accumulate_word(&measure, WORD_##name, place, at[r], SCOPE_LOCAL));
	FOR_EACH_NUMBER_WORD(UPDATE_WORD)
#undef UPDATE_WORD
}

static void
add_strays(const Adder *adder, Measure measure, const Vector *values)
{
	const Grouping *grouping = adder->grouped.grouping;

	for (uint32_t i = 0; i < adder->n_strays; i++)
	{
		uint32_t r = adder->strays[i];
		Place place = table_place(&grouping->accumulators, adder->grouped.slots[r]);

		if (bitmap_test(values->valid, r))
			accumulate_number(&measure, place, value_int((int64_t) values->at[r]), SCOPE_GLOBAL,
							  grouping->input.faults);
		else
			accumulate_null(&measure, place, SCOPE_GLOBAL);
	}
}

/* Gives each row its line in a partial copy, or NO_SLOT, and counts the strays in the table. */
static void
find_lines(Adder *adder, uint32_t *lines, uint32_t n)
{
	const Accumulators *all = &adder->grouped.grouping->accumulators;
	const GroupCache cache = {
		.tags = adder->tags,
		.shape =
			group_cache_shape(NO_SLOT, 1, TAGGED_LINES * (sizeof(uint64_t) + sizeof(uint32_t)), 1)};
	const uint32_t *slots = adder->grouped.slots;

	adder->n_strays = 0;
	for (uint32_t r = 0; r < n; r++)
	{
		lines[r] = slots[r] == NO_SLOT ? NO_SLOT : group_cache_find(&cache, slots[r]);
		if (lines[r] != NO_SLOT || slots[r] == NO_SLOT)
			continue;
		adder->strays[adder->n_strays++] = r;
		__builtin_prefetch(table_place(all, slots[r]).first, 1);
		__builtin_prefetch(place_word(table_place(all, slots[r]), all->n_words - 1), 1);
	}
	for (uint32_t i = 0; i < adder->n_strays; i++)
		atomic_add(table_place(all, slots[adder->strays[i]]).first, 1, SCOPE_GLOBAL);
}

VECTORISED static void
add_vector(const Copies *copies, Adder *adder)
{
	const Accumulators *all = &copies->grouping->accumulators;
	const uint32_t *lines = adder->grouped.slots;
	uint32_t tagged_lines[VECTOR_ROWS];
	uint32_t *starts = adder->starts;
	uint64_t *copy = adder->copy;
	uint32_t n = adder->grouped.rows.count;
	uint32_t n_lines = copies->n_lines;
	uint32_t replicas = copies->replicas;
	uint32_t n_words = all->n_words;

	if (copies->partial)
	{
		find_lines(adder, tagged_lines, n);
		lines = tagged_lines;
	}
	for (uint32_t r = 0; r < n; r++)
		starts[r] = (CORE_MIN(lines[r], n_lines) * replicas + (r & (replicas - 1))) * n_words;
	FOR_PLACES(*place.first += 1);
	for (uint32_t m = 0; m < all->n_measures; m++)
	{
		const Vector *values = find_values(&adder->grouped, m);

		add_to_copy(adder, all->measures[m], values);
		add_strays(adder, all->measures[m], values);
	}
}

static void
add_tile(const Copies *copies, Adder *adder, uint32_t number)
{
	const Grouping *grouping = copies->grouping;
	Tile tile = source_tile(&grouping->input.source, number);
	uint64_t passed[TILE_ROWS / 64];
	const uint64_t *kept = grouping->kept ? grouping->kept + tile.first_id / 64 : passed;

	if (grouping->kept == NULL)
		cpu_filter_tile(copies->work, &grouping->input, &tile, passed);
	for (uint32_t i = 0; i < tile.n_rows && !work_is_abandoned(copies->work); i += VECTOR_ROWS)
		if (find_slots(&adder->grouped, &tile, i, kept))
			add_vector(copies, adder);
}

static void
take_copy(Copies *copies, Adder *adder)
{
	const Accumulators *all = &copies->grouping->accumulators;
	uint64_t *copy = copies->words + copies->n_used++ * copies->stride;
	uint32_t line_words = copies->replicas * all->n_words;
	size_t n_words = ((size_t) copies->n_lines + 1) * line_words;

	for (uint32_t w = 0; w < all->n_words; w++)
		copy[w] = word_identity(&all->words[w]);
	for (size_t done = all->n_words; done < n_words; done *= 2)
		memcpy(copy + done, copy, CORE_MIN(done, n_words - done) * sizeof(uint64_t));
	memset(adder->tags, 0xFF, sizeof(adder->tags));
	adder->grouped.grouping = copies->grouping;
	adder->copy = copy;
	adder->spare = copies->n_lines * line_words;
	adder->n_strays = 0;
}

CORE_FN void
merge_line(const Copies *copies, const uint64_t *copy, uint32_t line, uint32_t slot, Scope scope)
{
	const Accumulators *all = &copies->grouping->accumulators;
	const uint64_t *words = copy + (size_t) line * copies->replicas * all->n_words;

	for (uint32_t replica = 0; replica < copies->replicas; replica++, words += all->n_words)
		for (uint32_t w = 0; words[0] != 0 && w < all->n_words; w++)
			word_merge(place_word(table_place(all, slot), w), &all->words[w], words[w], scope);
}

/* A thread that comes too late for any tile takes no copy. */
static void
fill_task(void *context, uint32_t task)
{
	Copies *copies = context;
	const Input *input = &copies->grouping->input;
	Adder adder;

	for (adder.copy = NULL; load_shared32(input->faults) == 0 && work_continues(copies->work);)
	{
		uint32_t first = atomic_fetch_add(&copies->next_tile, TURN_TILES);
		uint32_t end = CORE_MIN(first + TURN_TILES, input->source.n_tiles);

		if (first >= end)
			break;
		if (adder.copy == NULL)
			take_copy(copies, &adder);
		for (uint32_t t = first; t < end; t++)
			add_tile(copies, &adder, t);
	}
	for (uint32_t line = 0; copies->partial && adder.copy != NULL && line < TAGGED_LINES; line++)
		merge_line(copies, adder.copy, line, adder.tags[line], SCOPE_GLOBAL);
}

static void
merge_task(void *context, uint32_t task)
{
	Copies *copies = context;
	uint32_t first = task * copies->merge_slots;
	uint32_t end = CORE_MIN(first + copies->merge_slots, copies->n_lines);

	for (uint32_t c = 0; c < copies->n_used && !work_failed(copies->work); c++)
		for (uint32_t slot = first; slot < end; slot++)
			merge_line(copies, copies->words + c * copies->stride, slot, slot, SCOPE_LOCAL);
}

/* Getters share their walks over a message only if a row's programs run together. */
bool
cpu_can_group_vectors(const Grouping *grouping)
{
	bool can =
		!grouping->second_pass && (grouping->loop != LOOP_ROWS || grouping->input.arena.size == 0);

	for (uint32_t m = 0; m < grouping->accumulators.n_measures; m++)
		can &= grouping->accumulators.measures[m].type == VALUE_INT ||
			   grouping->accumulators.measures[m].type == VALUE_FLOAT;
	return can;
}

static bool
whole_copies_pay(const Grouping *grouping, uint64_t n_copies)
{
	uint64_t n_rows = (uint64_t) grouping->input.source.n_tiles * TILE_ROWS;
	uint64_t n_words = ((uint64_t) grouping->n_slots + 1) * grouping->accumulators.n_words;
	uint64_t bytes = n_words * sizeof(uint64_t);

	return bytes <= CORE_CACHE_BYTES ||
		   (n_words <= UINT32_MAX && n_copies * grouping->n_slots <= n_rows / ROWS_PER_SLOT &&
			n_copies * bytes <= (memory_limit() - memory_used()) / MEMORY_SHARE);
}

void
cpu_group_vectors(Work *work, const Grouping *grouping)
{
	uint64_t n_copies =
		CORE_MIN(threads_count(), divide_up(grouping->input.source.n_tiles, TURN_TILES));
	Copies copies = {.work = work,
					 .grouping = grouping,
					 .replicas = 1,
					 .partial = !whole_copies_pay(grouping, n_copies)};

	copies.n_lines = copies.partial ? TAGGED_LINES : grouping->n_slots;

	uint64_t n_words = ((uint64_t) copies.n_lines + 1) * grouping->accumulators.n_words;

	while (copies.replicas < MAX_REPLICAS &&
		   n_words * sizeof(uint64_t) * copies.replicas * 2 <= REPLICATED_BYTES)
		copies.replicas *= 2;

	/* Copies lie whole cache lines apart. */
	copies.stride = round_up(n_words * copies.replicas, 16) + 16;
	copies.merge_slots = divide_up(MERGE_WORDS, n_copies * grouping->accumulators.n_words);
	copies.words = work_allocate(work, n_copies * copies.stride * sizeof(uint64_t));
	if (copies.words == NULL)
		return;
	threads_run(fill_task, &copies, n_copies);
	if (!copies.partial)
		threads_run(merge_task, &copies, divide_up(copies.n_lines, copies.merge_slots));
	work_release(work, copies.words);
}
