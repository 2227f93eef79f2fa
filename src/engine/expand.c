/*
 * expand.c
 *	  A query's expansions. The new rows become one chunk, which later stages read as a table.
 *
 * A getter of the expanded row would walk its message again for each element. So it is evaluated
 * with the arrays and becomes one more column, in a copy of the query.
 */
#include "engine/expand.h"
#include "engine/compile.h"
#include "engine/select.h"

/* Row ids have 32 bits, and a chunk is padded to a whole tile. */
#define MAX_EXPANDED_ROWS (UINT32_MAX - TILE_ROWS)

/* Of one expansion. Any more are evaluated for each element. */
#define MAX_PARENT_GETTERS 120

typedef struct Expander
{
	Query query;
	ExprNode *nodes; /* the query's, which may be changed */
	uint8_t *types;	 /* likewise, of its columns */
	Facts *facts;	 /* of its columns */
} Expander;

typedef struct ExpansionPlan
{
	int32_t nodes[EXPANSION_MAX_LISTS + MAX_PARENT_GETTERS]; /* the lists, then the getters */
	uint32_t n_nodes;
	bool *needed; /* for each column, whether anything reads it later */
} ExpansionPlan;

static void
mark(bool *needed, int32_t node)
{
	if (node != NO_NODE)
		needed[node] = true;
}

/* For each node, whether it is a whole expression that is evaluated after this expansion. */
static bool *
roots_after(const Stage *stage, uint32_t expansion)
{
	const Query *query = stage->query;
	const QueryHeader *header = &query->header;
	bool *nodes = work_host(stage->work, header->n_nodes);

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

	return nodes;
}

static bool
is_parent_getter(const Stage *stage, const ExprNode *node)
{
	if (node->op != EXPR_PROTOBUF)
		return false;
	while (node->op == EXPR_PROTOBUF || node->op == EXPR_UNFRAME)
		node = &stage->query->nodes[node->args[0]];
	return node->op == EXPR_COLUMN && node->number < stage->input.source.n_columns;
}

static ExpansionPlan
plan_expansion(const Stage *stage, uint32_t number)
{
	const Query *query = stage->query;
	const QueryExpansion *expansion = &query->expansions[number];
	bool *later = roots_after(stage, number);
	ExpansionPlan plan = {.n_nodes = expansion->n_lists,
						  .needed = work_host(stage->work, query->n_columns)};

	memcpy(plan.nodes, expansion->lists, sizeof(expansion->lists));
	for (uint32_t n = query->header.n_nodes; n-- > 0;)
	{
		const ExprNode *node = &query->nodes[n];

		if (!later[n])
			continue;
		if (node->op == EXPR_COLUMN || node->op == EXPR_CODE)
			plan.needed[node->number] = true;
		else if (plan.n_nodes < expansion->n_lists + MAX_PARENT_GETTERS &&
				 is_parent_getter(stage, node))
			plan.nodes[plan.n_nodes++] = (int32_t) n;
		else
			for (int i = 0; i < 3; i++)
				mark(later, node->args[i]);
	}
	return plan;
}

/* Turns nodes into the columns from "first" on, before those of later expansions. */
static void
insert_columns(Expander *expander, const Facts *node_facts, const int32_t *nodes, uint32_t count,
			   uint32_t first)
{
	Query *query = &expander->query;

	memmove(expander->types + first + count, expander->types + first, query->n_columns - first);
	query->n_columns += count;
	for (uint32_t n = 0; n < query->header.n_nodes; n++)
		if (expander->nodes[n].op == EXPR_COLUMN && expander->nodes[n].number >= first)
			expander->nodes[n].number += count;
	for (uint32_t i = 0; i < count; i++)
	{
		ExprNode *node = &expander->nodes[nodes[i]];

		*node = (ExprNode){.op = EXPR_COLUMN,
						   .type = node->type,
						   .args = {NO_NODE, NO_NODE, NO_NODE},
						   .number = first + i};
		expander->types[first + i] = node->type;
		expander->facts[first + i] = node_facts[nodes[i]];
	}
}

