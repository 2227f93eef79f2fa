/*
 * translate.h
 *	  Turning PostgreSQL's expressions into the engine's.
 *
 * The planner translates to learn whether it can, and the executor to get the query that it sends.
 */
#ifndef PLANNER_TRANSLATE_H
#define PLANNER_TRANSLATE_H

#include "lib/stringinfo.h"

#include "planner/entries.h"
#include "planner/gate.h"
#include "planner/offload.h"

/* When the ordinary plan would evaluate an expression. */
typedef enum Reach
{
	REACH_ALWAYS,
	REACH_ANY_ROW,	/* if the table has a row */
	REACH_SOME_ROWS /* if a row gets past the conditions before it */
} Reach;

typedef enum ConstantState
{
	CONSTANT_KNOWN,
	CONSTANT_UNKNOWN, /* translated as NULL */
	CONSTANT_TRAP	  /* translated as a row error */
} ConstantState;

/* Supplies the value of an expression that is the same for every row. */
typedef ConstantState (*ConstantSource)(void *context, Expr *expr, Reach reach,
										NullableDatum *value);

typedef struct Translator
{
	/* Set by the caller. */
	Oid relid;
	const Bitmapset *registered; /* the columns that may be read, while planning */
	ConstantSource source;		 /* NULL while planning */
	void *source_context;
	Reach reach;
	const Offload *groups; /* if not NULL, expressions read its keys and aggregates, not columns */
	List *accumulators;	   /* with groups, at execution: each Aggref's position in the query */
	List *counters;		   /* likewise, that of the count which an average divides by */
	EntryUse entries;

	/* The translation so far. */
	StringInfoData nodes;	  /* of ExprNode */
	StringInfoData constants; /* the bytes of strings */
	List *columns;			  /* attribute numbers, in EXPR_COLUMN's order */
	Refusal refusal;		  /* the first; once it has a reason, the rest is meaningless */
	int case_operand;
} Translator;

extern void translator_init(Translator *translator, Oid relid);

/* Each of these returns a node's position, or NO_NODE if anything has been refused. */
extern int translate_expr(Translator *translator, Expr *expr);

/* True if every condition is, stopping at the first that is not. first may be NO_NODE. */
extern int translate_conditions(Translator *translator, int first, List *conditions);

/* A value that sorts as the expression does. */
extern int translate_sort_key(Translator *translator, Expr *expr);

/* What the aggregate accumulates, FILTER included: NO_NODE for a bare count(*). */
extern int translate_argument(Translator *translator, Aggref *aggref);

/* The node for a part of the accumulator of one of groups->aggregates. */
extern int translate_part(Translator *translator, Aggref *aggref, AggregatePart part);

/* The node for the number of values in an average. */
extern int translate_count(Translator *translator, Aggref *aggref);

/* True if the expression has one value for a whole scan, and can be evaluated by itself. */
extern bool is_scan_constant(Expr *expr);

#endif /* PLANNER_TRANSLATE_H */
