/*
 * pruning.c
 *	  Which of a table's partitions one execution reads.
 *
 * PostgreSQL's own routine runs the steps, on the bounds as they are now. Its answer is matched to
 * the plan by OID, because partitions can be attached and detached while a plan runs.
 */
#include "postgres.h"

#include "access/table.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "utils/builtins.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "executor/pruning.h"

/* A step has a value for each key that it does not test for NULL, as far as its values go. */
static void
prepare_step(PartitionPruneContext *context, const PartitionPruneStepOp *step)
{
	int n_used = 0;

	for (int key = 0; key < context->partnatts && n_used < list_length(step->exprs); key++)
		if (!bms_is_member(key, step->nullkeys))
			context->exprstates[PruneCxtStateIdx(context->partnatts, step->step.step_id, key)] =
				ExecInitExpr(list_nth(step->exprs, n_used++), NULL);
}

/* Returns the sorted OIDs of the partitions that the steps leave, and sets their number. */
static Oid *
run_steps(Oid relid, List *steps, ExprContext *econtext, size_t *count)
{
	Relation rel = table_open(relid, AccessShareLock);
	PartitionKey key = RelationGetPartitionKey(rel);
	PartitionDesc partitions = RelationGetPartitionDesc(rel, false);
	size_t n_values = (size_t) list_length(steps) * key->partnatts;
	PartitionPruneContext context = {.strategy = (char) key->strategy,
									 .partnatts = key->partnatts,
									 .nparts = partitions->nparts,
									 .boundinfo = partitions->boundinfo,
									 .partcollation = key->partcollation,
									 .partsupfunc = key->partsupfunc,
									 .stepcmpfuncs = palloc0(n_values * sizeof(FmgrInfo)),
									 .ppccontext = CurrentMemoryContext,
									 .exprcontext = econtext,
									 .exprstates = palloc0(n_values * sizeof(ExprState *))};
	Oid *left = palloc(partitions->nparts * sizeof(Oid));
	ListCell *cell;

	foreach (cell, steps)
		if (IsA(lfirst(cell), PartitionPruneStepOp))
			prepare_step(&context, lfirst(cell));

	Bitmapset *matches = partitions->nparts > 0 ? get_matching_partitions(&context, steps) : NULL;

	*count = 0;
	for (int i = -1; (i = bms_next_member(matches, i)) >= 0;)
		left[(*count)++] = partitions->oids[i];
	qsort(left, *count, sizeof(Oid), oid_cmp);
	table_close(rel, AccessShareLock);
	return left;
}

List *
prune_partitions(Oid relid, List *level, ExprContext *econtext)
{
	List *steps = lthird(level);
	size_t n_left = 0;
	Oid *left = steps != NIL ? run_steps(relid, steps, econtext, &n_left) : NULL;
	List *relids = NIL;
	ListCell *child;
	ListCell *below;

	check_stack_depth();
	forboth (child, linitial(level), below, lsecond(level))
	{
		Oid partition = lfirst_oid(child);

		if (left != NULL && bsearch(&partition, left, n_left, sizeof(Oid), oid_cmp) == NULL)
			continue;
		relids = lfirst(below) != NIL
					 ? list_concat(relids, prune_partitions(partition, lfirst(below), econtext))
					 : lappend_oid(relids, partition);
	}
	return relids;
}

int
count_partitions(List *level)
{
	int count = 0;
	ListCell *below;

	foreach (below, lsecond(level))
		count += lfirst(below) != NIL ? count_partitions(lfirst(below)) : 1;
	return count;
}
