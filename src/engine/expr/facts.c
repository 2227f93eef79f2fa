/*
 * facts.c
 *	  Carrying the columns' bounds through expressions, and finding those that cannot fail.
 *
 * Bounds that are too wide cost speed. Ones that are too narrow would give a wrong answer or let a
 * kernel write outside its table, so whatever is not understood here has the full range.
 */
#include "engine/expr/constant_tables.h"
#include "engine/expr/compile.h"

/* The scale of most quotients. A sum that it does not suit takes a second pass. */
#define QUOTIENT_SCALE 20

/* A range in which the values may not fit 64 bits. */
typedef struct WideRange
{
	Wide min;
	Wide max;
} WideRange;

static Wide
apply(ExprOp op, Wide a, Wide b)
{
	return op == EXPR_ADD		 ? a + b
		   : op == EXPR_SUBTRACT ? a - b
		   : op == EXPR_MULTIPLY ? a * b
								 : a / b;
}

/* For an operator that is monotonic in each operand. */
static WideRange
range_of_corners(ExprOp op, Range a, Range b)
{
	WideRange wide = {apply(op, a.min, b.min), apply(op, a.min, b.min)};

	for (int corner = 1; corner < 4; corner++)
	{
		Wide i = apply(op, (corner & 1) ? a.max : a.min, (corner & 2) ? b.max : b.min);

		wide = (WideRange){CORE_MIN(wide.min, i), CORE_MAX(wide.max, i)};
	}
	return wide;
}

static WideRange
arithmetic_range(ExprOp op, Range a, Range b)
{
	if (range_is_empty(a) || range_is_empty(b))
		return (WideRange){0, 0};
	if ((op == EXPR_DIVIDE || op == EXPR_MODULO) && b.min <= 0)
		return (WideRange){(Wide) INT64_MIN - 1, INT64_MAX};
	switch (op)
	{
		case EXPR_CAST:
			return (WideRange){a.min, a.max};
		case EXPR_MODULO:
			return (WideRange){a.min < 0 ? 1 - b.max : 0, b.max - 1};
		case EXPR_NEGATE:
			return (WideRange){-(Wide) a.max, -(Wide) a.min};
		case EXPR_ABS:
			return (WideRange){0, CORE_MAX(a.max, -(Wide) a.min)};
		default:
			return range_of_corners(op, a, b);
	}
}

/* Cuts the range to what so many bytes hold. False if that leaves something out. */
static bool
narrow(WideRange wide, uint32_t width, Range *range)
{
	int64_t most = INT64_MAX >> (64 - 8 * width);

	range->min = (int64_t) CORE_MIN(CORE_MAX(wide.min, -most - 1), most);
	range->max = (int64_t) CORE_MIN(CORE_MAX(wide.max, -most - 1), most);
	return range->min == wide.min && range->max == wide.max;
}

bool
range_at_scale(Bounds bounds, uint32_t scale, Range *range)
{
	uint32_t digits = scale - bounds.max_scale;
	int64_t factor = (int64_t) power_of_ten(CORE_MIN(digits, 18));

	return narrow(arithmetic_range(EXPR_MULTIPLY, bounds.range, (Range){factor, factor}), 8,
				  range) &&
		   digits <= 18 && bounds_are_integral(bounds);
}

static Bounds
irregular_bounds(uint32_t scale)
{
	return (Bounds){FULL_RANGE, 0, CORE_MIN(scale, DECIMAL_MAX_SCALE), true, false};
}

/* Sets the bounds, and returns whether strips can do it, if they can do the operands. */
static bool
infer_int_arithmetic(const Query *query, const ExprNode *node, Bounds a, Bounds b, Bounds *bounds)
{
	*bounds = bounds_of(FULL_RANGE, 0);

	bool safe =
		narrow(arithmetic_range((ExprOp) node->op, a.range, b.range), node->detail, &bounds->range);

	if (node->op != EXPR_DIVIDE && node->op != EXPR_MODULO)
		return safe && node->op != EXPR_ABS;
	return safe && a.range.min >= 0 && a.range.max <= UINT32_MAX &&
		   query->nodes[node->args[1]].op == EXPR_CONST && b.range.min > 0 &&
		   b.range.max <= UINT32_MAX;
}

