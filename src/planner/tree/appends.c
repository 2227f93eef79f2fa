/*
 * appends.c
 *	  The operators for a UNION ALL, and for a table that is read with its children.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#include "planner/tree/reading.h"

void
add_to_union(Tree *tree, Union *all, List *exprs)
{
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
	List *names = relation_names(reading.root, rel);
	Union all = {.names = list_make1(linitial(names)), .rows = NO_OPERATOR};
	ListCell *model;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, columns_read(rel))
	{
		if (lfirst_node(Var, cell)->varattno <= 0)
			continue;
		all.models = lappend(all.models, lfirst(cell));
		all.names = lappend(all.names, list_nth(names, lfirst_node(Var, cell)->varattno));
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
