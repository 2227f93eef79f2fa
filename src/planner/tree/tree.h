/*
 * tree.h
 *	  Building an Offload from the planner's relations, an operator at a time.
 *
 * Each operator is translated as it is added. Once one has been refused the translator has the
 * reason, and those that follow are only listed. Nothing of PostgreSQL's is changed, so the
 * fallback is the plan that it would have chosen.
 */
#ifndef PLANNER_TREE_TREE_H
#define PLANNER_TREE_TREE_H

#include "planner/table.h"
#include "planner/tree/bindings.h"
#include "translate/emit.h"

#define SUBQUERY_HINT "Move it into a subquery that reads only cached tables."

/*
 * The distinct values of the outer query's that a correlated subquery reads. The subquery runs once
 * for all of them: they are one more input of its FROM, and more keys of its grouping.
 */
typedef struct Domain
{
	int rows;		  /* the operator that gives them */
	List *columns;	  /* bound */
	List *arguments;  /* what the outer rows have for each of those */
	List *parameters; /* the Binding of each of the subquery's */
} Domain;

typedef struct Tree
{
	Offload offload;
	Translator translator;
	Relations *relations;
	PlannerInfo *root; /* of the node's own query */
	int top;		   /* the operator whose rows the next one reads */
	bool is_join;	   /* that reads several relations, not counting unnests */

	/* Of the query whose operators are being added. */
	Bindings bindings;
	const Domain *domain; /* or NULL */
	bool is_guarded;	  /* PostgreSQL may read none of its rows, or only the first */

	/* Of the queries so far. */
	List *roots;
	List *init_plans; /* the SubPlans that the engine may run in PostgreSQL's place */
	Bindings hidden;  /* the parameters that a part of the fallback sets */
	List *results;	  /* see shared_results.c */
	List *cte_uses;	  /* a CteUse for each scan of one of those */
	int n_unstable; /* limits, windows and sums of floats, whose result may differ if they run again
					 */
	bool has_inner_order;

	/* For the costs. */
	int first_node;		 /* of the latest scan or join */
	bool may_use_strips; /* the latest table's filter is short enough */
	double time;		 /* of the translation since that node */
	Cost spared;		 /* of the own query's InitPlans, which no path of its has yet */
	double disk_share;	 /* the most, of a subquery that PostgreSQL would run for each row */

	/* Once something has been refused: the own query's relations that it is about, or NULL. */
	Relids culprit;
	bool has_named_join;
	Refusal residual_refusal; /* of the first condition that was left to PostgreSQL */
} Tree;

extern Tree *tree_create(Relations *relations, PlannerInfo *root);

static inline bool
tree_failed(const Tree *tree)
{
	return translator_failed(&tree->translator);
}

/* The second forgets all since the first, and any refusal. */
extern const Tree *tree_save(const Tree *tree);
extern void tree_restore(Tree *tree, const Tree *saved);

/* Its input is the top. Without an estimate, it keeps its input's. */
extern void tree_add(Tree *tree, OffloadOperator op);

/* The same for a join or an append, whose first input is not the top. */
extern void tree_add_binary(Tree *tree, OffloadOperator op, int first, int second);

/* Takes back the last operator, which must have no expressions. */
extern void tree_take_back(Tree *tree);

/* Conditions of the query, in order. NIL adds nothing. */
extern void tree_add_filter(Tree *tree, List *conditions);

/* The table's scan, and then the gates, which are bound conditions that read no column. */
extern void tree_add_scan(Tree *tree, ScannedTable *table, List *names, List *gates);

/* The same and its filter, in a tree of its own. */
extern Tree *tree_of_table(ScannedTable *table);

/* Vars for the columns of the operator that is added next, of the types of these expressions. */
extern List *tree_next_columns(const Tree *tree, List *exprs);

/* Adds a project, a compute or an append of the top alone, and returns its columns. */
extern List *tree_add_columns(Tree *tree, OperatorKind kind, List *exprs, List *names);

/* An alias, and a name for each of so many columns. */
extern List *numbered_names(const char *alias, const char *prefix, int count);

/* Could the engine evaluate this expression of the query, given its columns? */
extern bool tree_can_translate(const Tree *tree, Expr *expr);

static inline double
operator_rows(const Tree *tree, int position)
{
	return position != NO_OPERATOR ? offload_operator(&tree->offload, position)->rows : 0;
}

static inline double
tree_rows(const Tree *tree)
{
	return operator_rows(tree, tree->top);
}

/*
 * from_clause.c: adds all that gives the rows of these relations of the query, with its WHERE. If
 * that is allowed, it leaves out the conditions that the engine cannot test, and returns them.
 */
extern List *tree_add_from(Tree *tree, PlannerInfo *root, Relids relids, List *gates,
						   bool leaves_residual);

