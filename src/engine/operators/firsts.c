/*
 * firsts.c
 *	  Finding the first of the rows that have equal values in some columns.
 *
 * Clearing a table costs little beside filling it, so it has room for all the rows, if memory
 * allows.
 */
#include "engine/operators/firsts.h"
#include "engine/operators/select.h"

#define NO_NUMBERS UINT64_MAX

/* Numbers go in a bitmap if that has no more bits than this for each slot of a table. */
#define BITS_PER_SLOT 32

#define MEMORY_SHARE 2
#define LEAST_SLOTS 64

/* Linear probing seldom goes further until a table is nearly full. */
#define MAX_PROBES 256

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
	work_zero(work, step->words, bytes);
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
