/*
 * constant_tables.c
 *	  A query's tables of constants, as the evaluators read them.
 */
#include <stdlib.h>

#include "engine/expr/constant_tables.h"

static const Value *
upload_entries(const Rows *rows, const ExprNode *node, ValueType type, uint32_t *max_length)
{
	const TableEntry *entries = node_table(rows->query, node);
	Value *values = host_resize(NULL, node->length, sizeof(Value));

	*max_length = 0;
	for (uint32_t i = 0; i < node->length; i++)
	{
		values[i] = entry_value(entries[i], type, rows->query->device_constants);
		if (type == VALUE_STRING)
			*max_length = CORE_MAX(*max_length, values[i].length);
	}

	const Value *uploaded = work_upload(rows->work, values, node->length * sizeof(Value));

	free(values);
	return uploaded;
}

static const SearchTable *
build_search_table(const Rows *rows, const ExprNode *node)
{
	Work *work = rows->work;
	SearchTable table = {.type = node_type(rows->query, node->args[0])};
	size_t n_slots = 4;

	while (n_slots < 4 * (size_t) node->length)
		n_slots *= 2;
	table.values = upload_entries(rows, node, table.type, &table.max_length);
	table.keys = work_allocate(work, node->length * sizeof(SearchKey));
	table.slots = work_allocate(work, n_slots * sizeof(uint32_t));
	table.slot_mask = n_slots - 1;
	work_zero(work, table.slots, n_slots * sizeof(uint32_t));
	work_step(work, STEP_pack_key, &table, node->length);
	work_step(work, STEP_insert_key, &table, node->length);
	return work_upload(work, &table, sizeof(table));
}

static uint32_t
rank_low_bits(const PinnedOrder *order)
{
	return order->n_placed > 0 ? 32 - __builtin_clz(order->n_placed) : 0;
}

Range
rank_range(const Query *query, const ExprNode *node)
{
	const PinnedOrder *order = &query->sources[node->detail]->orders[node->number];

	return (Range){0, ((int64_t) order->ordering->n_ranked + 1) << rank_low_bits(order)};
}

static const RankTable *
build_rank_table(const Rows *rows, const ExprNode *node)
{
	Work *work = rows->work;
	const Source *source = rows->query->sources[node->detail];
	const PinnedOrder *order = &source->orders[node->number];
	const DictionaryImage *image = source->images[node->number];
	RankTable table = {.n_ranked = order->ordering->n_ranked,
					   .n_new = order->n_placed,
					   .low_bits = rank_low_bits(order)};
	int64_t *ranks = work_host(work, table.n_new * sizeof(int64_t));
	uint32_t *codes = work_host(work, table.n_new * sizeof(uint32_t));

	if (image == NULL || (uint64_t) table.n_ranked + table.n_new > image->entry_capacity)
		work_fail(work, STATUS_UNSUPPORTED, NO_DICTIONARY);
	if (image == NULL)
		return NULL;
	for (uint32_t i = 0; i < table.n_new; i++)
	{
		codes[i] = order->placements[i].code;
		ranks[codes[i] - table.n_ranked] =
			(int64_t) order->placements[i].position << table.low_bits | i;
	}
	table.codes = order->ordering->device;
	table.positions = table.n_ranked > 0 ? table.codes + table.n_ranked : NULL;
	table.new_ranks = work_upload(work, ranks, table.n_new * sizeof(int64_t));
	table.new_codes = work_upload(work, codes, table.n_new * sizeof(uint32_t));
	table.offsets = image->offsets;
	table.bytes = image->bytes;
	return work_upload(work, &table, sizeof(table));
}

Value
table_constant(const Rows *rows, int32_t number)
{
	const ExprNode *node = &rows->query->nodes[number];
	Value *constant = &rows->query->device_tables[number];
	uint32_t max_length;

	if (constant->bytes != NULL)
		return *constant;
	if (node->op == EXPR_SEARCH)
		constant->bytes = (const uint8_t *) build_search_table(rows, node);
	else if (node->op != EXPR_ELEMENT)
		constant->bytes = (const uint8_t *) build_rank_table(rows, node);
	else
		constant->bytes =
			(const uint8_t *) upload_entries(rows, node, (ValueType) node->type, &max_length);
	constant->length = node->length;
	return *constant;
}