/* Lays the column out as in a table's chunk, so that the same facts lead to the same loops. */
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
count_rows(Stage *stage, const QueryExpansion *expansion, const ExpansionPlan *plan,
		   ExpandStep *step)
{
	Work *work = stage->work;

	compile_filter(stage, expansion->filter);

	RowList parents = select_rows(stage);

	step->n_arrays = expansion->n_lists;
	step->of_parents = compile_arrays(stage, plan->nodes, plan->n_nodes);
	step->of_parents.ids = parents.ids;
	step->of_parents.values =
		work_allocate(work, (size_t) parents.count * plan->n_nodes * sizeof(Value));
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

/* Of an element, or of its ordinal. */
static Facts
element_facts(const ExpandStep *step, ValueType type)
{
	Range range =
		step->origin == ORIGIN_ORDINAL ? (Range){1, CORE_MAX(step->n_rows, 1)} : FULL_RANGE;
	Facts facts = {.bounds = bounds_of(range, 0), .nullable = true};

	facts.bounds.irregular = type == VALUE_NUMERIC;
	return facts;
}

static Stage
expand_once(Stage stage, uint32_t number, Expander *expander)
{
	Work *work = stage.work;
	const QueryExpansion *expansion = &stage.query->expansions[number];
	ExpansionPlan plan = plan_expansion(&stage, number);
	uint32_t n_old = stage.input.source.n_columns;
	uint32_t ordinal = n_old + expansion->n_lists;
	uint32_t n_columns = n_old + plan.n_nodes + 1;
	ColumnView *columns = work_host(work, n_columns * sizeof(ColumnView));
	ExpandStep step = {0};

	count_rows(&stage, expansion, &plan, &step);
	insert_columns(expander, stage.nodes, plan.nodes + expansion->n_lists,
				   plan.n_nodes - expansion->n_lists, ordinal + 1);
	for (uint32_t c = 0; c < n_columns; c++)
	{
		ValueType type = (ValueType) expander->types[c];

		step.origin = c < n_old		 ? ORIGIN_PARENT
					  : c < ordinal	 ? ORIGIN_ELEMENT
					  : c == ordinal ? ORIGIN_ORDINAL
									 : ORIGIN_GETTER;
		step.position = c < n_old ? c : c - n_old - (c > ordinal);
		if (c >= n_old && c <= ordinal)
			expander->facts[c] = element_facts(&step, type);
		if (c > ordinal || plan.needed[c])
			columns[c] = fill_column(work, &step, &expander->facts[c], type);
	}
	work_release(work, step.parents);
	work_release(work, step.starts);
	work_release(work, step.of_parents.values);

	Stage expanded = stage_of_columns(&stage, columns, n_columns, step.n_rows);

	expanded.columns = expander->facts;
	return expanded;
}

/* The stage then reads the expander's copies. */
static Expander *
create_expander(Stage *stage)
{
	Work *work = stage->work;
	const Query *query = stage->query;
	size_t most_columns = query->n_columns + query->header.n_expansions * MAX_PARENT_GETTERS;
	size_t node_bytes = query->header.n_nodes * sizeof(ExprNode);
	Expander *expander = work_host(work, sizeof(Expander));

	*expander = (Expander){.query = *query,
						   .nodes = work_host(work, node_bytes),
						   .types = work_host(work, most_columns),
						   .facts = work_host(work, most_columns * sizeof(Facts))};
	expander->query.nodes = memcpy(expander->nodes, query->nodes, node_bytes);
	expander->query.column_types = memcpy(expander->types, query->column_types, query->n_columns);
	stage->columns =
		memcpy(expander->facts, stage->columns, stage->input.source.n_columns * sizeof(Facts));
	stage->query = &expander->query;
	return expander;
}

Stage
expand_rows(Stage stage)
{
	uint32_t n_expansions = stage.query->header.n_expansions;
	Expander *expander = n_expansions > 0 ? create_expander(&stage) : NULL;

	stage.nodes = infer_facts(&stage);
	for (uint32_t e = 0; e < n_expansions; e++)
	{
		stage = expand_once(stage, e, expander);
		stage.nodes = infer_facts(&stage);
	}
	return stage;
}
