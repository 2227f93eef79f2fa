/*
 * measures.c
 *	  Laying out the words that an operator's aggregates need.
 *
 * Aggregates of one argument share a measure and its words, and what is known of the argument
 * leaves some words out.
 */
#include "engine/operators/group/measures.h"

/* A bit for each WordKind. */
typedef uint32_t WordSet;
#define WORD(name) ((WordSet) 1 << WORD_##name)
static_assert(WORD_KIND_COUNT <= 32, "a set of words must fit in a WordSet");

/*
 * The words of each aggregate, by the type of its argument. One with none for a type does not take
 * that type. Counts need no row. Numerics of one scale that fit 64 bits are taken as integers.
 */
static const WordSet aggregate_words[AGGREGATE_KIND_COUNT][VALUE_TYPE_COUNT] = {
	[AGGREGATE_SUM] = {[VALUE_INT] = WORD(SUM),
					   [VALUE_FLOAT] = WORD(SUM_FLOAT),
					   [VALUE_NUMERIC] =
						   WORD(SUM_LOW) | WORD(SUM_HIGH) | WORD(SUM_TOP) | WORD(SUM_FORM)},
	[AGGREGATE_MIN] = {[VALUE_INT] = WORD(MIN),
					   [VALUE_FLOAT] = WORD(MIN),
					   [VALUE_STRING] = WORD(LEAST),
					   [VALUE_NUMERIC] = WORD(LEAST)},
	[AGGREGATE_MAX] = {[VALUE_INT] = WORD(MAX),
					   [VALUE_FLOAT] = WORD(MAX),
					   [VALUE_STRING] = WORD(GREATEST),
					   [VALUE_NUMERIC] = WORD(GREATEST)},
	[AGGREGATE_DEVIATIONS] = {[VALUE_FLOAT] = WORD(SUM_FLOAT) | WORD(DRIFT) | WORD(SQUARES)},
	[AGGREGATE_CO_DEVIATIONS] = {[VALUE_FLOAT] = WORD(SUM_FLOAT) | WORD(DRIFT) | WORD(SQUARES) |
												 WORD(PRODUCTS)},
	[AGGREGATE_BIT_AND] = {[VALUE_INT] = WORD(ZEROS)},
	[AGGREGATE_BIT_OR] = {[VALUE_INT] = WORD(ONES)},
};

static bool
part_is_valid(const QueryTerm *aggregate, ValueType type)
{
	if (aggregate->part == PART_VALUE)
		return true;
	if (aggregate->aggregate != AGGREGATE_SUM || aggregate->part >= N_AGGREGATE_PARTS)
		return false;
	return type == VALUE_INT || (type == VALUE_NUMERIC && (aggregate->part == PART_SUM_CARRY ||
														   aggregate->part == PART_SUM_REST));
}

bool
aggregate_is_valid(const QueryTerm *aggregate, ValueType type)
{
	AggregateKind kind = aggregate->aggregate;

	if (aggregate_is_percentile(kind))
		return aggregate->part == PART_VALUE && (aggregate->flags & ~TERM_DESCENDING) == 0 &&
			   aggregate->fraction >= 0 && aggregate->fraction <= 1 &&
			   (kind == AGGREGATE_DISCRETE || type == VALUE_FLOAT);
	return kind < AGGREGATE_KIND_COUNT &&
		   (kind == AGGREGATE_COUNT || aggregate_words[kind][type] != 0) &&
		   part_is_valid(aggregate, type) &&
		   (!(aggregate->flags & TERM_PADDED) || type == VALUE_STRING) &&
		   (!(aggregate->flags & TERM_DISTINCT) || kind == AGGREGATE_COUNT ||
			kind == AGGREGATE_SUM);
}

static void
add_word(MeasurePlan *plan, const Rows *rows, uint32_t m, WordKind kind)
{
	Measure *measure = &plan->measures[m];
	Word *word = &plan->words[plan->n_words];

	assert(plan->n_words < MAX_WORDS && !measure_has(measure, kind));
	measure->words[kind] = plan->n_words++;
	*word =
		(Word){.merge = word_kind_merge(kind), .type = measure->type, .padded = plan->padded[m]};
	if (word->merge == MERGE_LEAST || word->merge == MERGE_GREATEST)
		word->candidates = work_allocate(rows->work, count_ids(rows) * sizeof(Value));
	if (kind == WORD_SUM_FORM)
		measure->largest_scale = work_upload(rows->work, &(uint64_t){0}, sizeof(uint64_t));
	plan->has_deviations |= kind == WORD_DRIFT;
	plan->narrow &= (word_kind_flags(kind) & WORD_IS_NARROW) != 0;
}

