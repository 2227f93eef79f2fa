/*
 * frames.c
 *	  Filling a column with an aggregate over each row's frame.
 */
#include "engine/operators/columns.h"
#include "engine/operators/group/measures.h"
#include "engine/operators/select.h"
#include "engine/operators/window/frames.h"

static bool
copies_value(AggregateKind kind)
{
	return kind == AGGREGATE_FIRST || kind == AGGREGATE_LAST;
}

bool
frame_aggregate_is_valid(const QueryTerm *aggregate, ValueType type)
{
	if ((aggregate->flags & TERM_DISTINCT) ||
		(aggregate->part != PART_VALUE && aggregate->part != PART_SUM_LOW))
		return false;
	if (aggregate->aggregate < AGGREGATE_CO_DEVIATIONS)
		return aggregate_is_valid(aggregate, type);
	if (aggregate->part != PART_VALUE)
		return false;
	return copies_value(aggregate->aggregate) ||
		   (aggregate->aggregate == AGGREGATE_CONCAT && type == VALUE_STRING);
}

static bool
may_be_empty(Frame frame)
{
	return frame.first > 0 || frame.last < 0;
}

/* It also notes whether a sum is narrow. */
static Facts
result_facts(FrameStep *step, Facts argument)
{
	AggregateKind kind = step->term.aggregate;
	Facts facts = {.bounds = bounds_of(FULL_RANGE, 0),
				   .nullable = argument.nullable || may_be_empty(step->term.frame)};

	if (aggregate_counts(kind))
		return (Facts){.bounds = bounds_of((Range){0, step->peers.n_rows}, 0)};
	if (copies_value(kind))
		facts.dictionary = argument.dictionary;
	if (kind == AGGREGATE_SUM && step->type != VALUE_FLOAT)
	{
		uint32_t scale = step->type == VALUE_NUMERIC ? argument.bounds.max_scale : 0;
		Range sums;

		step->is_narrow = bounds_are_integral(argument.bounds) &&
						  find_sum_range(argument.bounds.range, step->peers.n_rows, &sums);
		facts.bounds = bounds_of(step->is_narrow ? sums : FULL_RANGE, scale);
		facts.bounds.irregular = !step->is_narrow && step->term.part == PART_VALUE;
	}
	else if (kind == AGGREGATE_MIN || kind == AGGREGATE_MAX || copies_value(kind))
		facts.bounds = argument.bounds;
	return facts;
}

static void
build_tree(Work *work, FrameStep *step)
{
	uint32_t n_rows = step->peers.n_rows;

	if (step->tree == NULL)
		step->tree = work_allocate(work, (size_t) n_rows * sizeof(Partial));
	step->tree_kind = step->term.aggregate;
	for (uint32_t end = n_rows; end > 1; end = step->first_node)
	{
		step->first_node = divide_up(end, 2);
		work_step(work, STEP_merge_partials, step, end - step->first_node);
	}
}

/* The bytes stay until the job ends, as all strings' do. */
static void
concatenate(Framer *framer)
{
	Work *work = framer->rows->work;
	FrameStep *step = &framer->step;
	size_t n_rows = step->peers.n_rows;

	if (step->ends == NULL)
		step->ends = work_allocate(work, (n_rows + 1) * sizeof(uint64_t));
	work_step(work, STEP_measure_piece, step, n_rows);

	uint64_t total = work_total(work, step->ends, n_rows);

	step->bytes = work_allocate(work, round_up(total, 8) + 8);
	work_step(work, STEP_copy_piece, step, n_rows);
	framer->longest_string = CORE_MAX(framer->longest_string, total);
}

ColumnView
frame_column(Framer *framer, const QueryTerm *term, uint32_t position, Facts *facts)
{
	Rows *rows = framer->rows;
	FrameStep *step = &framer->step;
	Facts argument = term->node != NO_NODE ? rows->columns[position] : (Facts){0};
	bool counts_with_tree = term->aggregate == AGGREGATE_COUNT && step->term.node == term->node &&
							step->term.aggregate == step->tree_kind && step->tree != NULL;

	step->term = *term;
	step->type = term->node != NO_NODE ? node_type(rows->query, term->node) : VALUE_INT;
	if (term->node != NO_NODE && rows->host.n_chunks > 0)
		step->argument = rows->host.columns[position];
	if (term->aggregate == AGGREGATE_COUNT && !argument.nullable)
		step->term.aggregate = AGGREGATE_COUNT_ROWS;
	*facts = result_facts(step, argument);
	step->column = packed_column(facts, aggregate_type(term, step->type));
	allocate_columns(rows->work, &rows->owned, &step->column, facts, 1, count_ids(rows));

	if (term->aggregate == AGGREGATE_CONCAT)
		concatenate(framer);
	else if (counts_with_tree)
		step->tree_kind = AGGREGATE_COUNT;
	else if (step->term.aggregate != AGGREGATE_COUNT_ROWS &&
			 term->aggregate < AGGREGATE_CO_DEVIATIONS)
		build_tree(rows->work, step);
	work_step(rows->work, STEP_frame_strip, step, count_ids(rows) / STRIP_ROWS);
	return step->column;
}

void
framer_finish(Framer *framer)
{
	read_faults(framer->rows);
	work_release(framer->rows->work, framer->step.tree);
	work_release(framer->rows->work, framer->step.ends);
}
