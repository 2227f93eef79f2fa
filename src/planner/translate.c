/*
 * translate.c
 *	  Turning PostgreSQL's expressions into the engine's.
 *
 * Operands are translated in the order of their evaluation, on which the ConstantSource relies.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/protobuf.h"
#include "functions/protobuf.h"
#include "planner/emit.h"

/* Each element costs a comparison for every row. */
#define MAX_LIST_LENGTH 128

#define REWRITE_HINT "Rewrite the expression with supported operators and functions."

/* Refuses, unless something already has been; evaluates to NO_NODE. */
#define REFUSE(translator, ...)                                                                  \
	((void) (translator_failed(translator) || gate_refuse(&(translator)->refusal, __VA_ARGS__)), \
	 NO_NODE)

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
					   expression_tree_walker(node, varies_by_row, node);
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

/* The value is NULL unless it is known. "what" names the operand, should it not be constant. */
static ConstantState
constant_value(Translator *translator, Expr *expr, const char *what, NullableDatum *value)
{
	*value = (NullableDatum){.isnull = true};
	if (IsA(expr, Const))
	{
		*value = (NullableDatum){((Const *) expr)->constvalue, ((Const *) expr)->constisnull};
		return CONSTANT_KNOWN;
	}
	if (!is_scan_constant(expr))
		(void) REFUSE(translator, "Use a constant or a parameter.", "%s differs from row to row",
					  what);
	if (translator->source == NULL || translator_failed(translator))
		return CONSTANT_UNKNOWN;
	return translator->source(translator->source_context, expr, translator->reach, value);
}

static int
translate_constant(Translator *translator, Expr *expr)
{
	Oid type = exprType((Node *) expr);
	NullableDatum value;

	if (constant_value(translator, expr, "a constant", &value) == CONSTANT_TRAP)
		return emit_trap(translator, emitted_type(translator, type));
	return emit_datum(translator, type, value);
}

/* Translates an operand that is evaluated only if those before it call for it. */
static int
translate_guarded(Translator *translator, Expr *expr)
{
	Reach reach = translator->reach;

	translator->reach = REACH_SOME_ROWS;

	int node = translate_expr(translator, expr);

	translator->reach = reach;
	return node;
}

/* The position of an equal member of the list, or -1. */
static int
position_in(List *list, const void *member)
{
	ListCell *cell;

	foreach (cell, list)
	{
		if (equal(lfirst(cell), member))
			return foreach_current_index(cell);
	}
	return -1;
}

static int
translate_column(Translator *translator, Var *var)
{
	ListCell *cell;

	if (var->varattno <= 0)
		return REFUSE(translator, "Name the columns that are needed, and no system column.",
					  "system columns and whole rows are not cached");
	if (translator->groups != NULL)
		return REFUSE(translator, "Add it to GROUP BY.", "column \"%s\" is not a grouping key",
					  get_attname(translator->relid, var->varattno, false));
	if (translator->source == NULL && !bms_is_member(var->varattno, translator->registered))
	{
		const char *name = get_attname(translator->relid, var->varattno, false);
		ValueType unused;

		if (cache_value_type(var->vartype, &unused))
			return REFUSE(translator, "Call gpu.cache() with this column among the others.",
						  "column \"%s\" is not cached", name);
		return REFUSE(translator, "Leave the column out of the query.",
					  "column \"%s\" has type %s, which cannot be cached", name,
					  format_type_be(var->vartype));
	}
	translator->columns = list_append_unique_int(translator->columns, var->varattno);
	foreach (cell, translator->columns)
	{
		if (lfirst_int(cell) == var->varattno)
			return emit_leaf(translator, EXPR_COLUMN, emitted_type(translator, var->vartype),
							 foreach_current_index(cell));
	}
	pg_unreachable();
}

/* Applies a function of one or two operands. */
static int
apply(Translator *translator, const GateFunction *function, Oid result_type, int left, int right)
{
	int detail = 0;

	if (translator_failed(translator))
		return NO_NODE;
	if (function->needs & NEEDS_CHARACTERS)
		detail = GetDatabaseEncoding() == PG_UTF8;
	else if (function->op >= EXPR_ADD && function->op <= EXPR_CAST)
		detail = get_typlen(result_type);

	if (function->op == EXPR_LIKE && !emitted_pattern_is_valid(translator, right))
		return REFUSE(translator, "Write a backslash as two.",
					  "the LIKE pattern ends with an escape character");

	int node = emit_binary(translator, function->op, emitted_type(translator, result_type), detail,
						   left, right);

	return function->negated ? emit_not(translator, node) : node;
}

