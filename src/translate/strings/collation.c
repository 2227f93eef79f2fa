/*
 * collation.c
 *	  Ordering strings in a collation that is not byte order.
 *
 * Only ICU gives sort keys. The C library's strxfrm is never used, as it can disagree with strcoll.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "cache/registry/sort_keys.h"
#include "common/compat.h"
#include "translate/calls.h"
#include "translate/emit.h"

#define COLLATE_HINT \
	"Add COLLATE \"C\" if comparing bytes will do, or sort a column with COLLATE \"und-x-icu\"."

/* Ranking a larger dictionary would slow the first query of every session. */
#define MOST_BACKEND_RANKS 65536

#define BACKGROUND_HINT "That is done in the background. Use gpu.refresh to wait."

typedef struct Ranked
{
	Expr *expr;
	Oid collation;
	const Ranks *ranks;
	int node;
	TableEntry *values; /* once its strings are among the constants */
} Ranked;

bool
is_collated(Expr *expr, Oid collation)
{
	Refusal unused;

	return type_is_collatable(exprType((Node *) expr)) &&
		   !gate_strings(NEEDS_ORDER, collation, &unused);
}

static bool
is_padded(Expr *expr)
{
	return base_type(exprType((Node *) expr)) == BPCHAROID;
}

/*
 * For CASE WHEN ... THEN x END, which a pivot or a filtered aggregate has, this is x. Its stand-in
 * serves for the whole. Any other expression is returned as it is.
 */
static Expr *
sole_result(Expr *expr)
{
	const CaseExpr *choice = (CaseExpr *) without_relabeling(expr);

	if (!IsA(choice, CaseExpr) || list_length(choice->args) != 1 ||
		!is_null_constant(choice->defresult) || entry_gate(expr, &(EntrySurvey){0}))
		return expr;

	Expr *result = linitial_node(CaseWhen, choice->args)->result;

	return is_padded(result) == is_padded(expr) ? sole_result(result) : expr;
}

/* The column, if that is all the expression is and they agree on trailing spaces; else NULL. */
static Var *
plain_column(Expr *expr)
{
	Expr *inner = without_relabeling(expr);

	return is_table_column(inner) && is_padded(inner) == is_padded(expr) ? (Var *) inner : NULL;
}

static bool
has_keys(const Translator *translator, Expr *expr)
{
	const Var *column = plain_column(expr);

	return column != NULL && list_member_int(scan_of(translator, column)->keyed, column->varattno);
}

ValueType
stand_in_type(const Translator *translator, Expr *expr, Oid collation)
{
	return has_keys(translator, sole_result(expr)) && collation_has_sort_keys(collation)
			   ? VALUE_STRING
			   : VALUE_INT;
}

bool
has_kept_ranks(const Translator *translator, Expr *expr, Oid collation)
{
	const Var *column = plain_column(expr);
	ListCell *attnum;
	ListCell *ranked;

	if (column == NULL)
		return false;
	forboth (attnum, scan_of(translator, column)->ranked, ranked,
			 scan_of(translator, column)->rank_collations)
	{
		if (lfirst_int(attnum) == column->varattno)
			return lfirst_oid(ranked) == collation;
	}
	return false;
}

/* EXPR_RANK, which needs no operand, or EXPR_RANKED. */
static int
emit_by_kept_ranks(Translator *translator, ExprOp op, Expr *expr, Oid collation, int operand)
{
	const Var *column = plain_column(expr);
	int string =
		emit_table_column(translator, column_maker(column), column->varattno, VALUE_STRING);

	if (string == NO_NODE)
		return NO_NODE;

	EntryFunction place = entry_function(translator, expr, column, string);
	RankedSource ranked = {place.source, place.column, collation, is_padded(expr)};

	translator->collations.kept = lappend(translator->collations.kept,
										  memcpy(palloc(sizeof(ranked)), &ranked, sizeof(ranked)));
	if (op == EXPR_RANK)
		operand =
			emit(translator, column_node(EXPR_CODE, column_maker(column), place.column, VALUE_INT));
	return emit(translator, (ExprNode){.op = op,
									   .type = op == EXPR_RANK ? VALUE_INT : VALUE_STRING,
									   .detail = place.source,
									   .args = {operand, NO_NODE, NO_NODE},
									   .number = place.column});
}

/* While planning. Returns true if the query cannot do without them. */
static bool
ask_for_ranks(const Translator *translator, Expr *expr, Oid collation)
{
	const Var *column = plain_column(expr);
	const OffloadScan *scan = column != NULL ? scan_of(translator, column) : NULL;

	if (scan == NULL || scan->estimate == NULL || !scan->estimate->loaded || scan->is_input ||
		!type_can_be_ranked(column->vartype, column->vartypmod) ||
		collation_has_sort_keys(collation))
		return false;

	double size = planned_dictionary_size(translator, column);

	if (size == 0 || size > MOST_BACKEND_RANKS)
		request_order(scan->relid, column->varattno, collation);
	return size == 0 || size > MAX_ENTRIES;
}

