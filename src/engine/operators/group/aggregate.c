/*
 * aggregate.c
 *	  The aggregate operator: choosing how to group, and running it.
 *
 * The choice rests on facts that are certain, except for a hash table's size and the scale of a sum
 * of quotients, which are guesses: a table that proves one wrong is thrown away and filled again.
 *
 * Many aggregates take several passes over the rows. The first finds the groups' slots for all.
 */
#include "engine/operators/compiled/loops.h"
#include "engine/operators/firsts.h"
#include "engine/operators/group/group_terms.h"
#include "engine/operators/group/measures.h"
#include "engine/operators/operators.h"
#include "engine/operators/group/percentiles.h"
#include "engine/operators/select.h"

/*
 * Keys index the table directly if it has no more slots than this, or than there are rows; or twice
 * that if half as many groups as this are expected, since a hash table would then be slow too...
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

/*
 * Groups are many if there is one for so many ids, and then take about so many bytes for each id.
 */
#define IDS_PER_GROUP 16
#define BYTES_PER_ID 24
#define BYTES_PER_TERM 24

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
plan_keys(const Rows *rows, const QueryOperator *op, GroupKey *keys, uint32_t *types)
{
	const Query *query = rows->query;
	uint64_t n_numbers = 1;

	for (uint32_t k = 0; k < op->n_keys; k++)
	{
		const ExprNode *node = &query->nodes[operator_terms(query, op)[k].node];
		const Facts *facts = &rows->nodes[operator_terms(query, op)[k].node];
		bool coded = facts->dictionary.offsets != NULL;
		bool scaled = node->type == VALUE_NUMERIC && bounds_are_integral(facts->bounds);
		ValueType type = coded || scaled ? VALUE_INT : (ValueType) node->type;
		Range range = range_is_empty(facts->bounds.range) ? (Range){0, 0} : facts->bounds.range;
		uint64_t radix = radix_of(range);

		keys[k] = (GroupKey){
			.column =
				node->op == EXPR_COLUMN && facts->in_strips ? (int32_t) node->number : NO_COLUMN,
			.min = range.min,
			.radix = radix,
		};
		*types |= (uint32_t) type << (TYPE_BITS * k);
		n_numbers =
			type == VALUE_INT ? CORE_MIN((UWide) n_numbers * radix, NO_NUMBERS) : NO_NUMBERS;
	}
	return n_numbers;
}

/* The fastest loop for keys that are digits. It gives keys and measures their strip programs. */
static GroupLoop
choose_loop(const Rows *rows, const QueryOperator *op, GroupKey *keys, uint32_t n_keys,
			MeasurePlan *plan)
{
	const Query *query = rows->query;
	bool all_columns = true;
	bool compiled = true;

	for (uint32_t m = 0; m < plan->n_measures; m++)
		all_columns &= plan->measures[m].column != NO_COLUMN;
	for (uint32_t k = 0; k < n_keys; k++)
		all_columns &= keys[k].column != NO_COLUMN;
	if (all_columns)
		return LOOP_COLUMNS;

	for (uint32_t k = 0; k < n_keys && compiled; k++)
		compiled = (keys[k].strip_code =
						compile_for_strips(rows, operator_terms(query, op)[k].node)) != NULL;
	for (uint32_t m = 0; m < plan->n_measures && compiled; m++)
		compiled =
			plan->measures[m].type != VALUE_STRING &&
			(plan->measures[m].strip_code = compile_for_strips(rows, plan->nodes[m])) != NULL;
	return compiled ? LOOP_STRIPS : LOOP_ROWS;
}

static uint64_t
find_read_columns(const Rows *rows, const QueryOperator *op)
{
	const Query *query = rows->query;
	bool *terms = work_host(rows->work, query->n_nodes);
	uint64_t columns = 0;

	for (uint32_t t = 0; t < op->n_terms; t++)
		mark_term(terms, &operator_terms(query, op)[t]);

	const bool *read = with_operands(rows->work, query, terms);

	for (uint32_t n = 0; n < query->n_nodes; n++)
		if (read[n] && is_column(&query->nodes[n]) && rows->nodes[n].in_strips &&
			query->nodes[n].number < 64)
			columns |= (uint64_t) 1 << query->nodes[n].number;
	return columns;
}

