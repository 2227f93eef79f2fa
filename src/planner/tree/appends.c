/*
 * appends.c
 *	  The operators for a UNION ALL, and for a table that is read with its children.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/tree/reading.h"

/* The members so far, as one. */
typedef struct Union
{
	List *models; /* expressions of the columns' types */
	List *names;
	int rows; /* the operator that gives them, or NO_OPERATOR */
	List *columns;
} Union;

/* The top's rows, with these bound expressions as their columns. */
static void
add_to_union(Tree *tree, Union *all, List *exprs)
{
	ListCell *cell;

	foreach (cell, all->rows != NO_OPERATOR ? all->models : NIL)
	{
		if (type_is_array(exprType(lfirst(cell))))
			(void) REFUSE(&tree->translator, "Unnest it in each branch.",
						  "a UNION ALL returns an array");
	}
	if (all->rows != NO_OPERATOR)
	{
		OffloadOperator append = {.kind = OPERATOR_APPEND,
								  .exprs = list_concat_copy(all->columns, exprs),
								  .names = all->names,
								  .rows = operator_rows(tree, all->rows) + tree_rows(tree)};

		exprs = tree_next_columns(tree, all->models);
		tree_add_binary(tree, append, all->rows, tree->top);
	}
	all->rows = tree->top;
	all->columns = exprs;
}

static void
add_member(Tree *tree, Reading reading, Union *all, const AppendRelInfo *info)
{
	Reading member = {.root = reading.root, .gates = reading.gates};
	Bindings before = tree->bindings;
	List *exprs = NIL;
	ListCell *cell;

	foreach (cell, all->models)
		exprs =
			lappend(exprs, list_nth(info->translated_vars, lfirst_node(Var, cell)->varattno - 1));
	add_all_conditions(
		tree, member,
		read_relation(tree, member, reading.root->simple_rel_array[info->child_relid]));
	tree_add_sublinks(tree, reading.root, exprs, false);
	add_to_union(tree, all, bind_expr(&tree->bindings, exprs));
	tree->bindings = before;
}

void
add_members(Tree *tree, Reading reading, RelOptInfo *rel)
{
	const Alias *alias = planner_rt_fetch(rel->relid, reading.root)->eref;
	Union all = {.names = list_make1(makeString(alias->aliasname)), .rows = NO_OPERATOR};
	ListCell *model;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, columns_read(rel))
	{
		if (lfirst_node(Var, cell)->varattno <= 0)
			continue;
		all.models = lappend(all.models, lfirst(cell));
		all.names =
			lappend(all.names, list_nth(alias->colnames, lfirst_node(Var, cell)->varattno - 1));
	}
	foreach (cell, reading.root->append_rel_list)
	{
		const AppendRelInfo *info = lfirst(cell);
		RelOptInfo *child = reading.root->simple_rel_array[info->child_relid];

		if (info->parent_relid == rel->relid && child != NULL && !IS_DUMMY_REL(child) &&
			!tree_failed(tree))
			add_member(tree, reading, &all, info);
	}
	Assert(all.rows != NO_OPERATOR || tree_failed(tree));
	forboth (model, all.models, cell, all.columns)
		add_binding(&tree->bindings, (Binding){.kind = BIND_COLUMN,
											   .id = (int) rel->relid,
											   .number = lfirst_node(Var, model)->varattno,
											   .value = lfirst(cell)});
}

static List *
add_branch(Tree *tree, PlannerInfo *root, Node *branch, List *gates)
{
	if (IsA(branch, RangeTblRef))
	{
		int relid = ((RangeTblRef *) branch)->rtindex;

		return add_subquery(tree, root->simple_rel_array[relid]->subroot,
							root->simple_rte_array[relid]->eref, gates, NULL)
			.columns;
	}

	const SetOperationStmt *operation = castNode(SetOperationStmt, branch);
	Union all = {.names = numbered_names("union_all", "column", list_length(operation->colTypes)),
				 .rows = NO_OPERATOR};
	ListCell *type;
	ListCell *typmod;
	ListCell *cell;

	check_stack_depth();
	if (operation->op != SETOP_UNION || !operation->all)
		(void) REFUSE(&tree->translator, "Use UNION ALL, with DISTINCT above it if need be.",
					  "UNION without ALL, INTERSECT and EXCEPT are not supported");
	forthree (type, operation->colTypes, typmod, operation->colTypmods, cell,
			  operation->colCollations)
		all.models = lappend(
			all.models, makeVar(0, 0, lfirst_oid(type), lfirst_int(typmod), lfirst_oid(cell), 0));
	for (int side = 0; side < 2 && !tree_failed(tree); side++)
	{
		List *columns =
			add_branch(tree, root, side == 0 ? operation->larg : operation->rarg, gates);
		List *exprs = NIL;

		forboth (cell, columns, type, operation->colTypes)
			exprs = lappend(exprs,
							coerce_to_common_type(NULL, lfirst(cell), lfirst_oid(type), "UNION"));
		add_to_union(tree, &all, exprs);
	}
	return all.columns;
}

List *
add_set_operation(Tree *tree, PlannerInfo *root, List *gates)
{
	const Query *query = root->parse;

	tree->has_inner_order |= query->sortClause != NIL;
	if (query->limitCount != NULL || query->limitOffset != NULL || tree->domain != NULL)
		(void) REFUSE(&tree->translator, "Cast the branches' columns to the same types.",
					  "a set operation is limited or correlated");
	return add_branch(tree, root, query->setOperations, gates);
}
