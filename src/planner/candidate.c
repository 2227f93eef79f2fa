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

static void
add_table(Candidate *candidate, ScannedTable *table)
{
	candidate->tables = list_append_unique_ptr(candidate->tables, table);
	if (candidate->table == NULL || table->tuples > candidate->table->tuples)
		candidate->table = table;
}

static void
list_tables(Candidate *candidate, const Tree *tree)
{
	ListCell *cell;

	candidate->tables = NIL;
	candidate->table = NULL;
	foreach (cell, tree->offload.operators)
	{
		ScannedTable *table = table_of(lfirst(cell));

		if (table != NULL && !table->scan.is_input)
			add_table(candidate, table);
	}
}

static Candidate *
create_candidate(PlannerInfo *root)
{
	Candidate *candidate = palloc(sizeof(Candidate));

	*candidate = (Candidate){.root = root};
	candidate->verdicts[OPERATION_SCAN].wanted = true;
	candidate->verdicts[OPERATION_AGGREGATE].wanted = has_group_by(root) ||
													  root->parse->distinctClause != NIL ||
													  root->parse->setOperations != NULL;
	candidate->verdicts[OPERATION_WINDOW].wanted = has_windows(root);
	candidate->verdicts[OPERATION_SORT].wanted = root->parse->sortClause != NIL;
	return candidate;
}

/* The node is now the tree as it stands, unless something in that has been refused. */
static bool
place(Candidate *candidate, Tree *tree, Placement placement)
{
	const Translator *translator = &tree->translator;

	check_shared_results(tree);
	if (translator_failed(translator))
		return false;
	list_tables(candidate, tree);
	candidate->placement = placement;
	candidate->offload.operators = list_copy(tree->offload.operators);
	candidate->bindings = tree->bindings;
	candidate->n_columns =
		(double) count_table_columns(translator) / Max(list_length(candidate->tables), 1);
	candidate->entries_cost = entries_cost(translator) + ranks_cost(translator);
	candidate->spared = tree->spared;
	candidate->disk_share = tree->disk_share;
	return true;
}

/* The node must be able to return these, though which parts it computes is settled later. */
static void
check_outputs(Tree *tree, List *exprs)
{
	ListCell *cell;

	foreach (cell, tree_failed(tree) ? NIL : bound_leaves(&tree->bindings, exprs))
		translate_expr(&tree->translator, lfirst(cell));
}

static void
add_outputs(Tree *tree)
{
	tree_add(tree, (OffloadOperator){.kind = OPERATOR_PROJECT});
}

/* A Sort would evaluate expressions on rows that the limit keeps from ever reaching the node. */
static void
check_rows_beyond_limit(Candidate *whole, Tree *tree)
{
	PlannerInfo *root = whole->root;
	List *outputs = get_tlist_exprs(root->processed_tlist, true);
	List *keys = get_sortgrouplist_exprs(root->parse->sortClause, root->processed_tlist);

	if (candidate_take_failures(whole, list_concat(outputs, whole->residual)))
		return;

	/* A key or a condition cannot be moved past the sort. The sort says best what a key lacks. */
	bool can_be_moved = candidate_take_failures(whole, list_concat(keys, whole->residual));

	if (!can_be_moved)
		tree_add_order(tree, root, whole->residual != NIL);
	(void) REFUSE(&tree->translator,
				  can_be_moved
					  ? "Sort and limit in a subquery, and compute the expression outside it."
					  : "Rewrite the conditions with supported operators and functions.",
				  "an expression that is not offloaded must be evaluated on rows beyond the limit");
}

/* Takes over all that is left of the query, whose outputs have been added: its order and limit. */
static void
take_rest(Candidate *candidate, Tree *tree)
{
	PlannerInfo *root = candidate->root;
	const Query *query = root->parse;
	const OffloadOperator *grouping = offload_top(&tree->offload, OPERATOR_AGGREGATE);

	if (query->commandType != CMD_SELECT || returns_sets(tree, root) ||
		(grouping != NULL && grouping->assembled))
		(void) REFUSE(&tree->translator, SUBQUERY_HINT,
					  "an INSERT, a set-returning function or gpu.group_agg comes before the sort");
	if (translator_failed(&tree->translator))
		return;

	Candidate whole = *candidate;

	place(&whole, tree, PLACEMENT_FINAL);
	if (query->sortClause != NIL && query->limitCount != NULL)
		check_rows_beyond_limit(&whole, tree);
	tree_add_order(tree, root, whole.residual != NIL);
	if (place(&whole, tree, PLACEMENT_FINAL))
		*candidate = whole;
}

