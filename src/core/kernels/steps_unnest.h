/*
 * steps_unnest.h
 *	  The steps that make a row of each element of some arrays.
 *
 * They count the elements and, after a running sum, fill the new columns.
 */
#ifndef CORE_KERNELS_STEPS_UNNEST_H
#define CORE_KERNELS_STEPS_UNNEST_H

#include "core/kernels/steps_select.h"

typedef enum ColumnOrigin
{
	ORIGIN_PARENT,	/* a column of the row that was unnested */
	ORIGIN_ELEMENT, /* of an array */
	ORIGIN_ORDINAL,
	ORIGIN_GETTER /* of the row that was unnested */
} ColumnOrigin;

typedef struct UnnestStep
{
	EvaluateStep of_parents; /* the arrays, and then the getters */
	uint32_t n_arrays;
	uint64_t *starts;  /* each parent's count of new rows, and then the running sum */
	uint32_t *parents; /* each new row's place in the list of parents */
	uint32_t n_rows;
	bool outer;

	ColumnView column; /* to fill: 8 bytes wide, or LAYOUT_VALUE */
	ColumnOrigin origin;
	uint32_t position; /* of the parent's column, or of the program */
} UnnestStep;

CORE_FN Value
parent_value(const UnnestStep *step, uint64_t parent, uint32_t position)
{
	return step->of_parents.values[parent * step->of_parents.n_programs + position];
}

CORE_FN uint32_t
longest_array(const UnnestStep *step, uint64_t parent)
{
	uint32_t longest = 0;

	for (uint32_t a = 0; a < step->n_arrays; a++)
		if (!parent_value(step, parent, a).is_null)
			longest = CORE_MAX(longest, parent_value(step, parent, a).length);
	return longest;
}

/* This and the next are for each parent. */
CORE_FN void
step_count_elements(const UnnestStep *step, uint64_t parent)
{
	const EvaluateStep *all = &step->of_parents;
	PbSharedWalks walks;
	Row row = row_with_walks(row_to_evaluate(all, parent), &all->input, &walks);

	evaluate_row(all, parent, row, 0, step->n_arrays, false);
	step->starts[parent] = CORE_MAX(longest_array(step, parent), (uint32_t) step->outer);
	if (step->starts[parent] > 0)
		evaluate_row(all, parent, row, step->n_arrays, all->n_programs, false);
}

CORE_FN void
step_name_parent(const UnnestStep *step, uint64_t parent)
{
	uint64_t end = step->starts[parent + 1];

	for (uint64_t row = step->starts[parent]; row < end; row++)
		step->parents[row] = (uint32_t) parent;
}

CORE_FN Value
unnested_value(const UnnestStep *step, uint64_t row)
{
	uint32_t parent = step->parents[row];
	uint32_t element = (uint32_t) (row - step->starts[parent]);

	if (step->origin == ORIGIN_ORDINAL)
		return longest_array(step, parent) == 0 ? value_null() : value_int(element + 1);
	if (step->origin == ORIGIN_GETTER)
		return parent_value(step, parent, step->position);
	if (step->origin == ORIGIN_ELEMENT)
	{
		Value array = parent_value(step, parent, step->position);

		return array.is_null || element >= array.length ? value_null()
														: ((const Value *) array.bytes)[element];
	}

	Row from = row_to_evaluate(&step->of_parents, parent);

	return column_copy(&from.columns[step->position], from.index, (Layout) step->column.layout);
}

/* For each new row, to the end of a word of the bitmap. That is 0 at first, and gets the NULLs. */
CORE_FN void
step_fill_row(const UnnestStep *step, uint64_t row)
{
	Value value = row < step->n_rows ? unnested_value(step, row) : value_null();

	column_store(&step->column, row, value);
	if (value.is_null)
		atomic_set_bit((uint64_t *) step->column.valid, (uint32_t) row);
}

/* For each word of the bitmap. */
CORE_FN void
step_invert_nulls(const UnnestStep *step, uint64_t word)
{
	((uint64_t *) step->column.valid)[word] = ~step->column.valid[word];
}

#endif /* CORE_KERNELS_STEPS_UNNEST_H */
