/*
 * emit.c
 *	  Adding nodes to a translation.
 */
#include "postgres.h"

#include "common/compat.h"
#include "core/scalar/list.h"
#include "translate/emit.h"

#define TOO_LARGE_HINT "Simplify the query."

typedef struct Weight
{
	int depth; /* operands waiting at once */
	int steps;
} Weight;

static Weight
weigh(const Translator *translator, const ExprNode *node)
{
	bool branches = expr_has(node->op, EXPR_BRANCHES);
	Weight weight = {.steps = branches ? 2 : 1};

	for (int i = 0; i < (int) lengthof(node->args) && node->args[i] != NO_NODE; i++)
	{
		const Weight *operand = (const Weight *) translator->weights.data + node->args[i];
		bool is_last = expr_info(node->op)->operands[i + 1] == '\0';
		int waiting = branches ? 0 : i;

		if (waiting > 0 && is_last && emitted_is_constant(translator, node->args[i]))
			continue;
		weight.depth = Max(weight.depth, operand->depth + waiting);
		weight.steps += operand->steps + (waiting > 0);
	}
	return weight;
}

/* A node comes after its operands. */
static int
earliest_position(const ExprNode *node)
{
	int last = NO_NODE;

	for (int i = 0; i < EXPR_MAX_OPERANDS; i++)
		last = Max(last, node->args[i]);
	return last + 1;
}

int
emit(Translator *translator, ExprNode node)
{
	int count = translator_node_count(translator);

	if (translator_failed(translator))
		return NO_NODE;
	for (int i = earliest_position(&node); i < count; i++)
	{
		const ExprNode *old = translator_node(translator, i);

		if (old->number == node.number && memcmp(old, &node, sizeof(node)) == 0)
			return i;
	}

	Weight weight = weigh(translator, &node);

	if (count == QUERY_MAX_NODES)
		return REFUSE(translator, TOO_LARGE_HINT, "the query has more than %d operations",
					  QUERY_MAX_NODES);
	if (weight.depth > QUERY_MAX_STACK)
		return REFUSE(translator, "Put the deepest operand of each operator first.",
					  "an expression has more than %d operands waiting at once", QUERY_MAX_STACK);
	if (weight.steps > QUERY_MAX_STEPS)
		return REFUSE(translator, TOO_LARGE_HINT, "an expression takes more than %d steps",
					  QUERY_MAX_STEPS);
	appendBinaryStringInfo(&translator->weights, (const char *) &weight, sizeof(weight));
	return query_add_node(&translator->query, node);
}

static int
emit_leaf(Translator *translator, ExprOp op, ValueType type, int64 number)
{
	ExprNode node = {.op = op, .type = type, .args = {NO_NODE, NO_NODE, NO_NODE}, .number = number};

	return emit(translator, node);
}

int
emit_unary(Translator *translator, ExprOp op, ValueType type, int detail, int operand)
{
	return emit_binary(translator, op, type, detail, operand, NO_NODE);
}

int
emit_binary(Translator *translator, ExprOp op, ValueType type, int detail, int left, int right)
{
	ExprNode node = {.op = op, .type = type, .detail = detail, .args = {left, right, NO_NODE}};

	return emit(translator, node);
}

int
emit_if(Translator *translator, int condition, int then, int otherwise)
{
	if (translator_failed(translator))
		return NO_NODE;
	return emit(translator, (ExprNode){.op = EXPR_IF,
									   .type = translator_node(translator, then)->type,
									   .args = {condition, then, otherwise}});
}

int
emit_table_column(Translator *translator, int scan, int attnum, ValueType type)
{
	OperatorState *state = operator_state(translator, scan);
	int position = 0;

	state->attnums = list_append_unique_int(state->attnums, attnum);
	while (list_nth_int(state->attnums, position) != attnum)
		position++;
	return emit(translator, column_node(EXPR_COLUMN, scan, position, type));
}

int
emit_int(Translator *translator, int64 value)
{
	return emit_leaf(translator, EXPR_CONST, VALUE_INT, value);
}

int
emit_float(Translator *translator, double value)
{
	return emit_leaf(translator, EXPR_CONST, VALUE_FLOAT, value_float(value).i);
}

int
emit_test(Translator *translator, ExprOp op, int left, int right)
{
	return emit_binary(translator, op, VALUE_INT, 0, left, right);
}

int
emit_arithmetic(Translator *translator, ExprOp op, int left, int right)
{
	return emit_binary(translator, op, emitted_node_type(translator, left), sizeof(int64), left,
					   right);
}

int
emit_cast(Translator *translator, ValueType type, int operand)
{
	if (emitted_node_type(translator, operand) == type)
		return operand;
	return emit_unary(translator, EXPR_CAST, type, sizeof(int64), operand);
}

int
emit_after(Translator *translator, int operand, int result)
{
	return emit_if(translator, emit_is_null(translator, operand), result, result);
}

int
emit_null(Translator *translator, ValueType type)
{
	return emit_leaf(translator, EXPR_NULL, type, 0);
}

int
emit_not(Translator *translator, int operand)
{
	return emit_unary(translator, EXPR_NOT, VALUE_INT, 0, operand);
}

int
emit_is_null(Translator *translator, int operand)
{
	return emit_unary(translator, EXPR_IS_NULL, VALUE_INT, 0, operand);
}

