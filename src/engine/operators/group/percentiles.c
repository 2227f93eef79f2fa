/*
 * percentiles.c
 *	  Filling the columns of a grouping's percentiles.
 *
 * Those of one order share a sort. No row moves, and only the rows with an answer are read again.
 */
#include "engine/operators/columns.h"
#include "engine/operators/group/group_terms.h"
#include "engine/operators/group/percentiles.h"
#include "engine/operators/select.h"
#include "engine/operators/sort.h"

bool
has_percentiles(const Query *query, const QueryOperator *op)
{
	for (uint32_t t = op->n_keys; t < op->n_terms; t++)
		if (aggregate_is_percentile(operator_terms(query, op)[t].aggregate))
			return true;
	return false;
}

/* Gives the rows a column of their slots, and returns its node. */
static int32_t
add_slots(Rows *rows, PercentileStep *step)
{
	const Grouping *grouping = &step->groups.grouping;
	Facts facts = {.bounds = bounds_of((Range){0, grouping->n_slots - 1}, 0)};
	ColumnView column = {
		.data = grouping->numbered.slots, .layout = LAYOUT_INT, .width = sizeof(uint32_t)};
	Query *query = query_copy(rows->work, rows->query, 1);
	int32_t node = add_column_node(rows, query, VALUE_INT, rows->host.n_columns);

	if (column.data == NULL)
	{
		column.data = step->row_slots =
			work_allocate(rows->work, count_ids(rows) * sizeof(uint32_t));
		if (grouping->loop == LOOP_ROWS)
			work_step(rows->work, STEP_note_row_slot, step, count_ids(rows));
		else
			work_step(rows->work, STEP_note_strip_slots, step, count_ids(rows) / STRIP_ROWS);
	}
	rows->query = query;
	rows_add_columns(rows, &column, &facts, 1);
	return node;
}

static bool
share_order(const QueryTerm *a, const QueryTerm *b)
{
	return aggregate_is_percentile(b->aggregate) && a->partner == b->partner &&
		   a->flags == b->flags;
}

/* "slot" is NO_NODE if there is one group. The caller releases the places. */
static void
sort_groups(Rows *rows, int32_t slot, const QueryTerm *percentile, PercentileStep *step)
{
	QueryTerm keys[] = {
		{.node = slot},
		{.node = percentile->partner, .flags = percentile->flags & TERM_DESCENDING}};
	uint32_t first = slot == NO_NODE;
	Sorted sorted = sort_places(rows, keys + first, 2 - first, 0, NO_LIMIT);

	work_release(rows->work, (void *) sorted.by.values);
	step->ids = sorted.list.ids;
	step->places = sorted.places.ids;
}

void
fill_percentiles(const Rows *input, const QueryOperator *op, const GroupStep *groups,
				 const MeasurePlan *plan, const ColumnView *columns)
{
	Work *work = input->work;
	const QueryTerm *terms = operator_terms(input->query, op) + plan->first_term;
	bool *is_filled = work_host(work, plan->n_results);
	PercentileStep step = {.groups = *groups};
	int32_t slot = NO_NODE;
	Rows rows = *input;

	for (uint32_t r = 0; r < plan->n_results && rows.n_rows > 0 && !work_failed(work); r++)
	{
		if (!aggregate_is_percentile(terms[r].aggregate) || is_filled[r])
			continue;
		if (step.starts == NULL)
		{
			step.starts = work_allocate(work, ((size_t) groups->n_groups + 1) * sizeof(uint64_t));
			work_step(work, STEP_size_group, &step, groups->n_groups);
			work_running_sum(work, step.starts, groups->n_groups);
			slot = groups->n_groups > 1 ? add_slots(&rows, &step) : NO_NODE;
		}
		sort_groups(&rows, slot, &terms[r], &step);
		for (uint32_t same = r; same < plan->n_results; same++)
		{
			if (!share_order(&terms[r], &terms[same]))
				continue;
			is_filled[same] = true;
			step.code = program_upload(work, compile(&rows, terms[same].node));
			step.result = plan->results[same];
			step.fraction = terms[same].fraction;
			step.column = columns[plan->first_term + same];
			work_step(work, STEP_pick_percentile, &step, groups->n_groups);
		}
		work_release(work, (void *) step.places);
	}
	work_release(work, step.row_slots);
	work_release(work, step.starts);
	if (step.code != NULL)
		read_faults(&rows);
}