/* Elements are offloaded only with all that follows them. */
static void
check_elements(Tree *tree, const Query *query)
{
	if (query->commandType != CMD_SELECT || query->hasTargetSRFs)
		(void) REFUSE(&tree->translator, "Unnest in a subquery that ends with OFFSET 0.",
					  "the elements go to an INSERT or a set-returning function");
}

/* Only a node that ends the query evaluates its select list. */
static void
add_select_list_sublinks(Tree *tree, PlannerInfo *root)
{
	const OffloadOperator *grouping = offload_top(&tree->offload, OPERATOR_AGGREGATE);

	if (root->parse->commandType == CMD_SELECT && (grouping == NULL || !grouping->assembled))
		tree_add_sublinks(tree, root, root->processed_tlist, true);
}

static Placement
last_stage(const PlannerInfo *root)
{
	return root->parse->distinctClause != NIL ? PLACEMENT_DISTINCT
		   : has_windows(root)				  ? PLACEMENT_WINDOWS
		   : has_group_by(root)				  ? PLACEMENT_GROUPS
											  : PLACEMENT_NONE;
}

/* Below windows, the planner may ask the groups for a key's columns, and not for the key. */
static bool
gives_window_inputs(const Tree *tree, const PlannerInfo *root)
{
	Translator trial;
	List *exprs = NIL;
	ListCell *cell;

	foreach (cell, root->processed_tlist)
	{
		const TargetEntry *entry = lfirst(cell);

		if (get_sortgroupref_clause_noerr(entry->ressortgroupref, root->parse->groupClause) == NULL)
			exprs = lappend(exprs, entry->expr);
	}
	begin_trial(&trial, &tree->offload, tree->top);
	foreach (cell,
			 pull_var_clause((Node *) exprs, PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
												 PVC_INCLUDE_PLACEHOLDERS))
	{
		if (IsA(lfirst(cell), Var))
			translate_expr(&trial, bind_expr(&tree->bindings, lfirst(cell)));
	}
	end_trial(&trial);
	return !translator_failed(&trial);
}

/* Ends the node after a stage, which has just been added. The outputs stay only after the last. */
static void
end_stage(Candidate *candidate, Tree *tree, Placement stage, List *residual)
{
	PlannerInfo *root = candidate->root;
	bool is_last = stage == last_stage(root);

	if (is_last && residual == NIL)
		add_select_list_sublinks(tree, root);
	if (stage != PLACEMENT_GROUPS && !has_grouping(root))
		check_outputs(tree, root->processed_tlist);

	bool can_end = stage != PLACEMENT_GROUPS || !has_windows(root) || tree_failed(tree) ||
				   gives_window_inputs(tree, root);

	add_outputs(tree);
	if (can_end && place(candidate, tree, stage))
		candidate->residual = residual;
	if (is_last)
		return;
	tree_take_back(tree);
	if (residual != NIL ||
		(!tree_failed(tree) && offload_top(&tree->offload, OPERATOR_AGGREGATE) != NULL &&
		 offload_top(&tree->offload, OPERATOR_AGGREGATE)->assembled))
		(void) REFUSE(&tree->translator, SUBQUERY_HINT,
					  "a condition in PostgreSQL or gpu.group_agg comes first");
}

static void
record_verdicts(Candidate *candidate, const Tree *tree)
{
	Verdict *verdicts = candidate->verdicts;
	Placement placement = candidate->placement;

	verdicts[OPERATION_UNNEST].wanted = unnests_arrays(&tree->offload, 0);
	if (placement != PLACEMENT_FINAL)
		verdicts[OPERATION_SORT].refusal = tree->translator.refusal;
	if (placement < PLACEMENT_WINDOWS)
		verdicts[OPERATION_WINDOW].refusal = tree->translator.refusal;
	if (placement < (has_group_by(candidate->root) ? PLACEMENT_GROUPS : PLACEMENT_DISTINCT))
		verdicts[OPERATION_AGGREGATE].refusal = tree->translator.refusal;
	if (placement == PLACEMENT_NONE)
		verdicts[OPERATION_UNNEST].refusal = tree->translator.refusal;
}

