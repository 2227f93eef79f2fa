/*
 * group_loop.c
 *	  The text of a grouping's kernel, and the planes of its shared memory (core/compiled/cells.h).
 */
#include "engine/operators/compiled/kernel_text.h"
#include "engine/operators/compiled/loops.h"

/* Threads that merge a whole word make each other retry. Sums need only separate banks. */
#define SUM_REPLICAS 32
#define WHOLE_REPLICAS 256

/* Replicas may not take more; the first-level cache has the rest. */
#define REPLICA_BYTES (160u << 10)

/* A block has a team of threads for so much shared memory, so that a multiprocessor stays full. */
#define TEAM_BYTES (32u << 10)
#define MAX_TEAMS 4

/* Every block merges all its slots, so one more pass pays only with so many rows for each. */
#define PASS_ROWS_PER_SLOT 256

typedef struct Planes
{
	Plane *at; /* their starts count 32-bit planes, until they have a size */
	uint32_t count;
	uint32_t depth; /* the 32-bit cells for one line and replica */
	uint32_t size;
	uint32_t most_replicas;
} Planes;

static const Plane *
find_plane(const Planes *planes, uint32_t word)
{
	for (uint32_t p = 0; p < planes->count; p++)
		if (planes->at[p].word == word)
			return &planes->at[p];
	return NULL;
}

/* False if there are too many. */
static bool
add_plane(Planes *planes, uint32_t word, CellKind cell, Merge merge)
{
	if (find_plane(planes, word) != NULL)
		return true;
	if (planes->count == MAX_PLANES)
		return false;
	planes->at[planes->count++] = (Plane){planes->depth, word, cell, merge};
	planes->depth += cell == CELL_SMALL ? 1 : 2;
	planes->most_replicas = cell == CELL_WHOLE ? WHOLE_REPLICAS : planes->most_replicas;
	return true;
}

static CellKind
cell_for(WordKind kind, Range terms)
{
	if (kind == WORD_NULLS || (kind == WORD_SUM && terms_are_narrow(terms)))
		return CELL_SMALL;
	return word_kind_merge(kind) == MERGE_ADD ? CELL_HALVES : CELL_WHOLE;
}

static uint32_t
largest_plane(const Planes *planes)
{
	return backend.block_bytes / (planes->depth * sizeof(uint32_t)) / 2 * 2;
}

/*
 * Returns how many of the first measures fit a block. The words after WORD_NULLS are of a second
 * pass, or of measures that strips do not take.
 */
static uint32_t
list_planes(const Rows *rows, const MeasurePlan *plan, uint32_t n_slots, Planes *planes)
{
	bool fits = add_plane(planes, 0, CELL_SMALL, MERGE_ADD);

	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		for (WordKind kind = 0; kind <= WORD_NULLS; kind++)
			if (measure_has(&plan->measures[m], kind))
				fits &= add_plane(planes, plan->measures[m].words[kind],
								  cell_for(kind, rows->nodes[plan->nodes[m]].bounds.range),
								  word_kind_merge(kind));
		if (!fits || n_slots >= largest_plane(planes))
			return m;
	}
	return plan->n_measures;
}

uint32_t
count_fitting_results(const Rows *rows, const MeasurePlan *plan, uint32_t n_slots)
{
	Plane at[MAX_PLANES];
	uint32_t n_results = 0;

	if (!compiling_pays(count_ids(rows)) || rows->n_rows / PASS_ROWS_PER_SLOT < n_slots)
		return plan->n_results;

	uint32_t n_measures = list_planes(rows, plan, n_slots, &(Planes){.at = at});

	while (n_results < plan->n_results && plan->results[n_results].measure < n_measures)
		n_results++;
	return n_results > 0 ? n_results : plan->n_results;
}

/* The size is rounded up, so that a few more groups keep the text. False if they do not fit. */
static bool
size_planes(Planes *planes, CompiledArguments *arguments)
{
	uint32_t cell_bytes = planes->depth * sizeof(uint32_t);
	uint32_t largest = largest_plane(planes);
	uint64_t n_cells = (uint64_t) arguments->n_slots + 1;

	if (n_cells > largest)
		return false;
	for (planes->size = 2; planes->size < n_cells;)
		planes->size *= 2;
	while (2u << arguments->replica_bits <= planes->most_replicas &&
		   2 * planes->size * cell_bytes <= CORE_MIN(REPLICA_BYTES, backend.block_bytes))
	{
		planes->size *= 2;
		arguments->replica_bits++;
	}
	planes->size = CORE_MIN(planes->size, largest);
	for (uint32_t p = 0; p < planes->count; p++)
		planes->at[p].start *= planes->size;
	arguments->n_planes = planes->count;
	return true;
}

