/*
 * query_builder.c
 *	  Writing the message that describes a query to the engine: see core/wire/query.h.
 */
#include "postgres.h"

#include "common/query_builder.h"

void
query_builder_init(QueryBuilder *query)
{
	query->header = (QueryHeader){0};
	initStringInfo(&query->operators);
	initStringInfo(&query->terms);
	initStringInfo(&query->nodes);
	initStringInfo(&query->constants);
}

void
query_builder_free(QueryBuilder *query)
{
	pfree(query->operators.data);
	pfree(query->terms.data);
	pfree(query->nodes.data);
	pfree(query->constants.data);
}

int
query_add_node(QueryBuilder *query, ExprNode node)
{
	appendBinaryStringInfo(&query->nodes, (const char *) &node, sizeof(node));
	return (int) query->header.n_nodes++;
}

int
query_add_column(QueryBuilder *query, int maker, int number, ValueType type)
{
	return query_add_node(query, column_node(EXPR_COLUMN, maker, number, type));
}

int
query_add_operator(QueryBuilder *query, OperatorKind kind, int input, uint64 number)
{
	QueryOperator op = {.kind = kind,
						.inputs = {input, NO_OPERATOR},
						.first_term = query->header.n_terms,
						.number = number};

	Assert(input < (int) query->header.n_operators);
	appendBinaryStringInfo(&query->operators, (const char *) &op, sizeof(op));
	return (int) query->header.n_operators++;
}

QueryOperator *
query_latest_operator(QueryBuilder *query)
{
	Assert(query->header.n_operators > 0);
	return (QueryOperator *) query->operators.data + query->header.n_operators - 1;
}

void
query_add_term(QueryBuilder *query, QueryTerm term)
{
	appendBinaryStringInfo(&query->terms, (const char *) &term, sizeof(term));
	query->header.n_terms++;
	query_latest_operator(query)->n_terms++;
}

void
query_add_key(QueryBuilder *query, int node)
{
	Assert(query_latest_operator(query)->n_keys == query_latest_operator(query)->n_terms);
	query_add_term(query, (QueryTerm){.node = node});
	query_latest_operator(query)->n_keys++;
}

void
query_finish(QueryBuilder *query, bool timed, struct iovec pieces[QUERY_PIECES])
{
	const StringInfoData *arrays[] = {&query->operators, &query->terms, &query->nodes,
									  &query->constants};

	StaticAssertStmt(lengthof(arrays) + 1 == QUERY_PIECES, "each array is a piece");
	query->header.constant_bytes = query->constants.len;
	query->header.timed = timed;
	pieces[0] = (struct iovec){&query->header, sizeof(query->header)};
	for (size_t i = 0; i < lengthof(arrays); i++)
		pieces[i + 1] = (struct iovec){arrays[i]->data, arrays[i]->len};
}
