/*
 * aggregate.c
 *	  Choosing how to group, and running it.
 *
 * The choice rests on facts that are certain, except for a hash table's size and the scale of a sum
 * of quotients, which are guesses: a table that proves one wrong is thrown away and filled again.
 */
#include "engine/aggregate.h"
#include "engine/measures.h"
#include "engine/select.h"

/*
 * Keys index the table directly if it has no more slots than this, than there are rows, or than
 * twice the expected groups, as for a serial key with gaps...
 */
#define ALWAYS_DIRECT_SLOTS 65536

/* ...and takes no more than this fraction of the free memory. */
#define DIRECT_MEMORY_SHARE 4

#define NO_NUMBERS UINT64_MAX
#define MAX_SLOTS (1u << 31)
#define MIN_HASH_SLOTS 1024

/* Linear probing seldom goes further until a table is more than half full. */
#define MAX_PROBES 128

/* A full table is found early in the rows, so growing by steps costs little. */
#define HASH_GROWTH 8

/* The most slots that a table starts with, if the estimate of its groups is only a bound. */
#define MAX_GUESSED_SLOTS (1u << 18)

/* Nothing says how many values a DISTINCT aggregate will meet. A table for this many is cheap. */
#define EXPECTED_DISTINCT 65536

static uint32_t
hash_slots_for(uint64_t n_groups)
{
	uint32_t n_slots = MIN_HASH_SLOTS;

	while (n_slots < MAX_SLOTS && n_slots / 2 < n_groups)
		n_slots *= 2;
	return n_slots;
}

/* Returns how many numbers have these keys as their digits, or NO_NUMBERS. */
static uint64_t
plan_keys(const Stage *stage, GroupKey *keys, uint32_t *types)
{
	const Query *query = stage->query;
	uint64_t n_numbers = 1;

	for (uint32_t k = 0; k < query->header.n_keys; k++)
	{
		const ExprNode *node = &query->nodes[query->keys[k]];
		const Facts *facts = &stage->nodes[query->keys[k]];
		bool coded = facts->dictionary.offsets != NULL;
		bool scaled = node->type == VALUE_NUMERIC && bounds_are_integral(facts->bounds);
		ValueType type = coded || scaled ? VALUE_INT : (ValueType) node->type;
		Range range = range_is_empty(facts->bounds.range) ? (Range){0, 0} : facts->bounds.range;
		uint64_t radix = CORE_MIN((uint64_t) range.max - (uint64_t) range.min, NO_NUMBERS - 2) + 2;

		keys[k] = (GroupKey){
			.column =
				node->op == EXPR_COLUMN && facts->in_strips ? (int32_t) node->number : NO_COLUMN,
			.min = range.min,
			.radix = radix,
			.scale = scaled ? facts->bounds.max_scale : NO_SCALE,
			.dictionary = facts->dictionary,
		};
		*types |= (uint32_t) type << (TYPE_BITS * k);
		n_numbers =
			type == VALUE_INT ? CORE_MIN((UWide) n_numbers * radix, NO_NUMBERS) : NO_NUMBERS;
	}
	return n_numbers;
}

/* The fastest loop for keys that are digits. It gives keys and measures their strip programs. */
static GroupLoop
choose_loop(const Stage *stage, GroupKey *keys, MeasurePlan *plan)
{
	const Query *query = stage->query;
	bool all_columns = true;
	bool compiled = true;

	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		if (plan->measures[m].distinct)
			return LOOP_ROWS;
		all_columns &= plan->measures[m].column != NO_COLUMN;
	}
	for (uint32_t k = 0; k < query->header.n_keys; k++)
		all_columns &= keys[k].column != NO_COLUMN;
	if (all_columns)
		return LOOP_COLUMNS;

	for (uint32_t k = 0; k < query->header.n_keys && compiled; k++)
		compiled = (keys[k].strip_code = compile_for_strips(stage, query->keys[k])) != NULL;
	for (uint32_t m = 0; m < plan->n_measures && compiled; m++)
		compiled =
			plan->measures[m].type != VALUE_STRING &&
			(plan->measures[m].strip_code = compile_for_strips(stage, plan->nodes[m])) != NULL;
	return compiled ? LOOP_STRIPS : LOOP_ROWS;
}

