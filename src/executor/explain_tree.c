/*
 * explain_tree.c
 *	  Showing the engine's operators as PostgreSQL shows its own nodes.
 *
 * A filter is shown with the operator below it, and a project only if it ends a subquery. After a
 * run, inner joins are shown in the order that the engine chose.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "executor/explain.h"
#include "executor/pruning.h"

typedef struct Printer
{
	const Explainer *explainer;
	ExplainState *es;
	const NodeTotals *totals;
	Offload ran; /* with the inputs that the engine chose */
	int n_readers[QUERY_MAX_OPERATORS];
	int shared_as[QUERY_MAX_OPERATORS]; /* once rows with several readers have been shown */
	int n_shared;
} Printer;

static const char *const kind_names[OPERATOR_KIND_COUNT] = {
	[OPERATOR_SCAN] = "Scan",			[OPERATOR_FILTER] = "Filter",
	[OPERATOR_PROJECT] = "Subquery",	[OPERATOR_UNNEST] = "Unnest",
	[OPERATOR_AGGREGATE] = "Aggregate", [OPERATOR_SORT] = "Sort",
	[OPERATOR_LIMIT] = "Limit",			[OPERATOR_COMPUTE] = "Compute",
	[OPERATOR_APPEND] = "Append",		[OPERATOR_WINDOW] = "Window"};

static const char *const join_names[JOIN_KIND_COUNT] = {
	[JOIN_KIND_INNER] = "Join",		[JOIN_KIND_LEFT] = "Left Join",
	[JOIN_KIND_FULL] = "Full Join", [JOIN_KIND_SINGLE] = "Single Join",
	[JOIN_KIND_SEMI] = "Semi Join", [JOIN_KIND_ANTI] = "Anti Join",
	[JOIN_KIND_MARK] = "Mark Join"};

static const OffloadOperator *
operator_at(const Printer *printer, int position)
{
	return offload_operator(&printer->ran, position);
}

static const char *
operator_name(const OffloadOperator *op)
{
	if (op->kind == OPERATOR_APPEND && op->second == NO_OPERATOR)
		return kind_names[OPERATOR_COMPUTE];
	if (op->kind == OPERATOR_SCAN && op->scan->is_input)
		return "Input";
	return op->kind == OPERATOR_JOIN ? join_names[op->join] : kind_names[op->kind];
}

static bool
is_inner_join(const OffloadOperator *op)
{
	return op->kind == OPERATOR_JOIN && op->join == JOIN_KIND_INNER;
}

/* The milliseconds of these operators and all that feed them, each counted once. */
static double
time_with_inputs(const Printer *printer, int position, OperatorSet *counted)
{
	if (position == NO_OPERATOR || (*counted >> position & 1))
		return 0;
	*counted |= (OperatorSet) 1 << position;
	return printer->totals->reports[position].time +
		   time_with_inputs(printer, operator_at(printer, position)->input, counted) +
		   time_with_inputs(printer, operator_at(printer, position)->second, counted);
}

static void
show_counts(const Printer *printer, int position)
{
	ExplainState *es = printer->es;
	bool is_text = es->format == EXPLAIN_FORMAT_TEXT;
	double loops = (double) printer->totals->n_reported;
	double estimate = operator_at(printer, position)->rows;

	if (es->costs && is_text)
		appendStringInfo(es->str, "  (rows=%.0f)", estimate);
	else if (es->costs)
		ExplainPropertyFloat("Plan Rows", NULL, estimate, 0, es);
	if (!es->analyze || loops == 0)
		return;

	double rows = (double) printer->totals->reports[position].rows / loops;
	double time = time_with_inputs(printer, position, &(OperatorSet){0}) / loops;

	if (is_text)
	{
		appendStringInfo(es->str, " (actual %srows=%.0f loops=%.0f)",
						 es->timing ? psprintf("time=%.3f ", time) : "", rows, loops);
		return;
	}
	if (es->timing)
		ExplainPropertyFloat("Actual Total Time", "ms", time, 3, es);
	ExplainPropertyFloat("Actual Rows", NULL, rows, 0, es);
	ExplainPropertyFloat("Actual Loops", NULL, loops, 0, es);
}

