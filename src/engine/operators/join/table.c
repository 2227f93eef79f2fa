/*
 * table.c
 *	  Choosing a join's table, building it and probing it.
 *
 * Both sides' counts and ranges are known by now, so a table is never too small.
 */
#include "engine/expr/compile.h"
#include "engine/operators/columns.h"
#include "engine/operators/join/join.h"
#include "engine/operators/select.h"

/* Numbers are slots if there are no more than this, or than so many for each row of the sides... */
#define ALWAYS_DIRECT_SLOTS 65536
#define DIRECT_SLOTS_PER_ROW 4

/* ...and if they take no more than this fraction of the free memory. */
#define DIRECT_MEMORY_SHARE 8

/* Sets the key's digits, which cover the values that both sides may have. False if it has none. */
static bool
find_digits(JoinKey *key, const Facts *const facts[2])
{
	uint32_t scale = CORE_MAX(facts[0]->bounds.max_scale, facts[1]->bounds.max_scale);
	Range common = FULL_RANGE;

	if (key->type == VALUE_FLOAT ||
		(key->type == VALUE_STRING &&
		 (facts[0]->dictionary.offsets == NULL ||
		  facts[0]->dictionary.offsets != facts[1]->dictionary.offsets)))
		return false;
	for (int s = 0; s < 2; s++)
	{
		Bounds bounds = facts[s]->bounds;
		Range range = EMPTY_RANGE;

		if (!bounds_are_integral(bounds) ||
			(!range_is_empty(bounds.range) && !range_at_scale(bounds, scale, &range)))
			return false;
		key->factors[s] = power_of_ten(CORE_MIN(scale - bounds.max_scale, 18));
		common = (Range){CORE_MAX(common.min, range.min), CORE_MIN(common.max, range.max)};
	}

	uint64_t span = (uint64_t) common.max - (uint64_t) common.min;

	key->min = (uint64_t) common.min;
	key->n_digits = range_is_empty(common) ? 0 : span + 1;
	return range_is_empty(common) || span < NO_NUMBER - 2;
}

/* Returns how many numbers have the keys as their digits, or NO_NUMBER. */
static uint64_t
plan_keys(const Join *join, Rows sides[2], int build, JoinKey *keys)
{
	Rows *rows[2] = {[SIDE_BUILD] = &sides[build], [SIDE_PROBE] = &sides[!build]};
	const uint32_t *positions[2];
	uint64_t n_numbers = 1;
	bool has_digits = true;

	for (int s = 0; s < 2; s++)
	{
		int32_t nodes[QUERY_MAX_KEYS];

		for (uint32_t k = 0; k < join->n_keys; k++)
			nodes[k] = join->keys[k].nodes[rows[s] - sides];
		positions[s] = rows_store(rows[s], nodes, join->n_keys);
	}
	for (uint32_t k = 0; k < join->n_keys; k++)
	{
		const Facts *const facts[2] = {&rows[0]->columns[positions[0][k]],
									   &rows[1]->columns[positions[1][k]]};

		keys[k] = (JoinKey){.columns = {positions[0][k], positions[1][k]},
							.type = node_type(join->job->query, join->keys[k].nodes[LEFT]),
							.nulls_match = join->keys[k].nulls_match && facts[0]->nullable &&
										   facts[1]->nullable};
		has_digits &= find_digits(&keys[k], facts);
		n_numbers = CORE_MIN(
			(UWide) n_numbers * CORE_MAX(keys[k].n_digits + keys[k].nulls_match, 1), NO_NUMBER);
	}
	return has_digits ? n_numbers : NO_NUMBER;
}

static bool
direct_pays(const Rows sides[2], uint64_t n_numbers)
{
	return n_numbers <= ALWAYS_DIRECT_SLOTS ||
		   (n_numbers <= UINT32_MAX &&
			n_numbers <= DIRECT_SLOTS_PER_ROW * (count_ids(&sides[0]) + count_ids(&sides[1])) &&
			n_numbers * sizeof(uint32_t) <= (memory_limit() - memory_used()) / DIRECT_MEMORY_SHARE);
}

