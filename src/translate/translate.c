/*
 * translate.c
 *	  Turning PostgreSQL's expressions into the engine's.
 *
 * Operands are translated in the order of their evaluation, on which the ConstantSource relies.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "cache/registry/columns.h"
#include "translate/arrays.h"
#include "translate/calls.h"
#include "translate/comparisons.h"
#include "translate/emit.h"
#include "translate/groups.h"
#include "translate/json.h"
#include "translate/operators.h"

static bool varies_by_row(Node *node, void *inside_case);

/* All of a CASE but its operand. */
static bool
branches_vary_by_row(const CaseExpr *expr)
{
	CaseExpr branches = *expr;

	branches.arg = NULL;
	return expression_tree_walker((Node *) &branches, varies_by_row, &branches);
}

static bool
varies_by_row(Node *node, void *inside_case)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
		case T_PlaceHolderVar:
		case T_Aggref:
		case T_GroupingFunc:
		case T_WindowFunc:
		case T_SubLink:
		case T_SubPlan:
		case T_AlternativeSubPlan:
		case T_CurrentOfExpr:
			return true;
		case T_Param:
			return ((Param *) node)->paramkind == PARAM_MULTIEXPR;
		case T_CaseTestExpr:
			return inside_case == NULL;
		case T_CaseExpr:
			if (((CaseExpr *) node)->arg != NULL)
				return varies_by_row((Node *) ((CaseExpr *) node)->arg, inside_case) ||
					   branches_vary_by_row((CaseExpr *) node);
			break;
		case T_ArrayCoerceExpr:
			return varies_by_row((Node *) ((ArrayCoerceExpr *) node)->arg, inside_case);
		default:
			break;
	}
	return expression_tree_walker(node, varies_by_row, inside_case);
}

bool
is_scan_constant(Expr *expr)
{
	return IsA(expr, Const) ||
		   (!varies_by_row((Node *) expr, NULL) && !contain_volatile_functions((Node *) expr) &&
			!expression_returns_set((Node *) expr));
}

static bool
find_exec_params(Node *node, Bitmapset **ids)
{
	if (node != NULL && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		*ids = bms_add_member(*ids, ((Param *) node)->paramid);
	return expression_tree_walker(node, find_exec_params, ids);
}

Bitmapset *
exec_params(void *expr)
{
	Bitmapset *ids = NULL;

	find_exec_params(expr, &ids);
	return ids;
}

static bool
may_fail(Node *node, void *context)
{
	return node != NULL &&
		   (!gate_is_harmless(node) || expression_tree_walker(node, may_fail, context));
}

bool
expression_may_fail(Node *node)
{
	return may_fail(node, NULL);
}

bool
evaluates_every_operand(Node *node)
{
	return IsA(node, List) || IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, RelabelType) ||
		   IsA(node, CoerceViaIO);
}

bool
has_constant_that_may_fail(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (!IsA(node, List) && is_scan_constant((Expr *) node))
		return may_fail(node, NULL);
	return expression_tree_walker(node, has_constant_that_may_fail, context);
}

int
translate_guarded(Translator *translator, Expr *expr)
{
	Reach reach = translator->reach;

	translator->reach = REACH_SOME_ROWS;

	int node = translate_expr(translator, expr);

	translator->reach = reach;
	return node;
}

