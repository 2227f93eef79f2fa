/*
 * cost.c
 *	  What a Gpu node costs, in the planner's units.
 *
 * All of the engine's work comes before the first row, so it is start-up cost.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "planner/unnest.h"

typedef struct DeviceCosts
{
	double request; /* validation and the round trips, in multiples of cpu_tuple_cost */
	double speedup; /* of one operation on one row, over a backend */
} DeviceCosts;

static const DeviceCosts device_costs[] = {
	[DEVICE_CPU] = {.request = 8000, .speedup = 8},
	[DEVICE_CUDA] = {.request = 10000, .speedup = 1000},
};

/* Copying a value out of the engine costs one operator more for each this many bytes. */
#define BYTES_PER_OPERATOR 64

/* So few rows that nothing above their scan is worth a request. */
#define LOOKUP_ROWS 10

/* Can PostgreSQL fetch the table's few wanted rows for less than any request costs? */
bool
is_cheap_lookup(const RelOptInfo *rel)
{
	const Path *cheapest = rel->pathlist != NIL ? linitial(rel->pathlist) : NULL;

	return rel->rows <= LOOKUP_ROWS && cheapest != NULL && cheapest->param_info == NULL &&
		   cheapest->total_cost < device_costs[DEVICE_CPU].request * cpu_tuple_cost;
}

/* Validating a partition, in multiples of cpu_tuple_cost. */
#define PARTITION_COST 100

void
candidate_cost(const Candidate *candidate, Path *path)
{
	const Offload *offload = &candidate->offload;
	const CacheEstimate *cache = &candidate->estimate;
	const DeviceCosts *device = &device_costs[cache->device];
	double heap_pages = Max((double) cache->total_pages - cache->cached_pages, 0);
	double heap_rows = candidate->tuples * heap_pages / Max(cache->total_pages, 1);
	double returned = offload->assembled ? offload->expected_groups : path->rows;
	double limit =
		offload->limit_count && candidate->residual == NIL ? candidate->root->limit_tuples : -1;

	double operations = candidate->tuples * Max(candidate->n_operations, 1);

	if (offload->unnests != NIL)
		operations += candidate_rows(candidate) * candidate->n_operations;
	if (offload->grouped)
		operations += candidate_rows(candidate) *
					  (list_length(offload->keys) + list_length(offload->aggregates));
	if (offload->sort_keys != NIL)
		operations += path->rows * log2(2 + (limit > 0 ? Min(limit, path->rows) : path->rows));

	Cost changed =
		heap_pages * seq_page_cost +
		heap_rows * (cpu_tuple_cost + 2 * cpu_operator_cost * (1 + candidate->n_columns));
	Cost per_row = cpu_tuple_cost +
				   cpu_operator_cost * (list_length(path->pathtarget->exprs) +
										(double) path->pathtarget->width / BYTES_PER_OPERATOR);
	QualCost residual;

	cost_qual_eval(&residual, candidate->residual, candidate->root);
	path->startup_cost =
		(device->request + list_length(candidate->partitions) * PARTITION_COST) * cpu_tuple_cost +
		changed + residual.startup + candidate->entries_cost +
		operations * cpu_operator_cost / device->speedup;

	/* The rows that the residual rejects are returned too. */
	if (candidate->residual != NIL && !offload->grouped)
		returned = candidate->tuples *
				   clauselist_selectivity(candidate->root, offload->filter, 0, JOIN_INNER, NULL);
	path->total_cost = path->startup_cost + returned * (per_row + residual.per_tuple);
}
