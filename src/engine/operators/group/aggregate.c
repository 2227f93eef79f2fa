/*
 * aggregate.c
 *	  The aggregate operator: its passes over the rows, and the groups' columns.
 *
 * How it groups rests on facts that are certain, except for a hash table's size and the scale of a
 * sum of quotients, which are guesses: a table that proves one wrong is thrown away and filled
 * again.
 *
 * Many aggregates take several passes over the rows. The first finds the groups' slots for all.
 */
#include "engine/operators/compiled/loops.h"
#include "engine/operators/group/group_terms.h"
#include "engine/operators/group/groups.h"
#include "engine/operators/group/percentiles.h"
#include "engine/operators/select.h"

/* Frees the counts and the words of one pass. The keys stay for the next. */
static void
release_tables(Work *work, const GroupStep *step)
{
	work_release(work, step->counts);
	work_release(work, step->taken);
	work_release(work, step->grouping.accumulators.state);
}

/* Gives each sum of numerics the largest scale that it has met. False if all have it already. */
static bool
rescale_sums(Work *work, MeasurePlan *plan)
{
	bool changed = false;

	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		Measure *measure = &plan->measures[m];
		uint64_t largest = measure->scale;

		if (measure_has(measure, WORD_SUM_FORM))
			work_download(work, &largest, measure->largest_scale, sizeof(largest));
		changed |= largest != measure->scale;
		measure->scale = largest;
	}
	return changed;
}

/*
 * Adds all rows to an empty table, as often as it takes for the sizes and scales to be right, and
 * numbers the groups. With no size for the groups, their slots are known.
 */
static void
fill_table(const Rows *rows, GroupStep *step, MeasurePlan *plan, Sizing groups)
{
	Work *work = rows->work;
	Grouping *grouping = &step->grouping;
	Accumulators *all = &grouping->accumulators;

	for (;;)
	{
		if (groups.n_slots != 0)
		{
			release_key_table(work, &grouping->hashed);
			grouping->n_slots = groups.n_slots;
			grouping->hashed = create_key_table(work, groups, grouping->n_keys);
		}

		size_t bytes = (size_t) grouping->n_slots * all->n_words * sizeof(uint64_t);
		size_t n_runs = divide_up(grouping->n_slots, RUN_SLOTS);
		uint64_t n_groups = 0;

		all->state = work_allocate(work, bytes);
		all->measures = work_upload(work, plan->measures, plan->n_measures * sizeof(Measure));
		if (grouping->n_float_sums > 0)
			work_step(work, STEP_clear_slot, step, grouping->n_slots);
		else
			work_zero(work, all->state, bytes);
		run_loop(rows, plan, grouping);
		step->counts = work_allocate(work, (n_runs + 1) * sizeof(uint64_t));
		step->taken = work_allocate(work, n_runs);
		work_step(work, STEP_count_groups, step, n_runs);
		work_running_sum(work, step->counts, n_runs);
		if (!work_failed(work))
			work_download_too(work, &n_groups, &step->counts[n_runs], sizeof(n_groups));

		uint32_t faults = read_faults(rows);

		step->n_groups = n_groups;
		if (faults == 0 || work_failed(work))
			return;
		if (faults & FAULT_GAVE_UP)
			grouping->bare = false;
		if (faults & FAULT_TABLE_FULL)
			grow_table(work, &groups);
		if (faults == FAULT_SCALE && !rescale_sums(work, plan))
			work_fail(work, STATUS_ROW_ERROR, "the terms of a sum need too many digits");
		work_zero(work, rows->input.faults, sizeof(uint32_t));
		release_tables(work, step);
	}
}

/* Some of the groups' columns, in one allocation. It begins with the bitmaps, which are cleared. */
static void
create_columns(const Rows *rows, const QueryOperator *op, Groups *groups, uint32_t first,
			   uint32_t end)
{
	Work *work = rows->work;
	ColumnView *columns = groups->columns;
	const Facts *facts = groups->facts;
	size_t n_padded = round_up(groups->step.n_groups, 128);
	size_t all_bitmaps = 0;
	size_t all_values = 0;

	for (uint32_t c = first; c < end; c++)
	{
		columns[c] = column_for(&facts[c], group_column_type(rows->query, op, c));
		all_bitmaps += needs_bitmap(&columns[c], &facts[c]) ? n_padded / 8 : 0;
		all_values += n_padded * columns[c].width;
	}

	uint8_t *bitmap = work_allocate(work, all_bitmaps + all_values);

	if (bitmap == NULL)
		return;
	if (all_bitmaps > 0)
		work_zero(work, bitmap, all_bitmaps);

	uint8_t *values = bitmap + all_bitmaps;

	for (uint32_t c = first; c < end; c++)
	{
		columns[c].data = values;
		values += n_padded * columns[c].width;
		if (needs_bitmap(&columns[c], &facts[c]))
		{
			columns[c].valid = (const uint64_t *) bitmap;
			bitmap += n_padded / 8;
		}
	}
}

