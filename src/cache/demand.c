/*
 * demand.c
 *	  What a query needs of its changed rows' long values, and how much of them it can afford.
 *
 * The planner costs a changed page by its rows, and cannot know what they point to. The ordinary
 * plan detoasts a value only when an expression reaches it, but the engine must be sent every value
 * before it filters. So under auto a scan gives way once the bytes would cost more than the offload
 * was estimated to save.
 */
#include "postgres.h"

#include <math.h>

#include "cache/demand.h"
#include "pg_gpu.h"

/* So many are detoasted and sent in about the time that a changed row is read and sent. */
#define BYTES_PER_ROW 16

static bool
is_conditional(const ExprNode *node)
{
	return node->op == EXPR_AND || node->op == EXPR_OR || node->op == EXPR_IF ||
		   node->op == EXPR_COALESCE;
}

/* PostgreSQL answers the others from a string's length, or from a slice of it. */
static bool
reads_operands_through(const ExprNode *node)
{
	switch (node->op)
	{
		case EXPR_EQ:
		case EXPR_NE:
		case EXPR_NOT_DISTINCT:
		case EXPR_SEARCH:
		case EXPR_SKIP:
		case EXPR_TAKE:
		case EXPR_STARTS_WITH:
			return false;
		default:
			return operand_need(node, 0, NEED_PRESENCE) == NEED_VALUE;
	}
}

/* Marks the columns that the node reads through whenever it is evaluated. It may be NO_NODE. */
static void
mark_read_through(const ExprNode *nodes, int32 root, bool root_is_read, bool *columns,
				  int n_columns)
{
	enum
	{
		UNREACHED,
		EVALUATED,
		READ
	};
	uint8 states[QUERY_MAX_NODES] = {UNREACHED};

	if (root != NO_NODE)
		states[root] = root_is_read ? READ : EVALUATED;
	for (int32 n = root; n >= 0; n--)
	{
		const ExprNode *node = &nodes[n];
		int n_certain = is_conditional(node) ? 1 : 3;
		uint8 state = reads_operands_through(node) ? READ : EVALUATED;

		if (states[n] == UNREACHED)
			continue;
		for (int a = 0; a < n_certain && node->args[a] != NO_NODE; a++)
			states[node->args[a]] = Max(states[node->args[a]], state);
		if (node->op == EXPR_COLUMN && states[n] == READ && node->number < n_columns)
			columns[node->number] = true;
	}
}

/* Only the first filter meets every row, and even that does not if a limit may end the scan. */
static bool *
find_read_through(const QueryHeader *query, int n_columns)
{
	QueryArrays arrays = query_arrays(query);
	const QueryExpansion *expansion = query->n_expansions > 0 ? arrays.expansions : NULL;
	int32 filter = expansion != NULL ? expansion->filter : query->filter;
	bool *columns = palloc0(n_columns * sizeof(bool));

	if (query->limit != NO_LIMIT && !query->grouped)
		return columns;
	if (filter != NO_NODE)
		mark_read_through(arrays.nodes, filter, false, columns, n_columns);
	else if (expansion != NULL)
		for (uint32 i = 0; i < expansion->n_lists; i++)
			mark_read_through(arrays.nodes, expansion->lists[i], false, columns, n_columns);
	else
	{
		for (uint32 i = 0; i < query->n_keys; i++)
			mark_read_through(arrays.nodes, arrays.keys[i], true, columns, n_columns);
		for (uint32 i = 0; i < query->n_aggregates; i++)
			mark_read_through(arrays.nodes, arrays.aggregates[i].arg,
							  aggregate_need(&arrays.aggregates[i]) == NEED_VALUE, columns,
							  n_columns);
		for (uint32 i = 0; i < query->n_sort_keys; i++)
			mark_read_through(arrays.nodes, arrays.sort_keys[i].node, true, columns, n_columns);
		for (uint32 i = 0; i < query->n_outputs; i++)
			mark_read_through(arrays.nodes, arrays.outputs[i], false, columns, n_columns);
	}
	return columns;
}

Demand *
demand_create(const CacheScanInfo *info, const AttrNumber *attnums, int n_columns,
			  CachedSize cached)
{
	Demand *demand = palloc(sizeof(Demand));
	double held_pages = (double) Max(cached.pages, 1);
	double spare_pages = heap_pages_allowed(info) - info->heap_pages;

	demand->n_columns = n_columns;
	demand->needs = palloc(n_columns);
	column_needs(info->query, demand->needs, n_columns);

	/* Sort keys are made from their column's values. */
	for (int key = 0; key < n_columns; key++)
		for (int c = 0; attnums[key] < 0 && c < n_columns; c++)
			if (abs(attnums[c]) == -attnums[key])
				demand->needs[c] = NEED_VALUE;

	demand->read_through = find_read_through(info->query, n_columns);
	demand->spare_bytes = gpu_offload == OFFLOAD_AUTO
							  ? spare_pages * (double) cached.rows / held_pages * BYTES_PER_ROW
							  : INFINITY;

	/* The ordinary plan would detoast the cached rows' values too, which no estimate counts. */
	demand->read_through_bytes = (double) cached.bytes * info->cached_pages / held_pages;
	return demand;
}

bool
demand_covers(const Demand *demand, const QueryHeader *query)
{
	uint8 needs[TABLE_MAX_COLUMNS];

	Assert(demand->n_columns <= TABLE_MAX_COLUMNS);
	column_needs(query, needs, demand->n_columns);
	for (int c = 0; c < demand->n_columns; c++)
		if (needs[c] > demand->needs[c])
			return false;
	return true;
}

bool
demand_spend(Demand *demand, int column, uint64 bytes)
{
	double shared =
		demand->read_through[column] ? Min((double) bytes, demand->read_through_bytes) : 0;

	demand->read_through_bytes -= shared;
	demand->spare_bytes -= (double) bytes - shared;
	return demand->spare_bytes >= 0;
}
