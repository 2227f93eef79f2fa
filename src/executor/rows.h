/*
 * rows.h
 *	  Reading the engine's rows as PostgreSQL's values.
 */
#ifndef EXECUTOR_ROWS_H
#define EXECUTOR_ROWS_H

#include "nodes/primnodes.h"

#include "cache/scan/cache.h"
#include "executor/stopwatch.h"

/* How cells become a Datum. */
typedef enum CellForm
{
	CELL_AS_IS, /* bool, integers and float8 */
	CELL_STRING,
	CELL_CONVERTED,	  /* by value_to_datum() */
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
	CacheJob *job; /* NULL once closed */
	int n_cells;
	int n_columns;
	CellForm *forms;		  /* for each column */
	const CachedType **types; /* and, if it is CELL_CONVERTED, its type */
	bool is_plain;			  /* all its columns are CELL_AS_IS or CELL_STRING */
	RowsReply *reply;
	const bool *nulls;	 /* the reply's */
	uint32 n_plain_rows; /* the reply's, if it is open and plain; else 0 */
	uint32 next_row;
	QueryTimes times;  /* of this execution */
	Stopwatch waiting; /* for the engine, over all executions */
} RowReader;

/* Once the scan and its first reply are in place. The forms are NULL if it is to assemble. */
extern void row_reader_start(RowReader *reader, List *outputs, CellForm *forms, int n_cells);

/*
 * Fills in the next row, or returns false. Strings stay in the engine's buffer until the next call;
 * other values that need memory take it from the given context.
 */
extern bool row_reader_next(RowReader *reader, Datum *values, bool *nulls, MemoryContext context);

/* Is there a next row that needs neither memory nor another reply? */
static inline bool
row_reader_has_plain(const RowReader *reader)
{
	return reader->next_row < reader->n_plain_rows;
}

/*
 * Fills in at most so many such rows, each "width" places after the last, and returns their number.
 * Places past the columns are NULL.
 */
extern uint32 row_reader_next_plain(RowReader *reader, Datum *values, bool *nulls, size_t width,
									uint32 most);

/* Reads every row, laid out as GroupCells, into the result of the gpu.group_agg call. */
extern Datum row_reader_assemble(RowReader *reader, const Aggref *aggref, bool *is_null);

extern void row_reader_close(RowReader *reader);

#endif /* EXECUTOR_ROWS_H */
