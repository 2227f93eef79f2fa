/*
 * select.h
 *	  Choosing rows, and listing them.
 */
#ifndef ENGINE_OPERATORS_SELECT_H
#define ENGINE_OPERATORS_SELECT_H

#include "engine/expr/rows.h"

/* A bitmap, by id, of the rows that pass the pending filter. */
extern uint64_t *filter_rows(const Rows *rows);

/* filter.c: adds a condition to the pending filter. */
extern void rows_add_filter(Rows *rows, int32_t condition);

/* Hides the rows that fail the pending filter, and counts the rest. No row's id changes. */
extern void rows_settle(Rows *rows);

/* Likewise, but keeps only those whose bit, by id, is set; or only those whose bit is clear. */
extern void rows_keep(Rows *rows, const uint64_t *bitmap, bool set);

/*
 * The same rows as a list, which they then keep: in the order of their ids, unless they are sorted.
 */
extern RowList list_rows(Rows *rows);

/* The places of the bits that are set. */
extern RowList list_bits(Work *work, const uint64_t *bitmap, uint64_t n_words);

/* Every stride-th row of a list. */
extern RowList sample_rows(Work *work, RowList from, uint32_t stride);

extern RowList rows_after(Work *work, RowList from, uint32_t n_skipped);

/* The rows at these places of a list. */
extern RowList pick_rows(Work *work, RowList from, RowList places);

/* Waits for the kernels and returns their FAULT_ bits. FAULT_ROW and traps fail the job. */
extern uint32_t read_faults(const Rows *rows);

#endif /* ENGINE_OPERATORS_SELECT_H */