/* from_clause.c: might a limit or a cursor leave some of the rows of FROM unread? */
extern bool may_stop_early(const PlannerInfo *root);

/* from_clause.c: how many of them there are, not counting the unnests of another's columns. */
extern int count_joined(PlannerInfo *root, Relids relids);

/* joins.c: a join on bound conditions. It gives this many rows, or 0 for as many as the left. */
extern void tree_add_join(Tree *tree, OffloadOperator op, int left, int right);

/* joins.c: conditions that each of the first is not distinct from its fellow in the second. */
extern List *not_distinct(List *first, List *second);

/*
 * sublinks.c: has the engine run the subqueries in an expression, and binds them to their results.
 * Any that it cannot run is refused, or if "optional" is true, is left as it is.
 */
extern void tree_add_sublinks(Tree *tree, PlannerInfo *root, void *expr, bool optional);

/* shared_results.c: refuses a tree that takes some scans of a CTE, if the rest might disagree. */
extern void check_shared_results(Tree *tree);

/* inputs.c: adds an input's plan to the statement's. */
extern void plan_input(ScannedTable *input);

/*
 * unnests.c: a function in FROM, or a subquery that is only a select list of set-returning calls.
 */
extern bool is_unnest_item(PlannerInfo *root, const RelOptInfo *rel);
extern void tree_add_unnest_item(Tree *tree, PlannerInfo *root, Index relid, bool outer);

/* unnests.c: an unnest for each level of set-returning calls in these members of a select list. */
extern void tree_add_set_calls(Tree *tree, const PlannerInfo *root, List *exprs);

/* unnests.c: PostgreSQL evaluates a select list even for rows that are then dropped. */
extern void tree_add_checks(Tree *tree, List *exprs);

/* unnests.c: does an operator from this one on unnest an array getter? */
extern bool unnests_arrays(const Offload *offload, int first);

/*
 * grouping.c: with GROUP BY, an aggregate or HAVING; and with any of those or a DISTINCT without
 * ON.
 */
extern bool has_group_by(const PlannerInfo *root);
extern bool has_grouping(const PlannerInfo *root);

/* group_counts.c: the groups that these keys, as they are written, make of the tree's rows. */
extern double tree_count_groups(const Tree *tree, PlannerInfo *root, List *keys);

/* grouping.c: true if the select list has a set-returning call that is left to PostgreSQL. */
extern bool returns_sets(const Tree *tree, const PlannerInfo *root);

/*
 * grouping.c: adds GROUP BY, its aggregates and HAVING. Returns the conditions of HAVING that the
 * engine cannot test.
 */
extern List *tree_add_grouping(Tree *tree, PlannerInfo *root);

/* grouping.c: adds DISTINCT, with or without ON. */
extern void tree_add_distinct(Tree *tree, PlannerInfo *root);

/* grouping.c: a walker that adds the distinct Aggrefs to a list. */
extern bool list_aggregates(Node *node, List **aggregates);

/*
 * grouping.c: may the result of one of these supported aggregates differ if it is computed again?
 */
extern bool sums_floats(List *aggregates);

/* grouping_sets.c: adds the groups, and binds the keys and aggregates to their columns. */
extern void tree_add_grouping_sets(Tree *tree, PlannerInfo *root);

/*
 * ordered_aggregates.c: adds what those of the query's Aggrefs need before a grouping by bound
 * keys.
 */
extern void tree_add_ordered_aggregates(Tree *tree, List *aggregates, List *keys);

/* domains.c: may two of its values be equal and yet print differently? */
extern bool is_loosely_equal(Node *expr);

/*
 * lookups.c: has PostgreSQL compute those of the query's keys, and of its Aggrefs' inputs, that the
 * engine cannot, and binds them.
 */
extern void tree_add_lookups(Tree *tree, PlannerInfo *root, List *keys, List *aggregates);

/* window_functions.c */
extern bool has_windows(const PlannerInfo *root);
extern bool has_ordered_window(const PlannerInfo *root);
extern void tree_add_windows(Tree *tree, PlannerInfo *root);
extern void tree_add_distinct_on(Tree *tree, PlannerInfo *root);

/*
 * set_operations.c: for one that the planner has not made a relation with members. Returns its
 * columns.
 */
extern List *tree_add_set_operation(Tree *tree, PlannerInfo *root, List *gates);

/* ordering.c: adds ORDER BY, and a LIMIT that the engine can apply. */
extern void tree_add_order(Tree *tree, PlannerInfo *root, bool has_residual);

/*
 * ordering.c: the same for a subquery, which needs its order only for a limit. False if it has
 * none.
 */
extern bool tree_add_subquery_limit(Tree *tree, PlannerInfo *root);

#endif /* PLANNER_TREE_TREE_H */