static void
find_if_narrow(const Stage *stage, const MeasurePlan *plan, Grouping *grouping)
{
	grouping->narrow = grouping->loop != LOOP_ROWS;
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		const Measure *measure = &plan->measures[m];
		Range range = stage->nodes[plan->nodes[m]].bounds.range;

		grouping->narrow &= (measure->min | measure->max) == NO_WORD;
		if (measure->sum != NO_WORD && measure->type == VALUE_FLOAT)
			grouping->n_float_sums++;
		else if (measure->sum != NO_WORD)
		{
			grouping->narrow &= range.min >= -NARROW_TERM && range.max <= NARROW_TERM;
			if (grouping->rider == NO_WORD)
				grouping->rider = measure->sum;
		}
	}
}

/* Returns whether they and the filter are all light. */
static bool
upload_row_programs(const Stage *stage, GroupKey *keys, MeasurePlan *plan)
{
	const Query *query = stage->query;
	bool heavy = stage->input.filter != NULL && !stage->input.light_filter;

	for (uint32_t k = 0; k < query->header.n_keys; k++)
	{
		Program program = keys[k].dictionary.offsets != NULL ? compile_codes(stage, query->keys[k])
															 : compile(stage, query->keys[k]);

		keys[k].code = program_upload(stage->work, program);
		heavy |= program.heavy;
	}
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		plan->measures[m].code = program_upload(stage->work, plan->programs[m]);
		heavy |= plan->programs[m].heavy;
	}
	return !heavy;
}

static uint64_t
expected_groups(const Stage *stage)
{
	return CORE_MIN(stage->query->header.expected_groups, stage->n_rows);
}

static bool
direct_pays(const Stage *stage, uint64_t n_slots, uint32_t n_words)
{
	uint64_t bytes = CORE_MIN(n_slots, MAX_SLOTS) * (n_words + 1) * sizeof(uint64_t);
	uint64_t most = CORE_MAX(stage->n_rows, 2 * expected_groups(stage));

	return n_slots == 1 || (n_slots <= CORE_MIN(CORE_MAX(most, ALWAYS_DIRECT_SLOTS), MAX_SLOTS) &&
							bytes <= (memory_limit() - memory_used()) / DIRECT_MEMORY_SHARE);
}

static bool
slots_are_affordable(const Stage *stage)
{
	return count_ids(stage) * sizeof(uint32_t) <=
		   (memory_limit() - memory_used()) / DIRECT_MEMORY_SHARE;
}

/* A hash table's size so far, and one that is sure to be enough. Both are 0 if there is none. */
typedef struct Sizing
{
	uint32_t n_slots;
	uint32_t enough;
} Sizing;

static Sizing
first_sizing(uint64_t expected, uint64_t most)
{
	return (Sizing){hash_slots_for(CORE_MIN(2 * expected, most)), hash_slots_for(most)};
}

/*
 * For a computed key the planner counts the values of the columns in it, and a getter of distinct
 * messages may have ten. So that table starts small, at a size that grows to the expected one.
 */
static Sizing
first_sizing_of_groups(const Stage *stage)
{
	const Query *query = stage->query;
	Sizing sizing = first_sizing(expected_groups(stage), stage->n_rows);
	bool computed = false;

	for (uint32_t k = 0; k < query->header.n_keys; k++)
		computed |= query->nodes[query->keys[k]].op != EXPR_COLUMN;
	while (computed && sizing.n_slots > MAX_GUESSED_SLOTS)
		sizing.n_slots /= HASH_GROWTH;
	return sizing;
}

static void
grow(Work *work, Sizing *sizing)
{
	if (sizing->n_slots == sizing->enough)
		work_fail(work, STATUS_UNSUPPORTED, "there are too many distinct values");
	sizing->n_slots = CORE_MIN((uint64_t) sizing->n_slots * HASH_GROWTH, sizing->enough);
}