/* The name that qualifies the operator's columns, or NULL if it makes none. */
static const char *
alias_of(const Printer *printer, int position)
{
	const OffloadOperator *op = operator_at(printer, position);

	if (op->kind != OPERATOR_SCAN && op->names == NIL)
		return NULL;

	const Var *whole_row = llast(offload_shown(printer->explainer->plan, position));

	return list_nth(printer->es->rtable_names, whole_row->varno - 1);
}

/* An operator's first line. Its counts are those of "last", the last filter that follows it. */
static void
begin_operator(const Printer *printer, const char *name, const char *table, const char *alias,
			   int last)
{
	ExplainState *es = printer->es;

	ExplainOpenGroup("Operator", NULL, true, es);
	if (es->format != EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyText("Operator", name, es);
		if (table != NULL)
			ExplainPropertyText("Table", table, es);
		if (alias != NULL)
			ExplainPropertyText("Alias", alias, es);
		show_counts(printer, last);
		return;
	}
	appendStringInfoSpaces(es->str, es->indent * 2);
	appendStringInfo(es->str, "->  Gpu %s", name);
	if (table != NULL)
		appendStringInfo(es->str, " on %s", quote_identifier(table));
	if (alias != NULL && (table == NULL || strcmp(table, alias) != 0))
		appendStringInfo(es->str, " %s", quote_identifier(alias));
	show_counts(printer, last);
	appendStringInfoChar(es->str, '\n');
	es->indent += 3;
}

static void
end_operator(const Printer *printer)
{
	if (printer->es->format == EXPLAIN_FORMAT_TEXT)
		printer->es->indent -= 3;
	ExplainCloseGroup("Operator", NULL, true, printer->es);
}

static bool
is_reordered_with_reader(const Printer *printer, int position)
{
	return is_inner_join(operator_at(printer, position)) && printer->n_readers[position] == 1;
}

/* The inner joins among which the engine moves conditions, from the highest down. */
static List *
list_cluster(const Printer *printer, int position)
{
	const OffloadOperator *op = operator_at(printer, position);
	List *joins = list_make1_int(position);

	if (is_reordered_with_reader(printer, op->input))
		joins = list_concat(joins, list_cluster(printer, op->input));
	if (is_reordered_with_reader(printer, op->second))
		joins = list_concat(joins, list_cluster(printer, op->second));
	return joins;
}

/* The lowest of the cluster's joins whose rows have the condition's columns. */
static int
place_of_condition(const Printer *printer, List *cluster, Node *condition)
{
	OperatorSet read = 0;
	int lowest = linitial_int(cluster);
	ListCell *cell;

	foreach (cell, pull_var_clause(condition, PVC_RECURSE_AGGREGATES))
		read |= (OperatorSet) 1 << column_maker(lfirst(cell));
	foreach (cell, cluster)
	{
		if ((read & ~offload_makers(&printer->ran, lfirst_int(cell))) == 0)
			lowest = lfirst_int(cell);
	}
	return lowest;
}

static List *
join_conditions(const Printer *printer, int position, List *cluster)
{
	List *conditions = NIL;
	ListCell *join;
	ListCell *bound;
	ListCell *shown;

	foreach (join, cluster)
	{
		forboth (bound, operator_at(printer, lfirst_int(join))->exprs, shown,
				 offload_shown(printer->explainer->plan, lfirst_int(join)))
		{
			if (place_of_condition(printer, cluster, lfirst(bound)) == position)
				conditions = lappend(conditions, lfirst(shown));
		}
	}
	return conditions;
}