static bool
infer_decimal_arithmetic(ExprOp op, Bounds a, Bounds b, Bounds *bounds)
{
	uint32_t scale =
		op == EXPR_MULTIPLY ? a.max_scale + b.max_scale : CORE_MAX(a.max_scale, b.max_scale);
	Range x;
	Range y;
	Range range;

	*bounds = irregular_bounds(op == EXPR_DIVIDE ? CORE_MAX(scale, QUOTIENT_SCALE) : scale);
	if (op == EXPR_DIVIDE || op == EXPR_MODULO || scale > DECIMAL_MAX_SCALE ||
		!range_at_scale(a, op == EXPR_MULTIPLY ? a.max_scale : scale, &x) ||
		!range_at_scale(b, op == EXPR_MULTIPLY ? b.max_scale : scale, &y) ||
		!narrow(arithmetic_range(op, x, y), 8, &range))
		return false;
	*bounds = bounds_of(range, scale);
	return op != EXPR_ABS;
}

static bool
strips_can_compare(ValueType type, Bounds a, Bounds b)
{
	uint32_t scale = CORE_MAX(a.max_scale, b.max_scale);
	Range range;

	if (type != VALUE_NUMERIC)
		return type != VALUE_STRING;
	return range_at_scale(a, scale, &range) && range_at_scale(b, scale, &range);
}

static bool
infer_element(const Query *query, const ExprNode *node, Range positions, Facts *facts)
{
	const TableEntry *entries = node_table(query, node);
	bool safe = node->length > 0 && positions.min >= 0 && positions.max < node->length;

	facts->bounds = NO_VALUES;
	for (uint32_t i = 0; i < node->length; i++)
	{
		Value value = entry_value(entries[i], (ValueType) node->type, query->constants);

		facts->bounds = bounds_union(facts->bounds, value_bounds(value, (ValueType) node->type));
		facts->nullable |= value.is_null;
		safe &= entries[i].state != ENTRY_FAILS;
	}
	return safe;
}

static Bounds
datetime_result_bounds(const Query *query, const ExprNode *node, Range operands)
{
	const ExprNode *recipe = &query->nodes[node->args[1]];

	if (recipe->op == EXPR_NULL || range_is_empty(operands))
		return NO_VALUES;

	DatetimeBounds found =
		datetime_bounds(query->constants + recipe->number, operands.min, operands.max);
	Range range = found.known ? (Range){found.min, found.max} : FULL_RANGE;

	if (node->type != VALUE_NUMERIC)
		return bounds_of(range, 0);
	return found.known ? bounds_of(range, found.scale) : irregular_bounds(found.scale);
}

/* Only an infinity has no value for a field. */
static bool
datetime_is_nullable(const Query *query, const ExprNode *node, const Facts *operand)
{
	const ExprNode *recipe = &query->nodes[node->args[1]];

	if (recipe->op == EXPR_NULL || operand->nullable)
		return true;

	int64_t infinity = recipe_infinity((const Recipe *) (query->constants + recipe->number));

	return operand->bounds.range.max >= infinity || operand->bounds.range.min <= ~infinity;
}

