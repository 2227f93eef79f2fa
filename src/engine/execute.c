/*
 * execute.c
 *	  Running a query: filter, group, filter the groups, sort and cut.
 *
 * Strings that a query builds go in an arena whose size is a guess. If it fills, the query runs
 * again with a larger one.
 */
#include "engine/execute.h"
#include "engine/aggregate.h"
#include "engine/compile.h"
#include "engine/select.h"
#include "engine/sort.h"

#define ARENA_BYTES_PER_STRING 80
#define ARENA_GROWTH 4

/* The first arena takes no more than this fraction of the free memory. */
#define ARENA_MEMORY_SHARE 4

static void
run_stages(Stage stage, Result *result)
{
	const QueryHeader *header = &stage.query->header;
	bool filter_can_fail = compile_filter(&stage, header->filter);

	if (header->grouped)
	{
		stage = aggregate_rows(&stage);
		filter_can_fail = compile_filter(&stage, header->having);
	}

	RowList rows = select_rows(&stage);

	if (filter_can_fail)
		read_faults(&stage);
	result_prepare(result, &stage, rows);
	if (header->n_sort_keys > 0)
		rows = sort_rows(&stage, rows);
	rows.count = CORE_MIN(rows.count, header->limit);
	result_set_rows(result, rows);
}

/* 0 only if the query builds no strings. */
static uint64_t
first_arena_size(const Stage *stage)
{
	uint64_t n_builders = 0;

	for (uint32_t n = 0; n < stage->query->header.n_nodes; n++)
	{
		ExprOp op = (ExprOp) stage->query->nodes[n].op;

		n_builders += op == EXPR_CONCAT || op == EXPR_REVERSE_UTF8 || op == EXPR_SORT_KEY;
	}
	return CORE_MIN(n_builders * (stage->n_rows + 1) * ARENA_BYTES_PER_STRING,
					(memory_limit() - memory_used()) / ARENA_MEMORY_SHARE + 1);
}

static void
run_with_arena(Stage *stage, uint64_t size, Result *result)
{
	Work *work = stage->work;
	Arena *arena = &stage->input.arena;

	arena->used = work_allocate(work, sizeof(uint64_t));
	while (!work_failed(work))
	{
		const Allocation *mark = work_mark(work);
		uint64_t wanted;

		arena->size = size;
		arena->bytes = work_allocate(work, size);
		work_zero(work, arena->used, sizeof(uint64_t));
		run_stages(*stage, result);
		if (work->status != STATUS_NO_MEMORY || arena->bytes == NULL)
			return;
		backend.download(&wanted, arena->used, sizeof(wanted));
		backend.wait();
		if (wanted <= size)
			return;

		work_roll_back(work, mark);
		work_zero(work, stage->input.faults, sizeof(uint32_t));
		memset(stage->query->device_tables, 0, stage->query->header.n_nodes * sizeof(Value));
		size = CORE_MAX(wanted + wanted / 2,
						CORE_MIN(size * ARENA_GROWTH, (memory_limit() - memory_used()) / 2));
	}
}

void
execute_query(Source *source, Reader *reader, Result *result)
{
	const RunRequest *request = reader_take(reader, 1, sizeof(RunRequest));
	const uint64_t *blocks = request == NULL ? NULL : reader_bitmap(reader, request->n_blocks);
	Query query;

	if (blocks == NULL || !query_read(reader, source->columns, source->n_columns, &query))
		return;
	backend.stopwatch(query.header.timed);

	Stage stage = source_stage(source, reader->work, blocks, request->n_blocks);

	stage.query = &query;
	stage.nodes = infer_facts(&stage);

	uint64_t arena_size = first_arena_size(&stage);

	if (arena_size > 0)
		run_with_arena(&stage, arena_size, result);
	else
		run_stages(stage, result);
}
