/*
 * sort.c
 *	  The sort operator. Below a small limit it finds the first rows without a full sort.
 */
#include "engine/expr/compile.h"
#include "engine/operators/operators.h"
#include "engine/operators/select.h"
#include "engine/operators/sort.h"

/* Of the items that a top-N has left. Each round then keeps about one in 250, or the limit. */
#define SAMPLE_ITEMS 1024

static void
sort_entries(Work *work, SortStep *step, Pairs *pairs, int bits)
{
	if (work_is_ready(work))
		backend.sort_pairs(work, pairs, step->n_tied, bits);
	step->radix_keys = pairs->keys;
	step->entries = pairs->values;
}

static void
run_rounds(Work *work, SortStep *step, Pairs *pairs)
{
	for (uint32_t n_runs = 1; step->n_tied > 1;)
	{
		work_step(work, STEP_find_split, step, step->n_tied);
		work_step(work, STEP_pack_word, step, step->n_tied);
		sort_entries(work, step, pairs, 64);
		if (n_runs > 1)
		{
			work_step(work, STEP_pack_run, step, step->n_tied);
			sort_entries(work, step, pairs, 32 - __builtin_clz(n_runs - 1));
		}
		work_step(work, STEP_place_item, step, step->n_tied);

		uint64_t left = work_total(work, step->flags, step->n_tied);

		n_runs = left >> 32;
		step->next_tied = work_allocate(work, (uint32_t) left * sizeof(Tied));
		step->next_runs = work_allocate(work, n_runs * sizeof(Run));
		work_step(work, STEP_keep_tied, step, left == 0 ? 0 : step->n_tied);
		work_release(work, step->tied);
		work_release(work, step->runs);
		step->tied = step->next_tied;
		step->runs = step->next_runs;
		step->n_tied = (uint32_t) left;
	}
}

static RowList
radix_sort(Work *work, const SortKeys *by, size_t n)
{
	Pairs pairs = allocate_pairs(work, n);
	SortStep step = {.by = *by,
					 .result = work_allocate(work, n * sizeof(uint32_t)),
					 .tied = work_allocate(work, n * sizeof(Tied)),
					 .runs = work_allocate(work, sizeof(Run)),
					 .items = work_allocate(work, n * sizeof(uint32_t)),
					 .words = work_allocate(work, n * sizeof(uint64_t)),
					 .radix_keys = pairs.keys,
					 .entries = pairs.values,
					 .flags = work_allocate(work, (n + 1) * sizeof(uint64_t)),
					 .n_tied = n};

	work_step(work, STEP_begin_sort, &step, n);
	run_rounds(work, &step, &pairs);

	void *scratch[] = {pairs.keys, pairs.values, pairs.spare_keys, pairs.spare_values, step.tied,
					   step.runs,  step.items,	 step.words,	   step.flags};

	for (size_t i = 0; i < sizeof(scratch) / sizeof(scratch[0]); i++)
		work_release(work, scratch[i]);
	return (RowList){step.result, n};
}

/* Two launches and one wait. The list has no ids if it gives up. */
static RowList
rank_sort(Work *work, const SortKeys *by, size_t n)
{
	RankStep step = {.by = *by,
					 .n_items = n,
					 .counts = work_allocate(work, (n + 1) * sizeof(uint64_t)),
					 .result = work_allocate(work, n * sizeof(uint32_t))};
	uint64_t gave_up = 0;

	work_zero(work, step.counts, (n + 1) * sizeof(uint64_t));
	work_step(work, STEP_count_before, &step, n * divide_up(n, RANK_RIVALS));
	work_step(work, STEP_place_ranked, &step, n);
	if (!work_failed(work))
		work_download(work, &gave_up, &step.counts[n], sizeof(gave_up));
	work_release(work, step.counts);
	return (RowList){gave_up ? NULL : step.result, n};
}

/* Evaluates the rows' keys, which stay in "by" for the caller to release. */
static RowList
sorted_places(Work *work, EvaluateStep keys, SortKeys *by, RowList list)
{
	RowList sorted = {NULL, 0};

	keys.ids = list.ids;
	by->values = keys.values = work_allocate(work, (size_t) list.count * by->count * sizeof(Value));
	evaluate_rows(work, &keys, list.count);
	if (list.count <= backend.rank_items)
		sorted = rank_sort(work, by, list.count);
	return sorted.ids != NULL ? sorted : radix_sort(work, by, list.count);
}