/* Returns the place of the bytes in the constants, which they share with any equal ones. */
static int64
place_bytes(Translator *translator, const char *bytes, size_t length)
{
	StringInfo constants = &translator->query.constants;

	for (int i = 0; i < translator_node_count(translator); i++)
	{
		const ExprNode *old = translator_node(translator, i);

		if (old->op == EXPR_CONST && old->type == VALUE_STRING && old->length == length &&
			memcmp(constants->data + old->number, bytes, length) == 0)
			return old->number;
	}
	while (constants->len % sizeof(int64) != 0)
		appendStringInfoChar(constants, '\0');
	if (length > QUERY_MAX_CONSTANT_BYTES - constants->len)
		return REFUSE(translator, TOO_LARGE_HINT, "the query's constants exceed %u bytes",
					  QUERY_MAX_CONSTANT_BYTES);
	appendBinaryStringInfo(constants, bytes, (int) length);
	return constants->len - (int64) length;
}

static int
emit_entry(Translator *translator, ValueType type, TableEntry entry)
{
	if (entry.state == ENTRY_NULL)
		return emit_null(translator, type);
	return emit(translator, (ExprNode){.op = EXPR_CONST,
									   .type = type,
									   .detail = entry.detail,
									   .args = {NO_NODE, NO_NODE, NO_NODE},
									   .number = entry.number,
									   .length = entry.length});
}

static TableEntry
decimal_entry(Value value)
{
	if (value.form == DECIMAL_UNFIT)
		return (TableEntry){.state = ENTRY_FAILS};
	return (TableEntry){.number = value.i, .length = value.length, .detail = value.form};
}

int
emit_decimal(Translator *translator, Value value)
{
	return emit_entry(translator, VALUE_NUMERIC, decimal_entry(value));
}

TableEntry
string_entry(Translator *translator, const char *bytes, size_t length)
{
	return (TableEntry){.number = place_bytes(translator, bytes, length), .length = length};
}

int
emit_string(Translator *translator, const char *bytes, size_t length)
{
	return emit_entry(translator, VALUE_STRING, string_entry(translator, bytes, length));
}

int
emit_bytes(Translator *translator, Datum varlena)
{
	struct varlena *string = PG_DETOAST_DATUM_PACKED(varlena);

	return emit_string(translator, VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
}

TableEntry
datum_entry(Translator *translator, Oid type, NullableDatum value)
{
	if (value.isnull)
		return (TableEntry){.state = ENTRY_NULL};

	const CachedType *cached = cached_type(type);
	Value converted = datum_to_value(cached, value.value);

	if (cached->value_type == VALUE_STRING)
		return string_entry(translator, (const char *) converted.bytes, converted.length);
	return cached->value_type == VALUE_NUMERIC ? decimal_entry(converted)
											   : (TableEntry){.number = converted.i};
}

int
emit_datum(Translator *translator, Oid type, NullableDatum value)
{
	ValueType value_type = emitted_type(translator, type);

	if (translator_failed(translator))
		return NO_NODE;

	TableEntry entry = datum_entry(translator, type, value);

	if (entry.state == ENTRY_FAILS)
		return refuse_unfit(translator);
	if (entry.length > 0 && type_is_list(type) && !translator_failed(translator) &&
		translator->query.constants.data[entry.number] == LIST_RAW)
		return REFUSE(translator, "Use an array of one dimension, whose subscripts begin at 1.",
					  "a constant array is of a kind that can only be returned");
	return emit_entry(translator, value_type, entry);
}

int
refuse_unfit(Translator *translator)
{
	return REFUSE(translator, "Round it, or use double precision.",
				  "a numeric constant is infinite or has more than 28 digits");
}

int
emit_table(Translator *translator, ExprOp op, ValueType type, int operand,
		   const TableEntry *entries, int n_entries)
{
	size_t bytes = n_entries * sizeof(TableEntry);
	ExprNode node = {.op = op,
					 .type = type,
					 .args = {operand, NO_NODE, NO_NODE},
					 .number = -1,
					 .length = n_entries};

	for (int i = 0; i < translator_node_count(translator); i++)
	{
		const ExprNode *old = translator_node(translator, i);

		if (old->op == op && old->length == node.length &&
			memcmp(translator->query.constants.data + old->number, entries, bytes) == 0)
			node.number = old->number;
	}
	if (node.number < 0)
		node.number = place_bytes(translator, (const char *) entries, bytes);
	return emit(translator, node);
}

int
emit_failure(Translator *translator, ValueType type)
{
	return emit_leaf(translator, EXPR_FAIL, type, 0);
}

int
emit_trap(Translator *translator, ValueType type)
{
	if (translator->trap == NO_TRAP)
		return emit_failure(translator, type);
	return emit_leaf(translator, EXPR_TRAP, type, translator->trap);
}

ValueType
emitted_type(Translator *translator, Oid type)
{
	ValueType value_type = VALUE_INT;

	if (!translator_failed(translator))
		gate_type(type, &value_type, &translator->refusal);
	return value_type;
}

bool
emitted_pattern_is_valid(const Translator *translator, int pattern)
{
	const ExprNode *node = translator_node(translator, pattern);

	return like_pattern_is_valid((const uint8 *) translator->query.constants.data + node->number,
								 node->length);
}
