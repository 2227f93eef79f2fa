/*
 * rows.h
 *	  Reading the engine's rows as PostgreSQL's values.
 */
#ifndef EXECUTOR_ROWS_H
#define EXECUTOR_ROWS_H

#include "nodes/primnodes.h"

#include "cache/cache.h"
#include "executor/stopwatch.h"

/* How cells become a Datum. */
typedef enum CellForm
{
	CELL_AS_IS, /* bool, integers and float8 */
	CELL_FLOAT4,
	CELL_STRING,
	CELL_UUID,
	CELL_KEY_WORDS, /* a bigint[]: see planner/key_words.c */
	CELL_LIST,		/* an array: see core/list.h */
	CELL_NUMERIC,
	CELL_FLOAT_ROOT,
	CELL_NUMERIC_SUM, /* two cells: an integer sum's high and low halves */
	CELL_LONG_SUM,	  /* two: a numeric sum's rest and carry */
	CELL_NUMERIC_AVG, /* three: those, and the count */
	CELL_VAR_POP,	  /* these have five: those, and the two of the sum of squares */
	CELL_VAR_SAMP,
	CELL_STDDEV_POP,
	CELL_STDDEV_SAMP
} CellForm;

typedef struct RowReader
{
	CacheScan *scan; /* NULL once closed */
	int n_cells;
	int n_columns;
	CellForm *forms; /* for each column */
	List *outputs;	 /* and its expression */
	RowsReply *reply;
	uint32 next_row;
	QueryTimes times;  /* of this execution */
	Stopwatch waiting; /* for the engine, over all executions */
} RowReader;

/*
 * Fills in the next row, or returns false. Strings stay in the engine's buffer until the next call;
 * other values that need memory take it from the given context.
 */
extern bool row_reader_next(RowReader *reader, Datum *values, bool *nulls, MemoryContext context);

/* Reads every row, laid out as GroupCells, into the result of the gpu.group_agg call. */
extern Datum row_reader_assemble(RowReader *reader, const Aggref *aggref, bool *is_null);

extern void row_reader_close(RowReader *reader);

#endif /* EXECUTOR_ROWS_H */
