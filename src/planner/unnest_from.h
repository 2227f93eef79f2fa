/*
 * unnest_from.h
 *	  Recognizing a FROM clause that is one source of rows, followed by functions.
 */
#ifndef PLANNER_UNNEST_FROM_H
#define PLANNER_UNNEST_FROM_H

#include "nodes/pathnodes.h"

/* A function in FROM, or a subquery that is only a select list of set-returning calls. */
typedef struct FromCalls
{
	Index relid;
	List *calls;
	bool outer;			 /* it is the right side of a LEFT JOIN */
	bool has_join_quals; /* and that is not ON true */
} FromCalls;

typedef struct From
{
	Index source;
	List *joined; /* of FromCalls; each may read the source and those before it */
	List *quals;  /* of WHERE, and of the inner joins */
} From;

/* False if the clause has another shape. The planner must have reached the query's source. */
extern bool read_from(PlannerInfo *root, From *from);

/*
 * For a query that is being planned: true if it returns all its rows in no order, and its parent
 * is a SELECT that has it for a source. That is then read.
 */
extern bool read_parent_from(PlannerInfo *root, From *from);

#endif /* PLANNER_UNNEST_FROM_H */
