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

#include "cache/cache.h"

#define SORT_DESCENDING 1
#define SORT_NULLS_FIRST 2

/* Of a Var that reads a column added by an unnest. Those are numbered as in QueryExpansion. */
#define ELEMENT_VARNO (-100)

static inline bool
is_element(const void *node)
{
	return IsA(node, Var) && ((const Var *) node)->varno == ELEMENT_VARNO;
}

static inline bool
is_null_constant(const void *node)
{
	return IsA(node, Const) && ((const Const *) node)->constisnull;
}

typedef struct Offload
{
	Expr *precondition;	  /* conditions that read no column; or NULL */
	List *unnests;		  /* for each expansion, its calls of unnest() */
	List *unnest_filters; /* and the conditions that come before it */
	List *unnest_outer;	  /* and whether it is a LEFT JOIN */
	List *filter;		  /* conditions, in the order in which PostgreSQL would test them */
	bool grouped;
	List *keys;
	List *aggregates; /* distinct Aggrefs */
	List *having;
	List *sort_keys;
	List *sort_flags;	  /* for each sort key, an integer of SORT_ bits */
	Expr *limit_count;	  /* of the Limit node above; NULL if every row may be wanted */
	Expr *limit_offset;	  /* or NULL */
	List *outputs;		  /* the columns of the scan tuple */
	bool assembled;		  /* the one aggregate is gpu.group_agg, and the groups make up its array */
	bool reads_every_row; /* the ordinary plan would, however few rows are asked of it */
	int expected_groups;
	HeapAllowance allowance; /* past it the reserve is estimated to be quicker */
	bool secret_entries; /* row security or a barrier may hide strings that a dictionary holds */
	List *keyed;		 /* as in CollationUse */

	/*
	 * NIL unless the table is partitioned. A level of its tree is a list of three: the OIDs of the
	 * partitions that the planner did not prune; for each its own level, or NIL if it has storage;
	 * and the PartitionPruneSteps that prune more at execution.
	 */
	List *partitions;
} Offload;

/* The clauses that EXPLAIN shows. */
typedef enum ShownClause
{
	SHOWN_FILTER,
	SHOWN_UNNESTS, /* a RowExpr for each call: its array, its element, and whether it is outer */
	SHOWN_ELEMENT_FILTER,
	SHOWN_KEYS,
	SHOWN_HAVING,
	SHOWN_SORT_KEYS
} ShownClause;

/* A condition that always holds, but fails where the expression does. EXPLAIN leaves it out. */
extern Expr *make_check(Expr *expr);

/*
 * Fills in the plan's custom_private, custom_exprs and custom_scan_tlist. The columns are the
 * outputs as the plan's target list has them.
 */
extern void offload_store(const Offload *offload, List *columns, CustomScan *plan);
extern Offload offload_load(const CustomScan *plan);

/* Every expression of the plan's Offload, as one tree to walk. */
extern Node *offload_expressions(const CustomScan *plan);

/* A clause's expressions, fit for deparsing against the finished plan. */
extern List *offload_shown(const CustomScan *plan, ShownClause clause);

#endif /* PLANNER_OFFLOAD_H */
