/*
 * from_clause.c
 *	  The operators that give a query's rows: a table or a subquery, joined with unnests.
 *
 * They are read from the planner's relations, and not from the join tree as it was written, which
 * still has removed joins and moved conditions. A condition is tested as soon as its columns exist,
 * but after all of an inner query, so a security barrier holds.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/tree/tree.h"
#include "translate/emit.h"

/* One way to make a join relation. Its sets have only base relations. */
typedef struct FunctionJoin
{
	const PlannerInfo *root;
	Relids joined;
	Index inner; /* a function */
	bool is_left;
	List *conditions; /* RestrictInfos */
} FunctionJoin;

static bool read_from(Tree *tree, const Relations *relations, PlannerInfo *root, Relids relids,
					  List *gates);

/* Of several ways, the one that keeps the functions in the order in which they were written. */
static const FunctionJoin *
find_join(const Relations *relations, const PlannerInfo *root, Relids joined)
{
	const FunctionJoin *best = NULL;
	ListCell *cell;

	foreach (cell, relations->joins)
	{
		const FunctionJoin *join = lfirst(cell);

		if (join->root == root && bms_equal(join->joined, joined) &&
			(best == NULL || join->inner > best->inner))
			best = join;
	}
	return best;
}

void
note_join(Relations *relations, PlannerInfo *root, const RelOptInfo *joined,
		  const RelOptInfo *outer, const RelOptInfo *inner, JoinType type, List *conditions)
{
	if ((type != JOIN_INNER && type != JOIN_LEFT) || inner->reloptkind != RELOPT_BASEREL ||
		inner->rtekind == RTE_RELATION || outer->rtekind == RTE_FUNCTION ||
		!bms_is_empty(outer->lateral_relids) || calls_of_item(root, inner->relid) == NIL)
		return;

	/* The genetic search throws its joins' memory away. */
	MemoryContext caller = MemoryContextSwitchTo(root->planner_cxt);
	FunctionJoin *join = palloc(sizeof(FunctionJoin));

	*join = (FunctionJoin){.root = root,
						   .joined = bms_intersect(joined->relids, root->all_baserels),
						   .inner = inner->relid,
						   .is_left = type == JOIN_LEFT,
						   .conditions = list_copy(conditions)};
	relations->joins = lappend(relations->joins, join);
	MemoryContextSwitchTo(caller);
}

/* Gates are tested before anything else, those of an outer query first. */
static List *
add_gates(Tree *tree, List *gates, List *conditions)
{
	List *own = extract_actual_clauses(conditions, true);

	if (own != NIL && !is_scan_constant((Expr *) own))
		(void) REFUSE(&tree->translator, "Move the condition to an outer query.",
					  "a condition that reads no column contains a subquery");
	return list_concat_unique(list_copy(gates), own);
}

static List *
without_gates(List *conditions)
{
	List *others = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		if (!lfirst_node(RestrictInfo, cell)->pseudoconstant)
			others = lappend(others, lfirst(cell));
	}
	return others;
}

static bool
read_table(Tree *tree, const Relations *relations, const RelOptInfo *rel, List *gates)
{
	ListCell *cell;

	foreach (cell, relations->tables)
	{
		ScannedTable *table = lfirst(cell);

		if (table->rel != rel || !table_is_readable(table))
			continue;
		if (table->residual != NIL)
			tree->translator.refusal = table->filter_refusal;
		tree_add_table(tree, table, gates);
		return true;
	}
	return false;
}

/* Is its result just its select list, on its rows or on its groups, in no order? */
static bool
is_plain_subquery(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return query->rowMarks == NIL && query->setOperations == NULL && !query->hasWindowFuncs &&
		   query->sortClause == NIL && query->limitCount == NULL && query->limitOffset == NULL &&
		   (query->distinctClause == NIL || !has_group_by(root));
}

/*
 * The query above reads the groups through Vars, since an Aggref of its own could look the same as
 * one of these. A column that it does not read has become a NULL.
 */
static List *
add_group_columns(Tree *tree, PlannerInfo *root, const Alias *alias)
{
	OffloadOperator project = {.kind = OPERATOR_PROJECT,
							   .names = list_make1(makeString(alias->aliasname))};
	int varno = COMPUTED_VARNO - list_length(tree->offload.operators);
	List *columns = NIL;
	ListCell *name;
	ListCell *cell;

	forboth (cell, get_tlist_exprs(root->processed_tlist, false), name, alias->colnames)
	{
		Node *expr = bind_expr(&tree->bindings, lfirst(cell));

		if (!is_null_constant(expr))
		{
			if (type_is_array(exprType(expr)))
				(void) REFUSE(&tree->translator, "Unnest it in the subquery.",
							  "a grouped subquery returns an array");
			project.exprs = lappend(project.exprs, expr);
			project.names = lappend(project.names, lfirst(name));
			expr = (Node *) makeVar(varno, (AttrNumber) list_length(project.exprs), exprType(expr),
									exprTypmod(expr), exprCollation(expr), 0);
		}
		columns = lappend(columns, expr);
	}
	tree_add(tree, project);
	return columns;
}