/* The places of the rows that sort no later than this place of an even sample. */
static RowList
places_within(Work *work, TopnStep step, RowList list, uint32_t place)
{
	RowList sample =
		sorted_places(work, step.keys, &step.sample, sample_rows(work, list, step.stride));
	uint64_t *kept = work_allocate(work, bitmap_bytes(list.count));

	if (work_failed(work))
		return (RowList){NULL, 0};
	step.keys.ids = list.ids;
	step.bound = &sample.ids[place];
	step.kept = (uint32_t *) kept;
	work_zero(work, kept, bitmap_bytes(list.count));
	work_step(work, step.keys.light ? STEP_topn_light : STEP_topn, &step, list.count);

	RowList places = list_bits(work, kept, bitmap_words(list.count));

	work_release(work, kept);
	work_release(work, (void *) step.sample.values);
	return places;
}

/*
 * Drops rows that cannot be among the first "limit". An even sample shows about where those end,
 * and the bound is taken four deviations later. If that still proves too early, the margin grows.
 */
static RowList
topn_candidates(Work *work, TopnStep step, RowList list, uint64_t limit)
{
	for (double margin = 1; list.count >= 2 * SAMPLE_ITEMS && !work_failed(work);)
	{
		step.stride = list.count / SAMPLE_ITEMS;

		double expected = (double) limit / step.stride;
		double place = margin * (expected + 4 * sqrt(expected) + 3);

		if (2 * place > SAMPLE_ITEMS)
			break;

		RowList leading = places_within(work, step, list, (uint32_t) place);

		if (leading.count < limit)
			margin *= 4;
		else if (leading.count > list.count / 4 * 3)
			break;
		else
			list = pick_rows(work, list, leading);
	}
	return list;
}

/* How many of the operator's first rows anything reads. */
static uint64_t
rows_wanted(const Query *query, const QueryOperator *op)
{
	int32_t position = (int32_t) (op - query->operators);
	const QueryOperator *end = query->operators + query->n_operators;
	uint64_t wanted = op + 1 == end ? NO_LIMIT : 1;

	for (const QueryOperator *later = op + 1; later < end; later++)
		if (later->inputs[0] == position || later->inputs[1] == position)
			wanted = CORE_MAX(wanted, later->kind == OPERATOR_LIMIT ? later->number : NO_LIMIT);
	return wanted;
}

Sorted
sort_places(Rows *rows, const QueryTerm *terms, uint32_t n_keys, uint32_t n_partition_keys,
			uint64_t limit)
{
	Work *work = rows->work;
	RowList list = list_rows(rows);
	Sorted sorted = {.by.count = n_keys, .n_partition_keys = n_partition_keys};
	int32_t nodes[QUERY_MAX_KEYS];
	bool can_fail;

	for (uint32_t k = 0; k < n_keys; k++)
	{
		nodes[k] = terms[k].node;
		sorted.by.keys[k] = sort_key_of(rows->query, &terms[k]);
	}

	EvaluateStep keys = compile_list(rows, nodes, n_keys, &can_fail);

	list = topn_candidates(
		work, (TopnStep){.keys = keys, .sample = sorted.by, .can_fail = can_fail}, list, limit);
	if (!sort_by_words(rows, terms, keys, list, &sorted))
		sorted.places = sorted_places(work, keys, &sorted.by, list);
	if (can_fail)
		read_faults(rows);
	sorted.places.count = CORE_MIN(sorted.places.count, limit);
	sorted.list = list;
	return sorted;
}

Sorted
sort_rows(Rows *rows, const QueryTerm *terms, uint32_t n_keys, uint32_t n_partition_keys,
		  uint64_t limit)
{
	Sorted sorted = sort_places(rows, terms, n_keys, n_partition_keys, limit);

	rows->list = pick_rows(rows->work, sorted.list, sorted.places);
	rows->is_ordered = true;
	return sorted;
}

Rows
run_sort(const Job *job, const QueryOperator *op)
{
	const Query *query = job->query;
	Rows rows = operator_input(job, op, 0);
	Sorted sorted =
		sort_rows(&rows, operator_terms(query, op), op->n_terms, 0, rows_wanted(query, op));

	work_release(job->work, (void *) sorted.by.values);
	return rows;
}