/* The batch builder makes the keys from the column, so that is opened too. */
static int
translate_column_keys(Translator *translator, Var *column, Oid collation)
{
	if (translate_expr(translator, (Expr *) column) == NO_NODE)
		return NO_NODE;
	if (!has_keys(translator, (Expr *) column))
	{
		request_order(scan_of(translator, column)->relid, column->varattno, collation);
		return REFUSE(translator, BACKGROUND_HINT,
					  "the sort keys of column \"%s\" are not loaded yet",
					  column_name(translator, column));
	}
	translator->collations.used_keys = true;
	return emit_table_column(translator, column_maker(column), SORT_KEYS_OF(column->varattno),
							 VALUE_STRING);
}

static int
translate_constant_key(Translator *translator, Expr *expr)
{
	NullableDatum value;

	if (constant_value(translator, expr, "the string", &value) == CONSTANT_TRAP)
		return emit_trap(translator, VALUE_STRING);
	if (value.isnull)
		return emit_null(translator, VALUE_STRING);

	text *string = DatumGetTextPP(value.value);
	const StringInfoData *key =
		make_sort_key(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string), is_padded(expr));

	if (key == NULL)
		return REFUSE(translator, "Compare with a shorter one.",
					  "a string of over %u bytes has no sort key", SORT_KEY_MAX_STRING);
	return emit_string(translator, key->data, key->len);
}

static bool
may_have_keys(const Translator *translator, Expr *expr)
{
	const Var *column = plain_column(expr);

	return has_keys(translator, expr) ||
		   (column != NULL &&
			list_member_int(scan_of(translator, column)->keyable, column->varattno));
}

bool
translate_by_sort_keys(Translator *translator, Expr *expr, int *node)
{
	if (!IsA(expr, OpExpr) || translator->grouping != NO_OPERATOR)
		return false;

	OpExpr *test = (OpExpr *) expr;
	int operands[2];
	ListCell *cell;

	if (!OidIsValid(test->inputcollid))
		return false;
	foreach (cell, test->args)
	{
		if (!may_have_keys(translator, lfirst(cell)) && !is_scan_constant(lfirst(cell)))
			return false;
	}

	const GateFunction *function = supported_function(get_opcode(test->opno));

	if (function == NULL || !(function->needs & NEEDS_ORDER) ||
		!expr_has(function->op, EXPR_ORDERS) || !collation_has_sort_keys(test->inputcollid))
		return false;
	for (int i = 0; i < 2; i++)
	{
		Expr *operand = list_nth(test->args, i);

		operands[i] =
			plain_column(operand) != NULL
				? translate_column_keys(translator, plain_column(operand), test->inputcollid)
				: translate_constant_key(translator, operand);
	}
	*node = emit_test(translator, function->op, operands[0], operands[1]);
	return true;
}

static Ranked *
find_ranked(const Translator *translator, Expr *expr, Oid collation)
{
	ListCell *cell;

	foreach (cell, translator->collations.ranked)
	{
		Ranked *ranked = lfirst(cell);

		if (ranked->collation == collation && equal(ranked->expr, expr))
			return ranked;
	}
	return NULL;
}

/* The dictionary may grow at any time, so a translation asks for each expression's ranks once. */
static int
translate_ranks(Translator *translator, Expr *expr, Oid collation, const Var *column, int string)
{
	static const Ranks none = {.of_codes.of_null.state = ENTRY_NULL};
	CollationUse *use = &translator->collations;
	EntryFunction function = entry_function(translator, expr, column, string);
	ConstantState state = bind_entry_function(translator, &function);
	Ranked *ranked = find_ranked(translator, expr, collation);
	const Ranks *ranks = &none;

	if (state == CONSTANT_TRAP)
		return emit_trap(translator, VALUE_INT);
	if (ranked != NULL)
		return ranked->node;
	if (use->source != NULL)
		ranks = use->source(translator->entries.source_context, &function, collation,
							&translator->refusal);
	if (ranks == NULL)
		return NO_NODE;

	ranked = palloc(sizeof(Ranked));
	*ranked = (Ranked){.expr = expr,
					   .collation = collation,
					   .ranks = ranks,
					   .node = emit_results(translator, VALUE_INT, string, &ranks->of_codes)};
	use->ranked = lappend(use->ranked, ranked);
	return ranked->node;
}

static int
translate_case_stand_in(Translator *translator, const CaseExpr *choice, Oid collation)
{
	CaseWhen when = *linitial_node(CaseWhen, choice->args);
	CaseExpr test = *choice;
	Expr *result = when.result;
	Reach reach = translator->reach;

	when.result = (Expr *) makeBoolConst(true, false);
	test.casetype = BOOLOID;
	test.args = list_make1(&when);
	test.defresult = (Expr *) makeBoolConst(false, false);

	int is_chosen = translate_expr(translator, copyObject((Expr *) &test));

	translator->reach = REACH_SOME_ROWS;

	int stand_in = translate_stand_in(translator, result, collation);

	translator->reach = reach;
	return emit_if(translator, is_chosen, stand_in,
				   emit_null(translator, emitted_node_type(translator, stand_in)));
}

