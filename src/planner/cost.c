/*
 * cost.c
 *	  What a Gpu node costs, and whether that is less than its fallback.
 *
 * The node's work is reckoned in nanoseconds, and converted at the rate of a quick backend, since a
 * needless offload is worse than a missed one. All of the engine's work but writing the outputs
 * comes before the first row, so it is start-up cost.
 * "make bench OPTIONS='--queries costs'" checks the figures.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "catalog/pg_statistic.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "cache/registry/registry.h"
#include "planner/cost.h"
#include "translate/emit.h"

/* The time that cpu_tuple_cost stands for. */
#define TUPLE_TIME 30

/* On the CPU those for each row are for one thread. */
typedef struct DeviceTimes
{
	double request;			/* validation and the round trips */
	double sort_request;	/* more, if it sorts */
	double join_request;	/* more for each join, whose steps wait for one another's counts */
	double long_value_byte; /* which one thread reads while the others wait */

	/* For each row: */
	double integer_step; /* an operator on integers, in strips */
	double strip_step;	 /* any other in strips */
	double row_step;	 /* one on numbers, in the evaluator of rows */
	double string_step;
	double getter;
	double accumulate; /* a key or an aggregate */
	double hash;	   /* more, if the groups are many or an aggregate is DISTINCT */
	double probe;	   /* a row of the larger side of a join; one of the smaller is a "hash" */
	double gather;	   /* a pair that a join gives, or tests */
	double top;		   /* a sort with a small limit */
	double sort;	   /* a key that is a number */
	double string_sort;
	double cell;		/* of the result */
	double sorted_cell; /* more, for the cache miss, however many the threads */
} DeviceTimes;

static const DeviceTimes device_times[] = {
	[DEVICE_CPU] = {.request = 250e3,
					.sort_request = 50e3,
					.join_request = 80e3,
					.long_value_byte = 1,
					.integer_step = 1,
					.strip_step = 6,
					.row_step = 12,
					.string_step = 20,
					.getter = 200,
					.accumulate = 3,
					.hash = 40,
					.probe = 8,
					.gather = 20,
					.top = 15,
					.sort = 60,
					.string_sort = 150,
					.cell = 15,
					.sorted_cell = 30},
	[DEVICE_CUDA] = {.request = 600e3,
					 .sort_request = 200e3,
					 .join_request = 250e3,
					 .long_value_byte = 300,
					 .integer_step = 0.01,
					 .strip_step = 0.05,
					 .row_step = 0.1,
					 .string_step = 0.1,
					 .getter = 1,
					 .accumulate = 0.03,
					 .hash = 0.5,
					 .probe = 0.05,
					 .gather = 0.1,
					 .top = 0.2,
					 .sort = 0.6,
					 .string_sort = 2,
					 .cell = 1},
};

/* The CPU back end gives a thread this many rows at a time. Each further thread adds a share. */
#define THREAD_ROWS 16384
#define THREAD_SHARE 0.6

/*
 * An expression of more nodes, counting repeats, is about too long for
 * engine/expr/compile_strips.c.
 */
#define STRIP_NODES 256

/* A COST_REWRITE reads its string twice, and writes another. */
#define REWRITE_STEPS 4

/* More groups than this outgrow the memory that is close to a core. */
#define FEW_GROUPS 2000

/* The backend's times. */
#define SOURCE_TIME 40e3   /* to open each table but the first */
#define PARTITION_TIME 4e3 /* to validate one */
#define PAGE_TIME 3		   /* likewise */
#define HEAP_ROW_TIME 40   /* to read a changed page's row and send it */
#define HEAP_VALUE_TIME 15 /* more for each column */
#define ROW_TIME 30		   /* to return a row */
#define VALUE_TIME 5	   /* more for each column */
#define NUMERIC_TIME 60	   /* or for one that is a numeric */
#define BYTE_TIME 0.3

