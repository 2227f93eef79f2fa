/*
 * emit.c
 *	  Adding nodes to a translation.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "core/text.h"
#include "planner/emit.h"

#define TOO_LARGE_HINT "Simplify the query."

void
translator_init(Translator *translator, Oid relid)
{
	*translator = (Translator){.relid = relid, .reach = REACH_ANY_ROW, .case_operand = NO_NODE};
	initStringInfo(&translator->nodes);
	initStringInfo(&translator->constants);
}

int
emit(Translator *translator, ExprNode node)
{
	int count = translator_node_count(translator);

	if (translator_failed(translator))
		return NO_NODE;
	for (int i = 0; i < count; i++)
	{
		if (memcmp(translator_node(translator, i), &node, sizeof(node)) == 0)
			return i;
	}
	if (count == QUERY_MAX_NODES)
	{
		gate_refuse(&translator->refusal, TOO_LARGE_HINT, "the query has more than %d operations",
					QUERY_MAX_NODES);
		return NO_NODE;
	}
	appendBinaryStringInfo(&translator->nodes, (const char *) &node, sizeof(node));
	return count;
}

int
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
emit_aggregate(Translator *translator, int position, AggregatePart part, ValueType type)
{
	return emit(translator, (ExprNode){.op = EXPR_AGGREGATE,
									   .type = type,
									   .detail = part,
									   .args = {NO_NODE, NO_NODE, NO_NODE},
									   .number = position});
}

int
emit_int(Translator *translator, int64 value)
{
	return emit_leaf(translator, EXPR_CONST, VALUE_INT, value);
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

int
emit_bytes(Translator *translator, Datum varlena)
{
	struct varlena *string = PG_DETOAST_DATUM_PACKED(varlena);
	StringInfo constants = &translator->constants;
	ExprNode node = {.op = EXPR_CONST,
					 .type = VALUE_STRING,
					 .args = {NO_NODE, NO_NODE, NO_NODE},
					 .number = constants->len,
					 .length = VARSIZE_ANY_EXHDR(string)};

	if (translator_failed(translator))
		return NO_NODE;
	for (int i = 0; i < translator_node_count(translator); i++)
	{
		const ExprNode *old = translator_node(translator, i);

		if (old->op == EXPR_CONST && old->type == VALUE_STRING && old->length == node.length &&
			memcmp(constants->data + old->number, VARDATA_ANY(string), node.length) == 0)
			return i;
	}
	if (node.length > QUERY_MAX_CONSTANT_BYTES - constants->len)
	{
		gate_refuse(&translator->refusal, TOO_LARGE_HINT, "the query's constants exceed %u bytes",
					QUERY_MAX_CONSTANT_BYTES);
		return NO_NODE;
	}
	appendBinaryStringInfo(constants, VARDATA_ANY(string), (int) node.length);
	return emit(translator, node);
}

int
emit_datum(Translator *translator, Oid type, NullableDatum value)
{
	ValueType value_type = emitted_type(translator, type);

	if (value.isnull || translator_failed(translator))
		return emit_null(translator, value_type);
	switch (type)
	{
		case BOOLOID:
			return emit_int(translator, DatumGetBool(value.value));
		case INT2OID:
			return emit_int(translator, DatumGetInt16(value.value));
		case INT4OID:
			return emit_int(translator, DatumGetInt32(value.value));
		case INT8OID:
			return emit_int(translator, DatumGetInt64(value.value));
		case FLOAT4OID:
			return emit_leaf(translator, EXPR_CONST, VALUE_FLOAT,
							 value_float(DatumGetFloat4(value.value)).i);
		case FLOAT8OID:
			return emit_leaf(translator, EXPR_CONST, VALUE_FLOAT,
							 value_float(DatumGetFloat8(value.value)).i);
		default:
			Assert(value_type == VALUE_STRING);
			return emit_bytes(translator, value.value);
	}
}

int
emit_trap(Translator *translator, ValueType type)
{
	int zero = emit_int(translator, 0);
	int null = emit_null(translator, type);
	int error = emit_binary(translator, EXPR_DIVIDE, VALUE_INT, sizeof(int64), zero, zero);

	return emit_if(translator, error, null, null);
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

	return like_pattern_is_valid((const uint8 *) translator->constants.data + node->number,
								 node->length);
}