static void
find_if_narrow(const Rows *rows, const MeasurePlan *plan, Grouping *grouping)
{
	grouping->n_float_sums = 0;
	grouping->first_int_sum = NO_WORD;
	grouping->narrow = plan->narrow && grouping->loop != LOOP_ROWS;
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		const Measure *measure = &plan->measures[m];
		Range range = rows->nodes[plan->nodes[m]].bounds.range;

		grouping->n_float_sums += measure_has(measure, WORD_SUM_FLOAT);
		if (!measure_has(measure, WORD_SUM))
			continue;
		grouping->narrow &= terms_are_narrow(range);
		if (grouping->first_int_sum == NO_WORD)
			grouping->first_int_sum = measure->words[WORD_SUM];
	}
}

/* Chooses their evaluator too. A heavy filter stays in the loop, where it can share a walk. */
static void
upload_row_programs(const Rows *rows, const QueryOperator *op, GroupKey *keys, MeasurePlan *plan,
					Grouping *grouping)
{
	const Query *query = rows->query;
	bool heavy = rows->input.filter != NULL && !rows->input.light_filter;
	bool bare = !heavy;

	for (uint32_t k = 0; k < op->n_keys; k++)
	{
		int32_t key = operator_terms(query, op)[k].node;
		Program program = rows->nodes[key].dictionary.offsets != NULL ? compile_codes(rows, key)
																	  : compile(rows, key);

		keys[k].code = program_upload(rows->work, program);
		heavy |= program.heavy;
		bare &= program.bare;
	}
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		plan->measures[m].code = program_upload(rows->work, plan->programs[m]);
		heavy |= plan->programs[m].heavy;
		bare &= plan->programs[m].bare &&
				(plan->measures[m].type == VALUE_INT || plan->measures[m].type == VALUE_FLOAT);
	}
	grouping->light = !heavy;
	grouping->bare = bare && heavy;
}

static uint64_t
expected_groups(const Rows *rows, const QueryOperator *op)
{
	return CORE_MIN(op->number, rows->n_rows);
}

static bool
direct_pays(const Rows *rows, const QueryOperator *op, uint64_t n_slots, uint32_t n_words)
{
	uint64_t bytes = CORE_MIN(n_slots, MAX_SLOTS) * (n_words + 1) * sizeof(uint64_t);
	uint64_t most = rows->n_rows * (2 * expected_groups(rows, op) > ALWAYS_DIRECT_SLOTS ? 2 : 1);

	return n_slots == 1 || (n_slots <= CORE_MIN(CORE_MAX(most, ALWAYS_DIRECT_SLOTS), MAX_SLOTS) &&
							bytes <= (memory_limit() - memory_used()) / DIRECT_MEMORY_SHARE);
}

static bool
slots_are_affordable(const Rows *rows)
{
	return count_ids(rows) * sizeof(uint32_t) <=
		   (memory_limit() - memory_used()) / DIRECT_MEMORY_SHARE;
}

/* A hash table's size so far, and one that is sure to be enough. Both are 0 if there is none. */
typedef struct Sizing
{
	uint32_t n_slots;
	uint32_t enough;
} Sizing;

/*
 * For a computed key the planner counts the values of the columns in it, and a getter of distinct
 * messages may have ten. So that table starts small, at a size that grows to the expected one.
 */
static Sizing
first_sizing(const Query *query, const Rows *rows, const QueryOperator *op)
{
	Sizing sizing = {hash_slots_for(CORE_MIN(2 * expected_groups(rows, op), rows->n_rows)),
					 hash_slots_for(rows->n_rows)};
	bool computed = false;

	for (uint32_t k = 0; k < op->n_keys; k++)
		computed |= query->nodes[operator_terms(query, op)[k].node].op != EXPR_COLUMN;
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

/* The general loop over rows tests the filter itself. */
static void
find_kept(const Rows *rows, Grouping *grouping)
{
	if ((grouping->loop != LOOP_ROWS || grouping->bare) && rows->input.filter != NULL &&
		grouping->kept == NULL)
		grouping->kept = filter_rows(rows);
}

/* Finds every kept row's slot, as often as it takes for the table to be large enough. */
static void
number_rows(const Rows *rows, Grouping *grouping, Sizing sizing)
{
	Work *work = rows->work;
	NumberTable *table = &grouping->numbered;

	find_kept(rows, grouping);
	table->slots = work_allocate(work, count_ids(rows) * sizeof(uint32_t));
	for (;;)
	{
		grouping->n_slots = sizing.n_slots;
		table->max_probes = max_probes(sizing);
		table->numbers = work_allocate(work, (size_t) sizing.n_slots * sizeof(uint64_t));
		work_zero(work, table->numbers, (size_t) sizing.n_slots * sizeof(uint64_t));
		work_step(work, STEP_number_strip, grouping, count_ids(rows) / STRIP_ROWS);
		if (read_faults(rows) == 0 || work_failed(work))
			return;
		grow(work, &sizing);
		work_zero(work, rows->input.faults, sizeof(uint32_t));
		work_release(work, table->numbers);
	}
}

static void
release_key_table(Work *work, const KeyTable *table)
{
	work_release(work, table->states);
	work_release(work, table->keys);
}

/* Frees the counts and the words of one pass. The keys stay for the next. */
static void
release_tables(Work *work, const GroupStep *step)
{
	work_release(work, step->counts);
	work_release(work, step->taken);
	work_release(work, step->grouping.accumulators.state);
}

static void
run_loop(const Rows *rows, const MeasurePlan *plan, Grouping *grouping)
{
	if (rows->input.filters_rows || plan->has_deviations)
		find_kept(rows, grouping);
	if (rows->input.source.n_tiles == 0 || !work_is_ready(rows->work) ||
		run_compiled_grouping(rows, plan, grouping))
		return;
	find_kept(rows, grouping);
	if (work_is_ready(rows->work))
		backend.group(rows->work, grouping);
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
			grow(work, &groups);
		if (faults == FAULT_SCALE && !rescale_sums(work, plan))
			work_fail(work, STATUS_ROW_ERROR, "the terms of a sum need too many digits");
		work_zero(work, rows->input.faults, sizeof(uint32_t));
		release_tables(work, step);
	}
}

