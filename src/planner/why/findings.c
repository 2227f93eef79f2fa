/*
 * findings.c
 *	  What became of each operation on each of a planned query's tables.
 *
 * A table's rows are followed outwards, from the node that reads them through every query above.
 * An operation counts as offloaded only if a node of the chosen plan does it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"

#include "planner/cost/cost.h"
#include "planner/why/why.h"

static const char *const operation_names[OPERATION_COUNT] = {
	[OPERATION_SCAN] = "scan",			 [OPERATION_FILTER] = "filter",
	[OPERATION_JOIN] = "join",			 [OPERATION_UNNEST] = "unnest",
	[OPERATION_AGGREGATE] = "aggregate", [OPERATION_WINDOW] = "window",
	[OPERATION_SORT] = "sort",
};

/* An input with less than this share of its node's cost is not worth caching. */
#define MINOR_SHARE 0.1

/* Work of PostgreSQL's with more than this share of a node's cost is the main work. */
#define MAIN_SHARE 0.5

typedef struct Judge
{
	List *tables;			 /* of the statement */
	List *candidates;		 /* all that they have */
	ParamListInfo arguments; /* that the plan would run with, or NULL */
	List *findings;
	const ScannedTable *table; /* in hand */
} Judge;

static void
add_finding(Judge *judge, const char *operation, Refusal refusal, CauseKind kind)
{
	Finding *finding = palloc(sizeof(Finding));

	*finding = (Finding){judge->table != NULL ? judge->table->scan.relid : InvalidOid, operation,
						 refusal, kind};
	judge->findings = lappend(judge->findings, finding);
}

static void
add_verdict(Judge *judge, Operation operation, Refusal refusal)
{
	add_finding(judge, operation_names[operation], refusal, CAUSE_OTHER);
}

/* A partition's grouping has a copy of its query's PlannerInfo. */
static bool
is_of_query(const Candidate *candidate, const PlannerInfo *root)
{
	return candidate != NULL && candidate->root->simple_rel_array == root->simple_rel_array;
}

/* The chosen node that PostgreSQL sends the table's rows to, or NULL. */
static const Candidate *
node_fed_by(const Judge *judge, const ScannedTable **input)
{
	ListCell *cell;
	ListCell *op;

	foreach (cell, judge->candidates)
	{
		const Candidate *candidate = lfirst(cell);

		foreach (op, candidate->plan != NULL ? candidate->offload.operators : NIL)
		{
			*input = table_of(lfirst(op));
			if (*input != NULL && (*input)->scan.is_input && (*input)->rel == judge->table->rel)
				return candidate;
		}
	}
	return NULL;
}

/* The one that tried to take over most of this query, or NULL. */
static const Candidate *
widest_candidate(const Judge *judge, const PlannerInfo *root)
{
	const Candidate *widest = NULL;
	ListCell *cell;

	foreach (cell, judge->candidates)
	{
		const Candidate *candidate = lfirst(cell);

		if (is_of_query(candidate, root) && !candidate->is_part &&
			candidate->verdicts[OPERATION_JOIN].wanted)
			return candidate;
	}
	foreach (cell, judge->table->candidates)
		if (is_of_query(lfirst(cell), root) && !((Candidate *) lfirst(cell))->is_part)
			widest = lfirst(cell);
	return widest;
}

static bool
query_has(PlannerInfo *root, Operation operation)
{
	const Query *query = root->parse;
	const SetOperationStmt *sets = (SetOperationStmt *) query->setOperations;

	switch (operation)
	{
		case OPERATION_JOIN:
			return count_joined(root, root->all_baserels) > 1;
		case OPERATION_UNNEST:
			return query->hasTargetSRFs;
		case OPERATION_AGGREGATE:
			return has_group_by(root) || query->distinctClause != NIL ||
				   (sets != NULL && !(sets->op == SETOP_UNION && sets->all));
		case OPERATION_WINDOW:
			return has_windows(root);
		case OPERATION_SORT:
			return query->sortClause != NIL;
		default:
			return false;
	}
}

