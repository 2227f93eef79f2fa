/*
 * offers.h
 *	  One call of the planner, and the candidates that are offered to its relations.
 */
#ifndef PLANNER_OFFERS_H
#define PLANNER_OFFERS_H

#include "planner/candidate.h"

/* Calls nest, because planning may run functions. */
typedef struct Planning
{
	int cursor_options;
	bool explaining;	/* for gpu.why, which wants verdicts even on nodes that are not weighed */
	bool weighs_tables; /* some table so far is worth a look, whether explaining or not */
	Relations relations;
	List *partitioned; /* each such ScannedTable that was considered, even if it is "apart" */
	List *queries;	   /* the PlannerInfos whose candidate, if any, has been made */
	List *candidates;
} Planning;

/* It may be NULL. Unless it is weighed, it is never offered. */
extern void add_candidate(Planning *planning, Candidate *candidate, bool is_weighed);

/* Raises the error that pg_gpu.offload = require asks for, if the table has been refused. */
extern void enforce_require(const Planning *planning, const ScannedTable *table);

/* Does nothing unless that is the candidate's placement. */
extern void offer_path(const Planning *planning, Candidate *candidate, Placement placement,
					   RelOptInfo *rel);

/* Could one node take over several of this query's relations? */
extern bool may_have_tree(const PlannerInfo *root, const RelOptInfo *rel);

/* Might a node that reads so many tables beat this relation's paths, and its query's InitPlans? */
extern bool is_worth_a_tree(const Planning *planning, const PlannerInfo *root,
							const RelOptInfo *rel, int n_tables);

/*
 * join_search.c: after a search that has made "joined", and added its joins to the query's list
 * from this position on. If the search may be done again, the result may be another relation.
 */
extern RelOptInfo *offer_joins(Planning *planning, PlannerInfo *root, List *rels,
							   RelOptInfo *joined, int first_join, bool may_search_again);

#endif /* PLANNER_OFFERS_H */
