/*
 * candidate.h
 *	  The planner's work on one scan of one table.
 *
 * A scan gets at most one Gpu node, which takes over as much of its query as it can. How much is
 * settled when the table's paths are made, so that the ordinary paths of later stages, one of which
 * becomes the node's reserve, contain no Gpu node for the same scan.
 */
#ifndef PLANNER_CANDIDATE_H
#define PLANNER_CANDIDATE_H

#include "nodes/pathnodes.h"

#include "planner/translate.h"

/* The point in planning at which the node competes with the ordinary paths. */
typedef enum Stage
{
	STAGE_NONE,
	STAGE_TABLE,
	STAGE_GROUPS,
	STAGE_DISTINCT,
	STAGE_FINAL /* the whole query but its Limit node */
} Stage;

typedef enum Operation
{
	OPERATION_SCAN,
	OPERATION_FILTER,
	OPERATION_UNNEST,
	OPERATION_AGGREGATE,
	OPERATION_SORT,
	OPERATION_COUNT
} Operation;

typedef struct Verdict
{
	bool wanted;	 /* the query has this operation */
	Refusal refusal; /* with no reason if the node would do it */
} Verdict;

typedef struct Unnesting Unnesting;

typedef struct Candidate
{
	PlannerInfo *root;	  /* of the table's query, or of an outer one that unnests */
	Unnesting *unnesting; /* NULL unless the node unnests */
	RelOptInfo *rel;
	Oid relid;
	CacheEstimate estimate;
	double tuples;			 /* before any condition */
	PlannerInfo *table_root; /* of the query that names the table */

	/* Of a partitioned table: see partitions.c. */
	List *partitions; /* the RelOptInfos of those with storage, less the pruned */
	PartitionBoundInfo hidden_bounds;
	bool apart; /* they may have nodes of their own, and the table has none */

	/* Of a partition with a node of its own: a second candidate, which groups its rows too. */
	bool groups_partition; /* this is that one */
	struct Candidate *grouping;

	Verdict verdicts[OPERATION_COUNT];

	Stage stage;
	Offload offload;		/* its outputs are chosen last, once the target list is known */
	List *residual;			/* conditions that the node tests on the engine's rows */
	List *keyable;			/* as in CollationUse */
	bool computes_numerics; /* the outputs may hold numeric arithmetic */
	int n_columns;
	bool short_filter;
	double filter_time; /* the engine's for one row, up to the end of WHERE: see cost.c */
	double row_time;	/* and in all */
	Cost entries_cost;
	Cost long_values_cost;
	Cost own_cost; /* these two were compared, unless they are 0 */
	Cost reserve_cost;

	CustomScan *plan; /* set if the node's path was chosen */
} Candidate;

/* analyze.c: decides the stage, the Offload and the verdicts. The table itself passed the gate. */
extern void candidate_analyze(Candidate *candidate);

/* conditions.c: each adds to the Offload and to the residual. */
extern void divide_where(Candidate *candidate);
extern void divide_having(Candidate *candidate);

/* RestrictInfos or bare conditions, as expressions in the order in which a plan tests them. */
extern List *conditions_in_order(PlannerInfo *root, List *clauses);
extern bool expression_may_fail(Node *node);
extern bool has_constant_that_may_fail(Node *node, void *context);

/* outputs.c */
extern void candidate_translator(const Candidate *candidate, Translator *translator);
extern bool candidate_can_compute(const Candidate *candidate, Expr *expr);

/* What the engine must return for the node to evaluate these expressions. */
extern List *candidate_outputs(const Candidate *candidate, List *exprs);

/* What it takes to evaluate a target list. */
typedef struct TargetWork
{
	List *outputs;
	double engine_time;	 /* for one row */
	bool may_fail;		 /* so the engine first tries them on every row, even under a limit */
	QualCost projection; /* of the part that is PostgreSQL's */
} TargetWork;

extern TargetWork candidate_target_work(const Candidate *candidate, List *exprs);

/* Tries to leave PostgreSQL no part of these expressions that might raise an error. */
extern bool candidate_take_failures(Candidate *candidate, List *exprs);

/* short_query.c */
extern bool is_cheap_lookup(const RelOptInfo *rel);
extern bool has_too_many_terms(const Candidate *candidate);

/* long_values.c: weighted so that each takes about as long as a byte of a string's function. */
extern double long_value_bytes(const Candidate *candidate, List *outputs);

/* cost.c: times are in nanoseconds. */
extern Cost cost_of(double time);
extern Cost least_request_cost(void);
extern bool filter_is_short(const Translator *translator);
extern double translation_time(const Candidate *candidate, const Translator *translator,
							   bool may_use_strips);
extern void candidate_cost(Candidate *candidate, Path *path, List *target_exprs);

/*
 * Is the node's path quicker than its reserve, if this share of the rows is read? Sets the
 * Offload's allowance.
 */
extern bool candidate_pays(Candidate *candidate, const Path *path, Path *reserve, double share);

/* Why a node that could have run was not chosen. */
extern Refusal cost_refusal(const Candidate *candidate);

/* disk_cost.c: the part of a path's total cost that is not spent if its pages are in memory. */
extern Cost disk_cost(const Path *path);

/* heap_only.c: the paths that feed this one. NIL for a scan, or a kind that no reserve has. */
extern List *path_inputs(const Path *path);

/* heap_only.c: do the paths of the table, and of this relation above it, read just its heap? */
extern bool paths_read_heap(const Candidate *candidate, const RelOptInfo *rel);

/* stored_form.c: false if the node would return values whose stored form the statement asks about.
 */
extern bool gate_stored_form(PlannerInfo *root, List *returned, Refusal *refusal);

/* cursors.c: might WHERE CURRENT OF follow the ordinary plan of a cursor down to this table? */
extern bool may_be_updatable(const Candidate *candidate);

extern bool is_gpu_path(const Path *path);

/* path.c: offers the node to the relation of its stage, whose own paths are complete. */
extern void candidate_add_path(Candidate *candidate, RelOptInfo *rel);

/*
 * path.c: if a node is the whole plan, its blank keys can go. That spares the executor a copy of
 * each row, which it would make in order to leave them out.
 */
extern void drop_blank_keys(Plan *top);

/* hooks.c: plans a query for gpu.why, and lists a Candidate for each scan of a table. */
extern PlannedStmt *plan_with_candidates(Query *query, const char *text, int cursor_options,
										 ParamListInfo params, List **candidates);

#endif /* PLANNER_CANDIDATE_H */
