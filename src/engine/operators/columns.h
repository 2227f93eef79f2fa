/*
 * columns.h
 *	  Giving rows more columns, and gathering the columns of listed rows into new ones.
 */
#ifndef ENGINE_OPERATORS_COLUMNS_H
#define ENGINE_OPERATORS_COLUMNS_H

#include "engine/expr/rows.h"

#define TOO_MANY_PAIRS "a join or a union has more than four billion rows"

/* A column as narrow as the facts allow, which lacks only its memory. */
extern ColumnView packed_column(const Facts *facts, ValueType type);

/* Gives packed columns their memory, in one piece. */
extern void allocate_columns(Work *work, Owned **owned, ColumnView *columns, const Facts *facts,
							 uint32_t n_columns, uint64_t n_rows);

/* Adds columns, each one array by id, after those that the rows have. */
extern void rows_add_columns(Rows *rows, const ColumnView *columns, const Facts *facts,
							 uint32_t n_columns);

/*
 * Settles the rows, stores once each node that is not a column, and gives every node's position. It
 * passes over NO_NODE. Each call describes all the rows' columns again, so store many nodes at
 * once.
 */
extern uint32_t *rows_store(Rows *rows, const int32_t *nodes, uint32_t n_nodes);

/* The operator's columns are at these positions. The nodes' facts are then out of date. */
extern void bind_columns(Rows *rows, const QueryOperator *op, const uint32_t *positions);

/* Adds the operator's one column, which is 1 for the ids that are set in the bitmap. */
extern void rows_add_flag(Rows *rows, const QueryOperator *op, const uint64_t *bitmap);

/* gather.c: how the columns of one or two inputs become those of new rows. */
typedef struct Gathering
{
	const Rows *sides[2];
	Rows rows; /* the new ones, so far */
	ChunkView *chunks;
	ColumnView *views;
	uint32_t capacity; /* of those two, in chunks */

	/* Of each new column. The first side's come first. */
	ColumnView *models;
	Facts *facts;
	uint32_t *positions;
	const uint32_t *device_positions;
	uint32_t counts[2];
} Gathering;

/*
 * Chooses the columns that the wanted nodes of the job's query read. The second side may be NULL.
 * "padded" has a bit for each side whose columns an outer join may fill with NULLs.
 */
extern Gathering gathering_create(const Query *query, const Rows *first, const Rows *second,
								  const bool *wanted, uint32_t padded);

/* Adds a chunk with room for so many rows, and returns its columns on the device. */
extern const ColumnView *gathering_add_chunk(Gathering *gathering, uint32_t n_rows);

/* Fills one side's part of such a chunk. The rows past the end of the list are NULL. */
extern void gathering_fill(const Gathering *gathering, const ColumnView *chunk, uint32_t n_rows,
						   int side, RowList list);
extern Rows gathering_finish(Gathering *gathering);

/* The rows of the list, in its order, as one chunk. It releases the old ones. */
extern Rows gather_listed(const Query *query, Rows *rows, const bool *wanted);

/*
 * Adds to the rows, which do not move, the columns of "other" that the wanted nodes read. "ids"
 * has, by id, the other's row for each that is set in "only". The rest are NULL if "padded" is
 * true.
 */
extern void rows_attach(const Query *query, Rows *rows, const Rows *other, const bool *wanted,
						bool padded, const uint32_t *ids, const uint64_t *only);

#endif /* ENGINE_OPERATORS_COLUMNS_H */
