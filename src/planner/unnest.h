/*
 * unnest.h
 *	  Reading a query that unnests array getters as a query on one table.
 *
 * Such a query joins its table with functions, or has set-returning calls in a select list, and
 * may be spread over subqueries. The node stands in the outermost of these. The Offload has only
 * flat expressions: they read the table's columns and the element columns, which the engine's
 * expansions add.
 */
#ifndef PLANNER_UNNEST_H
#define PLANNER_UNNEST_H

#include "planner/candidate.h"

/* What one query's Vars and set-returning calls mean, in flat expressions. */
typedef struct UnnestScope
{
	Index table;	/* its place in the range table, or 0 if a subquery reads it */
	List **columns; /* for each other place, its columns */
	List *calls;	/* of the select list, with flat arguments */
	List *elements; /* for each of those calls */
} UnnestScope;

struct Unnesting
{
	UnnestScope scope; /* of the Candidate's query */
	List *tlist;	   /* that query's, flat */
	List *names;	   /* of the element columns */
};

/*
 * unnest.c: false if no array getter on the table is unnested. Otherwise moves the candidate, whose
 * WHERE is divided, to the outermost query, and adds the expansions and their conditions to its
 * Offload; or gives the reason why it cannot.
 */
extern bool unnest_read(Candidate *candidate, Refusal *refusal);

/* An expression of the candidate's query, or a list of them. Without an unnest, the same one. */
extern void *flat(const Candidate *candidate, void *expr);
extern List *flat_tlist(const Candidate *candidate);

/* unnest_plan.c: true if a flat expression reads an element column. */
extern bool reads_element(Node *node, void *context);

/* Estimates of the rows that reach the grouping, and of its groups. */
extern double candidate_rows(const Candidate *candidate);
extern double candidate_groups(const Candidate *candidate);

/* Gives the table and the element columns a place in the range table of the plan's own query. */
extern void unnest_place_plan(const Candidate *candidate, CustomScan *plan);

#endif /* PLANNER_UNNEST_H */
