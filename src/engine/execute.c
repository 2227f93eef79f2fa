/*
 * execute.c
 *	  Running a query: expand, filter, group, filter the groups, sort and cut.
 *
 * Strings and arrays that a query builds go in an arena whose size is a guess. If it fills, the
 * query runs again with a larger one.
 */
#include "engine/execute.h"
#include "engine/aggregate.h"
#include "engine/compile.h"
#include "engine/expand.h"
#include "engine/select.h"
#include "engine/sort.h"

#define ARENA_BYTES_PER_STRING 80
#define ARENA_BYTES_PER_ARRAY 160
#define ARENA_BYTES_PER_GETTER 1 /* only maps, pieces and nested message indexes need any */
#define ARENA_LEAST_ROWS 1024
#define ARENA_GROWTH 4

/* The first arena takes no more than this fraction of the free memory. */
#define ARENA_MEMORY_SHARE 4

static void
run_stages(Stage table, Result *result)
{
	const QueryHeader *header = &table.query->header;
	Stage stage = expand_rows(table);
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

/* 0 only if the query builds nothing. */
static uint64_t
first_arena_size(const Stage *stage)
{
	static const uint8_t guesses[EXPR_OP_COUNT] = {
		[EXPR_CONCAT] = ARENA_BYTES_PER_STRING,	  [EXPR_REVERSE_UTF8] = ARENA_BYTES_PER_STRING,
		[EXPR_SORT_KEY] = ARENA_BYTES_PER_STRING, [EXPR_PROTOBUF_LIST] = ARENA_BYTES_PER_ARRAY,
		[EXPR_PROTOBUF] = ARENA_BYTES_PER_GETTER, [EXPR_UNFRAME] = ARENA_BYTES_PER_GETTER};
	uint64_t row_bytes = 0;

	for (uint32_t n = 0; n < stage->query->header.n_nodes; n++)
		row_bytes += guesses[stage->query->nodes[n].op];
	return CORE_MIN(row_bytes * CORE_MAX(stage->n_rows, ARENA_LEAST_ROWS),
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
	Query query;

	if (!source_choose_pages(source, reader))
		return;

	const QueryHeader *message = (const QueryHeader *) reader->next;

	if (!query_read(reader, source->columns, source->n_columns, &query) ||
		!source_meets_needs(source, message, reader->work))
		return;
	backend.stopwatch(query.header.timed);

	Stage stage = source_stage(source, reader->work);

	stage.query = &query;

	uint64_t arena_size = first_arena_size(&stage);

	if (arena_size > 0)
		run_with_arena(&stage, arena_size, result);
	else
		run_stages(stage, result);
	result->longest_string = source->longest_string;
}