/* The planner takes a function of a string for an operator, and it takes as long as several. */
#define ENTRY_FACTOR 4

Cost
cost_of(double time)
{
	return time / TUPLE_TIME * cpu_tuple_cost;
}

Cost
least_request_cost(void)
{
	return cost_of(device_times[DEVICE_CPU].request);
}

static double
step_time(const DeviceTimes *device, const Translator *translator, const ExprNode *node,
		  bool in_strips)
{
	CostClass cost = expr_info(node->op)->cost;
	ValueType operand = emitted_node_type(translator, node->args[0]);

	if (cost == COST_NOTHING || cost == COST_COLUMN)
		return cost == COST_COLUMN ? device->integer_step : 0;
	if (cost == COST_MESSAGE)
		return device->getter;
	if (cost == COST_REWRITE)
		return REWRITE_STEPS * device->string_step;
	if (cost == COST_STRING || operand == VALUE_STRING || node->type == VALUE_STRING)
		return device->string_step;
	if (!in_strips)
		return device->row_step;
	return operand == VALUE_INT && cost == COST_SIMPLE ? device->integer_step : device->strip_step;
}

/* Strips compare floats, and compute none. */
static bool
strips_have(const Translator *translator, const ExprNode *node)
{
	ValueType operand = emitted_node_type(translator, node->args[0]);
	bool computes = expr_has(node->op, EXPR_COMPUTES) || node->op == EXPR_ELEMENT;

	if (node->args[0] == NO_NODE)
		return true;
	return expr_has(node->op, EXPR_HAS_STRIPS) && operand != VALUE_STRING &&
		   !(computes && (operand == VALUE_FLOAT || node->type == VALUE_FLOAT));
}

/* One operator that strips lack, or one long expression, sends all to the evaluator of rows. */
static bool
fits_strips(const Translator *translator, int first_node)
{
	int *sizes = palloc0(translator_node_count(translator) * sizeof(int));

	for (int i = first_node; i < translator_node_count(translator); i++)
	{
		const ExprNode *node = translator_node(translator, i);

		sizes[i] = 1;
		for (int a = 0; a < EXPR_MAX_OPERANDS && node->args[a] != NO_NODE; a++)
			sizes[i] += sizes[node->args[a]];
		if (sizes[i] > STRIP_NODES || !strips_have(translator, node))
			return false;
	}
	return true;
}

/* The engine joins the conditions into one expression, of about three times their nodes. */
bool
filter_is_short(const Translator *translator, int first_node)
{
	return 3 * (translator_node_count(translator) - first_node) <= STRIP_NODES;
}

double
translation_time(const Translator *translator, int first_node, bool may_use_strips)
{
	bool in_strips = may_use_strips && fits_strips(translator, first_node);
	double time = 0;

	for (int i = first_node; i < translator_node_count(translator); i++)
		time += step_time(&device_times[registry->device], translator,
						  translator_node(translator, i), in_strips);
	return time;
}

/* The engine's time for so many rows, given one thread's time for each. */
static double
pass_time(const Candidate *candidate, double rows, double each)
{
	double threads = Min(candidate->table->estimate.threads, rows / THREAD_ROWS);

	if (candidate->table->estimate.device == DEVICE_CUDA || threads <= 1)
		return rows * each;
	return rows * each / (1 + (threads - 1) * THREAD_SHARE);
}

static double
grouping_time(const Candidate *candidate, const DeviceTimes *device, const OffloadOperator *op,
			  double rows)
{
	double groups = op->exprs != NIL ? op->rows : 0;
	double each = device->accumulate * (list_length(op->exprs) + list_length(op->aggregates));
	ListCell *cell;

	if (groups > FEW_GROUPS)
		each += device->hash;
	foreach (cell, op->aggregates)
		if (lfirst_node(Aggref, cell)->aggdistinct != NIL)
			each += device->hash;
	return pass_time(candidate, rows, each) + pass_time(candidate, groups, device->hash);
}

