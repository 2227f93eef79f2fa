/*
 * unnest.c
 *	  The unnest operator. Its rows are one chunk, with only the columns that are read later.
 *
 * They keep the positions of their parents' columns, and its own follow. A later getter of the
 * parent's message would walk it again for each element. So that is evaluated with the arrays and
 * becomes one more column, in a copy of the query.
 */
#include "engine/expr/compile.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

/* Row ids have 32 bits, and a chunk is padded to a whole tile. */
#define MAX_UNNESTED_ROWS (UINT32_MAX - TILE_ROWS)

/* Any more are evaluated for each element. */
#define MAX_PARENT_GETTERS 120

typedef struct UnnestPlan
{
	int32_t nodes[UNNEST_MAX_LISTS + MAX_PARENT_GETTERS]; /* the lists, then the getters */
	uint32_t n_nodes;
	uint32_t n_columns;
	uint8_t *types; /* by position, the ValueType of a column that is read later */
	bool *needed;	/* and whether it is */
} UnnestPlan;

static void
mark(bool *marked, int32_t node)
{
	if (node != NO_NODE)
		marked[node] = true;
}

static bool
is_parent_getter(const Rows *parents, int32_t number)
{
	const ExprNode *node = &parents->query->nodes[number];

	if (node->op != EXPR_PROTOBUF || !parents->nodes[number].present)
		return false;
	while (node->op == EXPR_PROTOBUF || node->op == EXPR_UNFRAME)
		node = &parents->query->nodes[node->args[0]];
	return node->op == EXPR_COLUMN;
}

/* Chooses the new rows' columns, and binds the query, a copy of the parents', to them. */
static UnnestPlan
plan_columns(const Rows *parents, const QueryOperator *op, Query *query)
{
	uint16_t position = (uint16_t) (op - query->operators);
	uint32_t n_old = parents->input.source.n_columns;
	uint32_t most_columns = n_old + op->n_terms + 1 + MAX_PARENT_GETTERS;
	bool *later = later_terms(parents->work, query, position);
	UnnestPlan plan = {.n_columns = n_old + op->n_terms + 1,
					   .types = work_host(parents->work, most_columns),
					   .needed = work_host(parents->work, most_columns)};

	/* A value for each entry is found by a message's code, which the new rows may not have. */
	query->entry_values = NULL;
	for (; plan.n_nodes < op->n_terms; plan.n_nodes++)
		plan.nodes[plan.n_nodes] = operator_terms(query, op)[plan.n_nodes].node;
	for (int32_t n = (int32_t) query->n_nodes - 1; n >= 0; n--)
	{
		ExprNode *node = &query->nodes[n];

		if (is_column(node) && node->detail == position)
			node->number += n_old;
		else if (later[n] && plan.n_columns < most_columns && is_parent_getter(parents, n))
		{
			plan.nodes[plan.n_nodes++] = n;
			*node = (ExprNode){.op = EXPR_COLUMN,
							   .type = node->type,
							   .detail = position,
							   .args = {NO_NODE, NO_NODE, NO_NODE},
							   .number = plan.n_columns++};
		}
		if (!later[n])
			continue;
		for (int i = 0; i < EXPR_MAX_OPERANDS; i++)
			mark(later, node->args[i]);
		if (is_column(node) && (node->detail == position || parents->nodes[n].present))
		{
			plan.needed[node->number] = true;
			plan.types[node->number] = node->op == EXPR_CODE ? VALUE_STRING : node->type;
		}
	}
	return plan;
}

static ColumnView
fill_column(Work *work, UnnestStep *step, const Facts *facts, ValueType type)
{
	uint64_t n_rows = round_up(step->n_rows, 64);
	ColumnView *column = &step->column;

	*column = column_for(facts, type);
	column->data = work_allocate(work, n_rows * column->width);
	column->valid = work_allocate(work, bitmap_bytes(n_rows));
	work_zero(work, (void *) column->valid, bitmap_bytes(n_rows));
	work_step(work, STEP_fill_row, step, n_rows);
	work_step(work, STEP_invert_nulls, step, n_rows / 64);
	return *column;
}

/* Evaluates all the arrays in one pass, and waits once to learn how many rows they make. */
static void
count_rows(Rows *rows, const QueryOperator *op, const UnnestPlan *plan, UnnestStep *step)
{
	Work *work = rows->work;
	RowList parents = list_rows(rows);

	step->n_arrays = op->n_terms;
	step->of_parents = compile_arrays(rows, plan->nodes, plan->n_nodes);
	step->of_parents.ids = parents.ids;
	step->of_parents.values =
		work_allocate(work, (size_t) parents.count * plan->n_nodes * sizeof(Value));
	step->starts = work_allocate(work, ((size_t) parents.count + 1) * sizeof(uint64_t));
	step->outer = op->number != 0;
	work_step(work, STEP_count_elements, step, parents.count);

	uint64_t n_rows = work_total(work, step->starts, parents.count);

	read_faults(rows);
	if (n_rows > MAX_UNNESTED_ROWS)
		work_fail(work, STATUS_UNSUPPORTED, "the arrays have more than four billion elements");
	step->n_rows = work_failed(work) ? 0 : n_rows;
	step->parents = work_allocate(work, step->n_rows * sizeof(uint32_t));
	work_step(work, STEP_name_parent, step, parents.count);
}

/* Of an element, or of its ordinal. */
static Facts
element_facts(const UnnestStep *step, ValueType type)
{
	Range range =
		step->origin == ORIGIN_ORDINAL ? (Range){1, CORE_MAX(step->n_rows, 1)} : FULL_RANGE;
	Facts facts = {.bounds = bounds_of(range, 0), .nullable = true};

	facts.bounds.irregular = type == VALUE_NUMERIC;
	return facts;
}

Rows
run_unnest(const Job *job, const QueryOperator *op)
{
	Work *work = job->work;
	Rows parents = operator_input(job, op, 0);
	Query *query = query_copy(work, parents.query, 0);
	UnnestPlan plan = plan_columns(&parents, op, query);
	uint32_t n_old = parents.input.source.n_columns;
	uint32_t ordinal = n_old + op->n_terms;
	ColumnView *columns = work_host(work, plan.n_columns * sizeof(ColumnView));
	Facts *facts = work_host(work, plan.n_columns * sizeof(Facts));
	UnnestStep step = {0};

	count_rows(&parents, op, &plan, &step);
	for (uint32_t c = 0; c < plan.n_columns; c++)
	{
		ValueType type = (ValueType) plan.types[c];

		step.origin = c < n_old		 ? ORIGIN_PARENT
					  : c < ordinal	 ? ORIGIN_ELEMENT
					  : c == ordinal ? ORIGIN_ORDINAL
									 : ORIGIN_GETTER;
		step.position = c < n_old ? c : c - n_old - (c > ordinal);
		facts[c] = c < n_old	 ? parents.columns[c]
				   : c > ordinal ? parents.nodes[plan.nodes[step.position]]
								 : element_facts(&step, type);
		if (plan.needed[c])
			columns[c] = fill_column(work, &step, &facts[c], type);
	}
	work_release(work, step.parents);
	work_release(work, step.starts);
	work_release(work, step.of_parents.values);
	rows_release(&parents);
	return rows_of_columns(&parents, query, parents.makers | operator_bit(query, op), columns,
						   facts, plan.n_columns, step.n_rows);
}
