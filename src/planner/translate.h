/*
 * translate.h
 *	  Turning PostgreSQL's expressions into the engine's.
 *
 * The planner translates to learn whether it can, and the executor to get the query that it sends.
 */
#ifndef PLANNER_TRANSLATE_H
#define PLANNER_TRANSLATE_H

#include "lib/stringinfo.h"

#include "planner/collation.h"
#include "planner/entries.h"
#include "planner/gate.h"
#include "planner/offload.h"

/* When the ordinary plan would evaluate an expression. */
typedef enum Reach
{
	REACH_ALWAYS,
	REACH_ANY_ROW,	 /* if the table has a row */
	REACH_KEPT_ROWS, /* if a row gets past the conditions before it, as every result has */
	REACH_SOME_ROWS	 /* if a row takes its branch, which the first results need not have done */
} Reach;

typedef enum ConstantState
{
	CONSTANT_KNOWN,
	CONSTANT_UNKNOWN, /* while planning; translated as NULL */
	CONSTANT_TRAP	  /* translated by emit_trap() */
} ConstantState;

#define NO_TRAP (-1)

/* Supplies the value of an expression that is the same for every row, or else sets "trap". */
typedef ConstantState (*ConstantSource)(Translator *translator, Expr *expr, NullableDatum *value);

struct Translator
{
	/* Set by the caller. */
	Oid relid;
	const Bitmapset *registered; /* the columns that may be read, while planning */
	ConstantSource source;		 /* NULL while planning */
	void *source_context;
	Reach reach;
	const Offload *groups; /* if not NULL, expressions read its keys and aggregates, not columns */
	EntryUse entries;
	CollationUse collations;

	/* The translation so far. */
	StringInfoData nodes;		 /* of ExprNode */
	StringInfoData weights;		 /* for each node, what it takes of the engine's evaluator */
	StringInfoData constants;	 /* the bytes of strings and tables */
	StringInfoData accumulators; /* of QueryAggregate */
	List *columns;				 /* attribute numbers, in EXPR_COLUMN's order */
	List *aggregates;			 /* for each Aggref added, the positions of its accumulators */
	List *key_samples;			 /* for each key added, that of the accumulator that prints it */
	List *enums;				 /* the labels of each enum type, read once */
	Refusal refusal;			 /* the first; once it has a reason, the rest is meaningless */
	int case_operand;
	int trap; /* of the latest CONSTANT_TRAP: its number, or NO_TRAP if it is a row error */
};

extern void translator_init(Translator *translator, Oid relid);

/* Each of these returns a node's position, or NO_NODE if anything has been refused. */
extern int translate_expr(Translator *translator, Expr *expr);

/* True if every condition is, stopping at the first that is not. first may be NO_NODE. */
extern int translate_conditions(Translator *translator, int first, List *conditions);

/* Translates an operand that is evaluated only if those before it call for it. */
extern int translate_guarded(Translator *translator, Expr *expr);

/* entries.c: at execution, sets the bound form. Returns the worst state among the constants. */
extern ConstantState bind_entry_function(Translator *translator, EntryFunction *function);

/* What is left without the casts that change no bits, COLLATE among them. */
extern Expr *without_relabeling(Expr *expr);

/* The position of an equal member of the list, or -1. */
extern int position_in(List *list, const void *member);

/* True if the expression has one value for a whole scan, and can be evaluated by itself. */
extern bool is_scan_constant(Expr *expr);

#endif /* PLANNER_TRANSLATE_H */