static double
sorting_time(const Candidate *candidate, const DeviceTimes *device, const OffloadOperator *op,
			 double rows)
{
	double limit = candidate->root->limit_tuples;
	double sorted = rows;
	double each = 0;
	ListCell *cell;

	if (op == offload_top(&candidate->offload, OPERATOR_SORT) &&
		offload_top(&candidate->offload, OPERATOR_LIMIT) != NULL && candidate->residual == NIL &&
		limit > 0)
		sorted = Min(limit, rows);
	foreach (cell, op->exprs)
		each += type_is_collatable(exprType(lfirst(cell))) ? device->string_sort : device->sort;
	return device->sort_request + pass_time(candidate, rows, device->top) +
		   pass_time(candidate, sorted, each);
}

/* Each column is gathered, or read from a tree. */
static double
window_time(const Candidate *candidate, const DeviceTimes *device, const OffloadOperator *op,
			double rows)
{
	double each = device->gather * (1 + list_length(op->aggregates));
	ListCell *cell;

	foreach (cell, op->exprs)
		each += type_is_collatable(exprType(lfirst(cell))) ? device->string_sort : device->sort;
	return device->sort_request + device->join_request + pass_time(candidate, rows, each);
}

static double
join_time(const Candidate *candidate, const DeviceTimes *device, const OffloadOperator *op)
{
	double left = offload_operator(&candidate->offload, op->input)->rows;
	double right = offload_operator(&candidate->offload, op->second)->rows;

	return device->join_request + pass_time(candidate, Min(left, right), device->hash) +
		   pass_time(candidate, Max(left, right), device->probe) +
		   pass_time(candidate, Max(op->rows, op->pairs), device->gather + op->time);
}

static double operator_time(const Candidate *candidate, const OffloadOperator *op, double returned);

/* Its operators are the candidate's first ones, a grouping of those, and the outputs. */
static double
lookup_time(const Candidate *candidate, const Offload *lookup)
{
	double time =
		lookup->operators != NIL ? device_times[candidate->table->estimate.device].request : 0;

	for (int position = 0; position < offload_root(lookup); position++)
		time += operator_time(candidate, offload_operator(lookup, position), 0);
	return time;
}

static double
scan_time(const Candidate *candidate, const ScannedTable *table)
{
	if (table->scan.is_input)
		return table->input_cost / cost_of(1) + lookup_time(candidate, &table->lookup) +
			   table->tuples *
				   (HEAP_ROW_TIME + HEAP_VALUE_TIME * list_length(table->scan.plan_attnums));
	return (table != candidate->table ? SOURCE_TIME : 0) +
		   list_length(table->partitions) * PARTITION_TIME +
		   (double) table->estimate.total_pages * PAGE_TIME;
}

/* The engine's time on one operator, if the node returns so many rows. */
static double
operator_time(const Candidate *candidate, const OffloadOperator *op, double returned)
{
	const DeviceTimes *device = &device_times[candidate->table->estimate.device];
	double rows = op->input == NO_OPERATOR || op->kind == OPERATOR_APPEND
					  ? op->rows
					  : offload_operator(&candidate->offload, op->input)->rows;
	double time = pass_time(candidate, rows, op->time);

	switch (op->kind)
	{
		case OPERATOR_SCAN:
			return time + scan_time(candidate, table_of(op));
		case OPERATOR_JOIN:
			return join_time(candidate, device, op);
		case OPERATOR_AGGREGATE:
			return time + grouping_time(candidate, device, op, rows);
		case OPERATOR_WINDOW:
			return time + window_time(candidate, device, op, rows);
		case OPERATOR_SORT:
			return time + sorting_time(candidate, device, op,
									   op == offload_top(&candidate->offload, OPERATOR_SORT)
										   ? returned
										   : rows);
		default:
			return time;
	}
}