static JoinLookup
choose_lookup(const Rows sides[2], const JoinKey *keys, uint32_t n_keys, uint64_t n_numbers)
{
	if (n_numbers == NO_NUMBER)
		return LOOKUP_VALUES;
	for (const JoinKey *key = keys; key < keys + n_keys; key++)
		if (key->factors[SIDE_PROBE] != 1)
			return LOOKUP_NUMBERS;
	return direct_pays(sides, n_numbers) ? LOOKUP_DIRECT : LOOKUP_NUMBERS;
}

static void *
allocate_zeroed(BuiltTable *built, size_t bytes)
{
	void *memory = rows_allocate(built->work, &built->owned, bytes);

	work_zero(built->work, memory, bytes);
	return memory;
}

BuiltTable
table_build(const Join *join, Rows sides[2], int build)
{
	Work *work = join->job->work;
	JoinKey keys[QUERY_MAX_KEYS];
	uint64_t n_numbers = plan_keys(join, sides, build, keys);
	RowList list = list_rows(&sides[build]);
	uint32_t has_duplicates = 0;
	uint64_t n_slots = 64;
	BuiltTable built = {
		.work = work,
		.table = {.sides = {sides[build].input.source, sides[!build].input.source},
				  .keys = work_upload(work, keys, join->n_keys * sizeof(JoinKey)),
				  .n_keys = join->n_keys,
				  .lookup = choose_lookup(sides, keys, join->n_keys, n_numbers),
				  .ids = list.ids,
				  .has_duplicates = work_upload(work, &has_duplicates, sizeof(uint32_t))},
		.n_places = list.count,
		.n_probe_ids = count_ids(&sides[!build])};
	JoinTable *table = &built.table;

	while (n_slots < 2 * (uint64_t) list.count)
		n_slots *= 2;
	table->mask = n_slots - 1;
	if (table->lookup == LOOKUP_DIRECT)
		n_slots = n_numbers;
	else
		table->entries = allocate_zeroed(&built, n_slots * sizeof(uint64_t));
	if (table->lookup != LOOKUP_VALUES)
	{
		table->leaders = allocate_zeroed(&built, n_slots * sizeof(uint32_t));
		table->present = allocate_zeroed(
			&built, bitmap_bytes(table->lookup == LOOKUP_DIRECT ? n_slots : n_slots * HASHED_BITS));
	}
	table->leader_of = rows_allocate(work, &built.owned, list.count * sizeof(uint32_t));
	work_step(work, table->lookup == LOOKUP_VALUES ? STEP_build_values : STEP_build_numbers, table,
			  list.count);
	work_download(work, &has_duplicates, table->has_duplicates, sizeof(has_duplicates));
	built.is_unique = has_duplicates == 0;
	return built;
}

void
table_test(BuiltTable *built)
{
	static const Step probes[] = {[LOOKUP_DIRECT] = STEP_probe_direct,
								  [LOOKUP_NUMBERS] = STEP_probe_numbers,
								  [LOOKUP_VALUES] = STEP_probe_values};
	JoinTable *table = &built->table;

	table->hits = rows_allocate(built->work, &built->owned, bitmap_bytes(built->n_probe_ids));
	work_step(built->work, probes[table->lookup], table, built->n_probe_ids / STRIP_ROWS);
}

void
table_find(BuiltTable *built)
{
	built->table.found =
		rows_allocate(built->work, &built->owned, built->n_probe_ids * sizeof(uint32_t));
	built->table.finds_ids = built->is_unique;
	table_test(built);
}

void
table_mark_matches(BuiltTable *built, uint64_t *matched)
{
	built->table.met = allocate_zeroed(built, bitmap_bytes(built->n_places));
	built->table.matched = matched;
	table_test(built);
	work_step(built->work, STEP_mark_met, &built->table, built->n_places);
}

void
table_release(BuiltTable *built)
{
	owned_release(built->work, &built->owned);
}