static uint32_t
max_probes(Sizing sizing)
{
	return sizing.n_slots == sizing.enough ? sizing.n_slots : MAX_PROBES;
}

static KeyTable
create_key_table(Work *work, Sizing sizing, uint32_t n_keys)
{
	size_t n_slots = sizing.n_slots;
	KeyTable table = {.n_slots = n_slots, .max_probes = max_probes(sizing)};

	if (n_slots == 0)
		return table;
	table.states = work_allocate(work, n_slots * sizeof(uint32_t));
	table.keys = work_allocate(work, n_slots * n_keys * sizeof(Value));
	work_zero(work, table.states, n_slots * sizeof(uint32_t));
	return table;
}

/* Finds every kept row's slot, as often as it takes for the table to be large enough. */
static void
number_rows(const Stage *stage, Grouping *grouping, Sizing sizing)
{
	Work *work = stage->work;
	NumberTable *table = &grouping->numbered;

	table->slots = work_allocate(work, count_ids(stage) * sizeof(uint32_t));
	for (;;)
	{
		grouping->n_slots = sizing.n_slots;
		table->max_probes = max_probes(sizing);
		table->numbers = work_allocate(work, (size_t) sizing.n_slots * sizeof(uint64_t));
		work_zero(work, table->numbers, (size_t) sizing.n_slots * sizeof(uint64_t));
		work_step(work, STEP_number_strip, grouping, count_ids(stage) / STRIP_ROWS);
		if (read_faults(stage) == 0 || work_failed(work))
			return;
		grow(work, &sizing);
		work_zero(work, stage->input.faults, sizeof(uint32_t));
		work_release(work, table->numbers);
	}
}

static void
release_tables(Work *work, const GroupStep *step)
{
	const Grouping *grouping = &step->grouping;

	work_release(work, step->flags);
	work_release(work, grouping->accumulators.state);
	work_release(work, grouping->hashed.states);
	work_release(work, grouping->hashed.keys);
	work_release(work, grouping->distinct.states);
	work_release(work, grouping->distinct.keys);
}

static void
run_loop(const Stage *stage, const Grouping *grouping)
{
	if (stage->input.source.n_tiles > 0 && work_is_ready(stage->work))
		backend.group(stage->work, grouping);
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

		if (measure->sum_form != NO_WORD)
			work_download(work, &largest, measure->largest_scale, sizeof(largest));
		changed |= largest != measure->scale;
		measure->scale = largest;
	}
	return changed;
}

/*
 * Adds all rows to an empty table, as often as it takes for the sizes and scales to be right, and
 * numbers the groups.
 */
static void
fill_table(const Stage *stage, GroupStep *step, MeasurePlan *plan, Sizing groups, Sizing distinct)
{
	Work *work = stage->work;
	Grouping *grouping = &step->grouping;
	Accumulators *all = &grouping->accumulators;

	for (;;)
	{
		if (groups.n_slots != 0)
			grouping->n_slots = groups.n_slots;
		grouping->hashed = create_key_table(work, groups, grouping->n_keys);
		grouping->distinct = create_key_table(work, distinct, 2);
		all->state =
			work_allocate(work, (size_t) grouping->n_slots * all->n_words * sizeof(uint64_t));
		all->measures = work_upload(work, plan->measures, plan->n_measures * sizeof(Measure));
		work_step(work, STEP_clear_slot, step, grouping->n_slots);
		run_loop(stage, grouping);

		uint64_t n_groups = 0;

		step->flags = work_allocate(work, ((size_t) grouping->n_slots + 1) * sizeof(uint64_t));
		work_step(work, STEP_flag_group, step, grouping->n_slots);
		work_running_sum(work, step->flags, grouping->n_slots);
		if (!work_failed(work))
			work_download_too(work, &n_groups, &step->flags[grouping->n_slots], sizeof(n_groups));

		uint32_t faults = read_faults(stage);

		step->n_groups = n_groups;
		if (faults == 0 || work_failed(work))
			return;
		if (faults & FAULT_TABLE_FULL)
			grow(work, &groups);
		if (faults & FAULT_SET_FULL)
			grow(work, &distinct);
		if (faults == FAULT_SCALE && !rescale_sums(work, plan))
			work_fail(work, STATUS_ROW_ERROR, "the terms of a sum need too many digits");
		work_zero(work, stage->input.faults, sizeof(uint32_t));
		release_tables(work, step);
	}
}

