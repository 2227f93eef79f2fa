/*
 * table.c
 *	  Whether a Gpu node can read a table's rows, and with which of its conditions.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "planner/table.h"
#include "translate/strings/dictionary_functions.h"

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

/* Ranks from a dictionary are shorter than sort keys, so keys serve only where there is none. */
static void
classify_columns(OffloadScan *scan)
{
	const CacheEstimate *estimate = scan->estimate;

	for (int attnum = -1;
		 estimate->loaded && (attnum = bms_next_member(estimate->columns, attnum)) >= 0;)
	{
		double size = dictionary_size(&estimate->dictionaries, (AttrNumber) attnum);

		if (size > 0 && size <= MAX_ENTRIES)
			scan->coded = lappend_int(scan->coded, attnum);
		else if (has_sort_keys(&estimate->dictionaries, (AttrNumber) attnum))
			scan->keyed = lappend_int(scan->keyed, attnum);
		else if (type_is_collatable(get_atttype(scan->relid, (AttrNumber) attnum)))
			scan->keyable = lappend_int(scan->keyable, attnum);
	}
}

void
table_analyze(ScannedTable *table)
{
	table->scan.secret_entries = entries_may_be_secret(table->root, table->rel);
	classify_columns(&table->scan);
	divide_where(table);
	table->columns =
		pull_var_clause((Node *) list_concat_copy(table->rel->reltarget->exprs, table->residual),
						PVC_RECURSE_PLACEHOLDERS);
	gate_stored_form(table->root, table->columns, &table->refusal);
}
