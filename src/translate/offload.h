/*
 * offload.h
 *	  What one Gpu node asks of the engine: a tree of operators, in PostgreSQL's own expressions.
 *
 * The planner decides it and stores it in the plan. Each execution translates it afresh, with the
 * values that parameters have then. Its operators are those of core/wire/query.h, one for one.
 *
 * Its expressions are bound: a Var names the operator that makes its column, and no entry of a
 * range table. Above an aggregate they read its keys and Aggrefs instead, up to the end of its
 * subquery.
 */
#ifndef TRANSLATE_OFFLOAD_H
#define TRANSLATE_OFFLOAD_H

#include "nodes/plannodes.h"

#include "cache/scan/cache.h"

/* The varno of a bound Var counts down from one of these, by its operator's position. */
#define TABLE_VARNO (-100)	   /* a scan's: varattno is the table's */
#define COMPUTED_VARNO (-1000) /* any other's: varattno counts from 1 */

/* The varattno of a Var for a value that no operator has, which the translator refuses. */
#define UNAVAILABLE_ATTNO (-100)

static inline bool
is_bound(const Var *var)
{
	return var->varno <= TABLE_VARNO;
}

static inline bool
is_table_column(const void *node)
{
	return IsA(node, Var) && ((const Var *) node)->varno > COMPUTED_VARNO;
}

static inline int
column_maker(const Var *var)
{
	Assert(is_bound(var));
	return (is_table_column(var) ? TABLE_VARNO : COMPUTED_VARNO) - var->varno;
}

static inline bool
is_null_constant(const void *node)
{
	return IsA(node, Const) && ((const Const *) node)->constisnull;
}

/* In a generic plan: the fallback is the quicker unless the parameters select enough rows. */
typedef struct ParameterTest
{
	List *conditions;	/* of the fallback's index, on relation 1; NIL if there is no test */
	double least_rows;	/* they must select so many rows... */
	double least_share; /* ...and this share of the table, less its pruned partitions, besides */
	double allowance;	/* the share of changed pages that all the rows would make up for */
} ParameterTest;

typedef struct OffloadScan
{
	Oid relid;			 /* invalid if it reads a function or VALUES */
	bool secret_entries; /* row security or a barrier may hide strings that a dictionary holds */
	List *coded; /* attribute numbers of the columns whose dictionary is small beside the table */
	List *repeated;			 /* of those whose dictionary is tiny */
	List *keyed;			 /* and of those that are ordered by sort keys */
	List *ranked;			 /* and of those that the engine has ranked */
	List *rank_collations;	 /* the OID for each of those */
	HeapAllowance allowance; /* past it the fallback is estimated to be quicker */
	ParameterTest test;

	/*
	 * NIL unless the table is partitioned. A level of its tree is a list of three: the OIDs of the
	 * partitions that the planner did not prune; for each its own level, or NIL if it has storage;
	 * and the PartitionPruneSteps that prune more at execution.
	 */
	List *partitions;

	/* An input is a scan whose rows PostgreSQL gives, from one of the statement's subplans. */
	bool is_input;
	int plan_id;
	List *plan_attnums; /* of that plan's columns */

	/* Only while planning. */
	const CacheEstimate *estimate;
	List *keyable; /* columns that would be ordered by sort keys, if those were loaded */
} OffloadScan;

typedef struct OffloadOperator
{
	OperatorKind kind;
	int input;	/* or NO_OPERATOR */
	int second; /* a join's right input, or an append's second; or NO_OPERATOR */

	/*
	 * A filter's conditions, in the order in which PostgreSQL would test them; a project's outputs;
	 * an unnest's calls of unnest(); an aggregate's or a sort's keys; a limit's count and offset; a
	 * join's conditions; a window's keys; the columns of a compute; those of an append, for each
	 * input in turn.
	 */
	List *exprs;
	List *aggregates; /* distinct Aggrefs. A window has one for each column, which may be of a
						 window function */
	List *frames;	  /* of a window: two integers for each column */
	List *sort_flags; /* for each key, an integer of TERM_ bits */
	List *names;	  /* if it makes columns and scans no cached table: an alias, and then theirs */
	JoinKind join;
	OffloadScan *scan;
	int n_partition_keys; /* of a window */
	int last_rank;	/* of a window: unless it is 0, a filter will drop the rows of any later rank */
	bool once;		/* of a filter: its conditions read no column, and come before all else */
	bool outer;		/* of an unnest: it is a LEFT JOIN */
	bool assembled; /* the one aggregate is gpu.group_agg, and the groups make up its array */
	double rows;	/* that it is estimated to give */

	/* Only while planning. */
	double time;  /* the engine's nanoseconds on its expressions, for each row or pair */
	double pairs; /* that a join tests, if it has no key */
} OffloadOperator;

typedef struct Offload
{
	List *operators; /* inputs first; the last project's outputs are the scan tuple's columns */
	bool reads_every_row; /* the ordinary plan would, however few rows are asked of it */
} Offload;

static inline OffloadOperator *
offload_operator(const Offload *offload, int position)
{
	return list_nth(offload->operators, position);
}

static inline int
offload_root(const Offload *offload)
{
	return list_length(offload->operators) - 1;
}

static inline Frame
window_frame(const OffloadOperator *op, int column)
{
	return (Frame){list_nth_int(op->frames, 2 * column), list_nth_int(op->frames, 2 * column + 1)};
}

static inline bool
ends_subquery(const OffloadOperator *op)
{
	return op->kind == OPERATOR_PROJECT && op->names != NIL;
}

/* Is it just one table's scan and what follows that, with no join, append or window? */
extern bool offload_is_chain(const Offload *offload);

/* The operators whose columns this one's rows have. */
extern OperatorSet offload_makers(const Offload *offload, int position);

/*
 * The nearest operator of the kind, from this one down its first inputs to where a subquery ends or
 * an append; or NO_OPERATOR.
 */
extern int offload_find(const Offload *offload, int from, OperatorKind kind);

/* The same from the root; or NULL. */
extern OffloadOperator *offload_top(const Offload *offload, OperatorKind kind);

/* Every expression, as one tree to walk. */
extern List *offload_expressions(const Offload *offload);

/*
 * Fills in the plan's custom_private, custom_exprs and custom_scan_tlist. The columns are the
 * outputs as the plan's target list has them. "shown" has a list for each operator: its expressions
 * as EXPLAIN is to print them, in Vars of the plan's range table.
 */
extern void offload_store(const Offload *offload, List *columns, List *shown, CustomScan *plan);
extern Offload offload_load(const CustomScan *plan);

/* An operator's part of "shown", fit for deparsing against the finished plan. */
extern List *offload_shown(const CustomScan *plan, int position);

/* The entries of the range table that the finished plan's columns and "shown" name. */
extern Bitmapset *offload_shown_relids(const CustomScan *plan);

#endif /* TRANSLATE_OFFLOAD_H */