/* The engine's rows are the path's, unless they are assembled or the residual rejects some. */
static double
returned_rows(const Candidate *candidate, const Path *path)
{
	const OffloadOperator *grouping = offload_top(&candidate->offload, OPERATOR_AGGREGATE);

	if (grouping != NULL ? grouping->assembled : candidate->residual != NIL)
		return offload_operator(&candidate->offload, offload_root(&candidate->offload))->rows;
	return path->rows;
}

/* The planner itself looks up the width only of columns that are needed above the scan. */
static int32
column_width(PlannerInfo *root, Var *column)
{
	VariableStatData data;
	int32 width = get_typavgwidth(column->vartype, column->vartypmod);

	examine_variable(root, (Node *) column, 0, &data);
	if (HeapTupleIsValid(data.statsTuple))
		width = ((Form_pg_statistic) GETSTRUCT(data.statsTuple))->stawidth;
	ReleaseVariableStats(data);
	return width;
}

/* To hand over one row of the result. */
static double
return_time(const Candidate *candidate, List *outputs, double rows)
{
	const DeviceTimes *device = &device_times[candidate->table->estimate.device];
	double cell_time =
		pass_time(candidate, rows, device->cell) / Max(rows, 1) +
		(offload_top(&candidate->offload, OPERATOR_SORT) != NULL ? device->sorted_cell : 0);
	List *tested = list_difference(
		list_union(NIL, pull_var_clause((Node *) candidate->residual,
										PVC_RECURSE_AGGREGATES | PVC_RECURSE_PLACEHOLDERS)),
		outputs);
	PathTarget target = {.exprs = outputs};
	double time = ROW_TIME + set_pathtarget_cost_width(candidate->root, &target)->width * BYTE_TIME;
	ListCell *cell;

	foreach (cell, tested)
		time += column_width(candidate->root, lfirst(cell)) * BYTE_TIME;
	foreach (cell, list_concat(tested, outputs))
		time += cell_time + (exprType(lfirst(cell)) == NUMERICOID ? NUMERIC_TIME : VALUE_TIME);
	return time;
}

static Cost
request_cost(const Candidate *candidate)
{
	return cost_of(device_times[candidate->table->estimate.device].request);
}

/* What it would add if every page of the table had changed. */
static Cost
heap_cost(const Candidate *candidate, const ScannedTable *table)
{
	return cost_of(table->tuples * (HEAP_ROW_TIME + HEAP_VALUE_TIME * candidate->n_columns));
}

static double
changed_share(const CacheEstimate *cache)
{
	return Max((double) cache->total_pages - cache->cached_pages, 0) / Max(cache->total_pages, 1);
}

static Cost
changed_pages_cost(const Candidate *candidate)
{
	Cost cost = 0;
	ListCell *cell;

	foreach (cell, candidate->tables)
	{
		const ScannedTable *table = lfirst(cell);

		cost += changed_share(&table->estimate) * heap_cost(candidate, table);
	}
	return cost;
}

void
candidate_cost(Candidate *candidate, Path *path, List *target_exprs)
{
	const DeviceTimes *device = &device_times[candidate->table->estimate.device];
	double returned = returned_rows(candidate, path);
	TargetWork target = candidate_target_work(candidate, target_exprs);
	double time = 0;
	QualCost residual;
	ListCell *cell;

	foreach (cell, candidate->offload.operators)
		time += operator_time(candidate, lfirst(cell), returned);
	if (target.may_fail)
		time += pass_time(candidate, returned, target.engine_time);

	candidate->long_values_cost =
		cost_of(device->long_value_byte * long_value_bytes(candidate, target.outputs));
	cost_qual_eval(&residual, candidate->residual, candidate->root);
	path->startup_cost = request_cost(candidate) + cost_of(time) + changed_pages_cost(candidate) +
						 candidate->long_values_cost + ENTRY_FACTOR * candidate->entries_cost +
						 residual.startup + target.projection.startup;
	path->total_cost =
		path->startup_cost + cost_of(pass_time(candidate, returned, target.engine_time)) +
		returned *
			(cost_of(return_time(candidate, target.outputs, returned)) + residual.per_tuple) +
		path->rows * target.projection.per_tuple;
}