int
translate_stand_in(Translator *translator, Expr *expr, Oid collation)
{
	EntrySurvey survey;
	Refusal own;

	if (translator_failed(translator) ||
		!gate_strings(NEEDS_EQUALITY, collation, &translator->refusal))
		return NO_NODE;
	if (!type_is_text(exprType((Node *) expr)))
	{
		gate_strings(NEEDS_ORDER, collation, &translator->refusal);
		return NO_NODE;
	}
	if (sole_result(expr) != expr)
		return translate_case_stand_in(translator, (CaseExpr *) without_relabeling(expr),
									   collation);
	if (may_have_keys(translator, expr) && collation_has_sort_keys(collation))
		return translate_column_keys(translator, plain_column(expr), collation);
	if (has_kept_ranks(translator, expr, collation) && translate_expr(translator, expr) != NO_NODE)
		return emit_by_kept_ranks(translator, EXPR_RANK, expr, collation, NO_NODE);

	gate_strings(NEEDS_ORDER, collation, &own);
	own.hint = COLLATE_HINT;
	if (!entry_gate(expr, &survey))
		return REFUSE(translator, own.hint,
					  "%s, and the string is not a listed function of one column", own.reason);
	if (scan_of(translator, survey.column)->secret_entries && !survey.leakproof)
		return REFUSE(translator, own.hint, LEAKPROOF_REASON, own.reason);

	int column = translate_expr(translator, (Expr *) survey.column);

	if (column != NO_NODE && ask_for_ranks(translator, expr, collation))
		return REFUSE(translator, BACKGROUND_HINT, "%s, and column \"%s\" is not ranked in it yet",
					  own.reason, column_name(translator, survey.column));
	check_dictionary(translator, survey.column, own);
	if (translator_failed(translator))
		return NO_NODE;
	return translate_ranks(translator, expr, collation, survey.column, column);
}

/* What follows the key's first zero byte, with a char(n)'s spaces put back. */
static int
emit_keyed_string(Translator *translator, Expr *expr, int key)
{
	int end =
		emit_binary(translator, EXPR_POSITION, VALUE_INT, 0, key, emit_string(translator, "", 1));
	int string = emit_binary(translator, EXPR_SKIP, VALUE_STRING, 0, key, end);
	int32 typmod = exprTypmod((Node *) expr);

	if (getBaseTypeAndTypmod(exprType((Node *) expr), &typmod) != BPCHAROID)
		return string;

	int width = typmod - VARHDRSZ;
	int spaces = emit_string(translator, memset(palloc(width), ' ', width), width);

	return emit_binary(translator, EXPR_TAKE, VALUE_STRING, true,
					   emit_binary(translator, EXPR_CONCAT, VALUE_STRING, 0, string, spaces),
					   emit_int(translator, width));
}

int
emit_stood_for(Translator *translator, Expr *expr, Oid collation, int stand_in)
{
	expr = sole_result(expr);
	if (stand_in_type(translator, expr, collation) == VALUE_STRING)
		return emit_keyed_string(translator, expr, stand_in);
	if (has_kept_ranks(translator, expr, collation))
		return emit_by_kept_ranks(translator, EXPR_RANKED, expr, collation, stand_in);

	Ranked *ranked = find_ranked(translator, expr, collation);

	if (ranked == NULL || ranked->ranks->n_values == 0)
		return emit_after(translator, stand_in, emit_null(translator, VALUE_STRING));

	const Ranks *ranks = ranked->ranks;

	if (ranked->values == NULL)
	{
		int64 start = string_entry(translator, ranks->strings.data, ranks->strings.len).number;

		ranked->values = palloc(ranks->n_values * sizeof(TableEntry));
		for (int i = 0; i < ranks->n_values; i++)
			ranked->values[i] = (TableEntry){.number = start + ranks->values[i].number,
											 .length = ranks->values[i].length};
	}
	return emit_table(translator, EXPR_ELEMENT, VALUE_STRING, stand_in, ranked->values,
					  ranks->n_values);
}

/* A comparison costs what it does in PostgreSQL's own Sort. */
Cost
ranks_cost(const Translator *translator)
{
	Cost total = 0;
	ListCell *cell;

	foreach (cell, translator->collations.ranked)
	{
		Expr *expr = ((Ranked *) lfirst(cell))->expr;
		EntrySurvey survey;

		entry_gate(expr, &survey);

		double size = planned_dictionary_size(translator, survey.column);

		total += 2 * cpu_operator_cost * size * log2(size) + entry_function_cost(translator, expr);
	}
	return total;
}
