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

static Expr *
make_null_test(Expr *operand, NullTestType kind)
{
	NullTest *test = makeNode(NullTest);

	test->arg = operand;
	test->nulltesttype = kind;
	test->location = -1;
	return (Expr *) test;
}

Expr *
make_check(Expr *expr)
{
	return make_null_test(make_null_test(expr, IS_NULL), IS_NOT_NULL);
}

static List *
add_shown_conditions(List *shown, List *conditions)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		const NullTest *test = lfirst(cell);

		if (!IsA(test, NullTest) || test->nulltesttype != IS_NOT_NULL || !IsA(test->arg, NullTest))
			shown = lappend(shown, lfirst(cell));
	}
	return shown;
}

static List *
shown_unnests(const Offload *offload)
{
	AttrNumber attno = 0;
	List *shown = NIL;
	ListCell *calls;
	ListCell *outer;
	ListCell *cell;

	forboth (calls, offload->unnests, outer, offload->unnest_outer)
	{
		foreach (cell, lfirst(calls))
		{
			const FuncExpr *call = lfirst(cell);
			Var *element = makeVar(ELEMENT_VARNO, ++attno, call->funcresulttype, -1, InvalidOid, 0);

			shown = lappend(shown, make_row(list_make3(linitial(call->args), element,
													   makeBoolConst(lfirst_int(outer), false))));
		}
		attno++; /* the ordinality */
	}
	return shown;
}

/* In the order of ShownClause. */
static Expr *
shown_clauses(const Offload *offload)
{
	List *filters = lappend(list_copy(offload->unnest_filters), offload->filter);
	List *of_rows = offload->precondition ? list_make1(offload->precondition) : NIL;
	List *of_elements = NIL;
	ListCell *cell;

	of_rows = add_shown_conditions(of_rows, linitial(filters));
	for_each_from (cell, filters, 1)
		of_elements = add_shown_conditions(of_elements, lfirst(cell));
	return make_row(list_concat(
		list_make3(make_row(of_rows), make_row(shown_unnests(offload)), make_row(of_elements)),
		list_make3(make_row(offload->keys), make_row(offload->having),
				   make_row(offload->sort_keys))));
}

static Float *
make_number(double number)
{
	return makeFloat(psprintf("%e", number));
}

void
offload_store(const Offload *offload, List *columns, CustomScan *plan)
{
	List *exprs = list_concat(list_make5(offload->precondition, offload->filter, offload->keys,
										 offload->aggregates, offload->having),
							  list_make4(offload->sort_keys, offload->limit_count,
										 offload->limit_offset, offload->outputs));
	List *numbers = list_make5_int(offload->grouped, offload->assembled, offload->expected_groups,
								   offload->secret_entries, offload->reads_every_row);

	exprs = copyObject(list_concat(exprs, list_make2(offload->unnests, offload->unnest_filters)));
	fix_opfuncids((Node *) exprs);
	plan->custom_private =
		list_make5(exprs, numbers, offload->sort_flags, offload->keyed, offload->unnest_outer);
	plan->custom_private =
		lappend(plan->custom_private, list_make2(make_number(offload->allowance.share),
												 make_number(offload->allowance.pages)));
	plan->custom_private = lappend(plan->custom_private, offload->partitions);
	collect_params((Node *) exprs, &plan->custom_exprs);
	plan->custom_scan_tlist =
		add_to_flat_tlist(NIL, lappend(list_copy(columns), shown_clauses(offload)));
}

Offload
offload_load(const CustomScan *plan)
{
	List *exprs = linitial(plan->custom_private);
	List *numbers = lsecond(plan->custom_private);
	List *allowance = list_nth(plan->custom_private, 5);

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
		.unnests = list_nth(exprs, 9),
		.unnest_filters = list_nth(exprs, 10),
		.unnest_outer = list_nth(plan->custom_private, 4),
		.grouped = linitial_int(numbers),
		.assembled = lsecond_int(numbers),
		.expected_groups = lthird_int(numbers),
		.allowance = {floatVal(linitial(allowance)), floatVal(lsecond(allowance))},
		.secret_entries = lfourth_int(numbers),
		.reads_every_row = llast_int(numbers),
		.sort_flags = lthird(plan->custom_private),
		.keyed = lfourth(plan->custom_private),
		.partitions = llast(plan->custom_private),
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