/* Fills the plan's columns from the table, and in the first pass the keys' too. */
static void
finish_pass(const Rows *rows, const QueryOperator *op, Groups *groups, const MeasurePlan *plan)
{
	Work *work = rows->work;
	GroupStep *step = &groups->step;
	uint32_t first = plan->first_term == op->n_keys ? 0 : plan->first_term;
	uint32_t end = plan->first_term + plan->n_results;

	create_columns(rows, op, groups, first, end);
	step->n_keys = plan->first_term - first;
	step->n_results = plan->n_results;
	step->results = work_upload(work, plan->results, plan->n_results * sizeof(GroupResult));
	step->columns = work_upload(work, groups->columns + first, (end - first) * sizeof(ColumnView));
	step->slots = NULL;
	if (step->n_groups < step->grouping.n_slots)
	{
		step->slots = work_allocate(work, (size_t) step->n_groups * sizeof(uint32_t));
		work_step(work, STEP_list_groups, step, divide_up(step->grouping.n_slots, RUN_SLOTS));
	}
	work_step(work, STEP_finish_group, step, step->n_groups);
	fill_percentiles(rows, op, step, plan, groups->columns);
	work_release(work, step->slots);
	release_tables(work, step);
}

static void
run_pass(const Rows *rows, const QueryOperator *op, Groups *groups, MeasurePlan *plan)
{
	Work *work = rows->work;
	Grouping *grouping = &groups->step.grouping;

	plan->keys = groups->keys;
	plan->key_terms = operator_terms(rows->query, op);
	find_if_narrow(rows, plan, grouping);
	if (grouping->loop == LOOP_ROWS || plan->has_deviations)
		upload_row_programs(rows, op, groups->keys, plan, grouping);

	/* A key whose shortcut gave up would stay in a table that an earlier pass has filled. */
	grouping->bare &= grouping->loop == LOOP_ROWS && grouping->hashed.states == NULL;
	grouping->keys = work_upload(work, groups->keys, grouping->n_keys * sizeof(GroupKey));
	grouping->accumulators = (Accumulators){
		.words = work_upload(work, plan->words, plan->n_words * sizeof(Word)),
		.n_words = plan->n_words,
		.n_measures = plan->n_measures,
	};
	if (groups->hashing.n_slots != 0 && grouping->loop != LOOP_ROWS)
	{
		number_rows(rows, grouping, groups->hashing);
		groups->hashing = (Sizing){0};
	}
	fill_table(rows, &groups->step, plan, groups->hashing);
	groups->hashing = (Sizing){0};
	if (plan->has_deviations)
	{
		Grouping again = *grouping;

		again.second_pass = true;
		again.bare = false;
		run_loop(rows, plan, &again);
		read_faults(rows);
	}
}

/* Chooses the aggregates of the pass that begins at this term, and its loop. */
static MeasurePlan *
plan_pass(const Job *job, const Rows *rows, const QueryOperator *op, Groups *groups, uint32_t first)
{
	const Grouping *grouping = &groups->step.grouping;
	MeasurePlan *plan = plan_measures(rows, op, first, op->n_terms, groups->facts);

	if (first == op->n_keys)
		plan_slots(job, rows, op, groups, plan->n_words);
	set_loop(rows, op, groups, plan);
	if (grouping->loop == LOOP_ROWS || groups->hashing.n_slots != 0 || plan->has_deviations)
		return plan;

	uint32_t n_fitting = count_fitting_results(rows, plan, grouping->n_slots);

	if (n_fitting < plan->n_results)
	{
		plan = plan_measures(rows, op, first, first + n_fitting, groups->facts);
		set_loop(rows, op, groups, plan);
	}
	return plan;
}

Rows
run_aggregate(const Job *job, const QueryOperator *op)
{
	Work *work = job->work;
	Rows rows = operator_input(job, op, 0);
	bool sorts = has_percentiles(job->query, op);

	if (sorts)
		rows_settle(&rows);
	terms_use_entries(&rows, op);

	bool has_many = has_many_groups(&rows, op);

	if (has_many)
		terms_store_keys(&rows, op);
	terms_drop_repeats(&rows, op);

	Groups groups = {.step.grouping = {.input = rows.input,
									   .n_keys = op->n_keys,
									   .slots_are_ids = has_many,
									   .read_columns = find_read_columns(&rows, op)},
					 .columns = work_host(work, op->n_terms * sizeof(ColumnView)),
					 .facts = work_host(work, op->n_terms * sizeof(Facts))};
	const Grouping *grouping = &groups.step.grouping;
	uint32_t next_term = op->n_keys;

	do
	{
		MeasurePlan *plan = plan_pass(job, &rows, op, &groups, next_term);

		next_term += plan->n_results;
		run_pass(&rows, op, &groups, plan);
		if (next_term == op->n_terms && !sorts)
			work_release(work, grouping->numbered.slots);
		if (next_term == op->n_terms && !sorts && !has_many)
			rows_release(&rows);
		finish_pass(&rows, op, &groups, plan);
		for (uint32_t w = 0; w < plan->n_words; w++)
			work_release(work, plan->words[w].candidates);
	} while (next_term < op->n_terms && !work_failed(work));
	rows_release(&rows);
	if (sorts)
		work_release(work, grouping->numbered.slots);
	work_release(work, grouping->numbered.numbers);
	release_key_table(work, &grouping->hashed);
	return rows_of_columns(&rows, job->query, operator_bit(job->query, op), groups.columns,
						   groups.facts, op->n_terms, groups.step.n_groups);
}
