/*
 * execute.c
 *	  Running a query's operators, inputs first.
 *
 * Strings and arrays that a query builds go in an arena whose size is a guess. If it fills, the
 * query runs again with a larger one.
 */
#include "engine/operators/execute.h"
#include "engine/operators/operators.h"
#include "engine/operators/query_check.h"

#define ARENA_LEAST_ROWS 1024
#define ARENA_GROWTH 4

/* The first arena takes no more than this fraction of the free memory. */
#define ARENA_MEMORY_SHARE 4

static OperatorRoutine *const routines[OPERATOR_KIND_COUNT] = {
	[OPERATOR_SCAN] = run_scan,			  [OPERATOR_FILTER] = run_filter,
	[OPERATOR_PROJECT] = run_project,	  [OPERATOR_UNNEST] = run_unnest,
	[OPERATOR_AGGREGATE] = run_aggregate, [OPERATOR_SORT] = run_sort,
	[OPERATOR_LIMIT] = run_limit,
};

static void
run_operators(const Job *job, Result *result)
{
	const Query *query = job->query;

	for (uint32_t o = 0; o < query->n_operators && !work_failed(job->work); o++)
		job->results[o] = routines[query->operators[o].kind](job, &query->operators[o]);
	if (!work_failed(job->work))
		result_start(result, &job->results[query->n_operators - 1]);
}

/* 0 only if the query builds nothing. */
static uint64_t
first_arena_size(const Query *query, uint64_t n_rows)
{
	uint64_t row_bytes = 0;

	for (uint32_t n = 0; n < query->n_nodes; n++)
		row_bytes += expr_info(query->nodes[n].op)->arena_bytes;
	return CORE_MIN(row_bytes * CORE_MAX(n_rows, ARENA_LEAST_ROWS),
					(memory_limit() - memory_used()) / ARENA_MEMORY_SHARE + 1);
}

static void
run_with_arena(Job *job, uint64_t size, Result *result)
{
	Work *work = job->work;
	Arena *arena = &job->arena;

	arena->used = work_allocate(work, sizeof(uint64_t));
	while (!work_failed(work))
	{
		const Allocation *mark = work_mark(work);
		uint64_t wanted;

		arena->size = size;
		arena->bytes = work_allocate(work, size);
		work_zero(work, arena->used, sizeof(uint64_t));
		run_operators(job, result);
		if (work->status != STATUS_NO_MEMORY || arena->bytes == NULL)
			return;
		backend.download(&wanted, arena->used, sizeof(wanted));
		backend.wait();
		if (wanted <= size)
			return;

		work_roll_back(work, mark);
		work_zero(work, job->faults, sizeof(uint32_t));
		memset(job->query->device_tables, 0, job->query->n_nodes * sizeof(Value));
		size = CORE_MAX(wanted + wanted / 2,
						CORE_MIN(size * ARENA_GROWTH, (memory_limit() - memory_used()) / 2));
	}
}

void
execute_query(Source *const *sources, uint32_t n_sources, Reader *reader, Result *result)
{
	Work *work = reader->work;
	uint64_t n_rows = 0;
	Query query;

	for (uint32_t s = 0; s < n_sources; s++)
	{
		if (!source_choose_pages(sources[s], reader))
			return;
		n_rows = CORE_MAX(n_rows, source_count_rows(sources[s]));
	}
	if (!query_read(reader, sources, n_sources, &query))
		return;
	backend.stopwatch(query.timed);

	Job job = {.work = work,
			   .query = &query,
			   .sources = sources,
			   .faults = work_upload(work, &(uint32_t){0}, sizeof(uint32_t)),
			   .results = work_host(work, query.n_operators * sizeof(Rows))};
	uint64_t arena_size = first_arena_size(&query, n_rows);

	if (arena_size > 0)
		run_with_arena(&job, arena_size, result);
	else
		run_operators(&job, result);
	result->longest_string = 0;
	for (uint32_t s = 0; s < n_sources; s++)
		result->longest_string = CORE_MAX(result->longest_string, sources[s]->longest_string);
}
