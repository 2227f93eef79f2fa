/*
 * offload.h
 *	  What one Gpu node asks of the engine, in PostgreSQL's own expressions.
 *
 * The planner decides it and stores it in the plan. Each execution translates it afresh, with the
 * values that parameters have then.
 */
#ifndef PLANNER_OFFLOAD_H
#define PLANNER_OFFLOAD_H

#include "nodes/plannodes.h"

#define SORT_DESCENDING 1
#define SORT_NULLS_FIRST 2

typedef struct Offload
{
	Expr *precondition; /* conditions that read no column; or NULL */
	List *filter;		/* conditions, in the order in which PostgreSQL would test them */
	bool grouped;
	List *keys;
	List *aggregates; /* distinct Aggrefs */
	List *having;
	List *sort_keys;
	List *sort_flags;	/* for each sort key, an integer of SORT_ bits */
	Expr *limit_count;	/* of the Limit node above; NULL if every row may be wanted */
	Expr *limit_offset; /* or NULL */
	List *outputs;		/* the columns of the scan tuple */
	bool assembled;		/* the one aggregate is gpu.group_agg, and the groups make up its array */
	int expected_groups;
	bool secret_entries; /* row security or a barrier may hide strings that a dictionary holds */
	List *keyed;		 /* as in CollationUse */
} Offload;

/* The clauses that EXPLAIN shows. */
typedef enum ShownClause
{
	SHOWN_FILTER,
	SHOWN_KEYS,
	SHOWN_HAVING,
	SHOWN_SORT_KEYS
} ShownClause;

/* Fills in the plan's custom_private, custom_exprs and custom_scan_tlist. */
extern void offload_store(const Offload *offload, CustomScan *plan);
extern Offload offload_load(const CustomScan *plan);

/* Every expression of the plan's Offload, as one tree to walk. */
extern Node *offload_expressions(const CustomScan *plan);

/* A clause's expressions, fit for deparsing against the finished plan. */
extern List *offload_shown(const CustomScan *plan, ShownClause clause);

#endif /* PLANNER_OFFLOAD_H */
