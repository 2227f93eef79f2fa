/*
 * from_clause.c
 *	  The operators that give the rows of a query's FROM, and of each relation in it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "common/settings.h"
#include "planner/partitions.h"
#include "planner/tree/reading.h"

/* PostgreSQL reads a cached table of so few rows, if the engine lacks one of its conditions. */
#define SMALL_TABLE_ROWS 100000

#define NAMED_RELATIONS 4

int
count_joined(PlannerInfo *root, Relids relids)
{
	int count = 0;

	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
		count += root->simple_rel_array[relid] != NULL &&
				 !is_unnest_item(root, root->simple_rel_array[relid]);
	return count;
}

char *
describe_relids(const PlannerInfo *root, Relids relids)
{
	StringInfoData text;
	int count = 0;

	initStringInfo(&text);
	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		if (root->simple_rel_array[relid] != NULL && ++count <= NAMED_RELATIONS)
			appendStringInfo(&text, "%s\"%s\"", count > 1 ? ", " : "",
							 root->simple_rte_array[relid]->eref->aliasname);
	}
	if (count > NAMED_RELATIONS)
		appendStringInfo(&text, " and %d more", count - NAMED_RELATIONS);
	return text.data;
}

/* A view's entry lacks the names of the columns that its table has gained since. */
List *
relation_names(PlannerInfo *root, const RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	List *names = lcons(makeString(rte->eref->aliasname), list_copy(rte->eref->colnames));

	while (rte->rtekind == RTE_RELATION && list_length(names) <= rel->max_attr)
		names = lappend(
			names, makeString(get_attname(rte->relid, (AttrNumber) list_length(names), false)));
	return names;
}

/* The target of a query's only relation becomes the query's own, which reads the same Vars. */
List *
columns_read(const RelOptInfo *rel)
{
	return list_concat_unique(
		NIL, pull_var_clause((Node *) rel->reltarget->exprs, PVC_RECURSE_PLACEHOLDERS));
}

static bool
is_better_as_input(const Tree *tree, const ScannedTable *table)
{
	if (!tree->is_join || gpu_offload == OFFLOAD_REQUIRE || table->tuples > SMALL_TABLE_ROWS)
		return false;
	return table->residual != NIL && !has_sublinks(tree, table->residual);
}

/* Returns the conditions that the relation's own operators do not see to. */
static List *
add_source(Tree *tree, Reading reading, RelOptInfo *rel)
{
	const RangeTblEntry *rte = planner_rt_fetch(rel->relid, reading.root);
	bool is_table =
		rte->rtekind == RTE_RELATION && (!rte->inh || is_partitioned(reading.root, rel));
	ScannedTable *table = is_table ? find_table(tree->relations, reading.root, rel) : NULL;

	if (table != NULL ? table->apart : rte->inh && !is_table)
	{
		add_members(tree, reading, rel);
		return NIL;
	}

	List *conditions = take_gates(tree, &reading, rel->baserestrictinfo);

	if (rte->rtekind == RTE_SUBQUERY)
		conditions = list_concat(conditions, add_subquery_in_from(tree, reading, rel));
	else if (rte->rtekind == RTE_CTE)
		add_cte_scan(tree, reading, rel);
	else if (table != NULL && table_is_readable(table) && !is_better_as_input(tree, table))
		tree_add_scan(tree, table, NIL, reading.gates);
	else
		conditions = add_input(tree, reading, rel, conditions);
	return conditions;
}

/* The planner's estimate is for all the conditions, and for one value of the domain. */
static void
estimate_rows(Tree *tree, PlannerInfo *root, const RelOptInfo *rel, List *waiting)
{
	OffloadOperator *top = offload_operator(&tree->offload, tree->top);
	double share = clauselist_selectivity(root, waiting, 0, JOIN_INNER, NULL);

	if (top->kind == OPERATOR_FILTER && rel->rows < share * top->rows)
		top->rows = clamp_row_est(rel->rows / share);
}

static List *
join_domain(Tree *tree, Reading reading, const RelOptInfo *rel, List *waiting)
{
	double n_values = operator_rows(tree, tree->domain->rows);

	return add_inner_join(tree, reading, tree->top, tree->domain->rows, waiting,
						  Min(rel->rows * n_values, Max(tree_rows(tree), n_values)));
}

/*
 * IS_DUMMY_REL() would read a path that may have been freed, if this is its query's only relation.
 * The planner makes no estimate for the one row of a query without FROM.
 */
static bool
is_known_empty(const RelOptInfo *rel)
{
	return rel->rows == 0 && rel->rtekind != RTE_RESULT;
}

List *
read_relation(Tree *tree, Reading reading, RelOptInfo *rel)
{
	Reading alone = reading;
	List *waiting = NIL;

	alone.joins_domain = false;
	if (!bms_is_empty(rel->lateral_relids) && !reading.is_lateral)
		(void) REFUSE(&tree->translator, "Write it as a join.", "%s has a lateral reference",
					  describe_relids(reading.root, rel->relids));
	else if (is_known_empty(rel))
		(void) REFUSE(&tree->translator, NULL, "%s is known to have no rows",
					  describe_relids(reading.root, rel->relids));
	if (!tree_failed(tree))
		waiting = add_ready_conditions(tree, alone, add_source(tree, alone, rel));
	if (tree_failed(tree))
	{
		if (reading.root == tree->root && rel->reloptkind == RELOPT_BASEREL &&
			tree->culprit == NULL)
			tree->culprit = rel->relids;
		return NIL;
	}
	estimate_rows(tree, reading.root, rel, waiting);
	add_semijoins(tree, reading.root, reading.semijoins);
	return reading.joins_domain ? join_domain(tree, reading, rel, waiting) : waiting;
}

List *
read_relids(Tree *tree, Reading reading, Relids relids)
{
	const JoinPair *pair = find_join_pair(tree->relations, reading.root, relids);
	int relid;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (tree_failed(tree))
		return NIL;
	if (bms_get_singleton_member(relids, &relid))
		return read_relation(tree, reading, reading.root->simple_rel_array[relid]);
	if (pair != NULL)
		return read_join(tree, reading, pair);
	tree->has_named_join = true;
	(void) REFUSE(
		&tree->translator, NULL,
		"the join of %s has a lateral reference that is not supported, or is known to have no rows",
		describe_relids(reading.root, relids));
	return NIL;
}

/* With no FROM the planner makes no relations but that of the one row, and leaves WHERE alone. */
static void
add_lone_row(Tree *tree, Reading reading)
{
	FromExpr *from = reading.root->parse->jointree;
	RelOptInfo *rel =
		reading.root->simple_rel_array[linitial_node(RangeTblRef, from->fromlist)->rtindex];
	Bindings before = tree->bindings;

	read_relation(tree, reading, rel);
	tree_add_sublinks(tree, reading.root, from->quals, false);
	tree_add_filter(tree, (List *) from->quals);
	tree->bindings = before;
}

bool
may_stop_early(const PlannerInfo *root)
{
	return root->tuple_fraction > 0 && root->parse->sortClause == NIL && !has_grouping(root) &&
		   !has_windows(root);
}

List *
tree_add_from(Tree *tree, PlannerInfo *root, Relids relids, List *gates, bool leaves_residual)
{
	Reading reading = {.root = root,
					   .gates = gates,
					   .joins_domain = tree->domain != NULL,
					   .leaves_residual = leaves_residual};

	tree->is_guarded |= root->hasPseudoConstantQuals || may_stop_early(root);
	if (!bms_is_empty(relids))
		return add_all_conditions(tree, reading, read_relids(tree, reading, relids));
	add_lone_row(tree, reading);
	return NIL;
}
