/*
 * partitions.h
 *	  Planning one Gpu node over all the partitions of a table.
 */
#ifndef PLANNER_PARTITIONS_H
#define PLANNER_PARTITIONS_H

#include "planner/candidate.h"

extern bool is_partitioned(const PlannerInfo *root, const RelOptInfo *rel);

/* The partitioned table through which the query reads this one, or NULL. */
extern RelOptInfo *partitioned_parent(const PlannerInfo *root, const RelOptInfo *rel);

/*
 * Fills in the partitions and the estimate of a partitioned table's candidate. False, with the
 * scan's refusal, if no partition that survived pruning is registered, or if one node cannot read
 * them all; only then is it "apart".
 */
extern bool span_survey(Candidate *candidate);

/* Is an analyzed candidate better left to its partitions, for the planner to work on each? */
extern bool span_gives_way(const Candidate *candidate);

/*
 * Above a partitioned table the planner builds its paths anew from the partitions', and would lose
 * the node's. The first call makes the table look unpartitioned, until the second.
 */
extern void span_protect_path(Candidate *candidate);
extern void span_unprotect_path(Candidate *candidate);

/*
 * For a partition that has a node of its own, and whose groups the planner means to finish by
 * themselves: a candidate for that grouping, or NULL.
 */
extern Candidate *partition_grouping(const Candidate *scan, const GroupPathExtraData *grouping);

/* For Offload.partitions. */
extern List *span_plan_partitions(const Candidate *candidate);

/* May a partition's dictionaries hold strings of siblings that the user cannot read? */
extern bool siblings_may_be_secret(PlannerInfo *root, const RangeTblEntry *rte);

#endif /* PLANNER_PARTITIONS_H */
