/*
 * measures.c
 *	  Laying out the words that a query's aggregates need. Aggregates of one argument share them,
 *and what the cache knows leaves some out.
 */
#include "engine/measures.h"

/* Gives *word a place unless it has one. True if it is new. */
static bool
need_word(MeasurePlan *plan, uint16_t *word, WordKind kind)
{
	if (*word != NO_WORD)
		return false;
	*word = plan->n_words;
	plan->words[plan->n_words++].kind = kind;
	return true;
}

static uint32_t
find_measure(MeasurePlan *plan, const Stage *stage, int32_t arg, const Facts *facts)
{
	const ExprNode *node = &stage->query->nodes[arg];
	Program program = compile(stage, arg);

	for (uint32_t m = 0; m < plan->n_measures; m++)
		if (plan->measures[m].type == node->type && program_equal(plan->programs[m], program))
			return m;

	Measure *measure = &plan->measures[plan->n_measures];
	bool bare = node->op == EXPR_COLUMN && node->type != VALUE_STRING;

	*measure = (Measure){.code = program_upload(stage->work, program),
						 .column = bare ? (int32_t) node->number : NO_COLUMN,
						 .type = (ValueType) node->type,
						 .float_limit = INFINITY};
	if (facts->nullable)
		need_word(plan, &measure->nulls, WORD_ADD);
	plan->all_columns &= bare;
	plan->programs[plan->n_measures] = program;
	return plan->n_measures++;
}

static bool
sum_may_be_wide(Range range, uint64_t n_rows)
{
	return range.min <= range.max &&
		   ((__int128) range.max * n_rows > INT64_MAX || (__int128) range.min * n_rows < INT64_MIN);
}

static void
need_extreme(MeasurePlan *plan, const Stage *stage, Measure *measure, bool least)
{
	uint16_t *word = least ? &measure->min : &measure->max;
	size_t n_ids = (size_t) stage->input.source.n_tiles * TILE_ROWS;

	if (measure->type != VALUE_STRING)
		need_word(plan, word, WORD_MAX);
	else if (need_word(plan, word, least ? WORD_MIN_TEXT : WORD_MAX_TEXT))
		plan->words[*word].candidates = work_allocate(stage->work, n_ids * sizeof(Value));
}

static void
plan_aggregate(MeasurePlan *plan, const Stage *stage, const Facts *facts, uint32_t a)
{
	const QueryAggregate *aggregate = &stage->query->aggregates[a];
	GroupResult *result = &plan->results[plan->n_results];

	plan->columns[a].column = stage->query->header.n_keys + plan->n_results++;
	result->kind = aggregate->kind;
	if (aggregate->kind == AGGREGATE_COUNT_ROWS)
		return;
	result->measure = find_measure(plan, stage, aggregate->arg, &facts[aggregate->arg]);

	Measure *measure = &plan->measures[result->measure];

	if (is_int_sum(stage->query, aggregate))
	{
		need_word(plan, &measure->sum, WORD_ADD);
		plan->columns[a].may_be_wide = sum_may_be_wide(facts[aggregate->arg].range, stage->n_rows);
		if (plan->columns[a].may_be_wide)
			need_word(plan, &measure->sum_high, WORD_ADD);
		plan->results[plan->n_results++] =
			(GroupResult){result->measure, result->kind, PART_SUM_HIGH};
	}
	else if (aggregate->kind == AGGREGATE_SUM)
	{
		need_word(plan, &measure->sum, WORD_ADD_FLOAT);
		measure->float_limit = fmin(measure->float_limit, aggregate->float_limit);
	}
	else if (aggregate->kind != AGGREGATE_COUNT)
		need_extreme(plan, stage, measure, aggregate->kind == AGGREGATE_MIN);
}

MeasurePlan *
plan_measures(const Stage *stage, const Facts *facts)
{
	MeasurePlan *plan = work_host(stage->work, sizeof(MeasurePlan));

	plan->all_columns = true;
	plan->words[plan->n_words++].kind = WORD_ADD;
	for (uint32_t a = 0; a < stage->query->header.n_aggregates; a++)
		plan_aggregate(plan, stage, facts, a);
	return plan;
}
