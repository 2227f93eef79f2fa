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

#include "cache/pages/demand.h"
#include "common/settings.h"

/* So many are detoasted and sent in about the time that a changed row is read and sent. */
#define BYTES_PER_ROW 16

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
mark_read_through(const QueryView *query, int32 root, bool root_is_read, Demand *demand)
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
		const ExprNode *node = &query->nodes[n];
		int n_certain = expr_has(node->op, EXPR_BRANCHES) ? 1 : EXPR_MAX_OPERANDS;
		uint8 state = reads_operands_through(node) ? READ : EVALUATED;

		if (states[n] == UNREACHED)
			continue;
		for (int a = 0; a < n_certain && node->args[a] != NO_NODE; a++)
			states[node->args[a]] = Max(states[node->args[a]], state);
		if (node->op == EXPR_COLUMN && states[n] == READ &&
			reads_source(query, node, demand->source))
			demand->read_through[node->number] = true;
	}
}

/* Only the first filter meets every row, and even that does not if a limit may end the scan. */
static void
find_read_through(const QueryView *query, Demand *demand)
{
	const QueryOperator *end = query->operators + query->n_operators;
	bool is_grouped = false;

	for (const QueryOperator *op = query->operators; op < end; op++)
	{
		is_grouped |= op->kind == OPERATOR_AGGREGATE;
		if (op->kind == OPERATOR_LIMIT && op->number != NO_LIMIT && !is_grouped)
			return;
	}
	for (const QueryOperator *op = query->operators; op < end; op++)
	{
		const QueryTerm *terms = query->terms + op->first_term;
		bool compares = op->kind == OPERATOR_AGGREGATE || op->kind == OPERATOR_SORT ||
						op->kind == OPERATOR_WINDOW;

		for (uint32 t = 0; t < op->n_terms; t++)
			mark_read_through(query, terms[t].node,
							  compares && term_need(op, &terms[t], t) == NEED_VALUE, demand);
		if (op->kind != OPERATOR_SCAN && op->kind != OPERATOR_PROJECT)
			return;
	}
}

Demand *
demand_create(const CacheSource *source, uint32 number, CachedSize cached)
{
	const AttrNumber *attnums = source->attnums;
	int n_columns = source->n_columns;
	Demand *demand = palloc(sizeof(Demand));
	double held_pages = (double) Max(cached.pages, 1);
	double spare_pages = heap_pages_allowed(source) - source->heap_pages;

	demand->source = number;
	demand->n_columns = n_columns;
	demand->needs = palloc(n_columns);
	column_needs(&source->query, number, demand->needs, n_columns);

	/* Sort keys are made from their column's values. */
	for (int key = 0; key < n_columns; key++)
		for (int c = 0; attnums[key] < 0 && c < n_columns; c++)
			if (abs(attnums[c]) == -attnums[key])
				demand->needs[c] = NEED_VALUE;

	demand->read_through = palloc0(n_columns * sizeof(bool));
	find_read_through(&source->query, demand);
	demand->spare_bytes = gpu_offload == OFFLOAD_AUTO
							  ? spare_pages * (double) cached.rows / held_pages * BYTES_PER_ROW
							  : INFINITY;

	/* The ordinary plan would detoast the cached rows' values too, which no estimate counts. */
	demand->read_through_bytes = (double) cached.bytes * source->cached_pages / held_pages;
	return demand;
}

bool
demand_covers(const Demand *demand, const QueryView *query)
{
	uint8 needs[TABLE_MAX_COLUMNS];

	Assert(demand->n_columns <= TABLE_MAX_COLUMNS);
	column_needs(query, demand->source, needs, demand->n_columns);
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
