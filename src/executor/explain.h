/*
 * explain.h
 *	  What the two forms of a Gpu node's EXPLAIN share: the clauses of a chain, and a tree.
 */
#ifndef EXECUTOR_EXPLAIN_H
#define EXECUTOR_EXPLAIN_H

#include "commands/explain.h"

#include "executor/node.h"

typedef struct Explainer
{
	ExplainState *es;
	const CustomScan *plan;
	const Offload *offload;
	List *context;
	bool names_tables; /* before their columns */
} Explainer;

/* These two show nothing of an empty list. */
extern void show_conditions(const Explainer *explainer, const char *label, List *conditions);
extern void show_list(const Explainer *explainer, const char *label, List *texts);

/* The text of each of an operator's keys, columns or unnested arrays. */
extern List *describe_terms(const Explainer *explainer, int position);

/* Shows a subquery's LIMIT and OFFSET. */
extern void show_limit(const Explainer *explainer, const OffloadOperator *op);

/* explain_tree.c */
extern void show_operator_tree(const Explainer *explainer, const NodeTotals *totals);

#endif /* EXECUTOR_EXPLAIN_H */
