/*
 * table.h
 *	  What the planner knows of one scan of one table.
 */
#ifndef PLANNER_TABLE_H
#define PLANNER_TABLE_H

#include "nodes/pathnodes.h"
#include "utils/hsearch.h"

#include "translate/offload.h"

typedef struct ScannedTable
{
	PlannerInfo *root; /* of the query that names it */
	RelOptInfo *rel;
	CacheEstimate estimate;
	double tuples; /* before any condition */
	OffloadScan scan;
	Refusal refusal; /* why no node can read it; with no reason if one can */

	/* Of a partitioned table: see partitions.c. */
	List *partitions; /* the RelOptInfos of those with storage, less the pruned */
	PartitionBoundInfo hidden_bounds;
	bool apart; /* they may have nodes of their own, and the table has none */

	/* Its conditions that read a column, in the table's own Vars. */
	List *filter;			/* for the engine */
	List *residual;			/* for PostgreSQL, on the engine's rows */
	Refusal filter_refusal; /* of the first of those */
	List *columns;			/* the Vars that the residual and the rest of the query read */

	/*
	 * The nodes that might read it, innermost first. A later one has the earlier in its fallback.
	 */
	List *candidates;

	/* Of an input, which need not be a table: see tree/inputs.c. */
	Query *query;
	Cost input_cost;

	/* In place of the query, for a lookup: see tree/lookups.c. */
	Offload lookup;
	List *lookup_columns; /* bound */
	CustomScan *lookup_plan;
} ScannedTable;

/* The RelOptInfos that hold its rows: its partitions, or else its own. */
static inline List *
table_stored_rels(const ScannedTable *table)
{
	return table->partitions != NIL ? table->partitions : list_make1(table->rel);
}

/* What the planner has met so far in one statement. */
typedef struct Relations
{
	List *tables;	  /* of ScannedTable */
	HTAB *join_pairs; /* see tree/join_pairs.c */
} Relations;

/* NULL unless the operator is a scan. */
static inline ScannedTable *
table_of(const OffloadOperator *op)
{
	return op->scan != NULL ? (ScannedTable *) ((char *) op->scan - offsetof(ScannedTable, scan))
							: NULL;
}

static inline bool
table_is_readable(const ScannedTable *table)
{
	return table->refusal.reason == NULL;
}

extern ScannedTable *table_create(PlannerInfo *root, RelOptInfo *rel);

/* False, with its refusal, if the statement or the transaction rules out any node. */
extern bool table_passes_gate(ScannedTable *table);

/* NULL if it is not cached. A table that was not worth a look by itself gets one now. */
extern ScannedTable *find_table(Relations *relations, PlannerInfo *root, RelOptInfo *rel);

/* For a table that has passed the gate: divides its conditions, and lists its columns. */
extern void table_analyze(ScannedTable *table);

/* After that: the attribute numbers of the columns that the query reads. */
extern Bitmapset *table_columns_needed(const ScannedTable *table);

/* The OIDs of table_stored_rels(). An execution may prune more partitions. */
extern List *table_stored_relids(const ScannedTable *table);

/* The share of the engine's free memory that the rows of its uncached pages would take. */
extern double table_heap_memory_share(const ScannedTable *table);

/* conditions.c: RestrictInfos or bare conditions, as expressions in the order that a plan tests. */
extern List *conditions_in_order(PlannerInfo *root, List *clauses);
extern List *restrictions_in_order(PlannerInfo *root, List *restrictions);
extern List *columns_tested(List *restrictions);
extern void divide_where(ScannedTable *table);

/* secrets.c: true if row security or a barrier view may hide some of the table's rows. */
extern bool entries_may_be_secret(PlannerInfo *root, RelOptInfo *rel);

/* cost/short_query.c */
extern bool is_cheap_lookup(const RelOptInfo *rel);
extern bool has_too_many_terms(const ScannedTable *table);

/* heap_only.c: the paths that feed this one. NIL for a scan, or a kind that no fallback has. */
extern List *path_inputs(const Path *path);

/* heap_only.c: do the paths of the table, and of this relation if any, read just its heap? */
extern bool paths_read_heap(const ScannedTable *table, const RelOptInfo *rel);

/* stored_form.c: false if the statement asks how any of these columns might be stored. */
extern bool gate_stored_form(PlannerInfo *root, List *returned, Refusal *refusal);

/* cursors.c: might WHERE CURRENT OF follow the ordinary plan of a cursor down to this table? */
extern bool may_be_updatable(const ScannedTable *table);

/* cursors.c: might it follow that plan down into this query? */
extern bool cursor_may_follow(const PlannerInfo *root);

#endif /* PLANNER_TABLE_H */
