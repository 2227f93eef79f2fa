/*
 * cost.h
 *	  What a Gpu node costs, and whether that is less than its fallback. Times are in nanoseconds.
 */
#ifndef PLANNER_COST_H
#define PLANNER_COST_H

#include "planner/candidate.h"

extern Cost cost_of(double time);
extern Cost least_request_cost(void);
extern bool filter_is_short(const Translator *translator, int first_node);

/* The engine's time to evaluate the translation's nodes from this one on, for one row. */
extern double translation_time(const Translator *translator, int first_node, bool may_use_strips);
extern void candidate_cost(Candidate *candidate, Path *path, List *target_exprs);

/* Is the node's path quicker than its fallback, if this share of the rows is read? */
extern bool candidate_pays(Candidate *candidate, const Path *path, Path *fallback, double share);

/* How much of one of its tables may have changed before the fallback is the quicker. */
extern HeapAllowance heap_allowance(const Candidate *candidate, const ScannedTable *table);

/* Why a node that could have run was not chosen. */
extern Refusal cost_refusal(const Candidate *candidate);

/* long_values.c: weighted so that each takes about as long as a byte of a string's function. */
extern double long_value_bytes(const Candidate *candidate, List *outputs);

/* parallel_loss.c: what an outer query may lose if a node takes the place of this path. */
extern Cost parallel_loss(const PlannerInfo *root, const Path *fallback);

/* disk_cost.c: the part of a path's total cost that is not spent if its pages are in memory. */
extern Cost disk_cost(const Path *path);

static inline Cost
memory_cost(const Path *path)
{
	return Max(path->total_cost - disk_cost(path), 0);
}

#endif /* PLANNER_COST_H */
