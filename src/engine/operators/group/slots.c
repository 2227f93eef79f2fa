/*
 * slots.c
 *	  Choosing how rows find their groups' slots, and sizing the hash tables for that.
 */
#include "engine/operators/firsts.h"
#include "engine/operators/group/groups.h"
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

void
grow_table(Work *work, Sizing *sizing)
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

KeyTable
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

void
release_key_table(Work *work, const KeyTable *table)
{
	work_release(work, table->states);
	work_release(work, table->keys);
}

void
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
		grow_table(work, &sizing);
		work_zero(work, rows->input.faults, sizeof(uint32_t));
		work_release(work, table->numbers);
	}
}

/* The planner's count for a computed key is that of its columns, unless its range is narrow. */
bool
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

void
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
