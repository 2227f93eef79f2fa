/*
 * select.h
 *	  Choosing rows, and listing them.
 */
#ifndef ENGINE_SELECT_H
#define ENGINE_SELECT_H

#include "engine/stage.h"

/* A bitmap, by id, of the rows that pass the stage's filter. */
extern uint64_t *filter_rows(const Stage *stage);

/* The same rows as a list, in the order of their ids. */
extern RowList select_rows(const Stage *stage);

/* The places of the flags that are 1. It overwrites the flags, of which there are n + 1. */
extern RowList list_flagged(Work *work, uint64_t *flags, uint64_t n);

/* The rows at these places of a list. */
extern RowList pick_rows(Work *work, RowList from, RowList places);

/* Waits for the kernels and returns their FAULT_ bits. FAULT_ROW and FAULT_TRAP also fail the job.
 */
extern uint32_t read_faults(const Stage *stage);

#endif /* ENGINE_SELECT_H */
