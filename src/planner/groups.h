/*
 * groups.h
 *	  Translating keys and aggregates: first as they read rows, then as they are read from groups.
 *
 * At execution every key and aggregate of the Offload is added, in order, before any is read. The
 * planner may read them without, as it has no use for their positions.
 */
#ifndef PLANNER_GROUPS_H
#define PLANNER_GROUPS_H

#include "planner/translate.h"

/* The positions of one SQL aggregate's accumulators, of those that it has. */
typedef struct Accumulators
{
	int main;
	int count;
	int squares;
} Accumulators;

/* Adds a key, and returns the node to group by. */
extern int translate_key(Translator *translator, Expr *key);
extern void add_accumulators(Translator *translator, Aggref *aggref);

extern const Accumulators *accumulators_of(const Translator *translator, Aggref *aggref);
extern int translate_key_value(Translator *translator, int position);
extern int translate_aggregate(Translator *translator, Aggref *aggref);

/* The variance, even if the aggregate is a standard deviation. */
extern int translate_float_variance(Translator *translator, Aggref *aggref);

/* A value that sorts as the expression does, over groups or over rows. */
extern int translate_sort_key(Translator *translator, Expr *expr);

#endif /* PLANNER_GROUPS_H */