/* What the passes share. */
typedef struct Groups
{
	GroupStep step;
	GroupKey keys[QUERY_MAX_KEYS];
	bool has_digits; /* the keys give a slot, or a number that is hashed */
	Sizing hashing;	 /* until the slots have been found, unless they are direct */
	ColumnView *columns;
	Facts *facts;
} Groups;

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

/* The planner's count for a computed key is that of its columns, unless its range is narrow. */
static bool
has_many_groups(const Rows *rows, const QueryOperator *op)
{
	GroupKey keys[QUERY_MAX_KEYS];
	uint64_t n_numbers = plan_keys(rows, op, keys, &(uint32_t){0});
	uint32_t n_aggregates = op->n_terms - op->n_keys;

	for (uint32_t k = 0; k < op->n_keys; k++)
		if (rows->query->nodes[operator_terms(rows->query, op)[k].node].op != EXPR_COLUMN &&
			keys[k].radix > UINT32_MAX)
			return false;
	return expected_groups(rows, op) * IDS_PER_GROUP >= count_ids(rows) && count_ids(rows) > 0 &&
		   count_ids(rows) <= MAX_SLOTS && !direct_pays(rows, op, n_numbers, 1 + n_aggregates) &&
		   count_ids(rows) * (BYTES_PER_ID + BYTES_PER_TERM * op->n_terms) <=
			   (memory_limit() - memory_used()) / 2;
}

/* The keys are columns. */
static void
number_by_firsts(const Rows *rows, const QueryOperator *op, Groups *groups)
{
	const int32_t *keys = term_nodes(rows->work, rows->query, op);

	for (uint32_t k = 0; k < op->n_keys; k++)
		groups->keys[k].column = (int32_t) rows->query->nodes[keys[k]].number;
	groups->step.grouping.numbered.slots = find_firsts(rows, keys, op->n_keys);
	groups->step.grouping.n_slots = count_ids(rows);
}

static void
plan_slots(const Job *job, const Rows *rows, const QueryOperator *op, Groups *groups,
		   uint32_t n_words)
{
	Grouping *grouping = &groups->step.grouping;
	uint64_t n_numbers = plan_keys(rows, op, groups->keys, &grouping->key_types);
	bool direct = direct_pays(rows, op, n_numbers, n_words);

	groups->has_digits = direct || grouping->slots_are_ids ||
						 (n_numbers != NO_NUMBERS && slots_are_affordable(rows));
	if (grouping->slots_are_ids)
		number_by_firsts(rows, op, groups);
	else if (direct)
		grouping->n_slots = n_numbers;
	else
		groups->hashing = first_sizing(job->query, rows, op);

	/* Reading a key has already failed on any numeric that does not fit. */
	for (uint32_t k = 0; k < op->n_keys; k++)
	{
		groups->facts[k] = rows->nodes[operator_terms(rows->query, op)[k].node];
		groups->facts[k].bounds.unfit = false;
	}
}

static void
set_loop(const Rows *rows, const QueryOperator *op, Groups *groups, MeasurePlan *plan)
{
	Grouping *grouping = &groups->step.grouping;

	grouping->loop =
		groups->has_digits && grouping->hashed.states == NULL
			? choose_loop(rows, op, groups->keys, grouping->slots_are_ids ? 0 : op->n_keys, plan)
			: LOOP_ROWS;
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