/* The cost of this share of a path's rows, less some part of its total. */
static Cost
cost_of_share(const Path *path, Cost less, double share)
{
	Cost total = Max(path->total_cost - less, 0);
	Cost startup = path->startup_cost >= less ? path->startup_cost - less : path->startup_cost;

	return Min(startup + share * (total - startup), total);
}

static bool
has_client_parameter(Node *node, void *context)
{
	if (node != NULL && IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return node != NULL && expression_tree_walker(node, has_client_parameter, context);
}

/*
 * In a generic plan, may the parameters' values make an index the better way? A node there would
 * look cheaper than custom plans that count their pages as read from disk, and would oust them.
 */
static bool
index_awaits_parameters(const RelOptInfo *rel)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		Node *clause = (Node *) lfirst_node(RestrictInfo, cell)->clause;

		if (has_client_parameter(clause, NULL))
			pull_varattnos(clause, rel->relid, &columns);
	}
	foreach (cell, rel->indexlist)
		if (bms_is_member(lfirst_node(IndexOptInfo, cell)->indexkeys[0] -
							  FirstLowInvalidHeapAttributeNumber,
						  columns))
			return true;
	return false;
}

static bool
awaits_parameters(const Candidate *candidate)
{
	ListCell *cell;

	foreach (cell, candidate->tables)
	{
		if (index_awaits_parameters(((ScannedTable *) lfirst(cell))->rel))
			return true;
	}
	return false;
}

bool
candidate_pays(Candidate *candidate, const Path *path, Path *fallback, double share)
{
	Cost disk = Max(disk_cost(fallback), candidate->disk_share * fallback->total_cost);

	candidate->own_cost = cost_of_share(path, 0, share) + parallel_loss(candidate->root, fallback);
	candidate->fallback_cost = cost_of_share(fallback, disk, share) + candidate->spared;
	return candidate->fallback_cost > candidate->own_cost && !awaits_parameters(candidate);
}

/* The plan may outlive the pages' state, or run on fewer partitions. */
HeapAllowance
heap_allowance(const Candidate *candidate, const ScannedTable *table)
{
	Cost gain = candidate->fallback_cost - candidate->own_cost;
	Cost heap = heap_cost(candidate, table);

	/* A request is worth a small table's while if it joins a large one. */
	Cost request = offload_is_chain(&candidate->offload) ? request_cost(candidate) : 0;

	if (candidate->own_cost == 0 || heap == 0)
		return ANY_HEAP_PAGES;
	return (HeapAllowance){.share = changed_share(&table->estimate) + (gain + request) / heap,
						   .pages = request / heap * table->estimate.total_pages};
}

Refusal
cost_refusal(const Candidate *candidate)
{
	Cost excess = candidate->own_cost - candidate->fallback_cost;
	Refusal refusal = {"the ordinary plan is estimated to cost less", FORCE_HINT};

	if (awaits_parameters(candidate))
		return (Refusal){"whether an index costs less depends on a parameter's value",
						 "Give the value. A plan that is made for it may be offloaded."};

	/* The node may have beaten its fallback, and lost as a part of the whole plan. */
	if (excess <= 0)
		return refusal;
	refusal.reason = psprintf("%s (%.2f against %.2f)", refusal.reason, candidate->fallback_cost,
							  candidate->own_cost);
	if (excess < changed_pages_cost(candidate))
		refusal = (Refusal){
			psprintf("%s, because pages have changed since the table was loaded", refusal.reason),
			"Call gpu.refresh() on the table."};
	else if (excess < candidate->long_values_cost)
		refusal = (Refusal){
			psprintf("%s, because one thread may have to read a very long value", refusal.reason),
			"Split the longest values, or keep them in another table."};
	return refusal;
}