static Stage
stage_of_groups(const Stage *rows, const GroupStep *step, const MeasurePlan *plan)
{
	Work *work = rows->work;
	uint32_t n_columns = step->grouping.n_keys + step->n_results;
	ColumnView *columns = work_host(work, n_columns * sizeof(ColumnView));

	for (uint32_t c = 0; c < n_columns && step->values != NULL; c++)
		columns[c] = (ColumnView){.layout = LAYOUT_VALUE,
								  .data = step->values + (size_t) c * step->n_groups};

	Stage groups = stage_of_columns(rows, columns, n_columns, step->n_groups);

	groups.aggregates = plan->columns;
	return groups;
}

/* Turns the table's groups into columns, and frees it. */
static void
finish_groups(Work *work, GroupStep *step, const MeasurePlan *plan)
{
	const Grouping *grouping = &step->grouping;

	step->n_results = plan->n_results;
	step->results = work_upload(work, plan->results, plan->n_results * sizeof(GroupResult));
	step->values = work_allocate(work, (size_t) step->n_groups *
										   (grouping->n_keys + plan->n_results) * sizeof(Value));
	work_step(work, STEP_finish_group, step, grouping->n_slots);
	work_release(work, grouping->numbered.numbers);
	release_tables(work, step);
}

Stage
aggregate_rows(const Stage *rows)
{
	Work *work = rows->work;
	const QueryHeader *header = &rows->query->header;
	MeasurePlan *plan = plan_measures(rows);
	GroupKey keys[QUERY_MAX_KEYS];
	GroupStep step = {.grouping = {.input = rows->input, .n_keys = header->n_keys}};
	Grouping *grouping = &step.grouping;
	uint64_t n_numbers = plan_keys(rows, keys, &grouping->key_types);
	bool direct = direct_pays(rows, n_numbers, plan->n_words);
	Sizing groups = {0};
	Sizing distinct = {0};

	if (direct || (n_numbers != NO_NUMBERS && slots_are_affordable(rows)))
		grouping->loop = choose_loop(rows, keys, plan);
	if (direct)
		grouping->n_slots = n_numbers;
	else
		groups = first_sizing_of_groups(rows);
	find_if_narrow(rows, plan, grouping);
	if (plan->n_distinct > 0)
		distinct = first_sizing(EXPECTED_DISTINCT, rows->n_rows * plan->n_distinct);
	if (grouping->loop == LOOP_ROWS || plan->has_deviations)
		grouping->light = upload_row_programs(rows, keys, plan);
	if (grouping->loop != LOOP_ROWS && rows->input.filter != NULL)
		grouping->kept = filter_rows(rows);

	grouping->keys = work_upload(work, keys, grouping->n_keys * sizeof(GroupKey));
	grouping->accumulators = (Accumulators){
		.words = work_upload(work, plan->words, plan->n_words * sizeof(Word)),
		.n_words = plan->n_words,
		.n_measures = plan->n_measures,
	};
	if (!direct && grouping->loop != LOOP_ROWS)
	{
		number_rows(rows, grouping, groups);
		groups = (Sizing){0};
	}
	fill_table(rows, &step, plan, groups, distinct);
	if (plan->has_deviations)
	{
		grouping->loop = LOOP_DEVIATIONS;
		run_loop(rows, grouping);
		read_faults(rows);
	}
	work_release(work, grouping->numbered.slots);
	finish_groups(work, &step, plan);
	return stage_of_groups(rows, &step, plan);
}
