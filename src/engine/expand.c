/*
 * expand.c
 *	  A query's expansions. The new rows become one chunk, which later stages read as a table.
 */
#include "engine/expand.h"
#include "engine/compile.h"
#include "engine/select.h"

/* Row ids have 32 bits, and a chunk is padded to a whole tile. */
#define MAX_EXPANDED_ROWS (UINT32_MAX - TILE_ROWS)

static void
mark(bool *needed, int32_t node)
{
	if (node != NO_NODE)
		needed[node] = true;
}

/* For each column, whether anything reads it after this expansion. */
static const bool *
columns_needed_after(const Stage *stage, uint32_t expansion)
{
	const Query *query = stage->query;
	const QueryHeader *header = &query->header;
	bool *nodes = work_host(stage->work, header->n_nodes);
	bool *columns = work_host(stage->work, query->n_columns);

	for (uint32_t e = expansion + 1; e < header->n_expansions; e++)
	{
		mark(nodes, query->expansions[e].filter);
		for (uint32_t l = 0; l < query->expansions[e].n_lists; l++)
			mark(nodes, query->expansions[e].lists[l]);
	}
	mark(nodes, header->filter);
	for (uint32_t k = 0; k < header->n_keys; k++)
		mark(nodes, query->keys[k]);
	for (uint32_t a = 0; a < header->n_aggregates; a++)
		if (query->aggregates[a].kind != AGGREGATE_COUNT_ROWS)
			mark(nodes, query->aggregates[a].arg);
	for (uint32_t k = 0; k < header->n_sort_keys; k++)
		mark(nodes, query->sort_keys[k].node);
	for (uint32_t o = 0; o < header->n_outputs; o++)
		mark(nodes, query->outputs[o]);

	for (uint32_t n = header->n_nodes; n-- > 0;)
	{
		const ExprNode *node = &query->nodes[n];

		for (int i = 0; i < 3 && nodes[n]; i++)
			mark(nodes, node->args[i]);
		if (nodes[n] && (node->op == EXPR_COLUMN || node->op == EXPR_CODE))
			columns[node->number] = true;
	}
	return columns;
}

/* Lays the column out as a chunk of the table would, so that the same facts lead to the same loops.
 */
static ColumnView
fill_column(Work *work, ExpandStep *step, const Facts *facts, ValueType type)
{
	uint64_t n_rows = round_up(step->n_rows, 64);
	ColumnView *column = &step->column;

	*column = facts->dictionary;
	column->layout = facts->dictionary.offsets != NULL							   ? LAYOUT_CODE
					 : type == VALUE_INT										   ? LAYOUT_INT
					 : type == VALUE_FLOAT										   ? LAYOUT_FLOAT
					 : type == VALUE_NUMERIC && bounds_are_integral(facts->bounds) ? LAYOUT_DECIMAL
																				   : LAYOUT_VALUE;
	column->scale = facts->bounds.max_scale;
	column->width = column->layout == LAYOUT_VALUE ? sizeof(Value) : sizeof(int64_t);
	column->data = work_allocate(work, n_rows * column->width);
	column->valid = work_allocate(work, bitmap_bytes(n_rows));
	work_step(work, STEP_fill_strip, step, n_rows / STRIP_ROWS);
	return *column;
}

/* Evaluates all the arrays in one pass, and waits once to learn how many rows they make. */
static void
count_rows(Stage *stage, const QueryExpansion *expansion, ExpandStep *step)
{
	Work *work = stage->work;

	compile_filter(stage, expansion->filter);

	RowList parents = select_rows(stage);

	step->arrays = compile_arrays(stage, expansion->lists, expansion->n_lists);
	step->arrays.ids = parents.ids;
	step->arrays.values =
		work_allocate(work, (size_t) parents.count * expansion->n_lists * sizeof(Value));
	step->starts = work_allocate(work, ((size_t) parents.count + 1) * sizeof(uint64_t));
	step->outer = expansion->outer != 0;
	work_step(work, STEP_count_elements, step, parents.count);

	uint64_t n_rows = work_total(work, step->starts, parents.count);

	read_faults(stage);
	if (n_rows > MAX_EXPANDED_ROWS)
		work_fail(work, STATUS_UNSUPPORTED, "the arrays have more than four billion elements");
	step->n_rows = work_failed(work) ? 0 : n_rows;
	step->parents = work_allocate(work, step->n_rows * sizeof(uint32_t));
	work_step(work, STEP_name_parent, step, parents.count);
}

static Stage
expand_once(Stage stage, uint32_t number, Facts *facts)
{
	Work *work = stage.work;
	const Query *query = stage.query;
	const QueryExpansion *expansion = &query->expansions[number];
	const bool *needed = columns_needed_after(&stage, number);
	uint32_t n_old = stage.input.source.n_columns;
	uint32_t n_columns = n_old + expansion->n_lists + 1;
	ColumnView *columns = work_host(work, n_columns * sizeof(ColumnView));
	ExpandStep step = {0};

	count_rows(&stage, expansion, &step);
	for (uint32_t c = 0; c < n_columns; c++)
	{
		ValueType type = (ValueType) query->column_types[c];

		step.origin = c < n_old			  ? ORIGIN_PARENT
					  : c + 1 < n_columns ? ORIGIN_ELEMENT
										  : ORIGIN_ORDINAL;
		step.position = c < n_old ? c : c - n_old;
		if (c >= n_old)
			facts[c] = (Facts){.bounds = bounds_of(FULL_RANGE, 0), .nullable = true};
		if (step.origin == ORIGIN_ELEMENT)
			facts[c].bounds.irregular = type == VALUE_NUMERIC;
		if (step.origin == ORIGIN_ORDINAL)
			facts[c].bounds.range = (Range){1, CORE_MAX(step.n_rows, 1)};
		if (needed[c])
			columns[c] = fill_column(work, &step, &facts[c], type);
	}
	work_release(work, step.parents);
	work_release(work, step.starts);
	work_release(work, step.arrays.values);

	Stage expanded = stage_of_columns(&stage, columns, n_columns, step.n_rows);

	expanded.columns = facts;
	return expanded;
}

Stage
expand_rows(Stage stage)
{
	const Query *query = stage.query;
	Facts *facts = work_host(stage.work, query->n_columns * sizeof(Facts));

	stage.columns = memcpy(facts, stage.columns, stage.input.source.n_columns * sizeof(Facts));
	stage.nodes = infer_facts(&stage);
	for (uint32_t e = 0; e < query->header.n_expansions; e++)
	{
		stage = expand_once(stage, e, facts);
		stage.nodes = infer_facts(&stage);
	}
	return stage;
}