/* The tree has the query's rows. Goes as far as the gate allows, and records what came of it. */
static void
take_query(Candidate *candidate, Tree *tree)
{
	PlannerInfo *root = candidate->root;

	if (has_group_by(root))
		end_stage(candidate, tree, PLACEMENT_GROUPS, tree_add_grouping(tree, root));
	if (has_windows(root) && !tree_failed(tree))
	{
		tree_add_windows(tree, root);
		end_stage(candidate, tree, PLACEMENT_WINDOWS, NIL);
	}
	if (root->parse->distinctClause != NIL && !tree_failed(tree))
	{
		tree_add_distinct(tree, root);
		end_stage(candidate, tree, PLACEMENT_DISTINCT, NIL);
	}
	if (last_stage(root) == PLACEMENT_NONE)
	{
		if (unnests_arrays(&tree->offload, 0))
			check_elements(tree, root->parse);
		add_select_list_sublinks(tree, root);
		check_outputs(tree, root->processed_tlist);
		add_outputs(tree);
	}
	if (!tree_failed(tree))
		take_rest(candidate, tree);
	record_verdicts(candidate, tree);
}

static void
refuse_after_rows(Candidate *candidate, Refusal refusal)
{
	for (int operation = OPERATION_AGGREGATE; operation < OPERATION_COUNT; operation++)
		candidate->verdicts[operation].refusal = refusal;
}

