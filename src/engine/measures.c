/*
 * measures.c
 *	  Laying out the words that a query's aggregates need.
 *
 * Aggregates of one argument share them, and what the cache knows leaves some out.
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
find_measure(MeasurePlan *plan, const Stage *stage, const QueryAggregate *aggregate)
{
	const ExprNode *node = &stage->query->nodes[aggregate->arg];
	const Facts *facts = &stage->nodes[aggregate->arg];
	bool coded = aggregate->kind == AGGREGATE_COUNT && !aggregate->padded &&
				 facts->dictionary.offsets != NULL;
	bool scaled = node->type == VALUE_NUMERIC && bounds_are_integral(facts->bounds);
	Program program = coded ? compile_codes(stage, aggregate->arg) : compile(stage, aggregate->arg);
	Measure measure = {.float_limit = INFINITY,
					   .column = NO_COLUMN,
					   .type = coded || scaled ? VALUE_INT : node->type,
					   .distinct = aggregate->distinct != 0,
					   .scale = node->type == VALUE_NUMERIC ? facts->bounds.max_scale : NO_SCALE};

	for (uint32_t m = 0; m < plan->n_measures; m++)
	{
		const Measure *other = &plan->measures[m];

		if (other->type == measure.type && other->scale == measure.scale &&
			other->distinct == measure.distinct && plan->padded[m] == (aggregate->padded != 0) &&
			program_equal(plan->programs[m], program))
			return m;
	}
	if (node->op == EXPR_COLUMN && facts->in_strips && measure.type != VALUE_STRING)
		measure.column = (int32_t) node->number;
	if (facts->nullable || measure.distinct)
		need_word(plan, &measure.nulls, WORD_ADD);
	plan->n_distinct += measure.distinct;
	plan->measures[plan->n_measures] = measure;
	plan->nodes[plan->n_measures] = aggregate->arg;
	plan->programs[plan->n_measures] = program;
	plan->padded[plan->n_measures] = aggregate->padded;
	return plan->n_measures++;
}

static bool
sum_may_be_wide(Range range, uint64_t n_rows)
{
	return !range_is_empty(range) &&
		   ((Wide) range.max * n_rows > INT64_MAX || (Wide) range.min * n_rows < INT64_MIN);
}

static void
need_sum(MeasurePlan *plan, const Stage *stage, Measure *measure, const QueryAggregate *aggregate)
{
	if (measure->type == VALUE_FLOAT)
	{
		need_word(plan, &measure->sum, WORD_ADD_FLOAT);
		measure->float_limit = fmin(measure->float_limit, aggregate->float_limit);
		return;
	}
	need_word(plan, &measure->sum, WORD_ADD);
	if (measure->type == VALUE_NUMERIC ||
		sum_may_be_wide(stage->nodes[aggregate->arg].bounds.range, stage->n_rows))
		need_word(plan, &measure->sum_high, WORD_ADD);
	if (measure->type == VALUE_NUMERIC)
	{
		need_word(plan, &measure->sum_top, WORD_ADD);
		if (need_word(plan, &measure->sum_form, WORD_MAX))
			measure->largest_scale = work_upload(stage->work, &(uint64_t){0}, sizeof(uint64_t));
	}
}

static void
need_extreme(MeasurePlan *plan, const Stage *stage, Measure *measure,
			 const QueryAggregate *aggregate)
{
	bool least = aggregate->kind == AGGREGATE_MIN;
	uint16_t *word = least ? &measure->min : &measure->max;

	if (measure->type == VALUE_INT || measure->type == VALUE_FLOAT)
		need_word(plan, word, WORD_MAX);
	else if (need_word(plan, word, least ? WORD_LEAST : WORD_GREATEST))
	{
		plan->words[*word].type = (ValueType) measure->type;
		plan->words[*word].padded = aggregate->padded;
		plan->words[*word].candidates =
			work_allocate(stage->work, count_ids(stage) * sizeof(Value));
	}
}

static void
plan_aggregate(MeasurePlan *plan, const Stage *stage, uint32_t a)
{
	const QueryAggregate *aggregate = &stage->query->aggregates[a];
	GroupResult *result = &plan->results[plan->n_results];

	plan->columns[a].column = stage->query->header.n_keys + plan->n_results++;
	result->kind = aggregate->kind;
	if (aggregate->kind == AGGREGATE_COUNT_ROWS)
		return;
	result->measure = find_measure(plan, stage, aggregate);

	Measure *measure = &plan->measures[result->measure];

	if (aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MAX)
		need_extreme(plan, stage, measure, aggregate);
	else if (aggregate->kind != AGGREGATE_COUNT)
		need_sum(plan, stage, measure, aggregate);
	if (aggregate->kind == AGGREGATE_DEVIATIONS &&
		need_word(plan, &measure->deviations, WORD_ADD_FLOAT))
	{
		plan->words[plan->n_words++].kind = WORD_ADD_FLOAT;
		plan->has_deviations = true;
	}
	if (is_int_sum(stage->query, aggregate))
	{
		plan->columns[a].may_be_wide = measure->sum_high != NO_WORD;
		plan->results[plan->n_results++] =
			(GroupResult){result->measure, result->kind, PART_SUM_HIGH};
	}
	else if (aggregate->kind == AGGREGATE_SUM && measure->type == VALUE_NUMERIC)
	{
		plan->columns[a].may_be_wide = true;
		plan->results[plan->n_results++] =
			(GroupResult){result->measure, result->kind, PART_SUM_CARRY};
	}
}

MeasurePlan *
plan_measures(const Stage *stage)
{
	MeasurePlan *plan = work_host(stage->work, sizeof(MeasurePlan));

	plan->words[plan->n_words++].kind = WORD_ADD;
	for (uint32_t a = 0; a < stage->query->header.n_aggregates; a++)
		plan_aggregate(plan, stage, a);
	return plan;
}
