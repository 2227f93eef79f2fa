/*
 * firsts.c
 *	  Finding the first of the rows that have equal values in some columns.
 *
 * Clearing a table costs little beside filling it, so it has room for all the rows, if memory
 * allows.
 */
#include "engine/operators/firsts.h"
#include "engine/operators/select.h"
#include "engine/operators/sort.h"

#define NO_NUMBERS UINT64_MAX

/* Numbers go in a bitmap if that has no more bits than this for each slot of a table. */
#define BITS_PER_SLOT 32

#define MEMORY_SHARE 2
#define LEAST_SLOTS 64

/* Linear probing seldom goes further until a table is nearly full. */
#define MAX_PROBES 256

/* The table of fewer rows mostly stays in a cache, so sorting them first gains nothing. */
#define LEAST_SORTED_ROWS (1u << 21)

/* Two keys, two ids and a first. */
#define SORTED_BYTES_PER_ID 28

#define SAMPLE_STRIPS (1u << 14)

/* Returns how many numbers have the columns as their digits, or NO_NUMBERS. */
static uint64_t
plan_step(const Rows *rows, const int32_t *nodes, uint32_t n_columns, FirstsStep *step)
{
	ComparedColumn *columns = work_host(rows->work, n_columns * sizeof(ComparedColumn));
	uint64_t n_numbers = 1;

	for (uint32_t c = 0; c < n_columns; c++)
	{
		const ExprNode *node = &rows->query->nodes[nodes[c]];
		const Facts *facts = &rows->nodes[nodes[c]];

		assert(node->op == EXPR_COLUMN);
		columns[c] = (ComparedColumn){.position = node->number,
									  .type = node->type,
									  .is_packed = facts->in_strips && node->type != VALUE_FLOAT,
									  .min = facts->bounds.range.min,
									  .radix = radix_of(facts->bounds.range)};
		n_numbers = columns[c].is_packed
						? CORE_MIN((UWide) n_numbers * columns[c].radix, NO_NUMBERS)
						: NO_NUMBERS;
	}
	*step = (FirstsStep){.source = rows->input.source,
						 .columns =
							 work_upload(rows->work, columns, n_columns * sizeof(ComparedColumn)),
						 .n_columns = n_columns,
						 .faults = rows->input.faults};
	return n_numbers;
}

/* It borrows the start of the table. */
static bool
seldom_repeat(const Rows *rows, FirstsStep table)
{
	Work *work = rows->work;
	uint64_t counts = 0;

	table.n_slots = table.max_probes = 2 * SAMPLE_STRIPS * STRIP_ROWS;
	table.is_first = NULL;
	table.firsts = NULL;

	SortedFirstsStep step = {.table = table,
							 .stride = count_ids(rows) / STRIP_ROWS / SAMPLE_STRIPS,
							 .counts = work_upload(work, &counts, sizeof(counts))};

	work_zero(work, table.words, table.n_slots * sizeof(uint64_t));
	work_step(work, STEP_count_repeats, &step, SAMPLE_STRIPS);
	work_download(work, &counts, step.counts, sizeof(counts));

	/* While repeats are few, they grow as the square of the rows. Under half of all should be. */
	uint64_t n_sampled = counts >> 32;

	return 2 * rows->n_rows * (uint32_t) counts < n_sampled * n_sampled;
}

/* The table has room for all the rows. A repeat costs more if they are sorted. */
static bool
sorting_pays(const Rows *rows, const FirstsStep *table)
{
	return rows->n_rows >= LEAST_SORTED_ROWS && rows->n_rows >= count_ids(rows) / 2 &&
		   count_ids(rows) * SORTED_BYTES_PER_ID <=
			   (memory_limit() - memory_used()) / MEMORY_SHARE &&
		   seldom_repeat(rows, *table);
}

static void
fill_in_order(const Rows *rows, const FirstsStep *table)
{
	Work *work = rows->work;
	uint64_t n_ids = count_ids(rows);
	Pairs pairs = allocate_pairs(work, n_ids);
	SortedFirstsStep step = {.table = *table, .keys = pairs.keys, .ids = pairs.values};
	void *own_firsts = table->firsts == NULL ? work_allocate(work, n_ids * sizeof(uint32_t)) : NULL;

	step.table.has_digits = false;
	step.table.firsts = table->firsts == NULL ? own_firsts : table->firsts;
	work_step(work, STEP_hash_strip, &step, n_ids / STRIP_ROWS);
	if (work_is_ready(work))
		backend.sort_pairs(work, &pairs, n_ids, PART_BITS);
	step.keys = pairs.keys;
	step.ids = pairs.values;
	work_step(work, STEP_claim_slot, &step, n_ids);
	work_step(work, STEP_check_firsts, &step, n_ids / STRIP_ROWS);

	void *scratch[] = {pairs.keys, pairs.values, pairs.spare_keys, pairs.spare_values, own_firsts};

	for (size_t i = 0; i < sizeof(scratch) / sizeof(scratch[0]); i++)
		work_release(work, scratch[i]);
}

static void
run_step(const Rows *rows, FirstsStep *step, uint64_t n_numbers)
{
	Work *work = rows->work;
	uint64_t enough = 2 * rows->n_rows + LEAST_SLOTS;
	uint64_t affordable = (memory_limit() - memory_used()) / MEMORY_SHARE / sizeof(uint64_t);

	step->n_slots = CORE_MIN(enough, CORE_MIN(affordable + LEAST_SLOTS, UINT32_MAX));
	step->max_probes = step->n_slots == enough ? step->n_slots : MAX_PROBES;
	step->has_digits = n_numbers != NO_NUMBERS;

	bool has_bitmap = n_numbers / BITS_PER_SLOT <= step->n_slots;
	size_t bytes = has_bitmap ? bitmap_bytes(n_numbers) : step->n_slots * sizeof(uint64_t);

	step->words = work_allocate(work, bytes);
	step->met = has_bitmap ? (uint32_t *) step->words : NULL;

	bool sorts = !has_bitmap && step->n_slots == enough && sorting_pays(rows, step);

	work_zero(work, step->words, bytes);
	if (sorts)
		fill_in_order(rows, step);
	else
		work_step(work, STEP_find_firsts, step, count_ids(rows) / STRIP_ROWS);
	if (!has_bitmap && step->n_slots < enough && read_faults(rows) != 0)
		work_fail(work, STATUS_NO_MEMORY, "there is no room for the distinct values");
	work_release(work, step->words);
}

const uint64_t *
flag_firsts(Rows *rows, const int32_t *columns, uint32_t n_columns)
{
	FirstsStep step;
	uint64_t n_numbers = plan_step(rows, columns, n_columns, &step);

	step.skips_nulls = true;
	step.is_first = rows_allocate(rows->work, &rows->owned, bitmap_bytes(count_ids(rows)));
	run_step(rows, &step, n_numbers);
	return (const uint64_t *) step.is_first;
}

uint32_t *
find_firsts(const Rows *rows, const int32_t *columns, uint32_t n_columns)
{
	FirstsStep step;

	plan_step(rows, columns, n_columns, &step);
	step.firsts = work_allocate(rows->work, count_ids(rows) * sizeof(uint32_t));
	run_step(rows, &step, NO_NUMBERS);
	return (uint32_t *) step.firsts;
}
