/*
 * leaders.h
 *	  Dropping rows that cannot be among the first of their partition, so that few are left to sort.
 */
#ifndef ENGINE_OPERATORS_WINDOW_LEADERS_H
#define ENGINE_OPERATORS_WINDOW_LEADERS_H

#include "engine/expr/rows.h"

/* Shortens the rows' list, if the keys allow it. Every row of this rank or less stays. */
extern void keep_leaders(Rows *rows, const QueryTerm *keys, uint32_t n_partition_keys,
						 uint32_t n_keys, uint64_t rank);

#endif /* ENGINE_OPERATORS_WINDOW_LEADERS_H */
