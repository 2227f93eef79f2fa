/*
 * join_pairs.h
 *	  For each join relation that the planner makes, one pair of relations that it joins to make it.
 */
#ifndef PLANNER_TREE_JOIN_PAIRS_H
#define PLANNER_TREE_JOIN_PAIRS_H

#include "planner/table.h"

typedef struct JoinedRelids
{
	const PlannerInfo *root;
	Relids relids;
} JoinedRelids;

/* Each side is a base relation, or has a pair of its own, or is empty. */
typedef struct JoinPair
{
	JoinedRelids key;
	JoinType type; /* inner, left, full, semi or anti */
	Relids left;
	Relids right;
	bool right_is_empty;
	bool right_is_unnest;
	bool right_is_lateral; /* it is a subquery that reads the left */
	List *conditions;	   /* RestrictInfos */
	double rows;

	/* Of all the pairs for one relation, the one with the highest rank and then score is kept. */
	int rank;
	double score;
} JoinPair;

extern void note_join(Relations *relations, PlannerInfo *root, const RelOptInfo *joined,
					  RelOptInfo *left, RelOptInfo *right, JoinType type, List *conditions);

/* NULL if the engine could make it from no pair. */
extern const JoinPair *find_join_pair(const Relations *relations, const PlannerInfo *root,
									  Relids relids);

#endif /* PLANNER_TREE_JOIN_PAIRS_H */
