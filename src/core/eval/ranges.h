/*
 * ranges.h
 *	  Testing that columns lie between constants, which is most of most filters.
 *
 * A test compares the stored distances themselves, so a narrow column needs no 64-bit arithmetic.
 */
#ifndef CORE_EVAL_RANGES_H
#define CORE_EVAL_RANGES_H

#include "core/eval/strip.h"

/* The column is one that strips can read, and no float. The range is not empty. */
typedef struct RangeTest
{
	uint32_t column;
	int64_t least;
	int64_t greatest;
} RangeTest;

/* A stored distance passes if it is at most "span" more than "low", in the column's own width. */
typedef struct Distances
{
	uint64_t low;
	uint64_t span;
} Distances;

/* False if none can pass. */
CORE_FN bool
find_distances(const ColumnView *column, int64_t least, int64_t greatest, Distances *distances)
{
	uint64_t most = UINT64_MAX >> (64 - 8 * column->width);
	uint64_t low = (uint64_t) least - (uint64_t) column->base;
	uint64_t high = (uint64_t) greatest - (uint64_t) column->base;

	/* A distance of 8 bytes may wrap around. */
	if (column->width < 8)
	{
		low = least < column->base ? 0 : low;
		high = CORE_MIN(high, most);
		if (greatest < column->base || low > most)
			return false;
	}
	distances->low = low;
	distances->span = high - low;
	return true;
}

#define TEST_STRIP(type, Lane)                                                               \
	do                                                                                       \
	{                                                                                        \
		LOAD_PACKED(type);                                                                   \
		FOR_STRIP_ROWS (r)                                                                   \
			if ((Lane) packed_value(packed.words, r, sizeof(type)) - (Lane) distances.low <= \
				(Lane) distances.span)                                                       \
				passed |= 1u << r;                                                           \
	} while (0)

/* A bit for each row of the strip that passes. */
CORE_FN uint32_t
strip_in_range(const ColumnView *column, uint32_t first, RangeTest test)
{
	Distances distances = {0, 0};
	bool some_pass = find_distances(column, test.least, test.greatest, &distances);
	uint32_t passed = 0;

	if (column->width == 1)
		TEST_STRIP(uint8_t, uint32_t);
	else if (column->width == 2)
		TEST_STRIP(uint16_t, uint32_t);
	else if (column->width == 4)
		TEST_STRIP(uint32_t, uint32_t);
	else
		TEST_STRIP(uint64_t, uint64_t);
	passed = some_pass ? passed : 0;
	return column->valid == NULL ? passed : passed & strip_bits(column->valid, first);
}

/* A filter for strips: a row passes if it passes all the tests, and then the program if any. */
typedef struct StripFilter
{
	const RangeTest *tests;
	uint32_t n_tests;
	const StripInstruction *program;
} StripFilter;

/* As strip_shown(), less the rows that do not pass. "has_program" is a constant. */
CORE_FN uint32_t
strip_passes(const StripFilter *filter, const Tile *tile, uint32_t strip, bool has_program)
{
	Row first = tile_row(tile, strip * STRIP_ROWS);
	uint32_t shown = strip_shown(tile, strip);

	for (uint32_t t = 1; t < filter->n_tests && shown != 0; t++)
		strip_prefetch(&first.columns[filter->tests[t].column], first.index);
	for (uint32_t t = 0; t < filter->n_tests && shown != 0; t++)
		shown &=
			strip_in_range(&first.columns[filter->tests[t].column], first.index, filter->tests[t]);
	if (shown == 0 || !has_program)
		return shown;

	Strip verdicts = strip_run(filter->program, first);

	return shown & strip_truth(&verdicts, true);
}

#endif /* CORE_EVAL_RANGES_H */
