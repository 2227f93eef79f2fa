/*
 * request.h
 *	  A query as it arrives, checked.
 */
#ifndef ENGINE_REQUEST_H
#define ENGINE_REQUEST_H

#include "engine/reader.h"

/* It points into the request. Every number is in range, and every operand of the right type. */
typedef struct Query
{
	QueryHeader header;
	const ExprNode *nodes;
	const int32_t *keys;
	const QueryAggregate *aggregates;
	const QuerySortKey *sort_keys;
	const int32_t *outputs;
	const QueryExpansion *expansions;
	const uint8_t *column_types; /* ValueType of the opened columns, then of the expansions' */
	uint32_t n_columns;
	const uint8_t *constants;
	const uint8_t *device_constants;
	Value *device_tables; /* by node, once table_constant() has made them */
} Query;

extern bool query_read(Reader *reader, const ColumnKey *columns, uint32_t n_columns, Query *query);

static inline ValueType
node_type(const Query *query, int32_t node)
{
	return (ValueType) query->nodes[node].type;
}

/* Of an EXPR_PROTOBUF_LIST. */
static inline ValueType
element_type(const Query *query, int32_t list)
{
	return pb_getter_type((PbGetter) query->nodes[list].detail);
}

static inline const TableEntry *
node_table(const Query *query, const ExprNode *node)
{
	return (const TableEntry *) (query->constants + node->number);
}

/* Of an EXPR_CONST or EXPR_NULL. */
static inline TableEntry
constant_entry(const ExprNode *node)
{
	return (TableEntry){node->number, node->length, node->detail,
						node->op == EXPR_NULL ? ENTRY_NULL : ENTRY_VALUE};
}

/* A string points into these constants, the host's or the device's. */
static inline Value
entry_value(TableEntry entry, ValueType type, const uint8_t *constants)
{
	Value value = value_int(entry.number);

	if (entry.state != ENTRY_VALUE)
	{
		value = value_null();
		value.form = entry.state == ENTRY_FAILS ? FORM_FAILS : 0;
	}
	else if (type == VALUE_STRING)
		value = value_string(constants + entry.number, entry.length);
	else if (type == VALUE_NUMERIC)
	{
		value.length = entry.length;
		value.form = entry.detail;
	}
	return value;
}

static inline bool
is_int_sum(const Query *query, const QueryAggregate *aggregate)
{
	return aggregate->kind == AGGREGATE_SUM && node_type(query, aggregate->arg) == VALUE_INT;
}

#endif /* ENGINE_REQUEST_H */
