/*
 * subqueries.c
 *	  The operators for a whole query that another one reads.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "common/compat.h"
#include "planner/tree/reading.h"

static void
check_form(Tree *tree, const PlannerInfo *root)
{
	const Query *query = root->parse;
	Translator *translator = &tree->translator;

	if (query->commandType != CMD_SELECT || query->rowMarks != NIL || root->rowMarks != NIL)
		(void) REFUSE(translator, NULL, "a subquery locks or changes rows");
	if (root->hasRecursion)
		(void) REFUSE(translator, NULL, "recursive queries are not supported");
}

/* Its InitPlans belong to a part of the fallback, so the engine must run those that it needs. */
static void
enter_query(Tree *tree, PlannerInfo *root, const Domain *domain)
{
	ListCell *plan;
	ListCell *cell;

	tree->roots = lappend(tree->roots, root);
	tree->init_plans = list_concat(tree->init_plans, root->init_plans);
	foreach (plan, root->init_plans)
		foreach (cell, lfirst_node(SubPlan, plan)->setParam)
			add_binding(&tree->hidden, (Binding){.kind = BIND_PARAM, .id = lfirst_int(cell)});
	foreach (cell, domain != NULL ? domain->parameters : NIL)
		add_binding(&tree->hidden,
					(Binding){.kind = BIND_PARAM, .id = ((Binding *) lfirst(cell))->id});
	tree->domain = domain;
	tree->is_guarded |= domain != NULL; /* there may be no outer row */
	tree->bindings = tree->hidden;
	foreach (cell, domain != NULL ? domain->parameters : NIL)
		add_binding(&tree->bindings, *(Binding *) lfirst(cell));
}

static const Alias *
default_alias(const PlannerInfo *root)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, root->processed_tlist)
	{
		char *name = lfirst_node(TargetEntry, cell)->resname;

		names = lappend(names, makeString(name != NULL ? name : "?column?"));
	}
	return makeAlias("subquery", names);
}

/*
 * The query above reads the groups through Vars, since an Aggref of its own could look the same as
 * one of these. A column that it does not read has become a NULL.
 */
static Subquery
name_groups(Tree *tree, Subquery groups, const Alias *alias)
{
	List *names = list_make1(makeString(alias->aliasname));
	List *exprs = NIL;
	Subquery named = {0};
	ListCell *name;
	ListCell *cell;

	forboth (cell, groups.columns, name, alias->colnames)
	{
		if (is_null_constant(lfirst(cell)))
			continue;
		exprs = lappend(exprs, lfirst(cell));
		names = lappend(names, lfirst(name));
	}
	named.domain = tree_add_columns(
		tree, OPERATOR_PROJECT, list_concat(exprs, groups.domain),
		list_concat(names,
					list_delete_first(numbered_names("", "key", list_length(groups.domain)))));
	forboth (cell, groups.columns, name, alias->colnames)
	{
		named.columns = lappend(
			named.columns, is_null_constant(lfirst(cell)) ? lfirst(cell) : linitial(named.domain));
		if (!is_null_constant(lfirst(cell)))
			named.domain = list_delete_first(named.domain);
	}
	return named;
}

/* With no operator between, the engine could test the outer query's conditions in its joins. */
static void
end_subquery(Tree *tree, const Alias *alias)
{
	tree_add_columns(tree, OPERATOR_PROJECT, NIL, list_make1(makeString(alias->aliasname)));
}

/* Stops the walk once the budget is spent. */
static bool
spend_on_nodes(Node *node, int *budget)
{
	return node != NULL && (--*budget < 0 || expression_tree_walker(node, spend_on_nodes, budget));
}

/*
 * Each use of a subquery's column repeats its expression, which may thus double in size at each
 * level of nesting.
 */
static void
check_sizes(Tree *tree, List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
	{
		if (spend_on_nodes(lfirst(cell), &(int){QUERY_MAX_STEPS}))
			(void) REFUSE(&tree->translator, "Compute it in a materialized WITH query.",
						  "a subquery's column takes more than %d steps", QUERY_MAX_STEPS);
	}
}

