/*
 * aggregate.c
 *	  Choosing how to group, and running it.
 *
 * The choice rests on facts that are certain, except for a hash table's size, which is a guess: a
 * table that fills up is thrown away and made larger.
 */
#include "engine/aggregate.h"
#include "engine/measures.h"
#include "engine/select.h"

/* Keys index the table directly if it has no more slots than this or than there are rows. */
#define ALWAYS_DIRECT_SLOTS 65536

/* ...and takes no more than this fraction of the free memory. */
#define DIRECT_MEMORY_SHARE 4

#define MAX_SLOTS (1u << 31)
#define MIN_HASH_SLOTS 1024

/* Linear probing seldom goes further until a table is more than half full. */
#define MAX_PROBES 128

/* A full table is found early in the rows, so growing by steps costs little. */
#define HASH_GROWTH 8

static uint32_t
hash_slots_for(uint64_t n_groups)
{
	uint32_t n_slots = MIN_HASH_SLOTS;

	while (n_slots < MAX_SLOTS && n_slots / 2 < n_groups)
		n_slots *= 2;
	return n_slots;
}

/* Returns the slots that direct indexing needs, or more than MAX_SLOTS. */
static uint64_t
plan_keys(const Stage *stage, const Facts *node_facts, GroupKey *keys, bool *all_columns)
{
	const Query *query = stage->query;
	uint64_t n_slots = 1;

	for (uint32_t k = 0; k < query->header.n_keys; k++)
	{
		const ExprNode *node = &query->nodes[query->keys[k]];
		const Facts *facts = &node_facts[query->keys[k]];
		bool coded = facts->dictionary.offsets != NULL;
		Range range = facts->range.min > facts->range.max ? (Range){0, 0} : facts->range;
		uint64_t radix = CORE_MIN((uint64_t) range.max - (uint64_t) range.min, MAX_SLOTS) + 2;

		keys[k] = (GroupKey){
			.code = program_upload(stage->work, coded ? compile_codes(stage, node->number)
													  : compile(stage, query->keys[k])),
			.column = node->op == EXPR_COLUMN ? (int32_t) node->number : NO_COLUMN,
			.type = coded ? VALUE_INT : (ValueType) node->type,
			.min = range.min,
			.radix = radix,
			.dictionary = facts->dictionary,
		};
		*all_columns &= node->op == EXPR_COLUMN;
		n_slots = CORE_MIN(keys[k].type == VALUE_INT ? n_slots * radix : UINT64_MAX,
						   (uint64_t) MAX_SLOTS + 1);
	}
	return n_slots;
}

static bool
direct_pays(const Stage *stage, uint64_t n_slots, uint32_t n_words)
{
	uint64_t bytes = n_slots * (n_words + 1) * sizeof(uint64_t);

	return n_slots == 1 ||
		   (n_slots <= CORE_MIN(CORE_MAX(stage->n_rows, ALWAYS_DIRECT_SLOTS), MAX_SLOTS) &&
			bytes <= (memory_limit() - memory_used()) / DIRECT_MEMORY_SHARE);
}

/* Makes an empty table and adds all rows to it. Returns the faults. */
static uint32_t
fill_table(const Stage *stage, GroupStep *step)
{
	Grouping *grouping = &step->grouping;
	Accumulators *all = &grouping->accumulators;

	all->state =
		work_allocate(stage->work, (size_t) grouping->n_slots * all->n_words * sizeof(uint64_t));
	work_step(stage->work, STEP_clear_slot, step, grouping->n_slots);
	if (stage->input.source.n_tiles > 0 && work_continues(stage->work))
		backend.group(stage->work, grouping);
	return read_faults(stage);
}

