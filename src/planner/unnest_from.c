/*
 * unnest_from.c
 *	  Recognizing a FROM clause that is one source of rows, followed by functions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "planner/unnest_from.h"

static bool
is_plain_select(const Query *query)
{
	return query->commandType == CMD_SELECT && query->rowMarks == NIL &&
		   query->setOperations == NULL;
}

static bool
returns_rows_as_they_come(const Query *query)
{
	return is_plain_select(query) && !query->hasAggs && !query->hasWindowFuncs &&
		   query->groupClause == NIL && query->groupingSets == NIL && query->havingQual == NULL &&
		   query->distinctClause == NIL && query->sortClause == NIL && query->limitCount == NULL &&
		   query->limitOffset == NULL;
}

/* LATERAL (SELECT unnest(a), unnest(b)) means what unnest(a, b) does. It is not planned yet. */
static List *
subquery_calls(PlannerInfo *root, const Query *query)
{
	ListCell *cell;

	if (!returns_rows_as_they_come(query) || query->rtable != NIL || query->hasSubLinks ||
		query->cteList != NIL || query->jointree->quals != NULL)
		return NIL;

	List *calls = copyObject(get_tlist_exprs(query->targetList, true));

	foreach (cell, calls)
	{
		if (!IsA(lfirst(cell), FuncExpr) || !((FuncExpr *) lfirst(cell))->funcretset)
			return NIL;
	}
	IncrementVarSublevelsUp((Node *) calls, -1, 1);
	return (List *) eval_const_expressions(root, (Node *) calls);
}

static bool
read_item(PlannerInfo *root, Index relid, From *from)
{
	const RangeTblEntry *rte = planner_rt_fetch(relid, root);
	FromCalls *item = palloc0(sizeof(FromCalls));
	ListCell *cell;

	/* The join tree still names a table whose join the planner has removed. */
	if (rte == NULL)
		return false;
	if (from->source == 0)
	{
		from->source = relid;
		return true;
	}
	item->relid = relid;
	if (rte->rtekind == RTE_SUBQUERY)
		item->calls = subquery_calls(root, rte->subquery);
	foreach (cell, rte->functions)
		item->calls = lappend(item->calls, lfirst_node(RangeTblFunction, cell)->funcexpr);
	from->joined = lappend(from->joined, item);
	return item->calls != NIL;
}

static bool read_tree(PlannerInfo *root, Node *tree, From *from);

static bool
read_left_join(PlannerInfo *root, const JoinExpr *join, From *from)
{
	if (!read_tree(root, join->larg, from))
		return false;

	From right = {.source = from->source};

	if (!read_tree(root, join->rarg, &right) || list_length(right.joined) != 1)
		return false;

	FromCalls *item = linitial(right.joined);

	item->outer = true;
	item->has_join_quals = join->quals != NULL || right.quals != NIL;
	from->joined = lappend(from->joined, item);
	return true;
}

static bool
read_tree(PlannerInfo *root, Node *tree, From *from)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return read_item(root, ((RangeTblRef *) tree)->rtindex, from);
	if (IsA(tree, FromExpr))
	{
		foreach (cell, ((FromExpr *) tree)->fromlist)
		{
			if (!read_tree(root, lfirst(cell), from))
				return false;
		}
		from->quals = list_concat(from->quals, (List *) ((FromExpr *) tree)->quals);
		return true;
	}

	JoinExpr *join = castNode(JoinExpr, tree);

	if (join->jointype == JOIN_LEFT)
		return read_left_join(root, join, from);
	if (join->jointype != JOIN_INNER || !read_tree(root, join->larg, from) ||
		!read_tree(root, join->rarg, from))
		return false;
	from->quals = list_concat(from->quals, (List *) join->quals);
	return true;
}

static bool
reads_source_alone(Node *qual, Index source)
{
	List *vars = pull_var_clause(qual, PVC_RECURSE_PLACEHOLDERS);
	ListCell *cell;

	foreach (cell, vars)
	{
		if (lfirst_node(Var, cell)->varno != (int) source)
			return false;
	}
	return vars != NIL;
}

/*
 * A condition on the source alone must be taken as the planner has left it. It may have moved into
 * a subquery, which then no longer computes the column, or have become a test of two constants.
 */
static List *
planned_quals(const RelOptInfo *source, List *written)
{
	List *quals = list_concat(extract_actual_clauses(source->joininfo, true),
							  extract_actual_clauses(source->baserestrictinfo, true));
	ListCell *cell;

	quals = list_concat(quals, extract_actual_clauses(source->baserestrictinfo, false));
	foreach (cell, written)
	{
		if (!reads_source_alone(lfirst(cell), source->relid))
			quals = list_append_unique(quals, lfirst(cell));
	}
	return quals;
}

bool
read_from(PlannerInfo *root, From *from)
{
	*from = (From){0};
	if (!read_tree(root, (Node *) root->parse->jointree, from) || from->source == 0 ||
		root->simple_rel_array[from->source] == NULL)
		return false;
	from->quals = planned_quals(root->simple_rel_array[from->source], from->quals);
	return true;
}

/*
 * A planner does not know which of its parent's subqueries it serves. But those in expressions and
 * in WITH are planned before the parent lists its tables, and the source is the only other that
 * reads a table.
 */
bool
read_parent_from(PlannerInfo *root, From *from)
{
	PlannerInfo *parent = root->parent_root;

	if (!returns_rows_as_they_come(root->parse) || root->hasHavingQual || parent == NULL ||
		parent->simple_rel_array == NULL || !is_plain_select(parent->parse) ||
		!read_from(parent, from))
		return false;

	const RangeTblEntry *source = planner_rt_fetch(from->source, parent);

	return source->rtekind == RTE_SUBQUERY && !source->inh && !source->lateral;
}
