/*
 * tree.c
 *	  Adding operators to an Offload.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "planner/cost/cost.h"
#include "translate/operators.h"

/* A node's own project, which is added last, needs a place too. */
#define MAX_OPERATORS (QUERY_MAX_OPERATORS - 1)

Tree *
tree_create(Relations *relations, PlannerInfo *root)
{
	Tree *tree = palloc0(sizeof(Tree));

	tree->top = NO_OPERATOR;
	tree->relations = relations;
	tree->root = root;
	tree->roots = list_make1(root);
	translator_init(&tree->translator, &tree->offload);
	return tree;
}

static void
copy_tree(Tree *to, const Tree *from)
{
	*to = *from;
	to->offload.operators = list_copy(from->offload.operators);
	to->roots = list_copy(from->roots);
	to->init_plans = list_copy(from->init_plans);
	to->results = list_copy(from->results);
	to->cte_uses = list_copy(from->cte_uses);
}

const Tree *
tree_save(const Tree *tree)
{
	Tree *saved = palloc(sizeof(Tree));

	Assert(!tree_failed(tree));
	copy_tree(saved, tree);
	return saved;
}

/* A translation cannot be taken back in part, so it is done again. */
void
tree_restore(Tree *tree, const Tree *saved)
{
	end_trial(&tree->translator);
	copy_tree(tree, saved);
	translator_init(&tree->translator, &tree->offload);
	for (int position = 0; position <= offload_root(&tree->offload); position++)
		translate_operator(&tree->translator, position);
	tree->first_node = translator_node_count(&tree->translator);
	tree->time = 0;
}

/* Charges the last operator for what has been translated since the one before. */
static void
charge_last(Tree *tree)
{
	OffloadOperator *op = llast(tree->offload.operators);
	double time = translation_time(&tree->translator, tree->first_node, tree->may_use_strips);

	op->time += Max(time - tree->time, 0);
	tree->time = time;
}

static void
check_limits(Tree *tree, const OffloadOperator *added)
{
	Translator *translator = &tree->translator;
	int n_scans = 1;
	ListCell *cell;

	foreach (cell, added->kind == OPERATOR_SCAN ? tree->offload.operators : NIL)
		n_scans += ((OffloadOperator *) lfirst(cell))->kind == OPERATOR_SCAN;
	if (n_scans > QUERY_MAX_SOURCES)
		(void) REFUSE(translator, "Split the query.", "the query reads more than %d tables",
					  QUERY_MAX_SOURCES);
	if (list_length(tree->offload.operators) == MAX_OPERATORS)
		(void) REFUSE(translator, "Split the query.", "the query has more than %d steps",
					  MAX_OPERATORS);
	if (added->kind == OPERATOR_AGGREGATE && list_length(added->exprs) > QUERY_MAX_KEYS)
		(void) REFUSE(translator, "Group by fewer keys.",
					  "the query has more than %d grouping keys", QUERY_MAX_KEYS);
	if (added->kind == OPERATOR_WINDOW && list_length(added->exprs) > QUERY_MAX_KEYS)
		(void) REFUSE(translator, "Use fewer keys.", "a window has more than %d keys",
					  QUERY_MAX_KEYS);
	if (list_length(added->exprs) > QUERY_MAX_TERMS * (added->kind == OPERATOR_APPEND ? 2 : 1) &&
		added->kind != OPERATOR_FILTER)
		(void) REFUSE(translator, "Split the query.", "a step has more than %d expressions",
					  QUERY_MAX_TERMS);
}

