/*
 * groups.h
 *	  Translating keys and aggregates: first as they read rows, then as they are read from groups.
 *
 * An aggregate operator adds every key and aggregate, in order, before any is read. A trial may
 * read them without, as it has no use for their positions.
 */
#ifndef TRANSLATE_GROUPS_H
#define TRANSLATE_GROUPS_H

#include "core/datetime/interval.h"
#include "translate/translate.h"

/* The positions of one SQL aggregate's accumulators, of those that it has. */
typedef struct Accumulators
{
	int main;
	int count;
	int squares;
	int pairs[2][2];			   /* of x and of y: the sum, and that of squares */
	int fields[N_INTERVAL_FIELDS]; /* the sums of an interval's */
	int delimiter;				   /* this one is a node */
} Accumulators;

/*
 * The aggregate operator whose groups the translator reads, or NULL. While a window's column is
 * read, that window.
 */
static inline const OffloadOperator *
grouping_of(const Translator *translator)
{
	return translator->grouping != NO_OPERATOR
			   ? offload_operator(translator->offload, translator->grouping)
			   : NULL;
}

/* Adds an aggregate operator's keys and accumulators. Its columns are added as they are read. */
extern void translate_grouping(Translator *translator, int position);

/* Likewise for a window, whose aggregates are read as its columns. */
extern void translate_window(Translator *translator, int position);
extern int translate_window_column(Translator *translator, const Var *column);
extern void finish_aggregates(QueryBuilder *query, const OperatorState *state);

/* These read the translator's groups. The first gives a column: a part of an accumulator. */
extern int emit_aggregate(Translator *translator, int accumulator, AggregatePart part,
						  ValueType type);
extern const Accumulators *accumulators_of(Translator *translator, Aggref *aggref);

/* Of a grouping that is assembled: the column for a GroupCell. */
extern int emit_group_cell(Translator *translator, int cell);
extern int translate_key_value(Translator *translator, int position);

/* finishes.c: the aggregate's value, from its accumulators. */
extern int translate_aggregate(Translator *translator, Aggref *aggref, const Accumulators *at);

/* Returns its position among the operator's accumulators, which it shares with any equal one. */
extern int add_accumulator(Translator *translator, int position, QueryTerm wanted);

/* If this is min or max in a collation that is not byte order, its argument; else NULL. */
extern Expr *collated_argument(Aggref *aggref);

/* regression.c: for an aggregate of pairs. The filter may be NO_NODE. */
extern void add_pair_accumulators(Translator *translator, int position, Aggref *aggref, int filter,
								  Accumulators *at);
extern int translate_regression(Translator *translator, Aggref *aggref, const Accumulators *at);

/* A value that sorts as the expression does, over groups or over rows. */
extern int translate_sort_key(Translator *translator, Expr *expr);

#endif /* TRANSLATE_GROUPS_H */
