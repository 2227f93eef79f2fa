/*
 * collation.h
 *	  Ordering strings in a collation that is not byte order.
 *
 * The engine orders a stand-in for the string: its rank among the entries of a dictionary, or its
 * sort key from a hidden column. The backend ranks a small dictionary, and the engine keeps the
 * ranks of a large one. The planner lists the columns that have keys or kept ranks, and so the
 * executor makes the same choices.
 */
#ifndef TRANSLATE_STRINGS_COLLATION_H
#define TRANSLATE_STRINGS_COLLATION_H

#include "translate/strings/dictionary_functions.h"

/* Equal strings have equal ranks, and ranks count from 0 without a gap. */
typedef struct Ranks
{
	EntryResults of_codes;
	TableEntry *values; /* for each rank, a place in the strings */
	int n_values;
	StringInfoData strings;
} Ranks;

/* The ranks are in the current memory context. NULL, with the reason, if there are none. */
typedef const Ranks *(*RankSource)(void *context, const EntryFunction *function, Oid collation,
								   Refusal *refusal);

/* The part of a Translator that concerns collations. */
typedef struct CollationUse
{
	/* Set by the caller. */
	RankSource source; /* it shares the EntryUse's context; if NULL, the tables are left empty */

	List *ranked; /* the expressions that have ranks so far */
	List *kept;	  /* a RankedSource for each use of the engine's own */
	bool used_keys;
} CollationUse;

/* True if the expression is a string whose order in this collation may not be that of its bytes. */
extern bool is_collated(Expr *expr, Oid collation);

/* True if it is a column whose ranks in this collation the engine keeps. */
extern bool has_kept_ranks(const struct Translator *translator, Expr *expr, Oid collation);

/* A stand-in for a collated expression of the rows. */
extern int translate_stand_in(struct Translator *translator, Expr *expr, Oid collation);

/* The reverse, for an expression whose stand-in was translated, and which has no loose padding. */
extern int emit_stood_for(struct Translator *translator, Expr *expr, Oid collation, int stand_in);
extern ValueType stand_in_type(const struct Translator *translator, Expr *expr, Oid collation);

/* Translates or refuses a comparison that needs sort keys. If it is not one, returns false. */
extern bool translate_by_sort_keys(struct Translator *translator, Expr *expr, int *node);

/* The cost of ranking for a planned translation, should the backend have kept nothing. */
extern Cost ranks_cost(const struct Translator *translator);

#endif /* TRANSLATE_STRINGS_COLLATION_H */