/* Returns as infer_int_arithmetic() does. */
static bool
infer_operator(const Query *query, const ExprNode *node, const Facts *all, Facts *facts)
{
	Bounds a = all[node->args[0]].bounds;
	Bounds b = node->args[1] == NO_NODE ? a : all[node->args[1]].bounds;
	ValueType from = node_type(query, node->args[0]);
	Bounds *bounds = &facts->bounds;

	*bounds = bounds_of((Range){0, 1}, 0);
	if (comparison_results((ExprOp) node->op) != 0)
		return strips_can_compare(from, a, b);
	switch ((ExprOp) node->op)
	{
		case EXPR_IS_NULL:
		case EXPR_NOT:
			return true;
		case EXPR_AND:
		case EXPR_OR:
			*bounds = bounds_union(*bounds, bounds_union(a, b));
			return true;
		case EXPR_COALESCE:
			*bounds = bounds_union(a, b);
			return true;
		case EXPR_IF:
			*bounds = bounds_union(b, all[node->args[2]].bounds);
			return true;
		case EXPR_ADD:
		case EXPR_SUBTRACT:
		case EXPR_MULTIPLY:
		case EXPR_DIVIDE:
		case EXPR_MODULO:
		case EXPR_NEGATE:
		case EXPR_ABS:
		case EXPR_CAST:
			if (node->type == VALUE_NUMERIC)
				return infer_decimal_arithmetic((ExprOp) node->op, a, b, bounds);
			if (node->type == VALUE_INT && from == VALUE_INT)
				return infer_int_arithmetic(query, node, a, b, bounds);
			if (node->type == VALUE_INT && from == VALUE_NUMERIC && bounds_are_integral(a) &&
				a.max_scale == 0)
				return infer_int_arithmetic(query, node, a, b, bounds);
			break;
		case EXPR_ROUND:
			*bounds = irregular_bounds(CORE_MIN(CORE_MAX(b.range.max, 0), DECIMAL_MAX_SCALE));
			return false;
		case EXPR_SEARCH:
			bounds->range.max = node->length;
			return false;
		case EXPR_RANK:
			*bounds = bounds_of(rank_range(query, node), 0);
			return false;
		case EXPR_ELEMENT:
			return infer_element(query, node, a.range, facts);
		case EXPR_DATETIME:
			*bounds = datetime_result_bounds(query, node, a.range);
			facts->nullable = datetime_is_nullable(query, node, &all[node->args[0]]);
			return false;
		case EXPR_PROTOBUF:
			if (node->detail == PB_GET_BOOL || node->detail == PB_GET_HAS)
				return false;
			break;
		default:
			if (expr_info(node->op)->result == 'b')
				return false;
			break;
	}
	*bounds = node->type == VALUE_NUMERIC ? irregular_bounds(0) : bounds_of(FULL_RANGE, 0);
	return false;
}

static Facts
leaf_facts(const Rows *rows, const ExprNode *node)
{
	ValueType type = (ValueType) node->type;
	Facts facts = {.bounds = NO_VALUES, .nullable = node->op == EXPR_NULL};

	if (is_column(node))
	{
		if (!(rows->makers >> node->detail & 1) || node->number == DROPPED_COLUMN)
			return (Facts){0};
		facts = rows->columns[node->number];
		facts.in_strips = type != VALUE_STRING || facts.dictionary.offsets != NULL;
		if (node->op == EXPR_CODE && facts.dictionary.offsets == NULL)
			work_fail(rows->work, STATUS_UNSUPPORTED, NO_DICTIONARY);
		if (node->op == EXPR_CODE)
			facts.dictionary.offsets = NULL;
	}
	else if (node->op == EXPR_CONST || node->op == EXPR_NULL)
	{
		facts.bounds =
			value_bounds(entry_value(constant_entry(node), type, rows->query->constants), type);
		facts.in_strips = type != VALUE_STRING;
	}
	facts.present = true;
	facts.in_strips &= bounds_are_integral(facts.bounds);
	return facts;
}

const Facts *
infer_facts(const Rows *rows)
{
	const Query *query = rows->query;
	Facts *all = work_host(rows->work, query->n_nodes * sizeof(Facts));

	for (uint32_t n = 0; n < query->n_nodes; n++)
	{
		const ExprNode *node = &query->nodes[n];
		Facts *facts = &all[n];

		if (node->args[0] == NO_NODE)
		{
			*facts = leaf_facts(rows, node);
			continue;
		}

		bool operands_in_strips = true;

		*facts = (Facts){.nullable = expr_has(node->op, EXPR_MAY_GIVE_NULL), .present = true};
		for (int i = 0; i < EXPR_MAX_OPERANDS && node->args[i] != NO_NODE; i++)
		{
			facts->present &= all[node->args[i]].present;
			facts->nullable |= all[node->args[i]].nullable;
			operands_in_strips &= all[node->args[i]].in_strips;
		}

		const EntryValues *known = entry_values_of(query, (int32_t) n);

		if (known != NULL)
		{
			facts->bounds = bounds_of(known->range, 0);
			facts->in_strips = true;
			continue;
		}
		facts->in_strips = facts->present && infer_operator(query, node, all, facts) &&
						   operands_in_strips && node->type != VALUE_STRING &&
						   bounds_are_integral(facts->bounds);
		assert(!facts->in_strips || expr_has(node->op, EXPR_HAS_STRIPS));
	}
	return all;
}
