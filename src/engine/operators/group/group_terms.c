/*
 * group_terms.c
 *	  Changing a grouping's terms into ones that are quicker to group by and to add up.
 */
#include "engine/expr/by_entries.h"
#include "engine/expr/compile.h"
#include "engine/operators/columns.h"
#include "engine/operators/firsts.h"
#include "engine/operators/group/group_terms.h"
#include "engine/operators/select.h"

void
terms_use_entries(Rows *rows, const QueryOperator *op)
{
	const int32_t *nodes = term_nodes(rows->work, rows->query, op);

	if (!may_evaluate_by_entries(rows, nodes, op->n_terms))
		return;
	if (rows->filter != NO_NODE)
		rows_settle(rows);
	evaluate_by_entries(rows, nodes, op->n_terms);
}

/* Gives the rows a query of their own, with room for so many more nodes. */
static Query *
own_query(Rows *rows, uint32_t more_nodes)
{
	Query *query = query_copy(rows->work, rows->query, more_nodes);
	size_t bytes = query->n_terms * sizeof(QueryTerm);

	query->terms = memcpy(work_host(rows->work, bytes), query->terms, bytes);
	rows->query = query;
	return query;
}

static QueryTerm *
own_terms(const Query *query, const QueryOperator *op)
{
	return (QueryTerm *) operator_terms(query, op);
}

int32_t
add_column_node(const Rows *rows, Query *query, ValueType type, uint32_t position)
{
	ExprNode node = leaf_node(EXPR_COLUMN, type);

	while (!(rows->makers >> node.detail & 1))
		node.detail++;
	node.number = position;
	return query_add(query, node);
}

static bool
is_stored(const QueryOperator *op, const QueryTerm *terms, uint32_t t, bool with_arguments)
{
	return t < op->n_keys || (with_arguments && (terms[t].flags & TERM_DISTINCT));
}

/* Makes columns of the terms that are keys or, if asked, arguments of DISTINCT aggregates. */
static Query *
store_terms(Rows *rows, const QueryOperator *op, bool with_arguments, uint32_t more_nodes)
{
	int32_t *nodes = work_host(rows->work, op->n_terms * sizeof(int32_t));
	uint32_t *places = work_host(rows->work, rows->query->n_nodes * sizeof(uint32_t)); /* + 1 */
	const QueryTerm *terms = operator_terms(rows->query, op);
	uint32_t count = 0;

	for (uint32_t t = 0; t < op->n_terms; t++)
	{
		if (is_stored(op, terms, t, with_arguments) && places[terms[t].node] == 0)
		{
			nodes[count++] = terms[t].node;
			places[terms[t].node] = count;
		}
	}

	const uint32_t *positions = rows_store(rows, nodes, count);
	Query *query = own_query(rows, count + more_nodes);

	for (uint32_t i = 0; i < count; i++)
		nodes[i] = add_column_node(rows, query, node_type(query, nodes[i]), positions[i]);
	for (uint32_t t = 0; t < op->n_terms; t++)
		if (is_stored(op, terms, t, with_arguments))
			own_terms(query, op)[t].node = nodes[places[terms[t].node] - 1];
	rows->nodes = infer_facts(rows);
	return query;
}

void
terms_store_keys(Rows *rows, const QueryOperator *op)
{
	store_terms(rows, op, false, 0);
}

/* Points all the aggregates of one argument at a column that is 1 in its first rows, else NULL. */
static void
heed_firsts(const Rows *rows, Query *query, const QueryOperator *op, int32_t argument,
			uint32_t position)
{
	ValueType type = node_type(query, argument);
	int32_t is_first = add_column_node(rows, query, VALUE_INT, position);
	int32_t null = query_add(query, leaf_node(EXPR_NULL, type));
	int32_t value = query_add(query, if_node(type, is_first, argument, null));

	for (QueryTerm *term = own_terms(query, op); term < own_terms(query, op) + op->n_terms; term++)
	{
		if (!(term->flags & TERM_DISTINCT) || term->node != argument)
			continue;
		term->node = term->aggregate == AGGREGATE_COUNT ? is_first : value;
		term->flags &= ~TERM_DISTINCT;
	}
}

void
terms_drop_repeats(Rows *rows, const QueryOperator *op)
{
	Work *work = rows->work;
	uint32_t most = 0;

	for (uint32_t t = op->n_keys; t < op->n_terms; t++)
		most += (operator_terms(rows->query, op)[t].flags & TERM_DISTINCT) != 0;
	if (most == 0)
		return;

	Query *query = store_terms(rows, op, true, 3 * most);
	int32_t *compared = term_nodes(work, query, op);
	void *zeros = rows_allocate(work, &rows->owned, count_ids(rows));
	ColumnView *flags = work_host(work, most * sizeof(ColumnView));
	Facts *facts = work_host(work, most * sizeof(Facts));
	uint32_t count = 0;

	work_zero(work, zeros, count_ids(rows));
	for (const QueryTerm *term = operator_terms(query, op) + op->n_keys;
		 term < operator_terms(query, op) + op->n_terms; term++)
	{
		if (!(term->flags & TERM_DISTINCT))
			continue;
		compared[op->n_keys] = term->node;
		flags[count] = (ColumnView){.valid = flag_firsts(rows, compared, op->n_keys + 1),
									.data = zeros,
									.base = 1,
									.layout = LAYOUT_INT,
									.width = 1};
		facts[count] = (Facts){.bounds = bounds_of((Range){1, 1}, 0), .nullable = true};
		heed_firsts(rows, query, op, term->node, rows->host.n_columns + count++);
	}
	rows_add_columns(rows, flags, facts, count);
}
