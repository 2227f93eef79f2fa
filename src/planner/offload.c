/*
 * offload.c
 *	  Keeping an Offload in a plan.
 *
 * It lies in custom_private, which the rest of the planner leaves alone. So whatever the planner
 * must see is repeated where it looks: parameters in custom_exprs, so that a change to one causes
 * a rescan, and the clauses in a last, unused column of the scan tuple, so that the plan depends
 * on their functions and EXPLAIN can name their columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"

#include "planner/offload.h"

static bool
collect_params(Node *node, List **params)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		*params = lappend(*params, node);
	return expression_tree_walker(node, collect_params, params);
}

static Expr *
make_row(List *fields)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = fields;
	row->row_typeid = RECORDOID;
	row->location = -1;
	return (Expr *) row;
}

void
offload_store(const Offload *offload, CustomScan *plan)
{
	List *exprs = list_concat(list_make5(offload->precondition, offload->filter, offload->keys,
										 offload->aggregates, offload->having),
							  list_make4(offload->sort_keys, offload->limit_count,
										 offload->limit_offset, offload->outputs));
	List *numbers = list_make4_int(offload->grouped, offload->assembled, offload->expected_groups,
								   offload->secret_entries);
	List *filter = offload->filter;

	exprs = copyObject(exprs);
	fix_opfuncids((Node *) exprs);
	plan->custom_private = list_make4(exprs, numbers, offload->sort_flags, offload->keyed);
	collect_params((Node *) exprs, &plan->custom_exprs);

	if (offload->precondition)
		filter = lcons(offload->precondition, list_copy(filter));

	Expr *shown = make_row(list_make4(make_row(filter), make_row(offload->keys),
									  make_row(offload->having), make_row(offload->sort_keys)));

	plan->custom_scan_tlist = add_to_flat_tlist(NIL, lappend(list_copy(offload->outputs), shown));
}

Offload
offload_load(const CustomScan *plan)
{
	List *exprs = linitial(plan->custom_private);
	List *numbers = lsecond(plan->custom_private);

	return (Offload){
		.precondition = list_nth(exprs, 0),
		.filter = list_nth(exprs, 1),
		.keys = list_nth(exprs, 2),
		.aggregates = list_nth(exprs, 3),
		.having = list_nth(exprs, 4),
		.sort_keys = list_nth(exprs, 5),
		.limit_count = list_nth(exprs, 6),
		.limit_offset = list_nth(exprs, 7),
		.outputs = list_nth(exprs, 8),
		.grouped = linitial_int(numbers),
		.assembled = lsecond_int(numbers),
		.expected_groups = lthird_int(numbers),
		.secret_entries = lfourth_int(numbers),
		.sort_flags = lthird(plan->custom_private),
		.keyed = lfourth(plan->custom_private),
	};
}

Node *
offload_expressions(const CustomScan *plan)
{
	return linitial(plan->custom_private);
}

List *
offload_shown(const CustomScan *plan, ShownClause clause)
{
	RowExpr *shown = castNode(RowExpr, llast_node(TargetEntry, plan->custom_scan_tlist)->expr);

	return list_nth_node(RowExpr, shown->args, clause)->args;
}
