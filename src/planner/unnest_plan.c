/*
 * unnest_plan.c
 *	  The estimates for a node that unnests, and its entries in the range table.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "compat.h"
#include "planner/unnest.h"

/* As PostgreSQL assumes of any array, so that the two plans' costs compare. */
#define ELEMENTS_PER_ARRAY 10

double
candidate_rows(const Candidate *candidate)
{
	return candidate->rel->rows * pow(ELEMENTS_PER_ARRAY, list_length(candidate->offload.unnests));
}

bool
reads_element(Node *node, void *context)
{
	return node != NULL &&
		   (is_element(node) || expression_tree_walker(node, reads_element, context));
}

double
candidate_groups(const Candidate *candidate)
{
	List *of_table = NIL;
	double groups = 1;
	ListCell *cell;

	foreach (cell, candidate->offload.keys)
	{
		if (reads_element(lfirst(cell), NULL))
			groups *= DEFAULT_NUM_DISTINCT;
		else
			of_table = lappend(of_table, lfirst(cell));
	}
	groups *=
		estimate_num_groups(candidate->table_root, of_table, candidate->rel->rows, NULL, NULL);
	return Min(groups, candidate_rows(candidate));
}

static int
add_entry(PlannerInfo *root, RangeTblEntry entry)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	entry.type = T_RangeTblEntry;
	*rte = entry;
	root->parse->rtable = lappend(root->parse->rtable, rte);
	return list_length(root->parse->rtable);
}

typedef struct Places
{
	int table;
	int elements;
} Places;

static Node *
place_columns(Node *node, Places *places)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, place_columns, places);

	Var *var = (Var *) node;

	return (Node *) makeVar(is_element(var) ? places->elements : places->table, var->varattno,
							var->vartype, var->vartypmod, var->varcollid, 0);
}

/* A new entry asks for no privileges. The table's own, which the reserve brings along, does. */
void
unnest_place_plan(const Candidate *candidate, CustomScan *plan)
{
	const Unnesting *unnesting = candidate->unnesting;
	const RangeTblEntry *table = planner_rt_fetch(candidate->rel->relid, candidate->table_root);
	TargetEntry *shown = llast(plan->custom_scan_tlist);
	PlannerInfo *root = candidate->root;

	if (root != candidate->table_root)
		plan->scan.scanrelid = add_entry(root, (RangeTblEntry){.rtekind = RTE_RELATION,
															   .relid = table->relid,
															   .relkind = table->relkind,
															   .rellockmode = table->rellockmode,
															   .alias = table->alias,
															   .eref = table->eref});

	Places places = {.table = (int) plan->scan.scanrelid,
					 .elements = add_entry(
						 root, (RangeTblEntry){.rtekind = RTE_FUNCTION,
											   .eref = makeAlias("unnest", unnesting->names)})};

	shown->expr = (Expr *) place_columns((Node *) shown->expr, &places);
}