/* Would the node do all of its query's operation? */
static bool
does(const Candidate *candidate, Operation operation)
{
	if (candidate == NULL || candidate->is_part)
		return false;

	const Verdict *verdict = &candidate->verdicts[operation];
	bool is_distinct = candidate->root->parse->distinctClause != NIL;

	switch (operation)
	{
		case OPERATION_AGGREGATE:
			return candidate->placement >= (is_distinct ? PLACEMENT_DISTINCT : PLACEMENT_GROUPS);
		case OPERATION_WINDOW:
			return candidate->placement >= PLACEMENT_WINDOWS;
		case OPERATION_SORT:
			return candidate->placement == PLACEMENT_FINAL;
		default:
			return candidate->placement != PLACEMENT_NONE && verdict->wanted &&
				   verdict->refusal.reason == NULL;
	}
}

/* Why the node ends before this operation. The verdicts of those that follow have the cause too. */
static Refusal
stop_of(const Candidate *candidate, Operation operation)
{
	for (int later = operation; candidate != NULL && later < OPERATION_COUNT; later++)
		if (candidate->verdicts[later].refusal.reason != NULL)
			return candidate->verdicts[later].refusal;
	return (Refusal){0};
}

/* Why no node was considered for a query. Its rows come from "inner", unless that is NULL. */
static Refusal
untried(const PlannerInfo *root, const PlannerInfo *inner, Operation operation)
{
	const Query *query = root->parse;

	if (root->hasRecursion)
		return (Refusal){"recursive queries are not supported", NULL};
	if ((query->commandType != CMD_SELECT && query->commandType != CMD_INSERT) ||
		root->rowMarks != NIL)
		return (Refusal){"the query locks or changes rows",
						 "Do this work in a materialized WITH query that locks no rows."};
	if (inner != NULL && operation == OPERATION_WINDOW && inner->parse->sortClause != NIL)
		return (Refusal){"a window relies on the order of a subquery's rows",
						 "Give the window an ORDER BY."};
	if (inner != NULL && operation == OPERATION_SORT && !has_grouping(root) && !has_windows(root))
		return (Refusal){"the query does nothing but sort the rows of a subquery",
						 "If they are many, move ORDER BY into the subquery."};
	return (Refusal){"its rows come from a part of the query that PostgreSQL runs", NULL};
}

/* An outer query's node may unnest for a subquery, and then has the verdict on that. */
static bool
has_tried_unnest(const ScannedTable *table)
{
	ListCell *cell;

	foreach (cell, table->candidates)
		if (((Candidate *) lfirst(cell))->verdicts[OPERATION_UNNEST].wanted)
			return true;
	return false;
}

/* "chosen" is the node that has the table's rows, or NULL. */
static void
judge_query(Judge *judge, PlannerInfo *root, const PlannerInfo *inner, const Candidate *chosen)
{
	const Candidate *widest = widest_candidate(judge, root);

	if (!is_of_query(chosen, root))
		chosen = NULL;
	for (Operation operation = OPERATION_JOIN; operation < OPERATION_COUNT; operation++)
	{
		bool is_tried = widest != NULL && widest->verdicts[operation].wanted;
		Refusal refusal = stop_of(widest, operation);

		if (!query_has(root, operation) &&
			!(is_tried && (operation != OPERATION_AGGREGATE || does(chosen, operation))))
			continue;
		if (operation == OPERATION_UNNEST && !is_tried && has_tried_unnest(judge->table))
			continue;
		if (operation == OPERATION_UNNEST && !is_tried)
			refusal = (Refusal){"PostgreSQL runs the select list's set-returning function", NULL};
		if (does(chosen, operation))
			add_verdict(judge, operation, (Refusal){0});
		else if (does(widest, operation))
			add_finding(judge, operation_names[operation], cost_refusal(widest), CAUSE_COST);
		else
			add_verdict(judge, operation,
						refusal.reason != NULL ? refusal : untried(root, inner, operation));
	}
}

static bool
has_own_table(const Judge *judge, const PlannerInfo *root)
{
	ListCell *cell;

	foreach (cell, judge->tables)
		if (((ScannedTable *) lfirst(cell))->root == root)
			return true;
	return false;
}

