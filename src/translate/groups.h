/*
 * groups.h
 *	  Translating keys and aggregates: first as they read rows, then as they are read from groups.
 *
 * An aggregate operator adds every key and aggregate, in order, before any is read. A trial may
 * read them without, as it has no use for their positions.
 */
#ifndef TRANSLATE_GROUPS_H
#define TRANSLATE_GROUPS_H

#include "translate/translate.h"

/* The positions of one SQL aggregate's accumulators, of those that it has. */
typedef struct Accumulators
{
	int main;
	int count;
	int squares;
} Accumulators;

/* The aggregate operator whose groups the translator reads, or NULL. */
static inline const OffloadOperator *
grouping_of(const Translator *translator)
{
	return translator->grouping != NO_OPERATOR
			   ? offload_operator(translator->offload, translator->grouping)
			   : NULL;
}

/* Adds an aggregate operator's keys and accumulators. Its columns are added as they are read. */
extern void translate_grouping(Translator *translator, int position);
extern void finish_aggregates(QueryBuilder *query, const OperatorState *state);

/* These read the translator's groups. The first gives a column: a part of an accumulator. */
extern int emit_aggregate(Translator *translator, int accumulator, AggregatePart part,
						  ValueType type);
extern const Accumulators *accumulators_of(Translator *translator, Aggref *aggref);

/* Of a grouping that is assembled: the column for a GroupCell. */
extern int emit_group_cell(Translator *translator, int cell);
extern int translate_key_value(Translator *translator, int position);
extern int translate_aggregate(Translator *translator, Aggref *aggref);

/* The variance, even if the aggregate is a standard deviation. */
extern int translate_float_variance(Translator *translator, Aggref *aggref);

/* A value that sorts as the expression does, over groups or over rows. */
extern int translate_sort_key(Translator *translator, Expr *expr);

#endif /* TRANSLATE_GROUPS_H */
