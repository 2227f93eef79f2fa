/*
 * firsts.h
 *	  Finding the first of the rows that have equal values in some columns.
 */
#ifndef ENGINE_OPERATORS_FIRSTS_H
#define ENGINE_OPERATORS_FIRSTS_H

#include "engine/expr/rows.h"

/* The rows are settled. Both results are by id. */

/* A bitmap of one row for each set of values whose last is not NULL. The rows own it. */
extern const uint64_t *flag_firsts(Rows *rows, const int32_t *columns, uint32_t n_columns);

/* For each row, the id of the one that stands for all with its values. */
extern uint32_t *find_firsts(const Rows *rows, const int32_t *columns, uint32_t n_columns);

#endif /* ENGINE_OPERATORS_FIRSTS_H */