/* An outer query that has tables of its own is reported with those. */
static void
judge_queries(Judge *judge, const Candidate *chosen)
{
	PlannerInfo *root = chosen != NULL ? chosen->root : judge->table->root;

	judge_query(judge, root, NULL, chosen);
	for (; root->parent_root != NULL && !has_own_table(judge, root->parent_root);
		 root = root->parent_root)
		judge_query(judge, root->parent_root, root, NULL);
}

/* The price in the plan may have been lowered. */
static Cost
full_cost(const Candidate *node)
{
	return node->plan->scan.plan.total_cost + node->discount;
}

static bool
is_main_work(const Candidate *node, Cost cost)
{
	return cost > MAIN_SHARE * full_cost(node);
}

static bool
is_main_work_on_rows(const Candidate *node, List *exprs)
{
	QualCost cost;

	cost_qual_eval(&cost, exprs, NULL);
	return is_main_work(node, cost.per_tuple * node->plan->scan.plan.plan_rows);
}

/* What PostgreSQL does within a chosen node, and no other finding tells of. */
static void
judge_leftovers(Judge *judge, const Candidate *node)
{
	const Plan *plan = &node->plan->scan.plan;
	ListCell *cell;

	if (node->placement > PLACEMENT_JOIN && is_main_work_on_rows(node, plan->qual))
		add_verdict(
			judge, OPERATION_FILTER,
			(Refusal){"PostgreSQL tests a condition on each group, which is most of the work",
					  "Rewrite it with supported operators and functions."});
	if (is_main_work_on_rows(node, plan->targetlist))
		add_finding(judge, "output",
					(Refusal){"PostgreSQL computes the select list, which is most of the work",
							  "Rewrite it with supported operators and functions."},
					CAUSE_OTHER);

	/* An input that is a table has findings of its own. */
	judge->table = NULL;
	foreach (cell, node->offload.operators)
	{
		const ScannedTable *input = table_of(lfirst(cell));

		if (input != NULL && input->query != NULL && !OidIsValid(input->scan.relid) &&
			is_main_work(node, input->input_cost))
			add_verdict(
				judge, OPERATION_SCAN,
				(Refusal){
					psprintf("PostgreSQL makes the rows of \"%s\", which is most of the work",
							 input->root->simple_rte_array[input->rel->relid]->eref->aliasname),
					"Store them in a table, and cache that."});
	}
}

/* The outermost that could have read the table, or NULL. */
static const Candidate *
last_placed(const ScannedTable *table)
{
	const Candidate *placed = NULL;
	ListCell *cell;

	foreach (cell, table->candidates)
		if (((Candidate *) lfirst(cell))->placement != PLACEMENT_NONE)
			placed = lfirst(cell);
	return placed;
}

static void
judge_reading(Judge *judge, Operation operation, const Candidate *reader)
{
	const ScannedTable *table = judge->table;

	if (reader != NULL && operation == OPERATION_SCAN && reader->tested == table &&
		judge->arguments == NULL)
		add_verdict(judge, operation,
					(Refusal){NULL, "An index is used instead if the parameters select few rows."});
	else if (reader != NULL)
		add_verdict(judge, operation, (Refusal){0});
	else if (last_placed(table) != NULL)
		add_finding(judge, operation_names[operation], cost_refusal(last_placed(table)),
					CAUSE_COST);
	else
		add_verdict(judge, operation, (Refusal){"its partitions are planned one by one", NULL});
}

/* A node that joins can test conditions with subqueries, which the table's own could not. */
static bool
leaves_condition(const ScannedTable *table, const Candidate *reader)
{
	return table->residual != NIL &&
		   (reader == NULL || list_length(list_difference_ptr(table->residual, reader->residual)) <
								  list_length(table->residual));
}

/* Nothing that the query does with such a table is offloaded. */
static void
judge_unreadable(Judge *judge, Refusal refusal)
{
	const ScannedTable *table = judge->table;
	const Candidate *own = table->candidates != NIL ? linitial(table->candidates) : NULL;

	add_verdict(judge, OPERATION_SCAN, refusal);
	if (own != NULL && (table->filter != NIL || table->residual != NIL))
		add_verdict(judge, OPERATION_FILTER,
					leaves_condition(table, NULL) ? table->filter_refusal : refusal);
	for (Operation operation = OPERATION_JOIN; own != NULL && operation < OPERATION_COUNT;
		 operation++)
		if (own->verdicts[operation].wanted)
			add_verdict(judge, operation, refusal);
}

