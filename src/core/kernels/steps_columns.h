/*
 * steps_columns.h
 *	  The steps that fill new columns, a strip at a time, and that hide rows.
 *
 * The columns are packed as a table's are. Where a row is NULL or hidden, one holds its base.
 */
#ifndef CORE_KERNELS_STEPS_COLUMNS_H
#define CORE_KERNELS_STEPS_COLUMNS_H

#include "core/eval/strip.h"
#include "core/kernels/steps_select.h"

/* In a list of ids, a row that an outer join has filled with NULLs. */
#define NO_ROW UINT32_MAX

#define TILE_WORDS (TILE_ROWS / 64)

#define WRITE_STRIP(type)                                                                \
	do                                                                                   \
	{                                                                                    \
		typedef struct __attribute__((aligned(CORE_MIN(16, STRIP_ROWS * sizeof(type))))) \
		{                                                                                \
			type at[STRIP_ROWS];                                                         \
		} Packed;                                                                        \
		Packed packed;                                                                   \
		FOR_STRIP_ROWS (r)                                                               \
			packed.at[r] = (type) values->at[r];                                         \
		((Packed *) column->data)[strip] = packed;                                       \
	} while (0)

/* Takes row r of a strip. A column of Values has it at once, and any other from finish_strip(). */
CORE_FN void
put_value(const ColumnView *column, uint64_t strip, int r, Value value, Strip *values)
{
	if (column->layout == LAYOUT_VALUE)
		((Value *) column->data)[strip * STRIP_ROWS + r] = value;
	values->at[r] = value.is_null ? 0 : (uint64_t) value.i - (uint64_t) column->base;
	values->valid |= (uint32_t) !value.is_null << r;
}

CORE_FN void
finish_strip(const ColumnView *column, uint64_t strip, const Strip *values)
{
	if (column->valid != NULL)
		((uint8_t *) column->valid)[strip] = (uint8_t) values->valid;
	if (column->width == 1)
		WRITE_STRIP(uint8_t);
	else if (column->width == 2)
		WRITE_STRIP(uint16_t);
	else if (column->width == 4)
		WRITE_STRIP(uint32_t);
	else if (column->width == 8)
		WRITE_STRIP(uint64_t);
}

typedef struct GatherStep
{
	RowSource from;
	const uint32_t *ids;  /* for each new row, as a list */
	const uint64_t *only; /* unless NULL, the rows that are clear here have no id and are NULL */
	uint32_t n_rows;	  /* those after are NULL too */
	uint32_t n_columns;
	const uint32_t *positions; /* in "from" */
	const ColumnView *columns; /* to fill */
} GatherStep;

/* Sets the chunk and the index of each of the strip's rows. Returns a bit for each that has any. */
CORE_FN uint32_t
locate_strip(const GatherStep *step, uint64_t strip, Row *rows)
{
	uint32_t wanted = step->only != NULL ? ((const uint8_t *) step->only)[strip] : STRIP_ALL;
	uint32_t present = 0;
	uint32_t latest = NO_ROW;
	Tile tile = {NULL, NULL, 0, 0, 0};

	FOR_STRIP_ROWS (r)
	{
		uint64_t i = strip * STRIP_ROWS + r;
		uint32_t id = i < step->n_rows && (wanted >> r & 1) ? list_item(step->ids, i) : NO_ROW;

		if (id != NO_ROW && id / TILE_ROWS != latest)
			tile = source_tile(&step->from, latest = id / TILE_ROWS);
		rows[r] = tile_row(&tile, id % TILE_ROWS);
		present |= (uint32_t) (id != NO_ROW) << r;
	}
	return present;
}

/* For each strip of the new rows. */
CORE_FN void
step_gather_strip(const GatherStep *step, uint64_t strip)
{
	Row rows[STRIP_ROWS];
	uint32_t present = locate_strip(step, strip, rows);

	for (uint32_t c = 0; c < step->n_columns; c++)
	{
		const ColumnView column = step->columns[c];
		uint32_t position = step->positions[c];
		Strip values = {{0}, 0};

		FOR_STRIP_ROWS (r)
			put_value(&column, strip, r,
					  (present >> r & 1) ? column_copy(&rows[r].columns[position], rows[r].index,
													   (Layout) column.layout)
										 : value_null(),
					  &values);
		finish_strip(&column, strip, &values);
	}
}

typedef struct ComputeStep
{
	Input input; /* with no filter */
	const Instruction *program;
	const StripInstruction *strip_program; /* the same, or NULL */
	const uint64_t *bits;				   /* in place of both: a value of 0 or 1 for each id */
	ColumnView column;					   /* to fill, by id */
} ComputeStep;

/* This and the next are for each strip of ids. */
CORE_FN void
step_compute_rows(const ComputeStep *step, uint64_t strip)
{
	Tile tile = source_tile(&step->input.source, (uint32_t) (strip / TILE_STRIPS));
	uint32_t first = strip % TILE_STRIPS * STRIP_ROWS;
	Strip values = {{0}, 0};

	CORE_NO_UNROLL
	for (int r = 0; r < STRIP_ROWS; r++)
	{
		PbSharedWalks walks;
		Row row = row_with_walks(tile_row(&tile, first + r), &step->input, &walks);

		put_value(&step->column, strip, r,
				  tile_shows(&tile, first + r) ? program_run(step->program, row, &step->input)
											   : value_null(),
				  &values);
	}
	finish_strip(&step->column, strip, &values);
}

CORE_FN void
step_compute_strip(const ComputeStep *step, uint64_t strip)
{
	Tile tile = source_tile(&step->input.source, (uint32_t) (strip / TILE_STRIPS));
	uint32_t shown = strip_shown(&tile, strip % TILE_STRIPS);
	Strip values = {{0}, 0};

	if (step->bits != NULL)
		strip_set_truth(&values, ((const uint8_t *) step->bits)[strip], STRIP_ALL);
	else if (shown != 0)
		values = strip_run(step->strip_program, tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS));
	values.valid &= shown;
	FOR_STRIP_ROWS (r)
		values.at[r] = (values.valid >> r & 1) ? values.at[r] - (uint64_t) step->column.base : 0;
	finish_strip(&step->column, strip, &values);
}

#define HIDE_WORDS 8

/* All its bitmaps are by id. */
typedef struct HideStep
{
	const uint64_t *before; /* the rows that were shown */
	const uint64_t *test; /* unless NULL, a row stays only if its bit here, after "flip", is set */
	uint64_t flip;
	uint64_t *shown; /* it may be "before" */
	uint64_t *hidden;
	uint64_t *n_shown;
} HideStep;

/*
 * For each run of HIDE_WORDS words. In a loop of their own, the reads do not wait for the writes.
 */
CORE_FN void
step_hide_rows(const HideStep *step, uint64_t run)
{
	uint64_t first = run * HIDE_WORDS;
	uint64_t words[HIDE_WORDS];
	uint32_t count = 0;

	CORE_UNROLL
	for (int w = 0; w < HIDE_WORDS; w++)
		words[w] = step->before[first + w] &
				   (step->test != NULL ? step->test[first + w] ^ step->flip : UINT64_MAX);
	CORE_UNROLL
	for (int w = 0; w < HIDE_WORDS; w++)
	{
		step->shown[first + w] = words[w];
		step->hidden[first + w] = ~words[w];
		count += count_bits(words[w]);
	}
	atomic_take(step->n_shown, count);
}

#endif /* CORE_KERNELS_STEPS_COLUMNS_H */