/* A measure has one partner at most, so another needs a measure of its own. */
static uint32_t
find_measure(MeasurePlan *plan, const Rows *rows, const QueryTerm *aggregate, uint32_t partner)
{
	const ExprNode *node = &rows->query->nodes[aggregate->node];
	const Facts *facts = &rows->nodes[aggregate->node];
	bool padded = (aggregate->flags & TERM_PADDED) != 0;
	bool coded =
		aggregate->aggregate == AGGREGATE_COUNT && !padded && facts->dictionary.offsets != NULL;
	bool scaled = node->type == VALUE_NUMERIC && bounds_are_integral(facts->bounds);
	Program program = coded ? compile_codes(rows, aggregate->node) : compile(rows, aggregate->node);
	Measure measure = {.float_limit = INFINITY,
					   .column = NO_COLUMN,
					   .type = coded || scaled ? VALUE_INT : node->type,
					   .scale = node->type == VALUE_NUMERIC ? facts->bounds.max_scale : NO_SCALE};
	uint32_t m = 0;

	for (; m < plan->n_measures; m++)
	{
		const Measure *other = &plan->measures[m];

		if (other->type == measure.type && other->scale == measure.scale &&
			plan->padded[m] == padded &&
			(partner == MAX_MEASURES || !measure_has(other, WORD_PRODUCTS) ||
			 other->partner == partner) &&
			program_equal(plan->programs[m], program))
			return m;
	}
	assert(m < MAX_MEASURES);
	if (node->op == EXPR_COLUMN && facts->in_strips && measure.type != VALUE_STRING)
		measure.column = (int32_t) node->number;
	plan->n_measures++;
	plan->measures[m] = measure;
	plan->nodes[m] = aggregate->node;
	plan->programs[m] = program;
	plan->padded[m] = padded;
	if (facts->nullable)
		add_word(plan, rows, m, WORD_NULLS);
	return m;
}

bool
find_sum_range(Range terms, uint64_t n_rows, Range *sums)
{
	Wide least = (Wide) CORE_MIN(terms.min, 0) * n_rows;
	Wide most = (Wide) CORE_MAX(terms.max, 0) * n_rows;

	*sums = (Range){(int64_t) least, (int64_t) most};
	return sums->min == least && sums->max == most;
}

static Bounds
sum_bounds(const Rows *rows, const QueryTerm *aggregate, const Measure *measure)
{
	Bounds terms = rows->nodes[aggregate->node].bounds;
	Bounds sums = bounds_of(FULL_RANGE, 0);

	if (measure->type == VALUE_FLOAT || aggregate->part == PART_SUM_HIGH ||
		aggregate->part == PART_SUM_CARRY)
		return sums;
	if (measure_has(measure, WORD_SUM))
		find_sum_range(terms.range, rows->n_rows, &sums.range);
	if (aggregate->part == PART_SUM_LOW)
		return sums;
	sums.min_scale = sums.max_scale = measure->scale == NO_SCALE ? 0 : measure->scale;
	sums.irregular = !measure_has(measure, WORD_SUM);
	sums.unfit = measure->type == VALUE_NUMERIC && aggregate->part == PART_VALUE;
	return sums;
}

static bool
has_short_sum(const Rows *rows, int32_t node)
{
	Range unused;

	return find_sum_range(rows->nodes[node].bounds.range, rows->n_rows, &unused);
}

/*
 * Takes constant terms and factors out of an integer that cannot fail, and returns what is left. So
 * sum(x + 1) and avg(x * 100) share the words of x.
 */
