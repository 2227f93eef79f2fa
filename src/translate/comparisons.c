/*
 * comparisons.c
 *	  Making the engine compare values as their SQL type does, with each other and with lists.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "translate/arrays.h"
#include "translate/comparisons.h"
#include "translate/datetime/datetime.h"
#include "translate/datetime/intervals.h"
#include "translate/emit.h"

/* Up to this many tests of equality cost less than a search. */
#define SHORT_LIST 3

/* With another operator, each element costs a comparison for every row. */
#define MAX_CHAIN 128

#define MAX_SEARCH ((int) (QUERY_MAX_CONSTANT_BYTES / sizeof(TableEntry)))

static uint32
trimmed_length(const Translator *translator, int64 place, uint32 length)
{
	return translator_failed(translator)
			   ? 0
			   : bpchartruelen(translator->query.constants.data + place, (int) length);
}

int
emit_comparable(Translator *translator, int node, Oid type, bool ordered)
{
	if (translator_failed(translator))
		return NO_NODE;

	ExprNode operand = *translator_node(translator, node);

	if (operand.op == EXPR_NULL)
		return base_type(type) == INTERVALOID ? emit_null(translator, VALUE_INT) : node;
	if (operand.type == VALUE_INT && ordered && type_is_enum(base_type(type)))
		return emit_enum_rank(translator, type, node);
	if (operand.type != VALUE_STRING)
		return node;
	if (type_is_list(type))
		return emit_plain_list(translator, node);
	if (base_type(type) == INTERVALOID)
		return emit_interval_span(translator, node);
	if (base_type(type) != BPCHAROID)
		return node;
	if (operand.op != EXPR_CONST)
		return emit_unary(translator, EXPR_TRIM, VALUE_STRING, 0, node);
	operand.length = trimmed_length(translator, operand.number, operand.length);
	return emit(translator, operand);
}

int
emit_operand(Translator *translator, const GateFunction *function, int node, Oid type)
{
	if (!expr_has(function->op, EXPR_COMPARES))
		return node;
	return emit_comparable(translator, node, type, expr_has(function->op, EXPR_ORDERS));
}

/*
 * The planner translates a list several times, only to learn whether it can. A few elements tell it
 * that, unless one may be unfit or the list may be too large.
 */
static int
elements_needed(const Translator *translator, const ArrayType *array, int length)
{
	size_t most_bytes = ARR_SIZE(array) + length * (sizeof(TableEntry) + sizeof(int64));

	if (translator->source != NULL || base_type(ARR_ELEMTYPE(array)) == NUMERICOID ||
		most_bytes > QUERY_MAX_CONSTANT_BYTES / 2)
		return length;
	return Min(length, MAX_CHAIN);
}

/* Whether the operand is in the array: NULL, rather than false, if the array has a NULL. */
static int
emit_search(Translator *translator, int operand, ArrayType *array, int length)
{
	TableEntry *entries = palloc(length * sizeof(TableEntry));
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Oid type = base_type(ARR_ELEMTYPE(array));
	NullableDatum element;
	int n_entries = 0;

	while (n_entries < length && !translator_failed(translator) &&
		   array_iterate(elements, &element.value, &element.isnull))
	{
		TableEntry entry = datum_entry(translator, type, element);

		CHECK_FOR_INTERRUPTS();
		if (entry.state == ENTRY_FAILS)
			return refuse_unfit(translator);
		if (type == BPCHAROID)
			entry.length = trimmed_length(translator, entry.number, entry.length);
		entries[n_entries++] = entry;
	}

	int position = emit_table(translator, EXPR_SEARCH, VALUE_INT, operand, entries, n_entries);
	int found = emit_test(translator, EXPR_NE, position, emit_int(translator, 0));

	pfree(entries);
	if (!array_contains_nulls(array))
		return found;
	return emit_test(translator, EXPR_OR, found, emit_null(translator, VALUE_INT));
}

/* The operator is applied to each element in turn. */
static int
translate_chain(Translator *translator, const ScalarArrayOpExpr *test, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	NullableDatum element;
	int chain = NO_NODE;

	while (!translator_failed(translator) &&
		   array_iterate(elements, &element.value, &element.isnull))
	{
		Const *right = makeNullConst(ARR_ELEMTYPE(array), -1, InvalidOid);

		right->constvalue = element.value;
		right->constisnull = element.isnull;

		Expr *call = make_opclause(test->opno, BOOLOID, false, linitial(test->args), (Expr *) right,
								   InvalidOid, test->inputcollid);
		int match = translate_call(translator, call, get_opcode(test->opno), test->opno,
								   ((OpExpr *) call)->args);

		chain = chain == NO_NODE
					? match
					: emit_test(translator, test->useOr ? EXPR_OR : EXPR_AND, chain, match);
	}
	return translator_failed(translator) ? NO_NODE : chain;
}

int
translate_list(Translator *translator, ScalarArrayOpExpr *test)
{
	Oid type = exprType(linitial(test->args));
	const GateFunction *function = gate_function(get_opcode(test->opno), test->opno, type,
												 test->inputcollid, &translator->refusal);
	Datum list;

	if (function == NULL)
		return NO_NODE;
	if (!is_scan_constant(lsecond(test->args)))
		return translate_membership(translator, function, test);

	int left =
		emit_operand(translator, function, translate_expr(translator, linitial(test->args)), type);

	if (!constant_argument(translator, lsecond(test->args), "the list", VALUE_INT, &left, &list))
		return left;

	ArrayType *array = DatumGetArrayTypeP(list);
	int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	bool searches = function->op == (test->useOr ? EXPR_EQ : EXPR_NE) && length > SHORT_LIST &&
					!function->mixes_datetimes && base_type(type) != INTERVALOID &&
					!type_is_list(type);

	if (length == 0)
		return emit_after(translator, left, emit_int(translator, !test->useOr));
	if (length > (searches ? MAX_SEARCH : MAX_CHAIN))
		return REFUSE(translator, "Join with the list instead.",
					  "the list has more than %d elements", searches ? MAX_SEARCH : MAX_CHAIN);
	if (!searches)
		return translate_chain(translator, test, array);

	int found = emit_search(translator, left, array, elements_needed(translator, array, length));

	return test->useOr ? found : emit_not(translator, found);
}

/* The result is the first value that is not NULL, and that no later one beats. */
int
translate_extreme(Translator *translator, MinMaxExpr *extreme)
{
	int count = list_length(extreme->args);
	int *values = palloc(count * sizeof(int));
	int *compared = palloc(count * sizeof(int));
	ExprOp loses = extreme->op == IS_GREATEST ? EXPR_LT : EXPR_GT;

	if (!gate_comparing(extreme->minmaxtype, extreme->inputcollid, COMPARES_ORDER,
						&translator->refusal) ||
		(type_is_collatable(extreme->minmaxtype) &&
		 !gate_strings(NEEDS_ORDER, extreme->inputcollid, &translator->refusal)))
		return NO_NODE;
	for (int i = 0; i < count; i++)
	{
		values[i] = translate_expr(translator, list_nth(extreme->args, i));
		compared[i] = emit_comparable(translator, values[i], extreme->minmaxtype, true);
	}

	int result = values[count - 1];

	for (int i = count - 2; i >= 0 && !translator_failed(translator); i--)
	{
		int beaten = emit_is_null(translator, values[i]);

		for (int later = i + 1; later < count; later++)
			beaten = emit_test(translator, EXPR_OR, beaten,
							   emit_test(translator, loses, compared[i], compared[later]));
		result = emit_if(translator, beaten, result, values[i]);
	}
	return translator_failed(translator) ? NO_NODE : result;
}
