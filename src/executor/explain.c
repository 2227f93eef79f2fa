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

#include "common/compat.h"
#include "executor/node.h"
#include "executor/pruning.h"

typedef struct Explainer
{
	ExplainState *es;
	const CustomScan *plan;
	const Offload *offload;
	List *context;
} Explainer;

static char *
deparse(const Explainer *explainer, void *expr)
{
	return deparse_expression(expr, explainer->context, explainer->es->verbose, false);
}

/* The clauses of one query, each gathered from its operators. */
typedef struct Clauses
{
	List *row_filter;
	List *unnests; /* as text, as are the keys */
	List *element_filter;
	List *group_keys;
	List *group_filter;
	List *sort_keys;
} Clauses;

static void
show_conditions(const Explainer *explainer, const char *label, List *conditions)
{
	if (conditions != NIL)
		ExplainPropertyText(label, deparse(explainer, make_ands_explicit(conditions)),
							explainer->es);
}

static void
show_list(const Explainer *explainer, const char *label, List *texts)
{
	if (texts != NIL)
		ExplainPropertyList(label, texts, explainer->es);
}

static char *
with_sort_options(char *text, Node *key, int flags)
{
	Oid collation = exprCollation(key);
	bool descending = (flags & TERM_DESCENDING) != 0;
	bool nulls_first = (flags & TERM_NULLS_FIRST) != 0;

	if (OidIsValid(collation) && collation != DEFAULT_COLLATION_OID)
		text = psprintf("%s COLLATE %s", text, quote_identifier(get_collation_name(collation)));
	if (descending)
		text = psprintf("%s DESC", text);
	if (nulls_first != descending)
		text = psprintf("%s NULLS %s", text, nulls_first ? "FIRST" : "LAST");
	return text;
}

static void
add_clause(const Explainer *explainer, int position, Clauses *clauses)
{
	const OffloadOperator *op = offload_operator(explainer->offload, position);
	List *shown = offload_shown(explainer->plan, position);

	if (op->kind == OPERATOR_FILTER)
	{
		List **filter =
			offload_find(explainer->offload, position, OPERATOR_AGGREGATE) != NO_OPERATOR
				? &clauses->group_filter
			: clauses->unnests != NIL ? &clauses->element_filter
									  : &clauses->row_filter;

		*filter = list_concat(*filter, shown);
	}
	for (int i = 0; i < list_length(op->exprs); i++)
	{
		if (op->kind == OPERATOR_UNNEST)
			clauses->unnests = lappend(
				clauses->unnests, psprintf("%s AS %s%s", deparse(explainer, list_nth(shown, 2 * i)),
										   deparse(explainer, list_nth(shown, 2 * i + 1)),
										   op->outer ? " (left join)" : ""));
		else if (op->kind == OPERATOR_AGGREGATE)
			clauses->group_keys =
				lappend(clauses->group_keys, deparse(explainer, list_nth(shown, i)));
		else if (op->kind == OPERATOR_SORT)
			clauses->sort_keys =
				lappend(clauses->sort_keys,
						with_sort_options(deparse(explainer, list_nth(shown, i)),
										  list_nth(shown, i), list_nth_int(op->sort_flags, i)));
	}
}

static void show_query(const Explainer *explainer, int last);

static void
show_subquery(const Explainer *explainer, int project)
{
	const char *alias = strVal(linitial(offload_operator(explainer->offload, project)->names));
	ExplainState *es = explainer->es;
	bool is_text = es->format == EXPLAIN_FORMAT_TEXT;

	ExplainOpenGroup("Subquery", "Subquery", true, es);
	ExplainPropertyText(is_text ? "Subquery" : "Alias", alias, es);
	es->indent += is_text;
	show_query(explainer, project - 1);
	es->indent -= is_text;
	ExplainCloseGroup("Subquery", "Subquery", true, es);
}

/* The query whose last operator this is, after the grouped subquery that it reads, if any. */
static void
show_query(const Explainer *explainer, int last)
{
	Clauses clauses = {0};
	int first = last + 1;

	while (first > 0 && !ends_subquery(offload_operator(explainer->offload, first - 1)))
		first--;
	if (first > 0)
		show_subquery(explainer, first - 1);
	for (int position = first; position <= last; position++)
		add_clause(explainer, position, &clauses);
	show_conditions(explainer, "Row Filter", clauses.row_filter);
	show_list(explainer, "Unnest", clauses.unnests);
	show_conditions(explainer, "Element Filter", clauses.element_filter);
	show_list(explainer, "Group Key", clauses.group_keys);
	show_conditions(explainer, "Group Filter", clauses.group_filter);
	show_list(explainer, "Sort Key", clauses.sort_keys);
}

void
explain_gpu_node(CustomScanState *node, List *ancestors, ExplainState *es)
{
	const GpuState *state = (GpuState *) node;
	const NodeTotals *totals = &state->totals;
	Explainer explainer = {es, (CustomScan *) node->ss.ps.plan, &state->offload,
						   set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors)};

	show_query(&explainer, offload_root(&state->offload));
	if (state->scan->partitions != NIL)
		ExplainPropertyInteger("Partitions", NULL, count_partitions(state->scan->partitions), es);

	if (es->analyze && totals->ran_on_device)
	{
		if (totals->used_ranks || totals->used_keys)
			ExplainPropertyText("Collated By",
								!totals->used_keys	  ? "ranks"
								: !totals->used_ranks ? "sort keys"
													  : "ranks and sort keys",
								es);
		ExplainPropertyText("Device", totals->device == DEVICE_CUDA ? "cuda" : "cpu", es);
		if (state->scan->partitions != NIL)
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
	if (es->analyze && totals->fallback_reason != NULL)
		ExplainPropertyText("Fallback", totals->fallback_reason, es);
}
