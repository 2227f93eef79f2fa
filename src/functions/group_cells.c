/*
 * group_cells.c
 *	  A group of gpu.group_agg as the engine computes and returns it.
 */
#include "postgres.h"

#include "common/compat.h"
#include "common/numeric_value.h"
#include "functions/group_agg.h"

QueryTerm
group_cell_aggregate(GroupCell cell, int argument)
{
	static const AggregateKind kinds[N_GROUP_CELLS] = {
		[GROUP_CELL_ROWS] = AGGREGATE_COUNT_ROWS, [GROUP_CELL_VALUES] = AGGREGATE_COUNT,
		[GROUP_CELL_MIN] = AGGREGATE_MIN,		  [GROUP_CELL_MAX] = AGGREGATE_MAX,
		[GROUP_CELL_SUM] = AGGREGATE_SUM,
	};

	return (QueryTerm){.aggregate = kinds[cell],
					   .node = cell == GROUP_CELL_ROWS ? NO_NODE : argument,
					   .float_limit = cell == GROUP_CELL_SUM ? GROUP_FLOAT_LIMIT : 0};
}

static Value
decimal_in(const RowsReply *reply, uint64 cell)
{
	Value value;

	memcpy(&value, (const char *) reply + (uint32) cell, sizeof(value));
	return value;
}

static Datum
numeric_in(const RowsReply *reply, uint64 cell)
{
	return NumericGetDatum(value_to_numeric(decimal_in(reply, cell)));
}

static Datum
text_in(const RowsReply *reply, uint64 cell)
{
	return PointerGetDatum((const char *) reply + (uint32) cell - VARHDRSZ);
}

GroupTotals
group_from_reply(const RowsReply *reply, uint32 row, GroupAggKinds kinds)
{
	const uint64 *all = (const uint64 *) (reply + 1);
	const uint8 *null_keys = (const uint8 *) (all + (size_t) N_GROUP_CELLS * reply->n_rows);
	uint64 cells[N_GROUP_CELLS];

	for (size_t cell = 0; cell < N_GROUP_CELLS; cell++)
		cells[cell] = all[cell * reply->n_rows + row];

	GroupTotals group = {.key = cells[GROUP_CELL_KEY],
						 .key_is_null = null_keys[row],
						 .n_rows = (int64) cells[GROUP_CELL_ROWS],
						 .n_values = (int64) cells[GROUP_CELL_VALUES],
						 .min = cells[GROUP_CELL_MIN],
						 .max = cells[GROUP_CELL_MAX]};

	if (kinds.key == GROUP_KEY_TEXT && !group.key_is_null)
		group.key = text_in(reply, cells[GROUP_CELL_KEY]);
	if (group.n_values == 0)
		return group;
	switch (kinds.value)
	{
		case GROUP_VALUE_INT:
			group.int_sum = decimal_mantissa(decimal_in(reply, cells[GROUP_CELL_SUM]));
			break;
		case GROUP_VALUE_FLOAT8:
			group.float_sum = DatumGetFloat8(cells[GROUP_CELL_SUM]);
			break;
		case GROUP_VALUE_NUMERIC:
			group.numeric_sum = numeric_in(reply, cells[GROUP_CELL_SUM]);
			group.min = numeric_in(reply, cells[GROUP_CELL_MIN]);
			group.max = numeric_in(reply, cells[GROUP_CELL_MAX]);
			break;
	}
	return group;
}
