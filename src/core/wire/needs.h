/*
 * needs.h
 *	  How much of each column's values a query looks at.
 *
 * The extension sends no more than that of a changed row's long values, and the engine checks that
 * it was enough.
 */
#ifndef CORE_WIRE_NEEDS_H
#define CORE_WIRE_NEEDS_H

#include "core/wire/query.h"

/* Each includes those before it. */
typedef enum Need
{
	NEED_PRESENCE, /* whether it is NULL */
	NEED_LENGTH,   /* a string's count of bytes */
	NEED_VALUE
} Need;

static inline Need
term_need(const QueryOperator *op, const QueryTerm *term, uint32_t position)
{
	bool counts = op->kind == OPERATOR_AGGREGATE && position >= op->n_keys &&
				  term->aggregate == AGGREGATE_COUNT && !(term->flags & TERM_DISTINCT);

	return counts ? NEED_PRESENCE : NEED_VALUE;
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

/* Gives a Need for each of a source's columns. */
static inline void
column_needs(const QueryView *query, uint32_t source, uint8_t *columns, uint32_t n_columns)
{
	uint8_t nodes[QUERY_MAX_NODES] = {NEED_PRESENCE};

	memset(columns, NEED_PRESENCE, n_columns);
	for (const QueryOperator *op = query->operators; op < query->operators + query->n_operators;
		 op++)
	{
		const QueryTerm *terms = query->terms + op->first_term;

		for (uint32_t t = 0; t < op->n_terms; t++)
		{
			raise_need(nodes, terms[t].node, term_need(op, &terms[t], t));
			raise_need(nodes, term_partner(&terms[t]), NEED_VALUE);
		}
	}
	for (uint32_t n = query->n_nodes; n-- > 0;)
	{
		const ExprNode *node = &query->nodes[n];

		for (int a = 0; a < EXPR_MAX_OPERANDS; a++)
			raise_need(nodes, node->args[a], operand_need(node, a, (Need) nodes[n]));
		if (reads_source(query, node, source))
			raise_need(columns, node->number, node->op == EXPR_CODE ? NEED_VALUE : (Need) nodes[n]);
	}
}

#endif /* CORE_WIRE_NEEDS_H */