Candidate *
table_candidate(Relations *relations, ScannedTable *table)
{
	PlannerInfo *root = table->root;
	Candidate *candidate = create_candidate(root);

	Assert(table_is_readable(table));
	add_table(candidate, table);
	if (table->rel->reloptkind != RELOPT_BASEREL ||
		bms_membership(root->all_baserels) != BMS_SINGLETON)
		refuse_after_rows(candidate,
						  (Refusal){"the query reads more than one table", SUBQUERY_HINT});
	else
	{
		Tree *whole = tree_create(relations, root);

		tree_add_from(whole, root, table->rel->relids, NIL, false);
		take_query(candidate, whole);
		if (candidate->placement != PLACEMENT_NONE)
			return candidate;
	}

	/* The planner puts a Result node above a table's scan to test the gates. */
	Tree *tree = tree_of_table(table);

	add_outputs(tree);
	candidate->residual = table->residual;
	if (!place(candidate, tree, PLACEMENT_TABLE))
		table->refusal = tree->translator.refusal;
	end_trial(&tree->translator);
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

/* A subquery's order is no operator of the tree's, yet users count on it if nothing upsets it. */
static bool
passes_on_inner_order(const Tree *tree, const PlannerInfo *root)
{
	const Query *query = root->parse;
	const SetOperationStmt *operation = (SetOperationStmt *) query->setOperations;

	return tree->has_inner_order && query->sortClause == NIL && query->distinctClause == NIL &&
		   !has_group_by(root) && !has_ordered_window(root) &&
		   (operation == NULL || (operation->op == SETOP_UNION && operation->all));
}

static bool
adds_to_inner_nodes(const Tree *tree, const PlannerInfo *root)
{
	const Offload *offload = &tree->offload;

	if (passes_on_inner_order(tree, root))
		return false;
	if (last_stage(root) != PLACEMENT_NONE)
		return true;
	if (offload->operators != NIL && ends_subquery(llast(offload->operators)))
		return false;
	return unnests_arrays(offload, start_of_rows(offload)) || !offload_is_chain(offload);
}

/* For a tree that joins nothing. */
static Candidate *
take_single_relation(Tree *tree, PlannerInfo *root)
{
	Candidate *candidate = create_candidate(root);

	if (last_stage(root) == PLACEMENT_NONE)
		add_select_list_sublinks(tree, root);
	if (!adds_to_inner_nodes(tree, root))
		return NULL;
	take_query(candidate, tree);
	if (candidate->placement == PLACEMENT_NONE)
		list_tables(candidate, tree);
	return candidate->tables != NIL ? candidate : NULL;
}

Candidate *
query_candidate(Relations *relations, PlannerInfo *root, Relids relids)
{
	Tree *tree = tree_create(relations, root);

	/* An InitPlan may read the same CTE, which is then evaluated once. */
	if (root->parse->cteList != NIL)
		tree->init_plans = list_copy(root->init_plans);
	tree_add_from(tree, root, relids, NIL, false);
	return take_single_relation(tree, root);
}

Candidate *
set_operation_candidate(Relations *relations, PlannerInfo *root)
{
	Candidate *candidate = create_candidate(root);
	Tree *tree = tree_create(relations, root);

	tree->init_plans = list_copy(root->init_plans);
	tree_add_set_operation(tree, root, NIL);
	if (passes_on_inner_order(tree, root))
		return NULL;
	if (!tree_failed(tree))
	{
		add_outputs(tree);
		take_rest(candidate, tree);
	}
	record_verdicts(candidate, tree);
	if (candidate->placement == PLACEMENT_NONE)
		list_tables(candidate, tree);
	return candidate->tables != NIL ? candidate : NULL;
}

/* So that gpu.why has a verdict for each of them. */
static void
add_query_tables(Candidate *candidate, const Relations *relations, Relids relids)
{
	ListCell *cell;

	foreach (cell, relations->tables)
	{
		ScannedTable *table = lfirst(cell);

		if (table->root == candidate->root && table_is_readable(table) &&
			bms_is_subset(table->rel->top_parent_relids ? table->rel->top_parent_relids
														: table->rel->relids,
						  relids))
			add_table(candidate, table);
	}
}

Candidate *
join_candidate(Relations *relations, PlannerInfo *root, const RelOptInfo *joined,
			   bool leaves_residual)
{
	Candidate *candidate = create_candidate(root);
	Tree *tree = tree_create(relations, root);

	candidate->is_part = !bms_is_subset(root->all_baserels, joined->relids);
	tree->is_join = count_joined(root, joined->relids) > 1;
	if (tree->is_join)
		tree->init_plans = list_copy(root->init_plans);

	/* Above an outer join, a condition's Vars would not be those that the node's target has. */
	List *residual = tree_add_from(tree, root, joined->relids, NIL,
								   leaves_residual && tree->is_join && root->join_info_list == NIL);

	if (!tree->is_join)
		return candidate->is_part ? NULL : take_single_relation(tree, root);
	refuse_after_rows(candidate,
					  tree_failed(tree) ? tree->translator.refusal : tree->residual_refusal);
	if (!tree_failed(tree) && !candidate->is_part && residual == NIL)
	{
		const Tree *saved = tree_save(tree);

		refuse_after_rows(candidate, (Refusal){0});
		take_query(candidate, tree);
		if (candidate->placement == PLACEMENT_NONE)
			tree_restore(tree, saved);
	}
	if (candidate->placement == PLACEMENT_NONE)
	{
		check_outputs(tree, list_concat_copy(joined->reltarget->exprs, residual));
		add_outputs(tree);
		candidate->residual = residual;
		candidate->culprit = tree->culprit;
		if (!place(candidate, tree, PLACEMENT_JOIN))
		{
			list_tables(candidate, tree);
			add_query_tables(candidate, relations, joined->relids);
			candidate->verdicts[OPERATION_JOIN].refusal = tree->translator.refusal;
		}
		candidate->verdicts[OPERATION_UNNEST] = (Verdict){
			unnests_arrays(&tree->offload, 0), candidate->verdicts[OPERATION_JOIN].refusal};
	}
	candidate->verdicts[OPERATION_JOIN].wanted = true;
	return candidate->tables != NIL ? candidate : NULL;
}

const Candidate *
reader_of(const ScannedTable *table)
{
	const Candidate *reader = NULL;
	ListCell *cell;

	foreach (cell, table->candidates)
	{
		if (((Candidate *) lfirst(cell))->plan != NULL)
			reader = lfirst(cell);
	}
	return reader;
}
