/*
 * rows.h
 *	  Reading the engine's rows as PostgreSQL's values.
 */
#ifndef EXECUTOR_ROWS_H
#define EXECUTOR_ROWS_H

#include "nodes/primnodes.h"

#include "cache/scan/cache.h"
#include "executor/stopwatch.h"

/* A reply that a device has written is in none of the processor's caches. */
#define PREFETCH_CELLS 32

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

/* The same, but returns false too if the row needs memory or another reply. */
static inline bool
row_reader_next_plain(RowReader *reader, Datum *restrict values, bool *restrict nulls)
{
	size_t stride = reader->n_plain_rows;
	size_t at = reader->next_row;

	if (at >= stride)
		return false;

	const uint64 *cells = (const uint64 *) (reader->reply + 1);

	reader->next_row++;
	for (int column = 0; column < reader->n_columns; column++, at += stride)
	{
		__builtin_prefetch(cells + at + PREFETCH_CELLS);
		nulls[column] = reader->nulls[at];
		values[column] = reader->forms[column] == CELL_STRING
							 ? PointerGetDatum(reader->reply) - VARHDRSZ + (uint32) cells[at]
							 : cells[at];
	}
	return true;
}

/* Reads every row, laid out as GroupCells, into the result of the gpu.group_agg call. */
extern Datum row_reader_assemble(RowReader *reader, const Aggref *aggref, bool *is_null);

extern void row_reader_close(RowReader *reader);

#endif /* EXECUTOR_ROWS_H */
