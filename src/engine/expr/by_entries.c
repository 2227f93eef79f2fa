/*
 * by_entries.c
 *	  Evaluating a string's expression once for each entry of its dictionary.
 *
 * A row then finds its result by its code, which strips can do. A dictionary holds strings that the
 * query would never meet, so if any entry fails, the rows evaluate the expression themselves.
 */
#include "engine/expr/by_entries.h"
#include "engine/expr/compile.h"

#define ROWS_PER_ENTRY 2

/* The values, and the strings on the way to them, take at most this fraction of the free memory. */
#define MEMORY_SHARE 4

/* The Values of fewer entries stay in a first-level cache as they are. */
#define LEAST_SHORTENED 4096

/* In place of the column that a node reads. */
#define READS_NOTHING (-1)
#define READS_OTHERS (-2)

static bool
is_strict(ExprOp op)
{
	return comparison_results(op) != 0 || op > EXPR_COALESCE;
}

/* For each node: the one column, in a dictionary, that it is a strict function of. */
static int32_t *
find_sole_columns(const Rows *rows)
{
	const Query *query = rows->query;
	int32_t *sole = work_host(rows->work, query->n_nodes * sizeof(int32_t));

	for (uint32_t n = 0; n < query->n_nodes; n++)
	{
		const ExprNode *node = &query->nodes[n];

		if (node->op == EXPR_COLUMN && rows->nodes[n].dictionary.offsets != NULL)
			sole[n] = (int32_t) n;
		else
			sole[n] = node->op == EXPR_CONST || is_strict((ExprOp) node->op) ? READS_NOTHING
																			 : READS_OTHERS;
		for (int a = 0; a < EXPR_MAX_OPERANDS && node->args[a] != NO_NODE; a++)
		{
			int32_t read = sole[node->args[a]];

			if (read != READS_NOTHING && read != sole[n])
				sole[n] = sole[n] == READS_NOTHING ? read : READS_OTHERS;
		}
	}
	return sole;
}

static uint64_t
count_entries(const Rows *rows, int32_t column)
{
	Range codes = rows->nodes[column].bounds.range;

	return range_is_empty(codes) ? 0 : (uint64_t) codes.max + 1;
}

static uint64_t
arena_share(const Rows *rows, uint64_t n_entries)
{
	return rows->input.arena.size == 0
			   ? 0
			   : round_up(rows->input.arena.size / (rows->n_rows / n_entries) + 1, 8);
}

static bool
pays(const Rows *rows, int32_t number, int32_t column)
{
	const ExprNode *node = &rows->query->nodes[number];
	uint64_t n_entries = column >= 0 ? count_entries(rows, column) : 0;

	return n_entries > 0 && n_entries * ROWS_PER_ENTRY <= rows->n_rows && node->type == VALUE_INT &&
		   node_type(rows->query, node->args[0]) == VALUE_STRING &&
		   entry_values_of(rows->query, number) == NULL &&
		   n_entries * sizeof(Value) + arena_share(rows, n_entries) <=
			   (memory_limit() - memory_used()) / MEMORY_SHARE;
}

/* The topmost nodes below these for which it pays, lacking their values. */
static EntryValues *
list_candidates(const Rows *rows, const int32_t *nodes, uint32_t count)
{
	const Query *query = rows->query;
	bool *reached = work_host(rows->work, query->n_nodes);
	const int32_t *sole = find_sole_columns(rows);
	EntryValues *first = NULL;

	for (uint32_t i = 0; i < count; i++)
		if (nodes[i] != NO_NODE)
			reached[nodes[i]] = true;
	for (int32_t n = (int32_t) query->n_nodes - 1; n >= 0; n--)
	{
		if (!reached[n] || rows->nodes[n].in_strips)
			continue;
		if (pays(rows, n, sole[n]))
		{
			EntryValues *added = work_host(rows->work, sizeof(EntryValues));

			*added = (EntryValues){
				.next = first, .node = n, .column = sole[n], .count = count_entries(rows, sole[n])};
			first = added;
			continue;
		}
		for (int a = 0; a < EXPR_MAX_OPERANDS && query->nodes[n].args[a] != NO_NODE; a++)
			reached[query->nodes[n].args[a]] = true;
	}
	return first;
}

