/*
 * measures.h
 *	  Laying out the words that an operator's aggregates need.
 */
#ifndef ENGINE_OPERATORS_MEASURES_H
#define ENGINE_OPERATORS_MEASURES_H

#include "engine/expr/compile.h"

/* The count of rows, and every kind for each measure. */
#define MAX_WORDS (1 + WORD_KIND_COUNT * QUERY_MAX_AGGREGATES)

typedef struct MeasurePlan
{
	Measure measures[QUERY_MAX_AGGREGATES];
	int32_t nodes[QUERY_MAX_AGGREGATES]; /* of each measure */
	Program programs[QUERY_MAX_AGGREGATES];
	bool padded[QUERY_MAX_AGGREGATES];
	Word words[MAX_WORDS];
	GroupResult *results; /* for each aggregate */
	Facts *facts;		  /* for each of the operator's columns */
	uint32_t n_measures;
	uint32_t n_words;
	uint32_t n_distinct;
	bool has_deviations;
	bool narrow; /* every word is */
} MeasurePlan;

/* For an aggregate that has an argument, of this type. */
extern bool aggregate_is_valid(const QueryTerm *aggregate, ValueType type);

/* It lasts until the job ends. The measures have no programs on the device yet. */
extern MeasurePlan *plan_measures(const Rows *rows, const QueryOperator *op);

#endif /* ENGINE_OPERATORS_MEASURES_H */
