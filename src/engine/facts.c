/*
 * facts.c
 *	  Carrying the columns' ranges through expressions.
 *
 * A range that is too wide costs speed. One that is too narrow would let a kernel write outside
 * its table, so whatever is not understood here has the full range.
 */
#include "engine/compile.h"

static const Range truth_range = {0, 1};

/* A result outside 64 bits is an error, not a value, so the range can stop there. */
static int64_t
clamp(__int128 i)
{
	return (int64_t) CORE_MIN(CORE_MAX(i, INT64_MIN), INT64_MAX);
}

static __int128
apply(ExprOp op, __int128 a, __int128 b)
{
	return op == EXPR_ADD		 ? a + b
		   : op == EXPR_SUBTRACT ? a - b
		   : op == EXPR_MULTIPLY ? a * b
								 : a / b;
}

/* For an operator that is monotonic in each operand. */
static Range
range_of_corners(ExprOp op, Range a, Range b)
{
	Range range = EMPTY_RANGE;

	for (int corner = 0; corner < 4; corner++)
	{
		int64_t i = clamp(apply(op, (corner & 1) ? a.max : a.min, (corner & 2) ? b.max : b.min));

		range = range_union(range, (Range){i, i});
	}
	return range;
}

static Range
arithmetic_range(ExprOp op, Range a, Range b)
{
	if (a.min > a.max || b.min > b.max)
		return EMPTY_RANGE;
	switch (op)
	{
		case EXPR_DIVIDE:
			return b.min > 0 ? range_of_corners(op, a, b) : FULL_RANGE;
		case EXPR_MODULO:
			return b.min > 0 ? (Range){a.min < 0 ? 1 - b.max : 0, b.max - 1} : FULL_RANGE;
		case EXPR_NEGATE:
			return range_of_corners(EXPR_SUBTRACT, (Range){0, 0}, a);
		case EXPR_ABS:
			return (Range){0, CORE_MAX(a.max, clamp(-(__int128) a.min))};
		default:
			return range_of_corners(op, a, b);
	}
}

static Range
int_range(const Query *query, const ExprNode *node, const Range *args)
{
	switch ((ExprOp) node->op)
	{
		case EXPR_NULL:
			return EMPTY_RANGE;
		case EXPR_CONST:
			return (Range){node->number, node->number};
		case EXPR_EQ:
		case EXPR_NE:
		case EXPR_LT:
		case EXPR_LE:
		case EXPR_GT:
		case EXPR_GE:
		case EXPR_NOT_DISTINCT:
		case EXPR_IS_NULL:
		case EXPR_NOT:
		case EXPR_LIKE:
			return truth_range;
		case EXPR_AND:
		case EXPR_OR:
		case EXPR_COALESCE:
			return range_union(args[0], args[1]);
		case EXPR_IF:
			return range_union(args[1], args[2]);
		case EXPR_ADD:
		case EXPR_SUBTRACT:
		case EXPR_MULTIPLY:
		case EXPR_DIVIDE:
		case EXPR_MODULO:
			return arithmetic_range((ExprOp) node->op, args[0], args[1]);
		case EXPR_NEGATE:
		case EXPR_ABS:
			return arithmetic_range((ExprOp) node->op, args[0], args[0]);
		case EXPR_CAST:
			return node_type(query, node->args[0]) == VALUE_INT ? args[0] : FULL_RANGE;
		default:
			return FULL_RANGE;
	}
}

const Facts *
infer_facts(const Stage *stage)
{
	const Query *query = stage->query;
	Facts *facts = work_host(stage->work, query->header.n_nodes * sizeof(Facts));

	for (uint32_t n = 0; n < query->header.n_nodes; n++)
	{
		const ExprNode *node = &query->nodes[n];
		Range args[3] = {FULL_RANGE, FULL_RANGE, FULL_RANGE};

		if (node->op == EXPR_COLUMN)
		{
			facts[n] = stage->columns[node->number];
			continue;
		}
		facts[n].nullable = node->op == EXPR_NULL || node->op == EXPR_PROTOBUF;
		for (int i = 0; i < 3 && node->args[i] != NO_NODE; i++)
		{
			args[i] = facts[node->args[i]].range;
			facts[n].nullable |= facts[node->args[i]].nullable;
		}
		facts[n].range = node->type == VALUE_INT ? int_range(query, node, args) : FULL_RANGE;
	}
	return facts;
}
