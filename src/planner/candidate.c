/*
 * candidate.c
 *	  Deciding how much of a query one Gpu node takes over.
 *
 * Operators are added in the order in which they act. The first that is refused stays with
 * PostgreSQL, and so do all after it: the node is the tree as it last stood at a placement.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "planner/candidate.h"
#include "translate/emit.h"

static Candidate *
create_candidate(PlannerInfo *root, ScannedTable *table)
{
	Candidate *candidate = palloc(sizeof(Candidate));

	*candidate = (Candidate){.root = root, .table = table, .allowance = ANY_HEAP_PAGES};
	candidate->verdicts[OPERATION_SCAN].wanted = true;
	candidate->verdicts[OPERATION_FILTER] =
		(Verdict){table->filter != NIL || table->residual != NIL, table->filter_refusal};
	candidate->verdicts[OPERATION_AGGREGATE].wanted = has_grouping(root);
	candidate->verdicts[OPERATION_SORT].wanted = root->parse->sortClause != NIL;
	return candidate;
}

/* The node is now the tree as it stands, unless something in that has been refused. */
static bool
place(Candidate *candidate, const Tree *tree, Placement placement)
{
	const Translator *translator = &tree->translator;

	if (translator_failed(translator))
		return false;
	candidate->placement = placement;
	candidate->offload.operators = list_copy(tree->offload.operators);
	candidate->bindings = tree->bindings;
	candidate->n_columns = count_table_columns(translator);
	candidate->entries_cost =
		entries_cost(candidate->root, translator) + ranks_cost(candidate->root, translator);
	return true;
}

static void
add_outputs(Tree *tree)
{
	tree_add(tree, (OffloadOperator){.kind = OPERATOR_PROJECT});
}

/* Takes over all that is left of the query, whose outputs have been added: its order and limit. */
static void
take_rest(Candidate *candidate, Tree *tree)
{
	PlannerInfo *root = candidate->root;
	const Query *query = root->parse;
	const OffloadOperator *grouping = offload_top(&tree->offload, OPERATOR_AGGREGATE);

	if (query->commandType != CMD_SELECT || query->hasWindowFuncs || returns_sets(tree, root) ||
		(query->distinctClause != NIL && has_group_by(root)) ||
		(grouping != NULL && grouping->assembled))
		(void) REFUSE(
			&tree->translator, SUBQUERY_HINT,
			"a window function, a set-returning function, DISTINCT or gpu.group_agg comes before the sort");
	if (translator_failed(&tree->translator))
		return;

	/* A Sort would evaluate these on rows that the limit keeps from ever reaching the node. */
	Candidate whole = *candidate;

	place(&whole, tree, PLACEMENT_FINAL);
	if (query->sortClause != NIL && query->limitCount != NULL &&
		!candidate_take_failures(
			&whole, list_concat(get_tlist_exprs(root->processed_tlist, true), whole.residual)))
		(void) REFUSE(
			&tree->translator,
			"Sort and limit in a subquery, and compute the expression outside it.",
			"an expression that is not offloaded must be evaluated on rows beyond the limit");
	tree_add_order(tree, root, whole.residual != NIL);
	if (place(&whole, tree, PLACEMENT_FINAL))
		*candidate = whole;
}

/* Elements are offloaded only with all that follows them, and the node must return them. */
static void
check_elements(Candidate *candidate, Tree *tree)
{
	const Query *query = candidate->root->parse;
	ListCell *cell;

	if (query->commandType != CMD_SELECT || query->hasWindowFuncs || query->hasTargetSRFs)
		(void) REFUSE(
			&tree->translator, "Unnest in a subquery that ends with OFFSET 0.",
			"the elements go to an INSERT, a window function or a set-returning function");

	/* A column of a subquery may be any expression. */
	foreach (cell, pull_var_clause((Node *) candidate->root->processed_tlist,
								   PVC_RECURSE_WINDOWFUNCS | PVC_RECURSE_PLACEHOLDERS))
		translate_expr(&tree->translator, bind_expr(&tree->bindings, lfirst(cell)));
}

/* The tree has the query's rows. Goes as far as the gate allows, and records what came of it. */
static void
take_query(Candidate *candidate, Tree *tree)
{
	PlannerInfo *root = candidate->root;
	Verdict *verdicts = candidate->verdicts;

	if (has_grouping(root))
	{
		List *residual = tree_add_grouping(tree, root);

		add_outputs(tree);
		if (place(candidate, tree, has_group_by(root) ? PLACEMENT_GROUPS : PLACEMENT_DISTINCT))
			candidate->residual = residual;
	}
	else
	{
		if (unnests_getter(&tree->offload, 0))
			check_elements(candidate, tree);
		add_outputs(tree);
	}
	take_rest(candidate, tree);

	verdicts[OPERATION_UNNEST].wanted = unnests_getter(&tree->offload, 0);
	if (candidate->placement != PLACEMENT_FINAL)
		verdicts[OPERATION_SORT].refusal = tree->translator.refusal;
	if (candidate->placement == PLACEMENT_NONE)
		verdicts[OPERATION_UNNEST].refusal = verdicts[OPERATION_AGGREGATE].refusal =
			tree->translator.refusal;
}

Candidate *
table_candidate(const Relations *relations, ScannedTable *table)
{
	PlannerInfo *root = table->root;
	Candidate *candidate = create_candidate(root, table);
	Tree *tree = tree_create();

	Assert(table_is_readable(table));
	if (table->rel->reloptkind != RELOPT_BASEREL ||
		bms_membership(root->all_baserels) != BMS_SINGLETON)
		candidate->verdicts[OPERATION_AGGREGATE].refusal =
			candidate->verdicts[OPERATION_SORT].refusal =
				(Refusal){"the query reads more than one table", SUBQUERY_HINT};
	else
	{
		tree_add_from(tree, relations, root, table->rel->relids);
		take_query(candidate, tree);
		if (candidate->placement != PLACEMENT_NONE)
			return candidate;
		tree = tree_create();
	}

	/* The planner puts a Result node above a table's scan to test the gates. */
	tree_add_table(tree, table, NIL);
	add_outputs(tree);
	candidate->residual = table->residual;
	if (!place(candidate, tree, PLACEMENT_TABLE))
		table->refusal = tree->translator.refusal;
	return candidate;
}

/* The position of the first operator after the last grouped subquery. */
static int
start_of_rows(const Offload *offload)
{
	int position = offload_root(offload);

	while (position > 0 && !ends_subquery(offload_operator(offload, position - 1)))
		position--;
	return position;
}

Candidate *
query_candidate(const Relations *relations, PlannerInfo *root, Relids relids)
{
	Tree *tree = tree_create();

	if (!tree_add_from(tree, relations, root, relids) ||
		(!has_grouping(root) && !unnests_getter(&tree->offload, start_of_rows(&tree->offload))))
		return NULL;

	Candidate *candidate = create_candidate(root, tree->table);

	take_query(candidate, tree);
	return candidate;
}
