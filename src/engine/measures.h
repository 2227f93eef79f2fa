/*
 * measures.h
 *	  Laying out the words that a query's aggregates need.
 */
#ifndef ENGINE_MEASURES_H
#define ENGINE_MEASURES_H

#include "engine/compile.h"

#define MAX_RESULTS (2 * QUERY_MAX_AGGREGATES)

/* The rows, and for each aggregate at most NULLs and two more. */
#define MAX_WORDS (1 + 3 * QUERY_MAX_AGGREGATES)

typedef struct MeasurePlan
{
	Measure measures[QUERY_MAX_AGGREGATES];
	Program programs[QUERY_MAX_AGGREGATES];
	Word words[MAX_WORDS];
	GroupResult results[MAX_RESULTS];
	AggregateColumn columns[QUERY_MAX_AGGREGATES];
	uint32_t n_measures;
	uint32_t n_words;
	uint32_t n_results;
	bool all_columns; /* every measure is a bare column of numbers */
} MeasurePlan;

/* It lasts until the job ends. */
extern MeasurePlan *plan_measures(const Stage *stage, const Facts *facts);

#endif /* ENGINE_MEASURES_H */
