/*
 * execute.c
 *	  Running a query's operators, inputs first.
 *
 * Strings and arrays that a query builds go in an arena whose size is a guess. If it fills, the
 * query runs again with a larger one.
 */
#include "engine/operators/columns.h"
#include "engine/operators/execute.h"
#include "engine/operators/operators.h"
#include "engine/operators/query_check.h"
#include "engine/operators/select.h"

#define ARENA_LEAST_ROWS 1024
#define ARENA_GROWTH 4

/* The first arena takes no more than this fraction of the free memory. */
#define ARENA_MEMORY_SHARE 4

static OperatorRoutine *const routines[OPERATOR_KIND_COUNT] = {
	[OPERATOR_SCAN] = run_scan,			  [OPERATOR_FILTER] = run_filter,
	[OPERATOR_PROJECT] = run_project,	  [OPERATOR_UNNEST] = run_unnest,
	[OPERATOR_AGGREGATE] = run_aggregate, [OPERATOR_SORT] = run_sort,
	[OPERATOR_LIMIT] = run_limit,		  [OPERATOR_JOIN] = run_join,
	[OPERATOR_COMPUTE] = run_compute,	  [OPERATOR_APPEND] = run_append,
	[OPERATOR_WINDOW] = run_window,
};

Rows
operator_input(const Job *job, const QueryOperator *op, int side)
{
	int32_t input = op->inputs[side];
	bool heeds_order =
		op->kind == OPERATOR_SORT || op->kind == OPERATOR_LIMIT || op->kind == OPERATOR_PROJECT;

	assert(input != NO_OPERATOR);

	Rows rows = job->results[input];

	if (job->n_readers[input] > 1)
		rows.owned = NULL;
	if (rows.is_ordered && !heeds_order)
		return gather_listed(job->query, &rows, later_terms(job->work, job->query, input));
	return rows;
}

static bool
is_inner_join(const QueryOperator *op)
{
	return op->kind == OPERATOR_JOIN && op->number == JOIN_KIND_INNER;
}

bool
is_deferred(const Job *job, int32_t position)
{
	const Query *query = job->query;

	if (!is_inner_join(&query->operators[position]) || job->n_readers[position] != 1)
		return false;
	for (const QueryOperator *op = query->operators + position + 1;; op++)
		if (op->inputs[0] == position || op->inputs[1] == position)
			return is_inner_join(op);
}

void
report_operator(const Job *job, int32_t position, Rows *rows, uint64_t start_ns)
{
	OperatorReport *report = &job->reports[position];

	if (!job->query->reported || work_failed(job->work))
		return;
	if (!rows->is_ordered)
		rows_settle(rows);
	report->rows = rows->is_ordered ? rows->list.count : rows->n_rows;
	if (job->query->timed)
	{
		backend.wait();
		report->time = (double) (clock_ns() - start_ns) / 1e6;
	}
}

static void
run_operator(const Job *job, int32_t position)
{
	const QueryOperator *op = &job->query->operators[position];
	Rows *rows = &job->results[position];
	uint64_t start_ns = job->query->reported ? clock_ns() : 0;

	job->reports[position] = (OperatorReport){.inputs = {op->inputs[0], op->inputs[1]}};
	if (is_deferred(job, position))
		return;
	*rows = routines[op->kind](job, op);

	/* Each reader would otherwise test the filter again. */
	if (job->n_readers[position] > 1 && !rows->is_ordered && !work_failed(job->work))
		rows_settle(rows);

	/* A join reports for itself, and for those that were deferred to it. */
	if (op->kind != OPERATOR_JOIN)
		report_operator(job, position, rows, start_ns);
}

static uint32_t *
count_readers(Work *work, const Query *query)
{
	uint32_t *n_readers = work_host(work, query->n_operators * sizeof(uint32_t));

	for (const QueryOperator *op = query->operators; op < query->operators + query->n_operators;
		 op++)
		for (uint32_t i = 0; i < count_inputs(op); i++)
			n_readers[op->inputs[i]]++;
	return n_readers;
}

static void
run_operators(const Job *job, Result *result)
{
	const Query *query = job->query;

	for (uint32_t o = 0; o < query->n_operators && !work_failed(job->work); o++)
		run_operator(job, (int32_t) o);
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
			   .longest_string = &result->longest_string,
			   .results = work_host(work, query.n_operators * sizeof(Rows)),
			   .n_readers = count_readers(work, &query),
			   .reports = work_host(work, query.n_operators * sizeof(OperatorReport))};
	uint64_t arena_size = first_arena_size(&query, n_rows);

	result->longest_string = 0;
	if (arena_size > 0)
		run_with_arena(&job, arena_size, result);
	else
		run_operators(&job, result);
	result->reports = job.reports;
	result->n_reports = query.n_operators;
	for (uint32_t s = 0; s < n_sources; s++)
		result->longest_string = CORE_MAX(result->longest_string, sources[s]->longest_string);
}