static void
judge_input(Judge *judge, const ScannedTable *input, const Candidate *node)
{
	const ScannedTable *table = judge->table;
	Refusal refusal = table_is_readable(table) ? table->filter_refusal : table->refusal;
	bool is_minor = input->input_cost < MINOR_SHARE * full_cost(node);

	if (is_minor)
		refusal.hint = "That matters little: PostgreSQL sends its few rows to the Gpu node.";
	add_finding(judge, operation_names[OPERATION_SCAN], refusal,
				is_minor ? CAUSE_MINOR : CAUSE_OTHER);
}

static void
judge_table(Judge *judge, const ScannedTable *table)
{
	const Candidate *reader = reader_of(table);
	const ScannedTable *input;

	judge->table = table;

	const Candidate *fed = node_fed_by(judge, &input);
	Refusal refusal = table_is_readable(table) && reader != NULL
						  ? refusal_at_execution(table, judge->arguments)
						  : table->refusal;

	if (fed != NULL)
	{
		judge_input(judge, input, fed);
		judge_queries(judge, fed);
		return;
	}
	if (refusal.reason != NULL)
	{
		judge_unreadable(judge, refusal);
		return;
	}
	judge_reading(judge, OPERATION_SCAN, reader);
	if (leaves_condition(table, reader))
		add_verdict(judge, OPERATION_FILTER, table->filter_refusal);
	else if (table->filter != NIL || table->residual != NIL)
		judge_reading(judge, OPERATION_FILTER, reader);
	if (reader != NULL && reader->table == table && reader->placement == PLACEMENT_JOIN &&
		reader->residual != NIL)
		add_verdict(judge, OPERATION_FILTER, stop_of(reader, OPERATION_AGGREGATE));
	judge_queries(judge, reader);
	if (reader != NULL && reader->table == table)
		judge_leftovers(judge, reader);
}

/* An outer query's conditions and select list have no findings of their own. */
static void
judge_rest(Judge *judge, const PlannedStmt *plan)
{
	const Plan *top = plan->planTree;
	List *readers = NIL;
	Cost offloaded = 0;
	Cost rest = top->total_cost;
	ListCell *cell;

	/* A Limit does no work, though it is charged for the InitPlans that are now a fallback's. */
	if (IsA(top, Limit) && top->initPlan == NIL && IsA(top->lefttree, CustomScan))
		return;
	foreach (cell, judge->tables)
		readers = list_append_unique_ptr(readers, unconstify(Candidate *, reader_of(lfirst(cell))));
	foreach (cell, list_delete_ptr(readers, NULL))
	{
		const Candidate *reader = lfirst(cell);

		offloaded += full_cost(reader) + reader->spared;
		rest -= reader->plan->scan.plan.total_cost + reader->spared;
	}
	judge->table = NULL;
	if (rest > MAIN_SHARE * (rest + offloaded))
		add_finding(judge, "output",
					(Refusal){"most of the plan's cost is above its Gpu nodes",
							  "See in EXPLAIN what PostgreSQL does with their rows."},
					CAUSE_OTHER);
}

Outcome
plan_and_judge(const Subject *subject, const Query *query)
{
	Judge judge = {.arguments = subject->arguments};
	PlannedStmt *plan = plan_with_tables(copyObjectImpl(query), subject->text,
										 subject->cursor_options, subject->params, &judge.tables);
	ListCell *cell;

	foreach (cell, judge.tables)
		judge.candidates =
			list_concat_unique_ptr(judge.candidates, ((ScannedTable *) lfirst(cell))->candidates);
	foreach (cell, judge.tables)
	{
		CHECK_FOR_INTERRUPTS();
		judge_table(&judge, lfirst(cell));
	}
	foreach (cell, judge.tables)
		explain_uncached(judge.findings, lfirst(cell));
	if (judge.tables == NIL)
		add_verdict(
			&judge, OPERATION_SCAN,
			(Refusal){"the query reads no table, or is known to need none of its rows", NULL});
	else if (count_refused(judge.findings) == 0)
		judge_rest(&judge, plan);
	return (Outcome){plan, judge.findings};
}
