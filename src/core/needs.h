/*
 * needs.h
 *	  How much of each column's values a query looks at.
 *
 * The extension sends no more than that of a changed row's long values, and the engine checks that
 * it was enough.
 */
#ifndef CORE_NEEDS_H
#define CORE_NEEDS_H

#include "core/query.h"

/* Each includes those before it. */
typedef enum Need
{
	NEED_PRESENCE, /* whether it is NULL */
	NEED_LENGTH,   /* a string's count of bytes */
	NEED_VALUE
} Need;

/* The arrays that follow a QueryHeader in a message. */
typedef struct QueryArrays
{
	const ExprNode *nodes;
	const int32_t *keys;
	const QueryAggregate *aggregates;
	const QuerySortKey *sort_keys;
	const int32_t *outputs;
	const QueryExpansion *expansions;
} QueryArrays;

static inline QueryArrays
query_arrays(const QueryHeader *query)
{
	QueryArrays arrays = {.nodes = (const ExprNode *) (query + 1)};

	arrays.keys = (const int32_t *) (arrays.nodes + query->n_nodes);
	arrays.aggregates = (const QueryAggregate *) (arrays.keys + round_up(query->n_keys, 2));
	arrays.sort_keys = (const QuerySortKey *) (arrays.aggregates + query->n_aggregates);
	arrays.outputs = (const int32_t *) (arrays.sort_keys + query->n_sort_keys);
	arrays.expansions = (const QueryExpansion *) (arrays.outputs + round_up(query->n_outputs, 2));
	return arrays;
}

static inline Need
aggregate_need(const QueryAggregate *aggregate)
{
	return aggregate->kind == AGGREGATE_COUNT && !aggregate->distinct ? NEED_PRESENCE : NEED_VALUE;
}

/* Of the node's operand at this position, given the need for its result. */
static inline Need
operand_need(const ExprNode *node, int position, Need result)
{
	if (node->op == EXPR_IS_NULL)
		return NEED_PRESENCE;
	if (node->op == EXPR_LENGTH && node->detail == 0)
		return NEED_LENGTH;
	if (node->op == EXPR_COALESCE || (node->op == EXPR_IF && position > 0))
		return result;
	return NEED_VALUE;
}

/* The place may be NO_NODE. */
static inline void
raise_need(uint8_t *needs, int64_t place, Need need)
{
	if (place != NO_NODE && needs[place] < need)
		needs[place] = need;
}

/* Gives a Need for each opened column. The query is in its message, and is well formed. */
static inline void
column_needs(const QueryHeader *query, uint8_t *columns, uint32_t n_columns)
{
	QueryArrays arrays = query_arrays(query);
	uint8_t nodes[QUERY_MAX_NODES] = {NEED_PRESENCE};

	memset(columns, NEED_PRESENCE, n_columns);
	raise_need(nodes, query->filter, NEED_VALUE);
	raise_need(nodes, query->having, NEED_VALUE);
	for (uint32_t i = 0; i < query->n_keys; i++)
		raise_need(nodes, arrays.keys[i], NEED_VALUE);
	for (uint32_t i = 0; i < query->n_aggregates; i++)
		if (arrays.aggregates[i].kind != AGGREGATE_COUNT_ROWS)
			raise_need(nodes, arrays.aggregates[i].arg, aggregate_need(&arrays.aggregates[i]));
	for (uint32_t i = 0; i < query->n_sort_keys; i++)
		raise_need(nodes, arrays.sort_keys[i].node, NEED_VALUE);
	for (uint32_t i = 0; i < query->n_outputs; i++)
		raise_need(nodes, arrays.outputs[i], NEED_VALUE);
	for (uint32_t i = 0; i < query->n_expansions; i++)
		raise_need(nodes, arrays.expansions[i].filter, NEED_VALUE);

	for (uint32_t n = query->n_nodes; n-- > 0;)
	{
		const ExprNode *node = &arrays.nodes[n];

		for (int a = 0; a < 3 && node->args[a] != NO_NODE; a++)
			raise_need(nodes, node->args[a], operand_need(node, a, (Need) nodes[n]));
		if ((node->op == EXPR_COLUMN || node->op == EXPR_CODE) &&
			(uint64_t) node->number < n_columns)
			raise_need(columns, node->number, node->op == EXPR_CODE ? NEED_VALUE : (Need) nodes[n]);
	}
}

#endif /* CORE_NEEDS_H */
