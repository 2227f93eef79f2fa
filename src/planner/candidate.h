/*
 * candidate.h
 *	  A Gpu node that the planner might use.
 *
 * A query has at most one that takes over all its relations, and as much else as it can. For a
 * query of one table that is settled when the table's paths are made, so that its fallback is all
 * PostgreSQL's. For any other it is settled once its joins and subqueries are planned, and the
 * fallback may hold Gpu nodes that do less.
 */
#ifndef PLANNER_CANDIDATE_H
#define PLANNER_CANDIDATE_H

#include "planner/tree/tree.h"

/* The point in planning at which the node competes with the ordinary paths. */
typedef enum Placement
{
	PLACEMENT_NONE, /* it was refused, and only its verdicts are of use */
	PLACEMENT_TABLE,
	PLACEMENT_JOIN,
	PLACEMENT_GROUPS,
	PLACEMENT_WINDOWS,
	PLACEMENT_DISTINCT,
	PLACEMENT_FINAL /* the whole query but its Limit node */
} Placement;

/* The rows of gpu.why. */
typedef enum Operation
{
	OPERATION_SCAN,
	OPERATION_FILTER,
	OPERATION_JOIN,
	OPERATION_UNNEST,
	OPERATION_AGGREGATE,
	OPERATION_WINDOW,
	OPERATION_SORT,
	OPERATION_COUNT
} Operation;

typedef struct Verdict
{
	bool wanted;	 /* the query has this operation */
	Refusal refusal; /* with no reason if the node would do it */
} Verdict;

typedef struct Candidate
{
	PlannerInfo *root;
	List *tables;		 /* the cached ones that it reads, or would have read */
	ScannedTable *table; /* the largest of them */
	Verdict verdicts[OPERATION_COUNT];
	bool is_part;	 /* it joins only some of its query's relations, so its verdicts say nothing */
	bool is_weighed; /* if not, the query is too short to gain, and only gpu.why has made it */
	Relids culprit;	 /* if a join was refused, those of the relations that it was about; or NULL */

	Placement placement;
	Offload offload;		/* its last project gets outputs once the target list is known */
	Bindings bindings;		/* of root's expressions */
	List *residual;			/* conditions that the node tests on the engine's rows */
	bool computes_numerics; /* the outputs may hold numeric arithmetic */

	double n_columns; /* that a scan reads, on average */
	Cost entries_cost;
	Cost long_values_cost;
	Cost spared; /* these two are the Tree's */
	double disk_share;
	List *computed_outputs; /* see TargetWork */
	Cost own_cost;			/* these two were compared, unless they are 0 */
	Cost fallback_cost;
	Cost discount;				/* by which its path is priced lower than that: see cost/choice.c */
	const ScannedTable *tested; /* the table that has the test, or NULL */
	ParameterTest test;
	const ScannedTable *overflowing; /* one whose uncached rows would not fit in memory, or NULL */

	CustomScan *plan; /* set if the node's path was chosen */
} Candidate;

/*
 * candidate.c: the node for the rows of a table that is readable. If its query reads nothing else,
 * the node goes on as far as it can. If not even its scan can be translated, the table is refused.
 */
extern Candidate *table_candidate(Relations *relations, ScannedTable *table);

/*
 * candidate.c: the node for all these relations of a query, and for all that follows them. NULL
 * unless it would do more than the nodes of its tables and subqueries.
 */
extern Candidate *query_candidate(Relations *relations, PlannerInfo *root, Relids relids);

/* candidate.c: the same for a query that is a UNION, INTERSECT or EXCEPT. */
extern Candidate *set_operation_candidate(Relations *relations, PlannerInfo *root);

/* candidate.c: the same for a join. If it can go no further, the node gives the join's rows. */
extern Candidate *join_candidate(Relations *relations, PlannerInfo *root, const RelOptInfo *joined,
								 bool leaves_residual);

/* candidate.c: the outermost that was chosen to read the table, or NULL. */
extern const Candidate *reader_of(const ScannedTable *table);

/* outputs.c: the parts of these expressions that only the engine can give, bound. */
extern List *bound_leaves(const Bindings *bindings, List *exprs);

/* outputs.c: what the engine must return for the node to evaluate these expressions. */
extern List *candidate_outputs(const Candidate *candidate, List *exprs);

/* What it takes to evaluate a target list. */
typedef struct TargetWork
{
	List *outputs;
	List *computed;		 /* the parts that the engine gives, as the query has them */
	double engine_time;	 /* for one row */
	bool may_fail;		 /* so the engine first tries them on every row, even under a limit */
	QualCost projection; /* of the part that is PostgreSQL's */
} TargetWork;

extern TargetWork candidate_target_work(const Candidate *candidate, List *exprs);

/* Tries to leave PostgreSQL no part of these expressions that might raise an error. */
extern bool candidate_take_failures(Candidate *candidate, List *exprs);

/* path.c: offers the node to the relation of its placement, whose own paths are complete. */
extern void candidate_add_path(Candidate *candidate, RelOptInfo *rel);

/* path.c: would that add a path to this join? */
extern bool candidate_suits_join(Candidate *candidate, RelOptInfo *joined);

/* path.c: NULL unless it is a Gpu node's path. */
extern const Candidate *path_candidate(const Path *path);

/* reach.c: keeps the node from running a subquery, and so failing, where this plan would not. */
extern void follow_fallback_reach(Candidate *candidate, Plan *fallback);

/* plan.c: a target list, with NULL for each key that nothing above the node reads. */
extern void blank_unread_keys(const Candidate *candidate, List *tlist);
extern CustomScan *candidate_plan(Candidate *candidate, List *tlist, Plan *fallback);

/* plan.c: the last touches, once the planner has given the statement's plans their final form. */
extern void finish_plans(PlannedStmt *statement, List *candidates);

/* hooks.c: plans an input's query, where the hooks are not to act. */
extern void plan_input_unhooked(ScannedTable *input);

/* hooks.c: plans a query for gpu.why, and lists a ScannedTable for each scan of a table. */
extern PlannedStmt *plan_with_tables(Query *query, const char *text, int cursor_options,
									 ParamListInfo params, List **tables);

#endif /* PLANNER_CANDIDATE_H */