Expr *
without_relabeling(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

int
position_in(List *list, const void *member)
{
	ListCell *cell;

	foreach (cell, list)
	{
		const Aggref *other = lfirst(cell);

		/* equal() would come to this last, and a select list may have hundreds of aggregates. */
		if (IsA(other, Aggref) && IsA(member, Aggref) &&
			other->aggno != ((const Aggref *) member)->aggno)
			continue;
		if (equal(other, member))
			return foreach_current_index(cell);
	}
	return -1;
}

List *
append_if_new(List *list, void *member)
{
	return position_in(list, member) < 0 ? lappend(list, member) : list;
}

/* AND, OR and COALESCE. */
static int
translate_chain(Translator *translator, ExprOp op, Oid type, List *operands)
{
	int chain = translate_expr(translator, linitial(operands));
	ListCell *cell;

	for_each_from (cell, operands, 1)
	{
		int next = translate_guarded(translator, lfirst(cell));

		chain = emit_binary(translator, op, emitted_type(translator, type), 0, chain, next);
	}
	return chain;
}

static int
translate_boolean_test(Translator *translator, BooleanTest *test)
{
	BoolTestType kind = test->booltesttype;
	int operand = translate_expr(translator, test->arg);
	int holds;

	if (kind == IS_UNKNOWN || kind == IS_NOT_UNKNOWN)
		holds = emit_is_null(translator, operand);
	else
		holds = emit_test(translator, EXPR_NOT_DISTINCT, operand,
						  emit_int(translator, kind == IS_TRUE || kind == IS_NOT_TRUE));
	if (kind == IS_TRUE || kind == IS_FALSE || kind == IS_UNKNOWN)
		return holds;
	return emit_not(translator, holds);
}

static int
translate_case(Translator *translator, CaseExpr *expr)
{
	int outer_operand = translator->case_operand;
	int operand = expr->arg ? translate_expr(translator, expr->arg) : outer_operand;
	int *tests = palloc(list_length(expr->args) * sizeof(int));
	int *results = palloc(list_length(expr->args) * sizeof(int));
	ListCell *cell;

	translator->case_operand = operand;
	foreach (cell, expr->args)
	{
		CaseWhen *when = lfirst(cell);

		tests[foreach_current_index(cell)] = translate_guarded(translator, when->expr);
		results[foreach_current_index(cell)] = translate_guarded(translator, when->result);
	}

	int result = translate_guarded(translator, expr->defresult);

	translator->case_operand = outer_operand;
	for (int i = list_length(expr->args) - 1; i >= 0; i--)
		result = emit_if(translator, tests[i], results[i], result);
	return result;
}

static int
translate_null_test(Translator *translator, NullTest *test)
{
	if (test->argisrow)
		return REFUSE(translator, "Use IS DISTINCT FROM NULL, if that keeps the meaning.",
					  "IS NULL looks into the fields of a row");

	int node = emit_is_null(translator, translate_expr(translator, test->arg));

	return test->nulltesttype == IS_NULL ? node : emit_not(translator, node);
}

static int
translate_by_kind(Translator *translator, Expr *expr)
{
	int key = grouping_of(translator) ? position_in(grouping_of(translator)->exprs, expr) : -1;

	if (key >= 0)
		return translate_key_value(translator, key);
	if (is_scan_constant(expr))
		return translate_constant(translator, expr);

	int whole;

	if (translate_by_sort_keys(translator, expr, &whole) ||
		translate_by_entries(translator, expr, &whole))
		return whole;

	switch (nodeTag(expr))
	{
		case T_Var:
			return translate_column(translator, (Var *) expr);
		case T_Aggref:
			if (grouping_of(translator) == NULL)
				return REFUSE(translator, NULL,
							  "an aggregate is read where the engine does not have it");
			return translate_aggregate(translator, (Aggref *) expr,
									   accumulators_of(translator, (Aggref *) expr));
		case T_GroupingFunc:
			/* With grouping sets it is a column. */
			return emit_int(translator, 0);
		case T_RelabelType:
			return translate_relabel(translator, (RelabelType *) expr);
		case T_FuncExpr:
			return translate_call(translator, expr, ((FuncExpr *) expr)->funcid, InvalidOid,
								  ((FuncExpr *) expr)->args);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			set_opfuncid((OpExpr *) expr);
			return translate_call(translator, expr, ((OpExpr *) expr)->opfuncid,
								  ((OpExpr *) expr)->opno, ((OpExpr *) expr)->args);
		case T_ScalarArrayOpExpr:
			return translate_list(translator, (ScalarArrayOpExpr *) expr);
		case T_BoolExpr:
		{
			BoolExpr *logic = (BoolExpr *) expr;

			if (logic->boolop == NOT_EXPR)
				return emit_not(translator, translate_expr(translator, linitial(logic->args)));
			return translate_chain(translator, logic->boolop == AND_EXPR ? EXPR_AND : EXPR_OR,
								   BOOLOID, logic->args);
		}
		case T_CoalesceExpr:
			return translate_chain(translator, EXPR_COALESCE, exprType((Node *) expr),
								   ((CoalesceExpr *) expr)->args);
		case T_NullTest:
			return translate_null_test(translator, (NullTest *) expr);
		case T_BooleanTest:
			return translate_boolean_test(translator, (BooleanTest *) expr);
		case T_CaseExpr:
			return translate_case(translator, (CaseExpr *) expr);
		case T_CaseTestExpr:
			return translator->case_operand;
		case T_MinMaxExpr:
			return translate_extreme(translator, (MinMaxExpr *) expr);
		case T_CoerceViaIO:
			return translate_through_text(translator, (CoerceViaIO *) expr);
		case T_ArrayExpr:
			return translate_array(translator, (ArrayExpr *) expr);
		case T_ArrayCoerceExpr:
			return translate_array_cast(translator, (ArrayCoerceExpr *) expr);
		case T_SubscriptingRef:
			if (((SubscriptingRef *) expr)->refcontainertype == JSONBOID)
				return translate_json_subscript(translator, (SubscriptingRef *) expr);
			return translate_subscript(translator, (SubscriptingRef *) expr);
		case T_CoerceToDomain:
			return REFUSE(translator, "Cast to the domain's base type.",
						  "the constraints of domain %s must be checked",
						  format_type_be(exprType((Node *) expr)));
		case T_SubLink: /* in a placeholder within LATERAL (SELECT unnest(...)) */
		case T_SubPlan:
		case T_AlternativeSubPlan:
			return REFUSE(translator, "Rewrite it as a join.",
						  "a subquery is not supported in this place");
		default:
			return REFUSE(translator, REWRITE_HINT, "an expression of this kind is not supported");
	}
}

int
translate_expr(Translator *translator, Expr *expr)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (translator_failed(translator))
		return NO_NODE;

	int node = translate_by_kind(translator, expr);

	refusal_blame(&translator->refusal, expr);
	return node;
}
