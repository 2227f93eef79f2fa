/*
 * stage.h
 *	  The rows that one stage of a query reads, a table's or its groups, and what is known of them.
 */
#ifndef ENGINE_STAGE_H
#define ENGINE_STAGE_H

#include "engine/bounds.h"
#include "engine/request.h"

#define NO_DICTIONARY "a column has too many distinct values for a dictionary"

/* True of every row, so kernels may index by it. It may be wider than the truth. */
typedef struct Facts
{
	Bounds bounds; /* of codes, if there is a dictionary */
	bool nullable;
	bool in_strips;		   /* of a node: core/strip.h can evaluate it */
	ColumnView dictionary; /* its offsets are set if every row is a code */
} Facts;

/*
 * An integer sum has two columns among the groups: its low word, then its high. So has a numeric
 * sum that may be wide: its rest, then its carry.
 */
typedef struct AggregateColumn
{
	uint32_t column;
	bool may_be_wide;
} AggregateColumn;

typedef struct Stage
{
	Work *work;
	const Query *query;
	Input input;
	uint64_t n_rows; /* at most */
	bool dense;		 /* the rows' ids are exactly 0 to n_rows - 1 */

	const Facts *columns;			   /* of a table */
	const Facts *nodes;				   /* likewise */
	const AggregateColumn *aggregates; /* of groups, whose first columns are their keys */
} Stage;

/* Rows have ids below this. */
static inline uint64_t
count_ids(const Stage *stage)
{
	return (uint64_t) stage->input.source.n_tiles * TILE_ROWS;
}

/* One chunk of these columns, which are described on the host. It has no facts yet. */
extern Stage stage_of_columns(const Stage *before, const ColumnView *columns, uint32_t n_columns,
							  uint32_t n_rows);

/* Row ids on the device. NULL stands for 0 to count - 1. */
typedef struct RowList
{
	const uint32_t *ids;
	uint32_t count;
} RowList;

#endif /* ENGINE_STAGE_H */