static int
translate_getter(Translator *translator, PbGetter getter, int message, List *args)
{
	ValueType type = pb_getter_type(getter);
	NullableDatum path;
	NullableDatum on_error;
	bool null_on_error = false;

	if (constant_value(translator, lsecond(args), "the protobuf path", &path) == CONSTANT_TRAP ||
		constant_value(translator, lthird(args), "on_error", &on_error) == CONSTANT_TRAP)
		return emit_trap(translator, type);
	if (path.isnull || on_error.isnull)
		return emit_if(translator, emit_is_null(translator, message), emit_null(translator, type),
					   emit_null(translator, type));

	bytea *steps = DatumGetByteaPP(path.value);

	if (!pb_parse_on_error(DatumGetTextPP(on_error.value), &null_on_error))
		return REFUSE(translator, "Use 'error' or 'null'.", "the value of on_error is not valid");
	if (!pb_path_runs((const uint8 *) VARDATA_ANY(steps), VARSIZE_ANY_EXHDR(steps), getter))
		return REFUSE(translator, "Use the getter that fits the field's type.",
					  "the protobuf path is not supported with this getter");

	int steps_node = emit_bytes(translator, PointerGetDatum(steps));

	return emit(translator, (ExprNode){.op = EXPR_PROTOBUF,
									   .type = type,
									   .detail = getter,
									   .args = {message, steps_node, NO_NODE},
									   .number = null_on_error});
}

static int
translate_call(Translator *translator, Expr *call, Oid funcid, Oid opno, List *args)
{
	const GateFunction *function =
		gate_function(funcid, opno, exprInputCollation((Node *) call), &translator->refusal);

	if (function == NULL)
		return NO_NODE;

	int left = translate_expr(translator, linitial(args));
	int right = NO_NODE;

	if (function->op == EXPR_PROTOBUF)
		return translate_getter(translator, function->detail, left, args);
	if (function->op == EXPR_LIKE)
	{
		NullableDatum pattern;

		if (constant_value(translator, lsecond(args), "the LIKE pattern", &pattern) ==
			CONSTANT_TRAP)
			return emit_trap(translator, VALUE_INT);
		right = emit_datum(translator, exprType(lsecond(args)), pattern);
	}
	else if (list_length(args) > 1)
		right = translate_expr(translator, lsecond(args));

	if (IsA(call, OpExpr) || IsA(call, FuncExpr))
		return apply(translator, function, exprType((Node *) call), left, right);
	if (function->op != EXPR_EQ)
		return REFUSE(translator, REWRITE_HINT, "operator \"=\" does not test equality");
	if (IsA(call, DistinctExpr))
		return emit_not(translator,
						emit_binary(translator, EXPR_NOT_DISTINCT, VALUE_INT, 0, left, right));
	return emit_if(translator, apply(translator, function, BOOLOID, left, right),
				   emit_null(translator, emitted_type(translator, exprType((Node *) call))), left);
}

/* IN, ANY and ALL become a chain of ORs or ANDs. */
static int
translate_list(Translator *translator, ScalarArrayOpExpr *test)
{
	const GateFunction *function =
		gate_function(get_opcode(test->opno), test->opno, test->inputcollid, &translator->refusal);
	int left = translate_expr(translator, linitial(test->args));
	NullableDatum list;

	if (constant_value(translator, lsecond(test->args), "the list", &list) == CONSTANT_TRAP)
		return emit_trap(translator, VALUE_INT);

	ArrayType *array = list.isnull ? NULL : DatumGetArrayTypeP(list.value);
	int length = array ? ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) : 0;

	if (length > MAX_LIST_LENGTH)
		return REFUSE(translator, "Join with the list instead.",
					  "the list has more than %d elements", MAX_LIST_LENGTH);
	if (length == 0)
	{
		int result = array ? emit_int(translator, !test->useOr) : emit_null(translator, VALUE_INT);

		/* The left operand may still fail. */
		return emit_if(translator, emit_is_null(translator, left), result, result);
	}

	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	NullableDatum element;
	int chain = NO_NODE;

	while (array_iterate(elements, &element.value, &element.isnull))
	{
		int match = apply(translator, function, BOOLOID, left,
						  emit_datum(translator, ARR_ELEMTYPE(array), element));

		chain = chain == NO_NODE ? match
								 : emit_binary(translator, test->useOr ? EXPR_OR : EXPR_AND,
											   VALUE_INT, 0, chain, match);
	}
	return chain;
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
		holds = emit_binary(translator, EXPR_NOT_DISTINCT, VALUE_INT, 0, operand,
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
	List *branches = NIL;
	ListCell *cell;

	translator->case_operand = operand;
	foreach (cell, expr->args)
	{
		CaseWhen *when = lfirst(cell);

		branches = lappend_int(branches, translate_guarded(translator, when->expr));
		branches = lappend_int(branches, translate_guarded(translator, when->result));
	}

	int result = translate_guarded(translator, expr->defresult);

	translator->case_operand = outer_operand;
	for (int i = list_length(branches) - 2; i >= 0; i -= 2)
		result =
			emit_if(translator, list_nth_int(branches, i), list_nth_int(branches, i + 1), result);
	return result;
}

