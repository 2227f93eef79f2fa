/*
 * table.c
 *	  Whether a Gpu node can read a table's rows, and with which of its conditions.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/catalog.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "common/settings.h"
#include "planner/partitions.h"
#include "translate/strings/dictionary_functions.h"

/*
 * PostgreSQL tests so many strings, and sends the results, sooner than the engine tests the rows.
 */
#define FEW_ENTRIES 256
#define REPEATED_ROWS 100000

/* The engine rewrites this many strings in the time that PostgreSQL takes for one entry. */
#define CPU_ROWS_PER_ENTRY 16
#define GPU_ROWS_PER_ENTRY 1024

ScannedTable *
table_create(PlannerInfo *root, RelOptInfo *rel)
{
	ScannedTable *table = palloc(sizeof(ScannedTable));

	*table = (ScannedTable){
		.root = root,
		.rel = rel,
		.tuples = rel->tuples,
		.scan = {.relid = root->simple_rte_array[rel->relid]->relid, .estimate = &table->estimate}};
	return table;
}

bool
table_passes_gate(ScannedTable *table)
{
	PlannerInfo *root = table->root;
	RelOptInfo *rel = table->rel;
	const RangeTblEntry *rte = root->simple_rte_array[rel->relid];
	Refusal *refusal = &table->refusal;

	if (gpu_offload == OFFLOAD_OFF)
		return gate_refuse(refusal, "Set it to auto.", "pg_gpu.offload is off");
	if (bms_is_member((int) rel->relid, root->all_result_relids) || root->parse->rowMarks != NIL ||
		get_plan_rowmark(root->rowMarks, rel->relid) != NULL)
		return gate_refuse(refusal,
						   "Read the table in a materialized WITH query that locks no rows.",
						   "the query locks or changes rows");
	if (rte->tablesample != NULL)
		return gate_refuse(refusal, "Leave it out.", "TABLESAMPLE is not supported");
	if (!bms_is_empty(rel->lateral_relids))
		return gate_refuse(refusal, "Add OFFSET 0 to the subquery.",
						   "the scan has lateral references");
	if (gpu_offload == OFFLOAD_AUTO && !table->estimate.loaded)
		return gate_refuse(refusal, "See gpu.cached_tables.", "the table is not loaded yet");

	Relation relation = table_open(rte->relid, NoLock);
	bool readable = cache_may_read(relation, NULL, refusal);

	table_close(relation, NoLock);

	/* The reason may end with the transaction, and so should the plan. */
	if (!readable)
		root->glob->transientPlan = true;
	return readable;
}

/* Ranks from a dictionary are shorter than sort keys, so keys serve only where there is none. */
static void
classify_columns(OffloadScan *scan, double rows)
{
	const CacheEstimate *estimate = scan->estimate;
	double rows_per_entry =
		estimate->device == DEVICE_CUDA ? GPU_ROWS_PER_ENTRY : CPU_ROWS_PER_ENTRY;

	for (int attnum = -1;
		 estimate->loaded && (attnum = bms_next_member(estimate->columns, attnum)) >= 0;)
	{
		double size = dictionary_size(&estimate->dictionaries, (AttrNumber) attnum);
		Oid collation = ranked_collation(estimate->dictionaries.ranked, (AttrNumber) attnum);

		if (OidIsValid(collation))
		{
			scan->ranked = lappend_int(scan->ranked, attnum);
			scan->rank_collations = lappend_oid(scan->rank_collations, collation);
		}
		if (size > 0 && size <= FEW_ENTRIES && rows >= REPEATED_ROWS)
			scan->repeated = lappend_int(scan->repeated, attnum);
		if (size > 0 && size <= MAX_ENTRIES)
		{
			if (size * rows_per_entry <= rows)
				scan->coded = lappend_int(scan->coded, attnum);
		}
		else if (has_sort_keys(&estimate->dictionaries, (AttrNumber) attnum))
			scan->keyed = lappend_int(scan->keyed, attnum);
		else if (type_is_text(get_atttype(scan->relid, (AttrNumber) attnum)))
			scan->keyable = lappend_int(scan->keyable, attnum);
	}
}

void
table_analyze(ScannedTable *table)
{
	table->scan.secret_entries = entries_may_be_secret(table->root, table->rel);
	classify_columns(&table->scan, table->tuples);
	divide_where(table);
	table->columns =
		pull_var_clause((Node *) list_concat_copy(table->rel->reltarget->exprs, table->residual),
						PVC_RECURSE_PLACEHOLDERS);
	gate_stored_form(table->root, table->columns, &table->refusal);
}

Bitmapset *
table_columns_needed(const ScannedTable *table)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach (cell,
			 pull_var_clause((Node *) list_make3(table->columns, table->filter, table->residual),
							 PVC_RECURSE_PLACEHOLDERS))
	{
		const Var *column = lfirst(cell);

		if ((Index) column->varno == table->rel->relid && column->varattno > 0 &&
			cached_type(column->vartype) != NULL)
			attnums = bms_add_member(attnums, column->varattno);
	}
	return attnums;
}

List *
table_stored_relids(const ScannedTable *table)
{
	List *relids = NIL;
	ListCell *cell;

	foreach (cell, table_stored_rels(table))
		relids = lappend_oid(
			relids, planner_rt_fetch(lfirst_node(RelOptInfo, cell)->relid, table->root)->relid);
	return relids;
}

double
table_heap_memory_share(const ScannedTable *table)
{
	const CacheEstimate *cache = &table->estimate;

	if (cache->cached_pages >= cache->total_pages)
		return 0;
	return cache_heap_memory_share(table->scan.relid, table_stored_relids(table),
								   table_columns_needed(table),
								   cache->total_pages - cache->cached_pages);
}

ScannedTable *
find_table(Relations *relations, PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, relations->tables)
	{
		if (((ScannedTable *) lfirst(cell))->rel == rel)
			return lfirst(cell);
	}

	ScannedTable *table = table_create(root, rel);

	if (is_partitioned(root, rel))
		partitioned_survey(table);
	else if (IsCatalogRelationOid(table->scan.relid) ||
			 !cache_estimate(table->scan.relid, &table->estimate))
		return NULL;
	if (table_is_readable(table) && table_passes_gate(table))
		table_analyze(table);
	if (table_is_readable(table))
		table->refusal = tree_of_table(table)->translator.refusal;
	relations->tables = lappend(relations->tables, table);
	return table;
}
