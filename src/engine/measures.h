/*
 * measures.h
 *	  Laying out the words that a query's aggregates need.
 */
#ifndef ENGINE_MEASURES_H
#define ENGINE_MEASURES_H

#include "engine/compile.h"

#define MAX_RESULTS (2 * QUERY_MAX_AGGREGATES)

/* The rows, and for each aggregate at most NULLs and four more. */
#define MAX_WORDS (1 + 5 * QUERY_MAX_AGGREGATES)

typedef struct MeasurePlan
{
	Measure measures[QUERY_MAX_AGGREGATES];
	int32_t nodes[QUERY_MAX_AGGREGATES]; /* of each measure */
	Program programs[QUERY_MAX_AGGREGATES];
	bool padded[QUERY_MAX_AGGREGATES];
	Word words[MAX_WORDS];
	GroupResult results[MAX_RESULTS];
	AggregateColumn columns[QUERY_MAX_AGGREGATES];
	uint32_t n_measures;
	uint32_t n_words;
	uint32_t n_results;
	uint32_t n_distinct;
	bool has_deviations;
} MeasurePlan;

/* It lasts until the job ends. The measures have no programs on the device yet. */
extern MeasurePlan *plan_measures(const Stage *stage);

#endif /* ENGINE_MEASURES_H */
