/*
 * tables.c
 *	  A query's tables of constants, as the evaluators read them.
 */
#include <stdlib.h>

#include "engine/tables.h"

typedef struct Table
{
	const Query *query;
	const TableEntry *entries;
	ValueType type;
} Table;

/* Equal entries stay in order, so that a search finds the first. */
static int
compare_positions(const void *a, const void *b, void *context)
{
	const Table *table = context;
	uint32_t x = *(const uint32_t *) a;
	uint32_t y = *(const uint32_t *) b;
	int order = value_compare(
		entry_value(table->entries[x - 1], table->type, table->query->constants),
		entry_value(table->entries[y - 1], table->type, table->query->constants), table->type);

	return order != 0 ? order : (x > y) - (x < y);
}

static Value
upload_table(Work *work, const Query *query, const ExprNode *node)
{
	bool searched = node->op == EXPR_SEARCH;
	Table table = {query, node_table(query, node),
				   searched ? node_type(query, node->args[0]) : (ValueType) node->type};
	uint32_t *positions = host_zeroed(node->length, sizeof(uint32_t));
	Value *values = host_zeroed(node->length, sizeof(Value) + sizeof(uint32_t));
	uint32_t n = 0;

	for (uint32_t i = 0; i < node->length; i++)
		if (!searched || table.entries[i].state == ENTRY_VALUE)
			positions[n++] = i + 1;
	if (searched)
		qsort_r(positions, n, sizeof(uint32_t), compare_positions, &table);
	for (uint32_t i = 0; i < n; i++)
		values[i] =
			entry_value(table.entries[positions[i] - 1], table.type, query->device_constants);
	memcpy(values + n, positions, n * sizeof(uint32_t));

	const uint8_t *uploaded =
		work_upload(work, values, n * (sizeof(Value) + (searched ? sizeof(uint32_t) : 0)));

	free(values);
	free(positions);
	return value_string(uploaded, n);
}

Value
table_constant(const Stage *stage, int32_t node)
{
	Value *constant = &stage->query->device_tables[node];

	if (constant->bytes == NULL)
		*constant = upload_table(stage->work, stage->query, &stage->query->nodes[node]);
	return *constant;
}
