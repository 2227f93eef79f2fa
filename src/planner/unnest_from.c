/*
 * unnest_from.c
 *	  Recognizing a FROM clause that is one source of rows, followed by functions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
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

bool
read_from(PlannerInfo *root, From *from)
{
	*from = (From){0};
	return read_tree(root, (Node *) root->parse->jointree, from) && from->source != 0;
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
