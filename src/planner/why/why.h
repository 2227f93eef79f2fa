/*
 * why.h
 *	  The parts of gpu.why.
 */
#ifndef PLANNER_WHY_WHY_H
#define PLANNER_WHY_WHY_H

#include "nodes/params.h"
#include "nodes/plannodes.h"

#include "common/settings.h"
#include "planner/candidate.h"

/* As many as the protocol can carry. */
#define MAX_CLIENT_PARAMETERS PG_UINT16_MAX

#define NOT_CACHED_REASON "the table is not cached"

/* What the plan cache knows of a prepared statement. */
typedef struct PlanHistory
{
	int64 n_custom_plans;
	Cost total_custom_cost;
	Cost generic_cost; /* negative if it has made no generic plan */
} PlanHistory;

/* A statement, and all else that its plan depends on. */
typedef struct Subject
{
	RawStmt *statement;
	const char *text;
	int cursor_options;
	Oid *param_types; /* InvalidOid for one that is still to be found */
	int n_params;
	ParamListInfo params;	 /* or NULL */
	ParamListInfo arguments; /* the same, but also for a generic plan */
	PlanHistory history;	 /* if there are params */
} Subject;

typedef enum CauseKind
{
	CAUSE_OTHER,
	CAUSE_COST,		/* a Gpu node could do it, and was not chosen */
	CAUSE_UNCACHED, /* the table could be cached, and is not */
	CAUSE_MINOR,	/* the table is read by PostgreSQL, at little cost */
	CAUSE_REPEATED	/* an earlier finding has the cause */
} CauseKind;

/* A row of gpu.why. */
typedef struct Finding
{
	Oid relid; /* or InvalidOid */
	const char *operation;
	Refusal refusal; /* with no reason if it is offloaded */
	CauseKind kind;
} Finding;

/* One planning of a query, and what came of it. */
typedef struct Outcome
{
	PlannedStmt *plan;
	List *findings;
} Outcome;

static inline bool
is_refused(const Finding *finding)
{
	return finding->refusal.reason != NULL;
}

static inline bool
is_scan(const Finding *finding)
{
	return strcmp(finding->operation, "scan") == 0;
}

/* attempt.c: returns the step's error, having undone the step, or NULL. A cancel is raised. */
extern ErrorData *attempt(void (*step)(void *argument), void *argument);

/* subject.c: the query that the text holds or runs. False if it is a utility command. */
extern bool read_subject(const char *text, Subject *subject);

/* literals.c: parses a text in which parameters may stand for any literal. Lists their places. */
extern List *parse_normalized(const char *text, List **places);

/* literals.c: makes a query's tree what it would be if the grammar allowed parameters there. */
extern void restore_parameters(Node *query, List *places);

/* literals.c: is it the field that was put in place of the parameter in "extract($1 FROM t)"? */
extern bool stands_for_parameter(const Node *node);

/* same_keys.c: makes the expressions that differ from a key only in their literals equal to it. */
extern void equate_keys(Node *query);

/* sample_values.c: of the parameters after so many, replaces those that must be constants. */
extern void supply_sample_values(Query *query, int n_declared);

/* parameters.c: analyzes and rewrites the statement, and finds types for its parameters. */
extern List *analyze_subject(Subject *subject);

/* findings.c: plans a copy of the query, under the current pg_gpu.offload. */
extern Outcome plan_and_judge(const Subject *subject, const Query *query);

/* tables.c: why a table is not read from the cache, where the planner does not know or say. */
extern Refusal refusal_at_execution(const ScannedTable *table, ParamListInfo arguments);
extern void explain_uncached(List *findings, const ScannedTable *table);

/* suppose.c: plan_and_judge under another mode. The outcome is empty if that fails. */
extern Outcome plan_otherwise(const Subject *subject, const Query *query, OffloadMode mode,
							  bool supposes_cached);
extern bool is_supposing(void);

/* suppose.c: for the planner's hook. Returns whether the table is to count as cached. */
extern bool suppose_cached(Oid relid, bool is_cached, CacheEstimate *estimate);

/* causes.c: the first of the findings before this position that has the same cause, or NULL. */
extern const Finding *find_cause(List *findings, int end, const Finding *finding);

/* causes.c: how many are not offloaded. */
extern int count_refused(List *findings);

/* causes.c: leaves each cause in its first finding alone, and has the others refer to that. */
extern void mark_repeats(List *findings);

/* hidden_causes.c: adds those that would show only once the known ones had been removed. */
extern List *add_hidden_causes(const Subject *subject, const Query *query, List *findings);

/* remedies.c: gives the costs, and replaces the hints that would not help. */
extern void check_remedies(const Subject *subject, const Query *query, const Outcome *outcome);

/* prepared.c: the generic plan's outcome, if the statement does or will run with a worse one. */
extern Outcome follow_plan_cache(Subject *subject, const Query *query, Outcome custom);

#endif /* PLANNER_WHY_WHY_H */
