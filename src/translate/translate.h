/*
 * translate.h
 *	  Turning PostgreSQL's expressions into the engine's.
 *
 * The planner translates to learn whether it can, and the executor to get the query that it sends.
 */
#ifndef TRANSLATE_TRANSLATE_H
#define TRANSLATE_TRANSLATE_H

#include "common/query_builder.h"
#include "translate/gate.h"
#include "translate/offload.h"
#include "translate/strings/collation.h"
#include "translate/strings/dictionary_functions.h"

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

/* The translation of one operator so far. */
typedef struct OperatorState
{
	List *terms;   /* of QueryTerm; of an aggregate or a window, just the keys */
	List *attnums; /* of a scan: the columns that are read, by their positions */

	/* Of an aggregate or a window: see groups.c. */
	List *accumulators; /* of QueryTerm */
	List *results;		/* for each column after the keys, its accumulator and part */
	List *aggregates;	/* for each Aggref, the positions of its accumulators */
	List *key_samples;	/* for each key, that of the accumulator that prints it */
} OperatorState;

struct Translator
{
	const Offload *offload;

	/* Set by the caller. */
	ConstantSource source; /* NULL while planning */
	void *source_context;
	EntryUse entries;
	CollationUse collations;

	/* Where the expression at hand is evaluated. */
	int input;			/* the operator whose rows it reads */
	int grouping;		/* if those are groups, the aggregate whose keys and Aggrefs it reads */
	OperatorSet makers; /* of the columns that it may read */
	Reach reach;
	int case_operand;

	/* The translation so far. */
	QueryBuilder query;
	StringInfoData weights; /* for each node, what it takes of the engine's evaluator */
	OperatorState *states[QUERY_MAX_OPERATORS];
	List *enums;	 /* the labels of each enum type, read once */
	Refusal refusal; /* the first; once it has a reason, the rest is meaningless */
	int trap;		 /* of the latest CONSTANT_TRAP: its number, or NO_TRAP if it is a row error */
};

extern void translator_init(Translator *translator, const Offload *offload);

/* A translator for trying expressions over an operator's rows, which leaves no trace. */
extern void begin_trial(Translator *trial, const Offload *offload, int input);
extern void end_trial(Translator *trial);

/* Later expressions read this operator's rows. */
extern void translator_read(Translator *translator, int input);
extern OperatorState *operator_state(Translator *translator, int position);
extern int count_table_columns(const Translator *translator);

/* Each of these returns a node's position, or NO_NODE if anything has been refused. */
extern int translate_expr(Translator *translator, Expr *expr);

/* Translates an operand that is evaluated only if those before it call for it. */
extern int translate_guarded(Translator *translator, Expr *expr);

/*
 * dictionary_functions.c: at execution, sets the bound form. Returns the worst state among the
 * constants.
 */
extern ConstantState bind_entry_function(Translator *translator, EntryFunction *function);

/* What is left without the casts that change no bits, COLLATE among them. */
extern Expr *without_relabeling(Expr *expr);

/* The position of an equal member of the list, or -1. */
extern int position_in(List *list, const void *member);
extern List *append_if_new(List *list, void *member);

/* True if the expression has one value for a whole scan, and can be evaluated by itself. */
extern bool is_scan_constant(Expr *expr);

/* The ids of the parameters that plans set. On 18 pull_paramids() mixes in the client's $n. */
extern Bitmapset *exec_params(void *expr);

extern bool expression_may_fail(Node *node);
extern bool evaluates_every_operand(Node *node);

/* The node evaluates such a constant if the engine reaches it, which PostgreSQL then must too. */
extern bool has_constant_that_may_fail(Node *node, void *context);

static inline const OffloadScan *
scan_of(const Translator *translator, const Var *column)
{
	Assert(is_table_column(column));
	return offload_operator(translator->offload, column_maker(column))->scan;
}

extern const char *column_name(const Translator *translator, const Var *column);

#endif /* TRANSLATE_TRANSLATE_H */
