/*
 * reading.h
 *	  The descent through a query's relations, which adds the operators that give their rows.
 *
 * The relations are the planner's, and not the join tree as it was written, which still has removed
 * joins and moved conditions. A condition is tested as soon as its columns exist, with exceptions
 * that wait: see where.c. Each read_ routine leaves the rows on top, and returns those conditions,
 * as RestrictInfos.
 */
#ifndef PLANNER_TREE_READING_H
#define PLANNER_TREE_READING_H

#include "planner/tree/join_pairs.h"
#include "planner/tree/tree.h"

/* What is handed down to a relation. */
typedef struct Reading
{
	PlannerInfo *root;
	List *gates;		  /* bound conditions that read no column, for each scan to test first */
	List *semijoins;	  /* see joins.c */
	bool joins_domain;	  /* its first relation is to be joined with the Tree's domain */
	bool is_lateral;	  /* it is one relation, and may read the top's rows */
	bool leaves_residual; /* PostgreSQL may test conditions on the node's rows */
} Reading;

/* from_clause.c */
extern List *read_relids(Tree *tree, Reading reading, Relids relids);
extern List *read_relation(Tree *tree, Reading reading, RelOptInfo *rel);

/* from_clause.c: the distinct Vars of the relation that are read above it. */
extern List *columns_read(const RelOptInfo *rel);

/* from_clause.c: its alias, and then the name of each of its columns. */
extern List *relation_names(PlannerInfo *root, const RelOptInfo *rel);

/* from_clause.c: their aliases, for a message. */
extern char *describe_relids(const PlannerInfo *root, Relids relids);

/* joins.c */
extern List *read_join(Tree *tree, Reading reading, const JoinPair *pair);
extern void add_semijoins(Tree *tree, PlannerInfo *root, List *semijoins);

/* joins.c: an inner join of two operators, on those conditions that need not wait. Returns the
 * rest. */
extern List *add_inner_join(Tree *tree, Reading reading, int left, int right, List *conditions,
							double rows);

/* inputs.c: adds the scan, and returns the conditions that it leaves to the engine. */
extern List *add_input(Tree *tree, Reading reading, RelOptInfo *rel, List *conditions);

/* The members so far, as one. */
typedef struct Union
{
	List *models; /* expressions of the columns' types */
	List *names;
	int rows; /* the operator that gives them, or NO_OPERATOR */
	List *columns;
} Union;

/* appends.c: adds the top's rows, with these bound expressions as their columns. */
extern void add_to_union(Tree *tree, Union *all, List *exprs);

/* appends.c: a UNION ALL or an inheritance tree, whose members have its conditions. */
extern void add_members(Tree *tree, Reading reading, RelOptInfo *rel);

/* A query's select list and its domain, in bound expressions of the top's rows. */
typedef struct Subquery
{
	List *columns;
	List *domain;
} Subquery;

/* subqueries.c: the alias and the domain may be NULL. A refused subquery has no columns. */
extern Subquery add_subquery(Tree *tree, PlannerInfo *root, const Alias *alias, List *gates,
							 const Domain *domain);

/* subqueries.c: returns the conditions that link a lateral or correlated one to its outer rows. */
extern List *add_subquery_in_from(Tree *tree, Reading reading, RelOptInfo *rel);

/* domains.c: that of a subquery whose parameters have these ids and values in the top's rows. */
extern const Domain *add_domain(Tree *tree, PlannerInfo *root, PlannerInfo *subroot, List *ids,
								List *exprs);

/* domains.c: the Tree's own again, with other columns, for a subquery in FROM. */
extern const Domain *copy_domain(Tree *tree);

/* domains.c: RestrictInfos that a subquery's columns for the domain are the outer rows' values. */
extern List *link_conditions(const PlannerInfo *root, const Domain *domain, List *columns);

/* domains.c: does it read the Tree's domain, even in a subquery, or is it such a link? */
extern bool reads_domain(const Tree *tree, Expr *expr);

/* domains.c: the Bindings of those of the Tree's domain's parameters that the subquery reads. */
extern List *outer_parameters(const Tree *tree, PlannerInfo *subroot);

/* shared_results.c: makes a subplan's rows the top, adding them only once. Returns its columns. */
extern List *add_shared_result(Tree *tree, int plan_id, const Alias *alias);
extern void add_cte_scan(Tree *tree, Reading reading, RelOptInfo *rel);

/* sublinks.c: as tree_add_sublinks(), but only those that read these relations and no other. */
extern void add_sublinks_within(Tree *tree, PlannerInfo *root, void *expr, Relids relids);

/* sublinks.c: the subquery that this node is, or whose parameter it is; or NULL. */
extern const SubPlan *subplan_of(const Tree *tree, Node *node);
extern bool has_sublinks(const Tree *tree, void *expr);
extern bool has_correlated_sublinks(void *expr);

/* where.c: adds the gates among them to the Reading's, and returns the others. */
extern List *take_gates(const Tree *tree, Reading *reading, List *conditions);

/* where.c: takes out those that a join could test now. */
extern List *take_join_conditions(const Tree *tree, Reading reading, List **conditions);

/* where.c: filters by those that need not wait, and returns the rest. */
extern List *add_ready_conditions(Tree *tree, Reading reading, List *conditions);

/* where.c: filters by all, but returns any that the Reading lets it leave to PostgreSQL. */
extern List *add_all_conditions(Tree *tree, Reading reading, List *conditions);

#endif /* PLANNER_TREE_READING_H */
