/*
 * explain.c
 *	  What EXPLAIN shows of a Gpu node.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "commands/explain.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "compat.h"
#include "executor/node.h"
#include "executor/pruning.h"

typedef struct Explainer
{
	ExplainState *es;
	const CustomScan *plan;
	List *context;
} Explainer;

static char *
deparse(const Explainer *explainer, void *expr)
{
	return deparse_expression(expr, explainer->context, explainer->es->verbose, false);
}

static void
show_conditions(const Explainer *explainer, const char *label, ShownClause clause)
{
	List *conditions = offload_shown(explainer->plan, clause);

	if (conditions != NIL)
		ExplainPropertyText(label, deparse(explainer, make_ands_explicit(conditions)),
							explainer->es);
}

static void
show_unnests(const Explainer *explainer)
{
	List *texts = NIL;
	ListCell *cell;

	foreach (cell, offload_shown(explainer->plan, SHOWN_UNNESTS))
	{
		List *parts = lfirst_node(RowExpr, cell)->args;
		bool outer = DatumGetBool(lthird_node(Const, parts)->constvalue);

		texts = lappend(texts,
						psprintf("%s AS %s%s", deparse(explainer, linitial(parts)),
								 deparse(explainer, lsecond(parts)), outer ? " (left join)" : ""));
	}
	if (texts != NIL)
		ExplainPropertyList("Unnest", texts, explainer->es);
}

static char *
with_sort_options(char *text, Node *key, int flags)
{
	Oid collation = exprCollation(key);
	bool descending = (flags & SORT_DESCENDING) != 0;
	bool nulls_first = (flags & SORT_NULLS_FIRST) != 0;

	if (OidIsValid(collation) && collation != DEFAULT_COLLATION_OID)
		text = psprintf("%s COLLATE %s", text, quote_identifier(get_collation_name(collation)));
	if (descending)
		text = psprintf("%s DESC", text);
	if (nulls_first != descending)
		text = psprintf("%s NULLS %s", text, nulls_first ? "FIRST" : "LAST");
	return text;
}

/* flags is NIL for grouping keys. */
static void
show_keys(const Explainer *explainer, const char *label, ShownClause clause, List *flags)
{
	List *texts = NIL;
	ListCell *cell;

	foreach (cell, offload_shown(explainer->plan, clause))
	{
		char *text = deparse(explainer, lfirst(cell));

		if (flags != NIL)
			text = with_sort_options(text, lfirst(cell),
									 list_nth_int(flags, foreach_current_index(cell)));
		texts = lappend(texts, text);
	}
	if (texts != NIL)
		ExplainPropertyList(label, texts, explainer->es);
}

void
explain_gpu_node(CustomScanState *node, List *ancestors, ExplainState *es)
{
	const GpuState *state = (GpuState *) node;
	const NodeTotals *totals = &state->totals;
	Explainer explainer = {es, (CustomScan *) node->ss.ps.plan,
						   set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors)};

	show_conditions(&explainer, "Row Filter", SHOWN_FILTER);
	show_unnests(&explainer);
	show_conditions(&explainer, "Element Filter", SHOWN_ELEMENT_FILTER);
	show_keys(&explainer, "Group Key", SHOWN_KEYS, NIL);
	show_conditions(&explainer, "Group Filter", SHOWN_HAVING);
	show_keys(&explainer, "Sort Key", SHOWN_SORT_KEYS, state->offload.sort_flags);
	if (state->offload.partitions != NIL)
		ExplainPropertyInteger("Partitions", NULL, count_partitions(state->offload.partitions), es);

	if (es->analyze && totals->ran_on_device)
	{
		if (totals->used_ranks || totals->used_keys)
			ExplainPropertyText("Collated By",
								!totals->used_keys	  ? "ranks"
								: !totals->used_ranks ? "sort keys"
													  : "ranks and sort keys",
								es);
		ExplainPropertyText("Device", totals->device == DEVICE_CUDA ? "cuda" : "cpu", es);
		if (state->offload.partitions != NIL)
			ExplainPropertyUInteger("Partitions Read", NULL, totals->partitions, es);
		ExplainPropertyUInteger("Cached Pages", NULL, totals->cached_pages, es);
		ExplainPropertyUInteger("Heap Pages", NULL, totals->heap_pages, es);
		if (es->timing)
		{
			QueryTimes times = times_so_far(state);

			ExplainPropertyFloat("Validation Time", "ms",
								 INSTR_TIME_GET_MILLISEC(totals->validation.total), 3, es);
			ExplainPropertyFloat("Engine Time", "ms",
								 INSTR_TIME_GET_MILLISEC(state->reader.waiting.total), 3, es);
			ExplainPropertyFloat("Kernel Time", "ms", times.kernels, 3, es);
			ExplainPropertyFloat("Output Kernel Time", "ms", times.output, 3, es);
			ExplainPropertyFloat("Copy Time", "ms", times.copies, 3, es);
		}
	}
	if (es->analyze && totals->fallback != NULL)
		ExplainPropertyText("Fallback", totals->fallback, es);
}