static int32_t
take_out_constants(const Rows *rows, int32_t number, GroupResult *result)
{
	for (;;)
	{
		const ExprNode *node = &rows->query->nodes[number];

		if ((node->op != EXPR_ADD && node->op != EXPR_SUBTRACT && node->op != EXPR_MULTIPLY) ||
			node->type != VALUE_INT || !rows->nodes[number].in_strips ||
			rows->query->nodes[node->args[1]].op != EXPR_CONST || !has_short_sum(rows, number) ||
			!has_short_sum(rows, node->args[0]))
			return number;

		uint64_t constant = (uint64_t) rows->query->nodes[node->args[1]].number;

		if (node->op == EXPR_MULTIPLY)
			result->factor *= constant;
		else
			result->addend += result->factor * (node->op == EXPR_ADD ? constant : 0 - constant);
		number = node->args[0];
	}
}

/* Sets the bounds of the aggregate's column too. */
static GroupResult
plan_aggregate(MeasurePlan *plan, const Rows *rows, const QueryTerm *aggregate, Bounds *bounds)
{
	AggregateKind kind = aggregate->aggregate;
	GroupResult result = {.kind = kind, .part = aggregate->part, .factor = 1};
	QueryTerm measured = *aggregate;

	/* The pass only counts a percentile's values. */
	if (aggregate_is_percentile(kind))
		measured.aggregate = AGGREGATE_COUNT;
	if (kind == AGGREGATE_SUM || kind == AGGREGATE_COUNT)
		measured.node = take_out_constants(rows, aggregate->node, &result);
	*bounds = bounds_of((Range){0, (int64_t) rows->n_rows}, 0);
	if (kind == AGGREGATE_CO_DEVIATIONS)
	{
		QueryTerm other = {.node = aggregate->partner,
						   .aggregate = AGGREGATE_DEVIATIONS,
						   .float_limit = aggregate->float_limit};
		uint32_t partner = plan_aggregate(plan, rows, &other, bounds).measure;

		result.measure = find_measure(plan, rows, aggregate, partner);
		plan->measures[result.measure].partner = partner;
	}
	else if (kind != AGGREGATE_COUNT_ROWS)
		result.measure = find_measure(plan, rows, &measured, MAX_MEASURES);
	if (kind == AGGREGATE_COUNT_ROWS || kind == AGGREGATE_COUNT || work_failed(rows->work))
		return result;

	Measure *measure = &plan->measures[result.measure];
	Bounds values = rows->nodes[aggregate->node].bounds;
	WordSet words = aggregate_words[kind][measure->type];

	if (words == WORD(SUM) && !has_short_sum(rows, aggregate->node))
		words = WORD(SUM_LOW) | WORD(SUM_HIGH);
	if (words & WORD(SUM_FLOAT))
		measure->float_limit = fmin(measure->float_limit, aggregate->float_limit);
	for (WordKind word = 0; word < WORD_KIND_COUNT; word++)
		if ((words >> word & 1) && !measure_has(measure, word))
			add_word(plan, rows, result.measure, word);

	values.unfit = false;
	*bounds = kind == AGGREGATE_SUM ? sum_bounds(rows, aggregate, measure)
			  : kind == AGGREGATE_MIN || kind == AGGREGATE_MAX || kind == AGGREGATE_DISCRETE
				  ? values
				  : bounds_of(FULL_RANGE, 0);
	return result;
}

/* An aggregate adds two measures at most. */
MeasurePlan *
plan_measures(const Rows *rows, const QueryOperator *op, uint32_t first_term, uint32_t end_term,
			  Facts *facts)
{
	MeasurePlan *plan = work_host(rows->work, sizeof(MeasurePlan));

	plan->first_term = first_term;
	plan->results = work_host(rows->work, (end_term - first_term) * sizeof(GroupResult));
	plan->words[plan->n_words++].merge = MERGE_ADD;
	plan->narrow = true;
	for (uint32_t t = first_term; t < end_term && plan->n_measures + 2 <= MAX_MEASURES; t++)
	{
		const QueryTerm *term = &operator_terms(rows->query, op)[t];

		plan->results[plan->n_results++] = plan_aggregate(plan, rows, term, &facts[t].bounds);
		facts[t].nullable = !aggregate_counts(term->aggregate) &&
							(op->n_keys == 0 || rows->nodes[term->node].nullable);
	}
	return plan;
}