static List *
add_grouped_subquery(Tree *tree, PlannerInfo *root, const Alias *alias, bool is_gated)
{
	if (tree_add_grouping(tree, root) != NIL || returns_sets(tree, root) || is_gated)
		(void) REFUSE(&tree->translator, NULL,
					  "a condition or a set-returning function above the subquery's groups is not "
					  "supported");
	return add_group_columns(tree, root, alias);
}

/* Its expressions stand in for its columns, so that they keep the table's dictionaries. */
static List *
add_select_list(Tree *tree, PlannerInfo *root)
{
	List *exprs = get_tlist_exprs(root->processed_tlist, true);

	tree_add_set_calls(tree, root, exprs);
	tree_add_checks(tree, exprs);
	return bind_expr(&tree->bindings, exprs);
}

static bool
read_subquery(Tree *tree, const Relations *relations, PlannerInfo *root, const RelOptInfo *rel,
			  List *gates)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	PlannerInfo *subroot = rel->subroot;

	if (rte->inh || rte->lateral || subroot == NULL || !is_plain_subquery(subroot) ||
		!read_from(tree, relations, subroot, subroot->all_baserels, gates))
		return false;

	/* It would belong to a part of the fallback, and so not be ready to run. */
	if (subroot->init_plans != NIL)
		(void) REFUSE(&tree->translator, "Write unnest in the FROM clause of the outer query.",
					  "the subquery that reads the table has a subquery of its own");

	List *columns = has_grouping(subroot)
						? add_grouped_subquery(tree, subroot, rte->eref, gates != NIL)
						: add_select_list(tree, subroot);

	tree->bindings =
		(Bindings){.relids = list_make1_int((int) rel->relid), .columns = list_make1(columns)};
	tree_add_filter(tree, conditions_in_order(root, without_gates(rel->baserestrictinfo)));
	return true;
}

/* The conditions of a LEFT JOIN's ON are those that the planner has not marked as WHERE's. */
static void
add_join(Tree *tree, PlannerInfo *root, const FunctionJoin *join)
{
	List *own = root->simple_rel_array[join->inner]->baserestrictinfo;
	bool has_on = own != NIL;
	ListCell *cell;

	foreach (cell, join->conditions)
		has_on |= !lfirst_node(RestrictInfo, cell)->is_pushed_down;
	if (join->is_left && has_on)
		(void) REFUSE(&tree->translator, "Join ON true, and move the condition to a FILTER clause.",
					  "the LEFT JOIN with unnest has a condition");
	if (root->placeholder_list != NIL)
		(void) REFUSE(&tree->translator, "Compute it in the outer query.",
					  "a subquery below a LEFT JOIN or grouping sets computes an expression");
	tree_add_unnest_item(tree, root, join->inner, join->is_left);
	tree_add_filter(
		tree, conditions_in_order(root, without_gates(list_concat_copy(own, join->conditions))));
}

static bool
read_from(Tree *tree, const Relations *relations, PlannerInfo *root, Relids relids, List *gates)
{
	int relid;

	check_stack_depth();
	if (bms_get_singleton_member(relids, &relid))
	{
		const RelOptInfo *rel = root->simple_rel_array[relid];

		gates = add_gates(tree, gates, rel->baserestrictinfo);
		return rel->rtekind == RTE_SUBQUERY ? read_subquery(tree, relations, root, rel, gates)
											: read_table(tree, relations, rel, gates);
	}

	const FunctionJoin *join = find_join(relations, root, relids);

	if (join == NULL)
		return false;
	gates = add_gates(tree, gates, join->conditions);
	gates = add_gates(tree, gates, root->simple_rel_array[join->inner]->baserestrictinfo);
	if (!read_from(tree, relations, root, bms_del_member(bms_copy(relids), (int) join->inner),
				   gates))
		return false;
	add_join(tree, root, join);
	return true;
}

bool
tree_add_from(Tree *tree, const Relations *relations, PlannerInfo *root, Relids relids)
{
	return read_from(tree, relations, root, relids, NIL);
}
