/*
 * conjuncts.c
 *	  Taking a condition apart, so that its cheap parts can be tested first.
 */
#include "engine/expr/compile.h"
#include "engine/expr/conjuncts.h"

/* Does the second operand matter only in rows where the first is true? */
static bool
is_conjunction(const Rows *rows, const ExprNode *node)
{
	const ExprNode *otherwise = node->op == EXPR_IF ? &rows->query->nodes[node->args[2]] : NULL;

	if (otherwise != NULL)
		return otherwise->op == EXPR_CONST && otherwise->number == 0;
	return node->op == EXPR_AND && rows->nodes[node->args[1]].in_strips;
}

/* Nodes may be shared, so the splits are counted. */
static void
add_conjuncts(const Rows *rows, int32_t number, Conjuncts *all, uint32_t *splits_left)
{
	const ExprNode *node = &rows->query->nodes[number];

	if (*splits_left == 0 || !is_conjunction(rows, node))
	{
		all->nodes[all->count++] = number;
		return;
	}
	--*splits_left;
	add_conjuncts(rows, node->args[0], all, splits_left);
	add_conjuncts(rows, node->args[1], all, splits_left);
}

Conjuncts
conjuncts_of(const Rows *rows, int32_t condition)
{
	uint32_t splits_left = rows->query->n_nodes;
	Conjuncts all = {work_host(rows->work, (splits_left + 1) * sizeof(int32_t)), 0};

	add_conjuncts(rows, condition, &all, &splits_left);
	return all;
}

Conjuncts
take_quick_conjuncts(const Rows *rows, Conjuncts *all)
{
	Conjuncts quick = {work_host(rows->work, all->count * sizeof(int32_t)), 0};
	uint32_t n_left = 0;
	bool may_have_failed = false;

	for (const int32_t *node = all->nodes; node < all->nodes + all->count; node++)
	{
		if (rows->nodes[*node].in_strips && !may_have_failed)
			quick.nodes[quick.count++] = *node;
		else
		{
			may_have_failed = may_have_failed || compile(rows, *node).can_fail;
			all->nodes[n_left++] = *node;
		}
	}
	all->count = n_left;
	return quick;
}

/* False unless the node compares a column with a constant, in a way that some value passes. */
static bool
as_range_test(const Rows *rows, int32_t number, RangeTest *test)
{
	const ExprNode *nodes = rows->query->nodes;
	const ExprNode *node = &nodes[number];
	uint32_t results = comparison_results((ExprOp) node->op);

	if (results == 0 || node->op == EXPR_NE || !rows->nodes[number].in_strips)
		return false;

	int side = nodes[node->args[0]].op == EXPR_CONST;
	const ExprNode *column = &nodes[node->args[side]];
	uint32_t scale = rows->nodes[node->args[side]].bounds.max_scale;
	Bounds constant = rows->nodes[node->args[!side]].bounds;
	Range value;

	if (!is_column(column) || (column->type != VALUE_INT && column->type != VALUE_NUMERIC) ||
		nodes[node->args[!side]].op != EXPR_CONST || constant.max_scale > scale ||
		!range_at_scale(constant, scale, &value) || value.min == INT64_MIN ||
		value.max == INT64_MAX)
		return false;

	bool passes_less = results & (side == 0 ? 1 : 4);
	bool passes_greater = results & (side == 0 ? 4 : 1);
	int beyond = !(results & 2);

	*test = (RangeTest){(uint32_t) column->number, passes_less ? INT64_MIN : value.min + beyond,
						passes_greater ? INT64_MAX : value.max - beyond};
	return true;
}

/* False if the column's range would be empty. */
static bool
add_range_test(RangeTest *tests, uint32_t *n_tests, RangeTest added)
{
	RangeTest *test = tests;

	while (test < tests + *n_tests && test->column != added.column)
		test++;
	if (test == tests + *n_tests)
		tests[(*n_tests)++] = added;
	if (added.least > test->greatest || added.greatest < test->least)
		return false;
	test->least = CORE_MAX(test->least, added.least);
	test->greatest = CORE_MIN(test->greatest, added.greatest);
	return true;
}

RangeTest *
take_range_tests(const Rows *rows, Conjuncts *all, uint32_t *n_tests)
{
	RangeTest *tests = work_host(rows->work, all->count * sizeof(RangeTest));
	uint32_t n_left = 0;

	*n_tests = 0;
	for (const int32_t *node = all->nodes; node < all->nodes + all->count; node++)
	{
		RangeTest test;

		if (!as_range_test(rows, *node, &test) || !add_range_test(tests, n_tests, test))
			all->nodes[n_left++] = *node;
	}
	all->count = n_left;
	return tests;
}
