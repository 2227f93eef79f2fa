/*
 * tree.c
 *	  Adding operators to an Offload, and binding a query's expressions to them.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "planner/cost.h"
#include "translate/emit.h"
#include "translate/operators.h"

/* A node's own project, which is added last, needs a place too. */
#define MAX_OPERATORS (QUERY_MAX_OPERATORS - 1)

Tree *
tree_create(void)
{
	Tree *tree = palloc0(sizeof(Tree));

	translator_init(&tree->translator, &tree->offload);
	return tree;
}

static Node *
bind_column(const Var *var, const Bindings *bindings)
{
	ListCell *relid;
	ListCell *columns;

	Assert(var->varlevelsup == 0);
	if (var->varno == (int) bindings->table)
		return (Node *) makeVar(TABLE_VARNO - bindings->scan, var->varattno, var->vartype,
								var->vartypmod, var->varcollid, 0);
	forboth (relid, bindings->relids, columns, bindings->columns)
	{
		if (lfirst_int(relid) == var->varno && var->varattno > 0 &&
			var->varattno <= list_length(lfirst(columns)))
			return list_nth(lfirst(columns), var->varattno - 1);
	}

	/* A whole row, which the translator refuses. */
	return (Node *) makeVar(COMPUTED_VARNO, 0, var->vartype, -1, InvalidOid, 0);
}

static Node *
bind_node(Node *node, Bindings *bindings)
{
	if (node == NULL || IsA(node, Const))
		return node;
	if (IsA(node, Var))
		return bind_column((Var *) node, bindings);
	node = expression_tree_mutator(node, bind_node, bindings);

	int call = position_in(bindings->calls, node);

	return call >= 0 ? list_nth(bindings->elements, call) : node;
}

void *
bind_expr(const Bindings *bindings, void *expr)
{
	return bind_node(expr, unconstify(Bindings *, bindings));
}

/* Charges the last operator for what has been translated since the one before. */
static void
charge_last(Tree *tree)
{
	OffloadOperator *op = llast(tree->offload.operators);
	double time = translation_time(tree->table, &tree->translator, tree->may_use_strips);

	op->time += Max(time - tree->time, 0);
	tree->time = time;
}

static void
append_operator(Tree *tree, OffloadOperator op)
{
	Offload *offload = &tree->offload;

	op.input = op.kind == OPERATOR_SCAN ? NO_OPERATOR : offload_root(offload);
	if (op.rows == 0 && op.input != NO_OPERATOR)
		op.rows = tree_rows(tree);
	if (list_length(offload->operators) == MAX_OPERATORS)
		(void) REFUSE(&tree->translator, "Split the query.", "the query has more than %d steps",
					  MAX_OPERATORS);
	offload->operators = lappend(offload->operators, memcpy(palloc(sizeof(op)), &op, sizeof(op)));
	if (!translator_failed(&tree->translator))
		translate_operator(&tree->translator, offload_root(offload));
}

void
tree_add(Tree *tree, OffloadOperator op)
{
	append_operator(tree, op);
	charge_last(tree);
}

void
tree_add_filter(Tree *tree, List *conditions)
{
	if (conditions != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER,
										 .exprs = bind_expr(&tree->bindings, conditions)});
}

/* With a residual, the table's own estimate is of fewer rows than the engine passes. */
static double
filtered_rows(const ScannedTable *table)
{
	if (table->residual == NIL)
		return table->rel->rows;
	return clamp_row_est(table->tuples *
						 clauselist_selectivity(table->root, table->filter, 0, JOIN_INNER, NULL));
}

void
tree_add_table(Tree *tree, ScannedTable *table, List *gates)
{
	ListCell *cell;

	tree->table = table;
	append_operator(tree, (OffloadOperator){
							  .kind = OPERATOR_SCAN, .scan = &table->scan, .rows = table->tuples});
	tree->bindings = (Bindings){.table = table->rel->relid, .scan = offload_root(&tree->offload)};
	foreach (cell, table->columns)
		translate_expr(&tree->translator, bind_expr(&tree->bindings, lfirst(cell)));
	if (gates != NIL)
		append_operator(tree,
						(OffloadOperator){.kind = OPERATOR_FILTER, .exprs = gates, .once = true});
	if (table->filter != NIL)
		append_operator(tree, (OffloadOperator){.kind = OPERATOR_FILTER,
												.exprs = bind_expr(&tree->bindings, table->filter),
												.rows = filtered_rows(table)});
	tree->may_use_strips = filter_is_short(&tree->translator);
	charge_last(tree);
}

void
begin_trial(Translator *trial, const Offload *offload)
{
	translator_init(trial, offload);
	translator_read(trial, offload_root(offload));
}

void
end_trial(Translator *trial)
{
	query_builder_free(&trial->query);
	pfree(trial->weights.data);
}
