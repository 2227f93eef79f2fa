/*
 * tree.h
 *	  Building an Offload from the planner's relations, an operator at a time.
 *
 * Each operator is translated as it is added. Once one has been refused the translator has the
 * reason, and those that follow are only listed. Nothing of PostgreSQL's is changed, so the
 * fallback is the plan that it would have chosen.
 */
#ifndef PLANNER_TREE_H
#define PLANNER_TREE_H

#include "planner/table.h"
#include "translate/translate.h"

#define SUBQUERY_HINT "Move it into a subquery that reads only the cached table."

/* What one query's Vars and set-returning calls are, in bound expressions. */
typedef struct Bindings
{
	Index table;  /* the place in the range table of what the scan reads, or 0 if a subquery does */
	int scan;	  /* and that operator */
	List *relids; /* the other places */
	List *columns;	/* for each, a list of its columns */
	List *calls;	/* of the select list, with bound arguments */
	List *elements; /* for each of those calls */
} Bindings;

typedef struct Tree
{
	Offload offload;
	Bindings bindings; /* of the query whose operators are being added */
	Translator translator;
	ScannedTable *table;
	double time;		 /* of all the translation so far: see cost.c */
	bool may_use_strips; /* the table's filter is short enough */
} Tree;

extern Tree *tree_create(void);

/* An expression of the query, or a list of them, as a copy that is bound. */
extern void *bind_expr(const Bindings *bindings, void *expr);

/* Its input is the operator that was added before. Without an estimate, it keeps its input's. */
extern void tree_add(Tree *tree, OffloadOperator op);

/* Conditions of the query, in order. NIL adds nothing. */
extern void tree_add_filter(Tree *tree, List *conditions);

/* The table's scan, the gates, which are conditions that read no column, and then its filter. */
extern void tree_add_table(Tree *tree, ScannedTable *table, List *gates);

/* A translator for trying expressions over the Offload's rows, which leaves no trace. */
extern void begin_trial(Translator *trial, const Offload *offload);
extern void end_trial(Translator *trial);

static inline double
tree_rows(const Tree *tree)
{
	return offload_operator(&tree->offload, offload_root(&tree->offload))->rows;
}

/* What the planner has met so far in one statement. */
typedef struct Relations
{
	List *tables; /* of ScannedTable */
	List *joins;  /* see from_clause.c */
} Relations;

/* from_clause.c: notes a pair of relations that the planner joins, if the engine might too. */
extern void note_join(Relations *relations, PlannerInfo *root, const RelOptInfo *joined,
					  const RelOptInfo *outer, const RelOptInfo *inner, JoinType type,
					  List *conditions);

/*
 * from_clause.c: adds all that gives the rows of these relations of the query, with its WHERE.
 * False if they are not one readable table, or one subquery of such, joined only with functions.
 */
extern bool tree_add_from(Tree *tree, const Relations *relations, PlannerInfo *root, Relids relids);

/*
 * unnests.c: a function in FROM, or a subquery that is only a select list of set-returning calls.
 */
extern List *calls_of_item(PlannerInfo *root, Index relid);
extern void tree_add_unnest_item(Tree *tree, PlannerInfo *root, Index relid, bool outer);

/* unnests.c: an unnest for each level of set-returning calls in these members of a select list. */
extern void tree_add_set_calls(Tree *tree, const PlannerInfo *root, List *exprs);

/* unnests.c: PostgreSQL evaluates a select list even for rows that are then dropped. */
extern void tree_add_checks(Tree *tree, List *exprs);

/* unnests.c: does an operator from this one on unnest an array getter? */
extern bool unnests_getter(const Offload *offload, int first);

/* grouping.c: with GROUP BY, an aggregate or HAVING; and with any of those or DISTINCT. */
extern bool has_group_by(const PlannerInfo *root);
extern bool has_grouping(const PlannerInfo *root);

/* grouping.c: true if the select list has a set-returning call that is left to PostgreSQL. */
extern bool returns_sets(const Tree *tree, const PlannerInfo *root);

/*
 * grouping.c: adds GROUP BY, its aggregates and HAVING, or else DISTINCT. Returns the conditions of
 * HAVING that the engine cannot test.
 */
extern List *tree_add_grouping(Tree *tree, PlannerInfo *root);

/* ordering.c: adds ORDER BY, and a LIMIT that the engine can apply. */
extern void tree_add_order(Tree *tree, PlannerInfo *root, bool has_residual);

#endif /* PLANNER_TREE_H */
