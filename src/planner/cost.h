/*
 * cost.h
 *	  What a Gpu node costs, and whether that is less than its fallback. Times are in nanoseconds.
 */
#ifndef PLANNER_COST_H
#define PLANNER_COST_H

#include "planner/candidate.h"

extern Cost cost_of(double time);
extern Cost least_request_cost(void);
extern bool filter_is_short(const Translator *translator);

/* The engine's time to evaluate all that has been translated, for one row. */
extern double translation_time(const ScannedTable *table, const Translator *translator,
							   bool may_use_strips);
extern void candidate_cost(Candidate *candidate, Path *path, List *target_exprs);

/*
 * Is the node's path quicker than its fallback, if this share of the rows is read? Sets the
 * allowance.
 */
extern bool candidate_pays(Candidate *candidate, const Path *path, Path *fallback, double share);

/* Why a node that could have run was not chosen. */
extern Refusal cost_refusal(const Candidate *candidate);

/* long_values.c: weighted so that each takes about as long as a byte of a string's function. */
extern double long_value_bytes(const Candidate *candidate, List *outputs);

/* disk_cost.c: the part of a path's total cost that is not spent if its pages are in memory. */
extern Cost disk_cost(const Path *path);

#endif /* PLANNER_COST_H */