int
translate_part(Translator *translator, Aggref *aggref, AggregatePart part)
{
	int position = position_in(translator->groups->aggregates, aggref);
	ExprNode node = {.op = EXPR_AGGREGATE, .detail = part, .args = {NO_NODE, NO_NODE, NO_NODE}};

	node.number =
		translator->accumulators ? list_nth_int(translator->accumulators, position) : position;
	node.type = part == PART_VALUE && aggref->aggtype != NUMERICOID
					? emitted_type(translator, aggref->aggtype)
					: VALUE_INT;
	return emit(translator, node);
}

static int
translate_aggregate(Translator *translator, Aggref *aggref)
{
	const GateAggregate *aggregate = gate_aggregate(aggref, &translator->refusal);

	if (aggregate == NULL)
		return NO_NODE;

	ValueType type = emitted_type(translator, aggref->aggtype);
	int value = translate_part(translator, aggref, PART_VALUE);

	if (aggregate->finish == FINISH_FLOAT4)
		return emit_unary(translator, EXPR_CAST, type, sizeof(float4), value);
	if (aggregate->finish != FINISH_FLOAT_AVG)
		return value;

	/* PostgreSQL's sum for an average starts at +0, so it is never -0. */
	int zero = emit_leaf(translator, EXPR_CONST, type, value_float(0).i);
	int sum = emit_binary(translator, EXPR_ADD, type, sizeof(float8), value, zero);
	int count = emit_unary(translator, EXPR_CAST, type, sizeof(float8),
						   translate_part(translator, aggref, PART_COUNT));

	return emit_binary(translator, EXPR_DIVIDE, type, sizeof(float8), sum, count);
}

int
translate_expr(Translator *translator, Expr *expr)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (translator_failed(translator))
		return NO_NODE;

	int key = translator->groups ? position_in(translator->groups->keys, expr) : -1;

	if (key >= 0)
		return emit_leaf(translator, EXPR_KEY, emitted_type(translator, exprType((Node *) expr)),
						 key);
	if (is_scan_constant(expr))
		return translate_constant(translator, expr);

	switch (nodeTag(expr))
	{
		case T_Var:
			return translate_column(translator, (Var *) expr);
		case T_Aggref:
			return translate_aggregate(translator, (Aggref *) expr);
		case T_RelabelType:
			emitted_type(translator, ((RelabelType *) expr)->resulttype);
			return translate_expr(translator, ((RelabelType *) expr)->arg);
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
		{
			int node =
				emit_is_null(translator, translate_expr(translator, ((NullTest *) expr)->arg));

			return ((NullTest *) expr)->nulltesttype == IS_NULL ? node : emit_not(translator, node);
		}
		case T_BooleanTest:
			return translate_boolean_test(translator, (BooleanTest *) expr);
		case T_CaseExpr:
			return translate_case(translator, (CaseExpr *) expr);
		case T_CaseTestExpr:
			return translator->case_operand;
		case T_CoerceViaIO:
			return REFUSE(translator, REWRITE_HINT, "the cast from %s to %s is not supported",
						  format_type_be(exprType((Node *) ((CoerceViaIO *) expr)->arg)),
						  format_type_be(exprType((Node *) expr)));
		case T_SubPlan:
		case T_AlternativeSubPlan:
			return REFUSE(translator, "Rewrite it as a join.",
						  "a subquery that is tested for each row is not supported");
		default:
			return REFUSE(translator, REWRITE_HINT, "an expression of this kind is not supported");
	}
}

int
translate_conditions(Translator *translator, int first, List *conditions)
{
	int chain = first;
	ListCell *cell;

	/* Unlike AND, this stops at a NULL too. */
	foreach (cell, conditions)
	{
		int next = translate_expr(translator, lfirst(cell));

		chain = chain == NO_NODE ? next : emit_if(translator, chain, next, emit_int(translator, 0));
		translator->reach = REACH_SOME_ROWS;
	}
	return chain;
}

int
translate_sort_key(Translator *translator, Expr *expr)
{
	if (IsA(expr, Aggref) && !translator_failed(translator))
	{
		const GateAggregate *aggregate = gate_aggregate((Aggref *) expr, &translator->refusal);

		if (aggregate != NULL && aggregate->finish == FINISH_NUMERIC_SUM)
			return translate_part(translator, (Aggref *) expr, PART_VALUE);
	}
	return translate_expr(translator, expr);
}

int
translate_argument(Translator *translator, Aggref *aggref)
{
	Expr *argument = aggref->args ? llast_node(TargetEntry, aggref->args)->expr : NULL;

	if (aggref->aggfilter == NULL)
		return argument ? translate_expr(translator, argument) : NO_NODE;

	int filter = translate_expr(translator, aggref->aggfilter);
	int value = argument ? translate_guarded(translator, argument) : emit_int(translator, 1);

	if (translator_failed(translator))
		return NO_NODE;
	return emit_if(translator, filter, value,
				   emit_null(translator, translator_node(translator, value)->type));
}