static void
write_measure(KernelText *text, const Planes *planes, const Measure *measure)
{
	uint32_t word = measure->words[WORD_NULLS];
	uint32_t nulls = word == NO_WORD ? 0 : find_plane(planes, word)->start;
	bool nulls_are_counted = word == NO_WORD;

	if (word == NO_WORD)
		text_add(text, "top.valid = STRIP_ALL;\n");
	if (measure_has(measure, WORD_SUM_FLOAT))
		text_add(text, "check_floats(thread, K[%u], &top, shown);\n",
				 text_constant(text, double_to_bits(measure->float_limit)));
	for (WordKind kind = 0; kind < WORD_NULLS; kind++)
	{
		const Plane *plane = find_plane(planes, measure->words[kind]);

		if (!measure_has(measure, kind))
			continue;
		if (plane->cell == CELL_SMALL)
			text_add(text, "add_small(thread, &cells, %u, %u, %u, &top);\n", plane->start, nulls,
					 plane->word);
		else if (plane->cell == CELL_HALVES)
			text_add(text, "add_halves(thread, &cells, %u, %u, (WordKind) %u, &top);\n",
					 plane->start, planes->size, kind);
		else
			text_add(text,
					 "update_whole(thread, &cells, %u, (WordKind) %u, (ValueType) %u, &top, "
					 "shown);\n",
					 plane->start, kind, measure->type);
		nulls_are_counted |= plane->cell == CELL_SMALL;
	}
	if (!nulls_are_counted)
		text_add(text, "count_nulls(thread, &cells, %u, top.valid);\n", nulls);
}

static void
write_key(KernelText *text, const GroupKey *key, const StripInstruction *program)
{
	uint32_t min = text_constant(text, (uint64_t) key->min);

	text_run_program(text, program);
	text_add(text, "strip_add_digits(&cells, &top, K[%u], K[%u]);\n", min,
			 text_constant(text, key->radix));
}

bool
run_compiled_grouping(const Rows *rows, const MeasurePlan *plan, const Grouping *grouping)
{
	uint32_t n_keys = grouping->numbered.slots == NULL ? grouping->n_keys : 0;
	const StripInstruction *programs[QUERY_MAX_KEYS + MAX_MEASURES] = {0};
	KernelText text;
	CompiledArguments *arguments = &text.arguments;
	Planes planes = {.at = arguments->planes, .most_replicas = SUM_REPLICAS};

	if (grouping->loop == LOOP_ROWS || grouping->second_pass || !compiling_pays(count_ids(rows)))
		return false;
	text_begin(&text, rows);
	arguments->kept = (uint64_t *) grouping->kept;
	arguments->slots = grouping->numbered.slots;
	arguments->table = grouping->accumulators.state;
	arguments->n_slots = grouping->n_slots;
	arguments->n_words = plan->n_words;
	if (list_planes(rows, plan, grouping->n_slots, &planes) < plan->n_measures ||
		!size_planes(&planes, arguments))
		return false;

	if (rows->filter != NO_NODE && grouping->kept == NULL)
		text_filter(&text, "return;");
	else
		text_add(&text, "uint32_t shown = strip_taken(thread.given->kept, tile, strip);\n");
	text_add(&text, "if (shown == 0) return;\nStripSlots cells = %s;\n",
			 arguments->slots ? "strip_of_slots(thread.given->slots, tile, strip)" : "{{0}}");
	for (uint32_t i = 0; i < n_keys + plan->n_measures; i++)
	{
		programs[i] = strip_program(
			rows, i < n_keys ? &plan->key_terms[i].node : &plan->nodes[i - n_keys], 1);
		if (programs[i] == NULL)
			return false;
		text_read_columns(&text, programs[i]);
	}
	for (uint32_t k = 0; k < n_keys; k++)
		write_key(&text, &plan->keys[k], programs[k]);
	text_add(&text, "count_in_cells(thread, &cells, shown);\n");
	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		text_run_program(&text, programs[n_keys + m]);
		write_measure(&text, &planes, &plan->measures[m]);
	}

	uint32_t bytes = planes.depth * planes.size * sizeof(uint32_t);
	uint32_t teams = CORE_MIN(divide_up(bytes, TEAM_BYTES), MAX_TEAMS);

	return text_launch(&text, (BlockShape){teams * TILE_STRIPS, bytes}, planes.size);
}
