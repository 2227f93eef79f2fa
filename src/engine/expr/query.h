/*
 * query.h
 *	  A query that has been checked: every number is in range, and every operand of the right type.
 */
#ifndef ENGINE_EXPR_QUERY_H
#define ENGINE_EXPR_QUERY_H

#include "engine/storage/bounds.h"
#include "engine/storage/source.h"

static_assert(QUERY_MAX_OPERATORS <= 8 * sizeof(OperatorSet), "each operator needs a bit");

/* A node's value for each entry of the one dictionary that it reads: see by_entries.c. */
typedef struct EntryValues
{
	const struct EntryValues *next;
	int32_t node;
	int32_t column;			/* the node that gives the codes */
	const Value *values;	/* on the device */
	const uint16_t *shorts; /* their distances from the least, for STRIP_SHORT; or NULL */
	uint32_t count;
	Range range;
} EntryValues;

/* It points into the request. Only the nodes of a copy may be changed. */
typedef struct Query
{
	const QueryOperator *operators;
	const QueryTerm *terms;
	ExprNode *nodes;
	const uint8_t *constants;
	uint32_t n_operators;
	uint32_t n_terms;
	uint32_t n_nodes;
	uint32_t constant_bytes;
	bool timed;
	bool reported;
	const OperatorSet *reads; /* for each node as it came, the makers of its columns */
	Source *const *sources;
	uint32_t n_sources;
	const uint8_t *device_constants;
	Value *device_tables;			 /* by node, once table_constant() has made them */
	const EntryValues *entry_values; /* only of a copy */
} Query;

static inline const EntryValues *
entry_values_of(const Query *query, int32_t node)
{
	const EntryValues *known = query->entry_values;

	while (known != NULL && known->node != node)
		known = known->next;
	return known;
}

/* A copy with nodes of its own, and room for so many more. It lasts until the job ends. */
static inline Query *
query_copy(Work *work, const Query *query, uint32_t more_nodes)
{
	Query *copy = work_host(work, sizeof(Query));

	*copy = *query;
	copy->nodes = memcpy(work_host(work, (query->n_nodes + more_nodes) * sizeof(ExprNode)),
						 query->nodes, query->n_nodes * sizeof(ExprNode));
	return copy;
}

/* To a copy that has room. Returns its number. */
static inline int32_t
query_add(Query *query, ExprNode node)
{
	query->nodes[query->n_nodes] = node;
	return (int32_t) query->n_nodes++;
}

/* As a constant it is 0. */
static inline ExprNode
leaf_node(ExprOp op, ValueType type)
{
	return (ExprNode){.op = op, .type = type, .args = {NO_NODE, NO_NODE, NO_NODE}};
}

static inline ExprNode
if_node(ValueType type, int32_t condition, int32_t then, int32_t otherwise)
{
	return (ExprNode){.op = EXPR_IF, .type = type, .args = {condition, then, otherwise}};
}

static inline OperatorSet
operator_bit(const Query *query, const QueryOperator *op)
{
	return (OperatorSet) 1 << (op - query->operators);
}

/* Of a compute or an append, each of whose inputs has a term for each. */
static inline uint32_t
count_stored_columns(const QueryOperator *op)
{
	return op->inputs[1] != NO_OPERATOR ? op->n_terms / 2 : op->n_terms;
}

static inline uint32_t
count_inputs(const QueryOperator *op)
{
	return (op->inputs[0] != NO_OPERATOR) + (op->inputs[1] != NO_OPERATOR);
}

static inline const QueryTerm *
operator_terms(const Query *query, const QueryOperator *op)
{
	return query->terms + op->first_term;
}

/* The nodes of an operator's terms. They last until the job ends. */
static inline int32_t *
term_nodes(Work *work, const Query *query, const QueryOperator *op)
{
	int32_t *nodes = work_host(work, op->n_terms * sizeof(int32_t));

	for (uint32_t t = 0; t < op->n_terms; t++)
		nodes[t] = operator_terms(query, op)[t].node;
	return nodes;
}

static inline void
mark_term(bool *nodes, const QueryTerm *term)
{
	if (term->node != NO_NODE)
		nodes[term->node] = true;
	if (term_partner(term) != NO_NODE)
		nodes[term->partner] = true;
}

/* For each node, whether it is a term of an operator after this position. */
static inline bool *
later_terms(Work *work, const Query *query, int64_t position)
{
	bool *nodes = work_host(work, query->n_nodes);

	for (const QueryOperator *op = query->operators + position + 1;
		 op < query->operators + query->n_operators; op++)
		for (uint32_t t = 0; t < op->n_terms; t++)
			mark_term(nodes, &operator_terms(query, op)[t]);
	return nodes;
}

/* For each node, whether it is wanted or is below one that is. */
static inline bool *
with_operands(Work *work, const Query *query, const bool *wanted)
{
	bool *read = memcpy(work_host(work, query->n_nodes), wanted, query->n_nodes);

	for (uint32_t n = query->n_nodes; n-- > 0;)
		for (int a = 0; read[n] && a < EXPR_MAX_OPERANDS && query->nodes[n].args[a] != NO_NODE; a++)
			read[query->nodes[n].args[a]] = true;
	return read;
}

static inline bool
is_column(const ExprNode *node)
{
	return node->op == EXPR_COLUMN || node->op == EXPR_CODE;
}

static inline ValueType
node_type(const Query *query, int32_t node)
{
	return (ValueType) query->nodes[node].type;
}

/* Of a node that gives elements. */
static inline ValueType
element_type(const Query *query, int32_t list)
{
	const ExprNode *node = &query->nodes[list];

	if (node->op == EXPR_PROTOBUF_LIST)
		return pb_getter_type((PbGetter) node->detail);
	return node->op == EXPR_JSON_ELEMENTS ? VALUE_STRING : (ValueType) node->detail;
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

/* The type of the column that one of an aggregate's or a window's terms makes. */
static inline ValueType
group_column_type(const Query *query, const QueryOperator *op, uint32_t position)
{
	const QueryTerm *term = &operator_terms(query, op)[position];
	ValueType type = term->node == NO_NODE ? VALUE_INT : node_type(query, term->node);

	return position < op->n_keys ? type : aggregate_type(term, type);
}

#endif /* ENGINE_EXPR_QUERY_H */
