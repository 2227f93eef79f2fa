/*
 * explain.c
 *	  What EXPLAIN shows of a Gpu node.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "common/compat.h"
#include "executor/explain.h"
#include "executor/pruning.h"

static char *
deparse(const Explainer *explainer, void *expr)
{
	return deparse_expression(expr, explainer->context, explainer->names_tables, false);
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
	const OffloadOperator *limit;
} Clauses;

void
show_conditions(const Explainer *explainer, const char *label, List *conditions)
{
	if (conditions != NIL)
		ExplainPropertyText(label, deparse(explainer, make_ands_explicit(conditions)),
							explainer->es);
}

void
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

List *
describe_terms(const Explainer *explainer, int position)
{
	const OffloadOperator *op = offload_operator(explainer->offload, position);
	List *shown = offload_shown(explainer->plan, position);
	List *texts = NIL;

	for (int i = 0; i < list_length(op->exprs) && shown != NIL; i++)
	{
		char *text = deparse(explainer, list_nth(shown, op->kind == OPERATOR_UNNEST ? 2 * i : i));

		if (op->kind == OPERATOR_UNNEST)
			text = psprintf("%s AS %s%s", text, deparse(explainer, list_nth(shown, 2 * i + 1)),
							op->outer ? " (left join)" : "");
		else if (op->sort_flags != NIL && i >= op->n_partition_keys)
			text = with_sort_options(text, list_nth(shown, i), list_nth_int(op->sort_flags, i));
		texts = lappend(texts, text);
	}
	return texts;
}

void
show_limit(const Explainer *explainer, const OffloadOperator *op)
{
	static const char *const labels[] = {"Limit", "Offset"};

	for (int i = 0; i < (int) lengthof(labels); i++)
	{
		const Const *value = list_nth(op->exprs, i);

		if (value != NULL && !value->constisnull)
			ExplainPropertyInteger(labels[i], NULL, DatumGetInt64(value->constvalue),
								   explainer->es);
	}
}

static void
add_clause(const Explainer *explainer, int position, Clauses *clauses)
{
	const OffloadOperator *op = offload_operator(explainer->offload, position);

	if (op->kind == OPERATOR_FILTER)
	{
		List **filter =
			offload_find(explainer->offload, position, OPERATOR_AGGREGATE) != NO_OPERATOR
				? &clauses->group_filter
			: clauses->unnests != NIL ? &clauses->element_filter
									  : &clauses->row_filter;

		*filter = list_concat(*filter, offload_shown(explainer->plan, position));
	}
	else if (op->kind == OPERATOR_UNNEST)
		clauses->unnests = list_concat(clauses->unnests, describe_terms(explainer, position));
	else if (op->kind == OPERATOR_AGGREGATE)
		clauses->group_keys = describe_terms(explainer, position);
	else if (op->kind == OPERATOR_SORT)
		clauses->sort_keys = describe_terms(explainer, position);
	else if (op->kind == OPERATOR_LIMIT && position != offload_root(explainer->offload))
		clauses->limit = op;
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

/* The query whose last operator this is, after the subquery that it reads, if any. */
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
	if (clauses.limit != NULL)
		show_limit(explainer, clauses.limit);
}

static bool
reads_partitions(const GpuState *state)
{
	ListCell *cell;

	foreach (cell, state->sources)
	{
		if (((NodeSource *) lfirst(cell))->scan->partitions != NIL)
			return true;
	}
	return false;
}

void
explain_gpu_node(CustomScanState *node, List *ancestors, ExplainState *es)
{
	GpuState *state = (GpuState *) node;
	const NodeTotals *totals = &state->totals;
	Explainer explainer = {es, (CustomScan *) node->ss.ps.plan, &state->offload,
						   set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors),
						   es->verbose || !state->is_chain};

	if (state->is_chain)
		show_query(&explainer, offload_root(&state->offload));
	if (state->is_chain && reads_partitions(state))
		ExplainPropertyInteger(
			"Partitions", NULL,
			count_partitions(offload_operator(&state->offload, 0)->scan->partitions), es);
	if (es->analyze && totals->ran_on_device)
	{
		if (totals->used_ranks || totals->used_keys)
			ExplainPropertyText("Collated By",
								!totals->used_keys	  ? "ranks"
								: !totals->used_ranks ? "sort keys"
													  : "ranks and sort keys",
								es);
		ExplainPropertyText("Device", totals->device == DEVICE_CUDA ? "cuda" : "cpu", es);
		if (reads_partitions(state))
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
			if (times.loops.compiled + times.loops.uncompiled > 0)
			{
				ExplainPropertyUInteger("Compiled Loops", NULL, times.loops.compiled, es);
				ExplainPropertyUInteger("Loops To Compile", NULL, times.loops.uncompiled, es);
			}
		}
	}
	if (es->analyze && totals->fallback_reason != NULL)
		ExplainPropertyText("Fallback", totals->fallback_reason, es);
	collect_report(state);
	if (!state->is_chain)
		show_operator_tree(&explainer, totals);
}
