/*
 * columns.c
 *	  Giving rows more columns, and the compute operator, which does no more than that.
 */
#include "engine/expr/compile.h"
#include "engine/operators/columns.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"

/* So that every array in a piece of memory begins at a multiple of 16 bytes. */
#define PADDING_ROWS 128

ColumnView
packed_column(const Facts *facts, ValueType type)
{
	ColumnView column = column_for(facts, type);
	Range range = range_is_empty(facts->bounds.range) ? (Range){0, 0} : facts->bounds.range;
	uint64_t span = (uint64_t) range.max - (uint64_t) range.min;

	if (column.layout != LAYOUT_VALUE && column.layout != LAYOUT_FLOAT)
	{
		column.base = range.min;
		column.width = span <= UINT8_MAX ? 1 : span <= UINT16_MAX ? 2 : span <= UINT32_MAX ? 4 : 8;
	}
	return column;
}

void
allocate_columns(Work *work, Owned **owned, ColumnView *columns, const Facts *facts,
				 uint32_t n_columns, uint64_t n_rows)
{
	size_t n_padded = round_up(n_rows, PADDING_ROWS);
	size_t bytes = 0;

	for (uint32_t c = 0; c < n_columns; c++)
		bytes +=
			n_padded * columns[c].width + (needs_bitmap(&columns[c], &facts[c]) ? n_padded / 8 : 0);

	uint8_t *next = n_columns > 0 ? rows_allocate(work, owned, bytes) : NULL;

	for (uint32_t c = 0; c < n_columns && next != NULL; c++)
	{
		columns[c].data = next;
		next += n_padded * columns[c].width;
		if (needs_bitmap(&columns[c], &facts[c]))
		{
			columns[c].valid = (const uint64_t *) next;
			next += n_padded / 8;
		}
	}
}

/* The part of an array by id that belongs to a chunk. */
static ColumnView
chunk_part(ColumnView column, const ChunkView *chunk)
{
	size_t first = (size_t) chunk->first_tile * TILE_ROWS;

	if (column.data != NULL)
		column.data = (const uint8_t *) column.data + first * column.width;
	if (column.valid != NULL)
		column.valid += first / 64;
	return column;
}

void
rows_add_columns(Rows *rows, const ColumnView *columns, const Facts *facts, uint32_t n_columns)
{
	RowSource host = rows->host;
	size_t n_old = host.n_columns;
	size_t n_all = n_old + n_columns;
	ColumnView *views = work_host(rows->work, host.n_chunks * n_all * sizeof(ColumnView));
	Facts *all_facts = work_host(rows->work, n_all * sizeof(Facts));

	assert(rows->filter == NO_NODE);
	for (size_t c = 0; c < n_all; c++)
	{
		all_facts[c] = c < n_old ? rows->columns[c] : facts[c - n_old];
		for (size_t k = 0; k < host.n_chunks; k++)
			views[k * n_all + c] = c < n_old ? host.columns[k * n_old + c]
											 : chunk_part(columns[c - n_old], &host.chunks[k]);
	}
	host.columns = views;
	host.n_columns = n_all;
	rows_lay_out(rows, host, all_facts);
}

/* Returns whether it can fail. */
static bool
fill_column(const Rows *rows, int32_t node, ColumnView column)
{
	ComputeStep step = {.input = rows->input, .column = column};
	Program program = {0};

	if (column.layout != LAYOUT_VALUE)
		step.strip_program = compile_for_strips(rows, node);
	if (step.strip_program == NULL)
	{
		program = compile(rows, node);
		step.program = program_upload(rows->work, program);
	}
	work_step(rows->work, step.strip_program != NULL ? STEP_compute_strip : STEP_compute_rows,
			  &step, count_ids(rows) / STRIP_ROWS);
	return program.can_fail;
}

uint32_t *
rows_store(Rows *rows, const int32_t *nodes, uint32_t n_nodes)
{
	Work *work = rows->work;
	uint32_t *positions = work_host(work, n_nodes * sizeof(uint32_t));
	ColumnView *columns = work_host(work, n_nodes * sizeof(ColumnView));
	Facts *facts = work_host(work, n_nodes * sizeof(Facts));
	uint32_t *stored = work_host(work, rows->query->n_nodes * sizeof(uint32_t)); /* position + 1 */
	uint32_t n_new = 0;
	bool can_fail = false;

	rows_settle(rows);
	for (uint32_t i = 0; i < n_nodes; i++)
	{
		if (nodes[i] == NO_NODE)
			continue;

		const ExprNode *node = &rows->query->nodes[nodes[i]];

		/* Reading a numeric that does not fit is a row error, which only a program raises. */
		if (node->op == EXPR_COLUMN && !rows->nodes[nodes[i]].bounds.unfit)
			stored[nodes[i]] = node->number + 1;
		if (stored[nodes[i]] != 0)
		{
			positions[i] = stored[nodes[i]] - 1;
			continue;
		}
		positions[i] = rows->host.n_columns + n_new;
		stored[nodes[i]] = positions[i] + 1;
		facts[n_new] = rows->nodes[nodes[i]];
		facts[n_new].bounds.unfit = false;
		columns[n_new] = packed_column(&facts[n_new], node->type);
		allocate_columns(work, &rows->owned, &columns[n_new], &facts[n_new], 1, count_ids(rows));
		can_fail |= fill_column(rows, nodes[i], columns[n_new++]);
	}
	if (can_fail)
		read_faults(rows);
	if (n_new > 0)
		rows_add_columns(rows, columns, facts, n_new);
	return positions;
}

void
bind_columns(Rows *rows, const QueryOperator *op, const uint32_t *positions)
{
	Query *query = query_copy(rows->work, rows->query, 0);

	for (ExprNode *node = query->nodes; node < query->nodes + query->n_nodes; node++)
		if (is_column(node) && node->detail == op - query->operators)
			node->number = positions[node->number];
	rows->query = query;
	rows->makers |= operator_bit(query, op);
}

void
rows_add_flag(Rows *rows, const QueryOperator *op, const uint64_t *bitmap)
{
	Facts facts = {.bounds = bounds_of((Range){0, 1}, 0)};
	ComputeStep step = {
		.input = rows->input, .bits = bitmap, .column = packed_column(&facts, VALUE_INT)};

	allocate_columns(rows->work, &rows->owned, &step.column, &facts, 1, count_ids(rows));
	work_step(rows->work, STEP_compute_strip, &step, count_ids(rows) / STRIP_ROWS);
	bind_columns(rows, op, &rows->host.n_columns);
	rows_add_columns(rows, &step.column, &facts, 1);
}

Rows
run_compute(const Job *job, const QueryOperator *op)
{
	Rows rows = operator_input(job, op, 0);

	bind_columns(&rows, op, rows_store(&rows, term_nodes(job->work, job->query, op), op->n_terms));
	rows.nodes = infer_facts(&rows);
	return rows;
}