/* Rows with the same columns, of which only this one can be read: it has the entries in turn. */
static RowSource
entries_as_rows(const Rows *rows, const EntryValues *wanted)
{
	size_t bytes = rows->host.n_columns * sizeof(ColumnView);
	ColumnView *columns = work_host(rows->work, bytes);
	ColumnView *entries = &columns[rows->query->nodes[wanted->column].number];

	*entries = rows->nodes[wanted->column].dictionary;
	entries->layout = LAYOUT_STRING;
	return (RowSource){
		.chunks = work_upload(rows->work, &(ChunkView){.n_rows = wanted->count}, sizeof(ChunkView)),
		.columns = work_upload(rows->work, columns, bytes),
		.n_chunks = 1,
		.n_columns = rows->host.n_columns,
		.n_tiles = divide_up(wanted->count, TILE_ROWS)};
}

/* The entries have no codes, so the program must not look up any operand's known values. */
static EvaluateStep
compile_for_entries(const Rows *rows, int32_t node, bool *can_fail)
{
	Query query = *rows->query;
	Rows plain = *rows;

	query.entry_values = NULL;
	plain.query = &query;
	return compile_list(&plain, &node, 1, can_fail);
}

typedef struct Findings
{
	uint64_t extremes[2]; /* as ExtremesStep has them */
	uint64_t arena_used;
	uint32_t faults;
} Findings;

static bool
fill_values(const Rows *rows, EntryValues *wanted)
{
	Work *work = rows->work;
	Findings findings = {0};
	Findings *found = work_upload(work, &findings, sizeof(findings));
	uint64_t arena_size = arena_share(rows, wanted->count);
	bool is_truth = expr_info(rows->query->nodes[wanted->node].op)->result == 'b';
	bool can_fail;
	EvaluateStep step = compile_for_entries(rows, wanted->node, &can_fail);

	if (work_failed(work))
		return false;
	step.input =
		(Input){.source = entries_as_rows(rows, wanted),
				.faults = &found->faults,
				.arena = {work_allocate(work, arena_size), &found->arena_used, arena_size}};
	wanted->values = step.values = work_allocate(work, wanted->count * sizeof(Value));
	evaluate_rows(work, &step, wanted->count);
	if (!is_truth)
		work_step(work, STEP_find_extremes,
				  &(ExtremesStep){step.values, wanted->count, found->extremes},
				  divide_up(wanted->count, EXTREMES_SHARE));
	if (can_fail || !is_truth)
		work_download(work, &findings, found, sizeof(findings));
	work_release(work, step.input.arena.bytes);
	if (findings.faults != 0)
		work_release(work, step.values);
	wanted->range = is_truth ? (Range){0, 1}
							 : (Range){number_of_rank(~findings.extremes[0], VALUE_INT).i,
									   number_of_rank(findings.extremes[1], VALUE_INT).i};
	return findings.faults == 0 && !work_failed(work);
}

/* Rows read the values in no order, so an eighth of the bytes spares many misses of the cache. */
static void
shorten_values(Work *work, EntryValues *wanted)
{
	Range range = wanted->range;

	if (wanted->count < LEAST_SHORTENED || range_is_empty(range) ||
		(uint64_t) range.max - (uint64_t) range.min >= SHORT_NULL)
		return;

	ShortenStep step = {wanted->values, work_allocate(work, wanted->count * sizeof(uint16_t)),
						range.min};

	work_step(work, STEP_shorten_value, &step, wanted->count);
	wanted->shorts = step.shorts;
}

bool
may_evaluate_by_entries(const Rows *rows, const int32_t *nodes, uint32_t count)
{
	return list_candidates(rows, nodes, count) != NULL;
}

bool
evaluate_by_entries(Rows *rows, const int32_t *nodes, uint32_t count)
{
	const EntryValues *known = rows->query->entry_values;

	for (EntryValues *next, *wanted = list_candidates(rows, nodes, count); wanted != NULL;
		 wanted = next)
	{
		next = (EntryValues *) wanted->next;
		if (!pays(rows, wanted->node, wanted->column) || !fill_values(rows, wanted))
			continue;
		shorten_values(rows->work, wanted);
		wanted->next = known;
		known = wanted;
	}
	if (known == rows->query->entry_values)
		return false;

	Query *query = query_copy(rows->work, rows->query, 0);

	query->entry_values = known;
	rows->query = query;
	rows->nodes = infer_facts(rows);
	return true;
}