/* Without groups, its expressions stand in for its columns, and keep the tables' dictionaries. */
static Subquery
add_select(Tree *tree, PlannerInfo *root, const Alias *alias, List *gates)
{
	List *exprs = get_tlist_exprs(root->processed_tlist, true);
	List *selected = get_tlist_exprs(root->processed_tlist, false);

	tree_add_from(tree, root, all_relids_of(root), gates, false);
	if (has_group_by(root) && (tree_add_grouping(tree, root) != NIL || returns_sets(tree, root)))
		(void) REFUSE(&tree->translator, NULL,
					  "a condition or a set-returning function above the subquery's groups is not "
					  "supported");
	if (has_windows(root) && !tree_failed(tree))
		tree_add_windows(tree, root);
	if (root->parse->distinctClause != NIL && !tree_failed(tree))
		tree_add_distinct(tree, root);
	tree_add_sublinks(tree, root, exprs, false);
	if (!has_grouping(root))
	{
		tree_add_set_calls(tree, root, exprs);
		tree_add_checks(tree, exprs);
	}
	else
		tree_add_checks(tree, list_difference(exprs, selected));

	bool is_limited = tree_add_subquery_limit(tree, root);
	Subquery rows = {bind_expr(&tree->bindings, selected),
					 tree->domain != NULL ? tree->domain->columns : NIL};

	if (has_grouping(root))
		return name_groups(tree, rows, alias);
	if (is_limited)
		end_subquery(tree, alias);
	return rows;
}

Subquery
add_subquery(Tree *tree, PlannerInfo *root, const Alias *alias, List *gates, const Domain *domain)
{
	Bindings bindings = tree->bindings;
	const Domain *outer_domain = tree->domain;
	bool is_guarded = tree->is_guarded;
	Subquery rows = {0};

	check_stack_depth();
	check_form(tree, root);
	if (tree_failed(tree))
		return rows;
	enter_query(tree, root, domain);
	if (root->parse->setOperations != NULL)
	{
		rows.columns = tree_add_set_operation(tree, root, gates);
		if (!tree_failed(tree) && tree_add_subquery_limit(tree, root))
			end_subquery(tree, alias != NULL ? alias : default_alias(root));
	}
	else
		rows = add_select(tree, root, alias != NULL ? alias : default_alias(root), gates);
	tree->bindings = bindings;
	tree->domain = outer_domain;
	tree->is_guarded = is_guarded;
	check_sizes(tree, rows.columns);
	return tree_failed(tree) ? (Subquery){0} : rows;
}

/* NULL unless it reads an outer row. */
static const Domain *
domain_in_from(Tree *tree, Reading reading, const RelOptInfo *rel)
{
	List *ids = NIL;
	List *exprs = NIL;
	ListCell *cell;

	foreach (cell, rel->subplan_params)
	{
		ids = lappend_int(ids, lfirst_node(PlannerParamItem, cell)->paramId);
		exprs = lappend(exprs, lfirst_node(PlannerParamItem, cell)->item);
	}
	if (ids != NIL)
		return add_domain(tree, reading.root, rel->subroot, ids, exprs);
	return outer_parameters(tree, rel->subroot) != NIL ? copy_domain(tree) : NULL;
}

List *
add_subquery_in_from(Tree *tree, Reading reading, RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, reading.root);
	const Domain *domain = domain_in_from(tree, reading, rel);
	Subquery rows = add_subquery(tree, rel->subroot, rte->eref, reading.gates, domain);

	bind_columns(&tree->bindings, rel->relid, rows.columns);
	if (tree_failed(tree))
		return NIL;
	if (offload_operator(&tree->offload, tree->top)->kind == OPERATOR_JOIN && rte->security_barrier)
		end_subquery(tree, rte->eref);

	/* An aggregate gives a row even if the gates let none through. */
	if (reading.gates != NIL && (has_group_by(rel->subroot) || rel->subroot->parse->setOperations))
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER, .exprs = reading.gates});
	return domain != NULL ? link_conditions(reading.root, domain, rows.domain) : NIL;
}