static void
show_details(const Printer *printer, int position, List *cluster)
{
	const Explainer *explainer = printer->explainer;
	const OffloadOperator *op = operator_at(printer, position);

	switch (op->kind)
	{
		case OPERATOR_SCAN:
			if (op->scan->partitions != NIL)
				ExplainPropertyInteger("Partitions", NULL, count_partitions(op->scan->partitions),
									   printer->es);
			break;
		case OPERATOR_JOIN:
			show_conditions(explainer, "Join Cond", join_conditions(printer, position, cluster));
			break;
		case OPERATOR_UNNEST:
			show_list(explainer, "Unnest", describe_terms(explainer, position));
			break;
		case OPERATOR_AGGREGATE:
			show_list(explainer, "Group Key", describe_terms(explainer, position));
			break;
		case OPERATOR_SORT:
			show_list(explainer, "Sort Key", describe_terms(explainer, position));
			break;
		case OPERATOR_WINDOW:
		{
			List *keys = describe_terms(explainer, position);

			show_list(explainer, "Partition Key",
					  list_truncate(list_copy(keys), op->n_partition_keys));
			show_list(explainer, "Sort Key", list_copy_tail(keys, op->n_partition_keys));
			break;
		}
		case OPERATOR_LIMIT:
			if (position != offload_root(explainer->offload))
				show_limit(explainer, op);
			break;
		case OPERATOR_FILTER:
			break;
		default:
			if (printer->es->verbose)
				show_list(explainer, "Columns", describe_terms(explainer, position));
	}
}

static bool
is_shown_with_input(const Printer *printer, const OffloadOperator *op)
{
	return op->kind == OPERATOR_PROJECT
			   ? !ends_subquery(op)
			   : op->kind == OPERATOR_FILTER && printer->n_readers[op->input] == 1;
}

/* "cluster" is that of the inner join which reads it, or NIL. */
static void
show_operator(Printer *printer, int last, List *cluster)
{
	ExplainState *es = printer->es;
	List *conditions = NIL;
	int position = last;
	const OffloadOperator *op;

	check_stack_depth();
	if (printer->shared_as[last] != 0)
	{
		begin_operator(printer, "Shared Rows", NULL, NULL, last);
		ExplainPropertyInteger("Shared As", NULL, printer->shared_as[last], es);
		end_operator(printer);
		return;
	}
	for (;; position = op->input)
	{
		op = operator_at(printer, position);
		if (op->kind == OPERATOR_FILTER)
			conditions =
				list_concat_copy(offload_shown(printer->explainer->plan, position), conditions);
		if (!is_shown_with_input(printer, op) || printer->n_readers[op->input] > 1)
			break;
	}
	if (!list_member_int(cluster, position))
		cluster = is_inner_join(op) ? list_cluster(printer, position) : list_make1_int(position);

	bool reads_table = op->kind == OPERATOR_SCAN && OidIsValid(op->scan->relid);

	begin_operator(printer, operator_name(op), reads_table ? get_rel_name(op->scan->relid) : NULL,
				   alias_of(printer, position), last);
	if (printer->n_readers[last] > 1)
		ExplainPropertyInteger("Shared As", NULL, printer->shared_as[last] = ++printer->n_shared,
							   es);
	show_details(printer, position, cluster);
	show_conditions(printer->explainer, "Row Filter", conditions);
	if (op->input != NO_OPERATOR)
	{
		ExplainOpenGroup("Inputs", "Inputs", false, es);
		show_operator(printer, op->input, cluster);
		if (op->second != NO_OPERATOR)
			show_operator(printer, op->second, cluster);
		ExplainCloseGroup("Inputs", "Inputs", false, es);
	}
	end_operator(printer);
}

void
show_operator_tree(const Explainer *explainer, const NodeTotals *totals)
{
	Printer printer = {.explainer = explainer, .es = explainer->es, .totals = totals};
	ListCell *cell;

	foreach (cell, explainer->offload->operators)
	{
		OffloadOperator *op = memcpy(palloc(sizeof(*op)), lfirst(cell), sizeof(*op));

		if (totals->n_reported > 0)
		{
			op->input = totals->reports[foreach_current_index(cell)].inputs[0];
			op->second = totals->reports[foreach_current_index(cell)].inputs[1];
		}
		if (op->input != NO_OPERATOR)
			printer.n_readers[op->input]++;
		if (op->second != NO_OPERATOR)
			printer.n_readers[op->second]++;
		printer.ran.operators = lappend(printer.ran.operators, op);
	}
	ExplainOpenGroup("Operators", "Operators", false, printer.es);
	show_operator(&printer, offload_root(&printer.ran), NIL);
	ExplainCloseGroup("Operators", "Operators", false, printer.es);
}