void
tree_add_binary(Tree *tree, OffloadOperator op, int first, int second)
{
	Offload *offload = &tree->offload;

	op.input = first;
	op.second = second;
	if (op.rows == 0)
		op.rows = operator_rows(tree, first);
	check_limits(tree, &op);
	offload->operators = lappend(offload->operators, memcpy(palloc(sizeof(op)), &op, sizeof(op)));
	tree->top = offload_root(offload);
	if (tree_failed(tree))
		return;

	/* Each of these begins a new pass over the rows. */
	if (op.kind == OPERATOR_SCAN || second != NO_OPERATOR)
	{
		tree->first_node = translator_node_count(&tree->translator);
		tree->time = 0;
		tree->may_use_strips = true;
	}
	translate_operator(&tree->translator, tree->top);
	if (op.kind == OPERATOR_FILTER &&
		offload_find(offload, first, OPERATOR_AGGREGATE) == NO_OPERATOR)
		tree->may_use_strips &= filter_is_short(&tree->translator, tree->first_node);
	charge_last(tree);
}

void
tree_add(Tree *tree, OffloadOperator op)
{
	tree_add_binary(tree, op, tree->top, NO_OPERATOR);
}

void
tree_take_back(Tree *tree)
{
	const OffloadOperator *last = llast(tree->offload.operators);

	Assert(last->exprs == NIL);
	tree->top = last->input;
	tree->offload.operators = list_delete_last(tree->offload.operators);
	translator_read(&tree->translator, tree->top);
}

void
tree_add_filter(Tree *tree, List *conditions)
{
	if (conditions != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER,
										 .exprs = bind_expr(&tree->bindings, conditions)});
}

void
tree_add_scan(Tree *tree, ScannedTable *table, List *names, List *gates)
{
	OffloadOperator scan = {
		.kind = OPERATOR_SCAN, .scan = &table->scan, .names = names, .rows = table->tuples};
	ListCell *cell;

	tree_add_binary(tree, scan, NO_OPERATOR, NO_OPERATOR);
	add_binding(&tree->bindings,
				(Binding){.kind = BIND_SCAN, .id = (int) table->rel->relid, .number = tree->top});
	foreach (cell, table->columns)
		translate_expr(&tree->translator, bind_expr(&tree->bindings, lfirst(cell)));
	charge_last(tree);
	if (gates != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER, .exprs = gates, .once = true});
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

Tree *
tree_of_table(ScannedTable *table)
{
	Tree *tree = tree_create(NULL, table->root);

	tree_add_scan(tree, table, NIL, NIL);
	if (table->filter != NIL)
		tree_add(tree, (OffloadOperator){.kind = OPERATOR_FILTER,
										 .exprs = bind_expr(&tree->bindings, table->filter),
										 .rows = filtered_rows(table)});
	return tree;
}

List *
tree_next_columns(const Tree *tree, List *exprs)
{
	int varno = COMPUTED_VARNO - list_length(tree->offload.operators);
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, exprs)
		columns = lappend(columns, makeVar(varno, (AttrNumber) (foreach_current_index(cell) + 1),
										   exprType(lfirst(cell)), exprTypmod(lfirst(cell)),
										   exprCollation(lfirst(cell)), 0));
	return columns;
}

List *
tree_add_columns(Tree *tree, OperatorKind kind, List *exprs, List *names)
{
	List *columns = tree_next_columns(tree, exprs);

	tree_add(tree, (OffloadOperator){.kind = kind, .exprs = exprs, .names = names});
	return columns;
}

List *
numbered_names(const char *alias, const char *prefix, int count)
{
	List *names = list_make1(makeString(pstrdup(alias)));

	for (int i = 1; i <= count; i++)
		names =
			lappend(names, makeString(count > 1 ? psprintf("%s%d", prefix, i) : pstrdup(prefix)));
	return names;
}

bool
tree_can_translate(const Tree *tree, Expr *expr)
{
	Translator trial;

	if (tree_failed(tree))
		return false;
	begin_trial(&trial, &tree->offload, tree->top);
	trial.makers = ~(OperatorSet) 0;

	bool can = translate_expr(&trial, bind_expr(&tree->bindings, expr)) != NO_NODE;

	end_trial(&trial);
	return can;
}
