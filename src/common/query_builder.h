/*
 * query_builder.h
 *	  Writing the message that describes a query to the engine: see core/wire/query.h.
 */
#ifndef COMMON_QUERY_BUILDER_H
#define COMMON_QUERY_BUILDER_H

#include <sys/uio.h>

#include "lib/stringinfo.h"

#include "core/wire/query.h"

typedef struct QueryBuilder
{
	QueryHeader header;
	StringInfoData operators; /* of QueryOperator */
	StringInfoData terms;	  /* of QueryTerm */
	StringInfoData nodes;	  /* of ExprNode */
	StringInfoData constants; /* the bytes of strings and tables, which the caller appends */
} QueryBuilder;

/* The pieces of a message: the header, and each of its arrays. */
#define QUERY_PIECES 5

extern void query_builder_init(QueryBuilder *query);
extern void query_builder_free(QueryBuilder *query);

/* Each of these returns the position of what it adds. */
extern int query_add_node(QueryBuilder *query, ExprNode node);
extern int query_add_column(QueryBuilder *query, int maker, int number, ValueType type);
extern int query_add_operator(QueryBuilder *query, OperatorKind kind, int input, uint64 number);

extern QueryOperator *query_latest_operator(QueryBuilder *query);

/* These add to the latest operator. An aggregate's keys come before its other terms. */
extern void query_add_term(QueryBuilder *query, QueryTerm term);
extern void query_add_key(QueryBuilder *query, int node);

static inline QueryView
query_view(const QueryBuilder *query)
{
	return (QueryView){(const QueryOperator *) query->operators.data,
					   (const QueryTerm *) query->terms.data, (const ExprNode *) query->nodes.data,
					   query->header.n_operators, query->header.n_nodes};
}

/* The pieces point into the builder. */
extern void query_finish(QueryBuilder *query, bool timed, struct iovec pieces[QUERY_PIECES]);

static inline ExprNode
column_node(ExprOp op, int maker, int number, ValueType type)
{
	return (ExprNode){.op = op,
					  .type = type,
					  .detail = maker,
					  .args = {NO_NODE, NO_NODE, NO_NODE},
					  .number = number};
}

#endif /* COMMON_QUERY_BUILDER_H */
