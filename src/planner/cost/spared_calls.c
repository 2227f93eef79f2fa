/*
 * spared_calls.c
 *	  The time that PostgreSQL would take over a node's expressions, beyond what its planner
 *	  charges.
 *
 * The planner takes any built-in function to be as quick as adding two integers.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "common/string_gate.h"
#include "planner/cost/cost.h"
#include "translate/calls.h"

/* Nanoseconds for a call, on the low side. */
#define COMPARISON_TIME 15 /* of values that are passed by reference */
#define NUMERIC_TIME 55
#define OTHER_TIME 110		  /* with a string, an array or the like, or a function of a time */
#define PATTERN_TIME 200	  /* ILIKE, or the test of a regular expression */
#define SORTED_VALUE_TIME 130 /* of an aggregate with DISTINCT or ORDER BY */

static bool
is_comparison(Oid opno)
{
	Oid estimator = get_oprrest(opno);

	return estimator == F_EQSEL || estimator == F_NEQSEL || estimator == F_SCALARLTSEL ||
		   estimator == F_SCALARLESEL || estimator == F_SCALARGTSEL || estimator == F_SCALARGESEL;
}

static bool
tests_pattern(Oid function)
{
	const GateFunction *row = function < FirstGenbkiObjectId ? supported_function(function) : NULL;

	return row != NULL &&
		   (row->translate == translate_ilike || row->translate == translate_regex_test);
}

static double
time_on_type(Oid type)
{
	return type == NUMERICOID ? NUMERIC_TIME : get_typbyval(type) ? 0 : OTHER_TIME;
}

static double
call_time(Node *node)
{
	if (IsA(node, OpExpr))
	{
		const OpExpr *call = (OpExpr *) node;
		double time = time_on_type(exprType(linitial(call->args)));

		if (tests_pattern(call->opfuncid))
			return PATTERN_TIME;
		return time > 0 && is_comparison(call->opno) ? COMPARISON_TIME
													 : Max(time, time_on_type(call->opresulttype));
	}
	if (IsA(node, FuncExpr))
	{
		const FuncExpr *call = (FuncExpr *) node;
		Oid type = call->args != NIL ? exprType(linitial(call->args)) : INT4OID;

		/* Any other has a cost of its own. */
		if (call->funcid >= FirstGenbkiObjectId)
			return 0;
		if (tests_pattern(call->funcid))
			return PATTERN_TIME;
		return type == TIMESTAMPTZOID ? OTHER_TIME
									  : Max(time_on_type(type), time_on_type(call->funcresulttype));
	}
	return IsA(node, CoerceViaIO) ? OTHER_TIME : 0;
}

/* Of operands that may be skipped, only the first counts. Aggregates have been computed before. */
static bool
add_calls(Node *node, double *time)
{
	if (node == NULL || IsA(node, Aggref))
		return false;
	if (IsA(node, CaseExpr))
		return add_calls((Node *) linitial_node(CaseWhen, ((CaseExpr *) node)->args)->expr, time);
	if (IsA(node, CoalesceExpr))
		return add_calls(linitial(((CoalesceExpr *) node)->args), time);
	if (is_andclause(node))
		return add_calls(linitial(((BoolExpr *) node)->args), time);
	*time += call_time(node);
	return expression_tree_walker(node, add_calls, time);
}

static double
calls_time(void *exprs)
{
	double time = 0;

	add_calls(exprs, &time);
	return time;
}

static double
grouping_time(const OffloadOperator *op)
{
	double time = calls_time(op->exprs);
	ListCell *cell;

	foreach (cell, op->aggregates)
	{
		const Aggref *aggref = lfirst(cell);

		if (aggref->aggfilter != NULL || aggref->args == NIL)
			time += calls_time(aggref->aggfilter);
		else if (aggref->aggdistinct != NIL || aggref->aggorder != NIL)
			time += calls_time(aggref->args) + SORTED_VALUE_TIME;
		else
			time += calls_time(aggref->args) + time_on_type(linitial_oid(aggref->aggargtypes)) / 2;
	}
	return time;
}

/* An index may spare PostgreSQL most of the table's rows. */
static double
filter_time(const Candidate *candidate, const OffloadOperator *op, const Path *fallback)
{
	const ScannedTable *table = table_of(offload_operator(&candidate->offload, op->input));
	const Path *scan =
		table != NULL && !table->scan.is_input ? find_scan(fallback, table->rel) : NULL;

	while (scan != NULL && IsA(scan, AppendPath) && path_inputs(scan) != NIL)
		scan = linitial(path_inputs(scan));
	if (scan == NULL || scan->pathtype != T_SeqScan || op->exprs == NIL)
		return 0;
	return op->rows * calls_time(op->exprs) +
		   Max(table->tuples - op->rows, 0) * calls_time(linitial(op->exprs));
}

/* Each row of a sort has its first key compared at least once. */
static double
key_time(Node *key)
{
	return OidIsValid(exprCollation(key)) &&
				   !gate_strings(NEEDS_ORDER, exprCollation(key), &(Refusal){0})
			   ? OTHER_TIME
			   : 0;
}

/* A lookup has one call for each group, where the ordinary plan has one for each row. */
static double
lookup_time(const Candidate *candidate, const OffloadOperator *join)
{
	const ScannedTable *right = table_of(offload_operator(&candidate->offload, join->second));

	return right != NULL ? (join->rows - right->tuples) * calls_time(right->lookup_columns) : 0;
}

Cost
spared_calls_cost(const Candidate *candidate, const Path *fallback)
{
	double limit = candidate->root->limit_tuples;
	double rows = offload_operator(&candidate->offload, offload_root(&candidate->offload))->rows;
	double time = Min(limit > 0 ? limit : rows, Min(rows, fallback->rows)) *
				  calls_time(candidate->computed_outputs);
	ListCell *cell;

	foreach (cell, candidate->offload.operators)
	{
		const OffloadOperator *op = lfirst(cell);

		if (op->kind == OPERATOR_FILTER)
			time += filter_time(candidate, op, fallback);
		else if (op->kind == OPERATOR_AGGREGATE)
			time += offload_operator(&candidate->offload, op->input)->rows * grouping_time(op);
		else if (op->kind == OPERATOR_SORT && fallback->startup_cost > fallback->total_cost / 2)
			time += op->rows * key_time(linitial(op->exprs));
		else if (op->kind == OPERATOR_JOIN)
			time += lookup_time(candidate, op);
	}
	return cost_of(time) / (count_workers(fallback) + 1);
}
