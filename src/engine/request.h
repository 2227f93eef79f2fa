/*
 * request.h
 *	  A query as it arrives, checked.
 */
#ifndef ENGINE_REQUEST_H
#define ENGINE_REQUEST_H

#include "engine/reader.h"

/* It points into the request. Every number in it is in range, and every operand of the right type.
 */
typedef struct Query
{
	QueryHeader header;
	const ExprNode *nodes;
	const int32_t *keys;
	const QueryAggregate *aggregates;
	const QuerySortKey *sort_keys;
	const int32_t *outputs;
	const uint8_t *constants;
	const uint8_t *device_constants;
} Query;

extern bool query_read(Reader *reader, const ColumnKey *columns, uint32_t n_columns, Query *query);

static inline ValueType
node_type(const Query *query, int32_t node)
{
	return (ValueType) query->nodes[node].type;
}

static inline bool
is_int_sum(const Query *query, const QueryAggregate *aggregate)
{
	return aggregate->kind == AGGREGATE_SUM && node_type(query, aggregate->arg) == VALUE_INT;
}

#endif /* ENGINE_REQUEST_H */