static void
fill_hash_table(const Stage *stage, GroupStep *step)
{
	Work *work = stage->work;
	Grouping *grouping = &step->grouping;
	uint64_t expected = CORE_MIN(stage->query->header.expected_groups, stage->n_rows);
	uint32_t enough = hash_slots_for(stage->n_rows);
	uint32_t no_faults = 0;

	for (uint64_t n_slots = hash_slots_for(2 * expected);; n_slots *= HASH_GROWTH)
	{
		n_slots = CORE_MIN(n_slots, enough);
		grouping->n_slots = n_slots;
		grouping->max_probes = n_slots == enough ? enough : MAX_PROBES;
		grouping->states = work_allocate(work, n_slots * sizeof(uint32_t));
		grouping->slot_keys = work_allocate(work, n_slots * grouping->n_keys * sizeof(Value));
		if (fill_table(stage, step) != FAULT_TABLE_FULL)
			return;
		if (n_slots == enough)
		{
			work_fail(work, STATUS_UNSUPPORTED, "there are too many groups");
			return;
		}
		backend.upload(stage->input.faults, &no_faults, sizeof(no_faults));
		work_release(work, grouping->accumulators.state);
		work_release(work, grouping->slot_keys);
		work_release(work, grouping->states);
	}
}

static Stage
stage_of_groups(const Stage *rows, const GroupStep *step, const MeasurePlan *plan)
{
	Work *work = rows->work;
	uint32_t n_columns = step->grouping.n_keys + step->n_results;
	ColumnView *columns = work_host(work, n_columns * sizeof(ColumnView));
	ChunkView chunk = {.n_rows = step->n_groups};

	for (uint32_t c = 0; c < n_columns && step->values != NULL; c++)
		columns[c] = (ColumnView){.layout = LAYOUT_VALUE,
								  .data = step->values + (size_t) c * step->n_groups};

	RowSource source = {.chunks = work_upload(work, &chunk, sizeof(chunk)),
						.columns = work_upload(work, columns, n_columns * sizeof(ColumnView)),
						.n_chunks = 1,
						.n_columns = n_columns,
						.n_tiles = divide_up(step->n_groups, TILE_ROWS)};

	return (Stage){.work = work,
				   .query = rows->query,
				   .input = {.source = source, .faults = rows->input.faults},
				   .n_rows = step->n_groups,
				   .dense = true,
				   .aggregates = plan->columns};
}

/* Turns the table's groups into columns, and frees it. */
static void
finish_groups(Work *work, GroupStep *step, const MeasurePlan *plan)
{
	const Grouping *grouping = &step->grouping;

	step->flags = work_allocate(work, ((size_t) grouping->n_slots + 1) * sizeof(uint64_t));
	work_step(work, STEP_flag_group, step, grouping->n_slots);

	RowList slots = list_flagged(work, step->flags, grouping->n_slots);

	work_release(work, step->flags);
	step->slots = slots.ids;
	step->n_groups = slots.count;
	step->n_results = plan->n_results;
	step->results = work_upload(work, plan->results, plan->n_results * sizeof(GroupResult));
	step->values = work_allocate(work, (size_t) slots.count * (grouping->n_keys + plan->n_results) *
										   sizeof(Value));
	work_step(work, STEP_finish_group, step, slots.count);
	work_release(work, grouping->accumulators.state);
	work_release(work, grouping->slot_keys);
	work_release(work, grouping->states);
}

Stage
aggregate_rows(const Stage *rows)
{
	Work *work = rows->work;
	const Facts *facts = infer_facts(rows);
	MeasurePlan *plan = plan_measures(rows, facts);
	GroupKey keys[QUERY_MAX_KEYS];
	bool all_columns = plan->all_columns;
	uint64_t direct_slots = plan_keys(rows, facts, keys, &all_columns);
	GroupStep step = {.grouping = {.input = rows->input, .n_keys = rows->query->header.n_keys}};
	Grouping *grouping = &step.grouping;

	grouping->keys = work_upload(work, keys, grouping->n_keys * sizeof(GroupKey));
	grouping->accumulators = (Accumulators){
		.words = work_upload(work, plan->words, plan->n_words * sizeof(Word)),
		.measures = work_upload(work, plan->measures, plan->n_measures * sizeof(Measure)),
		.n_words = plan->n_words,
		.n_measures = plan->n_measures,
	};
	if (direct_pays(rows, direct_slots, plan->n_words))
	{
		grouping->n_slots = direct_slots;
		grouping->columnar = all_columns;
		if (all_columns && rows->input.filter != NULL)
			grouping->kept = filter_rows(rows);
		fill_table(rows, &step);
	}
	else
		fill_hash_table(rows, &step);
	finish_groups(work, &step, plan);
	return stage_of_groups(rows, &step, plan);
}
