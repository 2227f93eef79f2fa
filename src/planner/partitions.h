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
 * Fills in the partitions and the estimate of a partitioned table. False, with its
 * refusal, if no partition that survived pruning is registered, or if one node cannot read
 * them all; only then is it "apart".
 */
extern bool partitioned_survey(ScannedTable *table);

/* Is the table of this candidate better left to its partitions, for the planner to work on each? */
extern bool partitioned_gives_way(const Candidate *candidate);

/*
 * Above a partitioned table the planner builds its paths anew from the partitions', and would lose
 * the node's. The first call makes the table look unpartitioned, until the second.
 */
extern void partitioned_protect_path(ScannedTable *table);
extern void partitioned_unprotect_path(ScannedTable *table);

/*
 * For a partition that has a node of its own, and whose groups the planner means to finish by
 * themselves: a candidate for that grouping, or NULL.
 */
extern Candidate *partition_grouping(Relations *relations, const ScannedTable *table,
									 const GroupPathExtraData *grouping);

/* For OffloadScan.partitions. */
extern List *partitioned_plan_levels(const Offload *offload, const ScannedTable *table);

#endif /* PLANNER_PARTITIONS_H */
