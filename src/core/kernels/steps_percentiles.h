/*
 * steps_percentiles.h
 *	  The steps that find each group's percentile, once its rows have been counted.
 *
 * The rows are sorted by their slots and then by their values, with NULLs last. Groups are in the
 * order of their slots too, so their counts show where each begins.
 */
#ifndef CORE_KERNELS_STEPS_PERCENTILES_H
#define CORE_KERNELS_STEPS_PERCENTILES_H

#include "core/kernels/steps_group.h"
#include "core/kernels/steps_packed_keys.h"

typedef struct PercentileStep
{
	GroupStep groups;
	uint32_t *row_slots; /* by id */
	uint64_t *starts;	 /* the rows of each group, and then their running sum */
	const uint32_t *ids;
	const uint32_t *places; /* in that list, in order */

	const Instruction *code; /* of the value */
	GroupResult result;
	double fraction;
	ColumnView column; /* to fill */
} PercentileStep;

/* For each strip of ids, if strips have found the rows' slots from their keys. */
CORE_FN void
step_note_strip_slots(const PercentileStep *step, uint64_t strip)
{
	const Grouping *grouping = &step->groups.grouping;
	Tile tile = source_tile(&grouping->input.source, (uint32_t) (strip / TILE_STRIPS));
	uint64_t numbers[STRIP_ROWS] = {0};
	StripSlots slots;

	if (strip_shown(&tile, strip % TILE_STRIPS) == 0)
		return;
	strip_numbers(grouping, tile_row(&tile, strip % TILE_STRIPS * STRIP_ROWS), numbers);
	FOR_STRIP_ROWS (r)
		slots.at[r] = (uint32_t) numbers[r];
	((StripSlots *) step->row_slots)[strip] = slots;
}

/* For each id, if the row loop has found them. */
CORE_FN void
step_note_row_slot(const PercentileStep *step, uint64_t id)
{
	const Grouping *grouping = &step->groups.grouping;
	Tile tile = source_tile(&grouping->input.source, (uint32_t) (id / TILE_ROWS));
	PbSharedWalks walks;
	Row row = row_with_walks(tile_row(&tile, id % TILE_ROWS), &grouping->input, &walks);

	if (tile_shows(&tile, id % TILE_ROWS))
		step->row_slots[id] = grouping->hashed.states ? hashed_slot(grouping, row, false)
													  : direct_slot(grouping, row, false);
}

CORE_FN const uint64_t *
group_state(const GroupStep *groups, uint64_t group)
{
	return table_place(&groups->grouping.accumulators, list_item(groups->slots, group)).first;
}

/* This and the next are for each group. */
CORE_FN void
step_size_group(const PercentileStep *step, uint64_t group)
{
	step->starts[group] = group_state(&step->groups, group)[0];
}

CORE_COLD Value
value_in_order(const PercentileStep *step, uint64_t group, double place)
{
	const Input *input = &step->groups.grouping.input;
	uint32_t id = list_item(step->ids, step->places[step->starts[group] + (uint32_t) place]);
	PbSharedWalks walks;

	return program_run(step->code, row_with_walks(source_row(&input->source, id), input, &walks),
					   input);
}

CORE_FN void
step_pick_percentile(const PercentileStep *step, uint64_t group)
{
	const Measure *measure = &step->groups.grouping.accumulators.measures[step->result.measure];
	double count = (double) measure_count(measure, group_state(&step->groups, group));

	if (count == 0)
		return;

	double place = step->result.kind == AGGREGATE_DISCRETE
					   ? fmax(ceil(step->fraction * count), 1.0) - 1
					   : step->fraction * (count - 1);
	Value value = value_in_order(step, group, place);

	if (place != floor(place))
		value.f += (place - floor(place)) * (value_in_order(step, group, ceil(place)).f - value.f);
	store_group_value(&step->column, group, value);
}

#endif /* CORE_KERNELS_STEPS_PERCENTILES_H */
