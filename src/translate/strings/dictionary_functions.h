/*
 * dictionary_functions.h
 *	  Expressions that PostgreSQL evaluates once for each entry of a column's dictionary.
 *
 * The engine gets the results as a table, in which it looks up each row's code.
 */
#ifndef TRANSLATE_STRINGS_DICTIONARY_FUNCTIONS_H
#define TRANSLATE_STRINGS_DICTIONARY_FUNCTIONS_H

#include "lib/stringinfo.h"
#include "nodes/pathnodes.h"

#include "cache/scan/cache.h"

/* A table of this many takes a quarter of the room that a table has. */
#define MAX_ENTRIES (1 << 20)

/* It follows the reason why the engine cannot do without a dictionary. */
#define LEAKPROOF_REASON \
	"%s, and under row security or a barrier only leakproof functions may use a dictionary"

struct Translator;

/* An expression of one column, ready to evaluate. */
typedef struct EntryFunction
{
	const Expr *original; /* as it is in the plan */
	Expr *bound;		  /* with Consts for constants, and a CoerceToDomainValue for the column */
	Oid column_type;
	int source; /* of the job */
	int column; /* its position there */
} EntryFunction;

typedef struct EntryResults
{
	StringInfoData entries; /* a TableEntry for each code */
	TableEntry of_null;
	StringInfoData strings; /* what the entries point into, if the results are strings */
} EntryResults;

/* Returns NULL, with the reason, if the results cannot be had. */
typedef const EntryResults *(*EntrySource)(void *context, const EntryFunction *function,
										   Refusal *refusal);

/* The part of a Translator that concerns dictionaries. */
typedef struct EntryUse
{
	/* Set by the caller. */
	bool allowed;
	bool preferred;		/* a table is used where it is quicker, and not only where needed */
	EntrySource source; /* if NULL, the tables are left empty */
	void *source_context;

	List *exprs;		/* those that have a table so far */
	List *nodes;		/* and their translations */
	const Expr *passed; /* one that is being translated without */
} EntryUse;

/*
 * Translates the expression, or refuses it, if it is a listed function of one string column. It
 * gets a table unless the engine's own operators will do. For any other, does nothing and returns
 * false.
 */
extern bool translate_by_entries(struct Translator *translator, Expr *expr, int *node);

/* While planning, refuses a column without a usable dictionary. "own" is why it needs one. */
extern void check_dictionary(struct Translator *translator, const Var *column, Refusal own);

extern double planned_dictionary_size(const struct Translator *translator, const Var *column);

/* For an expression of this column, which has been translated as this node. */
extern EntryFunction entry_function(const struct Translator *translator, Expr *expr,
									const Var *column, int node);

/* Each row's result, by the code of the column that is this node. */
extern int emit_results(struct Translator *translator, ValueType type, int column,
						const EntryResults *results);

/* The cost of evaluating a planned translation's expressions for every entry. */
extern Cost entries_cost(const struct Translator *translator);
extern Cost entry_function_cost(const struct Translator *translator, Expr *expr);

/* dictionary_gate.c: what is known of an expression that may be evaluated for each entry. */
typedef struct EntrySurvey
{
	Var *column;
	bool leakproof;
} EntrySurvey;

/* False unless all is listed, and one string column is read. */
extern bool entry_gate(Expr *expr, EntrySurvey *survey);

#endif /* TRANSLATE_STRINGS_DICTIONARY_FUNCTIONS_H */
